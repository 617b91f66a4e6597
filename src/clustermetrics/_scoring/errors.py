"""Errors and warnings that the whole package shares."""

import math
import numbers
import sys
import warnings
from collections.abc import Collection
from types import FrameType


class InvalidParameterError(ValueError, TypeError):
    """The error for an argument that has the wrong type, or a value that is not allowed.

    As in scikit-learn, it is both a `ValueError` and a `TypeError`, so catching either works.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> try:
    ...     cm.evaluate([0], [0], missing="skip")
    ... except cm.InvalidParameterError as error:
    ...     print(error)
    missing must be one of 'raise', 'drop', 'noise', not 'skip'.
    """


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise InvalidParameterError(f"{name} must be one of {listed}, not {value!r}.")
    return value


def check_non_negative(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise InvalidParameterError(f"{name} must be a finite number, 0 or more, not {value!r}.")
    return float(value)


def warn(message: str) -> None:
    """Warn at the first caller outside this package.

    A warning stands only beside a result that is right. A doubt about the result is an error.
    """
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("clustermetrics."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
