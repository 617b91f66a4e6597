"""Counting on Dask: a table for each chunk on the workers, added up in a tree."""

from __future__ import annotations

import functools
from typing import Any

from .._base.errors import warn
from .._base.extras import import_extra
from .._base.options import Options
from .._labels.align import LazyPair
from .._labels.columns import RawColumn
from .._labels.lazy import aligned_chunks
from .._table.labelled import LabelledTable, add_tables
from .._table.state import state_of, table_from_state
from .parts import count_part, few_distinct

# Tables added by one task. More would sort each cell fewer times, but hold more in memory.
_FAN_IN = 8


class _Partial:
    """A task's result, which can travel between workers."""

    def __init__(self, table: LabelledTable, warnings: list[str]) -> None:
        self.table, self.warnings = table, warnings

    def __getstate__(self) -> tuple[dict[str, Any], bool, list[str]]:
        return state_of(self.table), self.table.had_points, self.warnings

    def __setstate__(self, state: tuple[dict[str, Any], bool, list[str]]) -> None:
        table, had_points, self.warnings = state
        self.table = table_from_state(table, threads=1)._replace(had_points=had_points)

    def __sizeof__(self) -> int:
        # The scheduler places tasks, and workers spill, by this size.
        core = self.table.core
        return 12 * core.n_cells + 32 * (core.n_rows + core.n_columns)


def count_on_dask(points: LazyPair, options: Options) -> LabelledTable:
    dask = import_extra("dask", "dask")
    count = dask.delayed(functools.partial(_count_chunk, options._replace(threads=1)))
    add = dask.delayed(_add_partials)
    level = [count(number, *chunk) for number, chunk in enumerate(aligned_chunks(points))]
    while len(level) > 1:
        level = [add(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    result: _Partial = level[0].compute()
    for message in result.warnings:  # the user would not see those of a worker
        warn(message)
    return result.table


def _count_chunk(
    options: Options, number: int, true: Any, pred: Any, weights: Any = None
) -> _Partial:
    sides = RawColumn("labels_true", true), RawColumn("labels_pred", pred)
    table, warnings = count_part(
        *sides, weights, options, where=f"chunk {number}", is_first=number == 0
    )
    return _Partial(table, warnings)


def _add_partials(*partials: _Partial) -> _Partial:
    warnings = few_distinct(message for partial in partials for message in partial.warnings)
    return _Partial(add_tables([partial.table for partial in partials], 1), warnings)
