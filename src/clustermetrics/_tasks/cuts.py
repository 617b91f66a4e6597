"""Scores at every cut of a tree, and at every threshold on a list of scored pairs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._scoring.checks import empty_error, require_points
from .._scoring.count import code_points
from .._scoring.errors import InvalidParameterError
from .._scoring.options import (
    AverageMethod,
    MissingRule,
    Options,
    check_average_method,
    check_options,
)
from .._scoring.registry import refuse_for_fractions
from .._scoring.types import Array
from .._support.docstrings import documented
from .._support.types import LabelsLike
from .cut_links import Linked, checked_linkage, on_pairs, on_tree, scored_pairs
from .cut_scores import CUT_METRICS, compute_cut_scores, need_entropies, parse_cut_metrics
from .sample_estimates import (
    Design,
    SampledBy,
    estimates_at_cuts,
    parse_design,
    parse_sample_metrics,
)
from .sample_table import code_entities


@documented
def evaluate_cuts(
    labels_true: LabelsLike,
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

    The scores at a height are those that `evaluate` gives for SciPy's ``fcluster(linkage, height,
    "distance")``. No point is noise: until it merges, it is a cluster of its own. Points that are
    not scored still stay in the tree. The merges run on one thread.

    Parameters
    ----------
    labels_true : array-like, mapping or Partition
        A label for each leaf of the tree. If the labels have ids, those must be the numbers of the
        leaves.
    linkage : array-like of shape (N - 1, 4)
        A linkage matrix in SciPy's format. A merge that lies below one of its children counts at
        that child's height.
    {cut_metrics}
    {average_method}
    {options}

    Returns
    -------
    dict of str to ndarray
        The arrays "height" and "n_clusters", and one for each score. The first entry is for the
        singletons, at height -inf. Then comes one for each distinct height at which scored clusters
        merge, from the lowest to the highest.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> linkage = [[0, 1, 0.5, 2], [2, 3, 1.0, 2], [4, 5, 4.0, 4]]
    >>> cuts = cm.evaluate_cuts(list("AABB"), linkage, "pair_f1")
    >>> cuts["n_clusters"].tolist(), cuts["pair_f1"].round(2).tolist()
    ([4, 3, 2, 1], [0.0, 0.67, 1.0, 0.5])
    """
    names, mean = parse_cut_metrics(metrics), check_average_method(average_method)
    options = check_options(ignore, missing=missing, n_threads=n_threads)
    tree = checked_linkage(linkage)
    points = _scored(on_tree(labels_true, sample_weight, tree, options), names, options)
    sums = _core.sweep_linkage(tree, *points, need_entropies(names), options.threads)
    return _columns(sums, "height", -math.inf, compute_cut_scores(sums, names, mean))


@documented
def evaluate_thresholds(
    labels_true: LabelsLike,
    pairs: Any,
    scores: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    sampled_by: SampledBy | None = None,
    n_draws: int | None = None,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> dict[str, Array]:
    """Score the clusters that matched pairs form at every threshold, all in one sweep.

    At a threshold, the pairs that score at least that much are joined, and the clusters are their
    connected components. No point is noise: one that is in no such pair is a cluster of its own.
    Points that are not scored still link other points. The merges run on one thread.

    Parameters
    ----------
    labels_true : array-like, mapping or Partition
        A label for each point, also for those that are in no pair.
    pairs : iterable of pairs, array of shape (n, 2), or table of two columns
        The two points of each pair, by id if the truth has ids and otherwise by position. Repeats,
        and pairs of a point with itself, do no harm.
    scores : array-like of shape (n,)
        A score for each pair. Higher means a likelier match, so negate distances. A pair of +inf
        is a certain match, and is joined at every threshold. NaN is refused, and so is +inf for
        all.
    {cut_metrics}
    sampled_by : {"entity", "record"}, optional
        How the truth was drawn, if it covers only a sample. The metrics and their estimates are
        then those of `evaluate_sample`, without intervals. The truth must still list every record,
        with a missing label outside the sample, whatever `missing` says. Weights are refused.
    {n_draws}
    {average_method}
    {options}

    Returns
    -------
    dict of str to ndarray
        The arrays "threshold" and "n_clusters", and one for each metric. The first entry is for
        the threshold +inf, at which only certain matches are joined. Then comes one for each
        distinct threshold at which scored clusters merge, from the highest to the lowest. With
        `sampled_by`, every cluster counts as scored.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> true = {"a": 0, "b": 0, "c": 1, "d": 1}
    >>> pairs, scores = [("a", "b"), ("b", "c"), ("c", "d")], [0.9, 0.2, 0.7]
    >>> cuts = cm.evaluate_thresholds(true, pairs, scores)
    >>> float(cuts["threshold"][cuts["ari"].argmax()])
    0.7
    """
    mean = check_average_method(average_method)
    options = check_options(ignore, missing=missing, n_threads=n_threads)
    if sampled_by is not None or n_draws is not None:
        design = parse_design(sampled_by, n_draws)
        if sample_weight is not None:
            raise InvalidParameterError(
                "sample_weight cannot go with sampled_by, which sets the weights. Leave it out."
            )
        return _estimates(labels_true, pairs, scores, metrics, design, options)
    names = parse_cut_metrics(metrics)
    ids, levels = scored_pairs(pairs, scores)
    linked, ends = on_pairs(labels_true, sample_weight, ids, options)
    points = _scored(linked, names, options)
    sums = _core.sweep_pairs(ends, levels, *points, need_entropies(names), options.threads)
    return _columns(sums, "threshold", math.inf, compute_cut_scores(sums, names, mean))


def _estimates(
    labels_true: LabelsLike,
    pairs: Any,
    scores: Any,
    metrics: str | Iterable[str] | None,
    design: Design,
    options: Options,
) -> dict[str, Array]:
    names = parse_sample_metrics(metrics)
    ids, levels = scored_pairs(pairs, scores)
    linked, ends = on_pairs(labels_true, None, ids, options, is_sample=True)
    entities, sizes = code_entities(linked.points.labelings[0], options)
    weights = design.weights(sizes, linked.size)
    sums = _core.sweep_sampled_pairs(ends, levels, entities, weights, options.threads)
    return _columns(sums, "threshold", math.inf, estimates_at_cuts(sums, names))


def _scored(
    linked: Linked, names: Sequence[str], options: Options
) -> tuple[Array, Array | None, bool]:
    """The class of each linked point or -1, its weight, and whether the weights are whole."""
    (true,), weights, _ = linked.points
    _, classes, total = code_points(true, "truth", options, weights)
    if not len(classes):
        raise empty_error()
    require_points(total, len(classes), options)
    if isinstance(total, float):
        refuse_for_fractions(names, CUT_METRICS)

    def placed(values: Array, filler: int) -> Array:
        if isinstance(linked.positions, slice) and linked.size == len(values):
            return values
        result = np.full(linked.size, filler, values.dtype)
        result[linked.positions] = values
        return result

    return placed(classes, -1), None if weights is None else placed(weights, 0), type(total) is int


def _columns(
    sums: _core.CutSums | _core.SampleSums, level: str, finest: float, scores: dict[str, Array]
) -> dict[str, Array]:
    sums.levels[0] = finest
    columns = {level: sums.levels, "n_clusters": sums.clusters, **scores}
    if len(sums.levels) > 1 and sums.levels[1] == finest:  # no threshold parts a certain match
        return {name: column[1:] for name, column in columns.items()}
    return columns
