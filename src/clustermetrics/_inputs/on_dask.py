"""Counting on Dask: a table for each chunk on the workers, added up in a tree."""

from __future__ import annotations

import functools
from typing import Any

from .._scoring.options import Options
from .._scoring.table import Table, add_tables, cell_rows, core_from_cells
from .._support.libraries import import_extra
from .by_blocks import count_part
from .column import Column, Inputs
from .dask_order import aligned_chunks

# Tables added by one task. More would sort each cell fewer times, but hold more in memory.
_FAN_IN = 8


class _Partial:
    """A task's result, which can travel between workers."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __getstate__(self) -> tuple[Any, ...]:
        core, *others = self.table
        return (cell_rows(core), core.columns, core.counts, core.singletons), others

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        (rows, columns, counts, singletons), others = state
        self.table = Table(core_from_cells(rows, columns, counts, singletons, threads=1), *others)

    def __sizeof__(self) -> int:
        # The scheduler places tasks, and workers spill, by this size.
        core = self.table.core
        return 12 * core.n_cells + 32 * (core.n_rows + core.n_columns)


def count_on_dask(inputs: Inputs, options: Options) -> Table:
    dask = import_extra("dask", "dask")
    count_chunk = dask.delayed(functools.partial(_count_chunk, options._replace(threads=1)))
    add = dask.delayed(_add_partials)
    level = [count_chunk(number, *chunk) for number, chunk in enumerate(aligned_chunks(inputs))]
    while len(level) > 1:
        level = [add(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    result: _Partial = level[0].compute()
    return result.table._replace(options=options)


def _count_chunk(
    options: Options, number: int, true: Any, pred: Any, weights: Any = None
) -> _Partial:
    part = Inputs(
        [Column("labels_true", true), Column("labels_pred", pred)],
        None if weights is None else Column("sample_weight", weights),
    )
    return _Partial(count_part(part, options, f"chunk {number}", is_first=number == 0))


def _add_partials(*partials: _Partial) -> _Partial:
    return _Partial(add_tables([partial.table for partial in partials]))
