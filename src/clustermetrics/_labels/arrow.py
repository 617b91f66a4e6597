"""Labels in Arrow columns. A caller who holds one has imported pyarrow."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import numpy as np

from .arrays import encode_array, encode_masked, encode_string_chunks
from .encoded import Encoded
from .objects import as_instants, as_times_of_day, encode_objects


def encode_arrow(values: Any, name: str, threads: int) -> Encoded:
    arrow = sys.modules["pyarrow"]
    types = arrow.types
    if isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    kind = values.type
    if types.is_dictionary(kind):
        return _encode_dictionary(values, name, threads)
    if types.is_integer(kind) or types.is_boolean(kind):
        if not values.null_count:
            return encode_array(values.to_numpy(), name)
        filled = values.fill_null(False if types.is_boolean(kind) else 0)
        return encode_masked(filled.to_numpy(), values.is_null().to_numpy(), name, threads)
    if types.is_time64(kind):
        elapsed = values.cast("int64").cast(arrow.duration(kind.unit))
        return as_times_of_day(encode_array(elapsed.to_numpy(), name))
    if types.is_floating(kind) or str(kind).startswith(("timestamp", "date", "duration")):
        encoded = encode_array(values.to_numpy(), name)
        return as_instants(encoded) if getattr(kind, "tz", None) else encoded
    if str(kind) in ("string_view", "binary_view") or types.is_fixed_size_binary(kind):
        with contextlib.suppress(arrow.ArrowNotImplementedError):  # pyarrow 16 casts no views
            values = values.cast("large_string" if "string" in str(kind) else "large_binary")
    if str(values.type).removeprefix("large_") in ("string", "binary"):
        return _encode_strings(values, threads)
    return encode_objects(values.to_pylist(), name)


def _encode_strings(values: Any, threads: int) -> Encoded:
    """The core reads Arrow's buffers: with many labels it is ten times faster than Arrow."""
    kind = str(values.type)
    offset = np.dtype(np.int64 if kind.startswith("large_") else np.int32)
    chunks = [chunk for chunk in values.chunks if len(chunk)]
    buffers = [
        (
            np.frombuffer(
                chunk.buffers()[1], offset, len(chunk) + 1, chunk.offset * offset.itemsize
            ),
            np.frombuffer(chunk.buffers()[2] or b"", np.uint8),
        )
        for chunk in chunks
    ]
    encoded = encode_string_chunks(buffers, threads, as_text="string" in kind)
    start = 0
    for chunk in chunks:
        if chunk.null_count:
            bits = np.frombuffer(chunk.buffers()[0], np.uint8)[chunk.offset // 8 :]
            first = chunk.offset % 8
            valid = np.unpackbits(bits, count=first + len(chunk), bitorder="little")[first:]
            np.putmask(encoded.keys[start : start + len(chunk)], valid == 0, -1)
        start += len(chunk)
    return encoded


def _encode_dictionary(values: Any, name: str, threads: int) -> Encoded:
    """Each chunk has its own dictionary, which may hold repeats and nulls."""
    arrow = sys.modules["pyarrow"]
    chunks = values.chunks
    shared = all(chunk.dictionary.equals(chunks[0].dictionary) for chunk in chunks[1:])
    dictionaries = [chunk.dictionary for chunk in (chunks[:1] if shared else chunks)]
    null = arrow.nulls(1, values.type.value_type)
    entries = encode_arrow(arrow.chunked_array([*dictionaries, null]), name, threads)
    key_of = entries.keys
    if key_of.min() >= -(2**31) and key_of.max() < 2**31:
        key_of = key_of.astype(np.int32)
    keys = np.empty(len(values), key_of.dtype)
    point = entry = 0
    for chunk in chunks:
        indices = chunk.indices
        codes = (indices.cast("int64").fill_null(-1) if indices.null_count else indices).to_numpy()
        if entry:
            codes = np.where(codes < 0, -1, codes.astype(np.int64) + entry)
        key_of.take(codes, out=keys[point : point + len(chunk)], mode="wrap")  # -1 is the null
        point += len(chunk)
        entry += 0 if shared else len(chunk.dictionary)
    return entries._replace(keys=keys, keys_are_labels=False)
