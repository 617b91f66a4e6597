"""The silhouettes of all points, as a blade for each cluster."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from .._geometry.arguments import UNNAMED
from .._geometry.report import SilhouetteReport, silhouette_report
from .._scoring.errors import InvalidParameterError
from .._scoring.options import MissingRule
from .._scoring.values import python_labels
from .._support.docstrings import documented
from .._support.types import Axes, LabelsLike
from ..experiments._conventions import shown_coverage
from ._axes import axes_or_new, literal

# About the rows of pixels in a large picture. Finer steps would only make the file larger.
_STEPS = 2000
_MOST_NAMED = 40
# The room between the blades, as a share of the room that they take.
_GAPS = 0.15


@documented
def silhouette(
    X: Any,
    labels: LabelsLike | None = None,
    *,
    distance: str | Callable[..., float] = "euclidean",
    noise: Any = UNNAMED,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the exact silhouette of every point, sorted within each cluster.

    A blade is as thick as its cluster is large. Points that reach to the left of 0 lie nearer to
    another cluster. A dashed line marks the mean. If points were left out, the axis says what
    share was not.

    Parameters
    ----------
    X : SilhouetteReport, array-like, DataFrame or sparse matrix
        The result of `silhouette_report`, or the coordinates from which to make it.
    labels : array-like, mapping or Partition, optional
        With coordinates, the cluster of each row. It and the options up to `n_threads` are those of
        `silhouette_report`, and do not go with a report.
    distance : str or callable, default "euclidean"
        {distance}
    {noise_cluster}
    {ignore_cluster}
    {missing_cluster}
    {n_threads}
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> cm.plot.silhouette([[0], [1], [4], [5]], ["a", "a", "b", "b"]).get_xlabel()
    'Silhouette (mean 0.746)'
    """
    if isinstance(X, SilhouetteReport):
        is_default = distance == "euclidean" and noise is UNNAMED and missing == "raise"
        if labels is not None or ignore is not None or not is_default:
            raise InvalidParameterError(
                "A report is drawn as it is. Pass labels and options to silhouette_report."
            )
        report = X
    elif labels is None:
        raise InvalidParameterError("Pass labels with the coordinates, or a silhouette_report.")
    else:
        report = silhouette_report(
            X,
            labels,
            distance=distance,
            noise=noise,
            ignore=ignore,
            missing=missing,
            n_threads=n_threads,
        )
    names, is_scored = python_labels(report._labels), report._codes >= 0
    scores, codes = report.samples[is_scored], report._codes[is_scored]
    ordered, sizes = scores[np.lexsort((-scores, codes))], np.bincount(codes)
    starts = np.cumsum(sizes) - sizes
    tops = starts + _GAPS * len(scores) / len(sizes) * np.arange(len(sizes))

    def blade(cluster: int) -> Any:
        size = int(sizes[cluster])
        steps = min(size, 2 + size * _STEPS // len(scores))
        values = ordered[starts[cluster] + np.linspace(0, size - 1, steps).round().astype(np.int64)]
        heights = tops[cluster] + np.linspace(0, size, steps + 1)
        return np.column_stack([[0, *values.repeat(2), 0], heights.repeat(2)])

    # Of more clusters than steps, each step shows the cluster that lies there.
    drawn = np.arange(len(sizes))
    if len(sizes) > _STEPS:
        drawn = np.unique(np.searchsorted(tops, np.linspace(0, tops[-1], _STEPS), "right") - 1)
    colours = [f"C{place % 10}" for place in range(len(drawn))]
    blades = PolyCollection(list(map(blade, drawn.tolist())), color=colours, linewidth=0.3)
    ax = axes_or_new(ax)
    ax.add_collection(blades)
    ax.axvline(report.score, color="black", linestyle="--", linewidth=1)
    # Names of thin blades would overlap.
    named = np.flatnonzero((sizes * _MOST_NAMED * 2 >= len(scores)) | (len(sizes) <= 10))
    ax.set_yticks(tops[named] + sizes[named] / 2, [literal(names[x]) for x in named])
    low, high = min(0, float(scores.min())), max(0, float(scores.max()))
    margin = 0.04 * (high - low) or 0.1
    ax.set_xlim(low - margin, high + margin)
    ax.set_ylim(1.01 * (tops[-1] + sizes[-1]), -0.01 * (tops[-1] + sizes[-1]))
    coverage = f", coverage {shown_coverage(report.coverage, 3):.1%}" if report.coverage < 1 else ""
    ax.set_xlabel(f"Silhouette (mean {report.score:.3f}{coverage})")
    ax.set_ylabel("Cluster" if len(named) == len(sizes) else f"{len(sizes):,} clusters")
    return ax
