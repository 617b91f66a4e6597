"""X in any container, as rows of finite floats: all at once, or a block at a time."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._inputs.vectors import matrix_of
from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._support.libraries import chunk_shape, import_extra, is_instance

_Result = TypeVar("_Result")
_BLOCK_BYTES = 2**23
# Dask's results are taken in batches, so that few wait in memory.
_CHUNKS_AT_ONCE = 32
_LARGEST_EXACT_INTEGER = 2**53


class Block(NamedTuple):
    rows: slice
    values: Array  # float32 or float64, in C order
    largest: float  # magnitude


class Matrix:
    """Dense or sparse. float32 and float16 are computed in float32, and all else in float64."""

    def __init__(self, X: Any, threads: int) -> None:
        self.threads = threads
        self._source = source = matrix_of(X, "X")
        if len(source.shape) != 2 or not source.shape[1]:
            raise InvalidParameterError(
                f"X must be 2D, with a row of coordinates for each point: shape is {source.shape}. "
                "For a single coordinate, pass X.reshape(-1, 1)."
            )
        self.shape: tuple[int, int] = (int(source.shape[0]), int(source.shape[1]))
        if self.shape[0] > _core.MAX_CLUSTERS:
            raise ValueError(f"X has {self.shape[0]:,} rows, above the limit of 2**31 - 1.")
        self.given = np.dtype(source.dtype)
        if self.given.kind not in "biuf":
            raise InvalidParameterError(f"X must hold real numbers, not {self.given} values.")
        is_narrow = self.given.kind == "f" and self.given.itemsize <= 4
        self.dtype = np.dtype(np.float32 if is_narrow else np.float64)
        self.is_sparse = hasattr(source, "tocsr")
        self.is_stored = isinstance(source, np.memmap) or bool(chunk_shape(source))
        self._origin: Array | None = None

    @property
    def may_round(self) -> bool:
        """Whether float64 has fewer digits than the given type."""
        return bool(self.given.itemsize > (8 if self.given.kind == "f" else 4))

    @functools.cached_property
    def shifted(self) -> Matrix:
        """For distances that no shift changes: from the first row, where that saves digits."""
        if not self.may_round or self.is_sparse or not self.shape[0]:
            return self
        first = np.asarray(self._source[:1, :])
        if self.given.kind != "f" and np.abs(first, dtype=float).max() < _LARGEST_EXACT_INTEGER / 2:
            return self
        return self._variant(_origin=first)

    def in_double(self) -> Matrix:
        return self._variant(dtype=np.dtype(np.float64))

    def in_memory(self) -> Matrix:
        """A memory map is read in place. Other stores are for the user to load."""
        if self.is_stored and not isinstance(self._source, np.ndarray):
            raise ValueError(
                "The exact silhouette measures pairs of points, so it needs X in memory. Pass "
                "np.asarray(X), or let evaluate_internal estimate it with a tolerance."
            )
        return self._variant(is_stored=False) if self.is_stored else self

    def _variant(self, **changes: Any) -> Matrix:
        variant = copy.copy(self)
        for name in ("whole", "shifted"):
            vars(variant).pop(name, None)
        vars(variant).update(changes)
        return variant

    @functools.cached_property
    def whole(self) -> Block:
        source, rows = self._source, slice(0, self.shape[0])
        is_ready = isinstance(source, np.ndarray) and source.dtype == self.dtype
        if is_ready and source.flags.c_contiguous and source.flags.aligned:
            return _checked(rows, np.asarray(source), self.threads)
        values = np.empty(self.shape, self.dtype)
        for part in self._slices():
            values[part] = _converted(source[part, :], self.dtype, self._origin)
        return _checked(rows, values, self.threads)

    @functools.cached_property
    def compressed(self) -> Any:
        """A checked copy of sparse X, in compressed rows of float64."""
        rows = self._source.copy()
        if hasattr(rows, "check_format"):  # SciPy's conversions trust the index arrays
            rows.check_format(full_check=True)
        rows = import_extra("scipy.sparse", "scipy").csr_array(rows, dtype=np.float64)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        if not (is_finite := np.isfinite(rows.data)).all():
            entry = is_finite.argmin()
            raise _not_finite(rows.data[entry], np.searchsorted(rows.indptr, entry, "right") - 1)
        return rows

    def map(
        self, function: Callable[..., _Result], codes: Array | None, *shared: Any
    ) -> Iterator[_Result]:
        """function(block, its codes, threads, *shared) for each block in order, where it lies."""

        def own(rows: slice) -> Array | None:
            return None if codes is None else codes[rows]

        if not self.is_stored and not self.is_sparse:
            yield function(self.whole, codes, self.threads, *shared)
            return
        apply = functools.partial(_apply, function, self.dtype, self._origin)
        if not is_instance(self._source, "dask.array", "Array"):
            for rows in self._slices():
                values = (
                    self.compressed[rows].toarray() if self.is_sparse else self._source[rows, :]
                )
                yield apply(rows, values, own(rows), self.threads, shared)
            return
        dask, array = import_extra("dask", "dask"), self._source.rechunk({1: -1})
        ends, once = (
            np.cumsum(array.chunks[0], dtype=np.int64).tolist(),
            dask.delayed(shared, traverse=False),
        )
        tasks = [
            dask.delayed(apply)(rows, chunk, own(rows), 1, once)
            for rows, chunk in zip(
                map(slice, [0, *ends], ends), array.to_delayed().ravel(), strict=False
            )
        ]
        for start in range(0, len(tasks), _CHUNKS_AT_ONCE):
            yield from dask.compute(*tasks[start : start + _CHUNKS_AT_ONCE])

    def take(self, rows: Array) -> Array:
        """These rows, which ascend, as a dense array."""
        if self.is_sparse:
            return np.asarray(self.compressed[rows].toarray(), self.dtype)
        return np.concatenate(list(self.map(_rows_within, None, rows)))

    def subset(self, rows: Array, *, is_square: bool) -> Matrix:
        """The points at these rows, which ascend, in memory. A square X loses columns too."""
        if self.is_sparse:
            part = self.compressed[rows]
        else:
            parts = self.map(_rows_within, None, rows, rows if is_square else slice(None))
            return Matrix(np.concatenate(list(parts)), self.threads)
        return Matrix((part[:, rows] if is_square else part).astype(self.dtype), self.threads)

    def _slices(self) -> Iterator[slice]:
        step = max(1, _BLOCK_BYTES // (self.shape[1] * 8))
        if (chunk := (chunk_shape(self._source) or (1,))[0]) <= 8 * step:  # none is then read twice
            step = chunk * max(1, step // chunk)
        size = self.shape[0]
        return (slice(start, min(start + step, size)) for start in range(0, size, step))


def _converted(values: Any, dtype: np.dtype[Any], origin: Array | None) -> Array:
    values = np.ma.filled(values.astype(dtype), np.nan) if hasattr(values, "mask") else values
    values = np.asarray(values)
    if origin is not None and origin.dtype.kind == "f":
        values = values - origin
    elif origin is not None:  # by halves, since the difference may not fit the type
        (high, low), (high_origin, low_origin) = (np.divmod(x, 2**32) for x in (values, origin))
        values = np.subtract(high, high_origin, dtype=float) * 2**32
        values += np.subtract(low, low_origin, dtype=float)
    with np.errstate(over="ignore"):  # which is then refused as infinity
        return np.require(values, dtype, ["C", "A"])


def _checked(rows: slice, values: Array, threads: int) -> Block:
    if not math.isfinite(largest := _core.largest_magnitude(values, threads)):
        row = int(np.isfinite(values).all(axis=1).argmin())
        raise _not_finite(values[row][~np.isfinite(values[row])][0], rows.start + row)
    return Block(rows, values, largest)


def _not_finite(value: float, row: Any) -> ValueError:
    return ValueError(
        f"X contains {'NaN' if math.isnan(value) else 'infinity'}, first in row {row}, counted "
        "from 0. Fill in such values, or leave out their rows."
    )


def _apply(
    function: Callable[..., _Result],
    dtype: np.dtype[Any],
    origin: Array | None,
    rows: slice,
    values: Any,
    codes: Array | None,
    threads: int,
    shared: tuple[Any, ...],
) -> _Result:
    block = _checked(rows, _converted(values, dtype, origin), threads)
    return function(block, codes, threads, *shared)


def _rows_within(block: Block, _: None, __: int, rows: Array, columns: Any = slice(None)) -> Array:
    start, end = np.searchsorted(rows, [block.rows.start, block.rows.stop])
    taken: Array = block.values[rows[start:end] - block.rows.start][:, columns]
    return taken


def scale_for(largest: float, dtype: Any) -> float:
    """A power of two that leaves the most room below the largest square that cannot overflow."""
    top, limit = (40, 126) if dtype == np.float32 else (400, 1000)
    return 2.0 ** (max(-limit, min(limit, top - math.frexp(largest)[1])) if largest else limit)
