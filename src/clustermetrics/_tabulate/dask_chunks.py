"""Cutting Dask collections, and labels beside them, into chunks that hold the same points."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from .._base.errors import InvalidParameterError, warn
from .._base.extras import import_extra, is_instance
from .._labels.distinct import decoded
from .._labels.origins import Indexed
from .._labels.points import UnreadPoints, common_shape
from .._labels.sides import Side, Unread

_ALIGN_ADVICE = "Take them from one DataFrame, after a merge on the index or an id if need be."


def aligned_chunks(points: UnreadPoints) -> list[tuple[Any, ...]]:
    """For each chunk, a delayed part of each input: the two sides, and any weights."""
    sides = [side for side in points if side]
    named = {side.name: _collection(side) for side in sides}
    if not any(map(_is_series, named.values())):
        return list(zip(*_array_chunks(named), strict=True))
    for side in sides:
        if isinstance(side.origin, Indexed) and side.origin.is_renumbered:
            warn(
                f"{side.name} is compared with a Dask Series by position, whatever its index. To "
                f"keep the positions, pass {side.name}.to_numpy(); to align them, merge the two in "
                "Dask."
            )
    return list(zip(*_series_chunks(named), strict=True))


def _is_series(value: object) -> bool:
    return is_instance(value, "dask.dataframe", "Series")


def _is_array(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def _collection(side: Side | Unread) -> Any:
    """A Dask array or Series, or a NumPy array that Dask can cut into chunks."""
    if isinstance(side, Side):
        return decoded(side.labels)
    value = side.labels
    if is_instance(value, "dask.dataframe", "DataFrame") and len(value.columns) == 1:
        return value[value.columns[0]]
    if is_instance(value, "xarray", "DataArray"):
        return value.data
    if not (_is_series(value) or _is_array(value) or isinstance(value, np.ndarray)):
        raise InvalidParameterError(
            f"{side.name} must be a Dask array or one Dask Series, not {type(value).__name__}."
        )
    return value


def _has_unknown_shape(array: Any) -> bool:
    return any(map(math.isnan, array.shape))


def _rechunked(array: Any, chunks: Any) -> Any:
    if _is_array(array):
        return array.rechunk(chunks)
    return import_extra("dask.array", "dask").from_array(array, chunks, name=False, asarray=False)


def _with_known_shape(array: Any) -> Any:
    # On a copy, since Dask records the sizes in place.
    return array.copy().compute_chunk_sizes() if _has_unknown_shape(array) else array


def _array_chunks(named: dict[str, Any]) -> list[list[Any]]:
    arrays = [_with_known_shape(array) for array in named.values()]
    shape = common_shape([(name, array.shape) for name, array in zip(named, arrays, strict=True)])
    arrays = [array.reshape(shape) for array in arrays]
    # Follow the finest chunking, so that no task holds more than its owner chose to.
    chunks = max(filter(_is_array, arrays), key=lambda array: array.npartitions).chunks
    return [list(_rechunked(array, chunks).to_delayed().ravel()) for array in arrays]


def _series_chunks(named: dict[str, Any]) -> list[list[Any]]:
    dask = import_extra("dask", "dask")
    series = {name: value for name, value in named.items() if _is_series(value)}
    frames = _joint_partitions(series)
    lengths = () if len(series) == len(named) else dask.compute(*map(dask.delayed(len), frames))
    chunks = []
    for name, value in named.items():
        if name in series:
            chunks.append([dask.delayed(operator.getitem)(frame, name) for frame in frames])
            continue
        array = _with_known_shape(value)
        if math.prod(array.shape) != sum(lengths) or max(array.shape) != sum(lengths):
            raise ValueError(
                f"{name} has shape {array.shape}, but the Dask Series has {sum(lengths)} rows."
            )
        chunks.append(list(_rechunked(array.reshape(-1), (lengths,)).to_delayed()))
    return chunks


def _joint_partitions(series: dict[str, Any]) -> list[Any]:
    """The partitions of one frame that holds all the Series.

    Dask must plan them together. Planned apart, two columns of one merge are each shuffled into
    another order of rows.
    """
    names, first = tuple(series), next(iter(series.values()))
    columns = [_lined_up(column, first, name) for name, column in series.items()]
    joint = import_extra("dask.dataframe", "dask").map_partitions(
        _side_by_side,
        *columns,
        names=names,
        meta=dict.fromkeys(names, object),
        align_dataframes=False,
        enforce_metadata=False,
    )
    # Dask's optimiser fuses small files by their size, and so would cut two sources differently.
    sources = {
        frozenset(step._name for step in column.expr.walk() if not step.dependencies())
        for column in columns
    }
    partitions: list[Any] = joint.to_delayed(optimize_graph=len(sources) == 1)
    return partitions


def _side_by_side(*parts: Any, names: tuple[str, ...]) -> Any:
    if not all(parts[0].index.equals(part.index) for part in parts[1:]):
        raise ValueError(
            "The Dask Series cannot be lined up: their partitions differ in length or index. "
            + _ALIGN_ADVICE
        )
    return import_extra("pandas", "dask").concat(parts, axis=1, keys=names)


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
