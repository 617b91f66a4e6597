"""One side of a comparison, in the one form that all later steps know."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence, Set
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.extras import is_instance
from .._base.types import Labels
from .._base.wording import option
from . import members
from .distinct import decoded
from .encoded import Encoded
from .ids import Ids
from .libraries import encode, is_stream
from .origins import DistinctSets, Indexed, Origin, origin_of
from .weights import as_weights


class Side(NamedTuple):
    name: str  # for messages
    labels: Encoded
    ids: Ids | None = None
    origin: Origin | None = None


class Unread(NamedTuple):
    """A side that is read a part at a time, and never as a whole."""

    name: str
    labels: Any
    ids: None = None
    origin: Origin | None = None


class HoldsSide:
    """The base of the public `Partition`. A side with no name takes that of its argument."""

    __slots__ = ("_side",)
    _side: Side | Unread


def is_on_dask(value: object) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and dask.is_dask_collection(value)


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


def weights_of(weights: Any) -> Unread | None:
    """Weights are never encoded. They are a checked NumPy array, or are read in parts."""
    if weights is None or isinstance(weights, Unread):
        return weights
    name, origin = option("sample_weight"), origin_of(weights)
    in_parts = _is_read_in_parts(weights, origin)
    return Unread(name, weights if in_parts else as_weights(weights, name), None, origin)


def _is_read_in_parts(values: Any, origin: Origin | None) -> bool:
    return not isinstance(origin, Indexed) and (is_on_dask(values) or bool(chunk_shape(values)))


def side_of(labels: Labels, name: str, threads: int) -> Side | Unread:
    if isinstance(labels, np.ndarray):
        return Side(name, encode(labels, name, threads))
    if isinstance(labels, HoldsSide):
        return labels._side if labels._side.name else labels._side._replace(name=name)
    if isinstance(labels, Side | Unread):
        return labels
    if isinstance(labels, Mapping):
        return Side(name, *members.from_mapping(labels, name))
    if is_stream(labels):
        labels = list(labels)
    if isinstance(labels, list | tuple | Set) and isinstance(next(iter(labels), None), Set):
        return _side_of_sets(labels, name)
    origin = origin_of(labels)
    if _is_read_in_parts(labels, origin):
        return Unread(name, labels, None, origin)
    return Side(name, encode(labels, name, threads), None, origin)


def _side_of_sets(sets: Sequence[Any] | Set[Any], name: str) -> Side:
    """A set cannot be a label, but a frozenset can: only the other side tells what those mean."""
    are_sets = all(isinstance(item, Set) for item in sets)
    if are_sets and (isinstance(sets, Set) or not all(isinstance(x, frozenset) for x in sets)):
        return Side(name, *members.from_clusters(sets, name))
    encoded = encode(sets, name)
    are_distinct = are_sets and _core.first_repeat(encoded.keys, 0) is None
    return Side(name, encoded, None, DistinctSets() if are_distinct else None)


def as_clusters(side: Side) -> Side:
    """The other reading of distinct frozensets."""
    return Side(side.name, *members.from_clusters(decoded(side.labels), side.name))


def loaded(side: Side | Unread, threads: int = 0) -> Side:
    """For the steps that need every point at once."""
    if isinstance(side, Side):
        return side
    labels = side.labels if isinstance(side.labels, np.ndarray) else computed(side.labels)
    return Side(side.name, encode(labels, side.name, threads), None, side.origin)


def loaded_weights(weights: Unread) -> Unread:
    return weights._replace(labels=as_weights(computed(weights.labels), weights.name))


def computed(values: Any) -> Any:
    return values.compute() if is_on_dask(values) else values
