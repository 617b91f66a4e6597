"""Mean distances to clusters, from blocks of distances that the core did not measure."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .._scoring.types import Array
from .points import Means

# The distances, or the sums by cluster, that are held at once.
ENTRIES = 2**20
# A distance so far below 0 is 0 but for rounding, as one less a cosine often is.
_ROUNDED_ZERO = -1e-6  # of the largest
_ROUNDED_ZERO_IN_DOUBLE = -1e-14


def require_distances(distances: Array, rows: Array, columns: Array) -> None:
    """Those of the points in these rows and columns of X. It mends what rounding took below 0."""
    least, most = distances.min(initial=0), distances.max(initial=0)
    if least >= 0 and most < np.inf:
        return
    floor = min(_ROUNDED_ZERO * min(1, most), _ROUNDED_ZERO_IN_DOUBLE)
    if len(wrong := np.argwhere(~((distances >= floor) & (distances < np.inf)))):
        row, column = wrong[0]
        raise ValueError(
            f"The distance between rows {rows[row]} and {columns[column]} of X is "
            f"{distances[row, column]}. Distances must be finite and not negative."
        )
    np.maximum(distances, 0, out=distances)


def means_of_sums(sums: Array, codes: Array, sizes: Array) -> Means:
    """Of points with these codes, from their summed distances to each cluster."""
    points = np.arange(len(codes))
    own = sums[points, codes] / np.maximum(sizes[codes] - 1, 1)
    own[codes < 0] = np.nan
    sums[points, codes] = np.inf
    sums /= sizes
    neighbours = sums.argmin(axis=1)
    return Means(own, sums[points, neighbours], neighbours)


def concatenated(parts: Iterable[Means]) -> Means:
    first, *rest = parts
    return Means(*map(np.concatenate, zip(first, *rest, strict=True))) if rest else first
