"""Which clusters are bad, and what they lie nearest to, without a truth."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._scoring.count import Codes
from .._scoring.options import MissingRule, check_options
from .._scoring.table import cell_rows
from .._scoring.types import Array
from .._scoring.values import object_array, python_labels
from .._support.docstrings import documented
from .._support.libraries import import_extra
from .._support.types import DataFrame, LabelsLike, read_only
from .arguments import UNNAMED, noise_label, read_labels
from .labeling import labeling_of
from .request import parse_request
from .silhouettes import silhouettes_of


class SilhouetteReport:
    """The silhouettes of a clustering, as `silhouette_report` returns them.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> cm.silhouette_report([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    SilhouetteReport(score=0.746, coverage=1, 4 points in 2 clusters)
    """

    __slots__ = ("_codes", "_labels", "_nearest", "_neighbours", "_samples", "_score")
    _score: float
    _samples: Array
    _nearest: Array
    _labels: Array  # of the clusters
    _codes: Array  # for each row, a place among those, or -1
    _neighbours: Array  # likewise

    def __init__(self) -> None:
        raise TypeError("A SilhouetteReport is made by silhouette_report(...).")

    @property
    def score(self) -> float:
        """The mean silhouette of the points that were scored."""
        return self._score

    @property
    def coverage(self) -> float:
        """The share of the points that were scored."""
        return int(np.count_nonzero(self._codes >= 0)) / len(self._codes)

    @property
    def samples(self) -> Array:
        """The silhouette of each row of X, and NaN for one that was left out."""
        return read_only(self._samples)

    @property
    def nearest(self) -> Array:
        """The label of each row's nearest other cluster, or its own if it was left out."""
        return read_only(self._nearest)

    def __repr__(self) -> str:
        return (
            f"SilhouetteReport(score={self.score:.4g}, coverage={self.coverage:.4g}, "
            f"{len(self.samples):,} points in {len(self._labels):,} clusters)"
        )

    def by_cluster(self) -> DataFrame:
        """Summarise each cluster. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each cluster, indexed by its label. The columns are its `size`, its mean
            `silhouette`, and `share_negative`, the share of its points that lie nearer to another
            cluster. `nearest` is the other cluster that the most of its points have as their
            nearest, and `nearest_share` is their share.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> report = cm.silhouette_report([[0], [1], [2], [3], [20], [21]], list("ababcc"))
        >>> report.by_cluster()[["share_negative", "nearest"]].to_numpy().tolist()
        [[0.5, 'b'], [0.5, 'a'], [0.0, 'b']]
        """
        pandas = import_extra("pandas", "experiments")
        is_scored = self._codes >= 0
        codes, samples = self._codes[is_scored], self.samples[is_scored]
        pairs = _core.count(codes, self._neighbours[is_scored], None, 0)
        commonest = np.lexsort((-pairs.counts, cell_rows(pairs)))[pairs.row_start[:-1]]
        sizes = pairs.row_sums
        columns = {
            "size": sizes,
            "silhouette": np.bincount(codes, samples) / sizes,
            "share_negative": np.bincount(codes, samples < 0) / sizes,
            "nearest": self._labels[pairs.column_labels[pairs.columns[commonest]]],
            "nearest_share": pairs.counts[commonest] / sizes,
        }
        index = pandas.Index(self._labels, name="cluster", tupleize_cols=False)
        frame: DataFrame = pandas.DataFrame(columns, index=index)
        return frame


@documented
def silhouette_report(
    X: Any,
    labels: LabelsLike,
    *,
    distance: str | Callable[..., float] = "euclidean",
    noise: Any = UNNAMED,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> SilhouetteReport:
    """Compute each point's exact silhouette and nearest other cluster, to find the bad clusters.

    Parameters
    ----------
    {points}
    distance : str or callable, default "euclidean"
        {distance}
    {noise_cluster}
    {ignore_cluster}
    {missing_cluster}
    {n_threads}

    Returns
    -------
    SilhouetteReport
        With the `score`, the `samples`, the `nearest` clusters and the table `by_cluster()`.

    See Also
    --------
    clustermetrics.plot.silhouette : Draws the report.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> report = cm.silhouette_report([[0], [1], [4], [5], [30]], [7, 7, 8, 8, -1], noise=-1)
    >>> round(report.score, 3), report.coverage, report.nearest.tolist()
    (0.746, 0.8, [8, 8, 7, 7, -1])
    """
    request = parse_request("distance", distance)
    options = check_options(ignore, noise_label(noise), missing=missing, n_threads=n_threads)
    geometry, column = read_labels(X, labels, request, options)
    clusters = geometry.clusters_in(column, "run", options, noise)
    labeling = labeling_of(geometry.matrix, clusters.codes)
    labeling.require_scores()
    scores, neighbours = silhouettes_of(labeling, request)
    is_scored = labeling.codes >= 0
    nearest = clusters.labels[neighbours]
    if not is_scored.all():
        every = options._replace(ignore=frozenset(), noise=None, missing="drop")
        nearest = _or_own_label(
            geometry.code_points(column, "truth", every), labeling.codes, neighbours
        )
    report = SilhouetteReport.__new__(SilhouetteReport)
    report._score, report._samples = float(scores[is_scored].mean()), labeling.in_type_of_x(scores)
    report._nearest, report._labels = nearest, clusters.labels
    report._codes, report._neighbours = labeling.codes, neighbours
    return report


def _or_own_label(every: Codes, codes: Array, neighbours: Array) -> Array:
    """The labels of the neighbours. `every` codes also the points that `codes` leaves out."""
    is_scored = codes >= 0
    places = np.zeros(codes.max() + 1, np.int64)
    places[codes[is_scored]] = every.codes[is_scored]
    labels = every.labels
    if (every.codes < 0).any():
        labels = object_array([*python_labels(labels), None])
    found: Array = labels[np.where(is_scored, places[neighbours], every.codes)]
    return found
