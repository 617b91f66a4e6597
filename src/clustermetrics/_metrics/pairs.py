"""Scores that count pairs of points. They work in exact integers and round once."""

import math

from .. import _core
from .sums import Sums


def _ratio(right: int, possible: int) -> float:
    """With no pair to get wrong, the score is perfect."""
    return right / possible if possible else 1.0


def adjusted_rand(sums: Sums) -> float:
    both, true, pred, pairs = sums.get(_core.pair_counts)
    # The denominator is 0 only for equal partitions: one cluster each, or all singletons.
    return _ratio(2 * (both * pairs - true * pred), (true + pred) * pairs - 2 * true * pred)


def rand(sums: Sums) -> float:
    both, true, pred, pairs = sums.get(_core.pair_counts)
    return _ratio(pairs - true - pred + 2 * both, pairs)


def precision(sums: Sums) -> float:
    both, _, pred, _ = sums.get(_core.pair_counts)
    return _ratio(both, pred)


def recall(sums: Sums) -> float:
    both, true, _, _ = sums.get(_core.pair_counts)
    return _ratio(both, true)


def f1(sums: Sums) -> float:
    both, true, pred, _ = sums.get(_core.pair_counts)
    return _ratio(2 * both, true + pred)


def fowlkes_mallows(sums: Sums) -> float:
    both, true, pred, _ = sums.get(_core.pair_counts)
    # scikit-learn gives 0 without a shared pair, even for equal singletons.
    return math.sqrt(both * both / (true * pred)) if both else 0.0
