"""From FILE:COLUMN to the columns that it means."""

from __future__ import annotations

import contextlib
import fnmatch
import functools
import glob
import ntpath
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.wording import either, option, plural
from .._labels.checks import warn_of_lookalikes
from .._labels.columns import Column, EncodedColumn, RawColumn
from .._labels.ids import PART_SEPARATOR, Ids, first_repeat
from .._labels.libraries import encode
from .._labels.members import require_one_cluster_each
from .._labels.misreads import warn_of_false_labels
from .._labels.origins import FromFile, LikelyIds, filled_length
from . import clusters
from .formats import open_sheet
from .sheet import Reading, Sheet, Values, naming, size_of
from .text import as_id_column, is_text, joined_text, plain_name

# With more labels than this they are ids that no one typed.
_MAX_LOOKALIKES = 10_000
_FRACTION = re.compile(r"[+-]?(\d*[.,]\d*[1-9]\d*([eE](-\d+|\+?0+))?|\d+[eE]-\d+)")
_LISTED = 30
# From the strictest. AnnData keeps the columns of its points in `obs`.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    plain_name,
    lambda name: name.lstrip("/"),
    lambda name: name.removeprefix("obs/"),
    lambda name: plain_name(name).removeprefix("obs/"),
)


class Source(NamedTuple):
    path: str
    selector: str | None


class Variable(NamedTuple):
    """A column or an array, as its file holds it."""

    path: str
    name: str  # empty if the file has just this one, unnamed
    values: Values

    @property
    def title(self) -> str:
        return f"{self.path}:{self.name}" if self.name else self.path


class File(NamedTuple):
    path: str
    form: str
    variables: dict[str | None, list[Variable]]  # by selector
    id_variables: list[Variable]
    empty_rows: Any
    origin: FromFile
    lists_clusters: bool
    sep: str | None = None

    @property
    def n_rows(self) -> int:
        return size_of(next(iter(self.variables.values()))[0].values)

    def rows_of(self, variable: Variable) -> Values:
        """Whether empty rows before the last label are points is settled beside other columns."""
        if self.empty_rows is None:
            return variable.values
        if self.id_variables:
            return variable.values.filter(~self.empty_rows)
        return variable.values[: filled_length(~self.empty_rows)]

    def raw_column(self, variable: Variable, ids: Ids | None) -> RawColumn:
        if not size_of(values := self.rows_of(variable)):
            raise ValueError(f"{self.path} has no rows ({self.form}).")
        filled = None if self.empty_rows is None or ids else ~self.empty_rows
        return RawColumn(variable.title, values, ids, self.origin._replace(filled_rows=filled))

    def column(self, variable: Variable, ids: Ids | None, threads: int) -> Column:
        raw = self.raw_column(variable, ids)
        if hasattr(raw.values, "shape") and hasattr(raw.values, "chunks") and not ids:
            return raw
        labels = encode(raw.values, raw.name, threads)
        warn_of_false_labels(labels, raw.name)
        if is_text(raw.values) and (count := labels.keys.max(initial=-1) + 1) <= _MAX_LOOKALIKES:
            warn_of_lookalikes(labels.decode(np.arange(count)), raw.name, "labels")
        return EncodedColumn(raw.name, labels.reshaped((ids.size,)) if ids else labels, *raw[2:])

    def ids(self, threads: int, n_rows: int | None = None) -> Ids | None:
        """`n_rows` is given for a matrix, whose rows have the ids and not its entries."""
        if not self.id_variables:
            return None
        parts = [as_id_column(self.rows_of(column)) for column in self.id_variables]
        for column, part in zip(self.id_variables, parts, strict=True):
            if size_of(column.values) != (n_rows or self.n_rows):
                raise ValueError(f"{column.title} does not hold one id for each label.")
            if part.null_count:
                row = part.is_null().to_numpy().argmax() + 1
                raise ValueError(f"{column.title} has no id in row {row:,}.")
        whole = parts[0] if len(parts) == 1 else joined_text(parts, PART_SEPARATOR)
        ids = Ids(encode(whole, self.path, threads), from_file=True)
        if self.lists_clusters:
            lines = next(iter(self.variables.values()))[0].values
            require_one_cluster_each(ids, lines, f"{self.path} has the id", "line")
        elif (repeat := first_repeat(ids)) is not None:
            repeated = np.count_nonzero(np.unique(ids.encoded.keys, return_counts=True)[1] > 1)
            raise ValueError(
                f"{self.path} has {plural(int(repeated), 'duplicate id')}, such as "
                f"{str(ids.at(repeat))!r}. If several columns make the key, pass them all: "
                f"{either('ids=[A, B]', '--on A,B')}."
            )
        return ids


def parse_source(text: str) -> Source:
    """Both a path and a column's name may hold colons, so the file system decides."""
    drive = len(ntpath.splitdrive(text)[0]) if text[2:3] in ("\\", "/") else 0
    colons = [place for place in reversed(range(drive, len(text))) if text[place] == ":"]
    for exists in (os.path.exists, functools.partial(glob.glob, recursive=True)):
        for end in (len(text), *colons):
            if exists(text[:end]):
                return Source(text[:end], text[end + 1 :] or None)
    raise FileNotFoundError(f"There is no file '{text[: colons[0]] if colons else text}'.")


def read_file(
    path: str,
    selectors: Sequence[str | None],
    reading: Reading,
    extras: Sequence[str] = (),
    seeks_ids: bool = True,
) -> File:
    """Read, in one pass, the labels that `selectors` name, the ids, and the `extras`.

    Those are single columns that are no labels to score, such as the weights.
    """
    on = () if reading.clusters else reading.on
    others = [*on, *extras]
    with naming(path):
        sheet = open_sheet(path, reading, [x for x in (*selectors, *others) if x is not None])
        if reading.clusters:
            return _read_clusters(path, sheet, [*selectors, *others])
        places: dict[str | None, list[int]] = {x: _select(sheet, x) for x in others}
        for name, found in places.items():
            if len(found) > 1:
                raise ValueError(f"{name!r} matches several columns, where one is needed")
        taken = [found[0] for found in places.values()]
        places = {x: _select(sheet, x, taken) for x in selectors} | places
        needed = sorted({place for found in places.values() for place in found})
        loaded = sheet.load(needed)
    values, names = dict(zip(needed, loaded.columns, strict=True)), _shown_names(sheet)
    columns = {x: [Variable(path, names[i], values[i]) for i in places[x]] for x in places}
    n_rows = size_of(loaded.columns[0])
    likely = list(_likely_ids(sheet, values, n_rows)) if seeks_ids and not on else []
    ids = [columns[name][0] for name in on]
    origin = FromFile(path, likely, is_grey_rgb=sheet.is_grey_rgb)
    return File(path, sheet.form, columns, ids, loaded.empty_rows, origin, False, sheet.sep)


def _read_clusters(path: str, sheet: Sheet, selectors: Sequence[str | None]) -> File:
    if len(set(selectors)) > 1 or (sheet.names is clusters.NAMES and any(selectors)):
        raise ValueError("a file of one cluster a line has no columns to name")
    if sheet.names is not clusters.NAMES:
        sheet = clusters.rows_as_clusters(sheet.load(_select(sheet, selectors[0])).columns[0])
    lines, ids = (Variable(path, "", values) for values in sheet.load([0, 1]).columns)
    return File(path, sheet.form, {selectors[0]: [lines]}, [ids], None, FromFile(path), True)


def _likely_ids(sheet: Sheet, labels: Collection[int], n_rows: int) -> Iterator[LikelyIds]:
    """The columns beside the labels whose first values all differ and are no fractions."""
    for place, name in enumerate(_shown_names(sheet)):
        peek = None
        with contextlib.suppress(Exception):  # a column that no one asked for must not fail a read
            peek = None if place in labels else sheet.peek(place, n_rows)
        cells = peek.head if peek else ()
        is_distinct = len(set(cells)) == len(cells) > 1 and all(cells)
        if peek and is_distinct and not any(_FRACTION.fullmatch(x or "") for x in cells):
            yield LikelyIds(name, bool(sheet.names[place]), peek.head, peek.tail)


def _select(sheet: Sheet, selector: str | None, taken: Collection[int] = ()) -> list[int]:
    """A name goes before a number, and a number before a pattern."""
    names, has_names = sheet.names, any(sheet.names)
    # Beside named columns, one without a name holds row names.
    free = [x for x, name in enumerate(names) if x not in taken and (name or not has_names)]
    free = [place for place in free if place not in sheet.by_name_only] or free
    if selector is None:
        if len(free) == 1:
            return free
        advice = f"name a column, {either('with column=', 'as in FILE:COLUMN')}. {_listing(sheet)}"
        if sheet.sep is not None and not has_names:
            advice += f" If each line is one label, pass {option('sep', 'none')}; if it lists the "
            advice += f"ids in one cluster, {option('clusters', True)}."
        raise ValueError(advice)
    for spelling in _SPELLINGS:
        found = [x for x, name in enumerate(names) if spelling(name) == spelling(selector)]
        if len(found) > 1:
            raise ValueError(f"it has several columns named {selector!r}. Give the number of one")
        if found:
            return found
    if selector.isdecimal() and 1 <= int(selector) <= len(names):
        return [int(selector) - 1]
    for spelling in _SPELLINGS:
        pattern = spelling(selector)
        if found := [x for x in free if fnmatch.fnmatchcase(spelling(names[x]), pattern)]:
            return found
    raise ValueError(f"it has no column {selector!r}. {_listing(sheet)}")


def _shown_names(sheet: Sheet) -> list[str]:
    """A number stands for a name that is empty or repeated, unless there is no other column."""
    counts, is_alone = Counter(filter(None, sheet.names)), len(sheet.names) == 1
    return [x if is_alone or counts[x] == 1 else str(i) for i, x in enumerate(sheet.names, 1)]


def _listing(sheet: Sheet) -> str:
    names = sheet.names
    has = f"It has {plural(len(names), 'column')} ({sheet.form})"
    if not any(names):
        return f"{has}, numbered from 1."
    more = ", ..." if len(names) > _LISTED else "."
    return f"{has}: {', '.join(filter(None, names[:_LISTED]))}{more}"
