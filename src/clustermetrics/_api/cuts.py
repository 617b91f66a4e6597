"""Scores at every cut of a tree, and at every threshold on a list of scored pairs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from .. import _core
from .._base.options import AverageMethod, MissingRule, check_average_method, parse_options
from .._base.types import Array, Labels
from .._labels.links import checked_linkage, checked_scores, leaves_of, pair_positions
from .._metrics.cuts import (
    compute_cut_scores,
    need_entropies,
    parse_cut_metrics,
    refuse_pair_scores,
)
from .cut_points import points_of, truth_of


def evaluate_cuts(
    labels_true: Labels,
    linkage: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> dict[str, Array]:
    """Score every cut of a hierarchical clustering, in O(N log N) time for all of them.

    The entry at a height is what `evaluate` gives for SciPy's
    ``fcluster(linkage, height, "distance")``. No point is noise: until it merges it is a singleton.

    Parameters
    ----------
    labels_true : array-like, mapping or Partition
        A label for each leaf of the tree. Any ids must be the numbers of the leaves.
    linkage : array-like of shape (N - 1, 4)
        A linkage matrix in SciPy's format. A merge below its child's height counts at the child's.
    metrics : str or list of str, optional
        By default nmi, ari, purity, pair_f1 and bcubed_f1. Any pair, entropy or B-cubed score can
        be named, and inverse_purity. Others, such as acc and ami, are refused.
    average_method : {"arithmetic", "geometric", "min", "max"}, default "arithmetic"
        The mean of the two entropies by which nmi is normalised.
    sample_weight : array-like, optional
        A weight for each true label, finite and not negative. Scores that count pairs refuse
        fractional weights.
    ignore : label or list of labels, optional
        True labels whose points are not scored. They stay in the tree.
    missing : {"raise", "drop", "noise"}, default "raise"
        For a point with no true label. "drop" and "noise" both treat it as ignored.
    n_threads : int, optional
        For reading the labels. The merges run on one thread, and no result depends on it.

    Returns
    -------
    dict of str to ndarray
        "height", "n_clusters" and each metric. The first entry is for the singletons, at height
        -inf. Then comes one for each distinct height at which scored clusters merge, ascending.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> linkage = [[0, 1, 0.5, 2], [2, 3, 1.0, 2], [4, 5, 4.0, 4]]
    >>> cuts = cm.evaluate_cuts(list("AABB"), linkage, "pair_f1")
    >>> cuts["n_clusters"].tolist(), cuts["pair_f1"].round(2).tolist()
    ([4, 3, 2, 1], [0.0, 0.67, 1.0, 0.5])
    """
    names, mean = parse_cut_metrics(metrics), check_average_method(average_method)
    options = parse_options(ignore, None, "singletons", missing, n_threads)
    true = truth_of(labels_true, options.threads)
    tree = checked_linkage(linkage)
    leaves = leaves_of(true, tree, options.rules.missing, options.threads)
    points = points_of(true, sample_weight, options)
    if not points.are_whole:
        refuse_pair_scores(names)
    if leaves is not None:
        points = points.placed(leaves, len(tree) + 1)
    sums = _core.sweep_linkage(tree, *points, need_entropies(names), options.threads)
    return _columns(sums, "height", -math.inf, names, mean)


def evaluate_thresholds(
    labels_true: Labels,
    pairs: Any,
    scores: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> dict[str, Array]:
    """Score the clusters that matched pairs give at every threshold, for the cost of a few sorts.

    At a threshold, the pairs that score at least that are joined, and the clusters are their
    connected components. No point is noise: one in no such pair is a singleton.

    Parameters
    ----------
    labels_true : array-like, mapping or Partition
        A label for each point, the unpaired ones too.
    pairs : iterable of pairs, array of shape (n, 2), or table of two columns
        Ids if the truth has them, and otherwise positions in it. Repeats, and pairs of a point
        with itself, do no harm.
    scores : array-like of shape (n,)
        Higher for a likelier match, so negate distances. NaN and +inf are refused.
    metrics : str or list of str, optional
        By default nmi, ari, purity, pair_f1 and bcubed_f1. Any pair, entropy or B-cubed score can
        be named, and inverse_purity. Others, such as acc and ami, are refused.
    average_method : {"arithmetic", "geometric", "min", "max"}, default "arithmetic"
        The mean of the two entropies by which nmi is normalised.
    sample_weight : array-like, optional
        A weight for each true label, finite and not negative. Scores that count pairs refuse
        fractional weights.
    ignore : label or list of labels, optional
        True labels whose points are not scored. They still link other points.
    missing : {"raise", "drop", "noise"}, default "raise"
        For a point with no true label. "drop" and "noise" both treat it as ignored.
    n_threads : int, optional
        For reading the labels. The merges run on one thread, and no result depends on it.

    Returns
    -------
    dict of str to ndarray
        "threshold", "n_clusters" and each metric. The first entry is for the singletons, at
        threshold +inf. Then comes one for each distinct score at which scored clusters merge,
        descending.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> true = {"a": 0, "b": 0, "c": 1, "d": 1}
    >>> pairs, scores = [("a", "b"), ("b", "c"), ("c", "d")], [0.9, 0.2, 0.7]
    >>> cuts = cm.evaluate_thresholds(true, pairs, scores)
    >>> float(cuts["threshold"][cuts["ari"].argmax()])
    0.7
    """
    names, mean = parse_cut_metrics(metrics), check_average_method(average_method)
    options = parse_options(ignore, None, "singletons", missing, n_threads)
    true = truth_of(labels_true, options.threads)
    ends, size = pair_positions(true, pairs, options.rules.missing, options.threads)
    levels = checked_scores(scores, len(ends) // 2)
    points = points_of(true, sample_weight, options)
    if not points.are_whole:
        refuse_pair_scores(names)
    if size > len(points.classes):
        points = points.placed(slice(len(points.classes)), size)
    sums = _core.sweep_pairs(ends, levels, *points, need_entropies(names), options.threads)
    return _columns(sums, "threshold", math.inf, names, mean)


def _columns(
    sums: _core.CutSums, level: str, finest: float, names: Sequence[str], average_method: str
) -> dict[str, Array]:
    sums.levels[0] = finest
    scores = compute_cut_scores(sums, names, average_method)
    return {level: sums.levels, "n_clusters": sums.clusters, **scores}
