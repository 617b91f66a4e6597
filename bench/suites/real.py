"""Real clusterings, and the middle sizes, beside a plain sort."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import clustermetrics as cm

from .. import peers
from ..report import ROOT, Rows, at_most, check, duration, number
from ..timing import best_of
from ..workloads import Pair, make
from .scores import check_scores

FOLDER = Path(os.environ.get("CLUSTERMETRICS_DATA", ROOT.parent / "shared/data")) / "pairs"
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
    "`evaluate` ÷ read",
)


def _real_pairs() -> Iterator[tuple[str, Pair]]:
    """Flat, int64 and not negative, as the sort needs them."""
    for path in sorted(FOLDER.glob("*.npz")):
        with np.load(path) as arrays:
            pair = [arrays[name].ravel() for name in ("labels_true", "labels_pred")]
        if all(side.dtype.kind in "iu" for side in pair):
            true, pred = (side.astype(np.int64) - min(0, int(side.min())) for side in pair)
            yield path.stem, (true, pred)


def _beside_sort(name: str, pair: Pair) -> list[str]:
    true, pred = pair
    ari, four, sort, read = best_of(
        functools.partial(cm.adjusted_rand_score, true, pred, n_threads=1),
        functools.partial(cm.evaluate, true, pred),
        peers.ARI["np.sort"](true, pred),
        lambda: (true.max(), pred.max()),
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
        ratio(ari.seconds, 0.75, 10**4),
        ratio(four.seconds, 1, 10**5),
        number(four.seconds / read.seconds),
    ]


def real() -> Rows:
    """Empty without the folder of data sets."""
    yield HEADER
    yield from (_beside_sort(name, pair) for name, pair in _real_pairs())


def middle() -> Rows:
    yield HEADER
    yield from (_beside_sort(name, make(name)) for name in MIDDLE)
