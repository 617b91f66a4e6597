"""Counting zarr, HDF5 and other chunked arrays a block at a time, in this process."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._scoring.checks import common_shape
from .._scoring.count import count
from .._scoring.errors import warn
from .._scoring.forms import check_forms
from .._scoring.labels import Labels
from .._scoring.options import Options
from .._scoring.table import Table, add_tables, push_table
from .._scoring.types import Shape
from .._support.libraries import chunk_shape
from .column import Column, Inputs
from .join import align

# Of the widest input. A library needs about as much again to decode a block.
_BLOCK_BYTES = 2**24
_WORD_BYTES = 8
# Chunks run across each other if it takes this many of the largest to hold one of each.
_CROSSING = 8
# Fewer reads of a chunk cost less than rechunking would.
_MANY_READS = 4

Block = tuple[slice, ...]


def count_by_blocks(inputs: Inputs, options: Options) -> Table:
    tables: tuple[Table, ...] = ()
    for block in _blocks(inputs.columns):
        part = inputs.with_columns(_part(column, block) for column in inputs.columns)
        where = f"the block [{', '.join(f'{x.start}:{x.stop}' for x in block)}]"
        is_first = not any(x.start for x in block)
        tables = push_table(tables, count_part(part, options, where, is_first=is_first))
    return add_tables(tables)


def count_part(part: Inputs, options: Options, where: str, *, is_first: bool) -> Table:
    """Here or on a Dask worker. Later parts may be slivers, whose form would mislead."""
    try:
        (true, pred), weights, _ = align(part, options)
        if is_first:
            check_forms(true, pred, options)
        return count(true, pred, weights, options)
    except ValueError as error:
        raise type(error)(f"In {where}: {error}") from None


def _blocks(sides: Sequence[Column]) -> Iterator[Block]:
    arrays = [_array(side) for side in sides]
    shape = common_shape([(side.name, x.shape) for side, x in zip(sides, arrays, strict=True)])
    stored = ((side.name, chunk_shape(array)) for side, array in zip(sides, arrays, strict=True))
    chunks = [(name, x if len(x) == len(shape) else (math.prod(x),)) for name, x in stored if x]
    widest = max(getattr(getattr(array, "dtype", None), "itemsize", 0) for array in arrays)
    points = max(1, _BLOCK_BYTES // max(widest, _WORD_BYTES))
    steps = block_shape(shape, [chunk for _, chunk in chunks], points)
    _warn_of_crossing(shape, chunks, steps)
    cuts = (
        [slice(start, min(start + step, size)) for start in range(0, max(size, 1), step)]
        for size, step in zip(shape, steps, strict=True)
    )
    return itertools.product(*cuts)


def block_shape(shape: Shape, chunk_shapes: Sequence[Shape], points: int) -> Shape:
    """About so many points, in whole chunks of every input if they fit: none is then read twice."""
    chunks = np.maximum(1, np.minimum(np.array(chunk_shapes, np.int64), shape))
    block, finest = chunks.max(axis=0).tolist(), chunks.min(axis=0)
    points = max(points, *(math.prod(x) for x in chunks.tolist()))  # a chunk is decoded whole
    while math.prod(block) > points:
        axis = int(np.argmax(block / finest))
        block[axis] = -(-block[axis] // 2)
    for axis in reversed(range(len(shape))):
        block[axis] = min(max(shape[axis], 1), block[axis] * (points // math.prod(block)))
    return tuple(block)


def _warn_of_crossing(shape: Shape, chunks: Sequence[tuple[str, Shape]], steps: Shape) -> None:
    """Where no block holds whole chunks of all inputs, the reads of each grow with the volume."""
    sides = np.minimum(np.array([chunk for _, chunk in chunks], float), shape)
    do_cross = sides.max(axis=0).prod() >= _CROSSING * sides.prod(axis=1).max()
    reads = int(np.ceil(sides / steps).prod(axis=1).max())
    if do_cross and reads >= _MANY_READS:
        listed = " and ".join(f"{name} {chunk}" for name, chunk in chunks if math.prod(chunk) > 1)
        warn(
            f"The chunks of {listed} run across each other, so some are read {reads:,} times, and "
            "the time grows up to the square of the size. Store them with the same chunks "
            "(rechunk one), or load one into memory."
        )


def _array(side: Column) -> Any:
    return side.values.keys if isinstance(side.values, Labels) else side.values


def _part(side: Column, block: Block) -> Column:
    values = _read(_array(side), block)
    is_encoded = isinstance(side.values, Labels)
    return Column(side.name, side.values._replace(keys=values) if is_encoded else values)


def _read(array: Any, block: Block) -> Any:
    if len(array.shape) > len(block):  # a single row or column
        block = (slice(None), *block) if array.shape[0] == 1 else (*block, slice(None))
    part = array[block]
    return np.asanyarray(part.compute() if hasattr(part, "compute") else part)
