"""X together with the cluster of each of its rows."""

from __future__ import annotations

import functools

import numpy as np

from .._scoring.count import count_sizes
from .._scoring.types import Array
from .clusters import DenseClusters, SparseClusters, clusters_of
from .matrix import Matrix


class NoScoresError(ValueError):
    """There are too few clusters, or too many, for a point to have a nearest other one."""


class Labeling:
    """Its codes are 0 to count - 1, or -1 for a point that is left out."""

    def __init__(self, matrix: Matrix, codes: Array, sizes: Array) -> None:
        self.matrix, self.codes, self.sizes = matrix, codes, sizes
        self.count, self.size = len(sizes), int(sizes.sum())

    @property
    def has_scores(self) -> bool:
        """DBCV needs no such thing."""
        return 1 < self.count < self.size

    def require_scores(self) -> None:
        if not self.has_scores:
            raise NoScoresError(
                f"Number of labels is {self.count}. Valid values are 2 to n_samples - 1 "
                "(inclusive): the number of clusters must be from 2 to N - 1, and N is "
                f"{self.size:,}."
            )

    def on(self, matrix: Matrix) -> Labeling:
        return self if matrix is self.matrix else Labeling(matrix, self.codes, self.sizes)

    def in_memory(self) -> Labeling:
        return self.on(self.matrix.in_memory())

    def in_type_of_x(self, scores: Array) -> Array:
        return scores.astype(np.float32) if self.matrix.in_float else scores

    @functools.cached_property
    def clusters(self) -> DenseClusters | SparseClusters:
        return clusters_of(self.matrix.shifted, self.codes, self.count)


def labeling_of(matrix: Matrix, codes: Array) -> Labeling:
    """With the codes numbered without gaps, and noise left out."""
    found = count_sizes(codes, None, matrix.threads)
    used, is_cluster = found.row_labels, found.row_labels >= 0
    if len(used) and used[0] < -1:
        codes = np.maximum(codes, -1)
    if len(used) and used[-1] >= np.count_nonzero(is_cluster):
        codes = renumbered(codes, np.bincount(used[is_cluster]) > 0)
    return Labeling(matrix, codes, found.row_sums[is_cluster])


def renumbered(codes: Array, is_kept: Array) -> Array:
    """Without gaps, for the clusters that are kept. The points of the others get -1."""
    places = np.where(is_kept, np.cumsum(is_kept) - 1, -1)
    found: Array = np.append(places, -1).astype(np.int32)[codes]
    return found
