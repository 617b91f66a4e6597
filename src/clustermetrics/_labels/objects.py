"""Labels that are Python objects, times among them. Two are the same if Python finds them equal."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Sequence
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


def as_instants(encoded: Encoded) -> Encoded:
    """For a column with a time zone, which NumPy was given as UTC."""
    return _as_objects(encoded, lambda moment: moment.replace(tzinfo=datetime.timezone.utc))


def as_times_of_day(encoded: Encoded) -> Encoded:
    """For times of day, which NumPy was given as the time since midnight."""
    return _as_objects(encoded, lambda elapsed: (datetime.datetime.min + elapsed).time())


def _as_objects(encoded: Encoded, convert: Callable[[Any], Any]) -> Encoded:
    def decode(keys: Array) -> Array:
        labels = encoded.decode(keys)
        coarse = labels.astype(f"{labels.dtype.kind}8[us]")
        # Python's types have no nanoseconds and few years. Such a label stays NumPy's.
        fitting = zip(coarse.tolist(), coarse == labels, labels, strict=True)
        return object_array(
            [convert(x) if fits and not isinstance(x, int) else own for x, fits, own in fitting]
        )

    return encoded._replace(decode=decode)


def as_numpy_time(label: Any) -> Any:
    """A date, a duration or a datetime without a zone in NumPy's form, which hashes differently."""
    is_moment = isinstance(label, datetime.date) and getattr(label, "tzinfo", None) is None
    if not (is_moment or isinstance(label, datetime.timedelta)):
        return label
    if hasattr(label, "to_numpy"):  # pandas keeps nanoseconds
        return label.to_numpy()
    return np.datetime64(label) if is_moment else np.timedelta64(label)
