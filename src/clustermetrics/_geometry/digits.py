"""Refusals of X that cannot give its scores to the stated digits."""

from __future__ import annotations

import numpy as np

from .._scoring.types import Array
from .matrix import Matrix

# The squares of lengths below these have lost digits, where the largest coordinate has been scaled.
_SHORTEST_IN_FLOAT, _SHORTEST = 2.0**-40, 2.0**-470
# Within these ratios of the largest coordinate to the smallest, no difference is that short but 0.
_WIDEST_RANGE_IN_FLOAT, _WIDEST_RANGE = 2.0**56, 2.0**810
# Rounding to float64 moves a length that is this share of the coordinates by some 1e-8 of itself.
_SHORTEST_SHARE = 2.0**-25
# Squared angles. Below the first, rounding moves a silhouette by 1e-8, or by 1e-5 below the second.
_NARROW, _NARROW_IN_FLOAT = 2.0**-52, 2.0**-72
# Rows that are closer point the same way but for rounding.
PARALLEL = 1e-28
_PROBED_ROWS = 4


def least(lengths: Array) -> float:
    return float(np.fmin.reduce(lengths, initial=np.inf))


def needs_double(matrix: Matrix, shortest: float) -> bool:
    """After a score was computed in float32, and rests on a length this short."""
    if not matrix.in_float or shortest >= _SHORTEST_IN_FLOAT:
        return False
    return matrix.extent.smallest * _WIDEST_RANGE_IN_FLOAT < matrix.extent.largest


def require_digits(matrix: Matrix, shortest: float, scale: float) -> None:
    """A score rests on a length this short, where the coordinates were multiplied by `scale`."""
    if shortest < _SHORTEST:
        require_range(matrix)
    if shortest < matrix.rounded * scale * _SHORTEST_SHARE:
        raise ValueError(
            "X is computed in float64, which has too few digits for its tightest clusters beside "
            f"values as large as {matrix.rounded:.3g}. Subtract an offset, leave out the far "
            "points, or pass X.astype(float) to score the rounded coordinates."
        )


def require_range(matrix: Matrix) -> None:
    smallest, largest = matrix.extent
    if smallest * _WIDEST_RANGE < largest:
        raise ValueError(
            f"X holds both {largest:.3g} and {smallest:.3g}, whose squares are beyond the range of "
            f"float64: the limit is a ratio of {_WIDEST_RANGE:.0e}. If the first stands for a "
            "missing value, leave out its rows."
        )


def require_angles(matrix: Matrix, squares: Array) -> None:
    """Each point's silhouette rests on this squared angle, or on none where that is NaN."""
    rows = np.flatnonzero(
        (squares > 0) & (squares < (_NARROW_IN_FLOAT if matrix.in_float else _NARROW))
    )
    if not len(rows):
        return
    # A coordinate that is tiny beside its row may differ widely, and still leave no angle.
    probes = np.abs(matrix.take(rows[:_PROBED_ROWS]), dtype=float)
    has_tiny = ((probes > 0) & (probes < probes.max(axis=1, keepdims=True) * _SHORTEST_SHARE)).any()
    if has_tiny or squares[rows].max() > PARALLEL:
        raise ValueError(
            f"Row {rows[0]} of X is so nearly parallel to two whole clusters that float64 has too "
            "few digits for its angles. Centre or scale the columns of X, or use another distance."
        )
