"""Labels that are Python objects. Two are the same label if Python finds them equal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import InvalidParameterError
from .._base.scalars import BUILT_IN, NEVER_MISSING, plain_scalar
from .._base.types import Array
from .encoded import Encoded

_NATIVE_DTYPES: dict[type, tuple[str, ...]] = {
    bool: ("bool",),
    int: ("int64", "uint64"),
    float: ("float64",),
}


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


def encode_objects(items: list[Any] | Array, name: str) -> Encoded:
    if text := _core.encode_text_objects(items):
        return Encoded(text.codes, object_array(text.distinct).__getitem__, -1, keys_ascend=True)
    try:
        codes, distinct = _core.encode_objects(items)
    except TypeError:
        codes, distinct = np.arange(len(items), dtype=np.int32), list(items)
    types = set(map(type, distinct))
    if not types <= BUILT_IN:
        try:
            merged, distinct = _core.encode_objects([plain_scalar(label) for label in distinct])
        except TypeError as error:
            raise InvalidParameterError(
                f"{name} must hold single, hashable labels: {error}. If each item lists the ids in "
                "one cluster, call Partition.from_clusters."
            ) from None
        codes = merged[codes]
        types = set(map(type, distinct))
    return Encoded(
        codes,
        object_array(distinct).__getitem__,
        is_plain=types <= NEVER_MISSING,
        has_collections=any(issubclass(kind, tuple | frozenset | range) for kind in types),
    )
