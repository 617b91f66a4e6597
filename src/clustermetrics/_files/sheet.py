"""What every file format is brought to."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._base.errors import InvalidParameterError

# A NumPy array, a volume that is read by blocks, or an Arrow column. Text is always in Arrow.
Values: TypeAlias = Any
Names: TypeAlias = Collection[str]  # the names, numbers and patterns of the columns asked for
Rows: TypeAlias = list[list[str]]
# How many rows show the layout of a file, and whether a column may hold ids.
PEEKED_ROWS = 2000
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": ""}


class Reading(NamedTuple):
    """The user's overrides. None leaves the matter to the file."""

    on: tuple[str, ...] = ()
    sep: str | None = None  # empty for whole lines
    skip: int | None = None
    header: bool | None = None
    na: tuple[str, ...] | None = None
    encoding: str | None = None
    clusters: bool = False
    sheet: str | None = None


class Loaded(NamedTuple):
    columns: list[Values]
    empty_rows: Any = None  # a mask of the rows in which every cell is empty, if there is any


class Peek(NamedTuple):
    """The first cells of a column as text, and the last ones if they are cheap to reach."""

    head: Sequence[str | None]
    tail: Sequence[str | None] = ()


class Sheet(NamedTuple):
    """An opened file, none of whose labels is read yet."""

    names: Sequence[str]  # of its columns or variables; empty text for one that has no name
    form: str  # how it is read, for the user to check
    load: Callable[[Sequence[int]], Loaded]
    # Given a column's place and the number of labels. None if the column is not as long.
    peek: Callable[[int, int], Peek | None] = lambda place, n_rows: None
    by_name_only: Collection[int] = ()  # indexes and links, which no pattern or default picks
    sep: str | None = None  # of a text file
    rows: Sequence[list[str]] = ()  # its first rows of data
    is_grey_rgb: bool = False  # an image in colour that is all grey, and read by its grey levels


def checked_reading(
    ids: Any, sep: Any, skip: Any, header: Any, na: Any, encoding: Any, clusters: Any, sheet: Any
) -> Reading:
    """From the arguments of `Partition.read`."""
    for name, value, kinds, what in (
        ("ids", ids, (str, int, list, tuple), "a column's name or number, or a list of them"),
        ("sep", sep, (str,), "text"),
        ("skip", skip, (int,), "a number of lines"),
        ("header", header, (bool,), "True or False"),
        ("na", na, (str, list, tuple), "text, or a list of texts"),
        ("encoding", encoding, (str,), "text"),
        ("clusters", clusters, (bool,), "True or False"),
        ("sheet", sheet, (str,), "a sheet's name"),
    ):
        is_negative = isinstance(value, int) and value < 0
        if value is not None and (not isinstance(value, kinds) or is_negative):
            raise InvalidParameterError(f"{name} must be {what}, not {value!r}.")

    def texts(value: Any) -> tuple[str, ...]:
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))

    on, na = () if ids is None else texts(ids), None if na is None else texts(na)
    return Reading(on, sep and parse_separator(sep), skip, header, na, encoding, clusters, sheet)


def parse_separator(text: str) -> str:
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
