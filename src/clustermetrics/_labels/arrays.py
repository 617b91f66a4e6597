"""Labels in NumPy arrays and in Python sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import InvalidParameterError
from .._base.types import Array
from .encoded import Encoded
from .objects import encode_objects, object_array


def encode_array(array: Array, name: str, threads: int = 1) -> Encoded:
    dtype = array.dtype
    native = dtype if dtype.isnative else dtype.newbyteorder("=")
    if dtype.kind in "iub":
        return Encoded(
            array,
            lambda keys: keys.astype(native, copy=False),
            keys_are_labels=True,
            keys_ascend=True,
        )
    if dtype.kind in "fmM" and dtype.itemsize <= 8:
        # The bits are the key. Zeros of either sign and all NaNs are joined after counting.
        bits = np.dtype(f"i{dtype.itemsize}")
        keys = array.view(bits.newbyteorder(dtype.byteorder))
        return Encoded(keys, lambda keys: keys.astype(bits).view(native), None, False)
    if dtype.kind in "SU" and dtype.itemsize:
        strings = _core.encode_strings(array.reshape(-1), threads)
        distinct = strings.data.view(dtype)
        return Encoded(
            strings.codes.reshape(array.shape), lambda keys: distinct[keys].astype(native)
        )
    if dtype.kind == "c":
        raise InvalidParameterError(f"{name} holds complex numbers, which are not labels.")
    flat = array.reshape(-1)
    return encode_objects(flat if dtype.kind in "OT" else flat.tolist(), name).reshaped(array.shape)


def encode_masked(array: Array, mask: Array, name: str, threads: int) -> Encoded:
    """`mask` is set where a label is missing."""
    is_narrowed = array.dtype.kind in "iu" and mask.any()
    if not is_narrowed or not (narrow := _core.encode_masked(array, mask, threads)):
        return encode_array(array, name, threads).masked(mask)
    lowest, dtype = np.uint64(narrow.lowest), array.dtype.newbyteorder("=")

    def decode(keys: Array) -> Array:
        return (keys.astype(np.uint64) + lowest).astype(dtype)

    # The core reads the upper half of uint64 as negative.
    return Encoded(narrow.codes.reshape(array.shape), decode, -1, keys_ascend=dtype != np.uint64)


def encode_string_chunks(
    offsets_and_bytes: Sequence[tuple[Array, Array]], threads: int, *, as_text: bool
) -> Encoded:
    """Encode strings that lie end to end. The caller sets the keys of missing ones to -1."""
    codes, data, offsets = _core.encode_string_chunks(offsets_and_bytes, threads)

    def decode(keys: Array) -> Array:
        return object_array(_core.strings_of(data, offsets, keys.astype(np.int64), as_text))

    return Encoded(codes, decode, -1, text=(offsets, data) if as_text else None)


def encode_sequence(sequence: Sequence[Any], name: str) -> Encoded:
    """Encode a list or nested lists. `np.asarray` would convert labels, and so merge some."""
    items = sequence if type(sequence) is list else list(sequence)
    shape = [len(items)]
    while items and _is_row(items[0]):
        if len(shape) == 32 or not all(_is_row(x) and len(x) == len(items[0]) for x in items):
            raise ValueError(
                f"{name} has no regular shape: its rows differ in length or depth. If each row "
                "lists the ids in one cluster, call Partition.from_clusters. If the rows are "
                "batches, concatenate them or use an Accumulator."
            )
        if all(type(x) is np.ndarray and x.dtype == items[0].dtype for x in items):
            return encode_array(np.stack(items), name).reshaped((*shape, *items[0].shape))
        shape.append(len(items[0]))
        items = [item for row in items for item in row]
    return encode_items(items, name).reshaped(tuple(shape))


def encode_items(items: list[Any], name: str) -> Encoded:
    """Each item is one label, even if it is a tuple."""
    integers = _core.integers_of(items)
    return encode_objects(items, name) if integers is None else encode_array(integers, name)


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0
