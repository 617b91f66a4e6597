"""Score one prediction or several against the truth."""

from __future__ import annotations

import argparse
import functools
import json
from collections.abc import Sequence
from typing import Any

from .._base.wording import plural
from .._files.inputs import read_inputs
from .._files.reader import Column, parse_source
from .._metrics.registry import parse_metrics
from .._report.conventions import is_cost
from .._report.markup import FORMATS, Cell, Grid, as_csv, render
from .._report.records import Record, record_of
from . import flags
from .figures import save_plot
from .scoring import count_table

_MISTAKES = {"worst_splits": "split class", "worst_merges": "merging cluster"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "truth", metavar="TRUTH", help="FILE or FILE:COLUMN, by name or by number from 1"
    )
    parser.add_argument(
        "predictions", metavar="PRED", nargs="+", help="the same, or a pattern: 'FILE:SNN_*'"
    )
    flags.add_output(parser, (*FORMATS, "json"), digits=4)
    parser.add_argument(
        "--worst", type=flags.count, metavar="N", help="list the N worst splits and merges"
    )
    flags.add_scoring(parser, "acc,nmi,ari,purity")
    flags.add_reading(parser)


def run(args: argparse.Namespace, notes: list[str]) -> str:
    metrics = parse_metrics(args.metrics and [name.lower() for name in args.metrics])
    if args.worst and args.format == "csv":
        raise ValueError("--worst makes further tables, which one CSV cannot hold. Use JSON.")
    sources = list(map(parse_source, args.predictions))
    inputs = read_inputs(parse_source(args.truth), sources, flags.request_of(args), notes)
    records = []
    names = _names([prediction.column for prediction in inputs.predictions])
    for name, prediction in zip(names, inputs.predictions, strict=True):
        table = count_table(inputs, prediction, args)
        notes.append(
            f"{inputs.truth.side.name} ({plural(table.shape[0], 'cluster')}) against "
            f"{prediction.side.name} ({plural(table.shape[1], 'cluster')})"
        )
        record = {"method": name, **record_of(table, metrics, args.average_method)}
        if args.worst:
            for kind in _MISTAKES:
                record[kind] = [mistake._asdict() for mistake in getattr(table, kind)(args.worst)]
        records.append(record)
    if args.plot:
        from .. import plot

        draw: Any = functools.partial(plot.scores, records, metrics)
        save_plot(
            args.plot, [functools.partial(plot.contingency, table) if len(records) == 1 else draw]
        )

    if args.format == "json":
        return json.dumps(records, indent=2, default=str) + "\n"
    if args.format == "csv":
        return as_csv([records[0], *(record.values() for record in records)])
    grids = [_score_grid(records, metrics, args)]
    grids += [_mistake_grid(records, x) for x in _MISTAKES if any(r.get(x) for r in records)]
    return "\n".join(render(grid, args.format) for grid in grids)


def _names(predictions: Sequence[Column]) -> list[str]:
    """The shortest names that tell the predictions apart."""
    is_one_file = len({column.path for column in predictions}) == 1
    is_named = is_one_file and not any(x.name.isdecimal() or not x.name for x in predictions)
    return [column.name if is_named else column.title for column in predictions]


def _score_grid(records: list[Record], metrics: Sequence[str], args: argparse.Namespace) -> Grid:
    def cell(record: Record, name: str) -> Cell:
        if name == "n_clusters":
            return Cell(str(record[name]))
        shown = [round(other[name], args.digits) for other in records]
        best = min(shown) if is_cost(name) else max(shown)
        is_best = name in metrics and len(records) > 1 and round(record[name], args.digits) == best
        return Cell(f"{record[name]:.{args.digits}f}", is_best)

    names = [*metrics, "n_clusters", "coverage"]
    if len(records) == 1 and args.format == "text":
        rows = [[Cell(name), cell(records[0], name)] for name in names]
        return Grid(["metric", records[0]["method"]], [rows])
    rows = [[Cell(record["method"]), *(cell(record, name) for name in names)] for record in records]
    return Grid(["method", *names], [rows])


def _mistake_grid(records: list[Record], kind: str) -> Grid:
    def row(method: str, mistake: Record) -> list[Cell]:
        parts = ", ".join(f"{label} ({count})" for label, count in mistake["parts"])
        figures = (mistake[name] for name in ("size", "pairs", "n_parts"))
        return [Cell(str(x)) for x in (method, mistake["label"], parts, *figures)]

    blocks = [[row(record["method"], mistake) for mistake in record[kind]] for record in records]
    header = ["method", _MISTAKES[kind], "largest parts", "size", "pairs", "parts"]
    return Grid(header, list(filter(None, blocks)), n_names=3)
