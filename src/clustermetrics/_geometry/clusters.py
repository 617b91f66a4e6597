"""Points in their clusters, dense or sparse, with the sums that the scores draw on.

All lengths are in a unit of their own, a power of two, which no score depends on.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._scoring.types import Array
from .matrix import Block, Matrix, scale_for

# Given the pairs of points measured so far, and those expected.
Report = Callable[[int, int], None] | None
Means = tuple[Array, Array]  # for each point: to its own cluster, and to the nearest other
# Squares of lengths below these have lost digits, where the largest coordinate has been scaled.
_SHORTEST = {np.dtype(np.float32): 2.0**-40, np.dtype(np.float64): 2.0**-470}
_WIDEST_RANGE = 2.0**810
# So few points gain nothing from float32. In float64 they give the digits of sparse X.
_POINTS_PER_VECTOR = 16
# Of a sample against stored points: the visits that one reading of X serves.
_VISITS_PER_READING = 2**20


class Points(NamedTuple):
    """As the core takes them."""

    values: Array
    scale: float
    unit: bool


class Centroids(NamedTuple):
    """Each is a row of the anchors plus a row of the offsets. See distances/points.hpp."""

    anchors: Points
    anchor_rows: Array
    offset_rows: Array
    offsets: Array
    sizes: Array
    variances: Array


class DenseClusters:
    """With `unit`, each row is brought to length 1."""

    def __init__(self, matrix: Matrix, codes: Array, count: int, *, unit: bool = False) -> None:
        self._matrix, self._codes, self._threads = matrix, codes, matrix.threads
        if matrix.is_stored:
            self._centroids, self._largest = _merged_centroids(matrix, codes, count, unit)
        else:
            self._centroids = _centroids_of(matrix.whole, codes, count, self._threads, unit)
            self._largest = matrix.whole.largest
        self.variances = self._centroids.variances
        if not unit:
            self._check_digits(self.variances[self._centroids.sizes > 1] ** 0.5)

    def squares_between(self) -> float:
        return _core.squares_between(self._centroids, self._threads)

    def worst_ratios(self) -> Array:
        spreads = sum(self._map(_core.distances_to_centroids)) / self._centroids.sizes
        return _core.worst_ratios(self._centroids, spreads, self._threads)

    def mean_squares(self) -> Means:
        parts = list(self._map(_core.mean_squares))
        own, nearest = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        return own, nearest

    def mean_distances(self, rows: Array | None, report: Report) -> Means:
        if rows is not None and self._matrix.is_stored:
            found = self._sample_against_blocks(rows)
        else:
            centroids = self._centroids
            found = _core.mean_distances(
                centroids.anchors, self._codes, centroids, rows, report, self._threads
            )
        longer = np.maximum(*found)
        is_toy = len(self._codes) <= _POINTS_PER_VECTOR
        if self._matrix.dtype == np.float32 and (
            is_toy or (longer < _SHORTEST[self._matrix.dtype]).any()
        ):
            again = DenseClusters(self._matrix.in_double(), self._codes, len(self.variances))
            return again.mean_distances(rows, report)
        self._check_digits(longer)
        return found

    def _map(self, function: Callable[..., Any], *more: Any) -> Any:
        return self._matrix.map(_with_points, self._codes, function, self._centroids, *more)

    def _sample_against_blocks(self, rows: Array) -> Means:
        """No cluster is nearest whose centroid lies beyond another's root mean square distance."""
        centroids, codes, threads = self._centroids, self._codes[rows], self._threads
        sample = centroids.anchors._replace(values=self._matrix.take(rows))
        limits = np.sqrt(_core.mean_squares(sample, codes, centroids, threads)[1]) * (1 + 1e-9)
        own, nearest = np.zeros(len(rows)), np.where(limits > 0, np.inf, 0)
        step, batch = max(1, _VISITS_PER_READING // len(centroids.sizes)), []
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            some = sample._replace(values=sample.values[part])
            others = _core.visits_within(some, codes[part], centroids, limits[part], threads)
            owns = np.column_stack([codes[part], np.arange(len(some.values), dtype=np.int32)])
            batch.append(np.vstack([owns, others.reshape(-1, 2)]) + np.array([0, start], np.int32))
            if part.stop < len(rows) and sum(map(len, batch)) < _VISITS_PER_READING:
                continue
            visits, batch = np.vstack(batch), []
            visits = visits[np.argsort(visits[:, 0], kind="stable")]
            sums = functools.reduce(np.add, self._map(_core.sum_visits, sample, visits))
            clusters, queries = visits.T
            sizes, is_own = centroids.sizes[clusters], clusters == codes[queries]
            own[queries[is_own]] = sums[is_own] / np.maximum(sizes[is_own] - 1, 1)
            np.minimum.at(nearest, queries[~is_own], (sums / sizes)[~is_own])
        return own, nearest

    def _check_digits(self, lengths: Array) -> None:
        """Lengths that a score rests on must not vanish beside the largest coordinate."""
        largest, shortest = self._largest, np.fmin.reduce(lengths, initial=np.inf)
        if shortest < _SHORTEST[np.dtype(np.float64)] and self._matrix.given == np.float64:
            _require_range(min(self._matrix.map(_smallest_magnitude, None)), largest)
        is_rounded = self._matrix.may_round and (largest > 2**53 or self._matrix.given.kind == "f")
        if is_rounded and shortest < largest * self._centroids.anchors.scale * 2**-30:
            raise ValueError(
                f"X is of type {self._matrix.given} and is computed in float64, which has too few "
                "digits for its tightest clusters. Leave out the far points, or pass "
                "X.astype(float) to score the rounded coordinates."
            )


def _with_points(
    block: Block, codes: Array, threads: int, function: Any, centroids: Centroids, *more: Any
) -> Any:
    return function(
        centroids.anchors._replace(values=block.values), codes, centroids, *more, threads
    )


def _centroids_of(block: Block, codes: Array, count: int, threads: int, unit: bool) -> Centroids:
    points = Points(block.values, 1 if unit else scale_for(block.largest, block.values.dtype), unit)
    return Centroids(points, *_core.moments(points, codes, count, threads))


def _own_centroids(block: Block, codes: Array, threads: int, unit: bool) -> Any:
    """Of the clusters that a block has points of, holding on to no more of it than the anchors."""
    present, places = np.unique(np.append(codes, -1), return_inverse=True)
    found = _centroids_of(block, places[:-1].astype(np.int32) - 1, len(present) - 1, threads, unit)
    anchors = found.anchors._replace(values=block.values[found.anchor_rows])
    offsets = found.offsets.reshape(-1, block.values.shape[1])[found.offset_rows]
    return present[1:], found._replace(anchors=anchors, offsets=offsets), block.largest


def _merged_centroids(matrix: Matrix, codes: Array, count: int, unit: bool) -> Any:
    """By the rule of Chan, Golub and LeVeque. Each cluster keeps its first anchor."""
    shape, largest = (count, matrix.shape[1]), 0.0
    anchors = Points(np.zeros(shape, matrix.dtype), 1 if unit else scale_for(0, matrix.dtype), unit)
    offsets, sizes, squares = np.zeros(shape), np.zeros(count), np.zeros(count)
    for clusters, part, part_largest in matrix.map(_own_centroids, codes, unit):
        largest = max(largest, part_largest)
        if (shrink := part.anchors.scale / anchors.scale) < 1:
            offsets, squares = offsets * shrink, squares * shrink * shrink
            anchors = anchors._replace(scale=part.anchors.scale)
        shrink, is_new = anchors.scale / part.anchors.scale, sizes[clusters] == 0
        anchors.values[clusters[is_new]] = part.anchors.values[is_new]
        theirs, ours = (
            _core.loaded(anchors._replace(values=x)).reshape(x.shape)
            for x in (part.anchors.values, anchors.values[clusters])
        )
        step = (theirs - ours) + part.offsets * shrink - offsets[clusters]
        share = part.sizes / (sizes[clusters] + part.sizes)
        offsets[clusters] += step * share[:, None]
        squares[clusters] += part.variances * shrink * shrink * part.sizes
        squares[clusters] += np.einsum("ij,ij->i", step, step) * share * sizes[clusters]
        sizes[clusters] += part.sizes
    rows = np.arange(count, dtype=np.int32)
    return Centroids(anchors, rows, rows, offsets, sizes, squares / sizes), largest


def _smallest_magnitude(block: Block, _: None, __: int) -> float:
    values = block.values
    above, below = (
        values.min(where=values > 0, initial=np.inf),
        values.max(where=values < 0, initial=-np.inf),
    )
    return float(min(above, -below))


def _require_range(smallest: float, largest: float) -> None:
    if smallest * _WIDEST_RANGE < largest:
        raise ValueError(
            f"X holds both {largest:.3g} and {smallest:.3g}, and the limit is a ratio of "
            f"{_WIDEST_RANGE:.0e}. If the first stands for a missing value, leave out its rows."
        )


class SparseClusters:
    def __init__(self, matrix: Matrix, codes: Array, count: int, *, unit: bool = False) -> None:
        rows = matrix.compressed
        values, columns, width = rows.data, rows.indices, matrix.shape[1]
        magnitudes = np.abs(values)
        if unit:
            lengths = np.diff(rows.indptr)
            starts, lengths = rows.indptr[:-1][lengths > 0], lengths[lengths > 0]
            values = values / np.maximum.reduceat(magnitudes, starts).repeat(lengths)
            values /= np.sqrt(np.add.reduceat(values**2, starts)).repeat(lengths)
        else:
            values = values * scale_for(magnitudes.max(initial=0), np.float64)
        if width > len(values):  # as after hashing, where most columns are empty
            used, columns = np.unique(columns, return_inverse=True)
            width = len(used)
        starts, columns = rows.indptr.astype(np.int64), columns.astype(np.int32)
        self._core = _core.SparseClusters(
            starts, columns, values, width, codes, count, matrix.threads
        )
        self.variances = self._core.variances()
        if not unit and self.variances.max() ** 0.5 < _SHORTEST[values.dtype]:
            _require_range(magnitudes.min(initial=np.inf), magnitudes.max(initial=0))
        self.squares_between, self.worst_ratios = (
            self._core.squares_between,
            self._core.worst_ratios,
        )
        self.mean_squares = functools.partial(self._core.mean_squares, unit)
        self.mean_distances = self._core.mean_distances


def clusters_of(
    matrix: Matrix, codes: Array, count: int, *, unit: bool = False
) -> DenseClusters | SparseClusters:
    kind = SparseClusters if matrix.is_sparse else DenseClusters
    return kind(matrix if unit else matrix.shifted, codes, count, unit=unit)
