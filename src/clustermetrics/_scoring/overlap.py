"""Scores that are a share of the points."""

from .. import _core
from .sums import Sums


def share_of_total(part: float, sums: Sums) -> float:
    # Fractional counts are rounded, which must not lift a share above 1.
    return min(1.0, part / sums.total)


def accuracy(sums: Sums) -> float:
    return share_of_total(sums.get(_core.match).total, sums)


def purity(sums: Sums) -> float:
    return share_of_total(sums.get(_core.sum_of_column_maxima), sums)


def inverse_purity(sums: Sums) -> float:
    return share_of_total(sums.get(_core.sum_of_row_maxima), sums)


def bcubed_precision(sums: Sums) -> float:
    return share_of_total(sums.get(_core.bcubed_sums).precision, sums)


def bcubed_recall(sums: Sums) -> float:
    return share_of_total(sums.get(_core.bcubed_sums).recall, sums)


def bcubed_f1(sums: Sums) -> float:
    precision, recall = bcubed_precision(sums), bcubed_recall(sums)
    return min(1.0, 2 * precision * recall / (precision + recall))


def normalized_accuracy(sums: Sums) -> float:
    classes = sums.table.n_rows
    if classes <= 1:
        # The formula divides by zero. A class kept whole is perfect; a split one scores 0, as
        # it does in ARI and NMI.
        return float(sums.table.n_columns + sums.table.singleton_total <= 1)
    return (sums.matched("recall", counts_first=False).ratio_sum - 1) / (classes - 1)
