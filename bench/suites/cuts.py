"""Every threshold on a list of scored pairs, beside one sort of the scores."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import clustermetrics as cm

from ..report import Rows, check
from ..timing import Timed, best_of
from .others import HEADER, slower

POINTS, PAIRS, CLASS_SIZE = 10**6, 3 * 10**6, 10


def scored_pairs(points: int, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two pairs in three lie within a class, and those tend to score higher."""
    rng = np.random.default_rng(0)
    first, anywhere = rng.integers(points, size=(2, count))
    classmates = first - first % CLASS_SIZE + rng.integers(CLASS_SIZE, size=count)
    is_match = rng.random(count) < 2 / 3
    pairs = np.column_stack([first, np.where(is_match, classmates, anywhere)])
    places = rng.permutation(points)
    return np.argsort(places) // CLASS_SIZE, places[pairs], rng.normal(3 * is_match)


def thresholds() -> Rows:
    yield HEADER
    true, pairs, scores = scored_pairs(POINTS, PAIRS)
    ours, sort = best_of(
        lambda: cm.evaluate_thresholds(true, pairs, scores), lambda: np.argsort(scores)
    )
    cuts = ours.answer
    for entry in (0, cuts["pair_f1"].argmax(), len(cuts["threshold"]) // 2, -1):
        ends = pairs[scores >= cuts["threshold"][entry]].T
        graph = coo_array((np.ones(ends.shape[1]), ends), (POINTS, POINTS))
        clusters, pred = connected_components(graph, directed=False)
        assert cuts["n_clusters"][entry] == clusters
        for name, score in cm.evaluate(true, pred, list(cuts)[2:]).items():
            check(cuts[name][entry], Timed(0, score))
    yield slower("`evaluate_thresholds`, 1e6 points, 3e6 pairs", ours, "`np.argsort`", sort, 10)
