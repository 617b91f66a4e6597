"""The order in which a table's classes and clusters are drawn."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from .._scoring.table import Table, cell_rows
from .._scoring.types import Array
from .exports import labels_with_noise


class OrderedTable(NamedTuple):
    """Cells and labels by their places in the picture."""

    rows: Array
    columns: Array
    counts: Array
    is_matched: Array  # for each cell
    true_labels: Array
    pred_labels: Array


def ordered(table: Table, *, by_size: bool) -> OrderedTable:
    """Matched clusters follow their classes, which come by size of the match, or else by label."""
    core, pred_labels = table.core, table.pred_labels
    rows, columns, counts = cell_rows(core), core.columns, core.counts
    is_matched = _core.match(core, table.options.threads).columns[rows] == columns
    if core.singleton_total:  # they share a last column, which is no cluster and so no match
        pred_labels, noisy = labels_with_noise(table), np.flatnonzero(core.singletons)
        rows = np.append(rows, noisy)
        columns = np.append(columns, np.full(len(noisy), core.n_columns))
        counts = np.append(counts, core.singletons[noisy])
        is_matched = np.append(is_matched, np.zeros(len(noisy), bool))

    pairs = np.flatnonzero(is_matched)
    if by_size:
        pairs = pairs[np.argsort(-counts[pairs], kind="stable")]
    row_rank = np.full(core.n_rows, len(pairs))
    column_rank = np.full(len(pred_labels), len(pairs))
    row_rank[rows[pairs]] = column_rank[columns[pairs]] = np.arange(len(pairs))
    column_rank[core.n_columns :] += 1

    ascending = np.argsort(counts, kind="stable")
    row_order = np.arange(core.n_rows)
    if by_size:
        row_order = _order(row_rank, rows[ascending], column_rank[columns[ascending]])
    rows = np.argsort(row_order)[rows]
    column_order = _order(column_rank, columns[ascending], rows[ascending])
    return OrderedTable(
        rows,
        np.argsort(column_order)[columns],
        counts,
        is_matched,
        table.true_labels[row_order],
        pred_labels[column_order],
    )


def _order(rank: Array, owners: Array, partner_ranks: Array) -> Array:
    """By rank, then by the rank of the partner in the largest cell. Cells come smallest first."""
    largest = np.zeros(len(rank), np.intp)
    np.maximum.at(largest, owners, np.arange(len(owners)))
    return np.lexsort((partner_ranks[largest], rank))
