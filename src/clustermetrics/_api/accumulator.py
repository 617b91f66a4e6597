"""Counting batch by batch."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._base.options import TableOptions, documents_options, parse_rules, parse_threads
from .._base.types import Array, Labels
from .._labels.points import Points, read_points
from .._table.labelled import LabelledTable, add_tables, add_totals, require_addable
from .._tabulate.in_memory import count_labelled, require_points
from .._tabulate.router import count_any, is_lazy
from .contingency import Contingency, wrap

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Small batches of integers are copied here and counted together, since a table of a few thousand
# points costs far more for each point than one of millions.
_BUFFER_POINTS = 2**21
# A table is added to the newer ones once they are this many times its size. Each cell is then
# sorted a logarithmic number of times, and memory stays a small multiple of the final table.
_MERGE_RATIO = 3


class _State(NamedTuple):
    """Everything counted so far. It is replaced in one step, so an update is all or nothing."""

    tables: tuple[LabelledTable, ...] = ()
    buffers: tuple[Array, Array] | None = None
    buffered: int = 0
    input_total: int | float = 0
    had_points: bool = False


class Accumulator:
    """Build one table from batches, with the result of a single call on all the points.

    It can be pickled, and shared between threads.
    """

    @documents_options
    def __init__(self, **options: Unpack[TableOptions]) -> None:
        """Start with no points. Weights go to `update`.

        {table_options}

        Examples
        --------
        >>> import clustermetrics as cm
        >>> counter = cm.Accumulator()
        >>> counter.update([0, 0, 1, 1], [0, 0, 1, 1])
        >>> counter.update([0, 0, 2, 2], [1, 1, 2, 2])
        >>> counter.table().scores("acc")
        {'acc': 0.75}
        """
        self._rules = parse_rules(options, TableOptions)
        self._threads = parse_threads(options.get("n_threads"))
        self._state = _State()
        self._lock = threading.Lock()

    def update(
        self, labels_true: Labels, labels_pred: Labels, *, sample_weight: Any = None
    ) -> None:
        """Add a batch, in any form that `contingency` takes.

        The cost follows the size of the batch, on average over the batches. A batch that is
        refused or interrupted leaves the accumulator as it was.
        """
        if is_lazy(labels_true, labels_pred, sample_weight):
            table, had_points = count_any(
                labels_true, labels_pred, sample_weight, self._rules, self._threads, images=True
            )
        else:
            points = read_points(
                labels_true, labels_pred, sample_weight, self._threads, images=True
            )
            with self._lock:
                # After fractional weights, noise in a batch is a reason to refuse it.
                if _can_wait(points) and isinstance(self._state.input_total, int):
                    self._buffer(points.true.keys, points.pred.keys)
                    return
            table = count_labelled(points, self._rules, self._threads)
            had_points = points.true.keys.size > 0
        with self._lock:
            if isinstance(table.input_total, float):
                self._flush()
            state = self._state
            require_addable([*state.tables, table])
            self._state = state._replace(
                input_total=add_totals([state.input_total, table.input_total]),
                tables=self._stacked(state.tables, table),
                had_points=state.had_points or had_points,
            )

    def table(self) -> Contingency:
        """Return the table of all batches so far. More batches may follow."""
        table = self._merged()
        require_points(table.core, self._rules, had_points=self._state.had_points)
        return wrap(table, self._threads)

    def _merged(self) -> LabelledTable:
        with self._lock:
            state = self._state
            tables = list(state.tables)
            if state.buffered or not tables:
                tables.append(self._count_buffered())
            table = add_tables(tables, self._threads)
            self._state = state._replace(tables=(table,), buffers=None, buffered=0)
        return table

    def _buffer(self, true: Array, pred: Array) -> None:
        state = self._state
        input_total = add_totals([state.input_total, true.size])
        buffers = state.buffers
        if buffers and (buffers[0].dtype, buffers[1].dtype) != (true.dtype, pred.dtype):
            buffers = None
        if state.buffered and (buffers is None or state.buffered + true.size > _BUFFER_POINTS):
            self._flush()
            state = self._state
        end = state.buffered + true.size
        if buffers is None or len(buffers[0]) < end:
            capacity = min(_BUFFER_POINTS, 16 * end)
            grown = np.empty(capacity, true.dtype), np.empty(capacity, pred.dtype)
            for new, old in zip(grown, buffers or (), strict=False):
                new[: state.buffered] = old[: state.buffered]
            buffers = grown
        for buffer, labels in zip(buffers, (true, pred), strict=True):
            buffer[state.buffered : end].reshape(labels.shape)[...] = labels
        self._state = _State(state.tables, buffers, end, input_total, True)

    def _flush(self) -> None:
        """Empty the buffers into a table. The state holds the same points before and after."""
        if self._state.buffered:
            tables = self._stacked(self._state.tables, self._count_buffered())
            self._state = self._state._replace(tables=tables, buffered=0)

    def _count_buffered(self) -> LabelledTable:
        true, pred = self._state.buffers or (np.zeros(0, int), np.zeros(0, int))
        filled = slice(self._state.buffered)
        points = read_points(true[filled], pred[filled], None, self._threads, images=False)
        return count_labelled(points, self._rules, self._threads)

    def _stacked(
        self, tables: tuple[LabelledTable, ...], newest: LabelledTable
    ) -> tuple[LabelledTable, ...]:
        newer, start = _size(newest), len(tables)
        for position in reversed(range(len(tables))):
            if newer >= _MERGE_RATIO * _size(tables[position]):
                start = position
            newer += _size(tables[position])
        return (*tables[:start], add_tables([*tables[start:], newest], self._threads))

    def __getstate__(self) -> dict[str, Any]:
        table = wrap(self._merged())
        return {"table": table, "had_points": self._state.had_points, "threads": self._threads}

    def __setstate__(self, state: dict[str, Any]) -> None:
        table = state["table"]._table
        self._rules, self._threads, self._lock = table.rules, state["threads"], threading.Lock()
        self._state = _State((table,), None, 0, table.input_total, state["had_points"])

    def __repr__(self) -> str:
        return f"Accumulator: total {self._state.input_total:,} so far"


def _can_wait(points: Points) -> bool:
    """Whether a batch is small, and nothing about it could be refused later."""
    return (
        points.weights is None
        and points.true.keys_are_labels
        and points.pred.keys_are_labels
        and 0 < points.true.keys.size <= _BUFFER_POINTS // 2
    )


def _size(table: LabelledTable) -> int:
    return table.core.n_cells + table.core.n_rows + 1
