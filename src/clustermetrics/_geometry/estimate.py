"""The mean silhouette from a sample of the points, each of which is scored against all."""

from __future__ import annotations

import math

import numpy as np

from .._scoring.types import Array
from .labeling import Labeling
from .request import Request
from .silhouettes import silhouettes_by_root_mean_squares, silhouettes_of

_NORMAL_QUANTILE = 1.959963984540054  # for 95%
_LARGEST_ERROR = 2  # of one silhouette
# A sample of 3 / p misses a share p of points with the largest error one time in twenty.
_POINTS_PER_TOLERANCE = 3 * _LARGEST_ERROR
_SMALLEST_SAMPLE = 200
# Silhouettes seldom vary more.
_USUAL_VARIANCE = 0.1


def estimate(labeling: Labeling, request: Request, tolerance: float) -> tuple[float, float]:
    """The mean silhouette and its margin, which is 0 if the exact score was as cheap."""
    size, matrix = labeling.size, labeling.matrix
    rows = np.flatnonzero(labeling.codes >= 0).astype(np.int32)
    wanted = math.ceil(min(size, max(_SMALLEST_SAMPLE, _POINTS_PER_TOLERANCE / tolerance)))
    # A sweep costs each point about as much for one cluster as a sample does for one of its points.
    is_swept = request.distance == "cityblock" and not request.keywords and matrix.can_be_in_memory
    if 2 * wanted < size and not (is_swept and (matrix.is_sparse or labeling.count <= wanted)):
        rough = _rough_silhouettes(labeling, request, tolerance)
        drawn, errors = np.random.default_rng(request.seed).permutation(rows), np.zeros(0)
        # Half of the points cost as much as all, whose distances serve both ends.
        while 2 * wanted < size:
            more = np.sort(drawn[len(errors) : wanted])
            errors = np.append(errors, silhouettes_of(labeling, request, more).scores - rough[more])
            needed = _points_needed(errors, size, tolerance)
            if len(errors) >= needed:
                return float(rough[rows].mean() + errors.mean()), tolerance
            wanted = math.ceil(1.1 * needed)
    exact = silhouettes_of(labeling, request, None if matrix.can_be_in_memory else rows)
    return float(np.nanmean(exact.scores)), 0.0


def _points_needed(errors: Array, size: int, tolerance: float) -> float:
    # One further error stands for the rare large ones that the sample has not met.
    variance = errors.var(ddof=1) + _LARGEST_ERROR**2 / len(errors)
    with_replacement = float(variance) * (_NORMAL_QUANTILE / tolerance) ** 2
    return with_replacement / (1 + with_replacement / size)


def _rough_silhouettes(labeling: Labeling, request: Request, tolerance: float) -> Array:
    """Only their error has to be estimated. They are all 0 where a larger sample is cheaper."""
    plain_sample = _USUAL_VARIANCE * (_NORMAL_QUANTILE / tolerance) ** 2
    # Each point meets every centroid.
    pays = labeling.count**2 < 32 * plain_sample or labeling.size < 8 * plain_sample
    if request.distance != "euclidean" or not pays:
        return np.zeros(len(labeling.codes))
    return silhouettes_by_root_mean_squares(labeling)
