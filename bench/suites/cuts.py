"""Every threshold on a list of scored pairs, and estimates from a truth that covers a sample."""

from __future__ import annotations

import functools

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import clustermetrics as cm

from ..report import Rows, check
from ..timing import Timed, best_of
from ..workloads import make
from .others import HEADER, slower

POINTS, PAIRS, CLASS_SIZE = 10**6, 3 * 10**6, 10
SAMPLED_ENTITIES = 1000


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
    sample = np.ma.masked_array(true, true >= SAMPLED_ENTITIES)
    design = {"sampled_by": "record", "n_draws": SAMPLED_ENTITIES}
    (estimates,) = best_of(lambda: cm.evaluate_thresholds(sample, pairs, scores, **design))
    yield slower("The same with `sampled_by`, 1,000 entities", estimates, "a full truth", ours, 2)
    for workload in ("noisy-1e7-1e5", "zipf-1e7-1e6"):
        yield from _samples(workload)


def _samples(workload: str) -> Rows:
    true, pred = make(workload)
    entities = np.flatnonzero(np.bincount(true))
    is_out = ~np.isin(true, np.random.default_rng(0).choice(entities, SAMPLED_ENTITIES, False))
    rows = np.flatnonzero(~is_out)
    forms = {
        "floats with NaN": np.where(is_out, np.nan, true),
        "a masked array": np.ma.masked_array(true, is_out),
        "pandas Int64": pd.Series(pd.arrays.IntegerArray(true, is_out)),
        "Arrow": pa.array(true, mask=is_out),
        "a dict": dict(zip(rows.tolist(), true[rows].tolist(), strict=True)),
        "a Partition": cm.Partition(true[rows], rows),
    }
    estimate = functools.partial(cm.evaluate_sample, sampled_by="entity", largest_entity=len(true))
    full, *timings = best_of(
        functools.partial(cm.evaluate, true, pred),
        *(functools.partial(estimate, sample, pred) for sample in forms.values()),
    )
    for form, ours in zip(forms, timings, strict=True):
        assert ours.answer == timings[0].answer
        job = f"`evaluate_sample`, 1,000 entities of {workload}, as {form}"
        yield slower(job, ours, "`evaluate`, full truth", full, 2)
