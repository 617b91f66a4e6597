"""Real clusterings, and the middle sizes, beside a plain sort."""

from __future__ import annotations

import functools

import clustermetrics as cm

from .. import peers
from ..real_pairs import real_pairs
from ..report import Rows, at_most, check, duration, number
from ..timing import best_of
from ..workloads import Pair, make
from .scores import check_scores

MIDDLE = [
    f"{kind}-{size}"
    for size in ("1e4-1e2", "1e4-1e4", "1e5-1e3", "1e5-1e5", "1e6-1e4", "1e6-1e6")
    for kind in ("noisy", "zipf")
]
HEADER = (
    "Labels",
    "Points",
    "Clusters",
    "`np.sort`",
    "ARI, one thread ÷ that",
    "`evaluate` ÷ that",
)


def _beside_sort(name: str, pair: Pair, *, is_real: bool) -> list[str]:
    true, pred = pair
    ari, four, sort = best_of(
        functools.partial(cm.adjusted_rand_score, true, pred, n_threads=1),
        functools.partial(cm.evaluate, true, pred),
        peers.ARI["np.sort"](true, pred),
    )
    check(ari.answer, sort)
    check_scores(four.answer, true, pred)

    def ratio(seconds: float, target: float, from_points: int) -> str:
        value = seconds / sort.seconds
        return at_most(value, target) if len(true) >= from_points else number(value)

    return [
        name,
        f"{len(true):,}",
        "{:,} x {:,}".format(*cm.contingency(true, pred).shape),
        duration(sort),
        ratio(ari.seconds, 0.85 if len(true) >= 10**5 else 1, 10**4),
        ratio(four.seconds, 1, 10**5) if is_real else number(four.seconds / sort.seconds),
    ]


def real() -> Rows:
    """Empty without the folder of data sets."""
    yield HEADER
    yield from (_beside_sort(name, pair, is_real=True) for name, pair in real_pairs().items())


def middle() -> Rows:
    yield HEADER
    yield from (_beside_sort(name, make(name), is_real=False) for name in MIDDLE)
