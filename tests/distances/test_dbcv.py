"""DBCV, against its definition."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import clustermetrics as cm
from clustermetrics import _core
from tests import brute_force


def blobs(size, d, count, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, count, size=size)
    return rng.normal(size=(size, d)) + 3 * rng.normal(size=(count + 1, d))[labels], labels


@st.composite
def clusterings(draw):
    """Long vectors are spread alike: their core distances would else tie but for rounding."""
    size, d = (
        draw(st.sampled_from([2, 7, 40, 170])),
        draw(st.sampled_from([1, 2, 5, 50, 384, 1000])),
    )
    X, labels = blobs(
        size, d, draw(st.sampled_from([1, 2, 5, 60])), seed := draw(st.integers(0, 2**32))
    )
    rng = np.random.default_rng(seed)
    if draw(st.booleans()):  # duplicates, also between clusters
        rows = rng.integers(1 + size // 3, size=size)
        X, labels = X[rows], np.where(rng.random(size) < 0.9, labels[rows], labels)
    return X.astype(draw(st.sampled_from(["f4", "f8"]))), labels


@pytest.fixture(autouse=True)
def _widest_vectors():
    yield
    _core.limit_vectors("avx512")


@given(clusterings(), st.sampled_from(["baseline", "avx512"]), st.sampled_from([-900, 0, 900]))
def test_the_definition_at_any_scale(clustering, level, power):
    X, labels = clustering
    _core.limit_vectors(level)
    scaled = X.astype(float) * 2.0**power if power else X
    assert cm.dbcv_score(scaled, labels) == pytest.approx(brute_force.dbcv(X, labels), abs=1e-8)


@pytest.mark.parametrize(("d", "count"), [(2, 2), (3, 200), (20, 3)])
def test_many_blocks_and_many_clusters(d, count):
    X, labels = blobs(1000, d, count)
    X[::50] *= 1e9  # whose sums leave the range of the others'
    assert cm.dbcv_score(X, labels) == pytest.approx(brute_force.dbcv(X, labels), abs=1e-8)


@pytest.mark.parametrize("digits", [0, 9])
def test_no_bit_depends_on_the_order_or_on_the_threads(digits, monkeypatch):
    X, labels = blobs(3000, 3, 6)
    X, labels = (4 * X).round(digits), np.minimum(labels, 2)
    right, plain = cm.dbcv_score(X, labels, n_threads=1), _core.density
    for threads in (-2, -5):
        monkeypatch.setattr(_core, "density", lambda *x, threads=threads: plain(*x[:-1], threads))
        order = np.random.default_rng(-threads).permutation(len(X))
        assert cm.dbcv_score(X[order], labels[order]) == right


@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [-1] * 4, [0, 1, 2, 3], [0, 0, 1, -1]])
def test_fewer_than_two_clusters_score_0(labels):
    assert cm.dbcv_score([[0], [1], [5], [6]], labels) == 0


def test_noise_and_singletons_count_and_what_is_ignored_does_not():
    X = [[0], [1], [5], [6], [30]]
    assert cm.dbcv_score(X[:4], [0, 0, 1, 1]) == 15 / 16
    assert cm.dbcv_score(X, [0, 0, 1, 1, -1]) == cm.dbcv_score(X, [0, 0, 1, 1, 2]) == 0.75
    assert cm.dbcv_score(X, [0, 0, 1, 1, None], missing="noise") == 0.75
    assert cm.dbcv_score(X, [0, 0, 1, 1, None], missing="drop") == 15 / 16
    assert cm.dbcv_score(X, [0, 0, 1, 1, 9], ignore=9) == 15 / 16
    assert cm.dbcv_score(X[:4], [-1, -1, 1, 1], noise=None) == 15 / 16


@pytest.mark.parametrize(
    ("number", "published"), [(1, 0.8576), (2, 0.8103), (3, 0.6319), (4, 0.8688)]
)
def test_the_sets_of_its_authors(outside_data, number, published):
    table = np.loadtxt(outside_data / f"dbcv/dataset_{number}.txt")
    assert cm.dbcv_score(table[:, :-1], table[:, -1], noise=0) == pytest.approx(
        published, abs=0.002
    )


def test_refusals():
    X, labels = blobs(30, 2, 3)
    with pytest.raises(ValueError, match="X is sparse"):
        cm.dbcv_score(scipy.sparse.csr_array(X), labels)
    with pytest.raises(ValueError, match="defined for Euclidean distances"):
        cm.evaluate_internal(X, labels, "dbcv", distance="cosine", noise=-1)
    with pytest.raises(ValueError, match="no point to score"):
        cm.dbcv_score(X, labels, ignore=[-1, 0, 1, 2])
    assert "dbcv" in cm.evaluate_internal(X, labels, "all", noise=-1)
    assert "dbcv" not in cm.evaluate_internal(X, labels, "all", distance="cosine", noise=-1)
