"""One part of an input that is read in parts, whether here or on a Dask worker."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._base.errors import holding_warnings
from .._base.options import Options
from .._labels.align import align
from .._labels.columns import Column, weights_of
from .._labels.misreads import warn_of_misreading
from .._table.labelled import LabelledTable
from .in_memory import count_in_memory

# Parts mostly repeat one warning, each with an example of its own.
_MOST_WARNINGS = 4


def count_part(
    true: Column,
    pred: Column,
    weights: Any,
    options: Options,
    *,
    where: str,
    is_first: bool,
) -> tuple[LabelledTable, list[str]]:
    """The table and the warnings. Later parts may be slivers, whose shape would mislead."""
    try:
        with holding_warnings() as warnings:
            points = align([true, pred], options, weights_of(weights))
            if is_first:
                warn_of_misreading(*points.columns)
            return count_in_memory(points, options), warnings
    except ValueError as error:
        raise type(error)(f"In {where}: {error}") from None


def few_distinct(warnings: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(warnings))[:_MOST_WARNINGS]
