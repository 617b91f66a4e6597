"""What --worst, --by-class and --by-cluster add to the scores."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from .._support.types import Record
from .._table.contingency import Contingency
from ..experiments._markup import Cell, Grid

_REPORTS = ("by_class", "by_cluster")
_LABELS = ("class", "match", "cluster", "nearest")
_MISTAKES = {"worst_splits": "split class", "worst_merges": "merging cluster"}


def of_table(table: Contingency, args: argparse.Namespace) -> Record:
    found: Record = {}
    for kind in _MISTAKES if args.worst else ():
        found[kind] = [mistake._asdict() for mistake in getattr(table, kind)(args.worst)]
    if args.by_class:
        report = table.by_class().rename_axis("class").reset_index().astype(object)
        found["by_class"] = report.where(report.notna(), None).to_dict("records")
    return found


def report_rows(records: list[Record]) -> list[Record]:
    """One for each class or cluster of each method, if such a report was asked for."""
    return [
        {"method": record["method"], **row}
        for record in records
        for kind in _REPORTS
        for row in record.get(kind, ())
    ]


def grids(records: list[Record], digits: int) -> Iterator[Grid]:
    if report_rows(records):
        yield _report_grid(records, digits)
    yield from (_mistake_grid(records, x) for x in _MISTAKES if any(r.get(x) for r in records))


def _report_grid(records: list[Record], digits: int) -> Grid:
    def cell(name: str, value: object) -> Cell:
        if isinstance(value, float) and name not in _LABELS:
            return Cell(f"{value:.{digits}f}")
        return Cell("-" if value is None else str(value))

    blocks = [[[cell(*x) for x in row.items()] for row in report_rows([r])] for r in records]
    return Grid(list(report_rows(records)[0]), list(filter(None, blocks)), n_names=2)


def _mistake_grid(records: list[Record], kind: str) -> Grid:
    def row(method: str, mistake: Record) -> list[Cell]:
        parts = ", ".join(f"{label} ({count})" for label, count in mistake["parts"])
        figures = (mistake[name] for name in ("size", "pairs", "n_parts"))
        return [Cell(str(x)) for x in (method, mistake["label"], parts, *figures)]

    blocks = [[row(record["method"], mistake) for mistake in record[kind]] for record in records]
    header = ["method", _MISTAKES[kind], "largest parts", "size", "pairs", "parts"]
    return Grid(header, list(filter(None, blocks)), n_names=3)
