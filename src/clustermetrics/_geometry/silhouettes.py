"""The silhouette of each point, under any distance, and the estimate of their mean."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from .. import _core
from .._scoring.types import Array
from . import digits, other_distances
from .clusters import DenseClusters, SparseClusters, clusters_of
from .matrix import Matrix
from .points import Means, OnProgress
from .precomputed import means_from_matrix
from .progress import progress_bar
from .request import Request

# Up to so many points, measuring all pairs is quicker than finding out which to skip.
_FEW_POINTS = 256
# So few points gain nothing from float32. In float64 they give the digits of sparse X.
_POINTS_PER_VECTOR = 16
_NORMAL_QUANTILE = 1.959963984540054
# A silhouette can be off by 2. A sample of 3 / p misses a share p of such points one time in
# twenty.
_LARGEST_ERROR, _POINTS_PER_TOLERANCE, _SMALLEST_SAMPLE = 2, 6, 200
# Silhouettes seldom vary more.
_USUAL_VARIANCE = 0.1


class Labeling:
    """One labeling of X. Its codes are 0 to count - 1, or -1 for a point that is left out."""

    def __init__(self, matrix: Matrix, codes: Array, count: int) -> None:
        self.matrix, self.codes, self.count = matrix, codes, count
        self.sizes = np.bincount(codes + 1, minlength=count + 1)[1:]
        self.size = int(self.sizes.sum())

    def on(self, matrix: Matrix) -> Labeling:
        return self if matrix is self.matrix else Labeling(matrix, self.codes, self.count)

    def in_memory(self) -> Labeling:
        return self.on(self.matrix.in_memory())

    def in_type_of_x(self, scores: Array) -> Array:
        return scores.astype(np.float32) if self.matrix.in_float else scores

    @functools.cached_property
    def clusters(self) -> DenseClusters | SparseClusters:
        return clusters_of(self.matrix.shifted, self.codes, self.count)


def renumbered(codes: Array, is_kept: Array) -> Array:
    """Without gaps, for the clusters that are kept. The points of the others get -1."""
    places = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    found: Array = np.append(places, -1).astype(np.int32)[codes]
    return found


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
            return Means(
                *_core.manhattan_means(points, codes, count, report, threads)
            ), points.scale
        if compiled == "chebyshev" or (compiled == "euclidean" and labeling.size <= _FEW_POINTS):
            points = matrix.points()
            return Means(
                *_core.means_of_all_pairs(points, codes, count, compiled, report, threads)
            ), points.scale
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


def estimate(labeling: Labeling, request: Request, tolerance: float) -> tuple[float, float]:
    """The mean silhouette and its margin. Points are drawn, and each is scored against all."""
    size, matrix = labeling.size, labeling.matrix
    wanted = math.ceil(min(size, max(_SMALLEST_SAMPLE, _POINTS_PER_TOLERANCE / tolerance)))
    # A sweep costs each point about as much for one cluster as a sample does for one of its points.
    is_swept = request.distance == "cityblock" and not request.keywords and matrix.can_be_in_memory
    if 2 * wanted < size and not (is_swept and (matrix.is_sparse or labeling.count <= wanted)):
        rough = _rough_silhouettes(labeling, request, tolerance)
        rows = np.flatnonzero(labeling.codes >= 0).astype(np.int32)
        level, errors = rough[rows].mean(), np.zeros(0)
        rows = np.random.default_rng(request.seed).permutation(rows)
        # Half of the points cost as much as all, whose distances serve both ends.
        while 2 * wanted < size:
            more = np.sort(rows[len(errors) : wanted])
            errors = np.append(errors, silhouettes_of(labeling, request, more).scores - rough[more])
            # One further error stands for the rare large ones that the sample has not met.
            variance = errors.var(ddof=1) + _LARGEST_ERROR**2 / len(errors)
            needed = variance * (_NORMAL_QUANTILE / tolerance) ** 2
            if len(errors) >= (needed := needed / (1 + needed / size)):
                return float(level + errors.mean()), tolerance
            wanted = math.ceil(1.1 * needed)
    every = (
        None if matrix.can_be_in_memory else np.flatnonzero(labeling.codes >= 0).astype(np.int32)
    )
    return float(np.nanmean(silhouettes_of(labeling, request, every).scores)), 0.0


def _rough_silhouettes(labeling: Labeling, request: Request, tolerance: float) -> Array:
    """From root mean squares, so that only their error has to be estimated.

    They meet every centroid, so among very many clusters a larger sample is cheaper. Then all are
    0.
    """
    plain_sample = _USUAL_VARIANCE * (_NORMAL_QUANTILE / tolerance) ** 2
    pays = labeling.count**2 < 32 * plain_sample or labeling.size < 8 * plain_sample
    if request.distance != "euclidean" or not pays:
        return np.zeros(len(labeling.codes))
    means = labeling.clusters.mean_squares()
    for squares in (means.own, means.nearest):
        np.sqrt(squares, out=squares)
    return _from_means(means, _longer_means(means, labeling, None))
