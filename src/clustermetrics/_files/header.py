"""Whether the first row of a table names its columns."""

from __future__ import annotations

import enum
import re

Rows = list[list[str]]
Verdict = enum.Enum("Verdict", ["HEADER", "WEAK_HEADER", "DOUBTFUL", "DATA"])

USUAL_NAME = re.compile(
    r"(.*[_. ])?(x|y|id|key|name|index|barcode|label|cluster|class|true|truth|pred|predicted"
    r"|prediction|target|gold|group|type|category|community|assignment|method|weight)(e?s)?"
)
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")


def plain_name(name: str) -> str:
    """A name without letter case, or the marks with which some formats start a header."""
    return name.lstrip("#@ ").casefold()


def judge(rows: Rows, width: int, markers: set[str]) -> Verdict:
    """Of the first row. `markers` are the cells that mean a missing label."""
    first, body = rows[0], [row for row in rows[1:] if len(row) == width]
    is_like_data = looks_like_data(first, body, markers)
    if len(first) != width:  # R gives no name to the column of row names
        is_header = len(first) == width - 1 and first[0] not in markers and not is_like_data
        return Verdict.HEADER if is_header else Verdict.DATA
    positions = [str(number) for number in range(width)]
    if body and first == ["", *positions[:-1]] and body[0][0]:  # pandas' index and unnamed columns
        return Verdict.HEADER
    if width > 2 and first == positions:
        return Verdict.DOUBTFUL
    signs = {x: _signs(x, [row[i] for row in body], markers) for i, x in enumerate(first)}
    if any(signs.values()):
        is_sure = sum(signs.values()) + (first[0] == "") > 1 and not is_like_data
        return Verdict.HEADER if is_sure else Verdict.WEAK_HEADER
    is_numeric = all(cell in markers or NUMBER.fullmatch(cell) for cell in first)
    return Verdict.DATA if is_numeric or is_like_data else Verdict.DOUBTFUL


def _signs(cell: str, column: list[str], markers: set[str]) -> int:
    """How strongly a cell names the column below it. One sign alone is weak evidence."""
    column = [x for x in column if x not in markers]
    if cell in markers or NUMBER.fullmatch(cell) or cell in column:
        return 0
    signs = int(bool(column) and all(map(NUMBER.fullmatch, column)))
    name = plain_name(cell)
    # Among labels such as y and z an x is no name, and "Wild type" may be a label.
    if USUAL_NAME.fullmatch(name) and (signs or len(cell) > 1 or all(len(x) > 1 for x in column)):
        signs += 1 if " " in name or len(name) == 1 else 2
    return signs


def looks_like_data(row: list[str], body: Rows, markers: set[str]) -> bool:
    """Whether a cell comes again in its column, digits aside."""

    def shape(cell: str) -> str:
        return "0" if NUMBER.fullmatch(cell) else re.sub(r"\d+", "0", cell)

    shapes = {(place, shape(cell)) for place, cell in enumerate(row) if cell not in markers}
    return any((place, shape(x)) in shapes for other in body for place, x in enumerate(other))
