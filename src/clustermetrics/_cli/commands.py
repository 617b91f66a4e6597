"""The arguments of each command. Nothing here needs an extra, so that --help always works."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, get_args

from .._tasks.sample_estimates import SampledBy
from ..experiments._markup import FORMATS
from . import flags

_MOST_STEPS = 1000


def add_score(parser: argparse.ArgumentParser) -> None:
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
        help="the records drawn, which --sampled-by record needs",
    )
    parser.add_argument(
        "--largest-entity",
        type=flags.positive,
        metavar="N",
        help="the most records of an entity, for the intervals of pair_recall and pair_f1",
    )
    flags.add_scoring(parser, "acc,nmi,ari,purity")
    flags.add_reading(parser)


def add_internal(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "points", metavar="X", help="FILE, FILE:VARIABLE, or columns: 'FILE:PC*' or FILE:east,north"
    )
    add("labelings", metavar="LABELS", nargs="+", help="FILE, FILE:COLUMN, or 'FILE:leiden_*'")
    flags.add_output(parser, (*FORMATS, "json"), digits=4)
    add = parser.add_argument_group("scoring").add_argument
    add(
        "-m",
        "--metrics",
        type=flags.names,
        action="extend",
        metavar="A,B",
        help="silhouette, calinski_harabasz, davies_bouldin or dbcv (default: all but dbcv)",
    )
    add("--distance", help="of the silhouette (default: euclidean)")
    add("--by-cluster", action="store_true", help="add each cluster's silhouette and its nearest")
    noise = parser.add_mutually_exclusive_group().add_argument
    noise("--noise", metavar="LABEL", help="the label that means 'in no cluster', such as -1")
    noise("--no-noise", action="store_true", help="-1 is a cluster like any other")
    add("--tolerance", type=float, help="estimate the silhouette to within this, such as 0.001")
    add("--seed", type=flags.count, default=0, help="of that estimate (default: %(default)s)")
    add("--ignore", action="append", metavar="LABEL", help="a label to leave out; repeatable")
    add("--missing", choices=("raise", "drop"), default="raise", help="(default: %(default)s)")
    add("--n-threads", type=flags.positive, metavar="N", help="(default: all cores)")
    flags.add_reading(parser, "x", "labels")


def add_table(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "runs",
        metavar="RUNS",
        nargs="+",
        help="a pattern such as 'runs/{dataset}/{method}/{noise}/{seed}.npy', or a results CSV",
    )
    add("--truth", metavar="FILE", help="for a pattern: the truth, such as 'data/{dataset}.mat:y'")
    flags.add_output(parser, FORMATS, digits=2)
    add("--by", action="append", metavar="COLUMN", help="compare methods within this; repeatable")
    add("--across", action="append", metavar="COLUMN", help="run this left to right; repeatable")
    add("--test", choices=("t", "wilcoxon"), help="a paired test against the best, after Holm")
    add("--against", metavar="METHOD", help="test against this method, and not the best")
    add("--alpha", type=float, default=0.05, help="the test's level (default: %(default)s)")
    add("--lower-is-better", action="append", metavar="COLUMN", help="for a score; repeatable")
    add("--higher-is-better", action="append", metavar="COLUMN", help="likewise")
    add("--no-deviations", action="store_true", help="show only the means")
    add("--second-best", action="store_true", help="mark the second best too")
    add(
        "--latex-name",
        action="append",
        nargs=2,
        metavar=("NAME", "LATEX"),
        help="in LaTeX, write this for a name, unescaped; repeatable",
    )
    flags.add_scoring(parser, "acc,nmi,purity, in percent; or every score of a CSV")
    flags.add_reading(parser)


def add_objects(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "truth",
        metavar="TRUTH",
        help="FILE, FOLDER or 'PATTERN*', with :VARIABLE if a file holds several",
    )
    add(
        "prediction",
        metavar="PRED",
        help="the same. Folders are paired by name, and patterns by what * matches",
    )
    add(
        "--thresholds",
        type=_thresholds,
        action="extend",
        metavar="T,...",
        help="the least IoU of a match (default: 0.5). A range such as 0.5:0.95:0.05 includes its "
        "end, and adds the mean over the thresholds",
    )
    for side, example in (("truth", "_masks"), ("pred", "_cp")):
        text = f"take the files whose names end so, such as {example}, and pair them without it"
        add(f"--{side}-suffix", default="", metavar="TEXT", help=text)
    add("--background", metavar="LABEL", help="or none (default: 0)")
    add(
        "--as-written",
        action="store_true",
        help="read a TIFF that is marked as colours as a volume",
    )
    add("--strict", action="store_true", help="ask for an IoU above the threshold, as PQ does")
    add("--ignore", action="append", metavar="LABEL", help="a true label not to score; repeatable")
    add("--missing", choices=("raise", "drop"), default="raise", help="(default: %(default)s)")
    add("--n-threads", type=flags.positive, metavar="N", help="(default: all cores)")
    flags.add_output(parser, (*FORMATS, "json"), digits=4)


class Thresholds(NamedTuple):
    """One item of --thresholds: a number, or a range."""

    values: list[float]
    is_range: bool


def _thresholds(text: str) -> list[Thresholds]:
    try:
        return [_range(x) if ":" in x else Thresholds([float(x)], False) for x in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a list of numbers, such as 0.5,0.75, or a range, such as "
            "0.5:0.95:0.05"
        ) from None


def _range(text: str) -> Thresholds:
    """In exact arithmetic, so that the end is met."""
    start, end, step = (Fraction(str(float(number))) for number in text.split(":"))
    steps = (end - start) / step if step > 0 else Fraction(-1)
    if steps.denominator != 1 or not 0 <= steps <= _MOST_STEPS:
        raise argparse.ArgumentTypeError(
            f"{text!r} must be START:END:STEP, with a step that leads up to the end exactly, in "
            f"at most {_MOST_STEPS:,} steps"
        )
    return Thresholds([float(start + place * step) for place in range(int(steps) + 1)], True)


# The summary of each command, and what adds its arguments. Its work is in the module of its name.
COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], None]]] = {
    "score": ("Score one prediction or several against the truth.", add_score),
    "internal": (
        "Score clusterings that have no truth, from the coordinates of the points.",
        add_internal,
    ),
    "table": (
        "Summarise many runs, from their label files or from a CSV of their scores.",
        add_table,
    ),
    "objects": (
        "Match the objects in two label images or volumes, or in many pairs of them.",
        add_objects,
    ),
    "demo": ("Score a generated clustering of ten million points.", lambda parser: None),
}
