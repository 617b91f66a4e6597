"""The scores without a truth: their last formulas, and their limit cases."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .. import _core
from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from . import digits
from .estimate import estimate
from .labeling import Labeling, renumbered
from .points import Points, scale_for
from .progress import progress_bar
from .request import SPARSE_DBCV, Request
from .silhouettes import silhouettes_of


def scores_of(
    labeling: Labeling, names: Sequence[str], request: Request, n_noise: int = 0
) -> dict[str, float]:
    """`n_noise` counts the points left out as noise, which DBCV holds against the clustering."""
    if set(names) - {"dbcv"}:
        labeling.require_scores()
    if "dbcv" in names or ("silhouette" in names and request.needs_pairs and not request.tolerance):
        labeling = labeling.in_memory()
    found: dict[str, float] = {}
    for name in names:
        if name == "silhouette":
            found |= _silhouette(labeling, request)
        elif name == "dbcv":
            found[name] = _dbcv(labeling, n_noise, request)
        else:
            found[name] = _RATIOS[name](labeling)
    return found


def _silhouette(labeling: Labeling, request: Request) -> dict[str, float]:
    if request.tolerance is not None and request.needs_pairs:
        score, margin = estimate(labeling, request, request.tolerance)
    else:
        scores = silhouettes_of(labeling, request).scores
        score, margin = float(scores[labeling.codes >= 0].mean()), 0.0
    if request.tolerance is None:
        return {"silhouette": score}
    low, score, high = np.clip([score - margin, score, score + margin], -1, 1).tolist()
    return {"silhouette": score, "silhouette_low": low, "silhouette_high": high}


def _checked_variances(labeling: Labeling) -> Array:
    variances = labeling.clusters.variances()
    shortest = math.sqrt(digits.least(variances[labeling.sizes > 1]))
    digits.require_digits(labeling.matrix.shifted, shortest, labeling.clusters.scale)
    return variances


def _calinski_harabasz(labeling: Labeling) -> float:
    within = math.fsum((_checked_variances(labeling) * labeling.sizes).tolist())
    if not within:  # scikit-learn's value for clusters with no spread
        return 1.0
    freedom = (labeling.size - labeling.count) / (labeling.count - 1)
    return labeling.clusters.squares_between() / within * freedom


def _davies_bouldin(labeling: Labeling) -> float:
    _checked_variances(labeling)
    return float(labeling.clusters.worst_ratios().mean())


_RATIOS = {"calinski_harabasz": _calinski_harabasz, "davies_bouldin": _davies_bouldin}


def _dbcv(labeling: Labeling, n_noise: int, request: Request) -> float:
    """As in its authors' code, a singleton is noise, and fewer than two clusters score 0."""
    matrix = labeling.matrix.shifted
    if matrix.is_sparse:
        raise InvalidParameterError(SPARSE_DBCV)
    if not labeling.size + n_noise:
        raise ValueError("There is no point to score: X is empty, or every point is left out.")
    values, is_cluster = matrix.whole.values, labeling.sizes > 1
    points = Points(values, scale_for(matrix.extent.largest), unit=False, in_float=False)
    if (count := int(np.count_nonzero(is_cluster))) < 2:
        return 0.0
    digits.require_range(matrix)
    codes = renumbered(labeling.codes, is_cluster)
    with progress_bar("dbcv", wanted=request.progress) as report:
        sparseness, separations = _core.density(points, codes, count, report, matrix.threads)
    longer = np.maximum(sparseness, separations)
    digits.require_digits(matrix, math.sqrt(longer.min()), points.scale)
    validities = (separations - sparseness) / np.where(longer > 0, longer, 1)
    return math.fsum((labeling.sizes[is_cluster] * validities).tolist()) / (labeling.size + n_noise)
