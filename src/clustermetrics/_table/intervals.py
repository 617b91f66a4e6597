"""Intervals around scores, and paired tests between predictions of the same points."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._scoring.errors import InvalidParameterError
from .._scoring.registry import METRICS
from .._scoring.sums import Sums
from .._scoring.types import Array
from .jackknife import changes

# Scores that differ by less than this are equal but for rounding.
TIE = 1e-14


class Sample(NamedTuple):
    """One prediction on the points of one group."""

    sums: Sums
    cells: Array  # for each point, or -1 if this prediction does not score it
    weights: Array | None


def normal_quantile(confidence: object) -> float:
    """The half-width of an interval, in standard errors."""
    from statistics import NormalDist

    if not isinstance(confidence, numbers.Real) or not 0 < float(confidence) < 1:
        raise InvalidParameterError(
            f"confidence must be a level between 0 and 1, such as 0.95, not {confidence!r}."
        )
    return -NormalDist().inv_cdf((1 - float(confidence)) / 2)


def interval(name: str, score: float, margin: float) -> tuple[float, float]:
    """Within the metric's range."""
    low, high = np.clip([score - margin, score + margin], *METRICS[name].range).tolist()
    return low, high


def wilson_interval(share: float, trials: float, quantile: float) -> tuple[float, float]:
    """It holds the share and stays within 0 and 1. With no trials it is all of that."""
    extra = quantile**2
    if not extra:  # a level so low that it rounds to 0
        return share, share
    centre = trials * share + extra / 2
    margin = quantile * math.sqrt(trials * share * (1 - share) + extra / 4)
    low, high = (centre - margin) / (trials + extra), (centre + margin) / (trials + extra)
    return max(0.0, min(low, share)), min(1.0, max(high, share))


def p_values(
    name: str, scores: Sequence[float], samples: Sequence[Sample], threads: int
) -> list[float]:
    """Holm's p-value against the best. It is NaN for the best, and with fewer than two points."""
    result = [math.nan] * len(samples)
    rivals = [i for i, sample in enumerate(samples) if sample.sums.total > 1]
    if len(rivals) < 2:
        return result
    best = (max if METRICS[name].higher_is_better else min)(rivals, key=scores.__getitem__)
    rivals.remove(best)
    of_best = _changes(samples[best], name)
    found = []
    for i in rivals:
        joint = _core.count(samples[best].cells, samples[i].cells, samples[i].weights, threads)
        error = _error_of_difference(joint, of_best, _changes(samples[i], name))
        gap = abs(scores[best] - scores[i])
        if gap < TIE:
            found.append(1.0)
        else:
            found.append(math.erfc(gap / error / math.sqrt(2)) if error else 0.0)
    for i, p_value in zip(rivals, holm(found), strict=True):
        result[i] = p_value
    return result


def _changes(sample: Sample, name: str) -> Array:
    """With a last entry for cell -1: leaving out a point that is not scored changes nothing."""
    return np.append(changes(sample.sums, name), 0.0)


def _error_of_difference(joint: _core.Table, first: Array, second: Array) -> float:
    """The jackknife over the points that either scores. `joint` counts them by their two cells."""
    ours = np.repeat(joint.row_labels, np.diff(joint.row_start))
    theirs = joint.column_labels[joint.columns]
    points = np.where((ours < 0) & (theirs < 0), 0.0, joint.counts)
    differences = first[ours] - second[theirs]
    total = points.sum()
    deviations = differences - (points * differences).sum() / total
    return math.sqrt((total - 1) / total * (points * deviations**2).sum())


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = list(p_values), 0.0
    for rank, place in enumerate(np.argsort(p_values)):
        floor = adjusted[place] = max(floor, min(1.0, (len(p_values) - rank) * p_values[place]))
    return adjusted
