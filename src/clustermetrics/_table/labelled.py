"""A core table together with its labels, and the sum of several."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.options import Rules
from .._base.types import Array
from .._labels.distinct import concatenate, unify

# A table is added to the newer ones once they are this many times its size. Each cell is then
# sorted a logarithmic number of times, and memory stays a small multiple of the final table.
_MERGE_RATIO = 3


class LabelledTable(NamedTuple):
    """Labels ascend, and there is one for each row and column of `core`."""

    core: _core.Table
    true_labels: Array
    pred_labels: Array
    rules: Rules
    input_total: int | float  # before the rules left any point out
    had_points: bool  # in the input, even if all of them weigh 0


def keeps_places(targets: Array) -> bool:
    return np.array_equal(targets, np.arange(len(targets), dtype=np.int32))


def require_equal_rules(first: Rules, second: Rules) -> None:
    for option, ours, theirs in zip(Rules._fields, first, second, strict=True):
        if ours != theirs:
            shown = [list(x) if isinstance(x, frozenset) else x for x in (ours, theirs)]
            raise ValueError(
                "Tables built under different options cannot be added: one has "
                f"{option}={shown[0]!r} and the other {option}={shown[1]!r}."
            )


def require_addable(tables: Sequence[LabelledTable]) -> None:
    for table in tables[1:]:
        require_equal_rules(tables[0].rules, table.rules)
    is_fractional = any(isinstance(table.core.total, float) for table in tables)
    if is_fractional and any(table.core.singleton_total for table in tables):
        raise ValueError(
            'Noise singletons cannot be added to fractional weights. Pass noise_as="drop".'
        )


def add_tables(tables: Sequence[LabelledTable], threads: int) -> LabelledTable:
    """Join tables by label."""
    require_addable(tables)
    first = tables[0]
    if len(tables) == 1:
        return first
    true_labels, rows = _join([table.true_labels for table in tables])
    pred_labels, columns = _join([table.pred_labels for table in tables])
    parts = list(zip((table.core for table in tables), rows, columns, strict=True))
    input_total = add_totals([table.input_total for table in tables])
    had_points = any(table.had_points for table in tables)
    core = _core.regroup(parts, threads)
    return LabelledTable(core, true_labels, pred_labels, first.rules, input_total, had_points)


def stacked(
    tables: Sequence[LabelledTable], newest: LabelledTable, threads: int
) -> tuple[LabelledTable, ...]:
    """One more table on a stack, whose sum is the table of all the points so far."""
    newer, start = _size(newest), len(tables)
    for position in reversed(range(len(tables))):
        if newer >= _MERGE_RATIO * _size(tables[position]):
            start = position
        newer += _size(tables[position])
    return (*tables[:start], add_tables([*tables[start:], newest], threads))


def _size(table: LabelledTable) -> int:
    return table.core.n_cells + table.core.n_rows + 1


def add_totals(totals: Sequence[int | float]) -> int | float:
    is_whole = all(isinstance(total, int) for total in totals)
    total = sum(totals) if is_whole else math.fsum(totals)
    if total > (_core.MAX_TOTAL if is_whole else _core.MAX_REAL_TOTAL):
        raise ValueError(_core.TOTAL_TOO_LARGE)
    return total


def _join(arrays: list[Array]) -> tuple[Array, list[Array]]:
    labels, places = unify(concatenate(arrays))
    ends = np.cumsum([len(array) for array in arrays[:-1]], dtype=np.int64)
    return labels, np.split(places, ends)


def cell_rows(core: _core.Table) -> Array:
    """The row of each cell."""
    return np.repeat(np.arange(core.n_rows, dtype=np.int32), np.diff(core.row_start))


def table_shape(core: _core.Table) -> tuple[int, int]:
    """Classes and clusters, with each noise singleton as a cluster."""
    return core.n_rows, core.n_columns + int(core.singleton_total)
