"""The options that every entry point shares: their names, their checks and their documentation."""

from __future__ import annotations

import numbers
import textwrap
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar, get_args

from .. import _core
from .errors import InvalidParameterError, check_choice
from .scalars import is_missing, plain_scalar

AverageMethod = Literal["arithmetic", "geometric", "min", "max"]
NoiseRule = Literal["singletons", "drop"]
MissingRule = Literal["raise", "drop", "noise"]
_AVERAGE_METHODS = get_args(AverageMethod)
_Function = TypeVar("_Function", bound=Callable[..., Any])


class TableOptions(TypedDict, total=False):
    ignore: Any
    noise: Any
    noise_as: NoiseRule
    missing: MissingRule
    n_threads: int | None


class Options(TableOptions, total=False):
    sample_weight: Any


_WEIGHT_DOC = """
sample_weight : array-like, optional
    A weight for each point, finite and not negative. A whole weight equals repeating the
    point. Scores that count pairs, and AMI, refuse fractional weights."""

_TABLE_DOC = """
ignore : label or list of labels, optional
    True labels whose points are not scored.
noise : label, optional
    The predicted label that means "in no cluster". Without it, -1 is a cluster like any other.
noise_as : {"singletons", "drop"}, default "singletons"
    Whether each noise point is a cluster of its own, or is not scored.
missing : {"raise", "drop", "noise"}, default "raise"
    For None, NaN, NaT, NA, nulls and masked values. "drop" leaves the point out. "noise" leaves
    it out if its true label is missing, and treats a missing prediction as noise.
n_threads : int, optional
    By default OMP_NUM_THREADS if that is set, else the cores that this process may use.
    No result depends on it."""


def documents_options(function: _Function) -> _Function:
    """Replace `{options}` or `{table_options}` in a docstring by the shared section."""
    for marker, text in (("{options}", _WEIGHT_DOC + _TABLE_DOC), ("{table_options}", _TABLE_DOC)):
        before, found, after = (function.__doc__ or "").partition(marker)
        if found:
            section = "Other Parameters\n----------------" + text
            indent = before.rpartition("\n")[2]
            function.__doc__ = before + textwrap.indent(section, indent).lstrip() + after
    return function


class Rules(NamedTuple):
    """The options that decide which points a table holds. Tables add only under equal rules."""

    ignore: frozenset[Hashable] = frozenset()
    noise: Hashable = None
    noise_as: str = "singletons"
    missing: str = "raise"


NO_RULES = Rules()


def parse_rules(options: Mapping[str, Any], allowed: type = Options) -> Rules:
    names = allowed.__annotations__
    for name in options:
        if name not in names:
            raise InvalidParameterError(
                f"Got an unexpected keyword argument {name!r}. The options are {', '.join(names)}."
            )
    noise = options.get("noise")
    return Rules(
        ignore=frozenset(_option_label("ignore", x) for x in _as_list(options.get("ignore"))),
        noise=None if noise is None else _option_label("noise", noise),
        noise_as=check_choice(
            "noise_as", options.get("noise_as", NO_RULES.noise_as), get_args(NoiseRule)
        ),
        missing=check_choice(
            "missing", options.get("missing", NO_RULES.missing), get_args(MissingRule)
        ),
    )


def check_average_method(average_method: object) -> str:
    return check_choice("average_method", average_method, _AVERAGE_METHODS)


def parse_threads(n_threads: object) -> int:
    """The thread count as the core takes it, with 0 for the default."""
    if n_threads is None:
        return 0
    if isinstance(n_threads, bool) or not isinstance(n_threads, numbers.Integral) or n_threads < 1:
        raise InvalidParameterError(
            f"n_threads must be a positive integer, or None for all cores, not {n_threads!r}."
        )
    return min(int(n_threads), _core.MAX_THREADS)


def _as_list(labels: Any) -> Iterable[Any]:
    if labels is None:
        return ()
    is_single = isinstance(labels, str | bytes) or getattr(labels, "ndim", None) == 0
    return labels if isinstance(labels, Iterable) and not is_single else (labels,)


def _option_label(option: str, label: Any) -> Hashable:
    try:
        plain: Hashable = plain_scalar(label)
        hash(plain)
    except TypeError:
        raise InvalidParameterError(f"{option} takes single labels, not {label!r}.") from None
    if is_missing(plain):
        raise InvalidParameterError(
            f'{option} cannot be a missing value such as {label!r}. Pass missing="drop" or '
            'missing="noise" for those.'
        )
    return plain
