"""From columns and flags to a table, with messages in the words of the command line."""

from __future__ import annotations

import argparse
import contextlib
import re
import unicodedata
from typing import Any

import numpy as np

from .. import Contingency, contingency
from .._base.errors import warn
from .._files.inputs import Inputs
from .._files.reader import Column
from .._files.text import as_text, is_text

# With more labels than this they are ids that no one typed.
_MAX_COMPARED = 10_000


def count_table(inputs: Inputs, prediction: Column, args: argparse.Namespace) -> Contingency:
    truth = inputs.truth
    ignore = [_label(text, truth, "--ignore") for text in args.ignore or ()]
    noise = None if args.noise is None else _label(args.noise, prediction, "--noise")
    try:
        table = contingency(
            truth.values,
            prediction.values,
            sample_weight=inputs.weights,
            ignore=ignore,
            noise=noise,
            noise_as=args.noise_as,
            missing="noise" if args.missing == "noise" else "drop",  # the rest are refused by now
            n_threads=args.n_threads,
        )
    except ValueError as error:
        words = {
            "labels_true": truth.title,
            "labels_pred": prediction.title,
            "sample_weight": "--weight",
        }
        raise ValueError(
            re.sub("|".join(words), lambda found: words[found[0]], str(error))
        ) from None
    if max(table.shape) <= _MAX_COMPARED:
        _warn_of_lookalikes(table.true_labels, truth)
        _warn_of_lookalikes(table.pred_labels, prediction)
    return table


def _warn_of_lookalikes(labels: Any, column: Column) -> None:
    """Labels are text as written, but "Oak" beside "oak" is more often a slip."""
    seen: dict[object, str] = {}
    for label in filter(None, labels.tolist()) if is_text(column.values) else ():
        plain = unicodedata.normalize("NFKC", label).casefold()
        number = _number(plain)
        if (other := seen.setdefault(plain if number is None else number, label)) != label:
            warn(f"{column.title} has both {other!a} and {label!a}, which count as two labels.")
            return


def _label(text: str, column: Column, flag: str) -> Any:
    """A label as typed, in the type of the column."""
    values, text = column.values, text.strip()
    label = text if is_text(values) else _number(text)
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        if label is not None and (values == label).any():
            return label
    else:
        distinct = (
            values.unique().to_pylist()
            if hasattr(values, "unique")
            else as_text(values).to_pylist()
        )
        if label is not None and label in distinct:
            return label
        if is_text(values) and (number := _number(text)) is not None:
            for other in distinct:
                if other is not None and _number(other) == number:
                    raise ValueError(
                        f"{column.title} has no label {text!r}, but has {other!r}. Labels are "
                        f"text as written, so pass {flag}={other}."
                    )
    warn(f"{flag} {text} matches no label of {column.title}.")
    return text


def _number(text: str) -> int | float | None:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower())
