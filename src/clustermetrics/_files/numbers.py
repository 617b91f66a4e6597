"""Weights and coordinates, from the cells of a column."""

from __future__ import annotations

import contextlib
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .reader import File, Variable

_PLAIN_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)$"


def parse_numbers(variable: Variable, file: File) -> Any:
    """An Arrow column of text as integers, or else as floats. Its rows and gaps stay."""
    cells = variable.values
    with contextlib.suppress(pa.ArrowInvalid):
        return cells.cast("int64")
    with contextlib.suppress(pa.ArrowInvalid):
        return cells.cast("float64")
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    if _has_decimal_commas(cells, file):
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return cells.cast("float64")
    except pa.ArrowInvalid as error:
        row = pc.index(pc.match_substring_regex(cells, _PLAIN_NUMBER), False).as_py()
        problem = str(error)
        if row >= 0:
            problem = f"row {row + 1:,} holds {variable.values[row].as_py()[:40]!r}"
        raise ValueError(f"{variable.title} must hold plain numbers, but {problem}.") from None


def _has_decimal_commas(cells: Any, file: File) -> bool:
    """Semicolons stand where the comma is the decimal mark. Elsewhere 1,200 may be thousands."""
    if _any_like(cells, r"\.") or not _any_like(cells, ","):
        return False
    return file.sheet.sep == ";" or _any_like(cells, r"^[+-]?(0,|\d{4,},|\d*,(\d{1,2}|\d{4,})$)")


def refuse_thousands(variable: Variable, file: File) -> None:
    """A spreadsheet that writes 1.200 for 1200 saves with semicolons, and 850 with no point."""
    cells, sep = variable.values, file.sheet.sep
    if sep in (",", None) or file.reading.as_written:
        return
    if not pc.all(pc.match_substring_regex(cells, r"^(0|[1-9]\d{0,2}(\.\d{3})?)$")).as_py():
        return
    row = pc.index(pc.match_substring_regex(cells, r"\." if sep == ";" else r"\...0"), True).as_py()
    if row >= 0 and (sep == ";" or _any_like(cells, r"^\d+$")):
        raise ValueError(
            f"{variable.title} holds {cells[row]} in row {row + 1:,}. If its point separates "
            "thousands, save the weights without it. If it is a decimal one, pass as_written=True."
        )


def _any_like(cells: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())
