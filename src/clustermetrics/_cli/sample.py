"""What `score --sampled-by` estimates."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence

from .._base.types import Record
from .._base.wording import plural
from .._files.inputs import Pair, check_ids_on_both, read_column
from .._files.reader import Variable, parse_source, read_file
from .._metrics.intervals import normal_quantile
from .._metrics.sampled import estimates, parse_design
from .._tabulate.sampled import count_sample
from . import flags


def estimated(
    args: argparse.Namespace, metrics: Sequence[str], notes: list[str]
) -> Iterator[tuple[Variable, Record]]:
    design, quantile = parse_design(args.sampled_by, args.n_draws), normal_quantile(args.confidence)
    _refuse_other_flags(args)
    for pair in _whole_pairs(args, notes):
        options = flags.options_of(args, pair)
        table = count_sample(pair.true, pair.pred, options)
        notes.append(
            f"{pair.true.name} (a sample of {table.core.n_rows:,} entities with "
            f"{table.core.total:,} records) against {pair.pred.name} "
            f"({plural(table.n_clusters, 'cluster')} with {table.n_records:,} records)"
        )
        found = estimates(table, design, metrics, quantile, options.threads)
        # Coverage is the share of the truth that is scored, and anything less is refused.
        yield pair.variable, {**found, "n_clusters": table.n_clusters, "coverage": 1.0}


def _refuse_other_flags(args: argparse.Namespace) -> None:
    given = {
        "--weight": args.weight is not None,
        "--by": args.by is not None,
        "--worst": args.worst,
        "--by-class": args.by_class,
        "--noise-as drop": args.noise_as == "drop",
        "--missing noise": args.missing == "noise",
    }
    if refused := [flag for flag, is_given in given.items() if is_given]:
        raise ValueError(
            f"--sampled-by estimates the scores of all records, and cannot go with "
            f"{' or '.join(refused)}. Leave out one or the other."
        )


def _whole_pairs(args: argparse.Namespace, notes: list[str]) -> Iterator[Pair]:
    """Unlike those of `read_pairs`, they are not joined, which would keep only the sample."""
    true_reading, pred_reading = flags.reading_of(args, "truth"), flags.reading_of(args, "pred")
    threads = args.n_threads or 0
    check_ids_on_both(true_reading, pred_reading)
    truth = parse_source(args.truth)
    true = read_column(*truth, true_reading)
    for path, selector in map(parse_source, args.predictions):
        file = read_file(path, [selector], pred_reading, seeks_ids=path != truth.path)
        notes.append(f"{path}: {plural(file.n_rows, 'row')}, {file.form}")
        ids = file.ids(threads)
        for variable in file.variables[selector]:
            yield Pair(variable, true, None, None, file.column(variable, ids, threads))
