"""Points that are read in blocks, and the estimate for very many."""

import io
import sys
import tracemalloc

import dask.array as da
import h5py
import numpy as np
import pytest
import scipy.sparse
import zarr

import clustermetrics as cm
from clustermetrics._geometry import clusters, estimate, matrix, silhouettes

RNG = np.random.default_rng(0)
LABELS = np.sort(RNG.integers(13, size=1500))
X = RNG.normal(size=(1500, 10)) + RNG.normal(size=(13, 10))[LABELS]
RATIOS = ["calinski_harabasz", "davies_bouldin"]


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(matrix, "_BLOCK_BYTES", 8 * 10 * 100)
    monkeypatch.setattr(clusters, "_VISITS_PER_READING", 1500)


@pytest.fixture(params=["memmap", "zarr", "hdf5", "dask"])
def store(request, tmp_path):
    def mapped(points):
        np.save(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.npy", points)
        return np.load(path, mmap_mode="r")

    with h5py.File(tmp_path / "f.h5", "w") as file:
        yield {
            "memmap": mapped,
            "zarr": lambda points: zarr.array(points, chunks=(400, 1500)),
            "hdf5": lambda points: file.create_dataset(str(len(file)), data=points),
            "dask": lambda points: da.from_array(points, (333, max(4, points.shape[1] // 3))),
        }[request.param]


@pytest.mark.parametrize(
    "points",
    [X.astype("f4"), X + 1e5, (X * 20).astype("i1"), X * 2.0 ** (LABELS[:, None] * 20 - 620)],
    ids=range(4),
)
def test_blocks_give_the_scores_of_the_whole(store, points):
    stored = store(points)
    for options in ({"distance": "cosine"}, {"distance": "sqeuclidean"}, {"tolerance": 0.02}):
        right = cm.evaluate_internal(points, LABELS, ignore=0, **options)
        found = cm.evaluate_internal(stored, LABELS, ignore=0, **options)
        assert found == pytest.approx(right, rel=1e-6)


def test_other_distances_in_blocks(store):
    options = {"metrics": "silhouette", "distance": "chebyshev", "tolerance": 0.05}
    assert cm.evaluate_internal(store(X), LABELS, **options) == pytest.approx(
        cm.evaluate_internal(X, LABELS, **options)
    )
    between = np.abs(X[::5, :1] - X[::5, 0])
    found = cm.silhouette_score(store(between), LABELS[::5], metric="precomputed")
    assert found == pytest.approx(cm.silhouette_score(X[::5, :1], LABELS[::5]))


def test_the_exact_silhouette_needs_memory_and_says_so(store):
    stored, right = store(X), pytest.approx(cm.silhouette_score(X, LABELS))
    if isinstance(stored, np.memmap):
        assert cm.silhouette_score(stored, LABELS) == right
    else:
        with pytest.raises(ValueError, match="needs X in memory"):
            cm.evaluate_internal(stored, LABELS)
    found = cm.evaluate_internal(stored, LABELS, "silhouette", tolerance=1e-4)
    assert list(found.values()) == [right] * 3
    with pytest.raises(ValueError, match="NaN, first in row 1234"):
        cm.davies_bouldin_score(
            store(X + np.where(np.arange(1500) == 1234, np.nan, 0)[:, None]), LABELS
        )


def test_no_read_is_larger_than_a_block():
    class Watched:
        shape, dtype, chunks, reads = X.shape, X.dtype, (50, 10), []

        def __getitem__(self, rows):
            self.reads.append(len(X[rows]))
            return X[rows]

    cm.evaluate_internal(Watched(), LABELS, RATIOS)
    assert (max(Watched.reads), sum(Watched.reads)) == (100, 2 * len(X))


def skewed(rng, size):
    labels = np.minimum(rng.zipf(1.6, size), 60)
    return rng.lognormal(size=(size, 3)) + 3 * rng.normal(size=(61, 3))[labels], labels


def rare_and_misjudged(rng, size):
    """One far point in each small cluster puts the rough silhouettes of its members far off."""
    labels = np.where(np.arange(size) < size // 100, 3 + np.arange(size) % 4, np.arange(size) % 3)
    points = rng.normal(size=(size, 3)) + 30 * rng.normal(size=(7, 3))[labels]
    points[:4] += 200
    return points, labels


def a_few_in_the_wrong_cluster(rng, size):
    labels = np.arange(size) % 2
    points = 100.0 * labels[:, None]
    labels[: size // 125] ^= 1
    return points, labels


@pytest.mark.parametrize("make", [skewed, rare_and_misjudged, a_few_in_the_wrong_cluster])
@pytest.mark.parametrize("distance", ["euclidean", "chebyshev"])
def test_the_interval_covers_the_score(make, distance, monkeypatch):
    """Each point is scored once, and the draws look their scores up."""
    points, labels = make(np.random.default_rng(1), 8000)
    exact = cm.silhouette_samples(points, labels, metric=distance)
    options = {"metrics": "silhouette", "distance": distance, "tolerance": 0.015}
    real = cm.evaluate_internal(points, labels, **options)
    monkeypatch.setattr(
        estimate,
        "silhouettes_of",
        lambda _, __, rows: silhouettes.Silhouettes(exact[rows], None),
    )
    found = [cm.evaluate_internal(points, labels, seed=seed, **options) for seed in range(150)]
    assert found[0] == pytest.approx(real)
    assert [x["silhouette"] - x["silhouette_low"] for x in found] == pytest.approx([0.015] * 150)
    assert (
        np.mean([x["silhouette_low"] <= exact.mean() <= x["silhouette_high"] for x in found])
        >= 0.92
    )


def test_an_estimate_from_sparse_points():
    found = cm.evaluate_internal(scipy.sparse.csr_array(X), LABELS, tolerance=0.02)
    assert found == pytest.approx(cm.evaluate_internal(X, LABELS, tolerance=0.02))


@pytest.mark.parametrize(("is_terminal", "progress"), [(True, True), (True, False), (False, True)])
def test_the_bar_shows_on_a_terminal_only(monkeypatch, is_terminal, progress):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: is_terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("clustermetrics._geometry.progress._SECONDS_BEFORE_BAR", 0)
    cm.evaluate_internal(X, LABELS, "all", progress=progress)
    for name in ("silhouette:", "dbcv:"):
        assert (name in stream.getvalue()) == (is_terminal and progress)


def test_the_finest_tolerance_gives_the_exact_score():
    found = cm.evaluate_internal(X, LABELS, "silhouette", tolerance=1e-320)
    assert list(found.values()) == [cm.silhouette_score(X, LABELS)] * 3


def test_an_empty_chunk():
    between = np.abs(X[::25, :1] - X[::25, 0])
    found = cm.silhouette_score(
        da.from_array(between, ((30, 0, 30), 60)), LABELS[::25], metric="precomputed"
    )
    assert found == pytest.approx(cm.silhouette_score(X[::25, :1], LABELS[::25]))


@pytest.mark.parametrize("dtype", ["u1", "f2", "i2", "?", "sparse"])
def test_x_is_not_copied_into_a_wider_type(dtype):
    rng, labels = np.random.default_rng(0), np.arange(2000) % 5
    points = rng.integers(2, size=(2000, 300)).astype("f4" if dtype == "sparse" else dtype)
    right = cm.evaluate_internal(points.astype(float), labels)
    given = scipy.sparse.csr_array(points) if dtype == "sparse" else points
    tracemalloc.start()
    found = cm.evaluate_internal(given, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(right, rel=1e-8, abs=1e-6)
    assert peak < 2 * points.size
