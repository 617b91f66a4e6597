"""What every file format is brought to."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from .._scoring.errors import InvalidParameterError
from .._scoring.types import Shape

# A NumPy array, a sparse matrix, a volume that is read by blocks, or an Arrow column. Text is
# always in Arrow.
Values: TypeAlias = Any
Wanted: TypeAlias = Collection[str]  # the names, numbers and patterns of the columns asked for
Rows: TypeAlias = list[list[str]]
Cells: TypeAlias = Sequence[str | None]
# How many rows show the layout of a file, and whether a column may hold ids.
PEEKED_ROWS = 2000
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": ""}


class Reading(NamedTuple):
    """The user's overrides. None leaves the matter to the file."""

    ids: tuple[str, ...] = ()
    sep: str | None = None  # empty for whole lines
    skip: int | None = None
    header: bool | None = None
    na: tuple[str, ...] | None = None
    encoding: str | None = None
    clusters: bool = False
    sheet: str | None = None
    as_written: bool = False
    by_position: bool = False


class Loaded(NamedTuple):
    columns: list[Values]
    empty_rows: Any = None  # a mask of the rows in which every cell is empty, if there is any


class Sheet(NamedTuple):
    """An opened file, none of whose labels is read yet. A column is known by its place."""

    names: Sequence[str]  # of its columns or variables; empty text for one that has no name
    form: str  # how it is read, for the user to check
    load: Callable[[Sequence[int]], Loaded]
    head: Callable[[int], Cells] = lambda place: ()  # the first cells of a column, as text
    shape: Callable[[int], Shape] = lambda place: ()  # () in a table, whose columns are all alike
    by_name_only: Collection[int] = ()  # indexes and links, which no pattern or default picks
    indexes: Collection[int] = ()  # the columns that the format itself says are names of the rows
    sep: str | None = None  # of a text file
    rows: Sequence[list[str]] = ()  # its first rows of data
    doubts: Mapping[int, str] = MappingProxyType({})  # why a column is not read on its own
    colours: str = ""  # of an image in RGB: "colour", or "grey" if it is read by its grey levels


_KINDS = {
    "ids": ((str, int, list, tuple), "a column's name or number, or a list of them"),
    "sep": ((str,), "text"),
    "skip": ((int,), "a number of lines"),
    "na": ((str, list, tuple), "text, or a list of texts"),
    "encoding": ((str,), "text"),
    "sheet": ((str,), "a sheet's name"),
}


def checked_reading(**given: Any) -> Reading:
    """From the keywords of `Partition.read`."""
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        kinds, what = _KINDS.get(name, ((bool,), "True or False"))
        if not isinstance(value, kinds) or (isinstance(value, int) and value < 0):
            raise InvalidParameterError(f"{name} must be {what}, not {value!r}.")
        if name in ("ids", "na"):
            given[name] = tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    if given.get("sep"):
        given["sep"] = _parse_separator(given["sep"])
    if given.get("as_written"):
        given.setdefault("na", ())
    return Reading(**given)


def _parse_separator(text: str) -> str:
    separator = _SEPARATORS.get(text.lower(), text)
    if len(separator) > 1 or not separator.isascii() or separator in ('"', "\n", "\r"):
        raise InvalidParameterError(
            f"The separator {text!r} is not one character, tab, space or none."
        )
    return separator


def size_of(values: Values) -> int:
    return int(values.size) if hasattr(values, "shape") else len(values)


@contextlib.contextmanager
def naming(path: str) -> Iterator[None]:
    """Name the file in whatever its library raises."""
    try:
        yield
    except (ImportError, MemoryError, Warning):
        raise
    except Exception as error:
        problem = str(error) or type(error).__name__
        stop = "" if problem[-1] in ".?" else "."
        raise ValueError(f"Cannot read {path}: {problem}{stop}") from None
