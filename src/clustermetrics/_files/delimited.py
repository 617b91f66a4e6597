"""CSV, TSV and one label a line. The first lines show the layout, and pyarrow parses the rest."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import warn
from .._base.extras import import_extra
from .._base.wording import option, plural
from .layout import COMMENT, FirstRow, Sample, column_names, find_separator, row_with, usual_width
from .sheet import PEEKED_ROWS, Loaded, Names, Peek, Reading, Rows, Sheet
from .text import NOT_TEXT, NUMBER, WHOLE_LINES, cleaned, in_arrow, lines_of, missing_markers, split

_LONGEST_ROW = 2**24  # bytes
_TAIL_BYTES = 2**16
_SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", " ": "spaces"}
_RUNS_ON = "runs over several lines. Is a quotation mark never closed?"
Opener = Callable[[], Any]


class Layout(NamedTuple):
    sep: str
    names: list[str]  # one for each field of a row; empty text where there is no name
    data_line: int  # the number of lines above the data
    rows: Rows  # the first rows of data
    form: str  # all this in words


def open_delimited(name: str, opened: Opener, reading: Reading, wanted: Names) -> Sheet:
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
    layout = _find_layout(name, [x.removeprefix("\ufeff") for x in lines], skip, reading, wanted)
    start = len("".join(lines[: layout.data_line]).encode())

    last_rows = functools.cache(lambda: _last_rows(opened(), start, layout))

    def opened_at_data() -> Any:
        stream = opened()
        stream.read(start)
        return stream

    def load(places: Sequence[int]) -> Loaded:
        if reading.sep is None and '"' not in lines[-1] and _may_cut_labels(layout, places):
            advice = option("sep", "none")
            warn(f"{name} is split at spaces. If each line is one label, pass {advice}.")
        return _load_columns(name, opened_at_data, layout, places, reading)

    def peek(place: int, n_rows: int) -> Peek:
        ends = layout.rows, last_rows()
        return Peek(*([row[place] for row in x if len(row) == len(layout.names)] for x in ends))

    sep = "" if layout.sep == WHOLE_LINES else layout.sep
    return Sheet(layout.names, layout.form, load, peek, sep=sep, rows=layout.rows)


def _find_layout(name: str, lines: list[str], skip: int, reading: Reading, wanted: Names) -> Layout:
    """The rules decide what the user's overrides leave open."""
    header, sep = reading.header, reading.sep
    sep = find_separator(lines[skip:], wanted) if sep is None else sep or WHOLE_LINES
    rows, spans = split(lines[skip:], sep)
    if not rows:
        raise ValueError(f"it is empty below line {skip}" if skip else "it is empty")
    sample = Sample(rows, usual_width(rows), set(missing_markers(reading)))
    named = None if header is False else row_with(wanted, rows)
    top = 0 if reading.skip is not None else named
    if top is None:
        top = next(x for x in range(len(rows)) if x + 1 == len(rows) or not sample.is_title(x))
    start, end = (skip + line for line in spans[top])
    if header is None:
        has_data_above = any(len(x) == sample.width and x in rows[top + 1 :] for x in rows[:top])
        named_verdict: FirstRow = "weak header" if has_data_above else "header"
        verdict = named_verdict if top == named else sample.judge(top)
        header = _is_header(verdict, name, f"line {start + 1} ({', '.join(rows[top])[:60]})")

    separators = _SEPARATOR_NAMES.get(sep, repr(sep))
    form = "one label a line" if sep == WHOLE_LINES else f"split at {separators}"
    if header:
        names = column_names(rows[top], rows[top + 1 :])
        return Layout(sep, names, end, rows[top + 1 :], f"{form}, header on line {start + 1}")
    form += ", no header"
    if rows[top] == [str(number) for number in range(sample.width)]:
        form += f" (pass {option('header', True)} if pandas wrote one)"
    start = start if top else skip  # an empty first line may be a missing label
    form += f", {plural(start, 'line')} skipped" if start else ""
    return Layout(sep, [""] * sample.width, start, rows[top:], form)


def _is_header(verdict: FirstRow, name: str, line: str) -> bool:
    yes, no = option("header", True), option("header", False)
    if verdict == "doubtful":
        raise ValueError(
            f"{line} may be a header or data. Pass {yes} or {no}, {option('skip')} if it is a "
            f"title, or {option('clusters', True)} if each line lists one cluster"
        )
    if verdict == "weak header":
        warn(f"In {name}, {line} is taken as a header. Pass {no} if it is data, or else {yes}.")
    return verdict != "data"


def _may_cut_labels(layout: Layout, places: Sequence[int]) -> bool:
    """Such as "T cell", if its first word alone is asked for, or is taken for a row name."""
    if layout.sep != " " or layout.names[0] or all(NUMBER.fullmatch(x[0]) for x in layout.rows):
        return False
    return list(places) == [0] or (
        list(places) == [1] and any(layout.names) and len(layout.names) == 2
    )


def _last_rows(stream: Any, start: int, layout: Layout) -> Rows:
    """Empty if they are out of reach, or if the cut fell inside quotation marks."""
    if not stream.seekable():
        return []
    stream.seek(max(start, stream.size() - _TAIL_BYTES))
    lines = [x.decode(errors="replace") for x in stream.read().splitlines(keepends=True)[1:]]
    rows = split(lines, layout.sep)[0]
    return rows if all(len(row) == len(layout.names) for row in rows) else []


def _load_columns(
    name: str, opened: Opener, layout: Layout, places: Sequence[int], reading: Reading
) -> Loaded:
    """`opened` gives a stream that stands at the first row of data."""
    # Only after a quotation mark can a cell hold a line break, which costs the parser time.
    has_quotes = any(b'"' in block for block in _blocks(opened()))
    columns = _parse(opened, layout, places, reading, has_quotes)
    if swallowed := _swallowed_rows(columns, layout):
        raise ValueError(f"the label {swallowed[:40]!r} {_RUNS_ON}")
    columns = _trimmed(columns, reading)
    empty, everything = _empty_rows(columns), range(len(layout.names))
    may_hide_rows = has_quotes and len(places) < len(everything)
    may_hide_rows = may_hide_rows and _count_lines(opened()) > len(columns[0])
    names = [layout.names[place] for place in places]
    if empty is not None or may_hide_rows or _repeats_header(columns, names):
        # Only the other columns can explain these. NA is text here: such a row is not empty.
        as_text = reading._replace(na=())
        cells = _parse(opened, layout, everything, as_text, has_quotes)
        if swallowed := _swallowed_rows(cells, layout):
            warn(f"In {name}, the cell {swallowed[:40]!r} {_RUNS_ON}")
        empty = _empty_rows(cells := _trimmed(cells, as_text))
        if _repeats_header(cells, layout.names):
            warn(
                f"{name} has its header again among the rows, where it counts as data. If files "
                "were joined, remove it, or pass a folder of those files."
            )
    return Loaded(columns, empty)


def _repeats_header(columns: Sequence[Any], names: Sequence[str]) -> bool:
    """Names that are all numbers, as pandas writes them, are likely labels too."""
    compute = import_extra("pyarrow.compute", "files")
    named = [(x, y) for x, y in zip(columns, names, strict=True) if y and not NUMBER.fullmatch(y)]
    masks = (compute.equal(column, name) for column, name in named)
    return bool(named and compute.any(functools.reduce(compute.and_, masks)).as_py())


def _parse(
    opened: Opener, layout: Layout, places: Sequence[int], reading: Reading, has_quotes: bool
) -> list[Any]:
    arrow, csv = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.csv"))
    names = [str(place) for place in range(len(layout.names))]
    ragged = []
    conversion = csv.ConvertOptions(
        column_types=dict.fromkeys(names, arrow.string()),
        include_columns=[names[place] for place in places],
        null_values=missing_markers(reading),
        strings_can_be_null=True,
    )
    # In a single column, an empty line may be a missing label.
    parsing = csv.ParseOptions(
        delimiter=layout.sep, newlines_in_values=has_quotes, ignore_empty_lines=len(names) > 1
    )
    blocks = csv.ReadOptions(column_names=names)

    def read() -> list[Any]:
        stream = _single_spaced(opened()) if layout.sep == " " else opened()
        return list(csv.read_csv(stream, blocks, parsing, conversion))

    with contextlib.suppress(arrow.ArrowInvalid):
        return read()

    def on_ragged_row(row: Any) -> str:
        if row.text.replace(layout.sep, "").strip():
            ragged.append(row)
        return "error" if ragged else "skip"

    # The slow way takes long rows and rows of spaces. No thread may hold the handler: see in_arrow.
    parsing.newlines_in_values, parsing.invalid_row_handler = True, on_ragged_row
    blocks.use_threads, blocks.block_size = False, _LONGEST_ROW
    try:
        return read()
    except arrow.ArrowInvalid as error:
        if ragged:
            raise ValueError(
                f"the row {ragged[0].text[:60]!r} has {plural(ragged[0].actual_columns, 'field')}, "
                f"not {len(names)} ({layout.form}). Mend it, or pass {option('sep')} or "
                f"{option('skip')}, or {option('clusters', True)} if each line lists one cluster"
            ) from None
        if "Empty CSV" in str(error):
            return [arrow.chunked_array([], arrow.string()) for _ in places]
        if "straddl" in str(error):
            raise ValueError(f"a row is longer than the limit of 16 MiB, or {_RUNS_ON}") from None
        problem = NOT_TEXT.format(option("encoding")) if "UTF8" in str(error) else error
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
    return import_extra("pyarrow", "files").BufferReader(in_arrow(data))


def _blocks(stream: Any) -> Iterator[bytes]:
    return iter(lambda: stream.read(2**18), b"")


def _count_lines(stream: Any) -> int:
    blocks = (np.frombuffer(block, np.uint8) for block in _blocks(stream))
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _swallowed_rows(columns: Sequence[Any], layout: Layout) -> str | None:
    """The first cell of several lines that holds just the separators of as many rows."""
    for column in filter(_may_hold_spaces, columns):
        compute = import_extra("pyarrow.compute", "files")
        has_break = compute.or_(*(compute.match_substring(column, x) for x in "\r\n"))
        for cell in column.filter(has_break).to_pylist():
            breaks = len(re.findall(r"[\r\n]+[^\r\n]", cell))
            if breaks and cell.count(layout.sep) == breaks * (len(layout.names) - 1):
                return str(cell)
    return None


def _empty_rows(columns: Sequence[Any]) -> Any:
    if not all(column.null_count for column in columns):
        return None
    mask = np.logical_and.reduce([column.is_null().to_numpy() for column in columns])
    return mask if mask.any() else None
