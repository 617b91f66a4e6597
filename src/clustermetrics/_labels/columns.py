"""A column holds a value for each point. It is either encoded, or still as its owner keeps it."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence, Set
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _core
from .._base.extras import is_instance
from .._base.foreign import unwrapped
from .._base.types import Labels
from .._base.wording import option
from . import members
from .distinct import decoded
from .encoded import Encoded, flattened
from .ids import Ids, positions_as_ids
from .libraries import encode, is_stream
from .numeric import as_weights
from .origins import DistinctSets, Indexed, Origin, origin_of


class EncodedColumn(NamedTuple):
    """Labels in memory, as keys that the core can count."""

    name: str  # for messages
    labels: Encoded
    ids: Ids | None = None
    origin: Origin | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.labels.keys.shape)

    def reshaped(self, shape: tuple[int, ...]) -> EncodedColumn:
        return self if shape == self.shape else self._replace(labels=self.labels.reshaped(shape))

    def taken(self, rows: Any) -> EncodedColumn:
        """With a missing label for row -1."""
        return self._replace(labels=self.labels.taken(rows))


class RawColumn(NamedTuple):
    """Weights, which are never encoded, or labels that may yet be read a part at a time."""

    name: str
    values: Any
    ids: Ids | None = None
    origin: Origin | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    def reshaped(self, shape: tuple[int, ...]) -> RawColumn:
        return self._replace(values=self.values.reshape(shape))

    def taken(self, rows: Any) -> RawColumn:
        """Masked for row -1."""
        values = self.values.take(rows, mode="wrap") if len(self.values) else np.zeros(len(rows))
        return self._replace(values=np.ma.masked_where(rows < 0, values, copy=False))


Column: TypeAlias = EncodedColumn | RawColumn


class HoldsColumn:
    """The base of the public `Partition`. A column with no name takes that of its argument."""

    __slots__ = ("_column",)
    _column: Column


def column_of(labels: Labels, name: str, threads: int) -> Column:
    if isinstance(labels, np.ndarray):
        return EncodedColumn(name, encode(labels, name, threads))
    if isinstance(labels, HoldsColumn):
        return labels._column if labels._column.name else labels._column._replace(name=name)
    if isinstance(labels, Column):
        return labels
    if isinstance(labels, Mapping):
        return EncodedColumn(name, *members.from_mapping(labels, name))
    labels = list(labels) if is_stream(labels) else unwrapped(labels)
    if isinstance(labels, list | tuple | Set) and isinstance(next(iter(labels), None), Set):
        return _column_of_sets(labels, name)
    origin = origin_of(labels)
    if _is_read_in_parts(labels, origin):
        return RawColumn(name, labels, None, origin)
    return EncodedColumn(name, encode(labels, name, threads), None, origin)


def lazy_column(labels: Labels, name: str) -> Any:
    """A column for `computed` to find, if the labels may be on Dask. Others are not encoded yet."""
    may_be_lazy = isinstance(labels, HoldsColumn) or is_on_dask(labels)
    return column_of(labels, name, 0) if may_be_lazy else labels


def weights_of(weights: Any) -> RawColumn | None:
    if weights is None or isinstance(weights, RawColumn):
        return weights
    name, origin = option("sample_weight"), origin_of(weights := unwrapped(weights))
    in_parts = _is_read_in_parts(weights, origin)
    return RawColumn(name, weights if in_parts else as_weights(weights, name), None, origin)


def _column_of_sets(sets: Sequence[Any] | Set[Any], name: str) -> EncodedColumn:
    """A set cannot be a label, but a frozenset can: only the other side tells what those mean."""
    are_sets = all(isinstance(item, Set) for item in sets)
    if are_sets and (isinstance(sets, Set) or not all(isinstance(x, frozenset) for x in sets)):
        return EncodedColumn(name, *members.from_clusters(sets, name))
    encoded = encode(sets, name)
    are_distinct = are_sets and _core.first_repeat(encoded.keys, 0) is None
    return EncodedColumn(name, encoded, None, DistinctSets() if are_distinct else None)


def as_clusters(column: EncodedColumn) -> EncodedColumn:
    """The other reading of distinct frozensets. Any other column is returned as it is."""
    if not isinstance(column.origin, DistinctSets):
        return column
    return EncodedColumn(column.name, *members.from_clusters(decoded(column.labels), column.name))


def own_ids(column: Column) -> Ids:
    """A column without ids is known by its positions."""
    if column.ids is not None:
        return column.ids
    if len(shape := flattened(column.shape)) != 1:
        raise ValueError(
            f"{column.name} must be 1D to be joined by id: shape is {shape}. If its rows are "
            "clusters or pairs, call Partition.from_clusters or Partition.from_pairs."
        )
    return positions_as_ids(shape[0])


def encoded(column: Column, threads: int = 0) -> EncodedColumn:
    """For the steps that need every point at once."""
    if isinstance(column, EncodedColumn):
        return column
    (column,) = computed([column])
    return EncodedColumn(column.name, encode(column.values, column.name, threads), *column[2:])


def computed(columns: Sequence[Any]) -> list[Any]:
    """Compute the Dask collections among these columns, all together. Others stay as they are."""
    lazy = {i: x for i, x in enumerate(columns) if type(x) is RawColumn and is_on_dask(x.values)}
    if lazy:
        from .lazy import computed_together

        lazy = dict(zip(lazy, computed_together(list(lazy.values())), strict=True))
    return [lazy.get(place, column) for place, column in enumerate(columns)]


def is_on_dask(value: object) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and type(value) is not np.ndarray and dask.is_dask_collection(value)


def chunk_shape(array: Any) -> tuple[int, ...] | None:
    """The unit in which an array is stored, if it is one that reads only what is sliced."""
    shape = getattr(array, "shape", None)
    if not isinstance(shape, tuple) or not hasattr(array, "__getitem__"):
        return None
    if is_instance(array, "xarray", "DataArray"):
        stored = array.encoding.get("preferred_chunks")
        return stored and tuple(stored.get(name, 1) for name in array.dims)
    if hasattr(array, "chunking"):  # netCDF
        chunks = array.chunking()
    elif hasattr(array, "chunks"):
        chunks = getattr(array, "chunksize", array.chunks)
    else:
        return None
    is_regular = isinstance(chunks, tuple | list) and all(isinstance(x, Integral) for x in chunks)
    return tuple(chunks) if is_regular else (1,) * len(shape)


def _is_read_in_parts(values: Any, origin: Origin | None) -> bool:
    return not isinstance(origin, Indexed) and (is_on_dask(values) or bool(chunk_shape(values)))
