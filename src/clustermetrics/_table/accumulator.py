"""Counting batch by batch."""

from __future__ import annotations

import copy
import os
import threading
import weakref
from typing import Any, NamedTuple

import numpy as np

from .._inputs.join import Aligned
from .._inputs.tabulate import count_points, inputs_of, pair_up
from .._scoring.checks import check_table
from .._scoring.count import count
from .._scoring.labels import from_array
from .._scoring.options import MissingRule, NoiseRule, check_options
from .._scoring.table import (
    Table,
    add_tables,
    add_totals,
    push_table,
    require_addable,
    require_equal_rules,
)
from .._scoring.types import Array
from .._support.docstrings import documented
from .._support.migrations import migrate_accumulator
from .._support.pickling import PickledByPublicName
from .._support.types import LabelsLike
from .contingency import Contingency, contingency_of

# Small batches of integers are copied here and counted together, since a table of a few thousand
# points costs far more for each point than one of millions.
_BUFFER_POINTS = 2**21


class _State(NamedTuple):
    """Everything counted so far. It is replaced in one step, so an update is all or nothing."""

    tables: tuple[Table, ...] = ()
    buffers: tuple[Array, Array] | None = None
    buffered: int = 0
    input_total: int | float = 0


@documented
class Accumulator(PickledByPublicName):
    """Build one table from batches, with the result of a single call on all the points.

    You can pickle an accumulator, and share it between threads. You can also add accumulators that
    have equal options, with ``+`` or `sum`, so each process of a distributed job can keep its own.

    Parameters
    ----------
    {options}

    Examples
    --------
    >>> import clustermetrics as cm
    >>> counter = cm.Accumulator()
    >>> counter.update([0, 0, 1, 1], [0, 0, 1, 1])
    >>> counter.update([0, 0, 2, 2], [1, 1, 2, 2])
    >>> counter.table().scores("acc")
    {'acc': 0.75}
    """

    def __init__(
        self,
        *,
        ignore: Any = None,
        noise: Any = None,
        noise_as: NoiseRule = "singletons",
        missing: MissingRule = "raise",
        n_threads: int | None = None,
    ) -> None:
        self._options = check_options(ignore, noise, noise_as, missing, n_threads)
        self._state = _State()
        self._new_lock()

    @documented
    def update(
        self, labels_true: LabelsLike, labels_pred: LabelsLike, *, sample_weight: Any = None
    ) -> None:
        """Add a batch of points.

        On average, the time taken depends on the size of the batch and not on the points so far. A
        batch that is refused or interrupted leaves the accumulator as it was.

        Parameters
        ----------
        {labels_or_images}
        {sample_weight}

        Examples
        --------
        >>> import clustermetrics as cm
        >>> counter = cm.Accumulator()
        >>> counter.update(["a", "b"], [1, 2], sample_weight=[3, 4])
        >>> counter
        Accumulator: total 7 so far
        """
        points = pair_up(
            inputs_of(labels_true, labels_pred, sample_weight, self._options), self._options
        )
        if isinstance(points, Aligned) and _can_wait(points):
            with self._lock:
                # After fractional weights, noise in a batch is a reason to refuse it.
                if isinstance(self._state.input_total, int):
                    self._buffer(*(side.keys for side in points.labelings))
                    return
        self._add(count_points(points, self._options))

    def _add(self, table: Table) -> None:
        with self._lock:
            if isinstance(table.input_total, float):
                self._flush()
            state = self._state
            require_addable([*state.tables, table])
            self._state = state._replace(
                input_total=add_totals([state.input_total, table.input_total]),
                tables=push_table(state.tables, table),
            )

    def table(self) -> Contingency:
        """Return the table of all batches so far.

        Returns
        -------
        Contingency
            The table. More batches can follow, and they do not change it.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> counter = cm.Accumulator()
        >>> counter.update(["a", "a", "b"], [1, 1, 2])
        >>> counter.table().to_numpy().tolist()
        [[2, 0], [0, 1]]
        """
        table = self._merged()
        check_table(table, "labels_true", "labels_pred")
        return contingency_of(table)

    def __iadd__(self, other: Accumulator) -> Accumulator:
        if not isinstance(other, Accumulator):
            return NotImplemented
        table = other._merged()
        require_equal_rules(self._options, table.options)
        self._add(table)
        return self

    def __add__(self, other: Accumulator) -> Accumulator:
        return copy.copy(self).__iadd__(other)

    def __radd__(self, other: int) -> Accumulator:
        """Let `sum` start from 0."""
        return copy.copy(self) if isinstance(other, int) and other == 0 else NotImplemented

    def _new_lock(self) -> None:
        self._lock = threading.Lock()
        _LIVING[id(self)] = self

    def _merged(self) -> Table:
        with self._lock:
            state = self._state
            tables = list(state.tables)
            if state.buffered or not tables:
                tables.append(self._count_buffered())
            table = add_tables(tables)._replace(options=self._options)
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
        self._state = _State(state.tables, buffers, end, input_total)

    def _flush(self) -> None:
        """Empty the buffers into a table. The state holds the same points before and after."""
        if self._state.buffered:
            tables = push_table(self._state.tables, self._count_buffered())
            self._state = self._state._replace(tables=tables, buffered=0)

    def _count_buffered(self) -> Table:
        true, pred = self._state.buffers or (np.zeros(0, np.int64), np.zeros(0, np.int64))
        filled = slice(self._state.buffered)
        sides = from_array(true[filled], "labels_true"), from_array(pred[filled], "labels_pred")
        return count(*sides, None, self._options)

    def __getstate__(self) -> dict[str, Any]:
        table, threads = self._merged(), self._options.threads
        return {
            "table": contingency_of(table),
            "input_points": table.input_points,
            "threads": threads,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        table = state["table"]._table
        input_points = migrate_accumulator(state, table.input_total)["input_points"]
        self._options = table.options._replace(threads=state["threads"])
        self._new_lock()
        table = table._replace(options=self._options, input_points=input_points)
        self._state = _State((table,), None, 0, table.input_total)

    def __repr__(self) -> str:
        return f"Accumulator: total {self._state.input_total:,} so far"


def _unlock_after_fork() -> None:
    """The thread that held a lock does not exist in the child. The state is whole at any time."""
    for accumulator in list(_LIVING.values()):
        accumulator._new_lock()


_LIVING: weakref.WeakValueDictionary[int, Accumulator] = weakref.WeakValueDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)


def _can_wait(points: Aligned) -> bool:
    """Whether a batch is small, and nothing about it could be refused later."""
    true, pred = points.labelings
    are_plain = true.keys_are_labels and pred.keys_are_labels
    return are_plain and points.weights is None and 0 < true.keys.size <= _BUFFER_POINTS // 2
