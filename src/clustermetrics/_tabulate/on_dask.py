"""Counting on Dask: a table for each chunk on the workers, added up in a tree."""

from __future__ import annotations

import functools
from typing import Any

from .._base.extras import import_extra
from .._base.options import Options
from .._labels.points import Points, UnreadPoints, pair_up
from .._table.labelled import LabelledTable, add_tables
from .._table.state import state_of, table_from_state
from .dask_chunks import aligned_chunks
from .in_memory import count_in_memory

# Tables added by one task. More would sort each cell fewer times, but hold more in memory.
_FAN_IN = 8


class _Partial:
    """A task's result, which can travel between workers."""

    def __init__(self, table: LabelledTable) -> None:
        self.table = table

    def __getstate__(self) -> tuple[dict[str, Any], bool]:
        return state_of(self.table), self.table.had_points

    def __setstate__(self, state: tuple[dict[str, Any], bool]) -> None:
        self.table = table_from_state(state[0], threads=1)._replace(had_points=state[1])

    def __sizeof__(self) -> int:
        # The scheduler places tasks, and workers spill, by this size.
        core = self.table.core
        return 12 * core.n_cells + 32 * (core.n_rows + core.n_columns)


def count_on_dask(points: UnreadPoints, options: Options) -> LabelledTable:
    dask = import_extra("dask", "dask")
    count = dask.delayed(functools.partial(_count_chunk, options._replace(threads=1)))
    add = dask.delayed(_add_partials)
    level = [count(number, *chunk) for number, chunk in enumerate(aligned_chunks(points))]
    while len(level) > 1:
        level = [add(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    result: _Partial = level[0].compute()
    return result.table


def _count_chunk(
    options: Options, number: int, true: Any, pred: Any, weights: Any = None
) -> _Partial:
    try:
        points = pair_up(true, pred, weights, options)
        assert isinstance(points, Points)
        return _Partial(count_in_memory(points, options))
    except ValueError as error:
        raise type(error)(f"In chunk {number}: {error}") from None


def _add_partials(*partials: _Partial) -> _Partial:
    return _Partial(add_tables([partial.table for partial in partials], 1))
