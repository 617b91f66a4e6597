"""Where the table lies in the first lines of a text file, by the rules in docs/files.md."""

from __future__ import annotations

import csv
import fnmatch
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from .._base.wording import option, plural
from .header import USUAL_NAME, Rows, Verdict, judge, looks_like_data, plain_name
from .sheet import Reading
from .text import missing_markers

# Stands in for the separator where each line is one label.
WHOLE_LINES = "\x1f"
# Tried in turn, with the share of rows that must be equally wide. Labels often hold the last two.
_SEPARATORS = (("\t;,", 0.5), ("|", 0.9), (" ", 0.9))
_SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", " ": "spaces"}


class Layout(NamedTuple):
    sep: str
    names: list[str]  # one for each field of a row; empty text where there is no name
    header: Verdict
    first_line: int  # of the header, or else of the data, counted from 0
    data_line: int
    rows: Rows  # the first rows of data

    def describe(self) -> str:
        separator = _SEPARATOR_NAMES.get(self.sep, repr(self.sep))
        form = "one label a line" if self.sep == WHOLE_LINES else f"split at {separator}"
        if self.header is not Verdict.DATA:
            return f"{form}, header on line {self.first_line + 1}"
        form += ", no header"
        if self.rows[0] == [str(number) for number in range(len(self.names))]:
            form += f" (pass {option('header', True)} if pandas wrote one)"
        return f"{form}, {plural(self.data_line, 'line')} skipped" if self.data_line else form


def find_layout(lines: Sequence[str], reading: Reading, wanted: Collection[str]) -> Layout:
    """`wanted` are the names and patterns asked for, which give the header away."""
    skip, markers = reading.skip or 0, set(missing_markers(reading))
    sep = _separator(lines[skip:], wanted) if reading.sep is None else reading.sep or WHOLE_LINES
    rows, spans = split(lines[skip:], sep)
    if not rows:
        raise ValueError(f"it is empty below line {skip}" if skip else "it is empty")
    width = _usual_width(rows)
    named = None if reading.header is False else _row_with(wanted, rows, width)
    top = 0
    if reading.skip is None and named is not None:
        top = named
    elif reading.skip is None:
        while top + 1 < len(rows) and _is_title(rows[top], rows[top + 1 :], width, markers):
            top += 1
    start, end = (skip + line for line in spans[top])
    if reading.header or top == named:
        has_data_above = any(len(x) == width and x in rows[top + 1 :] for x in rows[:top])
        header = Verdict.WEAK_HEADER if has_data_above else Verdict.HEADER
    else:
        header = Verdict.DATA if reading.header is False else judge(rows[top:], width, markers)
    if header is Verdict.DOUBTFUL:
        raise ValueError(
            f"line {start + 1} ({', '.join(rows[top])[:60]}) may be a header or data. Pass "
            f"{option('header', True)} or {option('header', False)}, {option('skip')} if it "
            f"is a title, or {option('clusters', True)} if each line lists one cluster"
        )
    if header is Verdict.DATA:
        start = start if top else skip  # an empty first line may be a missing label
        return Layout(sep, [""] * width, header, start, start, rows[top:])
    return Layout(sep, _names(rows[top], rows[top + 1 :]), header, start, end, rows[top + 1 :])


def split(lines: Sequence[str], sep: str) -> tuple[Rows, list[tuple[int, int]]]:
    """The rows that are not empty, and the lines at which each starts and ends."""
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    reader = csv.reader((" ".join(x.split()) if sep == " " else x for x in lines), delimiter=sep)
    rows, spans, start = [], [], 0
    for cells in reader:
        if any(row := [cell.strip() for cell in cells]):
            rows.append(row)
            spans.append((start, reader.line_num))
        start = reader.line_num
    return rows, spans


def _usual_width(rows: Rows) -> int:
    # From the end, so that a tie goes to the data and not to the lines above it.
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _separator(lines: Sequence[str], wanted: Collection[str]) -> str:
    for separators, needed in _SEPARATORS:
        evenness = {sep: _evenness(lines, sep) for sep in separators}
        sep = max(evenness, key=evenness.__getitem__)
        if evenness[sep][0] >= needed and not (sep in "| " and _is_in_labels(sep, lines, wanted)):
            return sep
    return WHOLE_LINES


def _evenness(lines: Sequence[str], sep: str) -> tuple[float, ...]:
    """The share of rows of the usual width below any titles. Titles and stray quotes break ties."""
    is_used = any(sep in line and sep in re.sub('"[^"]*"', "", line) for line in lines)
    rows = split(lines, sep)[0] if is_used else []
    if not rows or (width := _usual_width(rows)) == 1:
        return (0,)
    fits = [len(row) == width for row in rows]
    titles = fits.index(True)
    if sep in "| " and titles > sum(fits):
        return (0,)
    return sum(fits) / (len(fits) - titles), -titles, -sum('"' in x for row in rows for x in row)


def _is_in_labels(sep: str, lines: Sequence[str], wanted: Collection[str]) -> bool:
    """Whether a whole line is the name asked for, and the rows below it have no row names."""
    rows = split(lines, sep)[0]
    top = _row_with(wanted, rows, _usual_width(rows))
    is_table = top is not None and (len(rows[top]) > 1 or _has_row_names(rows[top + 1 :]))
    return not is_table and _row_with(wanted, split(lines, WHOLE_LINES)[0], 1) is not None


def _has_row_names(rows: Rows) -> bool:
    return len({row[0] for row in rows}) == len(rows) and len(set(map(len, rows))) == 1


def _row_with(wanted: Collection[str], rows: Rows, width: int) -> int | None:
    """The first row with all the names asked for. A title may hold one too."""
    names = [plain_name(name) for name in wanted if not name.isdecimal() and name.strip("*")]

    def fits(row: list[str]) -> bool:
        cells = list(map(plain_name, row))
        return len(row) >= width - 1 and all(x in cells or fnmatch.filter(cells, x) for x in names)

    for place, row in enumerate(rows if names else ()):
        may_be_title = width > 1 and not any(row[1:])
        if fits(row) and not (may_be_title and any(map(fits, rows[place + 1 : place + 4]))):
            return place
    return None


def _is_title(row: list[str], below: Rows, width: int, markers: set[str]) -> bool:
    is_padded = width > 1 and not any(row[1:])  # as a spreadsheet saves it
    if re.match("#( |$)", row[0]) or (len(below[0]) != width and (is_padded or len(row) != width)):
        return True
    next_row = judge(below, width, markers) if len(below) > 1 else Verdict.DATA
    is_above_header = next_row in (Verdict.HEADER, Verdict.WEAK_HEADER)
    if len(row) == width and not is_padded:
        is_named = any(USUAL_NAME.fullmatch(plain_name(cell)) for cell in below[0])
        return is_above_header and is_named and not looks_like_data(row, below, markers)
    if is_above_header or len(row) == 1:
        return True
    # What stays is R's short header, or a row of data that the parser will find ragged.
    return len(row) not in (width, width - 1) and not looks_like_data(row, below, markers)


def _names(header: list[str], body: Rows) -> list[str]:
    names, width = list(header), _usual_width(body or [header])
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) > width and names[0] == "#":  # as np.savetxt writes a header
        names.pop(0)
    if len(names) == width - 1 and not any(row[-1] for row in body):  # each ends in a separator
        names.append("")
    elif len(names) == width - 1 and len({row[0] for row in body}) == len(body):  # R's row names
        names.insert(0, "")
    if len(names) != width:
        raise ValueError(
            f"its header ({', '.join(header)[:60]}) has {len(names)} fields, but its rows have "
            f"{width}. Pass {option('sep')} or {option('skip')}, or {option('clusters', True)} "
            "if each line lists one cluster"
        )
    return names
