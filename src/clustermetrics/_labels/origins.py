"""What containers say about which point is which. Sides without ids go by position all the same."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.extras import is_instance
from .._base.scalars import whole_number_text
from .._base.types import Array, Labels
from .._base.wording import either


class Origin:
    index: Any = None  # a pandas Index of the points

    def disagreement(self, other: Origin, name: str, other_name: str) -> str | None:
        """Why the two should perhaps not be compared by position, and what to do about it."""
        if self.index is None or other.index is None or self.index.equals(other.index):
            return None
        return (
            f"{name} and {other_name} are compared by position, but the two indexes differ. To "
            "join labels by index, pass Partition(series, ids=series.index) for each, with any "
            "weights in the order of the truth; to keep the positions, pass "
            f"{other_name}.to_numpy()."
        )

    @property
    def is_renumbered(self) -> bool:
        """Whether the index says anything but the position."""
        return self.index is not None and not np.array_equal(self.index, np.arange(len(self.index)))


class Indexed(Origin):
    def __init__(self, index: Any) -> None:
        self.index = index


class Dimensioned(Origin):
    """An xarray."""

    def __init__(self, array: Any) -> None:
        self.dims = array.dims
        self.coordinates = {
            name: values.variable for name, values in array.coords.items() if values.ndim
        }
        self.index = array.indexes.get(array.dims[0]) if array.ndim == 1 else None

    def disagreement(self, other: Origin, name: str, other_name: str) -> str | None:
        if not isinstance(other, Dimensioned):
            return super().disagreement(other, name, other_name)
        start = f"{name} and {other_name} are compared by position, but their"
        if self.dims != other.dims:
            return (
                f"{start} dimensions differ: {self.dims} and {other.dims}. To line them up, pass "
                f"{other_name}.transpose(*{name}.dims); to keep the positions, pass its .data."
            )
        for key in [key for key in self.coordinates if key in other.coordinates]:
            if not self.coordinates[key].equals(other.coordinates[key]):
                return (
                    f"{start} coordinates {key!r} differ. To line them up, use xarray.align or "
                    f"sortby; to keep the positions, pass {other_name}.data."
                )
        return None


class NamedVertices(Origin):
    """A clustering of an igraph graph whose vertices have names."""

    def __init__(self, names: list[Any]) -> None:
        self.names = names

    def disagreement(self, other: Origin, name: str, other_name: str) -> str | None:
        if not isinstance(other, NamedVertices) or self.names == other.names:
            return None
        return (
            f"{name} and {other_name} are compared by position, but the names of their vertices "
            'differ. To join them, pass Partition(clustering, ids=clustering.graph.vs["name"]).'
        )


class LikelyIds(NamedTuple):
    """The first and the last cells of a column that no one asked for, and that looks like ids."""

    name: str
    is_named: bool  # or else `name` is its number
    head: Sequence[str | None]
    tail: Sequence[str | None]

    @property
    def counts_rows(self) -> bool:
        """As the row names that pandas and R write unasked."""
        counts: list[object] = [list(map(str, range(x, x + len(self.head)))) for x in (0, 1)]
        return not self.is_named and self.head in counts

    def agrees_with(self, other: LikelyIds) -> bool:
        pairs = itertools.chain(
            zip(self.head, other.head, strict=False),
            zip(reversed(self.tail), reversed(other.tail), strict=False),
        )
        return all(whole_number_text(a) == whole_number_text(b) for a, b in pairs if a != b)


class FromFile(Origin):
    def __init__(
        self, path: str, likely_ids: Sequence[LikelyIds] = (), filled_rows: Array | None = None
    ) -> None:
        self.path, self.likely_ids = path, likely_ids
        self.filled_rows = filled_rows  # a mask, if some rows are empty

    def disagreement(self, other: Origin, name: str, other_name: str) -> str | None:
        if not isinstance(other, FromFile):
            return None
        pairs = list(itertools.product(self.likely_ids, other.likely_ids))
        namesakes = [(a, b) for a, b in pairs if a.is_named and a.name.lower() == b.name.lower()]
        # Row numbers always agree, which says nothing if the files have an id of one name.
        telling = [(a, b) for a, b in pairs if not (namesakes and a.counts_rows)]
        if not pairs or any(a.agrees_with(b) for a, b in telling):
            return None
        ours, theirs = (x.name for x in (namesakes or pairs)[0])
        flags = f"--on {ours}" if ours == theirs else "--on, or --truth-on and --pred-on"
        return (
            f"{name} and {other_name} are compared by position, but {self.path}:{ours} and "
            f"{other.path}:{theirs} look like ids, and differ row by row. To join the files by "
            f"id, pass {either('ids= to Partition.read', flags)}."
        )


class DistinctSets(Origin):
    """A list of frozensets that all differ: either clusters, or labels of singletons."""


def origin_of(labels: Labels) -> Origin | None:
    if is_instance(labels, "pandas", "Series", "DataFrame"):
        return Indexed(labels.index)
    if is_instance(labels, "xarray", "DataArray"):
        return Dimensioned(labels)
    if is_instance(labels, "igraph", "VertexClustering") and labels.graph.is_named():
        return NamedVertices(labels.graph.vs["name"])
    return None
