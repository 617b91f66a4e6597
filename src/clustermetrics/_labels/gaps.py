"""Empty rows of a file, which either space it out or stand for missing labels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._base.types import Array
from .origins import FromFile
from .sides import Side, Unread


def rows_to_keep(filled: Sequence[Array]) -> list[Array]:
    """Given a mask of the rows that are not empty in each file, a mask of those that are points."""
    # Empty rows at the end are padding, as far as no other file has a label there.
    length = max(filled_length(mask) for mask in filled)
    if all(len(mask) >= length for mask in filled):
        keep = np.logical_or.reduce([mask[:length] for mask in filled])
        return [np.pad(keep, (0, len(mask) - length)) for mask in filled]
    # Gaps can be spacing only if some file, which has none, shows how many points there are.
    counts = {int(np.count_nonzero(mask)) for mask in filled}
    if len(counts) == 1 and any(mask[: min(counts)].all() for mask in filled):
        return list(filled)
    return [np.ones(len(mask), bool) for mask in filled]


def filled_length(filled: Array) -> int:
    return len(filled) - int(filled[::-1].argmax()) if filled.any() else 0


def filled_rows(side: Side | Unread) -> Array | None:
    return side.origin.filled_rows if isinstance(side.origin, FromFile) else None


def with_gaps_settled(true: Side, pred: Side) -> tuple[Side, Side]:
    """A side from a file ends at its last label, so empty rows after that may have to return."""
    masks = [
        np.ones(x.labels.keys.size, bool) if (mask := filled_rows(x)) is None else mask
        for x in (true, pred)
    ]

    def settled(side: Side, keep: Array) -> Side:
        if filled_rows(side) is None:
            return side
        rows = np.flatnonzero(keep)
        rows[rows >= len(side.labels.keys)] = -1
        return side._replace(labels=side.labels.taken(rows))

    for_true, for_pred = rows_to_keep(masks)
    return settled(true, for_true), settled(pred, for_pred)
