"""CSV, TSV and one label a line. The first lines show the layout, and pyarrow parses the rest."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from .._scoring.errors import plural
from .._scoring.types import Array
from .layout import (
    COMMENT,
    FirstRow,
    Sample,
    column_names,
    find_separator,
    may_list_clusters,
    row_with,
    usual_width,
    word_vectors_from,
)
from .sheet import PEEKED_ROWS, Cells, Loaded, Reading, Rows, Sheet, Wanted
from .text import NOT_TEXT, NUMBER, WHOLE_LINES, cleaned, in_arrow, lines_of, missing_markers, split

_LONGEST_ROW = 2**24  # bytes
# Before pyarrow 23, a read that fails on threads can deadlock one, and Python then never exits.
_MAY_USE_THREADS = int(pa.__version__.partition(".")[0]) >= 23
_SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", " ": "spaces"}
_LAST_BYTES = 2**16
_TOTAL = re.compile(r"(?i)(grand )?totals?|sum")
_RUNS_ON = "runs over several lines. Is a quotation mark never closed?"
_MAY_BE_CUT = (
    'its lines may be labels of several words. Pass sep="none" if each line is one label, and '
    'sep="space" if its columns are split at spaces'
)
Opener = Callable[[], Any]


class Layout(NamedTuple):
    sep: str
    names: list[str]  # one for each field of a row; empty text where there is no name
    data_line: int  # the number of lines above the data
    rows: Rows  # the first rows of data
    form: str  # all this in words
    has_words: bool = False  # a first column in which no text has a special meaning


def open_delimited(opened: Opener, reading: Reading, wanted: Wanted) -> Sheet:
    lines, skip, size = list[str](), reading.skip or 0, 0
    is_at_top = reading.skip is None
    for line in lines_of(opened()):
        # Of the comments at the top only the last is judged, since it may be a header.
        is_at_top = is_at_top and bool(COMMENT.match(line) or line.isspace())
        if is_at_top and not line.isspace():
            skip, size = len(lines), 0
        lines.append(line)
        size += len(line)
        if len(lines) - skip >= (3 if size > _LONGEST_ROW // 4 else PEEKED_ROWS):
            break
    layout = _find_layout([x.removeprefix("\ufeff") for x in lines], skip, reading, wanted)
    start = len("".join(lines[: layout.data_line]).encode())

    def opened_at_data() -> Any:
        stream = opened()
        stream.read(start)
        return stream

    def load(places: Sequence[int]) -> Loaded:
        return _load_columns(opened_at_data, layout, places, reading)

    def head(place: int) -> Cells:
        rows = (row for row in layout.rows if len(row) == len(layout.names) and row != layout.names)
        return [row[place] for row in rows if not COMMENT.match(row[0])]

    is_guess = reading.sep is None and '"' not in lines[-1]
    doubts = dict.fromkeys(_places_of_cut_labels(layout) if is_guess else (), _MAY_BE_CUT)
    sep = "" if layout.sep == WHOLE_LINES else layout.sep
    return Sheet(layout.names, layout.form, load, head, sep=sep, rows=layout.rows, doubts=doubts)


def _find_layout(lines: list[str], skip: int, reading: Reading, wanted: Wanted) -> Layout:
    """The rules decide what the user's overrides leave open."""
    header, sep = reading.header, reading.sep
    start = word_vectors_from(lines[skip:]) if sep in (None, " ") and not header else None
    if start is not None:
        rows = split(lines[skip + start :], " ", quotes=False)[0]
        return Layout(
            " ", [""] * len(rows[0]), skip + start, rows, "a name and a vector a line", True
        )
    sep = find_separator(lines[skip:], wanted) if sep is None else sep or WHOLE_LINES
    rows, spans = split(lines[skip:], sep)
    if not rows:
        raise ValueError(f"it is empty below line {skip}" if skip else "it is empty")
    if reading.sep is None and sep == WHOLE_LINES and not wanted and may_list_clusters(rows):
        raise ValueError(
            "its lines may be labels or lists. Pass clusters=True if each lists the ids in one "
            'cluster, and sep="none" if each is one label'
        )
    sample = Sample(rows, usual_width(rows), set(missing_markers(reading)))
    named = None if header is False else row_with(wanted, rows)
    top = 0 if reading.skip is not None else named
    if top is None:
        top = next(x for x in range(len(rows)) if x + 1 == len(rows) or not sample.is_title(x))
    start, end = (skip + line for line in spans[top])
    if header is None:
        has_data_above = any(len(x) == sample.width and x in rows[top + 1 :] for x in rows[:top])
        verdict: FirstRow = "doubtful" if has_data_above else "header"
        if top != named:
            verdict = sample.without_repeated_header(top).judge(top)
        if verdict in ("doubtful", "likely header"):
            raise ValueError(
                f"line {start + 1} ({', '.join(rows[top])[:60]}) may be a header or data. Pass "
                "header=True or header=False, skip= if it is a title, or clusters=True if each "
                "line lists one cluster"
            )
        header = verdict == "header"

    separators = _SEPARATOR_NAMES.get(sep, repr(sep))
    form = "one label a line" if sep == WHOLE_LINES else f"split at {separators}"
    if header:
        names = column_names(rows[top], rows[top + 1 :])
        return Layout(sep, names, end, rows[top + 1 :], f"{form}, header on line {start + 1}")
    form += ", no header"
    if rows[top] == [str(number) for number in range(sample.width)]:
        form += " (pass header=True if pandas wrote one)"
    start = start if top else skip  # an empty first line may be a missing label
    form += f", {plural(start, 'line')} skipped" if start else ""
    return Layout(sep, [""] * sample.width, start, rows[top:], form)


def _places_of_cut_labels(layout: Layout) -> list[int]:
    """Such as "T cell", if its first word alone is asked for, or is taken for a row name."""
    if layout.sep != " " or layout.names[0] or layout.has_words:
        return []
    if all(NUMBER.fullmatch(row[0]) for row in layout.rows):
        return []
    return [0, 1] if any(layout.names) and len(layout.names) == 2 else [0]


def _load_columns(
    opened: Opener, layout: Layout, places: Sequence[int], reading: Reading
) -> Loaded:
    """`opened` gives a stream that stands at the first row of data."""
    # Only after a quotation mark can a cell hold a line break, which costs the parser time.
    has_quotes = has_hash = False
    end = b""
    for block in _blocks(opened()):
        has_quotes, has_hash = has_quotes or b'"' in block, has_hash or b"#" in block
        end = end[-_LAST_BYTES:] + block[-_LAST_BYTES:]
    if not reading.as_written:
        _refuse_total(end, layout)
    has_quotes &= not layout.has_words
    as_text = reading._replace(na=())
    columns = _parse(opened, layout, places, reading, has_quotes)
    if layout.has_words and places[0] == 0 and columns[0].null_count:
        (columns[0],) = _parse(opened, layout, [0], as_text, has_quotes)
    _refuse_swallowed_rows(columns, layout)
    columns, everything = _trimmed(columns, reading), range(len(layout.names))
    may_hide_rows = has_quotes and len(places) < len(everything)
    may_hide_rows = may_hide_rows and _count_lines(opened()) > len(columns[0])
    may_have_comments = has_hash and not layout.has_words
    may_repeat_header = _header_rows(columns, [layout.names[place] for place in places]).any()
    may_mislead = may_hide_rows or may_have_comments or may_repeat_header
    if not may_mislead and _empty_rows(columns) is None:
        return Loaded(columns)
    # Only the other columns can explain these. NA is text here: such a row is not empty.
    cells = _parse(opened, layout, everything, as_text, has_quotes)
    if not reading.as_written:
        _refuse_swallowed_rows(cells, layout)
    cells = _trimmed(cells, as_text)
    if not reading.as_written and not (is_data := _data_rows(cells, layout)).all():
        columns, cells = ([column.filter(is_data) for column in x] for x in (columns, cells))
    return Loaded(columns, _empty_rows(cells))


def _refuse_total(end: bytes, layout: Layout) -> None:
    """The sums that a spreadsheet has below its rows are no point."""
    last = end.rstrip(b"\r\n\t ,;").rpartition(b"\n")[2].decode(errors="replace")
    first_cell = last.partition(layout.sep)[0].strip('" :')
    if len(layout.names) == 1 or layout.has_words or not _TOTAL.fullmatch(first_cell):
        return
    if all(row[0] != first_cell for row in layout.rows[:-1]):
        raise ValueError(
            f"its last row starts with {first_cell!r}. If it holds sums, remove it. If it is a "
            "point, pass as_written=True"
        )


def _data_rows(cells: Sequence[Any], layout: Layout) -> Array:
    """A mask of the rows that are neither a comment nor the header again."""
    is_header = _header_rows(cells, layout.names)
    labels = [row[0] for row in layout.rows if row != layout.names and not COMMENT.match(row[0])]
    if is_header.any() and len(cells) == 1 and not all(map(NUMBER.fullmatch, labels)):
        raise ValueError(
            f"its header {layout.names[0]!r} comes again in row {is_header.argmax() + 1:,}. If "
            "files were joined, remove it. If it is a label there, pass as_written=True"
        )
    may_be_alone = len(cells) == 1 or layout.sep == " "  # elsewhere a lone # is a cell like any
    is_comment = _as_mask(
        pc.match_substring_regex(cells[0], r"^#(\s|$)" if may_be_alone else r"^#\s")
    )
    are_numbered = not labels  # such as "# 1" and "# 2"
    return ~is_header if are_numbered or layout.has_words else ~is_header & ~is_comment


def _header_rows(columns: Sequence[Any], names: Sequence[str]) -> Array:
    """Names that are all numbers, as pandas writes them, are likely labels too."""
    named = [(x, y) for x, y in zip(columns, names, strict=True) if y and not NUMBER.fullmatch(y)]
    if not named:
        return np.zeros(len(columns[0]), bool)
    return _as_mask(functools.reduce(pc.and_, (pc.equal(column, name) for column, name in named)))


def _as_mask(truths: Any) -> Array:
    if not pc.any(truths).as_py():
        return np.zeros(len(truths), bool)
    return np.asarray(truths.fill_null(False))


def _parse(
    opened: Opener, layout: Layout, places: Sequence[int], reading: Reading, has_quotes: bool
) -> list[Any]:
    names = [str(place) for place in range(len(layout.names))]
    ragged = []
    conversion = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        include_columns=[names[place] for place in places],
        null_values=missing_markers(reading),
        strings_can_be_null=True,
    )
    # In a single column, an empty line may be a missing label.
    parsing = csv.ParseOptions(
        delimiter=layout.sep,
        quote_char=False if layout.has_words else '"',
        newlines_in_values=has_quotes,
        ignore_empty_lines=len(names) > 1,
    )
    blocks = csv.ReadOptions(column_names=names, use_threads=_MAY_USE_THREADS)

    def read() -> list[Any]:
        stream = _single_spaced(opened()) if layout.sep == " " else opened()
        return list(csv.read_csv(stream, blocks, parsing, conversion))

    with contextlib.suppress(pa.ArrowInvalid):
        return read()

    def on_ragged_row(row: Any) -> str:
        if row.text.replace(layout.sep, "").strip() and not COMMENT.match(row.text):
            ragged.append(row)
        return "error" if ragged else "skip"

    # The slow way takes long rows and rows of spaces. No thread may hold the handler: see in_arrow.
    parsing.newlines_in_values, parsing.invalid_row_handler = True, on_ragged_row
    blocks.use_threads, blocks.block_size = False, _LONGEST_ROW
    try:
        return read()
    except pa.ArrowInvalid as error:
        if ragged:
            raise ValueError(
                f"the row {ragged[0].text[:60]!r} has {plural(ragged[0].actual_columns, 'field')}, "
                f"not {len(names)} ({layout.form}). Mend it, or pass sep= or skip=, "
                "or clusters=True if each line lists one cluster"
            ) from None
        if "Empty CSV" in str(error):
            return [pa.chunked_array([], pa.string()) for _ in places]
        if "straddl" in str(error):
            raise ValueError(f"a row is longer than the limit of 16 MiB, or {_RUNS_ON}") from None
        problem = NOT_TEXT if "UTF8" in str(error) else error
        raise ValueError(problem) from None


def _trimmed(columns: Sequence[Any], reading: Reading) -> list[Any]:
    """The parser has found the missing cells, unless spaces stand around them."""
    return [cleaned(x, reading) if _may_hold_spaces(x) else x for x in columns]


def _may_hold_spaces(column: Any) -> bool:
    """A scan of the bytes, far quicker than trimming. As int8, all that is not ASCII is low too."""
    buffers = (chunk.buffers()[2] for chunk in column.chunks)
    return any(np.frombuffer(data, np.int8).min() <= ord(" ") for data in buffers if data)


def _single_spaced(stream: Any) -> Any:
    """Columns that are lined up by runs of spaces, as pyarrow can read them."""
    data = stream.read()
    runs = (b"  ", b"\n ", b" \n", b" \r", b"\t")
    if any(run in data for run in runs) or b" " in (data[:1], data[-1:]):
        field = re.compile(rb'"[^"]*"|\S+')
        data = b"\n".join(b" ".join(field.findall(line)) for line in data.splitlines())
    return pa.BufferReader(in_arrow(data))


def _blocks(stream: Any) -> Iterator[bytes]:
    return iter(lambda: stream.read(2**18), b"")


def _count_lines(stream: Any) -> int:
    blocks = (np.frombuffer(block, np.uint8) for block in _blocks(stream))
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _refuse_swallowed_rows(columns: Sequence[Any], layout: Layout) -> None:
    """A cell of several lines that holds just the separators of as many rows."""
    for column in filter(_may_hold_spaces, columns):
        has_break = pc.or_(*(pc.match_substring(column, x) for x in "\r\n"))
        for cell in column.filter(has_break).to_pylist():
            breaks = len(re.findall(r"[\r\n]+[^\r\n]", cell))
            if breaks and cell.count(layout.sep) == breaks * (len(layout.names) - 1):
                raise ValueError(f"the cell {cell[:40]!r} {_RUNS_ON}")


def _empty_rows(columns: Sequence[Any]) -> Any:
    if not all(column.null_count for column in columns):
        return None
    mask = np.logical_and.reduce([column.is_null().to_numpy() for column in columns])
    return mask if mask.any() else None
