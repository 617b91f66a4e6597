"""Each kernel and each stage of skipping, forced on small inputs, against brute force."""

import platform

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

import clustermetrics as cm
from clustermetrics import _core
from clustermetrics._geometry.points import Points
from tests import brute_force

STAGES = ["automatic", "centroids", "axes", "factor", "members", "none", "blocks"]
LEVELS = ["baseline", "avx2", "avx512"] if platform.machine() == "x86_64" else ["baseline"]
TOLERANCES = {"float32": 1e-5, "float64": 1e-8}


def blobs(rng, codes, d):
    return 3 * rng.normal(size=(codes.max() + 1, d))[codes] + rng.normal(size=(len(codes), d))


def rings(rng, codes, d):
    directions = rng.normal(size=(len(codes), d))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True) * (1 + codes[:, None])


def outliers(rng, codes, d):
    points = blobs(rng, codes, d)
    points[rng.integers(len(codes), size=2)] *= 10.0 ** rng.integers(2, 30, size=(2, 1))
    return points


def near_duplicates(rng, codes, d):
    points = blobs(rng, codes, d)[:4][rng.integers(4, size=len(codes))]
    return points + rng.normal(size=points.shape) * 10.0 ** rng.integers(-7, 0)


def needles(rng, codes, d):
    directions = rng.normal(size=(codes.max() + 1, d))[codes]
    return blobs(rng, codes, d) / 10 + directions * rng.exponential(size=(len(codes), 1)) ** 2


KINDS = {
    "blobs": blobs,
    "rings": rings,
    "needles": needles,
    "outliers": outliers,
    "near duplicates": near_duplicates,
    "chance": lambda rng, codes, d: rng.normal(size=(len(codes), d)),
    "heavy tails": lambda rng, codes, d: (
        blobs(rng, codes, d) * rng.standard_cauchy((len(codes), 1))
    ),
    "duplicates": lambda rng, codes, d: rng.integers(2, size=(3, d))[
        (codes + (rng.random(len(codes)) < 0.1)) % 3
    ],
    "offset": lambda rng, codes, d: blobs(rng, codes, d) + 10.0 ** rng.integers(3, 7),
    "tight and far": lambda rng, codes, d: blobs(rng, codes, d) / 100 + 1e4 * (codes[:, None] % 2),
    "fingerprints": lambda rng, codes, d: (
        rng.random((len(codes), d)) < rng.beta(0.3, 3, (codes.max() + 1, d))[codes]
    ),
    "flat images": lambda rng, codes, d: np.where(
        codes % 2, rng.integers(2, size=len(codes)), rng.random() / 3
    )[:, None].repeat(d, 1),
    "unequal spreads": lambda rng, codes, d: blobs(rng, codes, d) * 100.0 ** (codes[:, None] % 5),
}


@st.composite
def clusterings(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size, d = draw(st.sampled_from([5, 23, 130, 260])), draw(st.sampled_from([1, 2, 8, 9, 31, 70]))
    if size < 200 and draw(st.integers(0, 7)) == 0:
        size, d = min(size, 60), draw(st.sampled_from([129, 784, 2100]))
    count = min(size - 1, draw(st.sampled_from([2, 3, 6, 40, 100])))
    codes = rng.permutation(np.append(np.arange(count), rng.zipf(1.5, size - count) % count))
    points = KINDS[draw(st.sampled_from(list(KINDS)))](rng, codes, d)
    return np.asarray(points, draw(st.sampled_from(list(TOLERANCES)))), codes


@pytest.fixture(autouse=True)
def _widest_vectors():
    yield
    _core.limit_vectors("avx512")


def forced(X, labels, stage, threads=1, rows=None):
    """The silhouettes, and the pairs that were measured."""
    plain, reports = _core.mean_distances, []

    def with_stage(points, codes, centroids, _rows, _report, _threads):
        found = *np.full((2, len(codes)), np.nan), np.zeros(len(codes), int)
        some = plain(
            points, codes, centroids, rows, lambda done, _: reports.append(done), threads, stage
        )
        for whole, part in zip(found, some, strict=True):
            whole[slice(None) if rows is None else rows] = part
        return found

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_core, "mean_distances", with_stage)
        patch.setattr("clustermetrics._geometry.silhouettes._POINTS_PER_VECTOR", 0)
        patch.setattr("clustermetrics._geometry.silhouettes._FEW_POINTS", 0)
        return cm.silhouette_samples(X, labels), reports[-1]


@given(clusterings())
@settings(max_examples=settings().max_examples * 5 // 2)
def test_every_stage_on_every_kernel(clustering):
    X, labels = clustering
    right = pytest.approx(brute_force.silhouettes(X, labels), abs=TOLERANCES[X.dtype.name])
    some = np.arange(0, len(X), 3, dtype=np.int32)
    for level in LEVELS:
        _core.limit_vectors(level)
        for stage in STAGES:
            found = forced(X, labels, stage)[0]
            assert found == right, (level, stage)
            found[some] = forced(X, labels, stage, rows=some)[0][some]
            assert found == right, (level, stage)


@given(clusterings(), st.sampled_from(["baseline", "avx512"]), st.booleans())
def test_the_scores_from_centroids(clustering, level, is_sparse):
    X, labels = clustering
    _core.limit_vectors(level)
    given = scipy.sparse.csr_array(X) if is_sparse else X
    for metric in ("sqeuclidean", "cosine", "euclidean")[: 2 + is_sparse]:
        right = brute_force.silhouettes(X, labels, metric)
        try:
            found = cm.silhouette_samples(given, labels, metric=metric)
        except ValueError:
            between = brute_force.distances(X, metric)
            assert metric == "cosine"
            assert ((between > 0) & (between < 1e-15)).any()
            continue
        assert found == pytest.approx(right, abs=TOLERANCES[X.dtype.name]), metric
    found = cm.evaluate_internal(given, labels, ["calinski_harabasz", "davies_bouldin"])
    assert found == pytest.approx(brute_force.ratios(X, labels), rel=1e-8, abs=1e-25)


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_each_stage_skips_more_than_the_last(dtype):
    rng = np.random.default_rng(0)
    labels = np.arange(1200) % 8
    X = (blobs(rng, labels, 80) / 8 + rng.normal(size=(1200, 80))).astype(dtype)
    pairs = {stage: forced(X, labels, stage)[1] for stage in STAGES}
    assert pairs["none"] == pytest.approx(1200**2 / 2, rel=0.01)
    assert pairs["centroids"] > 1.5 * pairs["axes"] > 1.5 * pairs["factor"]
    tiny = np.arange(1200) // 3
    assert forced(X, tiny, "members")[1] * 50 < forced(X, tiny, "centroids")[1]


@pytest.mark.parametrize("stage", STAGES[:-1])
def test_equal_points_are_measured_once(stage):
    rng = np.random.default_rng(0)
    X, labels = rng.integers(4, size=(900, 3)).astype("f4"), np.arange(900) % 3
    X[labels == 2] = 1
    found, pairs = forced(X, labels, stage)
    assert found == pytest.approx(brute_force.silhouettes(X, labels), abs=1e-6)
    assert pairs < 2 * (64 + 64 + 1) ** 2


def test_points_that_visit_each_other_share_the_distance():
    X, labels = np.random.default_rng(0).normal(size=(600, 5)), np.arange(600) % 2
    found, pairs = forced(X, labels, "centroids")
    assert found == pytest.approx(brute_force.silhouettes(X, labels), abs=1e-10)
    assert pairs == pytest.approx(600**2 / 2, rel=0.01)


def test_a_giant_among_many_small_clusters():
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.append(np.zeros(4500, int), np.arange(2400) // 2))
    X = blobs(rng, labels, 2) + 1e6
    found = cm.evaluate_internal(X, labels, ["calinski_harabasz", "davies_bouldin"])
    assert found == pytest.approx(brute_force.ratios(X, labels), rel=1e-9)


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("d", [3, 20])
def test_no_bit_depends_on_the_threads(stage, d):
    rng = np.random.default_rng(0)
    labels = np.minimum(rng.zipf(1.5, 900), 30)
    X = blobs(rng, labels, d).astype("f4").astype("f8")
    found = [forced(X, labels, stage, threads)[0].tobytes() for threads in (1, -2, -5)]
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("count", [3, 2500])
def test_clusters_of_many_segments_and_centroids_of_many_batches(count):
    rng = np.random.default_rng(0)
    labels = rng.permutation(7000) % count
    X = blobs(rng, labels, 2) + 1e8
    found = cm.evaluate_internal(X, labels, distance="sqeuclidean", n_threads=3)
    assert found == cm.evaluate_internal(X, labels, distance="sqeuclidean", n_threads=1)
    del found["silhouette"]
    assert found == pytest.approx(brute_force.ratios(X, labels), rel=1e-9)
    rows, sizes = np.arange(0, 7000, 70), np.bincount(labels)
    for metric, power in (("euclidean", 0.5), ("sqeuclidean", 1)):
        sums = np.array([np.bincount(labels, ((X - X[i]) ** 2).sum(1) ** power) for i in rows])
        own = sums[range(100), labels[rows]] / (sizes[labels[rows]] - 1)
        sums[range(100), labels[rows]] = np.inf
        nearest = (sums / sizes).min(axis=1)
        right = pytest.approx((nearest - own) / np.maximum(own, nearest), abs=1e-10)
        assert cm.silhouette_samples(X, labels, metric=metric)[rows] == right
    assert forced(X, labels, "members")[0] == pytest.approx(cm.silhouette_samples(X, labels))


def swept(X, labels, threads=1):
    """The Manhattan silhouettes by the sweep, in many passes."""
    dense, sparse = _core.manhattan_means, _core.SparseClusters

    class Forced:
        def __init__(self, *arguments):
            self._core = sparse(*arguments[:-1], threads)
            self.variances = self.worst_ratios = self.squares_between = None

        def manhattan_means(self, report):
            return self._core.manhattan_means(report, "always")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_core, "manhattan_means", lambda *x: dense(*x[:-1], threads, "always"))
        patch.setattr(_core, "SparseClusters", Forced)
        return cm.silhouette_samples(X, labels, metric="manhattan")


@given(clusterings(), st.sampled_from(["baseline", "avx512"]), st.sampled_from([0, 0.3, 0.8]))
def test_manhattan_and_chebyshev(clustering, level, share_of_zeros):
    X, labels = clustering
    X = X * (np.random.default_rng(0).random(X.shape) >= share_of_zeros)
    _core.limit_vectors(level)
    gaps, tolerance = np.abs(X[:, None].astype(np.longdouble) - X), TOLERANCES[X.dtype.name]
    right = pytest.approx(brute_force.silhouettes_of(gaps.sum(axis=2), labels), abs=tolerance)
    for points in (X, scipy.sparse.csr_array(X)):
        assert cm.silhouette_samples(points, labels, metric="manhattan") == right
        assert (found := swept(points, labels)) == right
        assert swept(points, labels, -3).tobytes() == found.tobytes()
    right = pytest.approx(brute_force.silhouettes_of(gaps.max(axis=2), labels), abs=tolerance)
    assert cm.silhouette_samples(X, labels, metric="chebyshev") == right


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize(("count", "apart"), [(4, 0), (350, 0), (350, 1000)])
def test_many_blocks_of_long_vectors(dtype, metric, count, apart):
    rng = np.random.default_rng(0)
    labels = rng.permutation(700) % count
    X = blobs(rng, labels, 270) / 3 + np.where(labels[:, None] % 2, apart, -apart)
    X = ((X * 20 + 128) % 256 if dtype == "u1" else X).astype(dtype)
    wide = X / np.linalg.norm(X.astype(float), axis=1, keepdims=True) if metric == "cosine" else X
    between = squareform(pdist(wide.astype(float), metric.replace("cosine", "sqeuclidean")))
    right = pytest.approx(
        brute_force.silhouettes_of(between, labels), abs=1e-5 if dtype == "f4" else 1e-8
    )
    assert cm.silhouette_samples(X, labels, metric=metric) == right
    if metric == "euclidean":
        assert forced(X, labels, "members")[0] == right


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("gap", [0, 1e-9, 1e-5, 1e-3, 1e-2])
def test_a_few_tight_clusters_among_long_vectors(level, gap):
    """Their dot products cancel, but are too rare for a first trial to meet."""
    rng = np.random.default_rng(0)
    labels = rng.permutation(600) % 200
    X = blobs(rng, labels, 140) + 1e6
    is_tight = np.isin(labels, [1, 2, 101, 198])
    X[is_tight] = X[is_tight][0] + gap * rng.normal(size=(12, 140))
    right = brute_force.silhouettes_of(squareform(pdist(X)), labels)
    _core.limit_vectors(level)
    found = [forced(X, labels, "blocks", threads)[0] for threads in (1, -2, -5)]
    assert found[0] == pytest.approx(right, abs=1e-8)
    assert found[0].tobytes() == found[1].tobytes() == found[2].tobytes()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("share_dated", [1, 0.3])
def test_sparse_rows_beside_a_year(metric, share_dated):
    rng = np.random.default_rng(0)
    labels, words = np.arange(900) % 7, rng.random((900, 80)) * (rng.random((900, 80)) < 0.1)
    years = rng.integers(2020, 2024, 900) * (rng.random(900) < share_dated)
    X = np.column_stack([words, years])
    X[labels > 4] = X[5]  # two clusters at one point
    given = scipy.sparse.csr_array(X)
    right = cm.silhouette_samples(X, labels, metric=metric)
    assert cm.silhouette_samples(given, labels, metric=metric) == pytest.approx(right, abs=1e-8)
    assert cm.evaluate_internal(given, labels) == pytest.approx(
        cm.evaluate_internal(X, labels), rel=1e-9
    )


def test_every_float16_is_read_as_it_is():
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    loaded = _core.loaded(Points(values[:, None], 1.0, unit=False, in_float=True))
    with np.errstate(invalid="ignore"):  # on Arm, NumPy's cast warns at a signalling NaN
        expected = values.astype(float)
    np.testing.assert_array_equal(loaded, expected)
