"""The keywords that all scores share, each checked in one place."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterable
from typing import Any, Literal, NamedTuple, get_args

from .. import _core
from .errors import InvalidParameterError, check_choice
from .values import is_missing, plain_scalar

AverageMethod = Literal["arithmetic", "geometric", "min", "max"]
NoiseRule = Literal["singletons", "drop"]
MissingRule = Literal["raise", "drop", "noise"]
_AVERAGE_METHODS = get_args(AverageMethod)
_NOISE_RULES = get_args(NoiseRule)
_MISSING_RULES = get_args(MissingRule)


class Options(NamedTuple):
    ignore: frozenset[Hashable] = frozenset()
    noise: Hashable = None
    noise_as: str = "singletons"
    missing: str = "raise"
    threads: int = 0  # 0 lets the core choose
    # A function that scikit-learn has too scores empty input, and only warns of fractions.
    is_drop_in: bool = False
    # A function that takes only images need not ask whether their rows are lists of ids.
    are_images: bool = False

    @property
    def rules(self) -> dict[str, Any]:
        """Those that decide which points a table holds."""
        return {name: getattr(self, name) for name in ("ignore", "noise", "noise_as", "missing")}


DEFAULTS = Options()
_DROP_IN_DEFAULTS = Options(is_drop_in=True)


class Default(int):
    """A default label, told apart from an equal one that the caller passed on purpose."""


def check_options(
    ignore: Any = None,
    noise: Any = None,
    noise_as: object = "singletons",
    missing: object = "raise",
    n_threads: object = None,
    is_drop_in: bool = False,
) -> Options:
    are_unset = ignore is None and noise is None and n_threads is None
    are_text = type(noise_as) is str and type(missing) is str  # an array's `==` gives no bool
    if are_unset and are_text and noise_as == "singletons" and missing == "raise":
        return _DROP_IN_DEFAULTS if is_drop_in else DEFAULTS  # which matters in small calls
    return Options(
        frozenset() if ignore is None else _check_labels("ignore", ignore),
        None if noise is None else check_label("noise", noise),
        check_choice("noise_as", noise_as, _NOISE_RULES),
        check_choice("missing", missing, _MISSING_RULES),
        0 if n_threads is None else _check_threads(n_threads),
        is_drop_in,
    )


def check_average_method(average_method: object) -> str:
    return check_choice("average_method", average_method, _AVERAGE_METHODS)


def _check_threads(n_threads: object) -> int:
    if isinstance(n_threads, bool) or not isinstance(n_threads, numbers.Integral) or n_threads < 1:
        raise InvalidParameterError(
            f"n_threads must be a positive integer, or None for all cores, not {n_threads!r}."
        )
    return min(int(n_threads), _core.MAX_THREADS)


def _check_labels(option: str, labels: Any) -> frozenset[Hashable]:
    is_single = isinstance(labels, str | bytes) or getattr(labels, "ndim", None) == 0
    if is_single or not isinstance(labels, Iterable):
        labels = [labels]
    return frozenset(check_label(option, label) for label in labels)


def check_label(option: str, label: Any) -> Hashable:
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
