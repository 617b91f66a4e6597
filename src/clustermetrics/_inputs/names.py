"""If two columns both carry names for their points, the names agree row by row, or we refuse.

Names are never joined, since a shuffled copy may be meant as a baseline. A row counter, which is 0
to n - 1 or 1 to n, names nothing unless the other side is a permutation of it.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import _core
from .._scoring.labels import from_array
from .._scoring.types import Array
from .._scoring.values import object_array
from .._support.libraries import is_instance
from .column import Column, Names
from .containers import from_container
from .ids import Ids, locate

_BY_INDEX = (
    "To join them, pass Partition(series, ids=series.index), or reorder one with .loc",
    "pass its .to_numpy()",
)
# For each source of names, how to say "by name" and how to say "by position".
_ADVICE = {
    "index": _BY_INDEX,
    "ids": _BY_INDEX,
    "vertex names": (
        "To join them, pass Partition(clustering, ids=clustering.graph.vs[{title!r}])",
        "pass its .membership",
    ),
    "column": ("To join them, pass {ids} to Partition.read", "pass by_position=True there"),
    "coordinate": ("To line them up, use xarray.align or sortby", "pass its .data"),
    "dimensions": ("To line them up, transpose one to the dims of the other", "pass its .data"),
}
_SOURCES_OF_AXES = ("dimensions", "coordinate")


def names_in(container: Any) -> tuple[Names, ...]:
    if is_instance(container, "pandas", "Series", "DataFrame"):
        return (Names("index", str(container.index.name or ""), container.index),)
    if is_instance(container, "xarray", "DataArray"):
        return tuple(_names_in_xarray(container))
    if is_instance(container, "igraph", "VertexClustering"):
        for key in ("name", "_nx_name"):  # the second is from Graph.from_networkx
            if key in container.graph.vertex_attributes():
                return (Names("vertex names", key, object_array(container.graph.vs[key])),)
    return ()


def _names_in_xarray(array: Any) -> Iterator[Names]:
    yield Names("dimensions", "", object_array(array.dims), is_sure=False)
    for title, coordinate in array.coords.items():
        if coordinate.ndim and not coordinate.chunks:
            yield Names("coordinate", str(title), coordinate.values.ravel(), title in array.dims)
    if array.ndim and array.dims[0] in array.indexes:
        yield Names("index", str(array.dims[0]), array.indexes[array.dims[0]])


def require_same_order(first: Column, second: Column) -> None:
    """For two columns that go by position. The ids of the first count as its names."""
    if not second.names or _are_of_one_table(first, second):
        return
    ours = first.names
    if first.ids is not None:
        if any(_are_equal(a.values, b.values) for a in ours for b in second.names if _meet(a, b)):
            return
        ours = (*ours, Names("ids", "", first.ids.values()))
    pairs = [(a, b) for a in ours for b in second.names if _meet(a, b) and not _are_unrelated(a, b)]
    agreeing, differing = [], []
    for a, b in pairs:
        if _are_equal(a.values, b.values):
            agreeing.append(a)
        else:
            differing.append((a, b))
    if differing and any(map(_is_key, agreeing)):
        differing = [(a, b) for a, b in differing if a.source in _SOURCES_OF_AXES]
    for a, b in sorted(differing, key=lambda pair: not _are_namesakes(*pair)):
        if _conflict(a, b):
            raise _order_error(first, a, second, b)


def require_positions_meant(column: Column, ids: Ids, owner: str) -> None:
    """The ids of `owner` count as positions in a column without ids, unless it names them too."""
    for names in column.names:
        numbers = _as_integers(names.values) if names.source not in _SOURCES_OF_AXES else None
        if not names.is_sure or numbers is None or _counts_from(numbers) == 0:
            continue
        places = locate(ids, Ids(from_array(numbers, "names")))
        if (places >= 0).all() and (numbers[places] != places).any():
            join, by_position = _advice(names, names)
            raise ValueError(
                f"The ids of {owner} count as positions in {column.name}, but "
                f"{_described(column, names)} has them in another order. {join}. To go by "
                f"position, {by_position}."
            )


def plain_names(values: Any) -> Array:
    """As an array of numbers, or else of text, which needs no library but NumPy."""
    if (numbers := _as_integers(values)) is not None:
        return numbers
    if is_instance(values, "pandas", "DatetimeIndex"):
        values = values.astype(str)
    array = np.asarray(values)
    return array if array.dtype.kind == "f" else object_array(list(map(str, array.tolist())))


def _are_of_one_table(first: Column, second: Column) -> bool:
    stamps = [column.file.stamp for column in (first, second) if column.file]
    return first.names is second.names or (len(stamps) == 2 and stamps[0] == stamps[1] != ())


def _meet(a: Names, b: Names) -> bool:
    """Whether they name the same things. Unequal lengths are for the check of shapes."""
    if a.source in _SOURCES_OF_AXES or b.source in _SOURCES_OF_AXES:
        return (a.source, a.title, len(a.values)) == (b.source, b.title, len(b.values))
    return len(a.values) == len(b.values) > 0


def _are_unrelated(a: Names, b: Names) -> bool:
    """A short cut for pandas' row counter beside an index that starts outside its range."""
    for counter, other in ((a.values, b.values), (b.values, a.values)):
        if is_instance(counter, "pandas", "RangeIndex") and (counter.start, counter.step) == (0, 1):
            start = _as_integers(np.asarray(other[:8]))
            return start is None or bool(start.max() >= len(counter))
    return False


def _are_namesakes(a: Names, b: Names) -> bool:
    return a.title.casefold() == b.title.casefold()


def _are_equal(ours: Any, theirs: Any) -> bool:
    if type(ours) is type(theirs) and hasattr(ours, "equals") and ours.equals(theirs):
        return True
    # Most that differ do so at once, which spares converting them whole.
    return all(np.array_equal(*_comparable(ours[:n], theirs[:n])) for n in (2, len(ours)))


def _comparable(ours: Any, theirs: Any) -> tuple[Array, Array]:
    """Integers that are equal just where the names are. The name "7" is the name 7."""
    both = plain_names(ours), plain_names(theirs)
    if all(names.dtype.kind in "iu" for names in both):
        return both
    if any(names.dtype == object for names in both):
        both = both[0].astype(str), both[1].astype(str)
    _, codes = from_array(np.concatenate(both), "names").factorize()
    return codes[: len(ours)], codes[len(ours) :]


def _as_integers(values: Any) -> Array | None:
    """The names as integers, if all of them are whole numbers or spell them."""
    if len(values) > 2 and _as_integers(values[:2]) is None:
        return None
    array = np.asarray(values)
    if array.dtype.kind in "iu":
        return array
    if array.dtype.kind not in "fOU" or (array.dtype == object and "_" in str(array[:1])):
        return None
    if array.dtype.kind != "f":
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return array.astype(str).astype(np.int64)
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        numbers = array.astype(np.float64)
        if np.all(np.abs(numbers) <= 2**53) and np.all(numbers == np.floor(numbers)):
            return numbers.astype(np.int64)
    return None


def _counts_from(numbers: Array | None) -> int | None:
    """0 or 1 for a row counter, and otherwise None."""
    if numbers is None or not len(numbers) or numbers[0] not in (0, 1):
        return None
    start = int(numbers[0])
    return start if np.array_equal(numbers, np.arange(start, start + len(numbers))) else None


def _is_key(names: Names) -> bool:
    """Whether these names, where both sides have them, show that the rows agree."""
    if names.source in _SOURCES_OF_AXES or _counts_from(_as_integers(names.values)) is not None:
        return False
    return _core.first_repeat(from_container(names.values, "names").keys, 0) is None


def _conflict(a: Names, b: Names) -> bool:
    """For names that differ. Where either may name nothing, only a permutation counts."""
    numbers = [_as_integers(names.values) for names in (a, b)]
    has_counter = any(_counts_from(x) is not None for x in numbers)
    if a.is_sure and b.is_sure:
        if not has_counter:
            return True
    elif not _are_namesakes(a, b) and (has_counter or not (a.is_sure or b.is_sure)):
        return False
    if (numbers[0] is None) != (numbers[1] is None):
        return False
    ours, theirs = _comparable(a.values, b.values)
    return bool(ours.max() == theirs.max()) and np.array_equal(np.sort(ours), np.sort(theirs))


def _order_error(first: Column, a: Names, second: Column, b: Names) -> ValueError:
    place = int(np.argmax(np.not_equal(*_comparable(a.values, b.values))))
    ours, theirs = (plain_names(x.values[place : place + 1]).item() for x in (a, b))
    join, by_position = _advice(a, b)
    return ValueError(
        f"{first.name} and {second.name} would be compared by position, but their names differ or "
        f"are in another order: at position {place}, {_described(first, a)} has {ours!r} and "
        f"{_described(second, b)} has {theirs!r}. {join}. To go by position, {by_position}."
    )


def _described(column: Column, names: Names) -> str:
    title = f" {names.title!r}" if names.title else ""
    return f"the {names.source}{title} of {column.name}"


def _advice(a: Names, b: Names) -> tuple[str, str]:
    """For the first that has more to say than an index has."""
    names = b if _ADVICE[a.source] is _BY_INDEX else a
    is_shared = _are_namesakes(a, b) or a.source != b.source
    columns = names.title.split(",") if "," in names.title else names.title
    ids = f"ids={columns!r}" if is_shared else "each file's own ids="
    join, by_position = _ADVICE[names.source]
    return join.format(title=names.title, ids=ids), by_position
