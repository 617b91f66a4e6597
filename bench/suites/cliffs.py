"""The scores without a truth off the beaten path: other types, containers, shapes and distances.

Times are on one thread. `sweep` crosses the kinds of input, to find where scikit-learn is faster.
"""

from __future__ import annotations

import functools
import itertools
import math
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfTransformer
from threadpoolctl import threadpool_limits

import clustermetrics as cm

from ..points import Points
from ..report import Rows, at_most, duration, number
from ..timing import Job, Timed, best_of

SILHOUETTE, VARIANCES, SPREADS = (
    "silhouette_score",
    "calinski_harabasz_score",
    "davies_bouldin_score",
)


def blobs(n: int, d: int, k: int, dtype: str = "f4", apart: float = 1) -> Points:
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(n) % k)
    X = apart * rng.standard_normal((k, d), "f4")[labels] + rng.standard_normal((n, d), "f4")
    return X.astype(dtype), labels


def texts(n: int, k: int, words: int = 30_000, *, year: bool = False) -> tuple[Any, np.ndarray]:
    """tf-idf of 60 words a row, perhaps beside a column that was left unscaled."""
    rng, labels = np.random.default_rng(0), np.arange(n) % k
    columns = (rng.zipf(1.2, (n, 60)) + (rng.random((n, 60)) < 0.3) * labels[:, None] * 37) % words
    counts = sparse.csr_matrix(
        (np.ones(n * 60), (np.arange(n).repeat(60), columns.ravel())), (n, words)
    )
    X = TfidfTransformer().fit_transform(counts)
    return sparse.hstack([X, rng.integers(1990, 2025, (n, 1))], "csr") if year else X, labels


def far_groups(near: float) -> Points:
    X, labels = blobs(2200, 300, 1100)
    return X + np.where(labels[:, None] % 2, 1000, near).astype("f4"), labels


def _beside_sklearn(
    X: Any, labels: np.ndarray, name: str = SILHOUETTE, *, enough: float = 0.3, **options: Any
) -> tuple[Timed, Timed]:
    ours, theirs = (
        functools.partial(getattr(x, name), X, labels, **options) for x in (cm, metrics)
    )
    with threadpool_limits(1):
        # One pause of the machine must not use up so short a time.
        timed = best_of(functools.partial(ours, n_threads=1), theirs, enough=enough, least_runs=3)
    # scikit-learn divides by the rounding between two centroids that are equal.
    is_comparable = name != SPREADS or timed[1].answer < 1e4
    if is_comparable and not math.isclose(
        timed[0].answer, timed[1].answer, rel_tol=1e-4, abs_tol=1e-4
    ):
        # scikit-learn loses digits in float32 and float16.
        right = getattr(metrics, name)(np.asarray(X, float), labels, **options)
        assert math.isclose(timed[0].answer, right, rel_tol=1e-5, abs_tol=1e-5), (timed, right)
    return timed[0], timed[1]


def _known_cliffs() -> Iterator[tuple[str, tuple[Any, ...], dict[str, Any]]]:
    manhattan, cosine = {"metric": "manhattan"}, {"metric": "cosine"}
    sample, rng = {"sample_size": 1000, "random_state": 0}, np.random.default_rng(0)
    yield "tf-idf, Manhattan", texts(200, 20), manhattan
    yield "12 hashed texts, Manhattan", texts(12, 3, 2**20), manhattan
    yield "tf-idf with a year", texts(1500, 20, year=True), {}
    yield "tf-idf with a year, cosine", texts(1500, 300, year=True), cosine
    yield "Long vectors in small clusters", blobs(2500, 1536, 500), {}
    yield "The like in float64", blobs(1000, 3000, 333, "f8"), {}
    yield "100 long vectors in float64", blobs(100, 5000, 3, "f8"), {}
    yield "Small clusters in two far groups", far_groups(0), {}
    yield "The like, cosine", far_groups(-1000), cosine
    yield "Chebyshev", blobs(800, 300, 10, "f8"), {"metric": "chebyshev"}
    X, labels = blobs(1500, 2, 10, "f8")
    yield "Haversine", (X / 10, labels), {"metric": "haversine"}
    labels = np.arange(60_000) % 10
    yield (
        "`sample_size` of bytes",
        (rng.integers(256, size=(60_000, 784), dtype="u1"), labels),
        sample,
    )
    yield "`sample_size` in Fortran order", (rng.random((784, 60_000), "f4").T, labels), sample
    for n, d in ((500, 784), (1000, 20_000)):
        X, labels = blobs(n, d, 3)
        yield (
            f"Calinski-Harabasz of a frame of {d:,} columns",
            (pd.DataFrame(X), labels, VARIANCES),
            {},
        )


def _like_jobs(folder: Path) -> Iterator[tuple[str, Job, Job]]:
    def mapped(X: np.ndarray) -> np.ndarray:
        np.save(path := folder / f"{len(X)}.npy", X)
        return np.load(path, mmap_mode="r")

    def job(*arguments: Any, **options: Any) -> Job:
        return functools.partial(cm.evaluate_internal, *arguments, n_threads=1, **options)

    yield (
        "Calinski-Harabasz of tf-idf with a year ÷ without",
        *(job(*texts(20_000, 5, year=x), "calinski_harabasz") for x in (True, False)),
    )
    X, labels = blobs(20_000, 50, 20)
    X[:4], labels[:4] = 9, [20, 20, 21, 21]
    yield (
        "Two clusters at one point ÷ without them",
        job(X, labels, "silhouette"),
        job(X[4:], labels[4:], "silhouette"),
    )
    yield (
        "`tolerance` with 20,000 clusters ÷ with 200",
        *(
            job(*blobs(200_000, 16, k, apart=3), "silhouette", tolerance=0.01)
            for k in (20_000, 200)
        ),
    )
    X, labels = blobs(15_000, 50, 30)
    X = mapped(X)
    yield (
        "A fine `tolerance` on a memory map ÷ exact",
        job(X, labels, "silhouette", tolerance=1e-4),
        job(X, labels, "silhouette"),
    )
    X, labels = blobs(200_000, 50, 5)
    compare = functools.partial(
        cm.experiments.compare,
        None,
        {"a": labels},
        "silhouette",
        groups=np.arange(len(X)) // 200,
        n_threads=1,
    )
    yield (
        "Groups of a memory map ÷ in memory",
        functools.partial(compare, X=mapped(X)),
        functools.partial(compare, X=X),
    )


def cliffs() -> Rows:
    yield "Input", "Our time", "Ours ÷ scikit-learn, or ÷ the like job"
    for name, arguments, options in _known_cliffs():
        ours, theirs = _beside_sklearn(*arguments, **options)
        yield name, duration(ours), at_most(ours.seconds / theirs.seconds, 1)
    with tempfile.TemporaryDirectory() as folder:
        for name, *jobs in _like_jobs(Path(folder)):
            ours, other = best_of(*jobs, enough=0.5)
            yield name, duration(ours), at_most(ours.seconds / other.seconds, 3)


_FORMS = {
    "float64": lambda X: X.astype("f8"),
    "float32": lambda X: X,
    "float16": lambda X: X.astype("f2"),
    "bytes": lambda X: (X * 20 + 128).clip(0, 255).astype("u1"),
    "int64": lambda X: (X * 20).astype("i8"),
    "booleans": lambda X: X > 0,
    "Fortran order": lambda X: np.asfortranarray(X, "f8"),
    "pandas": pd.DataFrame,
    "mixed pandas": lambda X: (
        pd.DataFrame(X).assign(count=np.arange(len(X)) % 3).rename(columns=str)
    ),
    "polars": pl.DataFrame,
    "lists": lambda X: X.tolist(),
    "sparse": lambda X: sparse.csr_matrix(X * (X > 1.5), dtype="f8"),
}
_SHAPES = [(30, 4, 3), (60, 3000, 3), (600, 3, 200), (600, 60, 5), (600, 800, 5), (600, 800, 200)]
_OTHER_DISTANCES = (
    "braycurtis canberra chebyshev correlation hamming jaccard seuclidean sqeuclidean"
)


def _swept() -> Iterator[tuple[str, str, tuple[Any, ...], dict[str, Any]]]:
    for shape, form in itertools.product(_SHAPES, _FORMS):
        X, labels = blobs(*shape)
        given, name = _FORMS[form](X), "{} x {} in {}, {}".format(*shape, form)
        for metric in ("euclidean", "cosine", "manhattan"):
            yield metric, name, (given, labels), {"metric": metric}
        for score in (VARIANCES, SPREADS) if form != "sparse" else ():
            yield score, name, (given, labels, score), {}
        if form == "float64":
            for metric in _OTHER_DISTANCES.split():
                yield metric, name, (given, labels), {"metric": metric}
            yield "minkowski", name, (given, labels), {"metric": "minkowski", "p": 3}
        if form in ("float32", "float64"):
            yield (
                "precomputed",
                name,
                (metrics.pairwise_distances(given), labels),
                {"metric": "precomputed"},
            )


def sweep() -> Rows:
    yield "Score or distance", "Inputs", "Median ÷ scikit-learn", "Worst", "That input"
    ratios: dict[str, list[tuple[float, str]]] = {}
    warnings.filterwarnings("ignore", "Data was converted to boolean")  # by scikit-learn
    for kind, name, arguments, options in _swept():
        ours, theirs = _beside_sklearn(*arguments, enough=0.02, **options)
        ratios.setdefault(kind, []).append((ours.seconds / theirs.seconds, name))
    for kind, found in ratios.items():
        found.sort()
        yield (
            f"`{kind}`",
            str(len(found)),
            number(found[len(found) // 2][0]),
            at_most(found[-1][0], 1),
            found[-1][1],
        )
