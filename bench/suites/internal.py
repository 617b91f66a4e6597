"""The scores without a truth, beside scikit-learn, a recipe in torch, and two packages."""

from __future__ import annotations

import functools
import importlib
import sys
import types
import typing
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing
from scipy.spatial.distance import cdist
from sklearn import metrics

import clustermetrics as cm
from tests import brute_force

from ..points import make
from ..report import MISSED, Rows, at_least, at_most, duration, number
from ..timing import Timed, best_of, in_fresh_process, peak_bytes

# Times as fast as scikit-learn, with AVX-512. Without it, half of that is asked.
TARGETS = {
    "fashion50": 150,
    "fashion50:30": 300,
    "fashion50:200": 400,
    "pixels3:16": 1000,
    "tokens384:30": 25,
    "fashion784": 15,
    "mixture-1e6-50-100": 700,
    "shuffled-3e4-50-10": 30,
}
SHAPES = [
    f"{kind}-{n}-{d}-{k}"
    for n in (1000, 12_000)
    for d in (2, 100, 768)
    for kind, k in (("chance", 2), ("chance", n // 50), ("chance", n // 3), ("tiny", n // 2))
]
PEER_POINTS = 20_000
CHECKED_POINTS = 100
# hdbscan breaks ties by the order of the rows, which moves its DBCV by up to about this much.
_BY_ORDER = 0.2


def _share_of_target() -> float:
    return 1 if "avx512f" in Path("/proc/cpuinfo").read_text() else 0.5


def torch_silhouettes(points: Any, labels: Any, block: int = 256) -> np.ndarray:
    """On the device where the tensors lie, for so many rows at a time."""
    import torch

    X, codes = torch.as_tensor(points), torch.as_tensor(labels).unique(return_inverse=True)[1]
    sizes, found = torch.bincount(codes), []
    members = torch.nn.functional.one_hot(codes).to(X.dtype)
    for rows, own in zip(X.split(block), codes.split(block), strict=True):
        sums, cells = (
            torch.cdist(rows, X) @ members,
            (torch.arange(len(rows), device=X.device), own),
        )
        within = sums[cells] / (sizes[own] - 1).clamp(min=1)
        sums[cells] = torch.inf
        nearest = (sums / sizes).amin(dim=1)
        found.append((nearest - within) / torch.maximum(nearest, within) * (sizes[own] > 1))
    return torch.cat(found).cpu().numpy()


def check_some(found: np.ndarray, X: np.ndarray, labels: np.ndarray, metric: str) -> None:
    """Against SciPy's differences in float64."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    rows = np.random.default_rng(0).choice(len(X), CHECKED_POINTS, replace=False)
    between = np.hstack([cdist(X[rows], part, metric) for part in np.array_split(X, 20)])
    for row, distances in zip(rows, between, strict=True):
        sums, own = np.bincount(codes, distances), codes[row]
        within, nearest = sums[own] / max(sizes[own] - 1, 1), np.delete(sums / sizes, own).min()
        right = (nearest - within) / max(nearest, within) * (sizes[own] > 1)
        assert abs(found[row] - right) < 1e-5, f"We answer {found[row]}, and SciPy {right}."


def _memory(job: functools.partial, X: np.ndarray) -> str:
    peak, bound = peak_bytes(job) / 1e6, (X.nbytes + 64 * len(X)) / 1e6 + 64
    return f"{peak:,.0f} (≤ {bound:,.0f})" + f" {MISSED}" * (peak > bound)


def _timed_in_torch(points: np.ndarray, labels: np.ndarray) -> Timed:
    torch_silhouettes(points[:100], labels[:100])
    return best_of(functools.partial(torch_silhouettes, points, labels), enough=3)[0]


@functools.cache
def _measured(name: str) -> tuple[np.ndarray, np.ndarray, functools.partial, Timed, float, float]:
    """Once, so that the README repeats the manual's figures. The peers' times are scaled."""
    X, labels = make(name)
    rows = np.random.default_rng(0).permutation(len(X))[:PEER_POINTS]
    sample, scale = (X[rows], labels[rows]), (len(X) / len(rows)) ** 2
    job = functools.partial(cm.silhouette_samples, X, labels)
    ours, theirs = best_of(job, functools.partial(metrics.silhouette_score, *sample), enough=5)
    recipe = in_fresh_process(_timed_in_torch, *sample)
    check_some(ours.answer, X, labels, "euclidean")
    for answer in (theirs.answer, recipe.answer.mean()):
        assert abs(cm.silhouette_score(*sample) - answer) < 1e-4
    return X, labels, job, ours, scale * theirs.seconds, scale * recipe.seconds


def silhouette() -> Rows:
    yield (
        "Points",
        "Shape",
        "Clusters",
        "Our time",
        "scikit-learn ÷ ours",
        "torch ÷ ours",
        "Peak MB",
    )
    for name, target in TARGETS.items():
        X, labels, job, ours, theirs, recipe = _measured(name)
        yield (
            name,
            "{:,} x {:,}".format(*X.shape),
            f"{len(np.unique(labels)):,}",
            duration(ours),
            at_least(theirs / ours.seconds, target * _share_of_target()),
            number(recipe / ours.seconds),
            _memory(job, X),
        )


def shapes() -> Rows:
    yield "Points", "Our time", "scikit-learn ÷ ours", "The same in float64"
    for name in SHAPES:
        X, labels = make(name)
        row, target = [name], (5 if X.shape[1] <= 100 else 1) * _share_of_target()
        for points, share in ((X, 1), (X.astype(float), 0.5)):
            ours, theirs = best_of(
                *(functools.partial(x.silhouette_score, points, labels) for x in (cm, metrics)),
                enough=1,
            )
            assert abs(ours.answer - theirs.answer) < 1e-5
            row += [duration(ours)] * (points is X)
            row.append(at_least(theirs.seconds / ours.seconds, target * share))
        yield row


def centroids() -> Rows:
    X, labels = make("mixture-1e6-50-100")
    means = np.array([X[labels == label].mean(axis=0) for label in np.unique(labels)])
    nearest = functools.partial(metrics.pairwise_distances_argmin, X, means)
    yield "Score of a million points", "Our time", "Beside", "Ours ÷ that", "Peak MB"
    for name in ("calinski_harabasz_score", "davies_bouldin_score"):
        job = functools.partial(getattr(cm, name), X, labels)
        ours, read = best_of(job, X.max)
        assert abs(ours.answer / getattr(metrics, name)(X.astype(float), labels) - 1) < 1e-9
        ratio = at_most(ours.seconds / read.seconds, 5)
        yield f"`{name}`", duration(ours), "`X.max()`", ratio, _memory(job, X)
    beside = "`pairwise_distances_argmin`"
    for metric in ("cosine", "sqeuclidean"):
        job = functools.partial(cm.silhouette_samples, X, labels, metric=metric)
        ours, theirs = best_of(job, nearest)
        check_some(ours.answer, X, labels, metric)
        ratio = at_most(ours.seconds / theirs.seconds, 1)
        yield f"Exact `{metric}` silhouette", duration(ours), beside, ratio, _memory(job, X)
    job = functools.partial(cm.evaluate_internal, X, labels, "silhouette", tolerance=0.001)
    ours, theirs = best_of(job, nearest)
    assert abs(ours.answer["silhouette"] - cm.silhouette_score(X, labels)) < 0.001
    ratio = at_most(ours.seconds / theirs.seconds, 2)
    yield "Silhouette with `tolerance=0.001`", duration(ours), beside, ratio, _memory(job, X)


def _timed_manhattan_peer(X: np.ndarray, labels: np.ndarray) -> Timed:
    # Before Python 3.14 its annotations fail on import, so this process lends it their names.
    vars(np)["ArrayLike"] = np.typing.ArrayLike
    importlib.import_module("numba")
    later = importlib.import_module("typing_extensions")
    sys.modules["typing"] = newer = types.ModuleType("typing")
    vars(newer).update(vars(typing), TypeAliasType=later.TypeAliasType, TypeVar=later.TypeVar)
    try:
        from manhattan_silhouette import silhouette_score_manhattan
    finally:
        sys.modules["typing"] = typing

    silhouette_score_manhattan(X[:500], labels[:500])  # which compiles it
    return best_of(functools.partial(silhouette_score_manhattan, X, labels), enough=3)[0]


def manhattan() -> Rows:
    yield "Points", "Our time on one thread", "manhattan-silhouette ÷ ours", "Peak MB"
    for name, target in (("mixture-15e3-50-30", 4), ("mixture-2e5-50-30", 3)):
        X, labels = make(name)
        job = functools.partial(cm.silhouette_samples, X, labels, metric="manhattan", n_threads=1)
        (ours,), theirs = best_of(job), in_fresh_process(_timed_manhattan_peer, X, labels)
        check_some(ours.answer, X, labels, "cityblock")
        assert abs(ours.answer.mean(dtype=float) - theirs.answer) < 1e-6
        yield name, duration(ours), at_least(theirs.seconds / ours.seconds, target), _memory(job, X)


def _timed_hdbscan(X: np.ndarray, labels: np.ndarray) -> Timed:
    from hdbscan.validity import validity_index

    warnings.simplefilter("ignore")
    return best_of(
        functools.partial(validity_index, X.astype(float), labels, metric="sqeuclidean"), enough=3
    )[0]


@functools.cache
def _hdbscan_on(name: str) -> Timed:
    return in_fresh_process(_timed_hdbscan, *make(name))


@functools.cache
def _our_dbcv_on(name: str) -> Timed:
    X, labels = make(name)
    sample = X[:: len(X) // 1500], labels[:: len(X) // 1500]
    if (X % 1).any():  # on a grid, core distances tie but for rounding
        assert abs(cm.dbcv_score(*sample) - brute_force.dbcv(*sample)) < 1e-8
    return best_of(functools.partial(cm.dbcv_score, X, labels), enough=3)[0]


def dbcv() -> Rows:
    yield "Points", "Our time", "hdbscan ÷ ours", "Our score", "hdbscan's", "Peak MB"
    targets = {"dense-3e4-2-20": 170, "dense-1e5-5-40": 190, "dense-3e4-50-20": 25}
    for name in (*targets, "dense-1e6-5-40", "pixels3:16"):
        X, labels = make(name)
        job = functools.partial(cm.dbcv_score, X, labels)
        ours, ratio, score = _our_dbcv_on(name), "not run", ""
        if name in targets:
            theirs = _hdbscan_on(name)
            assert abs(ours.answer - theirs.answer) < _BY_ORDER
            ratio, score = (
                at_least(theirs.seconds / ours.seconds, targets[name]),
                f"{theirs.answer:.3f}",
            )
        yield (
            name,
            duration(ours),
            ratio,
            f"{ours.answer:.3f}",
            score,
            _memory(job, np.empty(X.shape)),
        )


def report() -> Rows:
    yield "Points", "`silhouette_report` with `by_cluster`", "÷ `silhouette_samples`"
    for name in ("mixture-15e3-50-30", "mixture-2e5-50-100", "tiny-3e4-20-1e4"):
        X, labels = make(name)
        ours, plain = best_of(
            lambda X=X, labels=labels: cm.silhouette_report(X, labels).by_cluster(),
            functools.partial(cm.silhouette_samples, X, labels),
            enough=3,
        )
        means = (
            np.bincount(np.unique(labels, return_inverse=True)[1], plain.answer)
            / ours.answer["size"]
        )
        assert np.allclose(ours.answer["silhouette"], means)
        yield name, duration(ours), at_most(ours.seconds / plain.seconds, 1.2)


def headlines() -> Rows:
    *_, ours, scaled, _ = _measured("fashion50:30")
    yield (
        "The silhouette of 70,000 images, as 50 components, in 30 clusters",
        duration(ours),
        f"scikit-learn, scaled up from its time on {PEER_POINTS:,} points",
        number(scaled / ours.seconds),
    )
    ours, theirs = _our_dbcv_on("dense-1e5-5-40"), _hdbscan_on("dense-1e5-5-40")
    assert abs(ours.answer - theirs.answer) < _BY_ORDER
    yield (
        "DBCV of 100,000 points of 5 coordinates",
        duration(ours),
        "hdbscan",
        number(theirs.seconds / ours.seconds),
    )
