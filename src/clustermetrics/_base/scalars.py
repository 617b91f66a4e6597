"""What counts as one label, and as a missing one."""

import contextlib
import re
import sys
from typing import Any

import numpy as np

from .foreign import on_host

NEVER_MISSING = frozenset({str, bytes, int, bool})
BUILT_IN = NEVER_MISSING | {float, type(None)}
_WRITTEN_FLOAT = re.compile(r"-?\d+(\.0+|(\.\d+)?[eE]\+\d+)")


def is_missing(label: Any) -> bool:
    if label is None or label is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    if isinstance(label, tuple):  # with a NaN inside, it would not equal its own copy
        return any(part is not None and is_missing(part) for part in label)
    return bool(label != label)


def plain_scalar(label: Any) -> Any:
    """Unwrap an array library's scalar, some of which hash by identity or not at all."""
    if type(label) in BUILT_IN or isinstance(label, np.datetime64 | np.timedelta64):
        return label
    if label is getattr(sys.modules.get("numpy.ma"), "masked", None):
        return None
    if hasattr(label, "as_py"):
        return label.as_py()
    if not hasattr(label, "__array__"):
        return label
    array = np.asarray(on_host(label, "label"))
    if array.ndim:
        raise TypeError(f"an array of shape {array.shape} is not one label")
    return array[()] if array.dtype.kind in "mM" else array.item()


def as_number(text: str) -> int | float | None:
    """The number or the truth value that some text spells, if any."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower())


def whole_number_text(value: object) -> str:
    """As `str`, but a whole number that was written as a float, such as 1e+05, in its digits."""
    text = str(value)
    if _WRITTEN_FLOAT.fullmatch(text) and (number := float(text)).is_integer():
        return str(int(number)) if abs(number) <= 2**53 else text
    return text
