"""The options that every entry point shares: their names and their checks."""

from __future__ import annotations

import functools
import inspect
import numbers
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, NamedTuple, TypeVar, cast, get_args

from .. import _core
from .errors import InvalidParameterError, check_choice
from .scalars import is_missing, plain_scalar

AverageMethod = Literal["arithmetic", "geometric", "min", "max"]
NoiseRule = Literal["singletons", "drop"]
MissingRule = Literal["raise", "drop", "noise"]
_AVERAGE_METHODS = get_args(AverageMethod)
_NOISE_RULES = get_args(NoiseRule)
_MISSING_RULES = get_args(MissingRule)
_OPTION_NAMES = ("ignore", "noise", "noise_as", "missing", "n_threads", "sample_weight")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def parameter_names(function: Any) -> tuple[str, ...]:
    """As `inspect.signature` lists them, which would take a tenth of the package's import."""
    code = inspect.unwrap(function.__init__ if inspect.isclass(function) else function).__code__
    return tuple(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


def takes_options(function: _Function) -> _Function:
    """Answer an unknown keyword with an error that lists the options."""
    parameters = frozenset(parameter_names(function))
    names = [name for name in _OPTION_NAMES if name in parameters]

    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        if not keywords:
            return function(*arguments)
        if not parameters.issuperset(keywords):
            unknown = [name for name in keywords if name not in parameters]
            raise InvalidParameterError(
                f"Got an unexpected keyword argument {unknown[0]!r}. The options are "
                f"{', '.join(names)}."
            )
        return function(*arguments, **keywords)

    return cast(_Function, checked)


class Rules(NamedTuple):
    """The options that decide which points a table holds. Tables add only under equal rules."""

    ignore: frozenset[Hashable] = frozenset()
    noise: Hashable = None
    noise_as: str = "singletons"
    missing: str = "raise"


class Options(NamedTuple):
    rules: Rules = Rules()
    threads: int = 0  # as the core takes them, with 0 for the default


DEFAULTS = Options()


def parse_options(
    ignore: Any, noise: Any, noise_as: object, missing: object, n_threads: object = None
) -> Options:
    """Default options return DEFAULTS itself, so that a caller can test for them with `is`."""
    are_unset = ignore is None and noise is None and n_threads is None
    are_text = type(noise_as) is str and type(missing) is str  # an array's `==` gives no bool
    if are_unset and are_text and noise_as == "singletons" and missing == "raise":
        return DEFAULTS
    noise_as = check_choice("noise_as", noise_as, _NOISE_RULES)
    missing = check_choice("missing", missing, _MISSING_RULES)
    ignored = frozenset(
        () if ignore is None else (option_label("ignore", x) for x in _as_list(ignore))
    )
    noise = None if noise is None else option_label("noise", noise)
    return Options(Rules(ignored, noise, noise_as, missing), _parse_threads(n_threads))


def check_average_method(average_method: object) -> str:
    return check_choice("average_method", average_method, _AVERAGE_METHODS)


def _parse_threads(n_threads: object) -> int:
    if n_threads is None:
        return 0
    if isinstance(n_threads, bool) or not isinstance(n_threads, numbers.Integral) or n_threads < 1:
        raise InvalidParameterError(
            f"n_threads must be a positive integer, or None for all cores, not {n_threads!r}."
        )
    return min(int(n_threads), _core.MAX_THREADS)


def _as_list(labels: Any) -> Iterable[Any]:
    is_single = isinstance(labels, str | bytes) or getattr(labels, "ndim", None) == 0
    return labels if isinstance(labels, Iterable) and not is_single else (labels,)


def option_label(option: str, label: Any) -> Hashable:
    if type(label) is int:
        return label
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
