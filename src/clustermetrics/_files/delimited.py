"""CSV, TSV and one label a line."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Collection, Sequence
from typing import Any

from .._base.errors import warn
from .._base.wording import option, plural
from .layout import FirstRow, Sample, column_names, find_separator, row_with, usual_width
from .parsing import LONGEST_ROW, Layout, Opener, load_columns
from .sheet import PEEKED_ROWS, Loaded, Peek, Reading, Sheet
from .text import NUMBER, WHOLE_LINES, Rows, lines_of, missing_markers, split

_TAIL_BYTES = 2**16
_SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", " ": "spaces"}


def open_delimited(name: str, opened: Opener, reading: Reading, wanted: Collection[str]) -> Sheet:
    lines, size = [], 0
    for line in itertools.islice(lines_of(opened()), (reading.skip or 0) + PEEKED_ROWS):
        lines.append(line)
        if (size := size + len(line)) > LONGEST_ROW // 4 and len(lines) > 2:
            break
    layout = _find_layout(name, [line.removeprefix("\ufeff") for line in lines], reading, wanted)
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
    return Sheet(layout.names, layout.form, load, peek, sep=sep)


def _find_layout(name: str, lines: list[str], reading: Reading, wanted: Collection[str]) -> Layout:
    """The rules decide what the user's overrides leave open."""
    skip, header = reading.skip or 0, reading.header
    sep = (
        find_separator(lines[skip:], wanted) if reading.sep is None else reading.sep or WHOLE_LINES
    )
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
        verdict = (
            sample.judge(top) if top != named else "weak header" if has_data_above else "header"
        )
        header = _is_header(verdict, name, f"line {start + 1} ({', '.join(rows[top])[:60]})")

    form = (
        "one label a line"
        if sep == WHOLE_LINES
        else f"split at {_SEPARATOR_NAMES.get(sep, repr(sep))}"
    )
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
