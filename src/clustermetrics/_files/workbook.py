"""Excel workbooks, whose cells are read as the CSV that Excel would save."""

from __future__ import annotations

import contextlib
import csv
import io
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa

from .sheet import Reading, Wanted
from .text import in_arrow, plain_name


def workbook_opener(path: Path, reading: Reading, wanted: Wanted) -> tuple[Callable[[], Any], str]:
    """As `text_opener`, for the sheet that is asked for or has the wanted names; and its title."""
    asked = reading.sheet and reading.sheet.casefold()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with contextlib.closing(book):
            found = [x for x in book.worksheets if asked in (None, x.title.casefold())]
            if not found:
                listed = ", ".join(book.sheetnames)
                raise ValueError(f"it has no sheet {reading.sheet!r}. It has {listed}")
            sheets = {x.title: _cells(x) for x in found}
    filled = [title for title, rows in sheets.items() if any(map(any, rows))] or list(sheets)
    fitting = [title for title in filled if _has_names(sheets[title], wanted)] or filled
    if len(fitting) > 1:
        raise ValueError(
            f"any of its sheets {', '.join(fitting)} may be meant. Choose one with sheet="
        )
    source = in_arrow(_as_csv(sheets[fitting[0]]).encode())
    return lambda: pa.input_stream(source), fitting[0]


def _cells(sheet: Any) -> list[list[str]]:
    def text(value: Any) -> str:
        is_whole = isinstance(value, float) and value.is_integer()
        return "" if value is None else str(int(value) if is_whole else value).strip()

    sheet.reset_dimensions()  # some programs store wrong ones, which would cut the table short
    return [list(map(text, row)) for row in sheet.iter_rows(values_only=True)]


def _has_names(rows: Iterable[list[str]], wanted: Wanted) -> bool:
    names = {plain_name(name) for name in wanted if not name.isdecimal() and "*" not in name}
    return any(names <= set(map(plain_name, row)) for row in rows)


def _as_csv(rows: list[list[str]]) -> str:
    """Without the empty columns on either side."""
    used = {place for row in rows for place, cell in enumerate(row) if cell} or {0}
    first, end = min(used), max(used) + 1
    text = io.StringIO()
    csv.writer(text).writerows([*row, *[""] * (end - len(row))][first:end] for row in rows)
    return text.getvalue()
