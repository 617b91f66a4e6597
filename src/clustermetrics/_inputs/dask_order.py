"""Dask collections: computed together, or cut into chunks that hold the same points."""

from __future__ import annotations

import math
import operator
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from .._scoring.checks import common_shape
from .._scoring.errors import InvalidParameterError
from .._scoring.labels import Labels
from .._support.libraries import import_extra, is_instance, is_on_dask
from .column import Column, Inputs, Names
from .names import require_same_order

_ALIGN_ADVICE = "Take them from one DataFrame, after a merge on the index or an id if need be."
# How Dask names the steps that deal the rows of a frame to new partitions.
_SHUFFLE = re.compile(r"(disk|task|p2p)shuffle|shuffle-transfer|hash-?join")


def is_series(value: object) -> bool:
    return is_instance(value, "dask.dataframe", "Series")


def is_array(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def with_known_shape(array: Any) -> Any:
    # On a copy, since Dask records the sizes in place.
    return array.copy().compute_chunk_sizes() if any(map(math.isnan, array.shape)) else array


def compute_together(columns: Sequence[Column]) -> list[Column]:
    """The columns of each shuffle come from one plan, and so in one order of rows."""
    _require_same_shuffles(columns)
    pandas, dask = import_extra("pandas", "dask"), import_extra("dask", "dask")
    values = [x.values.to_series() if _is_index(x.values) else x.values for x in columns]
    plans: defaultdict[frozenset[str], list[int]] = defaultdict(list)
    for place, value in enumerate(values):
        if hasattr(value, "divisions") and (shuffles := _shuffles(value)):
            plans[frozenset(shuffles)].append(place)
    for places in (places for places in plans.values() if len(places) > 1):
        parts = dask.compute(*_joint_partitions({str(x): values[x] for x in places}))
        for position, place in enumerate(places):
            values[place] = pandas.concat([part[position] for part in parts])
    return [
        column._replace(values=value, names=column.names or _names(getattr(value, "index", None)))
        for column, value in zip(columns, dask.compute(*values), strict=True)
    ]


def _names(index: Any) -> tuple[Names, ...]:
    """An index that starts again in each partition names no points."""
    return (Names("index", "", index),) if getattr(index, "is_unique", False) else ()


def as_arrays_or_series(inputs: Inputs, *, only_arrays: bool) -> Inputs:
    """With every Dask collection as an array or a Series; or as an array that can be sliced."""

    def convert(column: Column) -> Column:
        if not is_on_dask(column.values):
            return column
        values = _array_or_series(column.values, column.name)
        if only_arrays:
            values = with_known_shape(values.to_dask_array() if is_series(values) else values)
        return column._replace(values=values)

    inputs = inputs.with_columns(map(convert, inputs.columns))
    _require_same_shuffles(inputs.columns)
    return inputs


def _require_same_shuffles(columns: Sequence[Column]) -> None:
    def unsorted_shuffles(column: Column) -> set[str]:
        """The order of a sorted index is compared instead."""
        is_sorted = getattr(column.values, "known_divisions", False)
        return set() if is_sorted else _shuffles(column.values)

    first = unsorted_shuffles(columns[0])
    for other in columns[1:]:
        if unsorted_shuffles(other) != first:
            raise ValueError(
                f"{columns[0].name} and {other.name} do not come from the same Dask shuffle or "
                "merge, so their rows may be in different orders. Pass Series of one DataFrame, as "
                "in frame['a'], without .values or .to_dask_array(). To go by position, pass "
                "np.asarray of each."
            )


def _is_index(value: object) -> bool:
    return is_instance(value, "dask.dataframe", "Index")


def _array_or_series(value: Any, name: str) -> Any:
    if is_instance(value, "dask.dataframe", "DataFrame") and len(value.columns) == 1:
        return value[value.columns[0]]
    if _is_index(value):
        return value.to_series()
    if is_instance(value, "xarray", "DataArray"):
        return value.data
    if not (is_series(value) or is_array(value)):
        raise InvalidParameterError(
            f"{name} must be a Dask array or one Dask Series, not {type(value).__name__}."
        )
    return value


def _shuffles(value: Any) -> set[str]:
    """The shuffles that decide the order of the rows. Each array has planned its own already."""
    if is_array(value):
        names = {key[0] if isinstance(key, tuple) else key for key in value.__dask_graph__()}
    elif is_instance(value, "dask.dataframe", "Series", "DataFrame", "Index"):
        names = {step._name for step in value.expr.lower_completely().walk()}
    else:
        return set()
    return {name for name in map(str, names) if _SHUFFLE.search(name)}


def aligned_chunks(inputs: Inputs) -> list[tuple[Any, ...]]:
    """For each chunk, a delayed part of each input: the two sides, and any weights."""
    named = {
        name: x.values.to_array() if isinstance(x.values, Labels) else x.values
        for name, x in zip(
            ("labels_true", "labels_pred", "sample_weight"), inputs.columns, strict=False
        )
    }
    series = next((column for column in inputs.columns if is_series(column.values)), None)
    if series is None:
        return list(zip(*_array_chunks(named), strict=True))
    if in_memory := [column for column in inputs.columns if column.names]:
        require_same_order(
            series._replace(names=_names(series.values.index.compute())), in_memory[0]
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
    parts = {
        name: [dask.delayed(operator.getitem)(frame, place) for frame in frames]
        for place, name in enumerate(series)
    }
    first = next(iter(parts.values()))
    lengths = () if len(series) == len(named) else dask.compute(*map(dask.delayed(len), first))
    chunks = []
    for name, value in named.items():
        if name in series:
            chunks.append(parts[name])
            continue
        array = with_known_shape(value)
        if math.prod(array.shape) != sum(lengths) or max(array.shape) != sum(lengths):
            raise ValueError(
                f"{name} has shape {array.shape}, but the Dask Series has {sum(lengths)} rows."
            )
        chunks.append(list(_rechunked(array.reshape(-1), (lengths,)).to_delayed()))
    return chunks


def _joint_partitions(series: dict[str, Any]) -> list[Any]:
    """For each partition, a tuple with a part of every Series.

    Dask must plan them together. Planned apart, two columns of one merge are each shuffled into
    another order of rows.
    """
    names, first = tuple(series), next(iter(series.values()))
    columns = [_lined_up(column, first, name) for name, column in series.items()]
    joint = import_extra("dask.dataframe", "dask").map_partitions(
        _side_by_side,
        *columns,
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


def _side_by_side(*parts: Any) -> Any:
    if not all(parts[0].index.equals(part.index) for part in parts[1:]):
        raise ValueError(
            "The Dask Series cannot be lined up: their partitions differ in length or index. "
            + _ALIGN_ADVICE
        )
    return parts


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
