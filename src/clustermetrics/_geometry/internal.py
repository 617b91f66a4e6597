"""Scores without a truth. The first four keep the names and the contract of scikit-learn's."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .._inputs.arguments import column_of
from .._inputs.column import Inputs
from .._scoring.errors import InvalidParameterError
from .._scoring.options import MissingRule, Options, check_options
from .._scoring.types import Array
from .._scoring.values import python_labels
from .._support.docstrings import documented
from .._support.types import LabelsLike
from .labelings import Geometry, numbered
from .matrix import Matrix
from .scores import Request, Scorer, parse_request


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
    options = _options(ignore, missing, n_threads)
    matrix, codes, distinct = _clustered(X, labels, request, options)
    count = len(distinct)
    if sample_size is not None:
        rows = _sample(len(codes), sample_size, random_state)
        matrix, (codes, count) = request.subset(matrix, rows), numbered(codes[rows])
    return Scorer(matrix, codes, count, request).scores(["silhouette"])["silhouette"]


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
    clustermetrics.plot.silhouette : Draws them, cluster by cluster.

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
    matrix, codes, distinct = _clustered(X, labels, request, _options(ignore, missing, n_threads))
    scores = Scorer(matrix, codes, len(distinct), request).silhouettes()
    return scores.astype(matrix.dtype, copy=False)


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
    name = "calinski_harabasz"
    return _scores(X, labels, [name], Request(), _options(ignore, missing, n_threads))[name]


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
    name = "davies_bouldin"
    return _scores(X, labels, [name], Request(), _options(ignore, missing, n_threads))[name]


@documented
def evaluate_internal(
    X: Any,
    labels: LabelsLike,
    metrics: str | Iterable[str] | None = None,
    *,
    distance: str | Callable[..., float] = "euclidean",
    tolerance: float | None = None,
    seed: int = 0,
    ignore: Any = None,
    missing: MissingRule = "raise",
    progress: bool = True,
    n_threads: int | None = None,
) -> dict[str, float]:
    """Score a clustering that has no truth, by how compact and how far apart its clusters are.

    Memory maps and zarr, HDF5 and Dask arrays are read in blocks. Only the exact silhouette under
    a distance other than "cosine" or "sqeuclidean" needs X in memory, or in a memory map.

    Parameters
    ----------
    {points}
    metrics : str or list of str, optional
        Any of silhouette, calinski_harabasz and davies_bouldin. The default is all three, or the
        silhouette alone if the distances are precomputed.
    distance : str or callable, default "euclidean"
        {distance}
        It is that of the silhouette. The other two scores are always Euclidean.
    tolerance : float, optional
        Estimate the silhouette, with a 95% interval that reaches so far to either side. Points are
        drawn at random, and each is scored exactly against all points. If that would cost as much
        as the exact score, you get that, and the interval has no width.
    seed : int, default 0
        Draws those points.
    {ignore_cluster}
    {missing_cluster}
    progress : bool, default True
        Whether long work shows a bar on a terminal, if tqdm is installed.
    {n_threads}

    Returns
    -------
    dict of str to float
        Each score under its name. A `tolerance` adds silhouette_low and silhouette_high.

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
    return _scores(
        X,
        labels,
        request.metrics(metrics),
        request,
        _options(ignore, missing, n_threads, is_drop_in=False),
    )


def silhouettes_by_cluster(
    X: Any,
    labels: LabelsLike,
    distance: Any,
    ignore: Any,
    missing: MissingRule,
    n_threads: int | None,
) -> tuple[list[Any], Array, Array]:
    """The labels of the clusters, and for each point its place among them and its silhouette."""
    request = parse_request("distance", distance)
    matrix, codes, distinct = _clustered(X, labels, request, _options(ignore, missing, n_threads))
    return (
        python_labels(distinct),
        codes,
        Scorer(matrix, codes, len(distinct), request).silhouettes(),
    )


def _options(
    ignore: Any, missing: MissingRule, n_threads: int | None, *, is_drop_in: bool = True
) -> Options:
    return check_options(ignore, missing=missing, n_threads=n_threads, is_drop_in=is_drop_in)


def _clustered(
    X: Any, labels: LabelsLike, request: Request, options: Options
) -> tuple[Matrix, Array, Array]:
    geometry = Geometry(
        X, Inputs([column_of(labels, "labels", options.threads)]), request, options.threads
    )
    distinct, codes, _ = geometry.code_points(geometry.inputs.labelings[0], "truth", options)
    return geometry.matrix, codes, distinct


def _scores(
    X: Any, labels: LabelsLike, names: Sequence[str], request: Request, options: Options
) -> dict[str, float]:
    matrix, codes, distinct = _clustered(X, labels, request, options)
    return Scorer(matrix, codes, len(distinct), request).scores(names)


def _sample(size: int, sample_size: Any, random_state: Any) -> Array:
    """In ascending order, which changes no score."""
    if (
        isinstance(sample_size, bool)
        or not isinstance(sample_size, numbers.Integral)
        or sample_size < 1
    ):
        raise InvalidParameterError(f"sample_size must be a positive integer, not {sample_size!r}.")
    if isinstance(random_state, numbers.Integral):
        random_state = np.random.RandomState(int(random_state))
    source = np.random if random_state is None else random_state
    if not hasattr(source, "permutation"):
        raise InvalidParameterError(
            f"random_state must be None, an integer or a RandomState, not {random_state!r}."
        )
    return np.sort(source.permutation(size)[:sample_size])
