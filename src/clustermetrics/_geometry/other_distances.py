"""Distances that the core does not compute: a matrix of them, SciPy's, and the user's own."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._inputs.vectors import matrix_of
from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._support.libraries import import_extra
from .clusters import Means, Report
from .matrix import Block, Matrix, scale_for

_OF_TRUTH_VALUES = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
OF_DIFFERENCES = ("cityblock", "chebyshev", "minkowski", "seuclidean", "mahalanobis")
NAMES = (
    *OF_DIFFERENCES,
    *_OF_TRUTH_VALUES,
    *("braycurtis", "canberra", "correlation", "hamming", "haversine", "jensenshannon"),
)
# The distances, or the sums by cluster, that are held at once.
_ENTRIES = 2**20
# Steps of one call to SciPy, which Ctrl-C cannot interrupt.
_STEPS_PER_CALL = 2**26
_PROBED_ROWS = 32


def require_square(X: Any) -> None:
    shape = tuple(matrix_of(X, "X").shape)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"Precomputed distances must be a square matrix, but X has shape {shape}. If they are "
            "condensed, pass scipy.spatial.distance.squareform(X)."
        )


def _refuse_partial_matrix(matrix: Matrix) -> None:
    """Points at distance 0 are alike to all others. In a graph or a triangle, 0 means absent."""
    size = matrix.shape[0]
    rows = np.unique(np.linspace(0, size - 1, min(size, _PROBED_ROWS)).astype(np.int64))
    distances = matrix.take(rows)
    is_zero = distances == 0
    is_zero[np.arange(len(rows)), rows] = False
    if not len(probes := np.flatnonzero(is_zero.any(axis=1))):
        return
    # Of the points at distance 0 from a probe, one from the middle stands for all.
    partners = np.array([(x := np.flatnonzero(is_zero[probe]))[len(x) // 2] for probe in probes])
    distinct, places = np.unique(partners, return_inverse=True)
    ours, theirs = distances[probes], matrix.take(distinct)[places]
    # Not every distance obeys the triangle inequality, so only a wide gap counts.
    is_odd = ((ours == 0) != (theirs == 0)) & (
        np.abs(ours - theirs) > np.median(distances[distances > 0]) / 4
        if distances.any()
        else False
    )
    if 4 * np.count_nonzero(is_odd.any(axis=1)) > len(rows):
        probe = int(is_odd.any(axis=1).argmax())
        raise ValueError(
            f"X has the distance 0 between rows {rows[probes[probe]]} and {partners[probe]}, which "
            "are not alike, so distances seem to be absent. For a graph of neighbours, pass the "
            "coordinates instead. For one triangle, pass the symmetric X + X.T. If the distances "
            "are right, add a tiny number such as 1e-30 to all that are off the diagonal."
        )


def from_matrix(matrix: Matrix, codes: Array, sizes: Array) -> Means:
    # As scikit-learn has it.
    slack = 100 * float(np.spacing(matrix.dtype.type(1))) if matrix.given.kind == "f" else 0
    _refuse_partial_matrix(matrix)
    parts = matrix.map(_means_in_block, None, codes, sizes, slack)
    own, nearest = map(np.concatenate, zip(*parts, strict=True))
    return own, nearest


def _means_in_block(
    block: Block, _: None, __: int, codes: Array, sizes: Array, slack: float
) -> Any:
    if (np.abs(block.values.diagonal(block.rows.start)) > slack).any():
        raise ValueError(
            "The precomputed distance matrix contains non-zero elements on the diagonal. Use "
            "np.fill_diagonal(X, 0). If it holds similarities, turn them into distances."
        )
    found, step = [], max(1, _ENTRIES // len(codes))
    for start in range(0, len(block.values), step):
        distances = block.values[start : start + step].astype(np.float64)
        rows = block.rows.start + start + np.arange(len(distances))
        distances *= 2.0**-32 if block.largest > 2.0**990 else 1  # so that no sum overflows
        sums = np.zeros((len(rows), len(sizes)))
        _add(distances, rows, 0, codes, sums)
        found.append(_means(sums, codes[rows], sizes))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def measured(
    matrix: Matrix,
    codes: Array,
    sizes: Array,
    distance: Any,
    keywords: dict[str, Any],
    rows: Array | None,
    report: Report,
) -> Means:
    """For these rows, which ascend, or for all."""
    matrix = matrix.shifted if distance in OF_DIFFERENCES else matrix
    rows = np.arange(len(codes)) if rows is None else rows
    function = _pairwise(matrix, codes, distance, keywords)
    found, step = [], max(1, _ENTRIES // max(len(sizes), matrix.shape[1], 2**8))
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        parts = matrix.map(_sums_in_block, codes, function, matrix.take(some), some, len(sizes))
        found.append(_means(functools.reduce(np.add, parts), codes[some], sizes))
        if report:
            report(start + len(some), len(rows))
    own, nearest = map(np.concatenate, zip(*found, strict=True))
    return own, nearest


def _sums_in_block(
    block: Block, codes: Array, _: int, function: Any, queries: Array, rows: Array, count: int
) -> Array:
    sums = np.zeros((len(queries), count))
    step = max(1, min(_ENTRIES, _STEPS_PER_CALL // queries.shape[1]) // len(queries))
    for start in range(0, len(codes), step):
        distances = function(queries, block.values[start : start + step])
        _add(distances, rows, block.rows.start + start, codes[start : start + step], sums)
    return sums


def _add(distances: Array, rows: Array, first: int, codes: Array, sums: Array) -> None:
    """The columns of `distances` are the points from `first` on."""
    is_here = (rows >= first) & (rows < first + len(codes))
    distances[is_here, rows[is_here] - first] = 0
    if not (distances.min() >= 0 and distances.max() < np.inf):
        distances[:, codes < 0] = 0
        if len(wrong := np.argwhere(~((distances >= 0) & (distances < np.inf)))):
            row, column = wrong[0]
            raise ValueError(
                f"The distance between rows {rows[row]} and {first + column} of X is "
                f"{distances[row, column]}. Distances must be finite and not negative."
            )
    _core.add_by_cluster(distances, codes, sums)


def _means(sums: Array, codes: Array, sizes: Array) -> Means:
    own_cells = np.arange(len(codes)), codes
    own = sums[own_cells] / np.maximum(sizes[codes] - 1, 1)
    sums[own_cells] = np.inf
    nearest = (sums / sizes).min(axis=1)
    own[codes < 0] = nearest[codes < 0] = np.nan
    return own, nearest


def _pairwise(
    matrix: Matrix, codes: Array, distance: Any, keywords: dict[str, Any]
) -> Callable[[Array, Array], Array]:
    if distance == "haversine":
        if matrix.shape[1] != 2:
            raise ValueError("haversine needs two columns: the latitude and longitude in radians.")
        return _haversine
    scale = None
    if distance not in _OF_TRUTH_VALUES and not callable(distance):
        # No score changes with the scale, but SciPy's powers would leave the range of floats.
        scale = scale_for(max(matrix.map(_largest, None)), np.float64) * 2.0**-400
    fitted = {"seuclidean": "V", "mahalanobis": "VI"}.get(distance) if scale else None
    if fitted and fitted not in keywords:  # SciPy would fit them anew to each block
        keywords = {**keywords, fitted: _fitted(matrix, codes, scale, fitted)}
    return functools.partial(_by_scipy, distance, keywords, scale)


def _largest(block: Block, _: None, __: int) -> float:
    return block.largest


def _fitted(matrix: Matrix, codes: Array, scale: Any, name: str) -> Array:
    if matrix.is_sparse or matrix.is_stored:
        raise InvalidParameterError(f"This distance needs dense X in memory, or else {name}=.")
    values = np.multiply(matrix.whole.values[codes >= 0], scale, dtype=float)
    if name == "V":
        return np.asarray(values.var(axis=0, ddof=1))
    try:
        return np.linalg.inv(np.atleast_2d(np.cov(values.T)))
    except np.linalg.LinAlgError:
        raise ValueError("mahalanobis needs columns of X that are linearly independent.") from None


def _by_scipy(
    distance: Any, keywords: Any, scale: float | None, first: Array, second: Array
) -> Any:
    if scale:
        first, second = (np.multiply(x, scale, dtype=float) for x in (first, second))
    elif not callable(distance):
        first, second = first != 0, second != 0
    cdist = import_extra("scipy.spatial.distance", "scipy").cdist
    with np.errstate(all="ignore"):  # what is undefined is then refused, with its rows
        return cdist(first, second, distance, **keywords)


def _haversine(first: Array, second: Array) -> Array:
    ours, theirs = first.astype(float)[:, None], second.astype(float)
    north, east = np.moveaxis(np.sin((ours - theirs) / 2) ** 2, -1, 0)
    chords = north + np.cos(ours[..., 0]) * np.cos(theirs[:, 0]) * east
    return np.ascontiguousarray(2 * np.arcsin(np.sqrt(chords.clip(0, 1))))
