"""The scores without a truth, as users call them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import xarray as xr
from sklearn import metrics as sklearn

import clustermetrics as cm
from tests import brute_force

CASES = json.loads((Path(__file__).parents[1] / "data/geometry.json").read_text())
RNG = np.random.default_rng(0)
LABELS = RNG.integers(4, size=60)
X = (RNG.integers(9, size=(60, 3)) + 2 * LABELS[:, None]).astype(float)
SCORES = {"silhouette": brute_force.silhouettes(X, LABELS).mean(), **brute_force.ratios(X, LABELS)}
DROP_INS = [cm.silhouette_score, cm.calinski_harabasz_score, cm.davies_bouldin_score]
ERRORS = {
    "error_nan": "X contains NaN, first in row",
    "error_inf": "X contains infinity, first in row",
    "error_one_cluster": "number of clusters must be from 2 to N - 1",
    "error_all_singletons": "number of clusters must be from 2 to N - 1",
    "error_length_mismatch": "X has 6 and labels has 5",
    "error_precomputed_diagonal": "non-zero elements on the diagonal",
    "error_precomputed_not_square": "must be a square matrix",
    "error_1d": "X must be 2D",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_known_cases(case):
    points, labels = np.array(case["X"], case["dtype"]), case["labels"]
    points = scipy.sparse.csr_array(points) if case.get("sparse") else points
    metric = case.get("metric", "euclidean")
    if "expect_error" in case:
        with pytest.raises(ValueError, match=ERRORS[case["name"]]):
            cm.silhouette_score(points, labels, metric=metric)
        return
    right, is_narrow = dict(case["expect"]), case["dtype"] in ("float16", "float32")
    tolerance, samples = 1e-5 if is_narrow else 1e-8, right.pop("samples")
    found = cm.silhouette_samples(points, labels, metric=metric)
    assert found == pytest.approx(samples, abs=tolerance)
    assert found.dtype == ("float32" if is_narrow else "float64")
    found = cm.evaluate_internal(points, labels, list(right), distance=metric, noise=None)
    assert found == pytest.approx(right, rel=tolerance, abs=0)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


CONTAINERS = {
    "lists": lambda x: x.tolist(),
    "Fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "unaligned": unaligned,
    "big-endian": lambda x: x.astype(">i2"),
    "objects": lambda x: x.astype(object),
    "masked": np.ma.masked_array,
    "wide integers": lambda x: x.astype("i8") + 2**62,
    "the widest integers": lambda x: x.astype("u8") + np.uint64(2**64 - 100),
    "long doubles": lambda x: x.astype(np.longdouble) + 2.0 ** (np.finfo(np.longdouble).nmant - 6),
    "huge": lambda x: x * 2.0**1019,
    "tiny": lambda x: x * 2.0**-1070,
    "pandas": lambda x: pd.DataFrame(x).astype({0: "Int64", 1: "u1"}),
    "nanoseconds beside floats": lambda x: pd.DataFrame(x.astype("i8") + 17 * 10**17).assign(
        more=0.5
    ),
    "large integers as objects": lambda x: (x.astype("i8") + 17 * 10**17).astype(object),
    "mixed pandas": lambda x: pd.DataFrame(x).astype({0: "i8", 1: "f4"}).assign(flag=True),
    "polars": pl.DataFrame,
    "Arrow": lambda x: pa.table(list(x.T), list("abc")),
    "xarray": xr.DataArray,
    "coo": scipy.sparse.coo_matrix,
    "hashed": lambda x: scipy.sparse.csr_array((x.ravel(), [0, 5, 2**33] * 60, range(0, 181, 3))),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_any_container(name):
    points = CONTAINERS[name](X)
    assert cm.evaluate_internal(points, LABELS) == pytest.approx(SCORES, rel=1e-12)
    assert [score(points, LABELS) for score in DROP_INS] == pytest.approx(list(SCORES.values()))


def test_inputs_are_not_modified():
    frozen = X.copy()
    frozen.flags.writeable = False
    between = sklearn.pairwise_distances(X) + 1e-15 * np.eye(60)
    repeated = scipy.sparse.csr_array(([1.0, 0, 2, 5], [1, 0, 1, 0], [0, 3, 3, 4]))
    assert cm.silhouette_score(frozen, LABELS) == pytest.approx(SCORES["silhouette"])
    assert cm.silhouette_score(between, LABELS, metric="precomputed") == pytest.approx(
        SCORES["silhouette"]
    )
    assert cm.silhouette_samples(repeated, [0, 0, 1])[1] == pytest.approx(0.4)
    assert (between[0, 0], repeated.indices.tolist()) == (1e-15, [1, 0, 1, 0])


OTHERS = ["l1", "l2", "braycurtis", "canberra", "chebyshev", "correlation", "hamming", "dice"]
OTHERS += ["jaccard", "mahalanobis", "seuclidean", "nan_euclidean", "russellrao", "minkowski"]


@pytest.mark.filterwarnings("ignore:Data was converted to boolean")
@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in OTHERS),
        *({"metric": "minkowski", "p": p} for p in (1, 3, np.inf)),
        {"metric": "sqeuclidean", "w": [1, 5, 2]},
        {"metric": "seuclidean", "V": np.array([1.0, 2, 3])},
        {"metric": lambda a, b, power: np.abs(a - b).sum() ** power, "power": 0.5},
        {"metric": "euclidean", "squared": True, "n_jobs": 1},
    ],
)
def test_other_distances(options, monkeypatch):
    monkeypatch.setattr("clustermetrics._geometry.other_distances.ENTRIES", 2**12)
    monkeypatch.setattr("clustermetrics._geometry.other_distances._STEPS_PER_CALL", 2**10)
    points = np.where(X % 3 == 0, [0, 0, 0.5], X + np.array([0.1, 0.2, 0.3]))
    right = pytest.approx(sklearn.silhouette_samples(points, LABELS, **options), abs=1e-7)
    assert cm.silhouette_samples(points, LABELS, **options) == right
    if options["metric"] not in ("mahalanobis", "seuclidean"):
        assert cm.silhouette_samples(scipy.sparse.csr_array(points), LABELS, **options) == right


def test_distances_on_a_sphere_and_at_any_scale():
    angles = X[:, :2] / 12
    right = sklearn.silhouette_score(angles, LABELS, metric="haversine")
    assert cm.silhouette_score(angles, LABELS, metric="haversine") == pytest.approx(right)
    found = [
        cm.silhouette_score(X * x, LABELS, metric="minkowski", p=3) for x in (1, 1e-200, 1e200)
    ]
    assert found == pytest.approx([found[0]] * 3)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_the_sample_is_scikit_learns(metric):
    points = sklearn.pairwise_distances(X) if metric == "precomputed" else X
    options = {"metric": metric, "sample_size": 25}
    right = sklearn.silhouette_score(points, LABELS, random_state=3, **options)
    for state in (3, np.random.RandomState(3)):
        assert cm.silhouette_score(points, LABELS, random_state=state, **options) == pytest.approx(
            right
        )


@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "manhattan", "seuclidean", "precomputed"]
)
@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array])
def test_points_that_are_left_out(metric, container):
    container = np.asarray if metric == "seuclidean" else container
    kept = (LABELS != 1) & (np.arange(60) != 7)
    whole, part = (
        sklearn.pairwise_distances(x) if metric == "precomputed" else x for x in (X, X[kept])
    )
    labels = np.ma.masked_array(LABELS, np.arange(60) == 7)
    found = cm.silhouette_samples(container(whole), labels, metric=metric, ignore=1, missing="drop")
    assert np.isnan(found[~kept]).all()
    assert found[kept] == pytest.approx(cm.silhouette_samples(part, LABELS[kept], metric=metric))
    found = cm.evaluate_internal(container(X), labels, ignore=1, missing="drop")
    assert found == pytest.approx(
        cm.evaluate_internal(X[kept], LABELS[kept]) | {"coverage": kept.mean()}
    )


def test_labels_in_any_form():
    frame = pd.DataFrame(X, [f"cell{i}" for i in range(60)])
    by_id = pd.Series(LABELS, frame.index)[::-1]
    sets = [frozenset(np.flatnonzero(x == LABELS).tolist()) for x in range(4)]
    for points, labels in (
        (frame, dict(by_id)),
        (frame, by_id[::-1]),
        (X, sets),
        (X, LABELS[:, None]),
    ):
        assert cm.evaluate_internal(points, labels) == pytest.approx(SCORES)
    with pytest.raises(ValueError, match="X and labels would be compared by position"):
        cm.silhouette_score(frame, by_id)
    with pytest.raises(ValueError, match="labels lacks 1 id of X"):
        cm.silhouette_score(frame, dict(by_id[1:]))


def test_a_fill_value_beside_ordinary_points():
    points = np.vstack([X / 1000, [[3e38, 0, 0]]]).astype("f4")
    labels = [*LABELS, 9]
    right = brute_force.silhouettes(points, labels)
    for metric in ("euclidean", "sqeuclidean"):
        right = brute_force.silhouettes(points, labels, metric)
        assert cm.silhouette_samples(points, labels, metric=metric) == pytest.approx(
            right, abs=1e-6
        )
    for container in (np.asarray, scipy.sparse.csr_array):
        with pytest.raises(ValueError, match="the limit is a ratio of"):
            cm.silhouette_score(container(np.vstack([X, [[1.7e308, 0, 0]]])), labels)


def test_equal_centroids_are_skipped_in_any_order_of_the_points():
    ring = RNG.normal(size=(50, 2))
    points, labels = np.vstack([ring, ring[::-1], ring + 9]), np.arange(150) // 50
    spread = np.linalg.norm(ring - ring.mean(axis=0), axis=1).mean()
    assert cm.davies_bouldin_score(points, labels) == pytest.approx(2 * spread / 162**0.5)


def test_doubts_are_refused():
    graph = scipy.sparse.csr_array(np.eye(60, k=1) + np.eye(60, k=-1))
    with pytest.raises(ValueError, match="graph of neighbours"):
        cm.silhouette_score(graph, LABELS, metric="precomputed")
    with pytest.raises(ValueError, match="too few digits"):
        cm.silhouette_score(X.astype("i8") + 2**62 * (LABELS[:, None] % 2), LABELS)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (X.astype(complex), {}, "real numbers"),
        (X.astype(str), {}, "must hold numbers"),
        (pd.DataFrame(X).assign(name="a"), {}, "must hold numbers"),
        (np.ma.masked_array(X, np.arange(180).reshape(60, 3) == 16), {}, "NaN, first in row 5"),
        (scipy.sparse.csr_array(X + ([[0]] * 9 + [[np.inf]] * 51)), {}, "infinity, first in row 9"),
        (X[:, :0], {}, "must be 2D"),
        (X, {"distance": "euclid"}, "distance must be one of"),
        (X, {"metrics": "ari"}, "unknown name 'ari'"),
        (X, {"tolerance": 0}, "tolerance must lie between"),
        (X, {"seed": None}, "seed must be an integer"),
        (X, {"ignore": [0, 1, 2]}, "Number of labels is 1"),
        (X * [1, 0, 0] * 0, {"distance": "correlation"}, r"between rows \d+ and \d+ of X is nan"),
        (np.eye(60) - 1, {"distance": "precomputed"}, "is -1.0. Distances must be"),
        (
            1 - np.eye(60),
            {"distance": "precomputed", "metrics": "davies_bouldin"},
            "cannot come from precomputed",
        ),
    ],
)
def test_refusals(points, options, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate_internal(points, LABELS, **options)


def test_a_mistyped_keyword_is_not_passed_over():
    with pytest.raises(TypeError, match="unexpected keyword argument 'sample_weight'"):
        cm.silhouette_score(X, LABELS, sample_weight=LABELS)


def test_a_function_is_called_as_it_is_on_the_rows_as_they_are():
    def dice(a, b):
        return 1 - 2 * np.minimum(a, b).sum() / (a.sum() + b.sum())

    hashes = (X[:, :1] * 37).astype("u8") + np.uint64(2**62)
    for points, metric in (
        (X + 1, dice),
        (hashes, lambda a, b: (int(a[0]) ^ int(b[0])).bit_count()),
        (scipy.sparse.csr_matrix(X[:20]), lambda a, b: (a - b).power(2).sum()),
        (X + 1, lambda a, b: 1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b)),
    ):
        labels = LABELS[: points.shape[0]]
        right = sklearn.silhouette_samples(points, labels, metric=metric)
        assert cm.silhouette_samples(points, labels, metric=metric) == pytest.approx(right)


def test_a_high_power_far_from_the_origin():
    right = sklearn.silhouette_samples(X, LABELS, metric="minkowski", p=64)
    assert cm.silhouette_samples(X + 1e7, LABELS, metric="minkowski", p=64) == pytest.approx(right)


@pytest.mark.parametrize(
    ("points", "metric", "message"),
    [
        (scipy.sparse.csr_array(X.astype("i8") + 17 * 10**17), "euclidean", "too few digits"),
        (X.astype("i8") + 2**62 * (LABELS[:, None] % 2), "manhattan", "too few digits"),
        (X + 1e11, "cosine", "nearly parallel"),
        (np.column_stack([X, np.full(60, 1e16)]), "cosine", "nearly parallel"),
    ],
)
def test_digits_that_x_cannot_hold_are_refused(points, metric, message):
    with pytest.raises(ValueError, match=message):
        cm.silhouette_score(points, LABELS, metric=metric)


def test_rows_that_are_parallel_but_for_rounding_score_0():
    points = np.outer(0.1 + np.arange(60), [0.3, 0.7, 1.1])
    assert not cm.silhouette_samples(points, LABELS, metric="cosine").any()


def test_a_graph_that_lacks_only_the_far_pairs_is_refused():
    labels = np.arange(9) // 3
    between = sklearn.pairwise_distances((10.0 * labels + np.arange(9) % 3 / 10)[:, None])
    with pytest.raises(ValueError, match="seem to be absent"):
        cm.silhouette_score(
            scipy.sparse.csr_array(between * (between < 15)), labels, metric="precomputed"
        )
