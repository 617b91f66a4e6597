"""Score one prediction or several against the truth."""

from __future__ import annotations

import argparse
import functools
import json
from collections.abc import Sequence
from typing import get_args

from .._api.comparison import Comparison
from .._api.files import table_of
from .._base.types import Record
from .._base.wording import plural
from .._files.inputs import read_pairs
from .._files.reader import Variable, parse_source
from .._metrics.registry import parse_metrics
from .._metrics.sampled import DEFAULT_CONFIDENCE, SampledBy, parse_sample_metrics
from .._report.markup import FORMATS, as_csv, render
from . import details, flags, sample
from .figures import save_plot, save_scores
from .score_grid import score_grid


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
    parser.add_argument(
        "--by-class", action="store_true", help="add a row for each class; in CSV, just those rows"
    )
    parser.add_argument(
        "--confidence",
        type=float,
        metavar="LEVEL",
        help="add intervals at a level such as 0.95, and paired tests against the best",
    )
    parser.add_argument(
        "--by",
        metavar="COLUMN",
        help="score within each group: a column of the truth's file, or FILE:COLUMN",
    )
    parser.add_argument(
        "--sampled-by",
        choices=get_args(SampledBy),
        help="the truth is a sample of whole entities, drawn this way: estimate the pair, bcubed "
        "and cluster scores of all records, with intervals",
    )
    parser.add_argument(
        "--n-draws",
        type=flags.positive,
        metavar="N",
        help="the records drawn, for --sampled-by record (default: one for each entity)",
    )
    flags.add_scoring(parser, "acc,nmi,ari,purity")
    flags.add_reading(parser)


def run(args: argparse.Namespace, notes: list[str]) -> str:
    if args.sampled_by or args.n_draws:
        return _run_on_sample(args, notes)
    metrics = parse_metrics(args.metrics)
    if args.worst and args.format == "csv":
        raise ValueError("--worst makes further tables, which one CSV cannot hold. Use JSON.")
    if args.by is not None and (args.worst or args.plot or args.by_class):
        raise ValueError(
            "--worst, --by-class and --plot cover all points, and cannot go with --by."
        )
    sources = list(map(parse_source, args.predictions))
    request = flags.request_of(args)._replace(by=args.by)
    pairs = read_pairs(parse_source(args.truth), sources, request, notes)
    comparison = Comparison(metrics, args.average_method, args.confidence, has_groups=bool(args.by))
    extras = []
    for pair in pairs:
        table = table_of(pair, options := flags.options_of(args, pair))
        notes.append(
            f"{pair.true.name} ({plural(table.shape[0], 'cluster')}) against "
            f"{pair.pred.name} ({plural(table.shape[1], 'cluster')})"
        )
        comparison.add(pair.true, pair.weights, pair.groups, pair.pred, options, table)
        extras.append(details.of_table(table, args))
    names = short_names([pair.variable for pair in pairs])
    labels = comparison.group_labels
    keys = [{}] if labels is None else [{"group": label} for label in labels]
    records = [
        {"method": name, **key, **record, **extra}
        for name, found, extra in zip(names, comparison.records(), extras, strict=True)
        for key, record in zip(keys, found, strict=True)
    ]
    if args.plot:
        from .. import plot

        if len(records) == 1:
            save_plot(args.plot, [functools.partial(plot.contingency, table)])
        else:
            save_scores(args.plot, records, metrics)
    return output(records, metrics, args)


def _run_on_sample(args: argparse.Namespace, notes: list[str]) -> str:
    metrics = parse_sample_metrics(args.metrics)
    if args.confidence is None:
        args.confidence = DEFAULT_CONFIDENCE
    variables, found = zip(*sample.estimated(args, metrics, notes), strict=True)
    records = [{"method": name, **x} for name, x in zip(short_names(variables), found, strict=True)]
    if args.plot:
        save_scores(args.plot, records, metrics)
    return output(records, metrics, args)


def output(records: list[Record], metrics: Sequence[str], args: argparse.Namespace) -> str:
    if args.format == "json":
        # JSON has no NaN.
        plain = [{name: x if x == x else None for name, x in row.items()} for row in records]
        return json.dumps(plain, indent=2, default=str) + "\n"
    if args.format == "csv":
        rows = details.class_rows(records) if vars(args).get("by_class") else records
        return as_csv([rows[0], *(row.values() for row in rows)])
    grids = [score_grid(records, metrics, args), *details.grids(records, args.digits)]
    return "\n".join(render(grid, args.format) for grid in grids)


def short_names(predictions: Sequence[Variable]) -> list[str]:
    """The shortest names that tell the predictions apart."""
    is_one_file = len({column.path for column in predictions}) == 1
    is_named = is_one_file and not any(x.name.isdecimal() or not x.name for x in predictions)
    return [column.name if is_named else column.title for column in predictions]
