"""Scoring the pairs that files hold, under options whose labels were typed as text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._base.errors import warn
from .._base.options import Options, parse_options
from .._base.scalars import as_number
from .._base.wording import option
from .._files.inputs import Pair
from .._labels.columns import Column, EncodedColumn, RawColumn, encoded
from .._labels.distinct import decode_keys, distinct_keys, is_among
from .._tabulate.by_blocks import in_blocks
from .._tabulate.router import tabulate
from .contingency import Contingency, wrap


def options_for(
    pair: Pair,
    ignore: Sequence[str] | None,
    noise: str | None,
    noise_as: str,
    missing: str | None,
    n_threads: int | None,
) -> Options:
    if missing not in ("drop", "noise"):
        # Missing labels were refused on reading, so those left are unmatched ids. But a volume is
        # not read yet.
        has_volume = isinstance(pair.true, RawColumn) or isinstance(pair.pred, RawColumn)
        missing = "raise" if has_volume else "drop"
    ignored = [known_label("ignore", text, pair.true) for text in ignore or ()]
    noise_label = None if noise is None else known_label("noise", noise, pair.pred)
    return parse_options(ignored, noise_label, noise_as, missing, n_threads)


def table_of(pair: Pair, options: Options) -> Contingency:
    return wrap(tabulate(pair.true, pair.pred, pair.weights, options, images=True), options.threads)


def typed_label(text: str, column: Column) -> Any:
    """A label as typed, in the type of the column."""
    number = None if _is_text(column) else as_number(text)
    return text.strip() if number is None or number != number else number


def known_label(name: str, text: str, column: Column) -> Any:
    """As `typed_label`. One that the column lacks is likely a slip."""
    label = typed_label(text, column)
    for part in map(encoded, in_blocks(column)):
        labels, _ = decode_keys(part.labels, distinct_keys(part.labels))
        if is_among(labels, [label]).any():
            return label
    if _is_text(column) and (number := as_number(label)) is not None:
        for twin in (x for x in labels.tolist() if as_number(x) == number):
            raise ValueError(
                f"{column.name} has no label {label!r}, but has {twin!r}. Labels are text as "
                f"written, so pass {option(name, twin)}."
            )
    warn(f"{option(name)} {text.strip()} matches no label of {column.name}.")
    return label


def _is_text(column: Column) -> bool:
    return isinstance(column, EncodedColumn) and column.labels.text is not None
