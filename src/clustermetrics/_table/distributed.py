"""Counting on Dask: a table for each chunk on the workers, added up in a tree."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from .._errors import InvalidParameterError, import_extra
from .._labels.column import Labels
from .._labels.distinct import decode_keys
from .._labels.libraries import encode, is_instance
from .._labels.points import as_weights, common_shape, read_points
from .._options import Rules
from .counting import count_labelled
from .labelled import LabelledTable, add_tables
from .state import state_of, table_from_state

# Tables added by one task. More would sort each cell fewer times, but hold more in memory.
_FAN_IN = 8
_NAMES = ("labels_true", "labels_pred", "sample_weight")
_ALIGN_ADVICE = "Take them from one DataFrame, after a merge on the index or an id if need be."


class _Partial:
    """A task's result, which can travel between workers."""

    def __init__(self, table: LabelledTable, had_points: bool) -> None:
        self.table, self.had_points = table, had_points

    def __getstate__(self) -> tuple[dict[str, Any], bool]:
        return state_of(self.table), self.had_points

    def __setstate__(self, state: tuple[dict[str, Any], bool]) -> None:
        self.table, self.had_points = table_from_state(state[0], threads=1), state[1]

    def __sizeof__(self) -> int:
        # The scheduler places tasks, and workers spill, by this size.
        core = self.table.core
        return 12 * core.n_cells + 32 * (core.n_rows + core.n_columns)


def count_on_dask(
    true: Labels, pred: Labels, weights: Any, rules: Rules, *, images: bool
) -> tuple[LabelledTable, bool]:
    """Return the table, and whether the input had any point."""
    dask = import_extra("dask", "dask")
    inputs = [true, pred] if weights is None else [true, pred, weights]
    inputs = [_checked(value, name) for value, name in zip(inputs, _NAMES, strict=False)]
    has_series = any(map(_is_series, inputs))
    chunks = _series_chunks(inputs) if has_series else _array_chunks(inputs, images=images)

    count = dask.delayed(functools.partial(_count_chunk, rules, images))
    add = dask.delayed(_add_partials)
    level = [count(number, *chunk) for number, chunk in enumerate(zip(*chunks, strict=True))]
    while len(level) > 1:
        level = [add(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    result: _Partial = level[0].compute()
    return result.table, result.had_points


def _count_chunk(
    rules: Rules, images: bool, number: int, true: Any, pred: Any, weights: Any = None
) -> _Partial:
    parts = [part for part in (true, pred, weights) if part is not None]
    indexes = [part.index for part in parts if is_instance(part, "pandas", "Series")]
    if len({len(part) for part in parts}) > 1 or not all(indexes[0].equals(i) for i in indexes[1:]):
        raise ValueError(
            f"The Dask inputs cannot be lined up: their partitions number {number} differ in "
            f"length or index. {_ALIGN_ADVICE}"
        )
    try:
        points = read_points(true, pred, weights, 1, images=images)
        return _Partial(count_labelled(points, rules, 1), points.true.keys.size > 0)
    except ValueError as error:
        raise type(error)(f"In chunk {number}: {error}") from None


def _add_partials(*partials: _Partial) -> _Partial:
    table = add_tables([partial.table for partial in partials], 1)
    return _Partial(table, any(partial.had_points for partial in partials))


def _is_series(value: object) -> bool:
    return is_instance(value, "dask.dataframe", "Series")


def _is_array(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def _checked(value: Any, name: str) -> Any:
    if is_instance(value, "dask.dataframe", "DataFrame") and len(value.columns) == 1:
        return value[value.columns[0]]
    if is_instance(value, "xarray", "DataArray"):
        value = value.data
    if _is_series(value) or _is_array(value):
        return value
    if import_extra("dask", "dask").is_dask_collection(value):
        raise InvalidParameterError(
            f"{name} must be a Dask array or one Dask Series, not {type(value).__name__}."
        )
    return as_weights(value, name) if name == "sample_weight" else _in_memory(value, name)


def _in_memory(labels: Labels, name: str) -> Any:
    """Labels beside a Dask input, as a NumPy array that Dask can cut into chunks."""
    if isinstance(labels, np.ndarray):
        return labels
    column = encode(labels, name)
    keys, inverse = np.unique(column.keys, return_inverse=True)
    distinct, present = decode_keys(column, keys.astype(np.int64))
    if not len(distinct):
        return np.full(column.keys.shape, None)
    places = np.cumsum(present) - 1
    inverse = inverse.reshape(column.keys.shape)
    return np.ma.masked_array(distinct[places[inverse]], ~present[inverse])


def _has_unknown_shape(array: Any) -> bool:
    return any(map(math.isnan, array.shape))


def _rechunked(array: Any, chunks: Any) -> Any:
    if _is_array(array):
        return array.rechunk(chunks)
    return import_extra("dask.array", "dask").from_array(array, chunks, name=False, asarray=False)


def _with_known_shape(array: Any) -> Any:
    # On a copy, since Dask records the sizes in place.
    return array.copy().compute_chunk_sizes() if _has_unknown_shape(array) else array


def _array_chunks(arrays: list[Any], *, images: bool) -> list[list[Any]]:
    arrays = [_with_known_shape(array) for array in arrays]
    weights = arrays[2].shape if len(arrays) > 2 else None
    shape = common_shape(arrays[0].shape, arrays[1].shape, weights, images=images)
    arrays = [array.reshape(shape) for array in arrays]
    # Follow the finest chunking, so that no task holds more than its owner chose to.
    chunks = max(filter(_is_array, arrays), key=lambda array: array.npartitions).chunks
    return [list(_rechunked(array, chunks).to_delayed().ravel()) for array in arrays]


def _series_chunks(inputs: list[Any]) -> list[list[Any]]:
    first = next(filter(_is_series, inputs))
    chunks = []
    for value, name in zip(inputs, _NAMES, strict=False):
        if _is_series(value):
            chunks.append(_partitions(_lined_up(value, first, name)))
            continue
        lengths = tuple(int(length) for length in first.map_partitions(len).compute())
        array = _with_known_shape(value)
        if math.prod(array.shape) != sum(lengths) or max(array.shape) != sum(lengths):
            raise ValueError(
                f"{name} has shape {array.shape}, but the Dask Series has {sum(lengths)} rows."
            )
        chunks.append(list(_rechunked(array.reshape(-1), (lengths,)).to_delayed()))
    return chunks


def _lined_up(series: Any, first: Any, name: str) -> Any:
    ours, theirs = first.divisions, series.divisions
    differ = first.known_divisions and series.known_divisions and ours != theirs
    if differ and (ours[0], ours[-1]) == (theirs[0], theirs[-1]):
        return series.repartition(divisions=ours)
    if series.npartitions != first.npartitions:
        raise ValueError(
            f"The Dask Series cannot be lined up: {name} has {series.npartitions} partitions, "
            f"not {first.npartitions}. {_ALIGN_ADVICE}"
        )
    return series


def _partitions(series: Any) -> list[Any]:
    """One task for each partition.

    Dask's last optimisations fuse small Parquet partitions by the size of the column that is
    read, which would cut two columns of one frame differently. This stops short of them.
    """
    partitions: list[Any] = series.simplify().to_delayed(optimize_graph=False)
    return partitions
