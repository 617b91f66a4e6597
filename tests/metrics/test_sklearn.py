"""Changing the import changes nothing else."""

import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import sklearn
from hypothesis import given
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import cluster, make_scorer
from sklearn.model_selection import GridSearchCV

import clustermetrics as cm
from tests.helpers import label_pairs
from tests.sklearn_swap import NAMES, WITHOUT_TRUTH

TAKE_LABELS = [name for name in NAMES if name != "expected_mutual_information"]
SUITES = ("supervised", "unsupervised", "common")
IS_CURRENT = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 9)


@pytest.mark.process
def test_scikit_learns_own_tests(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # the calls are counted in one process
    modules = [f"sklearn.metrics.cluster.tests.test_{name}" for name in SUITES]
    settings = tmp_path / "pytest.ini"
    settings.write_text("[pytest]\n")
    command = [sys.executable, "-m", "pytest", "-q", "-c", settings, "-p", "tests.sklearn_swap"]
    if not IS_CURRENT:  # older releases test an argument that 1.9 has removed
        command += ["-k", "not fowlkes_mallows_sparse_deprecated"]
    done = subprocess.run(
        [*command, "--pyargs", *modules],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    assert "never called: none" in done.stdout
    print(done.stdout.splitlines()[-1])


OPTIONS = ("sample_weight", "ignore", "noise", "noise_as", "missing", "n_threads")


@pytest.mark.skipif(not IS_CURRENT, reason="the contract is that of scikit-learn 1.9")
@pytest.mark.parametrize("name", TAKE_LABELS + WITHOUT_TRUTH)
def test_signatures(name):
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters if p.name not in OPTIONS]

    assert described(getattr(cm, name)) == described(getattr(cluster, name))


@pytest.mark.parametrize("name", TAKE_LABELS)
@given(pair=label_pairs(min_size=8))
def test_values_and_types(name, pair):
    ours, theirs = getattr(cm, name)(*pair), getattr(cluster, name)(*pair)
    assert type(ours) is type(theirs)
    assert np.asarray(ours).dtype == np.asarray(theirs).dtype
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.parametrize(
    "keywords",
    [{"sparse": True}, {"eps": 0.5}, {"dtype": np.float32}, {"dtype": "i2", "sparse": True}],
)
def test_contingency_matrix(keywords):
    pair = ["b", "a", "c", "a"], [3, -1, 3, 3]
    ours, theirs = (
        cm.contingency_matrix(*pair, **keywords),
        cluster.contingency_matrix(*pair, **keywords),
    )
    assert (type(ours), ours.dtype, ours.shape) == (type(theirs), theirs.dtype, theirs.shape)
    assert (ours != theirs).sum() == 0


def test_contingency_matrix_never_truncates():
    for keywords in ({"sample_weight": [0.5] * 301}, {"dtype": np.uint8}):
        with pytest.raises(ValueError, match="cannot hold"):
            cm.contingency_matrix([0] * 301, [0] * 301, **keywords)


def test_a_given_table():
    counts = np.array([[5, 1, 0], [0, 0, 0], [1, 4, 2]])
    expected = cluster.mutual_info_score(None, None, contingency=counts)
    for table in (counts, counts / 4, scipy.sparse.csc_matrix(counts)):
        assert cm.mutual_info_score(None, None, contingency=table) == pytest.approx(expected)
    expected = cluster.expected_mutual_information(counts[[0, 2]], 13)
    assert cm.expected_mutual_information(counts, 13) == pytest.approx(expected)
    with pytest.raises(ValueError, match="n_samples is 12"):
        cm.expected_mutual_information(counts, 12)
    with pytest.raises(ValueError, match="ignore cannot be used"):
        cm.mutual_info_score(None, None, contingency=counts, ignore=0)


def test_pair_counts_past_64_bits():
    size = 10**12
    matrix = cm.pair_confusion_matrix([0, 1], [0, 0], sample_weight=[size, size])
    assert matrix.tolist() == [[0, 2 * size * size], [0, 2 * size * (size - 1)]]


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("v_measure_score", {"beta": -1}),
        ("v_measure_score", {"beta": "1"}),
        ("normalized_mutual_info_score", {"average_method": "mean"}),
        ("adjusted_mutual_info_score", {"average_method": None}),
        ("contingency_matrix", {"eps": -1}),
        ("contingency_matrix", {"sparse": "yes"}),
        ("rand_score", {"labels_true": None}),
        ("rand_score", {"labels_pred": "ab"}),
    ],
)
def test_a_bad_parameter_is_both_errors(name, keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))) as caught:
        getattr(cm, name)(**{"labels_true": [0, 1], "labels_pred": [0, 1]} | keywords)
    assert isinstance(caught.value, TypeError)


@pytest.mark.process
def test_grid_search_with_jobs():
    points, labels = make_blobs(150, centers=3, random_state=0)

    def search(module):
        names = ("adjusted_rand_score", "adjusted_mutual_info_score")
        scoring = {name: make_scorer(getattr(module, name)) for name in names}
        model, grid = KMeans(n_init=2, random_state=0), {"n_clusters": [2, 3, 5]}
        found = GridSearchCV(
            model, grid, scoring=scoring, refit=False, n_jobs=2, error_score="raise"
        )
        return [found.fit(points, labels).cv_results_[f"mean_test_{name}"] for name in names]

    np.testing.assert_allclose(search(cm), search(cluster), atol=1e-12)


@pytest.mark.parametrize("beta", [0.2, 3])
def test_beta(beta):
    pair = [0, 0, 0, 1, 1, 1], [0, 0, 1, 2, 2, 3]
    expected = cluster.v_measure_score(*pair, beta=beta)
    assert cm.v_measure_score(*pair, beta=beta) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", TAKE_LABELS)
def test_every_option_is_spelt_out(name):
    assert tuple(inspect.signature(getattr(cm, name)).parameters)[-6:] == OPTIONS


@pytest.mark.skipif(not IS_CURRENT, reason="older releases give no scorer the weights")
def test_grid_search_passes_its_weights_on():
    points, labels = make_blobs(60, centers=3, cluster_std=4, random_state=0)
    weights, everything = np.arange(60) % 7, np.arange(60)
    search = GridSearchCV(
        KMeans(n_init=1, random_state=0),
        {"n_clusters": [3]},
        scoring=make_scorer(cm.adjusted_rand_score),
        cv=[(everything, everything)],
    ).fit(points, labels, sample_weight=weights)
    found = search.predict(points)
    assert search.best_score_ == cm.adjusted_rand_score(labels, found, sample_weight=weights)
    assert search.best_score_ != cm.adjusted_rand_score(labels, found)
