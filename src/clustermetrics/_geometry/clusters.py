"""Points in their clusters, dense or sparse, with the Euclidean sums that the scores draw on."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._scoring.types import Array
from .blocks import Block
from .matrix import Matrix
from .points import Centroids, Means, OnProgress, Points, SparsePoints, scale_for
from .sums import concatenated

# Of a sample against stored points: the visits that one reading of X serves.
_VISITS_PER_READING = 2**20


class DenseClusters:
    """With `unit`, each row is brought to length 1. Lengths are otherwise times `scale`."""

    def __init__(self, matrix: Matrix, codes: Array, count: int, *, unit: bool = False) -> None:
        self._matrix, self._codes, self._threads = matrix, codes, matrix.threads
        if matrix.is_stored:
            self._centroids = _merged_centroids(matrix, codes, count, unit)
        else:
            self._centroids = _centroids_of(
                matrix.whole, codes, count, self._threads, unit, matrix.in_float
            )
        self.scale = self._centroids.anchors.scale

    def variances(self) -> Array:
        return self._centroids.variances

    def squares_between(self) -> float:
        return _core.squares_between(self._centroids, self._threads)

    def worst_ratios(self) -> Array:
        spreads = sum(self._map(_core.distances_to_centroids)) / self._centroids.sizes
        return _core.worst_ratios(self._centroids, spreads, self._threads)

    def mean_squares(self) -> Means:
        return concatenated(Means(*part) for part in self._map(_core.mean_squares))

    def mean_distances(self, rows: Array | None, report: OnProgress) -> Means:
        if rows is not None and self._matrix.is_stored:
            return self._sample_against_blocks(rows)
        centroids = self._centroids
        return Means(
            *_core.mean_distances(
                centroids.anchors, self._codes, centroids, rows, report, self._threads
            )
        )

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
        return Means(own, nearest, np.full(len(rows), -1))  # an estimate names no neighbours


def _with_points(
    block: Block, codes: Array, threads: int, function: Any, centroids: Centroids, *more: Any
) -> Any:
    return function(
        centroids.anchors._replace(values=block.values), codes, centroids, *more, threads
    )


def _centroids_of(
    block: Block, codes: Array, count: int, threads: int, unit: bool, in_float: bool
) -> Centroids:
    scale = 1 if unit else scale_for(block.extent.largest, in_float=in_float)
    points = Points(block.values, scale, unit, in_float)
    return Centroids(points, *_core.moments(points, codes, count, threads))


def _own_centroids(block: Block, codes: Array, threads: int, unit: bool, in_float: bool) -> Any:
    """Of the clusters that a block has points of, holding on to no more of it than the anchors."""
    present, places = np.unique(np.append(codes, -1), return_inverse=True)
    found = _centroids_of(
        block, places[:-1].astype(np.int32) - 1, len(present) - 1, threads, unit, in_float
    )
    anchors = found.anchors._replace(values=block.values[found.anchor_rows])
    offsets = found.offsets.reshape(-1, block.values.shape[1])[found.offset_rows]
    return present[1:], found._replace(anchors=anchors, offsets=offsets)


def _merged_centroids(matrix: Matrix, codes: Array, count: int, unit: bool) -> Centroids:
    """By the rule of Chan, Golub and LeVeque. Each cluster keeps its first anchor."""
    shape, in_float = (count, matrix.shape[1]), matrix.in_float
    scale = 1 if unit else scale_for(0, in_float=in_float)
    anchors = Points(np.zeros(shape, matrix.block_type), scale, unit, in_float)
    offsets, sizes, squares = np.zeros(shape), np.zeros(count), np.zeros(count)
    for clusters, part in matrix.map(_own_centroids, codes, unit, in_float):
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
    return Centroids(anchors, rows, rows, offsets, sizes, squares / sizes)


class SparseClusters:
    """As `DenseClusters`. Neither the rows nor the centroids become dense."""

    def __init__(self, matrix: Matrix, codes: Array, count: int, *, unit: bool = False) -> None:
        rows, self.scale = matrix.compressed, scale_for(matrix.extent.largest)
        columns = rows.indices
        if matrix.shape[1] > _core.MAX_CLUSTERS:  # as after hashing, where most columns are empty
            columns = np.unique(columns, return_inverse=True)[1]
        columns = np.require(columns, np.int32, ["C", "A"])
        points = SparsePoints(rows.indptr.astype(np.int64), columns, rows.data, self.scale, unit)
        self._core = _core.SparseClusters(points, codes, count, matrix.threads)
        self.variances, self.worst_ratios = self._core.variances, self._core.worst_ratios
        self.squares_between = self._core.squares_between

    def mean_squares(self) -> Means:
        return Means(*self._core.mean_squares())

    def mean_distances(self, rows: Array | None, report: OnProgress) -> Means:
        return Means(*self._core.mean_distances(rows, report))

    def manhattan_means(self, report: OnProgress) -> Means:
        return Means(*self._core.manhattan_means(report))


def clusters_of(
    matrix: Matrix, codes: Array, count: int, *, unit: bool = False
) -> DenseClusters | SparseClusters:
    return (SparseClusters if matrix.is_sparse else DenseClusters)(matrix, codes, count, unit=unit)
