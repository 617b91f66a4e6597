"""The four default scores, on integer labels."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

import clustermetrics as cm
from clustermetrics import _core

from .. import peers
from ..duality import proven_total
from ..real_pairs import real_pairs
from ..report import Rows, at_most, check, duration, memory, number
from ..timing import Job, Timed, best_of, capped, peak_bytes
from ..workloads import Pair, make
from . import internal

WORKLOADS = (
    "noisy-1e6-10",
    "noisy-1e6-1e3",
    "zipf-1e6-1e5",
    "noisy-1e6-1e5",
    "noisy-1e7-1e2",
    "noisy-1e7-1e3",
    "noisy-1e7-1e5",
    "zipf-1e7-1e6",
    "ids-1e7-1e5",
)
IMAGENET, UNIDIC = "imagenet_val_classifier", "unidic_lemma_vs_pronunciation"
MORE_WORKLOADS = ("indep-1e7-1e6", IMAGENET, UNIDIC)
HEADLINES = {
    "noisy-1e7-1e2": "ACC, NMI, ARI and purity of 10 million points in 100 clusters",
    "noisy-1e7-1e5": "The same in 100,000 clusters",
    "indep-1e7-1e6": "The same in a million clusters, no better than chance",
}
SKLEARN_SECONDS = 120


def beside_read(true: np.ndarray, pred: np.ndarray, *others: Job) -> list[Timed]:
    return best_of(lambda: cm.evaluate(true, pred), lambda: (true.max(), pred.max()), *others)


def check_scores(scores: dict[str, float], true: np.ndarray, pred: np.ndarray) -> None:
    """ARI and purity from a plain sort of the points, and ACC from its dual prices."""
    rows, columns = (np.unique(x, return_inverse=True)[1].ravel() for x in (true, pred))
    keys, counts = np.unique(rows * (columns.max() + 1) + columns, return_counts=True)
    largest = np.zeros(columns.max() + 1, np.int64)
    np.maximum.at(largest, keys % len(largest), counts)
    assert scores["purity"] == largest.sum() / true.size
    core = _core.count(keys // len(largest), keys % len(largest), counts, 0)
    assert scores["acc"] == proven_total(core) / true.size
    check(scores["ari"], Timed(0, peers.ARI["np.sort"](rows, columns)()))


class Measured(NamedTuple):
    ours: Timed
    read: Timed
    one_thread: Timed
    sklearn: Timed
    peak: str


@functools.cache
def _measured(name: str) -> Measured:
    """Measured once, so that the README repeats the manual's figures."""
    pair = real_pairs().get(name) or make(name)
    job = functools.partial(cm.evaluate, *pair)
    ours, read, alone = beside_read(*pair, functools.partial(job, n_threads=1))
    ari, nmi = (
        capped(peer, *pair, seconds=SKLEARN_SECONDS)
        for peer in (peers.sklearn_ari, peers.sklearn_nmi)
    )
    check(ours.answer["ari"], ari)
    check(ours.answer["nmi"], nmi)
    check_scores(ours.answer, *pair)
    table, theirs = cm.contingency(*pair), Timed(ari.seconds + nmi.seconds)
    peak = memory(peak_bytes(job), table)
    return Measured(ours, read, alone, theirs, peak)


def _available(names: Iterable[str]) -> list[str]:
    absent = {IMAGENET, UNIDIC} - real_pairs().keys()
    return [name for name in names if name not in absent]


def scores() -> Rows:
    yield (
        "Workload",
        "`evaluate`",
        "÷ read",
        "One thread ÷ read",
        "scikit-learn ARI + NMI",
        "÷ ours",
        "Peak MB",
    )
    for name in _available([*WORKLOADS, *MORE_WORKLOADS]):
        run = _measured(name)
        reads = run.ours.seconds / run.read.seconds
        gain = run.sklearn.seconds / run.ours.seconds
        yield (
            name,
            duration(run.ours),
            number(reads),
            number(run.one_thread.seconds / run.read.seconds),
            duration(run.sklearn),
            number(gain),
            run.peak,
        )


def headline() -> Rows:
    """The README's rows. A peer that would take too long is timed on fewer points, and says so."""
    yield "Job", "Our time", "Beside", "Times as fast"
    for name, title in HEADLINES.items():
        run = _measured(name)
        yield (
            title,
            duration(run.ours),
            "scikit-learn's ARI and NMI",
            number(run.sklearn.seconds / run.ours.seconds),
        )
    yield from internal.headlines()


def ari() -> Rows:
    yield "Workload", "Ours", "One thread", *peers.ARI, "Fastest ÷ one thread"
    for name in ("noisy-1e3-10", "noisy-1e6-10", *(x for x in WORKLOADS if "1e7" in x)):
        pair = make(name)
        job = functools.partial(cm.adjusted_rand_score, *pair)
        ours, alone = best_of(job, functools.partial(job, n_threads=1))
        theirs = [capped(peer, *pair) for peer in peers.ARI.values()]
        check(ours.answer, *theirs)
        fastest = min(peer.seconds for peer in theirs)
        yield (
            name,
            duration(ours),
            duration(alone),
            *map(duration, theirs),
            number(fastest / alone.seconds),
        )


def _other_forms(true: np.ndarray, pred: np.ndarray) -> Iterator[Pair]:
    yield true.astype(np.int32), pred.astype(np.int32)
    order = np.argsort(true, kind="stable")
    yield true[order], pred[order]
    # As in an image, the points of a class come in short runs, scattered over the array.
    runs = order.reshape(-1, 10)
    order = runs[np.random.default_rng(0).permutation(len(runs))].reshape(1000, -1)
    yield true[order], pred[order]


def forms() -> Rows:
    yield "Workload", "int32", "Sorted", "Image order"
    for name in WORKLOADS:
        pair = make(name)
        cells = []
        for true, pred in _other_forms(*pair):
            if true.dtype == np.int32 and not np.array_equal(true, pair[0]):
                cells.append("")
                continue
            ours, read = best_of(
                functools.partial(cm.evaluate, true, pred),
                lambda pair=pair: (pair[0].max(), pair[1].max()),
            )
            assert ours.answer == cm.evaluate(*pair)
            cells.append(number(ours.seconds / read.seconds))
        yield name, *cells


def shapes() -> Rows:
    yield "Workload", "`evaluate`", "÷ read", "Peak MB"
    for name in ("giant-1e7-1e5", "lopsided-1e7-1e5", "highbits-1e7-1e5", "singletons-1e7-1e5"):
        pair = make(name)
        ours, read = beside_read(*pair)
        check_scores(ours.answer, *pair)
        peak = memory(peak_bytes(functools.partial(cm.evaluate, *pair)), cm.contingency(*pair))
        yield name, duration(ours), number(ours.seconds / read.seconds), peak


def cores() -> Rows:
    yield "Workload", "One thread", "All threads", "All ÷ one"
    targets = {"zipf-1e7-1e6": 0.63, "noisy-1e7-1e6": 0.7}
    for name in dict.fromkeys([*WORKLOADS, *targets]):
        job = functools.partial(cm.evaluate, *make(name))
        one, every = best_of(functools.partial(job, n_threads=1), job)
        assert one.answer == every.answer
        ratio = every.seconds / one.seconds
        yield (
            name,
            duration(one),
            duration(every),
            at_most(ratio, targets[name]) if name in targets else number(ratio),
        )
