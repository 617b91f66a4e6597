"""Distances that the core does not compute: SciPy's, the haversine, and the user's own."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._support.libraries import import_extra
from .matrix import Matrix
from .points import Means, OnProgress, scale_for
from .sums import ENTRIES, concatenated, means_of_sums, require_distances

_OF_TRUTH_VALUES = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
OF_DIFFERENCES = ("sqeuclidean", "cityblock", "chebyshev", "minkowski", "seuclidean", "mahalanobis")
NAMES = (
    *OF_DIFFERENCES,
    *_OF_TRUTH_VALUES,
    *("braycurtis", "canberra", "correlation", "hamming", "haversine", "jensenshannon"),
)
# Steps of one call to SciPy, which Ctrl-C cannot interrupt.
_STEPS_PER_CALL = 2**25
_LONGEST_BLOCK = 384
# Below these, a power has lost digits, and so has a chord between unit vectors.
_LEAST_POWER, _SHORTEST_CHORD = 1e-290, 1e-6


class _Measure(NamedTuple):
    load: Callable[[Array], Any]  # the points at some rows
    # The distances from some points to others, or among themselves if those are None.
    between: Callable[[Any, Any], Array]
    steps: int  # for one pair


def measured_means(
    matrix: Matrix,
    codes: Array,
    sizes: Array,
    distance: Any,
    keywords: dict[str, Any],
    rows: Array | None,
    report: OnProgress,
) -> Means:
    """For these rows, which ascend, or for all. Distances are in the units of X, or a multiple."""
    measure = _measure_for(matrix, codes, distance, keywords)
    fitting = min(math.isqrt(_STEPS_PER_CALL // measure.steps), ENTRIES // measure.steps + 16)
    length = max(1, min(_LONGEST_BLOCK, fitting))
    if rows is None:
        return _means_of_all(measure, codes, len(sizes), length, report)
    found, step = [], max(1, ENTRIES // max(len(sizes), matrix.shape[1], 2**8))
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        sums = _sums_of_sample(measure, matrix, some, codes, len(sizes))
        found.append(means_of_sums(sums, codes[some], sizes))
        if report:
            report(start + len(some), len(rows))
    return concatenated(found)


def _means_of_all(
    measure: _Measure, codes: Array, count: int, length: int, report: OnProgress
) -> Means:
    """Each pair is measured once."""
    means = _core.MeansOfBlocks(codes, count)
    order = means.order()
    for first in range(0, len(order), length):
        ours = measure.load(rows := order[first : first + length])
        for second in range(first, len(order), length):
            columns = order[second : second + length]
            distances = measure.between(ours, None if second == first else measure.load(columns))
            require_distances(distances, rows, columns)
            means.add(first, second, distances)
        if report:
            report(len(order) ** 2 - (len(order) - first - len(rows)) ** 2, len(order) ** 2)
    return Means(*means.means())


def _sums_of_sample(
    measure: _Measure, matrix: Matrix, rows: Array, codes: Array, count: int
) -> Array:
    sample, sums = measure.load(rows), np.zeros((len(rows), count))
    step = max(1, min(ENTRIES, _STEPS_PER_CALL // measure.steps) // len(rows))
    for part in matrix.slices():
        kept = part.start + np.flatnonzero(codes[part] >= 0)
        points = measure.load(kept)
        for start in range(0, len(kept), step):
            columns = kept[start : start + step]
            distances = measure.between(sample, points[start : start + step])
            distances[rows[:, None] == columns] = 0
            require_distances(distances, rows, columns)
            _core.add_by_cluster(distances, codes[columns], sums)
    return sums


def _measure_for(matrix: Matrix, codes: Array, distance: Any, keywords: dict[str, Any]) -> _Measure:
    d = matrix.shape[1]
    if not matrix.is_stored and not matrix.is_sparse and not callable(distance):
        _ = matrix.whole  # which is then checked and converted once
    if callable(distance):
        function = functools.partial(distance, **keywords)
        return _Measure(
            functools.partial(_given_rows, matrix.as_given()),
            functools.partial(_by_function, function),
            1,
        )
    if distance == "haversine":
        if d != 2:
            raise ValueError("haversine needs two columns: the latitude and longitude in radians.")
        return _Measure(lambda rows: matrix.take(rows).astype(np.float64), _haversine, d)
    if distance in _OF_TRUTH_VALUES:
        return _Measure(
            lambda rows: matrix.take(rows) != 0, functools.partial(_by_scipy, distance, keywords), d
        )
    scale = scale_of(matrix)
    fitted = {"seuclidean": "V", "mahalanobis": "VI"}.get(distance)
    if fitted and fitted not in keywords:  # SciPy would fit them anew to each block
        keywords = {**keywords, fitted: _fitted(matrix, codes, scale, fitted)}
    between = functools.partial(
        _minkowski if distance == "minkowski" else _by_scipy, distance, keywords
    )
    return _Measure(
        functools.partial(_scaled_rows, matrix, scale),
        between,
        d * d if fitted == "VI" else d,
    )


def _scaled_rows(matrix: Matrix, scale: float, rows: Array) -> Array:
    values = matrix.take(rows).astype(np.float64, copy=False)
    values *= scale  # in place, since `take` made a copy
    return values


def scale_of(matrix: Matrix) -> float:
    """No score changes with the scale, but SciPy's powers would leave the range of floats."""
    return scale_for(matrix.extent.largest) * 2.0**-400 if matrix.extent.largest else 1


def _fitted(matrix: Matrix, codes: Array, scale: float, name: str) -> Array:
    if matrix.is_sparse or matrix.is_stored:
        raise InvalidParameterError(f"This distance needs dense X in memory, or else {name}=.")
    values = _scaled_rows(matrix, scale, np.flatnonzero(codes >= 0))
    if name == "V":
        return np.asarray(values.var(axis=0, ddof=1))
    try:
        return np.linalg.inv(np.atleast_2d(np.cov(values.T)))
    except np.linalg.LinAlgError:
        raise ValueError("mahalanobis needs columns of X that are linearly independent.") from None


def _given_rows(matrix: Matrix, rows: Array) -> list[Any]:
    if not matrix.is_sparse:
        return list(matrix.take(rows))
    some = matrix.sparse_rows(rows)
    return [some[[place], :] for place in range(len(rows))]


def _by_function(
    function: Callable[[Any, Any], Any], ours: list[Any], theirs: list[Any] | None
) -> Array:
    """Not through SciPy, which would take a function for its own of the same name."""
    distances = np.zeros((len(ours), len(ours if theirs is None else theirs)))
    for place, point in enumerate(ours):
        if others := (ours[place + 1 :] if theirs is None else theirs):
            distances[place, -len(others) :] = np.ravel([function(point, x) for x in others])
    return distances + distances.T if theirs is None else distances


def _by_scipy(distance: str, keywords: dict[str, Any], ours: Array, theirs: Array | None) -> Array:
    scipy = import_extra("scipy.spatial.distance", "scipy")
    with np.errstate(all="ignore"):  # what is undefined is then refused, with its rows
        if theirs is None:
            return np.asarray(scipy.squareform(scipy.pdist(ours, distance, **keywords)))
        return np.asarray(scipy.cdist(ours, theirs, distance, **keywords))


def _minkowski(distance: str, keywords: dict[str, Any], ours: Array, theirs: Array | None) -> Array:
    """Pairs whose powers leave the range of floats are redone, in units of their widest gap."""
    distances, p = _by_scipy(distance, keywords, ours, theirs), keywords.get("p", 2)
    if not 1 < p < math.inf:
        return distances
    rows, columns = np.nonzero(~((distances > _LEAST_POWER ** (1 / p)) & (distances < np.inf)))
    others, weights = ours if theirs is None else theirs, keywords.get("w")
    weights = np.ones(ours.shape[1]) if weights is None else np.asarray(weights, float)
    step = max(1, ENTRIES // ours.shape[1])
    for start in range(0, len(rows), step):
        pairs = rows[start : start + step], columns[start : start + step]
        gaps = np.abs(ours[pairs[0]] - others[pairs[1]]) * (weights > 0)
        widest = np.maximum(gaps.max(axis=1), np.finfo(float).smallest_subnormal)
        with np.errstate(under="ignore"):
            distances[pairs] = widest * ((gaps / widest[:, None]) ** p @ weights) ** (1 / p)
    return distances


def _haversine(ours: Array, theirs: Array | None) -> Array:
    others = ours if theirs is None else theirs
    chords = _by_scipy("euclidean", {}, _on_sphere(ours), _on_sphere(others))
    close = np.nonzero(chords < _SHORTEST_CHORD)
    first, second = ours[close[0]], others[close[1]]
    north, east = (np.sin((first - second) / 2) ** 2).T
    chords[close] = 2 * np.sqrt(np.abs(north + np.cos(first[:, 0]) * np.cos(second[:, 0]) * east))
    angles: Array = np.arcsin(np.minimum(chords / 2, 1), out=chords)
    return angles


def _on_sphere(points: Array) -> Array:
    north, east = points.T
    return np.column_stack(
        [np.sin(north), np.cos(north) * np.cos(east), np.cos(north) * np.sin(east)]
    )
