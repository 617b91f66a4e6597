"""What containers say about which point is which, and a warning where that is not how they go."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .._base.errors import warn
from .._base.extras import is_instance
from .._base.scalars import whole_number_text
from .._base.types import Array, Labels
from .._base.wording import either
from .ids import Ids, ids_of, locate, positions_as_ids

if TYPE_CHECKING:
    from .columns import Column


class Indexed(NamedTuple):
    """pandas. Its default index counts the rows, and says nothing."""

    points: Any


class Dimensioned(NamedTuple):
    """An xarray."""

    points: Any  # the index of a single dimension, or None
    dims: tuple[Any, ...]
    coordinates: dict[Any, Any]


class Named(NamedTuple):
    """Names that may have nothing to do with any ids, such as those of a graph's vertices."""

    points: Sequence[Any]
    noun: str
    remedy: str


class LikelyIds(NamedTuple):
    """The first and the last cells of a column that no one asked for, and that looks like ids."""

    name: str
    is_named: bool  # or else `name` is its number
    head: Sequence[str | None]
    tail: Sequence[str | None]

    @property
    def counts_rows(self) -> bool:
        """As the row names that pandas and R write unasked."""
        counts = (list(map(str, range(x, x + len(self.head)))) for x in (0, 1))
        return not self.is_named and any(self.head == count for count in counts)

    def cells(self, n_head: int, n_tail: int, spell: Callable[[Any], str]) -> tuple[str, ...]:
        return tuple(map(spell, (*self.head[:n_head], *self.tail[len(self.tail) - n_tail :])))


class FromFile(NamedTuple):
    path: str
    likely_ids: Sequence[LikelyIds] = ()
    filled_rows: Array | None = None  # a mask, if some rows are empty
    is_grey_rgb: bool = False  # an image in colour that is all grey, and read by its grey levels


class DistinctSets:
    """A list of frozensets that all differ: either clusters, or labels of singletons."""


Origin: TypeAlias = Indexed | Dimensioned | Named | FromFile | DistinctSets


def origin_of(labels: Labels) -> Origin | None:
    if is_instance(labels, "pandas", "Series", "DataFrame"):
        return Indexed(labels.index)
    if is_instance(labels, "xarray", "DataArray"):
        index = labels.indexes.get(labels.dims[0]) if labels.ndim == 1 else None
        coordinates = {name: x.variable for name, x in labels.coords.items() if x.ndim}
        return Dimensioned(index, labels.dims, coordinates)
    if is_instance(labels, "igraph", "VertexClustering"):
        for key in ("name", "_nx_name"):  # the second is from Graph.from_networkx
            if key in labels.graph.vertex_attributes():
                remedy = f'pass Partition(clustering, ids=clustering.graph.vs["{key}"])'
                return Named(labels.graph.vs[key], "the names of their vertices", remedy)
    return None


def filled_rows(origin: Origin | None) -> Array | None:
    return origin.filled_rows if isinstance(origin, FromFile) else None


def filled_length(filled: Array) -> int:
    return len(filled) - int(filled[::-1].argmax()) if filled.any() else 0


def warn_of_other_orders(columns: Sequence[Column], followers: Sequence[Column] = ()) -> None:
    """Followers go with the first column. The others are joined, if any of them has ids."""
    first, followers = columns[0], [x for x in followers if x.origin and not x.ids]
    if named := next((x for x in columns if x.ids), None):
        problems = [_against_positions(x, named.ids) for x in columns if named.ids and not x.ids]
        problems += [_against_leader(x, first) for x in followers]
    else:
        problems, earlier = [], list["Column"]()
        for column in (x for x in (*columns, *followers) if x.origin):
            problems += [_disagreement(other, column) for other in earlier]
            # The first index stands for all the others, which are equal or have been warned of.
            has_index = any(isinstance(other.origin, Indexed) for other in earlier)
            if not (has_index and isinstance(column.origin, Indexed)):
                earlier.append(column)
    for problem in dict.fromkeys(filter(None, problems)):
        warn(problem)


def _points(column: Column) -> Any:
    return getattr(column.origin, "points", None)


def _is_renumbered(index: Any) -> bool:
    return index is not None and not np.array_equal(index, np.arange(len(index)))


def _puts_elsewhere(names: Any, ids: Any, places: Ids | None = None) -> bool:
    """Whether one of the ids is among the names, but not at its place, or else its position."""
    try:
        ids = ids if isinstance(ids, Ids) else ids_of(ids, "index")
        found = locate(ids, ids_of(names, "names"))
    except ValueError:  # these can be no ids
        return False
    expected = np.arange(ids.size) if places is None else locate(ids, places)
    return bool(((found >= 0) & (found != expected)).any())


def _against_positions(column: Column, ids: Ids) -> str | None:
    """For a column whose points are named by their positions."""
    origin = column.origin
    if isinstance(origin, Named):
        if _puts_elsewhere(origin.points, ids, positions_as_ids(len(origin.points))):
            return f"{column.name} goes by position, and not by name. To join it, {origin.remedy}."
    elif _is_renumbered(_points(column)):
        return (
            f"{column.name} goes by position, whatever its index. To join it by index, pass "
            "Partition(series, ids=series.index); to keep the positions, pass its .to_numpy()."
        )
    return None


def _against_leader(follower: Column, first: Column) -> str | None:
    index = _points(follower)
    if first.ids is None or _points(first) is not None:
        problem = _disagreement(first, follower)
        if problem is None or first.ids is None:
            return problem
    if isinstance(follower.origin, Named):
        return _named_order(follower, first) if _puts_elsewhere(index, first.ids) else None
    if not _is_renumbered(index) or _are_ids(index, first.ids):
        return None
    return (
        f"{follower.name} follows the order of {first.name}, but its index is not those ids. "
        "Reorder it, or pass its .to_numpy() to keep the positions."
    )


def _are_ids(index: Any, ids: Ids) -> bool:
    try:
        return np.array_equal(locate(ids_of(index, "index"), ids), np.arange(ids.size))
    except ValueError:
        return False


def _disagreement(first: Column, second: Column) -> str | None:
    """Why two columns should perhaps not be compared by position, and what to do about it."""
    ours, theirs = first.origin, second.origin
    start = f"{first.name} and {second.name} are compared by position, but"
    if isinstance(ours, FromFile) and isinstance(theirs, FromFile):
        return _between_files(ours, theirs, start)
    if isinstance(ours, Dimensioned) and isinstance(theirs, Dimensioned):
        if ours.dims != theirs.dims:
            return (
                f"{start} their dimensions differ: {ours.dims} and {theirs.dims}. To line them up, "
                f"pass {second.name}.transpose(*{first.name}.dims); to keep the positions, pass "
                "its .data."
            )
        for key, values in ours.coordinates.items():
            if key in theirs.coordinates and not values.equals(theirs.coordinates[key]):
                return (
                    f"{start} their coordinates {key!r} differ. To line them up, use xarray.align "
                    f"or sortby; to keep the positions, pass {second.name}.data."
                )
        return None
    if _points(first) is None or _points(second) is None:
        return None
    if isinstance(ours, Named) and isinstance(theirs, Named):
        is_same = list(ours.points) == list(theirs.points)
        return None if is_same else f"{start} {ours.noun} differ. To join them, {ours.remedy}."
    for named, other in ((first, second), (second, first)):
        if isinstance(named.origin, Named):
            is_moved = _puts_elsewhere(_points(named), _points(other))
            return _named_order(named, other) if is_moved else None
    if _points(first).equals(_points(second)):
        return None
    return (
        f"{start} the two indexes differ. To join labels by index, pass Partition(series, "
        "ids=series.index) for each, with any weights in the order of the truth; to keep the "
        f"positions, pass {second.name}.to_numpy()."
    )


def _named_order(named: Column, other: Column) -> str:
    assert isinstance(named.origin, Named)
    return (
        f"{named.name} and {other.name} are compared by position, but they name their points in "
        f"different orders. To line them up, {named.origin.remedy}."
    )


def _between_files(first: FromFile, second: FromFile, start: str) -> str | None:
    left, right = first.likely_ids, second.likely_ids
    if not (left and right) or left is right:
        return None
    by_name = {x.name.lower(): x for x in reversed(right)}
    named = ((x, by_name.get(x.name.lower())) for x in left if x.is_named)
    namesakes = [(a, b) for a, b in named if b]
    # Row numbers always agree, which says nothing if the files have an id of one name.
    if _any_agree([x for x in left if not (namesakes and x.counts_rows)], right):
        return None
    ours, theirs = (x.name for x in (namesakes[0] if namesakes else (left[0], right[0])))
    flags = f"--on {ours}" if ours == theirs else "--on, or --truth-on and --pred-on"
    return (
        f"{start} {first.path}:{ours} and {second.path}:{theirs} look like ids, and differ row by "
        f"row. To join the files by id, pass {either('ids= to Partition.read', flags)}."
    )


def _any_agree(left: Sequence[LikelyIds], right: Sequence[LikelyIds]) -> bool:
    """Whether two columns are equal as far as both were seen. Hashing spares trying each pair."""

    def by_reach(columns: Sequence[LikelyIds]) -> dict[tuple[int, int], list[LikelyIds]]:
        groups: dict[tuple[int, int], list[LikelyIds]] = {}
        for column in columns:
            groups.setdefault((len(column.head), len(column.tail)), []).append(column)
        return groups

    lefts, rights = by_reach(left), by_reach(right)
    # Most ids agree as they are written, which is quicker to see.
    spellings: list[Callable[[Any], str]] = [str, whole_number_text]
    for spell, ours, theirs in itertools.product(spellings, lefts, rights):
        n_head, n_tail = map(min, ours, theirs)
        seen = {column.cells(n_head, n_tail, spell) for column in lefts[ours]}
        if any(column.cells(n_head, n_tail, spell) in seen for column in rights[theirs]):
            return True
    return False
