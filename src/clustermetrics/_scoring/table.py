"""The core's counts together with their labels, and the sum of several such tables."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .options import Options
from .types import Array
from .values import concatenate, unique

# A table is added to the newer ones once they are this many times its size. Each cell is then
# sorted a logarithmic number of times, and memory stays a small multiple of the final table.
_MERGE_RATIO = 3


class Table(NamedTuple):
    """Labels ascend, and there is one for each row and column of `core`."""

    core: _core.Table
    true_labels: Array
    pred_labels: Array
    options: Options
    input_total: int | float  # the weight before the options left any point out
    input_points: int  # their number, also of those that weigh 0


def table_shape(core: _core.Table) -> tuple[int, int]:
    """Classes and clusters, with each noise singleton as a cluster."""
    return core.n_rows, core.n_columns + int(core.singleton_total)


def cell_rows(core: _core.Table) -> Array:
    """The row of each cell."""
    return np.repeat(np.arange(core.n_rows, dtype=np.int32), np.diff(core.row_start))


def keeps_places(targets: Array) -> bool:
    return np.array_equal(targets, np.arange(len(targets), dtype=np.int32))


def core_from_cells(
    rows: Array, columns: Array, counts: Array, singletons: Array, threads: int
) -> _core.Table:
    """The way back from `cell_rows` and the arrays of a table."""
    if counts.dtype.kind == "f":
        return _core.count_real(rows, columns, counts, threads)
    cells = _core.count(rows, columns, counts, threads)
    if not len(singletons):
        return cells
    every_row = np.arange(len(singletons))
    noise = _core.count(every_row, np.zeros_like(every_row), singletons, threads)
    targets = np.full(noise.n_columns, _core.SINGLETONS, np.int32)
    parts = [
        (cells, cells.row_labels.astype(np.int32), cells.column_labels.astype(np.int32)),
        (noise, noise.row_labels.astype(np.int32), targets),
    ]
    return _core.regroup(parts, threads)


def require_equal_rules(first: Options, second: Options) -> None:
    theirs = second.rules
    for name, ours in first.rules.items():
        if ours != theirs[name]:
            shown = [list(x) if isinstance(x, frozenset) else x for x in (ours, theirs[name])]
            raise ValueError(
                "Tables built under different options cannot be added: one has "
                f"{name}={shown[0]!r} and the other {name}={shown[1]!r}."
            )


def require_addable(tables: Sequence[Table]) -> None:
    for table in tables[1:]:
        if table.options is not tables[0].options:
            require_equal_rules(tables[0].options, table.options)
    is_fractional = any(isinstance(table.core.total, float) for table in tables)
    if is_fractional and any(table.core.singleton_total for table in tables):
        raise ValueError(
            'Noise singletons cannot be added to fractional weights. Pass noise_as="drop".'
        )


def add_tables(tables: Sequence[Table]) -> Table:
    """Add the counts of equal labels. The sum has the options of the first table."""
    require_addable(tables)
    if len(tables) == 1:
        return tables[0]
    options = tables[0].options
    true_labels, rows = _merge_labels([table.true_labels for table in tables])
    pred_labels, columns = _merge_labels([table.pred_labels for table in tables])
    parts = list(zip((table.core for table in tables), rows, columns, strict=True))
    input_total = add_totals([table.input_total for table in tables])
    input_points = sum(table.input_points for table in tables)
    core = _core.regroup(parts, options.threads)
    return Table(core, true_labels, pred_labels, options, input_total, input_points)


def push_table(stack: Sequence[Table], newest: Table) -> tuple[Table, ...]:
    """One more table on a stack, whose sum is the table of all the points so far."""
    newer, start = _size(newest), len(stack)
    for position in reversed(range(len(stack))):
        if newer >= _MERGE_RATIO * _size(stack[position]):
            start = position
        newer += _size(stack[position])
    return (*stack[:start], add_tables([*stack[start:], newest]))


def _size(table: Table) -> int:
    return table.core.n_cells + table.core.n_rows + 1


def add_totals(totals: Sequence[int | float]) -> int | float:
    is_whole = all(isinstance(total, int) for total in totals)
    total = sum(totals) if is_whole else math.fsum(totals)
    if total > (_core.MAX_TOTAL if is_whole else _core.MAX_REAL_TOTAL):
        raise ValueError(_core.TOTAL_TOO_LARGE)
    return total


def _merge_labels(arrays: list[Array]) -> tuple[Array, list[Array]]:
    labels, places = unique(concatenate(arrays))
    ends = np.cumsum([len(array) for array in arrays[:-1]], dtype=np.int64)
    return labels, np.split(places, ends)
