"""ACC where the matching is hard."""

from __future__ import annotations

import functools

import numpy as np

import clustermetrics as cm
from clustermetrics import _core

from .. import hostile, peers
from ..duality import proven_total
from ..report import Rows, at_most, check, duration, memory
from ..timing import Timed, best_of, capped, peak_bytes
from ..workloads import Pair, make
from .scores import SKLEARN_SECONDS

HARD = (
    "indep-1e7-3e3",
    "indep-1e6-1e5",
    "indep-3e6-1e6",
    "indep-1e7-1e6",
    "chain-1e7-1e6",
    "grid-1e7-1e6",
    "zipfindep-1e7-1e6",
)
# For each kind, about the size at which it is worst for us.
HOSTILE = (
    "band-3e6-1e6",
    "ring-2e6-1e6",
    "ladder-3e6-1e6",
    "torus-4e6-1e6",
    "lattice-1e7-1e6",
    "cubes-1e7-1e6",
    "triangle-5e6-3e3",
    "wedge-1e7-1e6",
    "hubs-1e7-1e6",
    "scarce-3e6-1e6",
    "ranked-1e7-3e5",
)
WAR_CLUSTERS = 50_000


def _beside_sklearn(names: tuple[str, ...], target: float) -> Rows:
    yield "Workload", "Matched points", "ACC", "scikit-learn ARI", "Ratio", "Peak MB"
    for name in names:
        pair = make(name)
        job = functools.partial(cm.clustering_accuracy, *pair)
        (ours,) = best_of(job)
        theirs = capped(peers.sklearn_ari, *pair, seconds=SKLEARN_SECONDS)
        matched = proven_total(_core.count(*pair, None, 0))
        assert ours.answer == matched / len(pair[0])
        check(cm.adjusted_rand_score(*pair), theirs)
        yield (
            name,
            f"{matched:,}",
            duration(ours),
            duration(theirs),
            at_most(ours.seconds / theirs.seconds, target),
            memory(peak_bytes(job), cm.contingency(*pair)),
        )


def hard() -> Rows:
    return _beside_sklearn(HARD, 1 / 3)


def hostile_labels() -> Rows:
    return _beside_sklearn(HOSTILE, 1)


def _beside_solvers(name: str, pair: Pair, weights: np.ndarray | None = None) -> list[str]:
    # The core is called directly, since a public table would keep its first matching.
    core = _core.count(*pair, weights, 0)
    (ours,) = best_of(functools.partial(_core.match, core, 0))
    assert ours.answer.total == proven_total(core)
    matrix = cm.contingency(*pair, sample_weight=weights).to_scipy()
    theirs = [capped(peer, matrix) for peer in peers.MATCHING.values()]
    check(ours.answer.total, *theirs)
    return [name, duration(ours), *map(duration, theirs)]


def solvers() -> Rows:
    yield "Table", "Ours", *peers.MATCHING
    for name in ("noisy-1e7-1e3", "indep-1e7-3e3", "indep-1e6-1e5", "chain-1e7-1e6"):
        yield _beside_solvers(name, make(name))


def wars() -> Rows:
    yield "Table", "Ours", *peers.MATCHING
    for war in hostile.WARS:
        rows, columns, counts = war(WAR_CLUSTERS, np.random.default_rng(0))
        yield _beside_solvers(war.__name__, (rows, columns), counts)


# The worst that a search over families, sizes and seeds found for weights that depend on the sizes.
WEIGHTED = (
    ("skew-1e6-1e5", 0),
    ("skew-1e6-1e5", 1),
    ("skew-1e6-3e4", 0),
    ("lognormal-1e6-1e5", 0),
    ("indep-1e6-1e5", 0),
    ("zipf-1e6-1e5", 0),
)
# With the most that each may take, in times of scikit-learn's ARI. Balanced ACC has that of nca.
MATCHED = {"nca": 0.75, "macro_recall": 1.5, "macro_precision": 1.5}
MATCHED |= dict.fromkeys(("macro_f1", "miou", "ceafe_f1", "psi"), 2.5)


def weighted() -> Rows:
    yield "Workload, seed", "scikit-learn ARI", "Balanced ACC ÷ that", *(f"`{x}`" for x in MATCHED)
    for name, seed in WEIGHTED:
        true, pred = make(name, seed)
        weights = 1 / np.bincount(true)[true]
        theirs, *ours = best_of(
            peers.sklearn_ari(true, pred),
            functools.partial(cm.clustering_accuracy, true, pred, sample_weight=weights),
            *(functools.partial(cm.evaluate, true, pred, metric) for metric in MATCHED),
            enough=2,
        )
        # Two different problems for the solver, which must have one answer.
        classes = len(np.unique(true))
        check((ours[0].answer * classes - 1) / (classes - 1), Timed(0, ours[1].answer["nca"]))
        yield (
            f"{name}, {seed}",
            duration(theirs),
            *map(
                at_most,
                (x.seconds / theirs.seconds for x in ours),
                [MATCHED["nca"], *MATCHED.values()],
            ),
        )


def weighted_growth() -> Rows:
    names = ("skew-1e5-1e4", "skew-1e6-1e5", "skew-1e7-1e6")
    yield "`nca`", "Time", "÷ the row above"
    before = None
    for name in names:
        (ours,) = best_of(functools.partial(cm.evaluate, *make(name), "nca"), enough=2)
        yield name, duration(ours), at_most(ours.seconds / before.seconds, 15) if before else ""
        before = ours
