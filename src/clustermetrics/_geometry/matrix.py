"""X in any container, as rows of finite numbers: all at once, or a block at a time."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._inputs.vectors import EXACT_INTEGERS, Frame, matrix_of
from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._support.libraries import chunk_shape, import_extra, is_instance
from .blocks import (
    Block,
    Extent,
    difference,
    extent_of,
    finite_extent,
    in_c_order,
    is_wide,
    not_finite,
    readable_type,
)
from .points import Points, scale_for

_Result = TypeVar("_Result")
_BLOCK_BYTES = 2**23
# Dask's results are taken in batches, so that few wait in memory.
_CHUNKS_AT_ONCE = 32


class _Conversion(NamedTuple):
    """It goes to Dask's workers without X."""

    dtype: np.dtype[Any]
    origin: Array | None = None

    def __call__(self, values: Any, out: Array | None = None) -> Array:
        if hasattr(values, "mask"):
            if np.ma.is_masked(values) and self.dtype.kind != "f":
                raise ValueError("X has masked values. Fill them in, or leave out their rows.")
            values = np.ma.filled(
                values.astype(self.dtype), np.nan if self.dtype.kind == "f" else 0
            )
        if self.origin is not None:
            values = difference(np.asarray(values), self.origin)
        return in_c_order(values, self.dtype, out)

    def block(self, rows: slice, values: Any, threads: int) -> Block:
        values = self(values)
        return Block(rows, values, finite_extent(values, range(rows.start, rows.stop), threads))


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
        self.in_float = self.given.kind == "f" and self.given.itemsize <= 4
        self.is_sparse = hasattr(source, "tocsr")
        self.is_stored = isinstance(source, np.memmap) or bool(chunk_shape(source))
        self._convert = _Conversion(readable_type(self.given))
        self._rounded_before: float | None = None  # if the source was made from another matrix

    @property
    def block_type(self) -> np.dtype[Any]:
        return self._convert.dtype

    @property
    def can_be_in_memory(self) -> bool:
        """A memory map is read in place. Other stores are for the user to load."""
        return not self.is_stored or isinstance(self._source, np.ndarray)

    @property
    def _picks_rows(self) -> bool:
        """Other stores are slow at that, and are read by ranges."""
        return self.can_be_in_memory or is_instance(self._source, "dask.array", "Array")

    @property
    def _rows_per_block(self) -> int:
        return max(1, _BLOCK_BYTES // (self.shape[1] * 8))

    def in_memory(self) -> Matrix:
        if not self.can_be_in_memory:
            raise ValueError(
                "DBCV and the exact silhouette measure pairs of points, so each needs X in memory. "
                "Pass np.asarray(X), or let evaluate_internal estimate the silhouette with a "
                "tolerance."
            )
        return self._mapped_whole if self.is_stored else self

    @functools.cached_property
    def _mapped_whole(self) -> Matrix:
        return self._variant(is_stored=False)

    def in_double(self) -> Matrix:
        """It shares the rows that were converted, since only the arithmetic differs."""
        variant = copy.copy(self)
        variant.in_float = False
        return variant

    def as_given(self) -> Matrix:
        if self.is_sparse:  # for which `sparse_rows` sees to the type
            return self
        return self._variant(_convert=_Conversion(self.given.newbyteorder("=")))

    @property
    def shifted(self) -> Matrix:
        """For distances that no shift changes: from the first row, where that saves digits."""
        return self._from_first_row or self

    @functools.cached_property
    def _from_first_row(self) -> Matrix | None:
        source = self._source
        if self.is_sparse or not self.shape[0]:
            return None
        if isinstance(source, Frame) and any(map(_may_round, source.columns)):
            columns, rounded = list(source.columns), 0.0
            for place, column in enumerate(source.columns):
                if _may_round(column):
                    columns[place] = difference(column, column[:1])
                    rounded = max(rounded, _rounded(column.dtype, np.abs(columns[place]).max()))
            return self._variant(_source=Frame(columns), _rounded_before=rounded)
        if is_wide(self.given) and _may_round(first := np.asarray(source[:1, :])):
            return self._variant(_convert=self._convert._replace(origin=first))
        return None

    @property
    def rounded(self) -> float:
        """The largest magnitude that may have lost digits on its way to float64, or 0."""
        if self._rounded_before is not None:
            return self._rounded_before
        return _rounded(self.given, self.extent.largest) if is_wide(self.given) else 0

    def _variant(self, **changes: Any) -> Matrix:
        """With other attributes, and with none of the cached properties that followed from them."""
        variant = object.__new__(Matrix)
        attributes = {name: x for name, x in vars(self).items() if not hasattr(Matrix, name)}
        vars(variant).update(attributes | changes)
        return variant

    @functools.cached_property
    def extent(self) -> Extent:
        if self.is_sparse:
            return extent_of(self.compressed.data, self.threads)
        return functools.reduce(Extent.joined, self.map(_extent_of_block, None), Extent(0, 0))

    @functools.cached_property
    def whole(self) -> Block:
        source, rows = self._source, slice(0, self.shape[0])
        is_array = isinstance(source, np.ndarray)
        if is_array and source.dtype == self.block_type and source.flags.c_contiguous:
            return self._convert.block(rows, source, self.threads)
        values = np.empty(self.shape, self.block_type)
        for part in self.slices():
            self._convert(source[part, :], values[part])
        return Block(rows, values, finite_extent(values, range(len(values)), self.threads))

    def points(self) -> Points:
        scale = scale_for(self.whole.extent.largest, in_float=self.in_float)
        return Points(self.whole.values, scale, unit=False, in_float=self.in_float)

    @functools.cached_property
    def compressed(self) -> Any:
        """Sparse X in checked and sorted rows of floats, which share what they can with it."""
        sparse, source = import_extra("scipy.sparse", "scipy"), self._source
        if source.format != "csr" and hasattr(source, "check_format"):
            copy.copy(source).check_format(full_check=True)  # since a conversion trusts the indices
        rows = copy.copy(source) if source.format == "csr" else source.tocsr()
        rows.check_format(full_check=True)
        dtype = np.float32 if np.can_cast(self.given, np.float32) else np.float64
        values = np.require(rows.data, dtype, ["C", "A"])
        rows = sparse.csr_array((values, rows.indices, rows.indptr), self.shape)
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        if not math.isfinite(extent_of(rows.data, self.threads).largest):
            entry = np.isfinite(rows.data).argmin()
            raise not_finite(rows.data[entry], np.searchsorted(rows.indptr, entry, "right") - 1)
        return rows

    def sparse_rows(self, rows: Array) -> Any:
        """Of the type that was given, and an array or a matrix as that was."""
        sparse = import_extra("scipy.sparse", "scipy")
        kind = sparse.csr_matrix if isinstance(self._source, sparse.spmatrix) else sparse.csr_array
        return kind(self.compressed[rows], dtype=self.given)

    def map(
        self, function: Callable[..., _Result], codes: Array | None, *shared: Any
    ) -> Iterator[_Result]:
        """function(block, its codes, threads, *shared) for each block in order, where it lies."""

        def own(rows: slice) -> Array | None:
            return None if codes is None else codes[rows]

        if not self.is_stored and not self.is_sparse:
            yield function(self.whole, codes, self.threads, *shared)
            return
        apply = functools.partial(_apply, function, self._convert)
        if not is_instance(self._source, "dask.array", "Array"):
            for rows in self.slices():
                yield apply(rows, self._read(rows), own(rows), self.threads, shared)
            return
        dask, array = import_extra("dask", "dask"), self._source.rechunk({1: -1})
        ends = np.cumsum(array.chunks[0], dtype=np.int64).tolist()
        once = dask.delayed(shared, traverse=False)
        tasks = [
            dask.delayed(apply)(rows, chunk, own(rows), 1, once)
            for rows, chunk in zip(
                map(slice, [0, *ends[:-1]], ends), array.to_delayed().ravel(), strict=True
            )
            if rows.start < rows.stop
        ]
        for start in range(0, len(tasks), _CHUNKS_AT_ONCE):
            yield from dask.compute(*tasks[start : start + _CHUNKS_AT_ONCE])

    def _read(self, rows: slice | Array) -> Any:
        return self.compressed[rows].toarray() if self.is_sparse else self._source[rows, :]

    def take(self, rows: Array, columns: Array | None = None) -> Array:
        """These rows as a dense array. In a store they must ascend. No other row is converted."""
        if "whole" in vars(self):  # all were converted already
            return self.whole.values[rows if columns is None else np.ix_(rows, columns)]
        width = self.shape[1] if columns is None else len(columns)
        values = np.empty((len(rows), width), self.block_type)
        for part in self._parts_of(rows):
            some = rows[part]
            if self._picks_rows:
                read = self._read(some)
            else:
                read = self._read(slice(some[0], some[-1] + 1))[some - some[0]]
            read = self._convert(read)
            finite_extent(read, some, self.threads)
            values[part] = read if columns is None else read[:, columns]
        return values

    def _parts_of(self, rows: Array) -> list[slice]:
        """Each is small enough to read at once."""
        if self._picks_rows:
            step = self._rows_per_block
            return [slice(start, start + step) for start in range(0, len(rows), step)]
        starts = [0, *(part.stop for part in self.slices())]
        ends = np.unique(np.searchsorted(rows, starts)).tolist()
        return list(map(slice, ends, ends[1:]))

    def require_finite(self) -> None:
        """Of the whole, unless that takes more than a look at it."""
        source = self._source
        is_readable = type(source) is np.ndarray and source.dtype == self.block_type
        if is_readable and source.flags.forc and source.flags.aligned:
            finite_extent(source, range(len(source)), self.threads)

    def subset(self, rows: Array, *, is_square: bool) -> Matrix:
        """The points at these rows, which ascend, in memory. A square X loses columns too."""
        if self.is_sparse:
            part = self.sparse_rows(rows)
            return Matrix(part[:, rows] if is_square else part, self.threads)
        found = Matrix(self.take(rows, rows if is_square else None), self.threads)
        found._rounded_before = self._rounded_before
        if self._rounded_before is None:
            found._rounded_before = _rounded(self.given, found.extent.largest)
        return found

    def slices(self) -> Iterator[slice]:
        step = self._rows_per_block
        chunk = (chunk_shape(self._source) or (1,))[0]
        if chunk <= 8 * step:  # none is then read twice
            step = chunk * max(1, step // chunk)
        size = self.shape[0]
        return (slice(start, min(start + step, size)) for start in range(0, size, step))


def _may_round(values: Array) -> bool:
    if not is_wide(values.dtype):
        return False
    return values.dtype.kind == "f" or bool(np.abs(values, dtype=float).max() > EXACT_INTEGERS / 2)


def _rounded(dtype: np.dtype[Any], largest: float) -> float:
    is_exact = not is_wide(dtype) or (dtype.kind != "f" and largest <= EXACT_INTEGERS)
    return 0 if is_exact else float(largest)


def _extent_of_block(block: Block, _: None, __: int) -> Extent:
    return block.extent


def _apply(
    function: Callable[..., _Result],
    convert: _Conversion,
    rows: slice,
    values: Any,
    codes: Array | None,
    threads: int,
    shared: tuple[Any, ...],
) -> _Result:
    return function(convert.block(rows, values, threads), codes, threads, *shared)
