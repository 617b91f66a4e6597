"""From the flags to the options of the library."""

from __future__ import annotations

import argparse
from typing import Any

from .. import Contingency, contingency
from .._base.errors import warn
from .._base.scalars import as_number
from .._base.wording import option
from .._files.inputs import Inputs, Labelled
from .._files.text import is_text
from .._labels.distinct import decode_keys, distinct_keys, is_among
from .._labels.sides import Unread, loaded
from .._tabulate.by_blocks import in_blocks


def count_table(inputs: Inputs, prediction: Labelled, args: argparse.Namespace) -> Contingency:
    # Missing labels were refused on reading, except in a volume, which is not read yet.
    has_volume = any(isinstance(x.side, Unread) for x in (inputs.truth, prediction))
    may_miss = args.missing in ("drop", "noise")
    return contingency(
        inputs.truth.side,
        prediction.side,
        sample_weight=inputs.weights,
        ignore=[typed_label("ignore", text, inputs.truth) for text in args.ignore or ()],
        noise=None if args.noise is None else typed_label("noise", args.noise, prediction),
        noise_as=args.noise_as,
        missing=args.missing if may_miss else "raise" if has_volume else "drop",
        n_threads=args.n_threads,
    )


def typed_label(name: str, text: str, labelled: Labelled) -> Any:
    """A label as typed, in the type of the column. One that it lacks is likely a slip."""
    column, side = labelled
    text = text.strip()
    number = None if is_text(column.values) else as_number(text)
    label = text if number is None or number != number else number
    for part in map(loaded, in_blocks(side)):
        labels, _ = decode_keys(part.labels, distinct_keys(part.labels))
        if is_among(labels, [label]).any():
            return label
    spelt = as_number(text) if is_text(column.values) else None
    twins = (x for x in labels.tolist() if as_number(x) == spelt) if spelt is not None else iter(())
    if (twin := next(twins, None)) is not None:
        raise ValueError(
            f"{side.name} has no label {text!r}, but has {twin!r}. Labels are text as written, "
            f"so pass {option(name, twin)}."
        )
    warn(f"{option(name)} {text} matches no label of {side.name}.")
    return label
