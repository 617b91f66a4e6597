"""The silhouette of each point, under any distance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from .._scoring.types import Array
from . import digits, other_distances
from .clusters import SparseClusters, clusters_of
from .labeling import Labeling
from .points import Means, OnProgress
from .precomputed import means_from_matrix
from .progress import progress_bar
from .request import Request

# Up to so many points, measuring all pairs is quicker than finding out which to skip.
_FEW_POINTS = 256
# So few points gain nothing from float32. In float64 they give the digits of sparse X.
_POINTS_PER_VECTOR = 16


class Silhouettes(NamedTuple):
    scores: Array  # NaN for a point that is left out
    neighbours: Array  # the code of the nearest other cluster


def silhouettes_of(labeling: Labeling, request: Request, rows: Array | None = None) -> Silhouettes:
    """Exactly, for these rows, which ascend, or for all."""
    if rows is None and request.needs_pairs:
        labeling = labeling.in_memory()
    if labeling.size <= _POINTS_PER_VECTOR and labeling.matrix.in_float:
        labeling = labeling.on(labeling.matrix.in_double())
    with progress_bar("silhouette", wanted=request.progress) as report:
        means, scale = _mean_distances(labeling, request, rows, report)
    longer = _longer_means(means, labeling, rows)
    if request.is_of_differences and request.distance not in ("seuclidean", "mahalanobis"):
        shortest = digits.least(longer) ** (0.5 if request.distance == "sqeuclidean" else 1)
        if digits.needs_double(labeling.matrix, shortest):
            return silhouettes_of(labeling.on(labeling.matrix.in_double()), request, rows)
        digits.require_digits(labeling.matrix.shifted, shortest, scale)
    elif request.distance == "cosine":
        digits.require_angles(labeling.matrix, longer)
        longer[longer <= digits.PARALLEL] = 0
    return Silhouettes(_from_means(means, longer), means.neighbours)


def silhouettes_by_root_mean_squares(labeling: Labeling) -> Array:
    """Close to the Euclidean ones, and in need of no pairs."""
    means = labeling.clusters.mean_squares()
    for squares in (means.own, means.nearest):
        np.sqrt(squares, out=squares)
    return _from_means(means, _longer_means(means, labeling, None))


def _mean_distances(
    labeling: Labeling, request: Request, rows: Array | None, report: OnProgress
) -> tuple[Means, float]:
    """With the factor on the coordinates."""
    matrix = labeling.matrix.shifted if request.is_of_differences else labeling.matrix
    codes, count, threads = labeling.codes, labeling.count, matrix.threads
    compiled = None if request.keywords else request.distance
    if compiled == "precomputed":
        return means_from_matrix(matrix, codes, labeling.sizes), 1
    if compiled == "cosine":
        return clusters_of(matrix, codes, count, unit=True).mean_squares(), 1
    if compiled == "sqeuclidean":
        return labeling.clusters.mean_squares(), labeling.clusters.scale
    if rows is None and not matrix.is_sparse:
        if compiled == "cityblock":
            points = matrix.points()
            found = _core.manhattan_means(points, codes, count, report, threads)
            return Means(*found), points.scale
        if compiled == "chebyshev" or (compiled == "euclidean" and labeling.size <= _FEW_POINTS):
            points = matrix.points()
            found = _core.means_of_all_pairs(points, codes, count, compiled, report, threads)
            return Means(*found), points.scale
    if compiled == "euclidean":
        return labeling.clusters.mean_distances(rows, report), labeling.clusters.scale
    if compiled == "cityblock" and matrix.is_sparse and rows is None:
        sparse = SparseClusters(matrix, codes, count)
        return sparse.manhattan_means(report), sparse.scale
    means = other_distances.measured_means(
        matrix, codes, labeling.sizes, request.distance, request.keywords or {}, rows, report
    )
    return means, other_distances.scale_of(matrix) if request.is_of_differences else 1


def _longer_means(means: Means, labeling: Labeling, rows: Array | None) -> Array:
    """What each silhouette is a share of. It is NaN for a singleton, which has 0 by definition."""
    longer: Array = np.maximum(means.own, means.nearest)
    if (is_single := labeling.sizes == 1).any():
        codes = labeling.codes if rows is None else labeling.codes[rows]
        longer[np.append(is_single, False)[codes]] = np.nan
    return longer


def _from_means(means: Means, longer: Array) -> Array:
    """A point at distance 0 from both clusters has 0 too. It overwrites the means."""
    scores: Array = np.subtract(means.nearest, means.own, out=means.nearest)
    is_zero = ~(longer > 0)
    longer[is_zero] = np.inf
    scores /= longer
    scores += 0.0  # since a negative zero would print with its sign
    return scores
