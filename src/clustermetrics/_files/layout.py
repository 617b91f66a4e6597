"""Where the table lies in the first lines of a text file, by the rules in docs/files.md."""

from __future__ import annotations

import fnmatch
import itertools
import re
from collections.abc import Collection, Sequence
from statistics import mode
from typing import Literal, NamedTuple

from .sheet import Rows
from .text import NUMBER, WHOLE_LINES, plain_name, split

FirstRow = Literal["header", "likely header", "doubtful", "data"]
COMMENT = re.compile(r"\ufeff?\s*#(\s|$)")
USUAL_NAME = re.compile(
    r"(.*[_. ])?(x|y|id|key|name|index|barcode|label|cluster|class|true|truth|pred|predicted"
    r"|prediction|target|gold|group|type|category|community|assignment|method|weight)(e?s)?"
)
# Above numbers, these are as likely a first label as a header.
_USUAL_LABEL = re.compile(r"noise|outlier|other|background|un(known|assigned|labell?ed|clustered)")


def find_separator(lines: Sequence[str], wanted: Collection[str]) -> str:
    """`wanted` are the column names and patterns asked for."""
    sep = max("\t;,", key=lambda sep: _evenness(lines, sep))
    if _evenness(lines, sep)[0] >= 0.5:
        return sep
    for sep in "| ":  # labels often hold these, so they need more evidence
        if _evenness(lines, sep)[0] >= 0.9 and not _is_one_named_column(lines, sep, wanted):
            return sep
    return WHOLE_LINES


def _evenness(lines: Sequence[str], sep: str) -> tuple[float, ...]:
    """The share of rows of the usual width below any titles. Titles and stray quotes break ties."""
    is_used = any(sep in line and sep in re.sub('"[^"]*"', "", line) for line in lines)
    rows = split(lines, sep)[0] if is_used else []
    width = usual_width(rows)
    fits = [len(row) == width for row in rows]
    if width == 1 or (sep in "| " and fits.index(True) > sum(fits)):
        return (0,)
    titles, quotes = fits.index(True), sum('"' in cell for row in rows for cell in row)
    return sum(fits) / (len(fits) - titles), -titles, -quotes


def _is_one_named_column(lines: Sequence[str], sep: str, wanted: Collection[str]) -> bool:
    """Whether a whole line is the name asked for, and the rows below it have no row names."""
    rows = split(lines, sep)[0]
    if (top := row_with(wanted, rows)) is not None:
        body = rows[top + 1 :]
        if len(rows[top]) > 1 or (_has_row_names(body) and len(set(map(len, body))) == 1):
            return False
    return row_with(wanted, split(lines, WHOLE_LINES)[0]) is not None


def usual_width(rows: Rows) -> int:
    # From the end, so that a tie goes to the data and not to the lines above it.
    return mode(map(len, reversed(rows))) if rows else 1


def _has_row_names(rows: Rows) -> bool:
    return len({row[0] for row in rows}) == len(rows)


def row_with(wanted: Collection[str], rows: Rows) -> int | None:
    """The first row with all the names asked for. A title may hold one too."""
    names = [plain_name(name) for name in wanted if name.strip("*,0123456789")]
    width = usual_width(rows)

    def fits(row: list[str]) -> bool:
        cells = list(map(plain_name, row))
        return len(row) >= width - 1 and all(
            name in cells or all(fnmatch.filter(cells, part.strip()) for part in name.split(","))
            for name in names
        )

    for place, row in enumerate(rows if names else ()):
        may_be_title = width > 1 and not any(row[1:])
        if fits(row) and not (may_be_title and any(map(fits, rows[place + 1 : place + 4]))):
            return place
    return None


def column_names(header: list[str], body: Rows) -> list[str]:
    """If they are not as many as the fields below, the parser names the first such row."""
    names, width = list(header), usual_width(body or [header])
    while len(names) > width and (not names[-1] or names[0] == "#"):  # np.savetxt writes a #
        names.pop(0 if names[-1] else -1)
    if len(names) == width - 1 and not any(row[-1] for row in body):  # each ends in a separator
        return [*names, ""]
    return ["", *names] if len(names) == width - 1 and _has_row_names(body) else names


class Sample(NamedTuple):
    rows: Rows
    width: int
    markers: Collection[str]  # of a missing label

    def is_title(self, place: int) -> bool:
        row, below = self.rows[place], self.rows[place + 1]
        is_full = len(row) == self.width and (self.width == 1 or any(row[1:]))
        if COMMENT.match(row[0]) or (len(below) != self.width and not is_full):
            return True
        is_above_header = place + 2 < len(self.rows) and "header" in self.judge(place + 1)
        if is_full:
            is_named = any(USUAL_NAME.fullmatch(plain_name(cell)) for cell in below)
            return is_above_header and is_named and not self.is_like_data(place)
        # What stays is R's short header, or a row of data that the parser will find ragged.
        stays = len(row) in (self.width, self.width - 1) or self.is_like_data(place)
        return is_above_header or len(row) == 1 or not stays

    def judge(self, place: int) -> FirstRow:
        row, is_like_data = self.rows[place], self.is_like_data(place)
        body = [other for other in self.rows[place + 1 :] if len(other) == self.width]
        if len(row) != self.width:  # R gives no name to the column of row names
            is_short = len(row) == self.width - 1 and row[0] not in self.markers
            return "header" if is_short and not is_like_data else "data"
        numbers = list(map(str, range(self.width)))  # as pandas names unnamed columns
        if body and row == ["", *numbers[:-1]] and body[0][0]:
            return "header"
        columns = [
            [other[i] for other in body if other[i] not in self.markers] for i in range(self.width)
        ]
        if row == numbers and any(x and not any(map(NUMBER.fullmatch, x)) for x in columns):
            return "header" if self.width == 1 else "doubtful"
        by_cell = {
            cell: self._signs(cell, column) for cell, column in zip(row, columns, strict=True)
        }
        if signs := sum(by_cell.values()):
            is_above_numbers = any(
                by_cell[x] and _are_numbers(y) and not _USUAL_LABEL.fullmatch(x.lower())
                for x, y in zip(row, columns, strict=True)
            )
            # An empty corner stands above row names.
            is_sure = signs > 1 or not row[0] or is_above_numbers
            return "header" if is_sure and not is_like_data else "likely header"
        is_data = is_like_data or all(x in self.markers or NUMBER.fullmatch(x) for x in row)
        return "data" if is_data and not (self.width > 2 and row == numbers) else "doubtful"

    def without_repeated_header(self, place: int) -> Sample:
        """Files that were joined repeat their header, which would then look like data."""
        row, below = self.rows[place], self.rows[place + 1 :]
        others = [other for other in below if other != row]
        has_name = any(len(cell) > 1 and USUAL_NAME.fullmatch(plain_name(cell)) for cell in row)
        if not has_name or (self.width == 1 and not _are_numbers([x[0] for x in others])):
            return self
        return self._replace(rows=self.rows[: place + 1] + others)

    def _signs(self, cell: str, column: list[str]) -> int:
        """How strongly a cell names the column below it. One sign alone is weak evidence."""
        name = plain_name(cell)
        if cell in self.markers or NUMBER.fullmatch(cell) or cell in column:
            return 0
        signs = int(_are_numbers(column))
        # Among labels such as y and z an x is no name, and "Wild type" may be a label.
        if USUAL_NAME.fullmatch(name) and (signs or len(cell) > 1 or all(x[1:] for x in column)):
            signs += 1 if " " in name or len(name) == 1 else 2
        return signs

    def is_like_data(self, place: int) -> bool:
        """Whether a cell comes again in its column, digits aside."""
        shapes = {(i, _shape(x)) for i, x in enumerate(self.rows[place]) if x not in self.markers}
        below = (enumerate(row) for row in self.rows[place + 1 :])
        return any((i, _shape(cell)) in shapes for row in below for i, cell in row)


def _shape(cell: str) -> str:
    return "0" if NUMBER.fullmatch(cell) else re.sub(r"\d+", "0", cell)


def _are_numbers(cells: Sequence[str]) -> bool:
    return bool(cells) and all(map(NUMBER.fullmatch, cells))


def word_vectors_from(lines: Sequence[str]) -> int | None:
    """The line at which rows of a word and its vector start, as word2vec and GloVe write them.

    Such a word may be anything, also a quotation mark, a comma or NA.
    """
    rows = [line.split(" ") for line in map(str.strip, lines) if line]
    if len(rows) < 2 or len(width := {len(row) for row in rows[1:]}) > 1:
        return None
    has_sizes = rows[0][0].isdecimal() and rows[0][1:] == [str(len(rows[1]) - 1)] and width != {2}
    first = rows[has_sizes]
    is_vector = len(first) == len(rows[1]) > 2 and _are_numbers(first[1:] + rows[-1][1:])
    is_word = not NUMBER.fullmatch(first[0]) and not re.fullmatch(
        r'".+"|#.*|.*[,;\t].+|.+[,;]', first[0]
    )
    if not (is_vector and (has_sizes or (is_word and "." in "".join(first[1:])))):
        return None
    return next(number for number, line in enumerate(lines) if line.strip()) + has_sizes


def may_list_clusters(rows: Rows) -> bool:
    """Whether whole lines are lists of words, of which none comes again."""
    words = [re.split(r"[\s,;]+", row[0]) for row in rows]
    every_word = list(itertools.chain(*words))
    return len(rows) > 1 and len(set(every_word)) == len(every_word) >= 1.5 * len(rows)
