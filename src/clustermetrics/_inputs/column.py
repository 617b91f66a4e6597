"""A column holds a value for each point, with all that tells which point is which."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._scoring.labels import Labels, from_array
from .._scoring.types import Array, Shape, flattened
from .ids import Ids


class Names(NamedTuple):
    """What a container calls its points or its axes. Unlike ids, names are never joined."""

    source: str  # "index", "vertex names", "column", "ids", "coordinate" or "dimensions"
    title: str  # of the index, the column or the coordinate
    values: Any
    is_sure: bool = True  # False if they may be data, or only a part of each name


class FileFacts(NamedTuple):
    form: str = ""  # how the file was read
    filled_rows: Array | None = None  # a mask, until it is settled what the empty rows mean
    colours: str = ""  # of an image in RGB: "colour", or "grey" if it is read by its grey levels
    stamp: tuple[Any, ...] = ()  # equal for the columns of one table


class Column(NamedTuple):
    name: str  # for messages
    values: Any  # Labels, an array of weights or coordinates, or a container that is not read yet
    ids: Ids | None = None
    names: tuple[Names, ...] = ()
    file: FileFacts | None = None

    @property
    def shape(self) -> Shape:
        return tuple(self.values.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape) if self.ids is None else self.ids.size

    @property
    def filled_rows(self) -> Array | None:
        return None if self.file is None else self.file.filled_rows

    def take(self, rows: Array) -> Column:
        """The points at these rows, with a missing value for row -1. They keep no ids or names."""
        if isinstance(self.values, Labels):
            return Column(self.name, self.values.take(rows))
        values = self.values.take(rows, mode="wrap") if len(self.values) else np.zeros(len(rows))
        return Column(self.name, np.ma.masked_where(rows < 0, values, copy=False))

    def own_ids(self) -> Ids:
        """A column without ids is known by its positions."""
        if self.ids is not None:
            return self.ids
        if len(flattened(self.shape)) != 1:
            raise ValueError(
                f"{self.name} must be 1D to be joined by id: shape is {self.shape}. If its rows "
                "are clusters, call Partition.from_clusters. If they are pairs, call "
                "Partition.from_pairs."
            )
        return Ids(from_array(np.arange(self.size), self.name))


def placeholder(
    name: str, size: int, ids: Ids | None = None, names: tuple[Names, ...] = ()
) -> Column:
    """Stands for points that have no labels, such as the rows of X or the leaves of a tree."""
    return Column(name, from_array(np.broadcast_to(np.int8(0), size), name), ids, names)


class Inputs(NamedTuple):
    """The columns of one call. Weights and groups without ids follow the first labeling."""

    labelings: Sequence[Column]
    weights: Column | None = None
    groups: Column | None = None

    @property
    def followers(self) -> list[Column]:
        return self.columns[len(self.labelings) :]

    @property
    def columns(self) -> list[Column]:
        return [*self.labelings, *filter(None, (self.weights, self.groups))]

    def with_columns(self, columns: Iterable[Column]) -> Inputs:
        """The way back from `columns`."""
        remaining = iter(columns)
        return Inputs(
            [next(remaining) for _ in self.labelings],
            None if self.weights is None else next(remaining),
            None if self.groups is None else next(remaining),
        )


class HoldsColumn:
    """The base of the public `Partition`. A column with no name takes that of its argument."""

    __slots__ = ("_column",)
    _column: Column
