"""CSV, TSV and one label a line, gzipped or not, through pyarrow."""

from __future__ import annotations

import io
import itertools
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.extras import import_extra
from .._base.wording import plural
from .layout import SAMPLE_LINES, WHOLE_LINES, Layout, find_layout
from .sheet import Loaded, Reading, Sheet
from .text import cleaned, may_hold_spaces, missing_markers

# The first rows must fit here, and no later row can be longer than a block of the parser.
_SAMPLE_BYTES = 2**22
_NOT_TEXT = "it is not UTF-8 text, or holds a NUL byte. If it is other text, pass --encoding"
_RUNS_ON = "runs over several lines. Is a quotation mark never closed?"
_SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", " ": "spaces"}


def open_delimited(path: Path, reading: Reading, wanted: Collection[str]) -> Sheet:
    opened = _opener(path, reading.encoding)
    with opened() as stream:
        sample = stream.read(_SAMPLE_BYTES)
    # Latin-1 keeps the bytes, and this reader ends lines where pyarrow does.
    found = io.TextIOWrapper(io.BytesIO(sample), "latin-1", newline="")
    first = itertools.islice(found, (reading.skip or 0) + SAMPLE_LINES)
    lines = [line.encode("latin-1") for line in first]
    if sum(map(len, lines)) == _SAMPLE_BYTES:
        lines.pop()  # it may be cut short
    if sample and not lines:
        raise ValueError(f"its first line is longer than the limit of {_SAMPLE_BYTES >> 20} MiB")
    try:
        texts = [line.decode("utf-8-sig") for line in lines]
    except UnicodeDecodeError:
        texts = ["\0"]
    if any("\0" in text for text in texts):
        raise ValueError(_NOT_TEXT)
    layout = find_layout(texts, reading, wanted)
    start = sum(map(len, lines[: layout.data_line]))
    has_quotes = sample.find(b'"', start) >= 0

    def opened_at_data() -> Any:
        stream = opened()
        stream.read(start)
        return _single_spaced(stream) if layout.sep == " " else stream

    def parse(places: Sequence[int], reading: Reading) -> list[Any]:
        return _parse(opened_at_data, layout, places, reading, has_quotes=has_quotes)

    def load(places: Sequence[int]) -> Loaded:
        columns = [_one_line_each(column) for column in parse(places, reading)]
        empty = _empty_rows(columns)
        is_part = len(places) < len(layout.names)
        may_join_lines = is_part and _count_lines(opened_at_data()) > len(columns[0])
        if empty is not None or may_join_lines:
            # In the other columns too, and with NA as text: a row that says NA is not empty.
            everything = parse(range(len(layout.names)), reading._replace(na=()))
            empty = _empty_rows(everything)
            if broken := next(filter(None, map(_first_broken, everything)), None):
                warn(f"In {path}, the cell {broken[:40]!r} {_RUNS_ON}")
        return Loaded(columns, empty)

    advice = " If each line is one label, pass --sep none." * (layout.header_line is None)
    return Sheet(layout.names, _describe(layout), load, advice)


def _opener(path: Path, encoding: str | None) -> Callable[[], Any]:
    arrow = import_extra("pyarrow", "files")
    # A pipe can be read only once.
    source = str(path) if path.is_file() else _in_arrow(path.read_bytes())
    compression = "gzip" if path.suffix.lower() == ".gz" else None
    if encoding is not None:
        with arrow.input_stream(source, compression) as stream:
            source, compression = _in_arrow(stream.read().decode(encoding).encode()), None
    return lambda: arrow.input_stream(source, compression)


def _in_arrow(data: bytes) -> Any:
    """A copy that Arrow owns.

    Arrow's threads let go of what they used after a read has returned. If that is a Python object,
    and Python is exiting by then, the process aborts.
    """
    sink = import_extra("pyarrow", "files").BufferOutputStream()
    sink.write(data)
    return sink.getvalue()


def _describe(layout: Layout) -> str:
    separator = _SEPARATOR_NAMES.get(layout.sep, repr(layout.sep))
    fields = "one label a line" if layout.sep == WHOLE_LINES else f"split at {separator}"
    if layout.header_line:
        return f"{fields}, header on line {layout.header_line}"
    skipped = f", {plural(layout.data_line, 'line')} skipped" * bool(layout.data_line)
    doubt = " (pass --header if pandas wrote one)" * layout.may_have_numbered_header
    return f"{fields}, no header{doubt}{skipped}"


def _parse(
    opened: Callable[[], Any],
    layout: Layout,
    places: Sequence[int],
    reading: Reading,
    *,
    has_quotes: bool,
) -> list[Any]:
    arrow, csv = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.csv"))
    names = [str(place) for place in range(len(layout.names))]
    ragged = []

    def on_ragged_row(row: Any) -> str:
        if row.text.replace(layout.sep, "").strip():
            ragged.append(row)
            return "error"
        return "skip"

    def read(handler: Callable[[Any], str] | None) -> Any:
        return csv.read_csv(
            opened(),
            # No thread may hold the handler: see _in_arrow.
            csv.ReadOptions(column_names=names, use_threads=handler is None),
            csv.ParseOptions(
                delimiter=layout.sep,
                newlines_in_values=has_quotes,
                # In a single column, an empty line may be a missing label.
                ignore_empty_lines=len(names) > 1,
                invalid_row_handler=handler,
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, arrow.string()),
                include_columns=[names[place] for place in places],
                null_values=missing_markers(reading),
                strings_can_be_null=True,
            ),
        )

    try:
        try:
            table = read(None)
        except arrow.ArrowInvalid:
            table = read(on_ragged_row)
    except arrow.ArrowInvalid as error:
        if ragged:
            raise ValueError(
                f"the row {ragged[0].text[:60]!r} has {plural(ragged[0].actual_columns, 'field')}, "
                f"not {len(names)} ({_describe(layout)}). Mend it, or pass --sep or --skip"
            ) from None
        if "UTF8" in str(error):
            raise ValueError(_NOT_TEXT) from None
        raise ValueError("it has no rows" if "Empty CSV" in str(error) else str(error)) from None
    return [cleaned(column, reading) if may_hold_spaces(column) else column for column in table]


def _single_spaced(stream: Any) -> Any:
    """Columns that are lined up by runs of spaces, as pyarrow can read them."""
    data = stream.read()
    runs = (b"  ", b"\n ", b" \n", b" \r", b"\t")
    if any(run in data for run in runs) or b" " in (data[:1], data[-1:]):
        field = re.compile(rb'"[^"]*"|\S+')
        data = b"\n".join(b" ".join(field.findall(line)) for line in data.splitlines())
    return import_extra("pyarrow", "files").BufferReader(_in_arrow(data))


def _count_lines(stream: Any) -> int:
    blocks = iter(lambda: stream.read(2**18), b"")
    return sum(int(np.count_nonzero(np.frombuffer(x, np.uint8) == ord("\n"))) for x in blocks)


def _first_broken(column: Any) -> str | None:
    """The first cell that holds a line break."""
    for line_break in "\n\r" if may_hold_spaces(column) else "":
        compute = import_extra("pyarrow.compute", "files")
        if len(broken := column.filter(compute.match_substring(column, line_break))):
            return str(broken[0].as_py())
    return None


def _one_line_each(column: Any) -> Any:
    if broken := _first_broken(column):
        raise ValueError(f"the label {broken[:40]!r} {_RUNS_ON}")
    return column


def _empty_rows(columns: Sequence[Any]) -> Any:
    if not all(column.null_count for column in columns):
        return None
    mask = np.logical_and.reduce([column.is_null().to_numpy() for column in columns])
    return mask if mask.any() else None
