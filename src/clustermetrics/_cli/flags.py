"""The flags that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any, get_args

from .._scoring.options import AverageMethod, MissingRule, NoiseRule
from .._scoring.registry import METRICS

_SWITCHES = {
    "clusters": "each line lists the ids in one cluster",
    "as-written": "take the labels as they are: mend none, and refuse none that look alike",
}
_FOR_EITHER_SIDE = (
    "ids",
    "sep",
    "skip",
    "header",
    "na",
    "encoding",
    "sheet",
    "clusters",
    "as_written",
)


def add_scoring(parser: argparse.ArgumentParser, default_metrics: str) -> None:
    add = parser.add_argument_group("scoring").add_argument
    add(
        "-m",
        "--metrics",
        type=names,
        action="extend",
        metavar="A,B",
        help=f"all, or any of {', '.join(METRICS)} (default: {default_metrics})",
    )
    add(
        "--average-method",
        choices=get_args(AverageMethod),
        default="arithmetic",
        help="the mean that normalises nmi and ami (default: %(default)s)",
    )
    add("--weight", metavar="COLUMN", help="a column of the truth's file, or FILE:COLUMN")
    add("--ignore", action="append", metavar="LABEL", help="a true label not to score; repeatable")
    add("--noise", metavar="LABEL", help="the predicted label that means 'in no cluster'")
    add(
        "--noise-as",
        choices=get_args(NoiseRule),
        default="singletons",
        help="what becomes of noise points (default: %(default)s)",
    )
    add(
        "--missing",
        choices=get_args(MissingRule),
        default="raise",
        help="for missing labels and unmatched ids (default: %(default)s)",
    )
    add("--n-threads", type=positive, metavar="N", help="(default: all cores)")


def add_reading(
    parser: argparse.ArgumentParser, first: str = "truth", second: str = "pred"
) -> None:
    examples = f"--{first}-on or --{second}-sep"
    add = parser.add_argument_group(
        "reading", f"Each of these also comes for one side alone, such as {examples}."
    ).add_argument
    for side in ("", f"{first}-", f"{second}-"):

        def shown(text: str, side: str = side) -> str:
            return argparse.SUPPRESS if side else text

        add(
            f"--{side}on",
            dest=f"{side}ids".replace("-", "_"),
            type=names,
            metavar="ID,...",
            help=shown("join by these columns"),
        )
        add(
            f"--{side}sep",
            help=shown("one character, tab, space, or none for whole lines"),
        )
        add(f"--{side}skip", type=count, metavar="N", help=shown("lines above the header or data"))
        for flag, value, text in (("header", True, "is"), ("no-header", False, "is not")):
            add(
                f"--{side}{flag}",
                dest=f"{side}header".replace("-", "_"),
                action="store_const",
                const=value,
                help=shown(f"the first row {text} a header"),
            )
        add(
            f"--{side}na",
            action="append",
            metavar="TEXT",
            help=shown(
                "what marks a missing label, in place of NA, NaN, null and None; repeatable"
            ),
        )
        add(f"--{side}encoding", help=shown("of text files (default: UTF-8)"))
        add(f"--{side}sheet", metavar="NAME", help=shown("of a workbook"))
        for flag, text in _SWITCHES.items():
            add(f"--{side}{flag}", action="store_const", const=True, help=shown(text))
    add(
        "--by-position", action="store_true", help="compare row by row, whatever the files' ids say"
    )


def reading_keywords(args: argparse.Namespace, side: str) -> dict[str, Any]:
    """Those of `Partition.read`. A flag for one side goes before that for both."""
    own = {name: getattr(args, f"{side}_{name}") for name in _FOR_EITHER_SIDE}
    found = {name: getattr(args, name) if value is None else value for name, value in own.items()}
    return found | {"by_position": args.by_position}


def add_output(parser: argparse.ArgumentParser, formats: Sequence[str], digits: int) -> None:
    add_format(parser, formats, digits)
    parser.add_argument("--plot", metavar="FILE", help="save a plot, such as plot.png or plot.pdf")


def add_format(parser: argparse.ArgumentParser, formats: Sequence[str], digits: int) -> None:
    parser.add_argument("--format", choices=formats, default="text", help="(default: text)")
    parser.add_argument(
        "--digits",
        type=int,
        choices=range(18),
        default=digits,
        metavar="N",
        help="decimals, except in CSV and JSON (default: %(default)s)",
    )


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 1 or more")
    return int(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
