"""The command `score`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from .. import experiments
from .._files.selectors import parse_source
from .._scoring.errors import plural
from .._scoring.registry import parse_metrics
from .._support.types import Record
from .._table.contingency import Contingency, contingency
from .._tasks.sample import evaluate_sample
from .._tasks.sample_estimates import DEFAULT_CONFIDENCE, parse_sample_metrics
from . import details
from .figures import refuse_replacing, save_scores, save_table
from .output import output, records_of
from .sources import Labeling, Labelings, by_short_name, read_labelings, short_names


def run(args: argparse.Namespace, notes: list[str]) -> str:
    is_sample = bool(args.sampled_by or args.n_draws or args.largest_entity)
    metrics = parse_sample_metrics(args.metrics) if is_sample else parse_metrics(args.metrics)
    _refuse_clashing_flags(args, is_sample)
    sources = list(map(parse_source, args.predictions))
    given = read_labelings(parse_source(args.truth), sources, args.weight, args.by, args, notes)
    refuse_replacing(args.plot, given.paths)
    is_compared = not is_sample and (args.confidence is not None or args.by is not None)
    records, table = [], None
    for method, pred in zip(short_names(given.predictions), given.predictions, strict=True):
        record: Record = {"method": method}
        if is_sample:
            record |= _estimates(given, pred, metrics, args, notes)
        else:
            table = _count(given, pred, args, notes)
            if not is_compared:
                record |= table.scores(metrics, average_method=args.average_method)
            record |= {"n_clusters": table.shape[1], "coverage": table.coverage}
            record |= details.of_table(table, args)
        records.append(record)
    if is_compared:
        records = _compared(given, records, metrics, args)
    if args.plot and table is not None and len(records) == 1:
        save_table(args.plot, table)
    elif args.plot:
        save_scores(args.plot, records, metrics)
    return output(records, metrics, args)


def _count(
    given: Labelings, pred: Labeling, args: argparse.Namespace, notes: list[str]
) -> Contingency:
    table = contingency(given.truth.partition, pred.partition, **given.options(args, pred))
    notes.append(
        f"{given.truth.variable.title} ({plural(table.shape[0], 'cluster')}) against "
        f"{pred.variable.title} ({plural(table.shape[1], 'cluster')})"
    )
    return table


def _compared(
    given: Labelings, plain: list[Record], metrics: Sequence[str], args: argparse.Namespace
) -> list[Record]:
    """With intervals and tests, or within groups. The `plain` records lend their details."""
    predictions, example = by_short_name(given.predictions)
    frame = experiments.compare(
        given.truth.partition,
        predictions,
        metrics,
        confidence=args.confidence,
        groups=given.groups,
        average_method=args.average_method,
        **given.options(args, example),
    )
    rows = {record["method"]: record for record in plain}
    return [
        row | {k: x for k, x in rows[row["method"]].items() if k not in row}
        for row in records_of(frame)
    ]


def _estimates(
    given: Labelings,
    pred: Labeling,
    metrics: Sequence[str],
    args: argparse.Namespace,
    notes: list[str],
) -> Record:
    true, options = given.truth.partition, given.options(args, pred)
    ignore, noise = options["ignore"], options["noise"]
    estimates = evaluate_sample(
        true,
        pred.partition,
        metrics,
        sampled_by=args.sampled_by,
        n_draws=args.n_draws,
        largest_entity=args.largest_entity,
        confidence=DEFAULT_CONFIDENCE if args.confidence is None else args.confidence,
        ignore=ignore,
        noise=noise,
        n_threads=args.n_threads,
    )
    sample = contingency(true, true, ignore=ignore, missing="drop")
    everyone = contingency(pred.partition, pred.partition, noise=noise)
    notes.append(
        f"{given.truth.variable.title} (a sample of {sample.shape[0]:,} entities with "
        f"{sample.total:,} records) against {pred.variable.title} "
        f"({plural(everyone.shape[1], 'cluster')} with {everyone.total:,} records)"
    )
    # Coverage is the share of the truth that is scored, and anything less is refused.
    return {**estimates, "n_clusters": everyone.shape[1], "coverage": 1.0}


def _refuse_clashing_flags(args: argparse.Namespace, is_sample: bool) -> None:
    if args.worst and args.format == "csv":
        raise ValueError("--worst makes further tables, which one CSV cannot hold. Use JSON.")
    if args.by is not None and (args.worst or args.plot or args.by_class):
        raise ValueError(
            "--worst, --by-class and --plot cover all points, and cannot go with --by."
        )
    given = {
        "--weight": args.weight is not None,
        "--by": args.by is not None,
        "--worst": args.worst,
        "--by-class": args.by_class,
        "--noise-as drop": args.noise_as == "drop",
        "--missing noise": args.missing == "noise",
    }
    if is_sample and (refused := [flag for flag, is_given in given.items() if is_given]):
        raise ValueError(
            f"--sampled-by estimates the scores of all records, and cannot go with "
            f"{' or '.join(refused)}. Leave out one or the other."
        )
