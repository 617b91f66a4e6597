"""Scores that compare classes and clusters as whole sets. Equal partitions score 1."""

from __future__ import annotations

from .. import _core
from .overlap import accuracy, share_of_total
from .sums import Sums
from .table import table_shape


def _share(part: float, whole: float) -> float:
    return min(1.0, part / whole) if whole else 1.0


def _over_clusters(part: float, sums: Sums) -> float:
    return _share(part, table_shape(sums.table)[1])


def _over_classes(part: float, sums: Sums) -> float:
    return _share(part, sums.table.n_rows)


def _over_both(part: float, sums: Sums) -> float:
    """The harmonic mean of the two above."""
    return _share(2 * part, sum(table_shape(sums.table)))


def macro(sums: Sums, ratio: _core.Ratio) -> float:
    return _over_classes(sums.matched(ratio, counts_first=True).ratio_sum, sums)


def covering(sums: Sums) -> float:
    return share_of_total(sums.get(_core.set_sums).covered, sums)


def element_centric_similarity(sums: Sums) -> float:
    return share_of_total(sums.get(_core.set_sums).similar, sums)


def cluster_precision(sums: Sums) -> float:
    return _over_clusters(sums.get(_core.set_sums).equal_cells, sums)


def cluster_recall(sums: Sums) -> float:
    return _over_classes(sums.get(_core.set_sums).equal_cells, sums)


def cluster_f1(sums: Sums) -> float:
    return _over_both(sums.get(_core.set_sums).equal_cells, sums)


def _links(sums: Sums) -> tuple[float, float, float]:
    """The fewest links that hold together each cell, each class and each cluster."""
    classes, clusters = table_shape(sums.table)
    cells = sums.table.n_cells + sums.table.singleton_total
    return sums.total - cells, sums.total - classes, sums.total - clusters


def muc_precision(sums: Sums) -> float:
    both, _, pred = _links(sums)
    return _share(both, pred)


def muc_recall(sums: Sums) -> float:
    both, true, _ = _links(sums)
    return _share(both, true)


def muc_f1(sums: Sums) -> float:
    both, true, pred = _links(sums)
    return _share(2 * both, true + pred)


def ceafe_precision(sums: Sums) -> float:
    return _over_clusters(sums.matched("f1", counts_first=False).ratio_sum, sums)


def ceafe_recall(sums: Sums) -> float:
    return _over_classes(sums.matched("f1", counts_first=False).ratio_sum, sums)


def ceafe_f1(sums: Sums) -> float:
    return _over_both(sums.matched("f1", counts_first=False).ratio_sum, sums)


def normalized_pivoted_accuracy(sums: Sums) -> float:
    groups = max(table_shape(sums.table))
    if groups <= 1:
        return 1.0
    if isinstance(sums.total, float):
        return max(0.0, (accuracy(sums) * groups - 1) / (groups - 1))
    return (sums.get(_core.match).total * groups - sums.total) / ((groups - 1) * sums.total)


def pair_sets_index(sums: Sums) -> float:
    groups = max(table_shape(sums.table))
    if groups <= 1:
        return 1.0
    by_chance = sums.get(_core.sum_of_paired_sizes) / sums.total
    matched = sums.matched("of_larger", counts_first=False).ratio_sum
    return max(0.0, _share(matched - by_chance, groups - by_chance))
