"""Labels that are Python objects. Two are the same label if Python finds them equal."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._errors import InvalidParameterError
from .column import Array, Column

NEVER_MISSING = frozenset({str, bytes, int, bool})
_BUILT_IN = NEVER_MISSING | {float, type(None)}
_NATIVE_DTYPES: dict[type, tuple[str, ...]] = {
    bool: ("bool",),
    int: ("int64", "uint64"),
    float: ("float64",),
}


def is_missing(label: Any) -> bool:
    if label is None or label is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    if isinstance(label, tuple):  # with a NaN inside, it would not equal its own copy
        return any(part is not None and is_missing(part) for part in label)
    return bool(label != label)


def plain_scalar(label: Any) -> Any:
    """Unwrap an array library's scalar, some of which hash by identity or not at all."""
    if type(label) in _BUILT_IN or isinstance(label, np.datetime64 | np.timedelta64):
        return label
    if label is getattr(sys.modules.get("numpy.ma"), "masked", None):
        return None
    if hasattr(label, "as_py"):
        return label.as_py()
    if not hasattr(label, "__array__"):
        return label
    array = np.asarray(label)
    if array.ndim:
        raise TypeError(f"an array of shape {array.shape} is not one label")
    return array[()] if array.dtype.kind in "mM" else array.item()


def object_array(labels: Sequence[Any]) -> Array:
    """Unlike `np.array`, this never looks inside a label such as a tuple."""
    return np.fromiter(labels, dtype=object, count=len(labels))


def narrowest_array(labels: list[Any]) -> Array:
    """The labels in a native dtype if one holds them all unchanged, else as objects."""
    types = set(map(type, labels))
    if len(types) == 1:
        if types <= {np.datetime64, np.timedelta64} and len({x.dtype for x in labels}) == 1:
            return np.array(labels)
        for dtype in _NATIVE_DTYPES.get(types.pop(), ()):
            if dtype[-5:] != "int64" or _fit(labels, dtype):
                return np.array(labels, dtype=dtype)
    return object_array(labels)


def _fit(integers: list[int], dtype: str) -> bool:
    limits = np.iinfo(dtype)
    return limits.min <= min(integers) and max(integers) <= limits.max


def encode_objects(items: list[Any], name: str) -> Column:
    try:
        codes, distinct = _core.encode_objects(items)
    except TypeError:
        codes, distinct = np.arange(len(items), dtype=np.int32), items
    types = set(map(type, distinct))
    if not types <= _BUILT_IN:
        try:
            merged, distinct = _core.encode_objects([plain_scalar(label) for label in distinct])
        except TypeError as error:
            raise InvalidParameterError(
                f"{name} must hold single, hashable labels: {error}."
            ) from None
        codes = merged[codes]
        types = set(map(type, distinct))
    return Column(codes, lambda keys: object_array(distinct)[keys], None, types <= NEVER_MISSING)
