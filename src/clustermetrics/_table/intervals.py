"""Intervals around scores, and paired tests between predictions of the same points.

Each holds its level or is NaN. bench/coverage.py measures the limits that are set here.
"""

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
from .jackknife import OF_ENTROPIES, OF_MAXIMA, OF_PAIRS, Spread, changes, spreads

# Scores that differ by less than this are equal but for rounding.
TIE = 1e-14
# In standard errors. Beyond this the estimate of the bias is itself too unsure.
_MAX_BIAS, _MAX_BIAS_OF_MAXIMA, _MAX_UNSEEN = 2.0, 0.75, 1.5
# An estimate sees only a part of the bias. That of a maximum sees only the nearest rival.
_BIAS_FACTOR, _BIAS_FACTOR_OF_MAXIMA = 1.5, 3.0
# The points behind a standard error, and the pairs or mistakes behind a score.
_MIN_SUPPORT, _MIN_EVENTS = 5, 10
TOO_BIASED = "the score is too biased, as with many small clusters, thin cells or near ties"
_TOO_FEW = "too few points or mistakes bear on the score"


class Uncertainty(NamedTuple):
    spread: Spread
    # The population's score lies so far below and above, apart from the standard error.
    below: float
    above: float
    why_withheld: str  # empty if an interval holds its level


class Sample(NamedTuple):
    """One prediction on the points of one group."""

    sums: Sums
    cells: Array  # for each point, or -1 if this prediction does not score it
    weights: Array | None
    uncertainties: dict[str, Uncertainty]


def normal_quantile(confidence: object) -> float:
    """The half-width of an interval, in standard errors."""
    from statistics import NormalDist

    if not isinstance(confidence, numbers.Real) or not 0 < float(confidence) < 1:
        raise InvalidParameterError(
            f"confidence must be a level between 0 and 1, such as 0.95, not {confidence!r}."
        )
    return -NormalDist().inv_cdf((1 - float(confidence)) / 2)


def uncertainties(sums: Sums, names: Sequence[str]) -> dict[str, Uncertainty]:
    return {name: _uncertainty(sums, name, x) for name, x in spreads(sums, names).items()}


def _uncertainty(sums: Sums, name: str, spread: Spread) -> Uncertainty:
    if sums.total < 2:
        return Uncertainty(spread, math.nan, math.nan, _TOO_FEW)
    error, unseen = spread.standard_error, _unseen(sums, name)
    if name in OF_MAXIMA:
        error = max(error, 1 / sums.total)  # which is 0 for a perfect score
        is_biased = spread.bias > _MAX_BIAS_OF_MAXIMA * error
        shift = _BIAS_FACTOR_OF_MAXIMA * spread.bias
        has_enough = True
    else:
        is_biased, shift = abs(spread.bias) > _MAX_BIAS * error > 0, _BIAS_FACTOR * spread.bias
        has_enough = spread.support >= _MIN_SUPPORT and _events(sums, name) >= _MIN_EVENTS
    why = "" if has_enough else _TOO_FEW
    if is_biased or unseen > _MAX_UNSEEN * error:
        why = TOO_BIASED
    return Uncertainty(spread, max(shift, 0) + unseen, max(-shift, 0) + unseen, why)


def _events(sums: Sums, name: str) -> float:
    if name in OF_PAIRS:
        return sums.get(_core.pair_counts).both / 2
    if name in OF_ENTROPIES:
        right = min(sums.get(_core.sum_of_row_maxima), sums.get(_core.sum_of_column_maxima))
        return sums.total - right
    return math.inf


def _unseen(sums: Sums, name: str) -> float:
    """How far classes, clusters or cells that the sample lacks may move the score.

    As in Good and Turing's estimate, those that it has just once stand for them.
    """
    table = sums.table
    if name in OF_PAIRS:
        return 0.0
    if name in OF_ENTROPIES:
        once, twice = (int(np.count_nonzero(table.counts == count)) for count in (1, 2))
        once += int(table.singleton_total)
        return 2 * once / sums.total * math.log1p(once / (2 * twice + 1)) * _per_nat(sums, name)
    classes = 0 if name == "purity" else np.count_nonzero(table.row_sums == 1)
    clusters = 0 if name == "inverse_purity" else np.count_nonzero(table.column_sums == 1)
    return int(max(classes, clusters)) / sums.total


def _per_nat(sums: Sums, name: str) -> float:
    """About how much the score changes with the entropy of the cells."""
    if METRICS[name].unit:
        return 2 if name == "vi" else 1
    h = sums.get(_core.entropies)
    return 1 / min(h.true, h.pred) if h.true and h.pred else 0


def interval(
    sums: Sums, name: str, score: float, known: Uncertainty, quantile: float
) -> tuple[float, float]:
    """Within the metric's range."""
    if name in OF_MAXIMA:  # a share of the points
        low, high = wilson_interval(score, sums.total, quantile)
    else:
        error, _, support = known.spread
        # As in Wilson's interval, a second term allows for the skew of few points, each of which
        # moves the score by a step.
        least_step = math.log(sums.total) * _per_nat(sums, name) if name in OF_ENTROPIES else 2
        step = max(error / math.sqrt(support), least_step / sums.total)
        margin = quantile * error + quantile**2 / 2 * step
        low, high = score - margin, score + margin
    low, high = np.clip([low - known.below, high + known.above], *METRICS[name].range).tolist()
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
    """Against the best, which has NaN, as has one whose bias is too large to allow for."""
    result = [math.nan] * len(samples)
    scored = [i for i, sample in enumerate(samples) if sample.sums.total > 1]
    if len(scored) < 2:
        return result
    best = (max if METRICS[name].higher_is_better else min)(scored, key=scores.__getitem__)
    testable = [i for i in scored if samples[i].uncertainties[name].why_withheld != TOO_BIASED]
    rivals = [i for i in testable if i != best] if best in testable else []
    of_best = _changes(samples[best], name)
    found = []
    for i in rivals:
        joint = _core.count(samples[best].cells, samples[i].cells, samples[i].weights, threads)
        error, step = _error_of_difference(joint, of_best, _changes(samples[i], name))
        ours, theirs = samples[best].uncertainties[name], samples[i].uncertainties[name]
        bias = max(abs(ours.below - theirs.below), abs(ours.above - theirs.above))
        # The step of one point is the correction for continuity, which few differing points need.
        gap = abs(scores[best] - scores[i]) - bias - step
        if gap < TIE:
            found.append(1.0)
        else:
            found.append(_two_tails(gap / error, (error / step) ** 2) if error else 0.0)
    # The data chose the best, so any pair of predictions might have been tested.
    for i, p_value in zip(rivals, holm(found, math.comb(len(scored), 2)), strict=True):
        result[i] = p_value
    return result


def _two_tails(t: float, freedom: float) -> float:
    """Of Student's distribution, by way of the normal deviate that has nearly the same tails."""
    return math.erfc(math.sqrt(freedom * math.log1p(t * t / freedom) / 2))


def _changes(sample: Sample, name: str) -> Array:
    """With a last entry for cell -1: leaving out a point that is not scored changes nothing."""
    return np.append(changes(sample.sums, name), 0.0)


def _error_of_difference(joint: _core.Table, first: Array, second: Array) -> tuple[float, float]:
    """The jackknife's over the points that either scores, and how far one point typically moves it.

    `joint` counts the points by their two cells.
    """
    ours = np.repeat(joint.row_labels, np.diff(joint.row_start))
    theirs = joint.column_labels[joint.columns]
    points = np.where((ours < 0) & (theirs < 0), 0.0, joint.counts)
    differences = first[ours] - second[theirs]
    total = points.sum()
    squares = (differences - (points * differences).sum() / total) ** 2
    variance = (points * squares).sum()
    step = math.sqrt((points * squares**2).sum() / variance) if variance else 0.0
    return math.sqrt((total - 1) / total * variance), step


def holm(p_values: Sequence[float], n_tests: int) -> list[float]:
    """Holm's correction, for p-values that are all or some of so many."""
    adjusted, floor = list(p_values), 0.0
    for rank, place in enumerate(np.argsort(p_values).tolist()):
        floor = adjusted[place] = max(floor, min(1.0, (n_tests - rank) * p_values[place]))
    return adjusted
