"""When two labels are equal, when one is missing, and in which order they come.

These functions see the distinct labels of a side, and not its points.
"""

from __future__ import annotations

import contextlib
import datetime
import numbers
import sys
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .types import Array

NEVER_MISSING = frozenset({str, bytes, int, bool})
BUILT_IN = NEVER_MISSING | {float, type(None)}
_NATIVE_DTYPES: dict[type, list[str]] = {
    bool: ["bool"],
    int: ["int64", "uint64"],
    float: ["float64"],
}


def is_missing(label: Any) -> bool:
    if label is None or label is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    if isinstance(label, tuple):  # with a NaN inside, it would not equal its own copy
        return any(part is not None and is_missing(part) for part in label)
    return bool(label != label)


def missing_mask(labels: Array) -> Array:
    if labels.dtype != object:
        mask: Array = labels != labels
        return mask
    items = labels.tolist()
    return np.array([type(x) not in NEVER_MISSING and is_missing(x) for x in items], bool)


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
    # NumPy cannot read a tensor on a GPU, but that has an `item` of its own.
    array = label if hasattr(label, "ndim") and hasattr(label, "item") else np.asarray(label)
    if array.ndim:
        raise TypeError(f"an array of shape {tuple(array.shape)} is not one label")
    is_time = getattr(array.dtype, "kind", None) in ("m", "M")
    return np.asarray(array)[()] if is_time else array.item()


def as_number(text: str) -> int | float | None:
    """The number or the truth value that some text spells, if any."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower())


def python_labels(labels: Array) -> list[Any]:
    """The labels as Python objects. Times stay NumPy's, since `tolist` turns some into ints."""
    return list(labels) if labels.dtype.kind in "mM" else labels.tolist()


def object_array(labels: Sequence[Any]) -> Array:
    """Unlike `np.array`, this never looks inside a label such as a tuple."""
    return np.fromiter(labels, dtype=object, count=len(labels))


def narrowest_array(labels: list[Any]) -> Array:
    """The labels in a native dtype if one holds them all unchanged, else as objects."""
    types = set(map(type, labels))
    kind = types.pop() if len(types) == 1 else object
    if kind in (np.datetime64, np.timedelta64) and len({x.dtype for x in labels}) == 1:
        return np.array(labels)
    for dtype in _NATIVE_DTYPES.get(kind, []):
        if kind is not int or _fits(labels, np.iinfo(dtype)):
            return np.array(labels, dtype)
    return object_array(labels)


def _fits(integers: list[int], limits: np.iinfo[Any]) -> bool:
    return limits.min <= min(integers) and max(integers) <= limits.max


def concatenate(arrays: Sequence[Array]) -> Array:
    """Join arrays of labels in a dtype that changes none of them."""
    filled = [array for array in arrays if len(array)] or [arrays[0]]
    if any(array.dtype.kind in "mM" for array in filled):
        filled = [
            narrowest_array(list(map(_as_numpy_time, array))) if array.dtype == object else array
            for array in filled
        ]
    kinds = {array.dtype.kind for array in filled}
    if len(kinds) == 1 or kinds == {"i", "u"}:
        joined = _concatenate_natively(filled)
        if joined is not None:
            return joined
    return narrowest_array([label for array in filled for label in python_labels(array)])


def _concatenate_natively(arrays: list[Array]) -> Array | None:
    try:
        common = np.result_type(*{array.dtype for array in arrays})
        # A finer unit of time has a shorter range.
        survives = (np.array_equal(a.astype(common).astype(a.dtype), a) for a in arrays)
        if common.kind in "mM" and not all(survives):
            return None
    except (TypeError, OverflowError):
        return None
    if common.kind == "f" and arrays[0].dtype.kind != "f":
        # uint64 beside a signed type, which NumPy would round to floats.
        lowest, highest = min(int(a.min()) for a in arrays), max(int(a.max()) for a in arrays)
        if lowest < 0 and highest >= 2**63:
            return None
        common = np.dtype(np.int64 if highest < 2**63 else np.uint64)
    return np.concatenate(arrays, dtype=common, casting="unsafe")


def _as_numpy_time(label: Any) -> Any:
    """A date, a duration or a datetime without a zone in NumPy's form, which hashes differently."""
    is_moment = isinstance(label, datetime.date) and getattr(label, "tzinfo", None) is None
    if not (is_moment or isinstance(label, datetime.timedelta)):
        return label
    if hasattr(label, "to_numpy"):  # pandas keeps nanoseconds
        return label.to_numpy()
    return np.datetime64(label) if is_moment else np.timedelta64(label)


def unique(labels: Array) -> tuple[Array, Array]:
    """The distinct labels in order, and the place of each given label among them."""
    if labels.dtype == object:
        return _unique_objects(labels)
    if labels.dtype.kind == "f":
        labels = labels + labels.dtype.type(0)  # -0.0 becomes 0.0
    if np.all(labels[:-1] < labels[1:]):
        return labels, np.arange(len(labels), dtype=np.int32)
    order = np.argsort(labels, kind="stable")  # quick on the sorted runs that tables bring
    ordered = labels[order]
    is_first = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    if np.count_nonzero(is_first) > _core.MAX_CLUSTERS:
        raise ValueError("A side has more than 2**31 - 1 clusters, the limit.")
    places = np.empty(len(order), np.int32)
    places[order] = np.cumsum(is_first, dtype=np.int32) - 1
    return ordered[is_first], places


def _unique_objects(labels: Array) -> tuple[Array, Array]:
    text = _core.encode_text_objects(labels)
    if text and text.codes.min() >= 0:
        return object_array(text.distinct), text.codes
    codes, distinct = _core.encode_objects(labels)
    order = np.array(_ascending(distinct), np.intp)
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return object_array(distinct)[order], places[codes]


def _ascending(labels: list[Any]) -> list[int]:
    """Types that do not compare are grouped: numbers first, and then by the name of the type."""
    types = set(map(type, labels))
    names = {kind: "" if issubclass(kind, numbers.Real) else kind.__name__ for kind in types}
    order = []
    for name in sorted(set(names.values())):
        group = [place for place, label in enumerate(labels) if names[type(label)] == name]
        try:
            order += sorted(group, key=labels.__getitem__)
        except TypeError:
            order += sorted(group, key=lambda place: repr(labels[place]))
    return order


def is_among(labels: Array, wanted: Collection[Any]) -> Array:
    """A mask of the labels that equal one of `wanted`."""
    if labels.dtype == object:
        return np.fromiter(map(frozenset(wanted).__contains__, labels), bool, len(labels))
    casts = (_as_label_of(labels.dtype, value) for value in wanted)
    cast = [label for label in casts if label is not None]
    if len(cast) == 1:
        return np.asarray(labels == cast[0])
    if labels.dtype.kind in "SU":  # NumPy would sort them
        return np.fromiter(map(frozenset(cast).__contains__, labels.tolist()), bool, len(labels))
    return np.isin(labels, np.array(cast, dtype=labels.dtype))


def _as_label_of(dtype: np.dtype[Any], value: Any) -> Any:
    """The value in this dtype, or None if no label of that dtype can equal it."""
    import decimal  # slow to import, and needed only here

    comparable: dict[str, Any] = {
        "U": str,
        "S": bytes,
        "M": (np.datetime64, datetime.date, str),
        "m": (np.timedelta64, datetime.timedelta),
    }
    if not isinstance(value, comparable.get(dtype.kind, (numbers.Real, decimal.Decimal))):
        return None
    try:
        if dtype.kind in "mM":
            value = value.to_numpy() if hasattr(value, "to_numpy") else dtype.type(value)
        with np.errstate(all="ignore"):
            cast = np.array(value).astype(dtype)[()]
    except (OverflowError, ValueError, TypeError):
        return None
    # A typed 0.1 is meant to name the float32 label 0.1.
    rounds = dtype.kind == "f" and isinstance(value, float)
    return cast if rounds or plain_scalar(cast) == value else None


def lookalikes(texts: Iterable[str]) -> tuple[str, str] | None:
    """Two that differ only as typing does, such as "T cell" and "t cell"."""
    seen: dict[str, str] = {}
    for text in texts:
        plain = " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())
        if seen.setdefault(plain, text) != text:
            return seen[plain], text
    return None
