"""The records of `score` as a grid to print."""

from __future__ import annotations

import argparse
import math
from collections import defaultdict
from collections.abc import Sequence

from .._base.types import Record
from .._report.conventions import is_cost
from .._report.markup import Cell, Grid


def score_grid(records: list[Record], metrics: Sequence[str], args: argparse.Namespace) -> Grid:
    keys = ["method", "group"] if "group" in records[0] else ["method"]
    groups = defaultdict(list)
    for record in records:
        groups[record.get("group")].append(record)
    has_rivals = len(records) > len(groups)
    names = []
    for metric in metrics:
        names.append(metric)
        if args.confidence is not None:
            names += [f"{metric}_low", f"{metric}_high"]
            if has_rivals:
                names.append(f"{metric}_p")
    names += ["n_clusters", "coverage"]

    def cell(record: Record, name: str) -> Cell:
        value = record[name]
        if name == "n_clusters":
            return Cell(str(value))
        if math.isnan(value):
            return Cell("-")
        if name.endswith("_p") and value < 10**-args.digits:
            return Cell(f"<{10**-args.digits:.{args.digits}f}")
        rivals = groups[record.get("group")]
        shown = [round(x[name], args.digits) for x in rivals if not math.isnan(x[name])]
        best = min(shown) if is_cost(name) else max(shown)
        is_best = name in metrics and has_rivals and round(value, args.digits) == best
        return Cell(f"{value:.{args.digits}f}", is_best)

    if len(records) == len(keys) == 1 and args.format == "text":
        rows = [[Cell(name), cell(records[0], name)] for name in names]
        return Grid(["metric", records[0]["method"]], [rows])

    def row(record: Record) -> list[Cell]:
        return [*(Cell(str(record[key])) for key in keys), *(cell(record, x) for x in names)]

    # The rivals within a group stand together.
    blocks = list(groups.values()) if has_rivals else [records]
    return Grid([*keys, *names], [list(map(row, block)) for block in blocks], n_names=len(keys))
