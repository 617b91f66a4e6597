"""The sizes of docs/limits.md: what is at a limit works, and what is past it is refused at once.

The limit of a text file's row is in cli/test_formats.py, and the promises about memory, signals,
threads and forks are in robustness/.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import zarr

import clustermetrics as cm
from clustermetrics import _core


def zeros(*shape):
    """Any number of entries, in one byte."""
    return np.broadcast_to(np.int8(0), shape)


def weighted(*weights, **options):
    return cm.contingency(
        range(len(weights)), range(len(weights)), sample_weight=weights, **options
    )


def test_the_whole_weight():
    assert weighted(2**62, 2**62 - 1).total == 2**63 - 1
    assert weighted(2**62, 2**62 - 1).scores(["ari", "acc"]) == {"ari": 1, "acc": 1}
    with pytest.raises(ValueError, match="limit"):
        weighted(2**62, 2**62)


@pytest.mark.parametrize(("inside", "outside"), [(1e300, 1.01e300), (1e-290, 0.99e-290)])
def test_the_fractional_weight(inside, outside):
    assert weighted(inside / 2, inside / 2).scores(["acc", "nmi"]) == {"acc": 1, "nmi": 1}
    with pytest.raises(ValueError, match="limit"):
        weighted(outside / 2, outside / 2).scores(["acc", "nmi"])


def test_a_float_weight_is_whole_up_to_two_to_the_53():
    assert weighted(2.0**53, 1.0).total == 2**53 + 1
    assert isinstance(weighted(2.0**53 + 2, 1.0).total, float)


def test_the_clusters_of_a_side(monkeypatch):
    """So many labels would need 16 GB, so the limit is lowered."""
    assert _core.MAX_CLUSTERS == 2**31 - 1
    monkeypatch.setattr(_core, "MAX_CLUSTERS", 3)
    assert (cm.contingency([1, 2], [0, 0]) + cm.contingency([2, 3], [0, 0])).shape == (3, 1)
    with pytest.raises(ValueError, match="clusters, the limit"):
        cm.contingency([1, 3], [0, 0]) + cm.contingency([2, 4], [0, 0])


def test_a_dense_export():
    labels = np.arange(2**14 + 1)
    with pytest.raises(ValueError, match="above the limit of 268,435,456"):
        cm.contingency(labels, labels.clip(1)).to_numpy()


def test_listed_noise_singletons():
    table = weighted(2**28 + 1, 1, noise=0)
    assert table.scores("purity") == {"purity": 1}
    for listing in (table.to_scipy, lambda: table.pred_labels):
        with pytest.raises(ValueError, match="the limit is 268,435,456"):
            listing()


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: cm.Partition(zeros(2**31), zeros(2**31)), "ids"),
        (lambda: cm.Partition([0]).reindex(zeros(2**31)), "ids"),
        (lambda: cm.Partition([0]).reindex(pd.RangeIndex(2**31)), "ids"),
        (lambda: cm.Partition([0]).reindex(range(2**64, 0, -2)), "ids"),
        (lambda: cm.Partition([0]).reindex(zeros(1, 2**31)), "ids"),
        (lambda: cm.Partition([0]).reindex(zarr.zeros(2**31)), "ids"),
        (lambda: cm.Partition([0]).reindex(pa.chunked_array([pa.nulls(2**20)] * 2**11)), "ids"),
        (lambda: cm.Partition([0], pd.Series(zeros(2**31), copy=False)), "ids"),
        (lambda: cm.Partition.from_pairs([(0, 1)], range(2**31)), "ids"),
        (lambda: cm.evaluate_cuts([0], zeros(2**31 - 1, 4)), "linkage"),
        (lambda: cm.evaluate_thresholds(zeros(2**31), [(0, 1)], [1]), "labels_true"),
        (lambda: cm.evaluate_thresholds([0, 1], zeros(2**32, 2), zeros(2**32)), "pairs"),
    ],
)
def test_ids_trees_and_pairs(call, name):
    with pytest.raises(ValueError, match=f"^{name} has [0-9,]+ entries, above the limit"):
        call()


def test_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "100000")
    assert _core.default_threads() <= _core.MAX_THREADS == 256
    assert cm.purity_score([0, 1], [0, 0], n_threads=10**30) == 0.5
