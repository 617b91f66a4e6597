"""Reading all that is asked of one file, in one pass."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from .._scoring.types import Array
from . import clusters
from .formats import open_sheet
from .keys import find_keys
from .selectors import select, select_one, shown_names
from .sheet import Reading, Sheet, Values, naming, size_of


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
    reading: Reading
    sheet: Sheet
    variables: dict[str | None, list[Variable]]  # by selector
    ids: list[Variable]
    keys: list[tuple[list[Variable], bool]]  # the columns of each, and whether it is sure
    empty_rows: Array | None

    @property
    def n_rows(self) -> int:
        return size_of(next(iter(self.variables.values()))[0].values)

    def without_empty_rows(self, variable: Variable) -> Values:
        if self.empty_rows is None:
            return variable.values
        return variable.values.filter(~self.empty_rows)


def read_file(
    path: str, selectors: Sequence[str | None], reading: Reading, extras: Sequence[str] = ()
) -> File:
    """The `extras` are single columns that are no labels to score, such as the weights."""
    others = [*(() if reading.clusters else reading.ids), *extras]
    with naming(path):
        sheet = open_sheet(path, reading, [x for x in (*selectors, *others) if x is not None])
        if reading.clusters:
            return _read_clusters(path, reading, sheet, [*selectors, *others])
        singles: dict[str | None, list[int]] = {x: [select_one(sheet, x)] for x in others}
        taken = [place for (place,) in singles.values()]
        places = {selector: select(sheet, selector, taken) for selector in selectors}
        return load_file(path, reading, sheet, places | singles)


def load_file(
    path: str, reading: Reading, sheet: Sheet, places: dict[str | None, list[int]]
) -> File:
    asked = list(dict.fromkeys(itertools.chain(*places.values())))
    if len(asked) == 1 and asked[0] in sheet.doubts:
        raise ValueError(sheet.doubts[asked[0]])
    keys = [] if reading.ids or reading.by_position else find_keys(sheet, dict.fromkeys(asked))
    needed = sorted({*asked, *(place for key in keys for place in key.places)})
    loaded, names = sheet.load(needed), shown_names(sheet)
    at = {
        x: Variable(path, names[x], values)
        for x, values in zip(needed, loaded.columns, strict=True)
    }
    variables = {selector: [at[place] for place in found] for selector, found in places.items()}
    ids = [variables[name][0] for name in reading.ids]
    found_keys = [([at[place] for place in key.places], key.is_sure) for key in keys]
    return File(path, reading, sheet, variables, ids, found_keys, loaded.empty_rows)


def _read_clusters(
    path: str, reading: Reading, sheet: Sheet, selectors: Sequence[str | None]
) -> File:
    if len(set(selectors)) > 1 or (sheet.names is clusters.NAMES and any(selectors)):
        raise ValueError("a file of one cluster a line has no columns to name")
    if sheet.names is not clusters.NAMES:
        sheet = clusters.rows_as_clusters(sheet.load(select(sheet, selectors[0])).columns[0])
    lines, ids = (Variable(path, "", values) for values in sheet.load([0, 1]).columns)
    return File(path, reading, sheet, {selectors[0]: [lines]}, [ids], [], None)
