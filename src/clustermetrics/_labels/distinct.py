"""Arrays of distinct labels: checking, joining, ordering and searching them."""

from __future__ import annotations

import datetime
import numbers
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base.scalars import NEVER_MISSING, is_missing, plain_scalar
from .._base.types import Array
from .encoded import Encoded
from .objects import as_numpy_time, narrowest_array, object_array


def decode_keys(encoded: Encoded, keys: Array) -> tuple[Array, Array]:
    """Return the labels of those keys that are not missing, and a mask of those keys."""
    present = (
        np.ones(len(keys), bool) if encoded.missing_key is None else keys != encoded.missing_key
    )
    labels = encoded.decode(keys[present])
    if not encoded.is_plain:
        known = ~missing_mask(labels)
        present[present] = known
        labels = labels[known]
    if labels.dtype == object and not encoded.keys_ascend:
        items = labels.tolist()
        labels = narrowest_array(items if encoded.is_plain else list(map(plain_scalar, items)))
    return labels, present


def distinct_keys(encoded: Encoded, threads: int = 0) -> Array:
    """In ascending order."""
    keys = encoded.keys
    return _core.count(keys, np.broadcast_to(np.int8(0), keys.shape), None, threads).row_labels


def factorized(encoded: Encoded, threads: int = 0) -> tuple[Array, Array]:
    """The distinct labels in order, and the place of each point's label among them, or -1."""
    keys = distinct_keys(encoded, threads)
    labels, present = decode_keys(encoded, keys)
    places = np.full(len(keys), -1, np.int32)
    labels, places[present] = in_order(encoded, labels)
    return labels, places[_core.locate(encoded.keys, keys, threads)].reshape(encoded.keys.shape)


def decoded(encoded: Encoded) -> Array:
    """The label of each point, masked where it is missing."""
    if encoded.keys_are_labels:
        return encoded.keys
    labels, codes = factorized(encoded)
    if not len(labels):
        labels = np.array([None])
    points: Array = labels[codes]
    return np.ma.masked_array(points, codes < 0) if (codes < 0).any() else points


def missing_points(encoded: Encoded) -> Array:
    """A mask of the points whose label is missing."""
    if not encoded.is_plain:
        keys = distinct_keys(encoded)
        missing_keys = keys[~decode_keys(encoded, keys)[1]]
        return np.isin(encoded.keys, missing_keys.astype(encoded.keys.dtype))
    if encoded.missing_key is None:
        return np.zeros(encoded.keys.shape, bool)
    mask: Array = encoded.keys == encoded.missing_key
    return mask


def missing_mask(labels: Array) -> Array:
    if labels.dtype != object:
        mask: Array = labels != labels
        return mask
    items = labels.tolist()
    return np.array([type(x) not in NEVER_MISSING and is_missing(x) for x in items], bool)


def python_labels(labels: Array) -> list[Any]:
    """The labels as Python objects. Times stay NumPy's, since `tolist` turns some into ints."""
    return list(labels) if labels.dtype.kind in "mM" else labels.tolist()


def concatenate(arrays: Sequence[Array]) -> Array:
    """Join arrays of labels in a dtype that changes none of them."""
    filled = [array for array in arrays if len(array)] or [arrays[0]]
    if any(array.dtype.kind in "mM" for array in filled):
        filled = [
            narrowest_array(list(map(as_numpy_time, array))) if array.dtype == object else array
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


def in_order(encoded: Encoded, labels: Array) -> tuple[Array, Array]:
    """As `unify`, for the labels of ascending keys."""
    return (
        (labels, np.arange(len(labels), dtype=np.int32)) if encoded.keys_ascend else unify(labels)
    )


def unify(labels: Array) -> tuple[Array, Array]:
    """Return the distinct labels in order, and the place of each given label among them."""
    if (
        labels.dtype == object
        and (text := _core.encode_text_objects(labels))
        and text.codes.min() >= 0
    ):
        return object_array(text.distinct), text.codes
    if labels.dtype == object:
        codes, distinct = _core.encode_objects(labels)
        order = np.array(_object_order(distinct), np.intp)
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order), dtype=np.int32)
        return object_array(distinct)[order], places[codes]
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


def _object_order(labels: list[Any]) -> list[int]:
    """Ascending order. Types that do not compare are grouped: numbers, then by type name."""
    groups: dict[str, list[int]] = defaultdict(list)
    names = {
        kind: "" if issubclass(kind, numbers.Real) else kind.__name__
        for kind in set(map(type, labels))
    }
    if len(set(names.values())) == 1:
        groups[""] = list(range(len(labels)))
    else:
        for position, label in enumerate(labels):
            groups[names[type(label)]].append(position)
    order = []
    for _, group in sorted(groups.items()):
        try:
            order += sorted(group, key=labels.__getitem__)
        except TypeError:
            order += sorted(group, key=lambda position: repr(labels[position]))
    return order


def is_among(labels: Array, wanted: Collection[Any]) -> Array:
    """A mask of the labels that equal one of `wanted`."""
    if labels.dtype == object:
        return np.fromiter(map(frozenset(wanted).__contains__, labels), bool, len(labels))
    cast = [x for value in wanted if (x := _as_label_of(labels.dtype, value)) is not None]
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
