"""Scores without a truth. The first four keep the names and the contract of scikit-learn's."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._scoring.errors import InvalidParameterError
from .._scoring.options import MissingRule, check_options
from .._scoring.types import Array
from .._support.docstrings import documented
from .._support.types import LabelsLike
from .arguments import UNNAMED, count_noise, noise_label, read_labels
from .labeling import Labeling, labeling_of
from .request import Request, parse_request
from .scores import scores_of
from .silhouettes import silhouettes_of


@documented
def silhouette_score(
    X: Any,
    labels: LabelsLike,
    *,
    metric: str | Callable[..., float] = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
    **kwds: Any,
) -> float:
    """Compute the mean silhouette, which compares each point's own cluster with the next nearest.

    A point's silhouette is ``(b - a) / max(a, b)``. Here a is its mean distance to the rest of its
    cluster, and b is the least mean distance to another cluster. It is 0 for a point that is alone
    in its cluster. The score is exact, although most pairs of points are never measured.

    Parameters
    ----------
    {points}
    metric : str or callable, default "euclidean"
        {distance}
    sample_size : int, optional
        Score only so many points, against each other, as scikit-learn does. That is biased where
        clusters are small, and `evaluate_internal` with a `tolerance` is not.
    random_state : int or numpy.random.RandomState, optional
        Draws that sample, which is the one that scikit-learn draws.
    {ignore_cluster}
    {missing_cluster}
    {n_threads}
    kwds : keyword arguments
        Passed on to the distance, such as `p` for "minkowski".

    Returns
    -------
    float
        The score, from -1 to 1. Higher is better.

    See Also
    --------
    silhouette_samples : The silhouette of each point.
    evaluate_internal : Several scores at once, and an estimate for tens of millions of points.

    References
    ----------
    - Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of cluster
      analysis. Journal of Computational and Applied Mathematics 20.

    Examples
    --------
    >>> from clustermetrics import silhouette_score
    >>> round(silhouette_score([[0], [1], [4], [5]], ["a", "a", "b", "b"]), 4)
    0.746
    """
    request = parse_request("metric", metric, kwds)
    labeling = _as_in_sklearn(X, labels, request, ignore, missing, n_threads)
    if sample_size is not None:
        rows = _sample(len(labeling.codes), sample_size, random_state)
        labeling.matrix.require_finite()
        labeling = labeling_of(request.subset(labeling.matrix, rows), labeling.codes[rows])
    return scores_of(labeling, ["silhouette"], request)["silhouette"]


@documented
def silhouette_samples(
    X: Any,
    labels: LabelsLike,
    *,
    metric: str | Callable[..., float] = "euclidean",
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
    **kwds: Any,
) -> Array:
    """Compute the silhouette of each point.

    It is ``(b - a) / max(a, b)``, where a is the point's mean distance to the rest of its cluster,
    and b is its least mean distance to another cluster. It is 0 for a point that is alone.

    Parameters
    ----------
    {points}
    metric : str or callable, default "euclidean"
        {distance}
    {ignore_cluster}
    {missing_cluster}
    {n_threads}
    kwds : keyword arguments
        Passed on to the distance, such as `p` for "minkowski".

    Returns
    -------
    ndarray
        A value from -1 to 1 for each row of X, and NaN for a row that is left out. It is float32 if
        X is float32 or float16.

    See Also
    --------
    silhouette_score : Their mean.
    silhouette_report : These with the nearest cluster of each point, and a summary by cluster.

    References
    ----------
    - Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of cluster
      analysis. Journal of Computational and Applied Mathematics 20.

    Examples
    --------
    >>> from clustermetrics import silhouette_samples
    >>> silhouette_samples([[0], [2], [4], [99]], [0, 0, 1, -1], ignore=-1).tolist()
    [0.5, 0.0, 0.0, nan]
    """
    request = parse_request("metric", metric, kwds)
    labeling = _as_in_sklearn(X, labels, request, ignore, missing, n_threads)
    labeling.require_scores()
    return labeling.in_type_of_x(silhouettes_of(labeling, request).scores)


@documented
def calinski_harabasz_score(
    X: Any,
    labels: LabelsLike,
    *,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> float:
    """Compute the Calinski-Harabasz index, the variance between clusters over that within them.

    With N points in K clusters it is ``(B / (K - 1)) / (W / (N - K))``. W is the sum of the squared
    distances from the points to their centroids, and B that from their centroids to the mean of
    all points. It is 1.0 if W is 0.

    Parameters
    ----------
    {points}
    {ignore_cluster}
    {missing_cluster}
    {n_threads}

    Returns
    -------
    float
        The index, 0 or more. Higher is better.

    See Also
    --------
    evaluate_internal : This with the other scores that need no truth.

    References
    ----------
    - Caliński and Harabasz (1974). A dendrite method for cluster analysis. Communications in
      Statistics 3.

    Examples
    --------
    >>> from clustermetrics import calinski_harabasz_score
    >>> calinski_harabasz_score([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    32.0
    """
    labeling = _as_in_sklearn(X, labels, Request(), ignore, missing, n_threads)
    return scores_of(labeling, ["calinski_harabasz"], Request())["calinski_harabasz"]


@documented
def davies_bouldin_score(
    X: Any,
    labels: LabelsLike,
    *,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> float:
    """Compute the Davies-Bouldin index, the mean likeness of a cluster to the one most like it.

    The likeness of two clusters is ``(s + t) / d``. Here s and t are the mean distances from their
    points to their centroids, and d is the distance between the centroids. A pair whose centroids
    are equal is skipped.

    Parameters
    ----------
    {points}
    {ignore_cluster}
    {missing_cluster}
    {n_threads}

    Returns
    -------
    float
        The index, 0 or more. Lower is better.

    See Also
    --------
    evaluate_internal : This with the other scores that need no truth.

    References
    ----------
    - Davies and Bouldin (1979). A cluster separation measure. IEEE Transactions on Pattern Analysis
      and Machine Intelligence 1.

    Examples
    --------
    >>> from clustermetrics import davies_bouldin_score
    >>> davies_bouldin_score([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    0.25
    """
    labeling = _as_in_sklearn(X, labels, Request(), ignore, missing, n_threads)
    return scores_of(labeling, ["davies_bouldin"], Request())["davies_bouldin"]


@documented
def dbcv_score(
    X: Any,
    labels: LabelsLike,
    *,
    noise: Any = -1,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> float:
    """Compute DBCV, which scores clusters of any shape by their density, as HDBSCAN finds them.

    A cluster's validity is ``(b - a) / max(a, b)``. Here a measures the thinnest place within it,
    and b the densest way from it to another cluster. The score is the mean over all points, where
    noise and singletons have 0. With fewer than two clusters it is 0. Distances are squared, as in
    the authors' code. The score is exact, and does not depend on the order of the rows.

    Parameters
    ----------
    X : array-like or DataFrame of shape (N, d)
        The coordinates of each point, dense and in memory. Distances are Euclidean.
    labels : array-like, mapping or Partition
        The cluster of each row of X, as for `evaluate_internal`.
    noise : label or None, default -1
        Points with this label are in no cluster. They count in N, so they lower the score.
    {ignore_cluster}
    {missing_cluster}
    {n_threads}

    Returns
    -------
    float
        The score, from -1 to 1. Higher is better.

    See Also
    --------
    evaluate_internal : This with the other scores that need no truth.

    References
    ----------
    - Moulavi, Jaskowiak, Campello, Zimek and Sander (2014). Density-based clustering validation.
      SIAM International Conference on Data Mining.

    Examples
    --------
    >>> from clustermetrics import dbcv_score
    >>> round(dbcv_score([[0], [1], [5], [6], [30]], [0, 0, 1, 1, -1]), 4)
    0.75
    """
    keywords: dict[str, Any] = {"ignore": ignore, "missing": missing, "n_threads": n_threads}
    return evaluate_internal(X, labels, "dbcv", noise=noise, **keywords)["dbcv"]


@documented
def evaluate_internal(
    X: Any,
    labels: LabelsLike,
    metrics: str | Iterable[str] | None = None,
    *,
    distance: str | Callable[..., float] = "euclidean",
    tolerance: float | None = None,
    seed: int = 0,
    noise: Any = UNNAMED,
    ignore: Any = None,
    missing: MissingRule = "raise",
    progress: bool = True,
    n_threads: int | None = None,
) -> dict[str, float]:
    """Score a clustering that has no truth, by how compact and how far apart its clusters are.

    Memory maps and zarr, HDF5 and Dask arrays are read in blocks. Only DBCV, and the exact
    silhouette under a distance other than "cosine" or "sqeuclidean", need X in memory, or in a
    memory map.

    Parameters
    ----------
    {points}
    metrics : str or list of str, optional
        Any of silhouette, calinski_harabasz, davies_bouldin and dbcv. The default is the first
        three, or the silhouette alone if the distances are precomputed.
    distance : str or callable, default "euclidean"
        {distance}
        It is that of the silhouette. The other scores are always Euclidean.
    tolerance : float, optional
        Estimate the silhouette, with a 95% interval that reaches so far to either side. Points are
        drawn at random, and each is scored exactly against all points. If that would cost as much
        as the exact score, you get that, and the interval has no width.
    seed : int, default 0
        Draws those points.
    {noise_cluster}
    {ignore_cluster}
    {missing_cluster}
    progress : bool, default True
        Whether long work shows a bar on a terminal, if tqdm is installed.
    {n_threads}

    Returns
    -------
    dict of str to float
        Each score under its name. A `tolerance` adds silhouette_low and silhouette_high. If points
        were left out, `coverage` is the share that was not.

    See Also
    --------
    clustermetrics.experiments.compare : Scores several clusterings of the same X.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> scores = cm.evaluate_internal([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> {name: round(score, 3) for name, score in scores.items()}
    {'silhouette': 0.746, 'calinski_harabasz': 32.0, 'davies_bouldin': 0.25}
    """
    request = parse_request("distance", distance, None, tolerance, seed, progress)
    names = request.metrics(metrics, X)
    options = check_options(ignore, noise_label(noise), missing=missing, n_threads=n_threads)
    geometry, column = read_labels(X, labels, request, options)
    codes = geometry.clusters_in(column, "run", options, noise).codes
    labeling = labeling_of(geometry.matrix, codes)
    scores = scores_of(labeling, names, request, count_noise(codes))
    if labeling.size < len(codes):
        scores["coverage"] = labeling.size / len(codes)
    return scores


def _as_in_sklearn(
    X: Any,
    labels: LabelsLike,
    request: Request,
    ignore: Any,
    missing: MissingRule,
    n_threads: int | None,
) -> Labeling:
    """There every label is a cluster, and so is -1."""
    options = check_options(ignore, missing=missing, n_threads=n_threads, is_drop_in=True)
    geometry, column = read_labels(X, labels, request, options)
    return labeling_of(geometry.matrix, geometry.code_points(column, "truth", options).codes)


def _sample(size: int, sample_size: Any, random_state: Any) -> Array:
    """In ascending order, which changes no score."""
    is_integer = isinstance(sample_size, numbers.Integral) and not isinstance(sample_size, bool)
    if not is_integer or sample_size < 1:
        raise InvalidParameterError(f"sample_size must be a positive integer, not {sample_size!r}.")
    if isinstance(random_state, numbers.Integral):
        random_state = np.random.RandomState(int(random_state))
    source = np.random if random_state is None else random_state
    if not hasattr(source, "permutation"):
        raise InvalidParameterError(
            f"random_state must be None, an integer or a RandomState, not {random_state!r}."
        )
    return np.sort(source.permutation(size)[:sample_size])
