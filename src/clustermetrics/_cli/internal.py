"""Score one clustering or several that have no truth, from the coordinates of the points."""

from __future__ import annotations

import argparse

from .._api.internal_files import internal_records
from .._report.markup import FORMATS
from . import flags
from .figures import save_scores
from .score import output, short_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("points", metavar="X", help="FILE, FILE:VARIABLE, or a pattern of columns: 'FILE:PC*'")
    add("labelings", metavar="LABELS", nargs="+", help="FILE, FILE:COLUMN, or 'FILE:leiden_*'")
    flags.add_output(parser, (*FORMATS, "json"), digits=4)
    add = parser.add_argument_group("scoring").add_argument
    add(
        "-m",
        "--metrics",
        type=flags.names,
        action="extend",
        metavar="A,B",
        help="any of silhouette, calinski_harabasz, davies_bouldin (default: all)",
    )
    add("--distance", default="euclidean", help="of the silhouette (default: %(default)s)")
    add("--tolerance", type=float, help="estimate the silhouette to within this, such as 0.001")
    add("--seed", type=flags.count, default=0, help="of that estimate (default: %(default)s)")
    add("--ignore", action="append", metavar="LABEL", help="a label to leave out; repeatable")
    add("--missing", choices=("raise", "drop"), default="raise", help="(default: %(default)s)")
    add("--n-threads", "--threads", type=flags.positive, metavar="N", help="(default: all cores)")
    flags.add_reading(parser, "x", "labels")


def run(args: argparse.Namespace, notes: list[str]) -> str:
    metrics, variables, found = internal_records(
        (args.points, flags.reading_of(args, "x")),
        [(text, flags.reading_of(args, "labels")) for text in args.labelings],
        notes,
        metrics=args.metrics,
        distance=args.distance,
        tolerance=args.tolerance,
        seed=args.seed,
        ignore=args.ignore or (),
        missing=args.missing,
        n_threads=args.n_threads,
    )
    records = [{"method": x, **row} for x, row in zip(short_names(variables), found, strict=True)]
    if args.plot:
        save_scores(args.plot, records, metrics)
    return output(records, metrics, args)
