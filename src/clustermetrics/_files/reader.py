"""From FILE:COLUMN to the columns that it means."""

from __future__ import annotations

import contextlib
import fnmatch
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._base.wording import plural
from .._labels.libraries import encode
from .._labels.sides import Side
from . import binary
from .delimited import open_delimited
from .layout import plain_name
from .sheet import Reading, Sheet, Values, size_of
from .text import is_text, warn_of_lookalikes

_OPENERS = {
    ".parquet": binary.open_parquet,
    ".pq": binary.open_parquet,
    ".npy": binary.open_npy,
    ".npz": binary.open_npz,
    ".mat": binary.open_matlab,
    **dict.fromkeys((".h5", ".hdf5", ".hdf", ".h5ad"), binary.open_hdf5),
}
_LISTED = 30


class Source(NamedTuple):
    path: str
    selector: str | None


class Column(NamedTuple):
    path: str
    name: str  # empty if the file has just this one, unnamed
    values: Values

    @property
    def title(self) -> str:
        return f"{self.path}:{self.name}" if self.name else self.path

    def encoded(self, threads: int) -> Side:
        side = Side(self.title, encode(self.values, self.title, threads))
        if is_text(self.values):
            warn_of_lookalikes(side)
        return side


class File(NamedTuple):
    path: str
    form: str
    columns: dict[str | None, list[Column]]  # by selector
    ids: list[Column]
    empty_rows: Any

    @property
    def n_rows(self) -> int:
        return size_of(next(iter(self.columns.values()))[0].values)


def parse_source(text: str) -> Source:
    """Both a path and a column's name may hold colons, so the file system decides."""
    ends = [len(text), *(place for place in reversed(range(len(text))) if text[place] == ":")]
    for end in ends:
        if os.path.exists(text[:end]):
            return Source(text[:end], text[end + 1 :] or None)
    raise FileNotFoundError(f"There is no file {text[: ends[min(1, len(ends) - 1)]]!r}.")


def read_file(
    path: str, selectors: Sequence[str | None], reading: Reading, weight: str | None = None
) -> File:
    """Read, in one pass, the labels that `selectors` name, the ids and the weights."""
    others = [*reading.on, *([] if weight is None else [weight])]
    with naming(path):
        sheet = open_sheet(path, reading, [x for x in (*selectors, *others) if x is not None])
        places: dict[str | None, list[int]] = {x: _select(sheet, x, ()) for x in others}
        for name, found in places.items():
            if len(found) > 1:
                raise ValueError(f"{name!r} matches several columns, where one is needed")
        taken = [found[0] for found in places.values()]
        places = {x: _select(sheet, x, taken) for x in selectors} | places
        needed = sorted({place for found in places.values() for place in found})
        loaded = sheet.load(needed)
    values = dict(zip(needed, loaded.columns, strict=True))
    columns = {
        selector: [Column(path, _shown(sheet, place), values[place]) for place in found]
        for selector, found in places.items()
    }
    return File(path, sheet.form, columns, [columns[x][0] for x in reading.on], loaded.empty_rows)


def open_sheet(path: str, reading: Reading, wanted: Collection[str]) -> Sheet:
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise ValueError("it is a workbook. Save the sheet as CSV")
    if suffix == ".npy" and wanted:
        return binary.open_npy_columns(Path(path), reading)
    if suffix in _OPENERS:
        return _OPENERS[suffix](Path(path), reading)
    return open_delimited(Path(path), reading, wanted)


@contextlib.contextmanager
def naming(path: str) -> Iterator[None]:
    """Name the file in whatever its library raises."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        problem = str(error) or type(error).__name__
        raise ValueError(
            f"Cannot read {path}: {problem}{'.' * (problem[-1] not in '.?')}"
        ) from None


def _shown(sheet: Sheet, place: int) -> str:
    name = sheet.names[place]
    if len(sheet.names) == 1 or (name and sheet.names.count(name) == 1):
        return name
    return str(place + 1)


def _select(sheet: Sheet, selector: str | None, taken: Collection[int]) -> list[int]:
    """A name goes before a number, and a number before a pattern."""
    names = sheet.names
    # Beside named columns, one without a name holds row names.
    free = [x for x, name in enumerate(names) if x not in taken and (name or not any(names))]
    if selector is None:
        if len(free) == 1:
            return free
        raise ValueError(f"name a column, as in FILE:COLUMN. {_listing(sheet)}{sheet.advice}")
    for spelling in (str, plain_name, lambda name: name.lstrip("/")):
        found = [x for x, name in enumerate(names) if spelling(name) == spelling(selector)]
        if len(found) > 1:
            raise ValueError(f"it has several columns named {selector!r}. Give the number of one")
        if found:
            return found
    if selector.isdecimal() and 1 <= int(selector) <= len(names):
        return [int(selector) - 1]
    for spelling in (str, plain_name):
        if found := [
            x for x in free if fnmatch.fnmatchcase(spelling(names[x]), spelling(selector))
        ]:
            return found
    raise ValueError(f"it has no column {selector!r}. {_listing(sheet)}")


def _listing(sheet: Sheet) -> str:
    names = sheet.names
    has = f"It has {plural(len(names), 'column')} ({sheet.form})"
    if not any(names):
        return f"{has}, numbered from 1."
    return f"{has}: {', '.join(filter(None, names[:_LISTED]))}{', ..' * (len(names) > _LISTED)}."
