"""Counting zarr, HDF5 and other chunked arrays a block at a time, in this process."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.options import Options
from .._base.types import Shape
from .._labels.align import LazyPair, common_shape
from .._labels.columns import Column, EncodedColumn, RawColumn, chunk_shape
from .._table.labelled import LabelledTable, add_tables, stacked
from .parts import count_part, few_distinct

# Of the widest input. A library needs about as much again to decode a block.
_BLOCK_BYTES = 2**24
_WORD_BYTES = 8

Block = tuple[slice, ...]


def count_by_blocks(points: LazyPair, options: Options) -> LabelledTable:
    tables: tuple[LabelledTable, ...] = ()
    warnings: list[str] = []
    for block in _blocks([side for side in points if side]):
        table, found = count_part(
            _part(points.true, block),
            _part(points.pred, block),
            points.weights and _read(points.weights.values, block),
            options,
            where=f"the block [{', '.join(f'{x.start}:{x.stop}' for x in block)}]",
            is_first=not any(x.start for x in block),
        )
        tables, warnings = stacked(tables, table, options.threads), few_distinct(warnings + found)
    for message in warnings:
        warn(message)
    return add_tables(tables, options.threads)


def in_blocks(side: Column) -> Iterator[Column]:
    """A side that is in memory is one block."""
    return (
        iter([side])
        if isinstance(side, EncodedColumn)
        else (_part(side, x) for x in _blocks([side]))
    )


def _blocks(sides: Sequence[Column]) -> Iterator[Block]:
    arrays = [_array(side) for side in sides]
    shape = common_shape([(side.name, x.shape) for side, x in zip(sides, arrays, strict=True)])
    chunks = [chunks for chunks in map(chunk_shape, arrays) if chunks]
    chunks = [x if len(x) == len(shape) else (math.prod(x),) for x in chunks]
    widest = max(getattr(getattr(array, "dtype", None), "itemsize", 0) for array in arrays)
    steps = block_shape(shape, chunks, max(1, _BLOCK_BYTES // max(widest, _WORD_BYTES)))
    starts = (range(0, max(size, 1), step) for size, step in zip(shape, steps, strict=True))
    for corner in itertools.product(*starts):
        yield tuple(map(slice, corner, map(min, np.add(corner, steps).tolist(), shape)))


def block_shape(shape: Shape, chunk_shapes: Sequence[Shape], points: int) -> Shape:
    """About so many points, in whole chunks of every input if they fit: none is then read twice."""
    chunks = np.maximum(1, np.minimum(chunk_shapes, shape))
    block, finest = chunks.max(axis=0), chunks.min(axis=0)
    points = max(points, *(math.prod(x) for x in chunks.tolist()))  # a chunk is decoded whole
    while math.prod(block.tolist()) > points:
        axis = int(np.argmax(block / finest))
        block[axis] = -(-block[axis] // 2)
    for axis in reversed(range(len(shape))):
        block[axis] = min(max(shape[axis], 1), block[axis] * (points // math.prod(block.tolist())))
    return tuple(block.tolist())


def _array(side: Column) -> Any:
    return side.labels.keys if isinstance(side, EncodedColumn) else side.values


def _part(side: Column, block: Block) -> Column:
    values = _read(_array(side), block)
    if isinstance(side, EncodedColumn):
        return EncodedColumn(side.name, side.labels._replace(keys=values))
    return RawColumn(side.name, values)


def _read(array: Any, block: Block) -> Any:
    if len(array.shape) > len(block):  # a single row or column
        block = (slice(None), *block) if array.shape[0] == 1 else (*block, slice(None))
    return np.asanyarray(part.compute() if hasattr(part := array[block], "compute") else part)
