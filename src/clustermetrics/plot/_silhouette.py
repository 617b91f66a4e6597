"""The silhouettes of all points, as a blade for each cluster."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from .._geometry.internal import silhouettes_by_cluster
from .._scoring.options import MissingRule
from .._support.docstrings import documented
from .._support.types import Axes, LabelsLike
from ._axes import axes_or_new, literal

# About the rows of pixels in a large picture. Finer steps would only make the file larger.
_STEPS = 2000
_MOST_NAMED = 40
# The room between the blades, as a share of the room that they take.
_GAPS = 0.15


@documented
def silhouette(
    X: Any,
    labels: LabelsLike,
    *,
    distance: str | Callable[..., float] = "euclidean",
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the exact silhouette of every point, sorted within each cluster.

    A blade is as thick as its cluster is large. Points that reach to the left of 0 lie nearer to
    another cluster. A dashed line marks the mean, which is `silhouette_score`.

    Parameters
    ----------
    {points}
    distance : str or callable, default "euclidean"
        {distance}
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
    names, codes, scores = silhouettes_by_cluster(X, labels, distance, ignore, missing, n_threads)
    scores, codes = scores[codes >= 0], codes[codes >= 0]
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
    ax.axvline(mean := float(scores.mean()), color="black", linestyle="--", linewidth=1)
    # Names of thin blades would overlap.
    named = np.flatnonzero((sizes * _MOST_NAMED * 2 >= len(scores)) | (len(sizes) <= 10))
    ax.set_yticks(tops[named] + sizes[named] / 2, [literal(names[x]) for x in named])
    ax.set_xlim(min(-0.1, float(scores.min()) - 0.02), 1)
    ax.set_ylim(1.01 * (tops[-1] + sizes[-1]), -0.01 * (tops[-1] + sizes[-1]))
    ax.set_xlabel(f"Silhouette (mean {mean:.3f})")
    ax.set_ylabel("Cluster" if len(named) == len(sizes) else f"{len(sizes):,} clusters")
    return ax
