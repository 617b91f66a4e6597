"""The classes that were split worst, and the clusters that merge most."""

from __future__ import annotations

import numbers
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import InvalidParameterError
from .._base.types import Array
from .._labels.distinct import python_labels
from .labelled import LabelledTable, cell_rows


# Stored pickles name this module, so the class must stay importable from it.
class Mistake(NamedTuple):
    """A class that was split, or a cluster that merges classes.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> cm.contingency(["a", "a"], [1, 2]).worst_splits()
    [Mistake(label='a', size=2, pairs=1, n_parts=2, parts=((1, 1), (2, 1)))]
    """

    label: Any
    size: int | float
    pairs: int | float  # pairs of its points that lie in different parts
    n_parts: int
    parts: tuple[tuple[Any, int | float], ...]  # the largest, as (label, count)


def worst_splits(table: LabelledTable, n: int, max_parts: int) -> list[Mistake]:
    core = table.core
    groups = _Groups(table.true_labels, core.row_sums, cell_rows(core), core.singletons)
    return _worst(table, groups, table.pred_labels, core.columns, n, max_parts)


def worst_merges(table: LabelledTable, n: int, max_parts: int) -> list[Mistake]:
    core = table.core
    groups = _Groups(table.pred_labels, core.column_sums, core.columns, np.zeros(0))
    return _worst(table, groups, table.true_labels, cell_rows(core), n, max_parts)


class _Groups(NamedTuple):
    """The rows of a table, or its columns."""

    labels: Array
    sizes: Array
    of_cell: Array
    singletons: Array


def _worst(
    table: LabelledTable,
    groups: _Groups,
    part_labels: Array,
    part_of_cell: Array,
    n: int,
    max_parts: int,
) -> list[Mistake]:
    for name, value in (("n", n), ("max_parts", max_parts)):
        if not isinstance(value, numbers.Integral) or value < 0:
            raise InvalidParameterError(f"{name} must be an integer, 0 or more, not {value!r}.")
    counts = table.core.counts
    outside = groups.sizes[groups.of_cell] - counts
    costs: Array = np.bincount(groups.of_cell, counts * outside.astype(float), len(groups.sizes))
    if len(groups.singletons):
        costs = costs + groups.singletons * (groups.sizes - 1.0)
    ranked = np.argsort(-costs, kind="stable")[: min(n, np.count_nonzero(costs))]

    cells = np.flatnonzero(np.isin(groups.of_cell, ranked))
    cells = cells[np.lexsort((-counts[cells], groups.of_cell[cells]))]
    starts, ends = np.searchsorted(groups.of_cell[cells], [ranked, ranked + 1])
    mistakes = []
    for group, label, start, end in zip(
        ranked, python_labels(groups.labels[ranked]), starts, ends, strict=True
    ):
        own = cells[start:end]
        size, sizes = groups.sizes[group].item(), counts[own].tolist()
        singletons = int(groups.singletons[group]) if len(groups.singletons) else 0
        # In Python's integers, since the floats above serve only to rank.
        twice = sum(part * (size - part) for part in sizes) + singletons * (size - 1)
        names = python_labels(part_labels[part_of_cell[own[:max_parts]]])
        parts = list(zip(names, sizes, strict=False))
        parts += [(table.rules.noise, 1)] * min(singletons, max_parts - len(parts))
        pairs = twice // 2 if isinstance(twice, int) else twice / 2
        mistakes.append(Mistake(label, size, pairs, len(own) + singletons, tuple(parts)))
    return mistakes
