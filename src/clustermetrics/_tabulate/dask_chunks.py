"""Cutting Dask collections, and labels beside them, into chunks that hold the same points."""

from __future__ import annotations

import math
import operator
from typing import Any

from .._base.errors import warn
from .._base.extras import import_extra
from .._labels.distinct import decoded
from .._labels.origins import Indexed
from .._labels.points import UnreadPoints, common_shape
from .._labels.sides import Side
from .dask_inputs import is_array, is_series, with_known_shape

_NAMES = ("labels_true", "labels_pred", "sample_weight")
_ALIGN_ADVICE = "Take them from one DataFrame, after a merge on the index or an id if need be."


def aligned_chunks(points: UnreadPoints) -> list[tuple[Any, ...]]:
    """For each chunk, a delayed part of each input: the two sides, and any weights."""
    sides = [side for side in points if side]
    values = [decoded(x.labels) if isinstance(x, Side) else x.labels for x in sides]
    named = dict(zip(_NAMES, values, strict=False))
    if not any(map(is_series, named.values())):
        return list(zip(*_array_chunks(named), strict=True))
    for side in sides:
        if isinstance(side.origin, Indexed) and side.origin.is_renumbered:
            warn(
                f"{side.name} is compared with a Dask Series by position, whatever its index. To "
                f"keep the positions, pass {side.name}.to_numpy(); to align them, merge the two in "
                "Dask."
            )
    return list(zip(*_series_chunks(named), strict=True))


def _rechunked(array: Any, chunks: Any) -> Any:
    if is_array(array):
        return array.rechunk(chunks)
    return import_extra("dask.array", "dask").from_array(array, chunks, name=False, asarray=False)


def _array_chunks(named: dict[str, Any]) -> list[list[Any]]:
    arrays = [with_known_shape(array) for array in named.values()]
    shape = common_shape([(name, array.shape) for name, array in zip(named, arrays, strict=True)])
    arrays = [array.reshape(shape) for array in arrays]
    # Follow the finest chunking, so that no task holds more than its owner chose to.
    chunks = max(filter(is_array, arrays), key=lambda array: array.npartitions).chunks
    return [list(_rechunked(array, chunks).to_delayed().ravel()) for array in arrays]


def _series_chunks(named: dict[str, Any]) -> list[list[Any]]:
    dask = import_extra("dask", "dask")
    series = {name: value for name, value in named.items() if is_series(value)}
    frames = _joint_partitions(series)
    lengths = () if len(series) == len(named) else dask.compute(*map(dask.delayed(len), frames))
    chunks = []
    for name, value in named.items():
        if name in series:
            chunks.append([dask.delayed(operator.getitem)(frame, name) for frame in frames])
            continue
        array = with_known_shape(value)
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
