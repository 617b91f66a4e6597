"""From the flags to the options of the library."""

from __future__ import annotations

import argparse
from typing import Any

from .. import Contingency, contingency
from .._base.errors import warn
from .._base.scalars import as_number
from .._base.wording import option
from .._files.inputs import Inputs
from .._files.reader import Column
from .._files.text import is_text
from .._labels.checks import mistyped
from .._labels.distinct import decode_keys, distinct_keys, is_among
from .._labels.sides import Side


def count_table(inputs: Inputs, prediction: Column, args: argparse.Namespace) -> Contingency:
    true, pred = inputs.truth.encoded(args.n_threads or 0), prediction.encoded(args.n_threads or 0)
    return contingency(
        true,
        pred,
        sample_weight=inputs.weights,
        ignore=[_label("ignore", text, inputs.truth, true) for text in args.ignore or ()],
        noise=None if args.noise is None else _label("noise", args.noise, prediction, pred),
        noise_as=args.noise_as,
        missing="noise" if args.missing == "noise" else "drop",  # the rest are refused by now
        n_threads=args.n_threads,
    )


def _label(name: str, text: str, column: Column, side: Side) -> Any:
    """A label as typed, in the type of the column. One that it lacks is likely a slip."""
    text = text.strip()
    number = None if is_text(column.values) else as_number(text)
    label = text if number is None or number != number else number
    labels, _ = decode_keys(side.labels, distinct_keys(side.labels))
    if is_among(labels, [label]).any():
        return label
    if is_text(column.values) and (twin := mistyped(labels, [label]).get(label)) is not None:
        raise ValueError(
            f"{side.name} has no label {text!r}, but has {twin!r}. Labels are text as written, "
            f"so pass {option(name, twin)}."
        )
    warn(f"{option(name)} {text} matches no label of {side.name}.")
    return label
