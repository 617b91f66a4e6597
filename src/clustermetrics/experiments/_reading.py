"""A table of results from a file, as users save it."""

from __future__ import annotations

import os
import re
from typing import Any

from .._files.formats import open_sheet
from .._files.sheet import Reading, Values, naming
from .._files.text import is_text
from .._support.libraries import import_extra
from .._support.types import DataFrame
from ._markup import from_csv_cell


def read_results(path: str, reading: Reading) -> tuple[DataFrame, str]:
    """Also how it was read. Only an empty cell is missing here, since a method may be called NA."""
    if not os.path.exists(path):
        raise FileNotFoundError(f"There is no file '{path}'.")
    with naming(path):
        sheet = open_sheet(path, reading._replace(na=()), ["method"])
        places = [place for place, name in enumerate(sheet.names) if name]
        if not places:
            raise ValueError("it has no header that names a column `method`")
        loaded = sheet.load(places)
    columns = list(map(_cells, loaded.columns))
    rows = [row for row in zip(*columns, strict=True) if any(cell is not None for cell in row)]
    names = [sheet.names[place] for place in places]
    return import_extra("pandas", "experiments").DataFrame(rows, columns=names), sheet.form


def _cells(values: Values) -> list[Any]:
    cells: list[Any] = values.tolist() if hasattr(values, "tolist") else values.to_pylist()
    if not is_text(values):
        return cells
    # A comma is a decimal one if some cell shows that it cannot be separating thousands.
    decimals = [re.fullmatch(r"-?(\d+)(?:,(\d+))?%?", cell) for cell in cells if cell]
    if all(decimals) and any(x and x[2] and (len(x[2]) != 3 or x[1] == "0") for x in decimals):
        return [cell and cell.replace(",", ".") for cell in cells]
    return [cell and from_csv_cell(cell) for cell in cells]
