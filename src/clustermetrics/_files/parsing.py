"""Text of a known layout to columns, by pyarrow."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import warn
from .._base.extras import import_extra
from .._base.wording import option, plural
from .sheet import Loaded, Reading
from .text import Rows, in_arrow, may_hold_spaces, missing_markers, not_text_error, trimmed

LONGEST_ROW = 2**24  # bytes
_RUNS_ON = "runs over several lines. Is a quotation mark never closed?"
Opener = Callable[[], Any]


class Layout(NamedTuple):
    sep: str
    names: list[str]  # one for each field of a row; empty text where there is no name
    data_line: int  # the number of lines above the data
    rows: Rows  # the first rows of data
    form: str  # all this in words


def load_columns(
    name: str, opened: Opener, layout: Layout, places: Sequence[int], reading: Reading
) -> Loaded:
    """`opened` gives a stream that stands at the first row of data."""
    # Only after a quotation mark can a cell hold a line break, which costs the parser time.
    has_quotes = any(b'"' in block for block in _blocks(opened()))
    columns = _parse(opened, layout, places, reading, has_quotes)
    if swallowed := _swallowed_rows(columns, layout):
        raise ValueError(f"the label {swallowed[:40]!r} {_RUNS_ON}")
    columns = [trimmed(column, reading) for column in columns]
    empty, everything = _empty_rows(columns), range(len(layout.names))
    may_hide_rows = has_quotes and len(places) < len(everything)
    if empty is not None or (may_hide_rows and _count_lines(opened()) > len(columns[0])):
        # Only the other columns can explain these. NA is text here: such a row is not empty.
        as_text = reading._replace(na=())
        cells = _parse(opened, layout, everything, as_text, has_quotes)
        empty = _empty_rows([trimmed(column, as_text) for column in cells])
        if swallowed := _swallowed_rows(cells, layout):
            warn(f"In {name}, the cell {swallowed[:40]!r} {_RUNS_ON}")
    return Loaded(columns, empty)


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
    blocks.use_threads, blocks.block_size = False, LONGEST_ROW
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
        raise not_text_error() if "UTF8" in str(error) else error from None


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
    for column in filter(may_hold_spaces, columns):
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
