"""Whether the empty rows of a file are points with a missing label, or mere spacing.

Only the columns that it meets can tell, by how many points they have.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np

from .._scoring.types import Array
from .column import Column, FileFacts, placeholder
from .ids import Ids, locate


def settle_empty_rows(columns: Sequence[Column]) -> list[Column]:
    if all(column.filled_rows is None for column in columns):
        return list(columns)
    by_position = [column for column in columns if column.ids is None]
    ids = next((column.ids for column in columns if column.ids is not None), None)
    if len(by_position) == 1 and ids is not None:
        kept = [rows_reached(by_position[0], ids)]
    else:
        masks = [
            np.ones(x.size, bool) if x.filled_rows is None else x.filled_rows for x in by_position
        ]
        kept = _rows_to_keep(masks)
    keep_for = {id(column): mask for column, mask in zip(by_position, kept, strict=True)}
    return [x if x.filled_rows is None else keep_rows(x, keep_for[id(x)]) for x in columns]


def keep_rows(column: Column, is_kept: Array) -> Column:
    """A column from a file ends at its last label, so empty rows after that may have to return."""
    rows = np.flatnonzero(is_kept)
    rows[rows >= column.size] = -1
    file = (column.file or FileFacts())._replace(filled_rows=None)
    return column.take(rows)._replace(names=column.names, file=file)


def filled_length(filled: Array) -> int:
    return len(filled) - int(filled[::-1].argmax()) if filled.any() else 0


def _rows_to_keep(filled: Sequence[Array]) -> list[Array]:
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


def rows_reached(column: Column, positions: Ids) -> Array:
    """As `_rows_to_keep`, where only the highest position shows how many points there are."""
    filled = cast(Array, column.filled_rows)
    rows = locate(positions, placeholder(column.name, len(filled)).own_ids())
    count, reach = int(np.count_nonzero(filled)), int(rows.max(initial=-1)) + 1
    if reach == count:
        return filled
    if reach < count and not filled[:reach].all():
        raise ValueError(
            f"{column.name} has an empty row, row {filled.argmin() + 1:,}, which may or may not "
            "take up a position. If it is mere spacing, remove it. If it is a point with no label, "
            "write NA there."
        )
    return np.arange(len(filled)) < max(reach, filled_length(filled))
