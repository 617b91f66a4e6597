"""Every metric at once, the report for each class, and objects."""

from __future__ import annotations

import functools

import numpy as np

import clustermetrics as cm

from .. import peers
from ..report import Rows
from ..timing import best_of
from ..workloads import Pair, make
from .others import HEADER, faster, slower

THRESHOLDS = np.arange(0.5, 1, 0.05).round(2).tolist()


def _nuclei(side: int = 2048, count: int = 2000) -> Pair:
    """Discs on a background, and the same discs a little shifted and resized."""
    rng = np.random.default_rng(0)
    centres, (down, across) = rng.integers(40, side - 40, (count, 2)), np.ogrid[-20:21, -20:21]
    images = np.zeros((2, side, side), np.int32)
    for label, centre in enumerate(centres, 1):
        for image in images:
            (y, x), radius = centre + rng.integers(-2, 3, 2), rng.uniform(11, 14)
            image[y - 20 : y + 21, x - 20 : x + 21][down**2 + across**2 < radius**2] = label
    return images[0], images[1]


def reports() -> Rows:
    yield HEADER
    pair = make("zipf-1e7-1e6")
    default, every, by_class, objects = best_of(
        functools.partial(cm.evaluate, *pair),
        functools.partial(cm.evaluate, *pair, cm.METRICS),
        lambda: cm.contingency(*pair).by_class(),
        functools.partial(cm.match_objects, *pair, THRESHOLDS),
    )
    assert default.answer.items() <= every.answer.items()
    assert abs(by_class.answer["f1"].mean() - every.answer["macro_f1"]) < 1e-12
    assert objects.answer.tp[-1] >= (by_class.answer["iou"].drop(0, errors="ignore") == 1).sum() - 1
    yield slower("All 41 metrics, zipf-1e7-1e6", every, "`evaluate`", default, 12)
    yield slower("`by_class`, zipf-1e7-1e6", by_class, "`evaluate`", default, 4)
    yield slower("`match_objects`, ten thresholds, zipf-1e7-1e6", objects, "`evaluate`", default, 2)
    images = _nuclei()
    ours, theirs = best_of(
        functools.partial(cm.match_objects, *images, THRESHOLDS),
        peers.stardist_matches(*images, THRESHOLDS),
    )
    assert ours.answer.tp.tolist() == theirs.answer
    yield faster("`match_objects`, 2,000 objects in 2048² pixels", ours, "StarDist", theirs, 40)
