"""CSV, TSV and one label a line."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection, Sequence
from typing import Any

from .._base.errors import warn
from .._base.wording import option
from .header import NUMBER, Rows, Verdict
from .layout import WHOLE_LINES, Layout, find_layout, split
from .parsing import LONGEST_ROW, Opener, load_columns
from .sheet import PEEKED_ROWS, Loaded, Peek, Reading, Sheet
from .text import lines_of

_TAIL_BYTES = 2**16


def open_delimited(name: str, opened: Opener, reading: Reading, wanted: Collection[str]) -> Sheet:
    lines, size = [], 0
    for line in itertools.islice(lines_of(opened()), (reading.skip or 0) + PEEKED_ROWS):
        lines.append(line)
        if (size := size + len(line)) > LONGEST_ROW // 4 and len(lines) > 2:
            break
    layout = find_layout([line.removeprefix("\ufeff") for line in lines], reading, wanted)
    if layout.header is Verdict.WEAK_HEADER:
        warn(
            f"Line {layout.first_line + 1} of {name} ({', '.join(layout.names)[:60]}) is taken as "
            f"a header. Pass {option('header', False)} if it is data, or {option('header', True)}."
        )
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
        return load_columns(name, opened_at_data, layout, places, reading)

    def peek(place: int, n_rows: int) -> Peek:
        ends = layout.rows, last_rows()
        return Peek(*([row[place] for row in x if len(row) == len(layout.names)] for x in ends))

    sep = "" if layout.sep == WHOLE_LINES else layout.sep
    return Sheet(layout.names, layout.describe(), load, peek, sep=sep)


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
