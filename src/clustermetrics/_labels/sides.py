"""One side of a comparison, in the one form that all later steps know."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.types import Labels
from . import members
from .distinct import decoded
from .encoded import Encoded
from .ids import Ids
from .libraries import encode, is_stream
from .origins import DistinctSets, Origin, origin_of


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


def side_of(labels: Labels, name: str, threads: int, *, in_parts: bool = False) -> Side | Unread:
    """`in_parts` leaves a NumPy array unread too, for a call that will cut it up anyway."""
    if isinstance(labels, np.ndarray):
        return Unread(name, labels) if in_parts else Side(name, encode(labels, name, threads))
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
    if is_on_dask(labels):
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


def loaded(side: Side | Unread) -> Side:
    """For the steps that need every point at once."""
    if isinstance(side, Side):
        return side
    labels = side.labels.compute() if is_on_dask(side.labels) else side.labels
    return Side(side.name, encode(labels, side.name), None, side.origin)
