"""Sums for a pair whose true side has noise too. A table keeps singletons only on the other side.

Each true noise point becomes a row of its own, and one of weight w becomes w rows. Where those
would be too many, the sums are mended in closed form instead.
"""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _core
from .._scoring.sums import Sums
from .._scoring.table import cell_rows
from .._scoring.types import Array

MAX_NOISE_ROWS = 2**28
# Up to here listing the rows takes no longer than the closed form would.
_FEW_NOISE_ROWS = 2**16
_OF_MENDED_SUMS = frozenset(
    {"ari", "ri", "fmi", "afmi", "pair_precision", "pair_recall", "pair_f1", "pair_jaccard"}
    | {"nmi", "mi", "homogeneity", "completeness", "v_measure", "vi", "vi_split", "vi_merge"}
    | {"acc", "purity", "inverse_purity"}
)


def sums_with_noise(
    true: Array, pred: Array, weights: Array | None, metric: str, threads: int, average_method: str
) -> Sums:
    """Both sides hold codes, DROPPED or SINGLETONS."""
    table = _core.count(true, pred, weights, threads)
    if min(table.row_labels[:1], default=0) >= 0 <= min(table.column_labels[:1], default=0):
        return Sums(table, threads, average_method)
    rows, columns = table.row_labels[cell_rows(table)], table.column_labels[table.columns]
    kept = (rows != _core.DROPPED) & (columns != _core.DROPPED)
    rows, columns, counts = rows[kept], columns[kept], table.counts[kept]
    is_noise = rows == _core.SINGLETONS
    if (counts % 1).any() and (is_noise.any() or (columns == _core.SINGLETONS).any()):
        raise ValueError(
            'Noise singletons need whole weights, but these are fractional. Pass noise_as="drop".'
        )
    noise = int(counts[is_noise].sum())
    if noise > _FEW_NOISE_ROWS and metric in _OF_MENDED_SUMS:
        return _mended(rows, columns, counts.astype(np.int64), threads, average_method)
    if noise > MAX_NOISE_ROWS:
        raise ValueError(
            f"The noise of a run weighs {noise:,}, and for {metric} the limit is "
            f'{MAX_NOISE_ROWS:,}. Pass noise_as="drop", or choose a metric such as ari or nmi.'
        )
    repeats = np.where(is_noise, counts, 1).astype(np.int64)
    counts = np.where(is_noise, 1, counts).repeat(repeats)
    table = _table_of(rows.repeat(repeats), columns.repeat(repeats), counts, threads)
    return Sums(table, threads, average_method)


def _table_of(rows: Array, columns: Array, counts: Array, threads: int) -> _core.Table:
    """Each noise cell gets a row of its own, and the noise column becomes singletons."""
    new_rows = np.arange(1, len(rows) + 1, dtype=np.int64) + rows.max(initial=0)
    rows = np.where(rows < 0, new_rows, rows)
    table = _core.count(rows, columns, counts, threads)
    places = np.arange(table.n_rows, dtype=np.int32), table.column_labels.astype(np.int32)
    return _core.regroup([(table, *places)], threads)


def _mended(rows: Array, columns: Array, counts: Array, threads: int, average_method: str) -> Sums:
    """Starts from a table in which the noise of each cluster is one class."""
    table, is_noise = _table_of(rows, columns, counts, threads), rows < 0
    shared = counts[is_noise & (columns >= 0)].tolist()  # noise that the other side clusters
    alone, total = int(counts[is_noise & (columns < 0)].sum()), table.total
    clean = _table_of(rows[~is_noise], columns[~is_noise], counts[~is_noise], threads)
    # One point of each such class is all that a matching or a column's maximum can use.
    kept = ~is_noise | (columns >= 0)
    capped = _table_of(rows[kept], columns[kept], np.where(is_noise, 1, counts)[kept], threads)

    pairs, of_clean = _core.pair_counts(table, threads), _core.pair_counts(clean, threads)
    h, shattering = _core.entropies(table, threads), _log_sum(shared) / total
    matching = _log_sum([alone]) / total  # noise on both sides, where the singletons agree
    true, merge = h.true + shattering + matching, h.merge + shattering
    split = _core.entropies(clean, threads).split * clean.total / total if clean.total else 0.0
    known: dict[object, Any] = {
        _core.pair_counts: SimpleNamespace(
            both=of_clean.both, true=of_clean.true, pred=pairs.pred, all=pairs.all
        ),
        _core.entropies: SimpleNamespace(
            true=true, pred=h.pred, merge=merge, split=split, mutual=h.mutual + matching
        ),
        _core.sum_of_row_maxima: _core.sum_of_row_maxima(clean, threads) + total - clean.total,
        _core.sum_of_column_maxima: _core.sum_of_column_maxima(capped, threads) + alone,
        _core.match: SimpleNamespace(total=_core.match(capped, threads).total + alone),
    }
    return Sums(table, threads, average_method, known)


def _log_sum(sizes: list[int]) -> float:
    return math.fsum(size * math.log(size) for size in sizes if size)
