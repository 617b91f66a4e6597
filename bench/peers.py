"""Other ways to the same answers, each in the fastest form we found.

A peer takes the input, converts it to what its library prefers, and returns the job to time.
"""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import Any

import genieclust
import igraph
import lap
import numba
import numpy as np
import pandas as pd
from ortools.graph.python import linear_sum_assignment as ortools
from scipy import optimize, sparse
from scipy.sparse import csgraph
from skimage.metrics import contingency_table
from sklearn import metrics

from .timing import Job

Array = np.ndarray


def sklearn_ari(true: Array, pred: Array) -> Job:
    return lambda: metrics.adjusted_rand_score(true, pred)


def sklearn_nmi(true: Any, pred: Any) -> Job:
    return lambda: metrics.normalized_mutual_info_score(true, pred)


def sklearn_ami(true: Array, pred: Array) -> Job:
    return lambda: metrics.adjusted_mutual_info_score(true, pred)


def _from_zero(labels: Array) -> Array:
    """Peers that index by label need small ones. Where that takes work, it is timed."""
    is_small = labels.min() >= 0 and labels.max() < len(labels)
    return labels if is_small else pd.factorize(labels)[0]


def _on_codes(ari: Any, convert: Any = np.asarray) -> Any:
    def prepare(true: Array, pred: Array) -> Job:
        if _from_zero(true) is true and _from_zero(pred) is pred:
            ready = convert(true), convert(pred)
            return lambda: ari(*ready)
        return lambda: ari(convert(_from_zero(true)), convert(_from_zero(pred)))

    return prepare


def _ari_of_counts(cells: Array, rows: Array, columns: Array) -> float:
    n = int(rows.sum())
    both, true, pred = (int(x @ x) - n for x in (cells, rows, columns))
    chance = true * pred / (n * (n - 1))
    return (both - chance) / ((true + pred) / 2 - chance)


def _bincount(true: Array, pred: Array) -> float:
    shape = (true.max() + 1, pred.max() + 1)
    table = np.bincount(true * shape[1] + pred, minlength=shape[0] * shape[1]).reshape(shape)
    return _ari_of_counts(table.ravel(), table.sum(axis=1), table.sum(axis=0))


@numba.njit(cache=False)
def _count_by_loop(true: Array, pred: Array, table: Array) -> None:
    for point in range(len(true)):
        table[true[point], pred[point]] += 1


def _numba(true: Array, pred: Array) -> Job:
    """It is told the number of clusters, and compiled beforehand."""
    is_small = _from_zero(true) is true and _from_zero(pred) is pred
    shape = [_from_zero(side).max() + 1 for side in (true, pred)]

    def ari() -> float:
        table = np.zeros(shape, np.int32)
        _count_by_loop(*((true, pred) if is_small else map(_from_zero, (true, pred))), table)
        return _ari_of_counts(table.ravel().astype(np.int64), table.sum(axis=1), table.sum(axis=0))

    _count_by_loop(true[:0], pred[:0], np.zeros((1, 1), np.int32))
    return ari


def _sort(true: Array, pred: Array) -> float:
    keys = true * (pred.max() + 1) + pred
    keys.sort()
    cells = np.diff(np.flatnonzero(keys[1:] != keys[:-1]), prepend=-1, append=len(keys) - 1)
    return _ari_of_counts(cells, np.bincount(true), np.bincount(pred))


def _skimage(true: Array, pred: Array) -> float:
    table = contingency_table(true, pred, sparse_type="array").astype(np.int64)
    return _ari_of_counts(table.data, table.sum(axis=1), table.sum(axis=0))


ARI = {
    "genieclust": _on_codes(
        genieclust.compare_partitions.adjusted_rand_score, lambda x: x.astype(np.intp, copy=False)
    ),
    "igraph": _on_codes(
        lambda true, pred: igraph.compare_communities(true, pred, "adjusted_rand"), Array.tolist
    ),
    "scikit-image": _on_codes(_skimage),
    "np.bincount": _on_codes(_bincount),
    "numba": _numba,
    "np.sort": _on_codes(_sort),
}


def _matched(table: sparse.csr_array, rows: Array, columns: Array) -> int:
    real = (rows < table.shape[0]) & (columns < table.shape[1])
    return int(table[rows[real], columns[real]].sum())


def _costs(table: sparse.csr_array, *, square: bool) -> sparse.csr_array:
    """Positive costs whose cheapest full matching holds the table's best partial one.

    Each row gets a column of its own to stay out in. For solvers of square problems, so does each
    column, and the transposed cells pair up what is left.
    """
    top = table.max() + 1
    cells, mirror = table.astype(float), table.T.astype(float)
    cells.data, mirror.data = top - cells.data, np.full(table.nnz, float(top))
    spare_columns, spare_rows = (top * sparse.eye_array(size) for size in table.shape)
    blocks = [[cells, spare_columns], [spare_rows, mirror]][: 1 + square]
    return sparse.block_array(blocks, format="csr").sorted_indices()


def _scipy_dense(table: sparse.csr_array) -> Job:
    costs = (-table.astype(float)).toarray()
    return lambda: _matched(table, *optimize.linear_sum_assignment(costs))


def _scipy_sparse(table: sparse.csr_array) -> Job:
    costs = _costs(table, square=False)
    return lambda: _matched(table, *csgraph.min_weight_full_bipartite_matching(costs))


def _lapx(table: sparse.csr_array) -> Job:
    if table.shape[0] == table.shape[1] and 10 * table.nnz > table.shape[0] ** 2:
        dense = (-table.astype(float)).toarray()
        return lambda: _matched(table, np.arange(len(dense)), lap.lapjv(dense)[1])
    costs = _costs(table, square=True)
    rows = np.arange(costs.shape[0])
    return lambda: _matched(
        table, rows, lap.lapmod(len(rows), costs.data, costs.indptr, costs.indices)[1]
    )


def _ortools(table: sparse.csr_array) -> Job:
    costs = _costs(table, square=True).tocoo().astype(np.int64)

    def solve() -> int:
        solver = ortools.SimpleLinearSumAssignment()
        solver.add_arcs_with_cost(costs.row, costs.col, costs.data)
        if solver.solve() != solver.OPTIMAL:
            raise RuntimeError("OR-Tools found no optimum")
        return costs.shape[0] * int(table.max() + 1) - solver.optimal_cost()

    return solve


MATCHING = {
    "SciPy dense": _scipy_dense,
    "SciPy sparse": _scipy_sparse,
    "lapx": _lapx,
    "OR-Tools": _ortools,
}


def stardist_matches(true: Array, pred: Array, thresholds: list[float]) -> Job:
    """Its package needs TensorFlow to import, but this one module of it does not."""
    folder = importlib.util.find_spec("stardist").submodule_search_locations[0]
    spec = importlib.util.spec_from_file_location("stardist_matching", Path(folder, "matching.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return lambda: [found.tp for found in module.matching(true, pred, thresholds)]
