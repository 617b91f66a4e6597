"""Counting on Dask: a table for each chunk on the workers, added up in a tree."""

from __future__ import annotations

import functools
from typing import Any

from .._base.extras import import_extra
from .._base.options import Rules
from .._base.types import Labels
from .._labels.points import read_points
from .._table.labelled import LabelledTable, add_tables
from .._table.state import state_of, table_from_state
from .dask_chunks import aligned_chunks
from .in_memory import count_labelled

# Tables added by one task. More would sort each cell fewer times, but hold more in memory.
_FAN_IN = 8


class _Partial:
    """A task's result, which can travel between workers."""

    def __init__(self, table: LabelledTable, had_points: bool) -> None:
        self.table, self.had_points = table, had_points

    def __getstate__(self) -> tuple[dict[str, Any], bool]:
        return state_of(self.table), self.had_points

    def __setstate__(self, state: tuple[dict[str, Any], bool]) -> None:
        self.table, self.had_points = table_from_state(state[0], threads=1), state[1]

    def __sizeof__(self) -> int:
        # The scheduler places tasks, and workers spill, by this size.
        core = self.table.core
        return 12 * core.n_cells + 32 * (core.n_rows + core.n_columns)


def count_on_dask(
    true: Labels, pred: Labels, weights: Any, rules: Rules, *, images: bool
) -> tuple[LabelledTable, bool]:
    """Return the table, and whether the input had any point."""
    dask = import_extra("dask", "dask")
    inputs = [true, pred] if weights is None else [true, pred, weights]
    count = dask.delayed(functools.partial(_count_chunk, rules, images))
    add = dask.delayed(_add_partials)
    level = [
        count(number, *chunk) for number, chunk in enumerate(aligned_chunks(inputs, images=images))
    ]
    while len(level) > 1:
        level = [add(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    result: _Partial = level[0].compute()
    return result.table, result.had_points


def _count_chunk(
    rules: Rules, images: bool, number: int, true: Any, pred: Any, weights: Any = None
) -> _Partial:
    try:
        points = read_points(true, pred, weights, 1, images=images)
        return _Partial(count_labelled(points, rules, 1), points.true.keys.size > 0)
    except ValueError as error:
        raise type(error)(f"In chunk {number}: {error}") from None


def _add_partials(*partials: _Partial) -> _Partial:
    table = add_tables([partial.table for partial in partials], 1)
    return _Partial(table, any(partial.had_points for partial in partials))
