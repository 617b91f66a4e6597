"""The records of a command that scores, in the format asked for."""

from __future__ import annotations

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from .._support.types import DataFrame, Record
from ..experiments._columns import direction, interval_of
from ..experiments._conventions import interval_text, places_of, shown_coverage
from ..experiments._markup import Cell, Grid, as_csv, render
from . import details


def records_of(frame: DataFrame) -> list[Record]:
    return cast(list[Record], frame.reset_index().to_dict("records"))


def output(records: list[Record], metrics: Sequence[str], args: argparse.Namespace) -> str:
    if args.format == "json":
        # JSON has no NaN.
        plain = [{name: x if x == x else None for name, x in row.items()} for row in records]
        return json.dumps(plain, indent=2, default=str) + "\n"
    if args.format == "csv":
        rows = details.report_rows(records) or records
        return as_csv([rows[0], *(row.values() for row in rows)])
    grids = [_score_grid(records, metrics, args), *details.grids(records, args.digits)]
    return "\n".join(render(grid, args.format) for grid in grids)


def _score_grid(records: list[Record], metrics: Sequence[str], args: argparse.Namespace) -> Grid:
    """The keys of the records decide the columns. Of `args` this reads `digits` and `format`."""
    present, digits = records[0], args.digits
    keys = ["method", "group"] if "group" in present else ["method"]
    groups = defaultdict(list)
    for row, record in enumerate(records):
        groups[record.get("group")].append(row)
    has_rivals = len(records) > len(groups)
    names = [name for x in metrics for name in ([x, f"{x}_p"] if has_rivals else [x])]
    names = [name for name in (*names, "n_clusters", "coverage") if name in present]
    intervals = {metric: interval_of(metric, present) for metric in metrics}
    best = set()
    for metric in metrics if has_rivals else ():
        for rows in groups.values():
            places = places_of({x: records[x][metric] for x in rows}, direction(metric), digits)
            best |= {(row, metric) for row, place in places.items() if place == 1}

    def cell(row: int, name: str) -> Cell:
        value = records[row][name]
        if name == "n_clusters":
            return Cell(str(value))
        if math.isnan(value):
            return Cell("-")
        if name.endswith("_p") and value < 10**-digits:
            return Cell(f"<{10**-digits:.{digits}f}")
        text = f"{shown_coverage(value, digits) if name == 'coverage' else value:.{digits}f}"
        if intervals.get(name):
            low, high = (records[row][end] for end in intervals[name])
            text += "" if math.isnan(low) else f" {interval_text(low, high, digits)}"
        return Cell(text, (row, name) in best, is_figure=True)

    if len(records) == len(keys) == 1 and args.format == "text":
        return Grid(["metric", present["method"]], [[[Cell(x), cell(0, x)] for x in names]])

    def line(row: int) -> list[Cell]:
        return [*(Cell(str(records[row][key])) for key in keys), *(cell(row, x) for x in names)]

    # The rivals within a group stand together.
    blocks = list(groups.values()) if has_rivals else [list(range(len(records)))]
    return Grid([*keys, *names], [list(map(line, block)) for block in blocks], n_names=len(keys))
