"""Labels in Arrow columns. A caller who holds one has imported pyarrow."""

from __future__ import annotations

import contextlib
import datetime
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._scoring.labels import Labels, from_array, from_masked, from_objects, from_strings
from .._scoring.types import Array
from .._scoring.values import object_array


def from_arrow(values: Any, name: str, threads: int) -> Labels:
    arrow = sys.modules["pyarrow"]
    types = arrow.types
    if isinstance(values, arrow.Array):
        values = arrow.chunked_array([values])
    kind = values.type
    if types.is_dictionary(kind):
        return _from_dictionary(values, name, threads)
    if types.is_integer(kind) or types.is_boolean(kind):
        if not values.null_count:
            return from_array(values.to_numpy(), name)
        filled = values.fill_null(False if types.is_boolean(kind) else 0)
        return from_masked(filled.to_numpy(), values.is_null().to_numpy(), name, threads)
    if types.is_time64(kind):
        elapsed = values.cast("int64").cast(arrow.duration(kind.unit))
        return as_times_of_day(from_array(elapsed.to_numpy(), name))
    if types.is_floating(kind) or str(kind).startswith(("timestamp", "date", "duration")):
        encoded = from_array(values.to_numpy(), name)
        return as_instants(encoded) if getattr(kind, "tz", None) else encoded
    if str(kind) in ("string_view", "binary_view") or types.is_fixed_size_binary(kind):
        with contextlib.suppress(arrow.ArrowNotImplementedError):  # pyarrow 16 casts no views
            values = values.cast("large_string" if "string" in str(kind) else "large_binary")
    if str(values.type).removeprefix("large_") in ("string", "binary"):
        return _from_strings(values, name, threads)
    return from_objects(values.to_pylist(), name)


def _from_strings(values: Any, name: str, threads: int) -> Labels:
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
    encoded = from_strings(buffers, name, threads, as_text="string" in kind)
    start = 0
    for chunk in chunks:
        if chunk.null_count:
            bits = np.frombuffer(chunk.buffers()[0], np.uint8)[chunk.offset // 8 :]
            first = chunk.offset % 8
            valid = np.unpackbits(bits, count=first + len(chunk), bitorder="little")[first:]
            np.putmask(encoded.keys[start : start + len(chunk)], valid == 0, -1)
        start += len(chunk)
    return encoded


def _from_dictionary(values: Any, name: str, threads: int) -> Labels:
    """Each chunk has its own dictionary, which may hold repeats and nulls."""
    arrow = sys.modules["pyarrow"]
    chunks = values.chunks
    shared = all(chunk.dictionary.equals(chunks[0].dictionary) for chunk in chunks[1:])
    dictionaries = [chunk.dictionary for chunk in (chunks[:1] if shared else chunks)]
    null = arrow.nulls(1, values.type.value_type)
    entries = from_arrow(arrow.chunked_array([*dictionaries, null]), name, threads)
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


def as_instants(times: Labels) -> Labels:
    """For a column with a time zone, which NumPy was given as UTC."""
    return _as_objects(times, lambda moment: moment.replace(tzinfo=datetime.timezone.utc))


def as_times_of_day(times: Labels) -> Labels:
    """For times of day, which NumPy was given as the time since midnight."""
    return _as_objects(times, lambda elapsed: (datetime.datetime.min + elapsed).time())


def _as_objects(times: Labels, convert: Callable[[Any], Any]) -> Labels:
    def decode(keys: Array) -> Array:
        labels = times.decode(keys)
        coarse = labels.astype(f"{labels.dtype.kind}8[us]")
        # Python's types have no nanoseconds and few years. Such a label stays NumPy's.
        fitting = zip(coarse.tolist(), coarse == labels, labels, strict=True)
        return object_array(
            [convert(x) if fits and not isinstance(x, int) else own for x, fits, own in fitting]
        )

    return times._replace(decode=decode)
