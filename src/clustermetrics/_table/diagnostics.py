"""The classes that were split worst, and the clusters that merge most."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._scoring.errors import InvalidParameterError
from .._scoring.table import Table
from .._scoring.types import Array
from .._scoring.values import python_labels


# Stored pickles name this module, so the class must stay importable from it.
class Mistake(NamedTuple):
    """A class that was split, or a cluster that merges classes.

    `Contingency.worst_splits` and `Contingency.worst_merges` return these named tuples. The parts
    of a class are the clusters that hold its points, and the parts of a cluster are its classes.

    Parameters
    ----------
    label : label
        The label of the class or the cluster.
    size : int or float
        The number of its points, or their weight.
    pairs : int or float
        The number of pairs of its points that lie in different parts.
    n_parts : int
        The number of its parts.
    parts : tuple of (label, count)
        Its largest parts, the largest first, each with the points that it holds.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> cm.contingency(["a", "a"], [1, 2]).worst_splits()
    [Mistake(label='a', size=2, pairs=1, n_parts=2, parts=((1, 1), (2, 1)))]
    """

    label: Any
    size: int | float
    pairs: int | float
    n_parts: int
    parts: tuple[tuple[Any, int | float], ...]


def worst(table: Table, n: int, max_parts: int, *, by_class: bool) -> list[Mistake]:
    for name, value in (("n", n), ("max_parts", max_parts)):
        if not isinstance(value, numbers.Integral) or value < 0:
            raise InvalidParameterError(f"{name} must be an integer, 0 or more, not {value!r}.")
    core = table.core
    spread = _core.spread(core, table.options.threads, by_class)
    ranked = _largest(spread.lost_pairs, min(n, int(np.count_nonzero(spread.lost_pairs))))
    sizes = core.row_sums if by_class else core.column_sums
    labels = python_labels((table.true_labels if by_class else table.pred_labels)[ranked])
    part_labels = table.pred_labels if by_class else table.true_labels
    cells_of = _cells_of_rows if by_class else _cells_of_columns
    mistakes = []
    for group, label, (counts, others) in zip(ranked, labels, cells_of(core, ranked), strict=True):
        order = np.argsort(-counts, kind="stable")
        size, n_parts = sizes[group].item(), int(spread.parts[group])
        part_sizes = counts[order].tolist()
        singletons = n_parts - len(part_sizes)
        # In Python's integers, since the floats above serve only to rank.
        twice = sum(part * (size - part) for part in part_sizes) + singletons * (size - 1)
        names = python_labels(part_labels[others[order[:max_parts]]])
        parts = list(zip(names, part_sizes, strict=False))
        parts += [(table.options.noise, 1)] * min(singletons, max_parts - len(parts))
        pairs = twice // 2 if isinstance(twice, int) else twice / 2
        mistakes.append(Mistake(label, size, pairs, n_parts, tuple(parts)))
    return mistakes


def _largest(costs: Array, count: int) -> Array:
    """Their places, in descending order of cost and then by place."""
    near = np.flatnonzero(costs >= np.partition(costs, -count)[-count]) if count else np.arange(0)
    return near[np.argsort(-costs[near], kind="stable")[:count]]


def _cells_of_rows(core: _core.Table, rows: Array) -> Iterator[tuple[Array, Array]]:
    """For each row in turn, its counts and their columns."""
    counts, columns = core.counts, core.columns
    for start, end in zip(core.row_start[rows], core.row_start[rows + 1], strict=True):
        yield counts[start:end], columns[start:end]


def _cells_of_columns(core: _core.Table, columns: Array) -> Iterator[tuple[Array, Array]]:
    places = _core.locate(core.columns, columns, 0)
    cells = np.flatnonzero(places >= 0)
    cells = cells[np.argsort(places[cells], kind="stable")]
    counts, rows = core.counts[cells], np.searchsorted(core.row_start, cells, "right") - 1
    for start, end in itertools.pairwise(np.searchsorted(places[cells], range(len(columns) + 1))):
        yield counts[start:end], rows[start:end]
