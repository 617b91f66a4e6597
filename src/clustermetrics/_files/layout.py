"""Where the table lies in a text file: its separator, the lines above it, and its header.

Only the first lines are looked at. Where they allow two readings, the user is asked for a flag.
"""

from __future__ import annotations

import csv
import fnmatch
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from .sheet import Reading
from .text import missing_markers

SAMPLE_LINES = 2000
# Stands in for the separator where each line is one label.
WHOLE_LINES = "\x1f"
# In order of preference, each with the share of rows that must agree on their width. Spaces and
# bars are common inside labels, so they need more.
_SEPARATORS = {"\t": 0.5, ";": 0.5, ",": 0.5, "|": 0.9, " ": 0.9}
_HEADER_WORDS = re.compile(
    r"(.*[_. ])?(x|y|id|key|name|index|barcode|label|cluster|class|true|truth|pred|predicted"
    r"|prediction|target|gold|group|type|category|community|assignment|method|weight)(e?s)?"
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")


class Layout(NamedTuple):
    sep: str
    names: list[str]  # one for each field of a row; empty text where there is no name
    header_line: int | None  # counted from 1
    data_line: int  # the number of lines above the data
    may_have_numbered_header: bool = False


class _Row(NamedTuple):
    start: int  # its lines, counted from 0
    end: int
    cells: list[str]


def plain_name(name: str) -> str:
    """A name without letter case, or the marks with which some formats start a header."""
    return name.lstrip("#@ ").casefold()


def find_layout(lines: Sequence[str], reading: Reading, wanted: Collection[str]) -> Layout:
    """`wanted` are the names and patterns asked for, which give the header away."""
    first = reading.skip or 0
    if not any(line.strip() for line in lines[first:]):
        raise ValueError(f"it is empty{f' below line {first}' * bool(first)}")
    sep = _find_separator(lines, first) if reading.sep is None else reading.sep or WHOLE_LINES
    if reading.sep is None and sep in "| " and _is_one_named_column(lines, first, sep, wanted):
        sep = WHOLE_LINES
    rows = _split(lines, first, sep)
    if not rows:
        raise ValueError("it has no labels, or a quotation mark is never closed")
    width = _usual_width(rows)
    markers = set(missing_markers(reading))

    header = None
    if reading.header is not False:
        header = _header_by_name(rows[:1] if reading.skip is not None else rows, width, wanted)
    if header is None:
        if reading.skip is None:
            rows = _without_preamble(rows, width, markers)
            first = first if rows[0] == _split(lines, first, sep)[0] else rows[0].start
        if reading.header or (reading.header is None and _starts_with_header(rows, width, markers)):
            header = rows[0]
    if header is None:
        is_numbered = rows[0].cells == [str(number) for number in range(width)]
        return Layout(sep, [""] * width, None, first, is_numbered and reading.header is None)

    body = [row for row in rows if row.start >= header.end]
    width = _usual_width(body) if body else len(header.cells)
    names = header.cells
    while len(names) > width and not names[-1]:
        names = names[:-1]
    if len(names) > width and names[0] == "#":  # as np.savetxt writes a header
        names = names[1:]
    if len(names) == width - 1:
        # R names no column of row names. A separator at the end of each row looks the same.
        is_trailing = not any(row.cells[-1] for row in body)
        if is_trailing or _has_row_names(body):
            names = [*names, ""] if is_trailing else ["", *names]
    if len(names) != width:
        raise ValueError(
            f"its header on line {header.start + 1} has {len(names)} fields, but its rows have "
            f"{width}. Pass --sep or --skip"
        )
    return Layout(sep, names, header.start + 1, header.end)


def _split(lines: Sequence[str], first: int, sep: str) -> list[_Row]:
    """The rows that are not empty."""
    texts = [" ".join(line.split()) if sep == " " else line for line in lines[first:]]
    reader = csv.reader(texts, delimiter=sep)
    rows, start = [], first
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(_Row(start, first + reader.line_num, stripped))
            start = first + reader.line_num
    except csv.Error:
        return []
    return rows


def _usual_width(rows: Sequence[_Row]) -> int:
    # From the end, so that a tie goes to the data and not to the lines above it.
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _find_separator(lines: Sequence[str], first: int) -> str:
    best, best_share = WHOLE_LINES, 0.0
    for sep, needed in _SEPARATORS.items():
        if sep in "| " and best != WHOLE_LINES:
            break
        if not any(sep in line for line in lines) or not (rows := _split(lines, first, sep)):
            continue
        width = _usual_width(rows)
        fits = [len(row.cells) == width for row in rows]
        above = fits.index(True)
        # Lines above the table count for little, unless they outnumber it.
        share = sum(fits) / (len(fits) - above * 0.99 * (above <= sum(fits) or sep not in "| "))
        if width > 1 and share >= needed and share > best_share:
            best, best_share = sep, share
    return best


def _has_row_names(body: Sequence[_Row]) -> bool:
    return len({row.cells[0] for row in body}) == len(body)


def _is_one_named_column(
    lines: Sequence[str], first: int, sep: str, wanted: Collection[str]
) -> bool:
    """Whether a whole line is a name asked for, above labels that hold the separator."""
    names = {plain_name(name) for name in wanted if not name.isdecimal()}
    for place in range(first, len(lines)):
        if {name := plain_name(lines[place].strip().strip('"'))} == names:
            body = _split(lines, place + 1, sep)
            is_even = len({len(row.cells) for row in body}) == 1
            is_title = bool(body) and name in map(plain_name, body[0].cells)
            return not is_title and (sep in name or not (is_even and _has_row_names(body)))
    return False


def _header_by_name(rows: Sequence[_Row], width: int, wanted: Collection[str]) -> _Row | None:
    names = [plain_name(name) for name in wanted if not name.isdecimal() and name.strip("*")]

    def fits(row: _Row) -> bool:
        cells = list(map(plain_name, row.cells))
        return len(cells) >= width - 1 and all(
            name in cells or fnmatch.filter(cells, name) for name in names
        )

    for place, row in enumerate(rows if names else ()):
        may_be_title = width > 1 and not any(row.cells[1:])
        if fits(row) and not (may_be_title and any(map(fits, rows[place + 1 : place + 4]))):
            return row
    return None


def _without_preamble(rows: list[_Row], width: int, markers: set[str]) -> list[_Row]:
    for place, row in enumerate(rows[:-1]):
        below = rows[place + 1 :]
        is_comment = re.match("#( |$)", row.cells[0])
        # A spreadsheet pads a title to the full width, and a title can hold the separator.
        is_doubtful = len(row.cells) != width or (width > 1 and not any(row.cells[1:]))
        if not (is_comment or is_doubtful):
            is_title = not _shares_shape(row, below, markers) and _has_header_word(below[0])
            if is_title and len(below) > 1 and _header_evidence(below, width, markers):
                continue
            return rows[place:]
        if len(below[0].cells) != width or (
            len(below) > 1 and _header_evidence(below, width, markers)
        ):
            if _is_row_names_header(row, below, width) and len(below[0].cells) != width:
                return rows[place:]
            continue
        if _is_row_names_header(row, below, width) or (len(row.cells) == width and not is_comment):
            return rows[place:]
        if len(row.cells) > 1 and _shares_shape(row, below, markers) and not is_comment:
            return rows[place:]  # a ragged row of data, which the parser will name
    return rows[-1:]


def _is_row_names_header(row: _Row, below: Sequence[_Row], width: int) -> bool:
    return len(row.cells) == width - 1 > 1 and len(below[0].cells) == width


def _starts_with_header(rows: list[_Row], width: int, markers: set[str]) -> bool:
    first = rows[0]
    if len(rows) > 1 and _is_row_names_header(first, rows[1:], width):
        return first.cells[0] not in markers and not _shares_shape(first, rows[1:], markers)
    verdict = _header_evidence(rows, width, markers)
    if verdict is None:
        raise ValueError(
            f"line {first.start + 1} ({', '.join(first.cells)[:60]}) may be a header or data. "
            "Pass --header or --no-header, or --skip if it is a title"
        )
    return verdict


def _header_evidence(rows: Sequence[_Row], width: int, markers: set[str]) -> bool | None:
    """Whether the first row is a header, or None if that cannot be told."""
    first, body = rows[0], [row for row in rows[1:] if len(row.cells) == len(rows[0].cells)]
    positions = [str(number) for number in range(width)]
    if body and first.cells == ["", *positions[:-1]] and body[0].cells[0]:
        return True  # pandas writes unnamed columns so, after the index
    if width > 2 and first.cells == positions:
        return None
    for place, cell in enumerate(first.cells):
        column = [row.cells[place] for row in body if row.cells[place] not in markers]
        if cell in markers or _NUMBER.fullmatch(cell) or cell in column:
            continue
        if column and all(map(_NUMBER.fullmatch, column)):
            return True
        # Among labels such as y and z, an x is no sign of a header.
        if _is_header_word(cell) and (len(cell) > 1 or all(len(x) > 1 for x in column)):
            return True
    is_numeric = all(cell in markers or _NUMBER.fullmatch(cell) for cell in first.cells)
    return False if is_numeric or _shares_shape(first, body, markers) else None


def _is_header_word(cell: str) -> bool:
    return bool(_HEADER_WORDS.fullmatch(plain_name(cell)))


def _has_header_word(row: _Row) -> bool:
    return any(map(_is_header_word, row.cells))


def _shares_shape(row: _Row, body: Sequence[_Row], markers: set[str]) -> bool:
    """Whether a cell comes again in its column, digits aside."""

    def shape(cell: str) -> str:
        return "0" if _NUMBER.fullmatch(cell) else re.sub(r"\d+", "0", cell)

    shapes = {(place, shape(cell)) for place, cell in enumerate(row.cells) if cell not in markers}
    return any((place, shape(x)) in shapes for other in body for place, x in enumerate(other.cells))
