"""Scores that count pairs of points. They work in exact integers and round once."""

import math

from .. import _core
from .sums import Sums


def _ratio(right: int, possible: int) -> float:
    """With no pair to get wrong, the score is perfect."""
    return right / possible if possible else 1.0


def adjusted_rand(sums: Sums) -> float:
    pairs = sums.get(_core.pair_counts)
    by_chance = 2 * pairs.true * pairs.pred
    # The denominator is 0 only for equal partitions: one cluster each, or all singletons.
    return _ratio(
        2 * pairs.both * pairs.all - by_chance, (pairs.true + pairs.pred) * pairs.all - by_chance
    )


def rand(sums: Sums) -> float:
    pairs = sums.get(_core.pair_counts)
    return _ratio(pairs.all - pairs.true - pairs.pred + 2 * pairs.both, pairs.all)


def precision(sums: Sums) -> float:
    pairs = sums.get(_core.pair_counts)
    return _ratio(pairs.both, pairs.pred)


def recall(sums: Sums) -> float:
    pairs = sums.get(_core.pair_counts)
    return _ratio(pairs.both, pairs.true)


def f1(sums: Sums) -> float:
    pairs = sums.get(_core.pair_counts)
    return _ratio(2 * pairs.both, pairs.true + pairs.pred)


def fowlkes_mallows(sums: Sums) -> float:
    pairs = sums.get(_core.pair_counts)
    # scikit-learn gives 0 without a shared pair, even for equal singletons.
    return math.sqrt(pairs.both**2 / (pairs.true * pairs.pred)) if pairs.both else 0.0


def jaccard(sums: Sums) -> float:
    pairs = sums.get(_core.pair_counts)
    return _ratio(pairs.both, pairs.true + pairs.pred - pairs.both)


def adjusted_fowlkes_mallows(sums: Sums) -> float:
    pairs = sums.get(_core.pair_counts)
    if pairs.both == pairs.true == pairs.pred:
        return 1.0
    if not (product := pairs.true * pairs.pred):
        return 0.0  # against singletons, every shuffle scores the same
    # The root gets so many more bits that no difference below loses any of the result's.
    scale = 2**192
    mean = math.isqrt(product * scale**2)
    return (pairs.both * pairs.all - product) * scale / (mean * pairs.all - product * scale)
