"""The silhouette's mean distances, where X is the matrix of all distances."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._inputs.vectors import matrix_of
from .._scoring.types import Array
from .blocks import Block
from .matrix import Matrix
from .points import Means
from .sums import concatenated, means_of_sums, require_distances

_PROBED_ROWS = 32
_ENTRIES_IN_CACHE = 2**16


def require_square(X: Any) -> None:
    shape = tuple(matrix_of(X, "X").shape)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"Precomputed distances must be a square matrix, but X has shape {shape}. If they are "
            "condensed, pass scipy.spatial.distance.squareform(X)."
        )


def means_from_matrix(matrix: Matrix, codes: Array, sizes: Array) -> Means:
    _refuse_partial_matrix(matrix)
    # As scikit-learn has it.
    slack = 100 * float(np.finfo(matrix.given).eps) if matrix.given.kind == "f" else 0
    return concatenated(matrix.map(_means_in_block, None, codes, sizes, slack))


def _refuse_partial_matrix(matrix: Matrix) -> None:
    """Two points at distance 0 have like rows. In a graph or a triangle, 0 means absent instead."""
    size = matrix.shape[0]
    rows = np.unique(np.linspace(0, size - 1, min(size, _PROBED_ROWS)).astype(np.int64))
    probes = matrix.take(rows).astype(np.float64)
    has_twins = np.count_nonzero(probes == 0, axis=1) > 1
    if not has_twins.any() or not (probes > 0).any():
        return
    # Not every distance obeys the triangle inequality, so a stored 0 needs a wide gap to be odd.
    usual = np.median(probes[probes > 0])
    least_gap = usual * (1e-3 if matrix.is_sparse else 0.25)
    odd_pairs = []
    for row, ours in zip(rows[has_twins], probes[has_twins], strict=True):
        twins = np.setdiff1d(np.flatnonzero(ours == 0), row, assume_unique=True)
        twin = twins[len(twins) // 2 :][:1]  # which stands for them all
        theirs = matrix.take(twin)[0]
        gaps = np.abs(ours - theirs)
        if not matrix.is_sparse:
            gaps = gaps[(ours == 0) != (theirs == 0)]
        if gaps.max(initial=0) > least_gap:
            odd_pairs.append((row, twin[0]))
    if 4 * len(odd_pairs) > len(rows):
        raise ValueError(
            "X has the distance 0 between rows {} and {}, which are not alike, so distances seem "
            "to be absent. For a graph of neighbours, pass the coordinates instead. For one "
            "triangle, pass the symmetric X + X.T. If the distances are right, add a tiny number "
            "such as 1e-30 to all that are off the diagonal.".format(*odd_pairs[0])
        )


def _means_in_block(
    block: Block, _: None, __: int, codes: Array, sizes: Array, slack: float
) -> Means:
    if (np.abs(block.values.diagonal(block.rows.start), dtype=float) > slack).any():
        raise ValueError(
            "The precomputed distance matrix contains non-zero elements on the diagonal. Use "
            "np.fill_diagonal(X, 0). If it holds similarities, turn them into distances."
        )
    found, step = [], max(1, _ENTRIES_IN_CACHE // len(codes))
    columns, left_out = np.arange(len(codes)), np.flatnonzero(codes < 0)
    for start in range(0, len(block.values), step):
        distances = block.values[start : start + step].astype(np.float64)
        rows = block.rows.start + start + np.arange(len(distances))
        if block.extent.largest > 2.0**990:  # so that no sum overflows
            distances *= 2.0**-32
        distances[:, left_out] = 0
        require_distances(distances, rows, columns)
        sums = np.zeros((len(rows), len(sizes)))
        _core.add_by_cluster(distances, codes, sums)
        found.append(means_of_sums(sums, codes[rows], sizes))
    return concatenated(found)
