"""Scores from information theory, in nats. Limit cases take scikit-learn's values."""

import math

from .. import _core
from .sums import Sums
from .table import table_shape


def mutual_information(sums: Sums) -> float:
    h = sums.get(_core.entropies)
    return min(h.mutual, h.true, h.pred)


def vi_split(sums: Sums) -> float:
    return sums.get(_core.entropies).split


def vi_merge(sums: Sums) -> float:
    return sums.get(_core.entropies).merge


def variation_of_information(sums: Sums) -> float:
    return vi_split(sums) + vi_merge(sums)


def _explained(entropy: float, conditional: float, mutual: float) -> float:
    """The share of one side's entropy that the other explains; all of it if there is none."""
    return min(1.0, mutual / entropy) if entropy and conditional else 1.0


def homogeneity(sums: Sums) -> float:
    h = sums.get(_core.entropies)
    return _explained(h.true, h.merge, h.mutual)


def completeness(sums: Sums) -> float:
    h = sums.get(_core.entropies)
    return _explained(h.pred, h.split, h.mutual)


def v_measure(sums: Sums, beta: float = 1.0) -> float:
    h, c = homogeneity(sums), completeness(sums)
    if beta == 0:
        return h
    return min(1.0, (1 + beta) * h * c / (beta * h + c)) if h and c else 0.0


def normalized_mutual_information(sums: Sums) -> float:
    h = sums.get(_core.entropies)
    if not h.merge and not h.split:  # equal partitions, one cluster each among them
        return 1.0
    if not h.mutual:
        return 0.0
    mean = {
        "arithmetic": (h.true + h.pred) / 2,
        "geometric": math.sqrt(h.true) * math.sqrt(h.pred),
        "min": min(h.true, h.pred),
        "max": max(h.true, h.pred),
    }[sums.average_method]
    return min(1.0, h.mutual / mean)


def adjusted_mutual_information(sums: Sums) -> float:
    h = sums.get(_core.entropies)
    if not h.merge and not h.split:
        return 1.0
    if any(clusters in (1, sums.total) for clusters in table_shape(sums.table)):
        # Against one cluster or singletons, every shuffle has the same MI: none beats chance.
        return 0.0
    # Each entropy minus the expected MI is an expected conditional entropy. Working with those,
    # and from the smaller, avoids subtracting nearly equal numbers.
    expected = sums.get(_core.expected_entropies)
    low, observed = min((expected.merge, h.merge), (expected.split, h.split))
    root_low, root_high = sorted((math.sqrt(h.true), math.sqrt(h.pred)))
    gap = abs(h.split - h.merge)  # between the two entropies
    above_low = {
        "arithmetic": gap / 2,
        "geometric": gap * root_low / (root_low + root_high),
        "min": 0.0,
        "max": gap,
    }[sums.average_method]
    return min(1.0, (low - observed) / (low + above_low))


def expected_mutual_information(sums: Sums) -> float:
    h, expected = sums.get(_core.entropies), sums.get(_core.expected_entropies)
    entropy, conditional = min((h.true, expected.merge), (h.pred, expected.split))
    return max(0.0, entropy - conditional) if entropy else 0.0
