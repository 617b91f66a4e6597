"""Labels as integer keys that the core can count, from NumPy arrays and Python sequences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .errors import InvalidParameterError
from .types import Array, Shape
from .values import (
    BUILT_IN,
    NEVER_MISSING,
    missing_mask,
    narrowest_array,
    object_array,
    plain_scalar,
    unique,
)

_MOST_AXES = 32


class Labels(NamedTuple):
    """A key for each point, and the way back from keys to labels. Only distinct keys go back."""

    name: str  # of the argument, for messages
    keys: Array
    decode: Callable[[Array], Array]
    missing_key: int | None = None
    # False if two keys may decode to equal labels, or a key to a missing or a float label.
    is_plain: bool = True
    keys_are_labels: bool = False
    # Whether keys ascend as their labels do, and decode to them in their final dtype.
    keys_ascend: bool = False
    # For text that the core encoded: the offsets and the bytes of the strings, by key.
    text: tuple[Array, Array] | None = None
    # Whether some labels are tuples or frozensets, which may have been meant as clusters.
    has_collections: bool = False
    # Says where a point is, if its position would tell the user nothing.
    whereabouts: Callable[[int], str] | None = None

    @property
    def shape(self) -> Shape:
        shape: Shape = self.keys.shape
        return shape

    def reshape(self, shape: Shape) -> Labels:
        return self if shape == self.shape else self._replace(keys=self.keys.reshape(shape))

    def take(self, positions: Array) -> Labels:
        """The points at these positions, with a missing label at position -1."""
        keys = self.keys if len(self.keys) else np.zeros(1, self.keys.dtype)
        return self._replace(keys=keys.take(positions, mode="wrap")).with_missing(positions < 0)

    def with_missing(self, is_missing: Array) -> Labels:
        if not is_missing.any():
            return self
        is_code = self.missing_key == -1 and self.keys.dtype.kind == "i"
        keys = self.keys.copy() if is_code else self.keys.astype(np.int64)
        missing_key = _unused_key(keys) if self.missing_key is None else self.missing_key
        keys[is_missing] = missing_key
        ascend = self.keys_ascend and self.keys.dtype.str[1:] != "u8"  # whose upper half wraps
        return self._replace(
            keys=keys, missing_key=missing_key, keys_are_labels=False, keys_ascend=ascend
        )

    def labels_of(self, keys: Array) -> tuple[Array, Array]:
        """The labels of those keys that are not missing, and a mask of those keys."""
        is_present = np.ones(len(keys), bool)
        if self.missing_key is not None:
            is_present = keys != self.missing_key
        labels = self.decode(keys[is_present])
        if not self.is_plain:
            is_known = ~missing_mask(labels)
            is_present[is_present] = is_known
            labels = labels[is_known]
        if labels.dtype == object and not self.keys_ascend:
            items = labels.tolist()
            labels = narrowest_array(items if self.is_plain else list(map(plain_scalar, items)))
        return labels, is_present

    def in_order(self, labels: Array) -> tuple[Array, Array]:
        """As `unique`, for the labels of ascending keys."""
        if self.keys_ascend:
            return labels, np.arange(len(labels), dtype=np.int32)
        return unique(labels)

    def distinct_keys(self, threads: int = 0) -> Array:
        """In ascending order."""
        one_cluster = np.broadcast_to(np.int8(0), self.shape)
        return _core.count(self.keys, one_cluster, None, threads).row_labels

    def factorize(self, threads: int = 0) -> tuple[Array, Array]:
        """The distinct labels in order, and the place of each point's label among them, or -1."""
        keys = self.distinct_keys(threads)
        labels, is_present = self.labels_of(keys)
        places = np.full(len(keys), -1, np.int32)
        labels, places[is_present] = self.in_order(labels)
        return labels, places[_core.locate(self.keys, keys, threads)].reshape(self.shape)

    def to_array(self) -> Array:
        """The label of each point, masked where it is missing."""
        if self.keys_are_labels:
            return self.keys
        labels, codes = self.factorize()
        points: Array = (labels if len(labels) else np.array([None]))[codes]
        return np.ma.masked_array(points, codes < 0) if (codes < 0).any() else points

    def missing_points(self) -> Array:
        """A mask of the points whose label is missing."""
        if not self.is_plain:
            keys = self.distinct_keys()
            _, is_present = self.labels_of(keys)
            return np.isin(self.keys, keys[~is_present].astype(self.keys.dtype))
        if self.missing_key is None:
            return np.zeros(self.shape, bool)
        return np.asarray(self.keys == self.missing_key)


def _unused_key(keys: Array) -> int:
    """A key beside the others, so that their range stays narrow."""
    if (highest := int(keys.max())) < np.iinfo(np.int64).max:
        return highest + 1
    distinct = np.unique(keys)
    return int(distinct[~np.isin(distinct - 1, distinct)][-1]) - 1


def from_array(array: Array, name: str, threads: int = 1) -> Labels:
    dtype = array.dtype
    native = dtype if dtype.isnative else dtype.newbyteorder("=")
    if dtype.kind in "iub":
        return Labels(
            name,
            array,
            lambda keys: keys.astype(native, copy=False),
            keys_are_labels=True,
            keys_ascend=True,
        )
    if dtype.kind in "fmM" and dtype.itemsize <= 8:
        # The bits are the key. Zeros of either sign and all NaNs are joined after counting.
        bits = np.dtype(f"i{dtype.itemsize}")
        keys = array.view(bits.newbyteorder(dtype.byteorder))
        return Labels(name, keys, lambda keys: keys.astype(bits).view(native), is_plain=False)
    if dtype.kind in "SU" and dtype.itemsize:
        strings = _core.encode_strings(array.reshape(-1), threads)
        codes, distinct = strings.codes.reshape(array.shape), strings.data.view(dtype)
        return Labels(name, codes, lambda keys: distinct[keys].astype(native))
    if dtype.kind == "c":
        raise InvalidParameterError(f"{name} holds complex numbers, which are not labels.")
    flat = array.reshape(-1)
    return from_objects(flat if dtype.kind in "OT" else flat.tolist(), name).reshape(array.shape)


def from_masked(array: Array, is_missing: Array, name: str, threads: int) -> Labels:
    has_gaps_in_integers = array.dtype.kind in "iu" and is_missing.any()
    narrow = _core.encode_masked(array, is_missing, threads) if has_gaps_in_integers else None
    if narrow is None:
        return from_array(array, name, threads).with_missing(is_missing)
    lowest, dtype = np.uint64(narrow.lowest), array.dtype.newbyteorder("=")

    def decode(keys: Array) -> Array:
        return (keys.astype(np.uint64) + lowest).astype(dtype)

    # The core reads the upper half of uint64 as negative.
    return Labels(
        name, narrow.codes.reshape(array.shape), decode, -1, keys_ascend=dtype != np.uint64
    )


def from_strings(
    offsets_and_bytes: Sequence[tuple[Array, Array]],
    name: str,
    threads: int,
    *,
    as_text: bool = True,
) -> Labels:
    """From chunks of strings that lie end to end. The caller gives missing ones the key -1."""
    codes, data, offsets = _core.encode_string_chunks(offsets_and_bytes, threads)

    def decode(keys: Array) -> Array:
        return object_array(_core.strings_of(data, offsets, keys.astype(np.int64), as_text))

    return Labels(name, codes, decode, -1, text=(offsets, data) if as_text else None)


def from_sequence(sequence: Sequence[Any], name: str) -> Labels:
    """From a list or nested lists. `np.asarray` would convert the labels, and so merge some."""
    items = sequence if type(sequence) is list else list(sequence)
    shape = [len(items)]
    while items and _is_row(items[0]):
        is_regular = all(_is_row(x) and len(x) == len(items[0]) for x in items)
        if not is_regular or len(shape) == _MOST_AXES:
            raise ValueError(
                f"{name} has no regular shape: its rows differ in length or depth. If each row "
                "lists the members of one cluster, call Partition.from_clusters. If the rows are "
                "batches, concatenate them or use an Accumulator."
            )
        if all(type(x) is np.ndarray and x.dtype == items[0].dtype for x in items):
            return from_array(np.stack(items), name).reshape((*shape, *items[0].shape))
        shape.append(len(items[0]))
        items = [item for row in items for item in row]
    return from_items(items, name).reshape(tuple(shape))


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def from_items(items: list[Any], name: str) -> Labels:
    """Each item is one label, even if it is a tuple."""
    integers = _core.integers_of(items)
    return from_objects(items, name) if integers is None else from_array(integers, name)


def from_objects(items: list[Any] | Array, name: str) -> Labels:
    """Two objects are one label if Python finds them equal."""
    if text := _core.encode_text_objects(items):
        return Labels(
            name, text.codes, object_array(text.distinct).__getitem__, -1, keys_ascend=True
        )
    try:
        codes, distinct = _core.encode_objects(items)
    except TypeError:  # some may be hashable once they are unwrapped
        codes, distinct = np.arange(len(items), dtype=np.int32), list(items)
    types = set(map(type, distinct))
    if not types <= BUILT_IN:
        try:
            merged, distinct = _core.encode_objects([plain_scalar(label) for label in distinct])
        except TypeError as error:
            raise InvalidParameterError(
                f"{name} must hold single, hashable labels: {error}. If each item lists the "
                "members of one cluster, call Partition.from_clusters."
            ) from None
        codes, types = merged[codes], set(map(type, distinct))
    return Labels(
        name,
        codes,
        object_array(distinct).__getitem__,
        is_plain=types <= NEVER_MISSING,
        has_collections=any(issubclass(kind, tuple | frozenset | range) for kind in types),
    )
