"""What containers say about which point is which. Sides without ids go by position all the same."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.extras import is_instance
from .._base.types import Labels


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
