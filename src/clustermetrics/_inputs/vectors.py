"""X in any container, as something with rows and columns that can be sliced."""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._scoring.values import object_array
from .._support.libraries import chunk_shape, import_extra, is_instance
from .containers import columns_of
from .foreign import on_host
from .numeric import as_numbers

EXACT_INTEGERS = 2**53  # in float64
# With fewer rows, taking a frame's columns one by one would cost more than scoring them.
_SHORT_FRAME = 2**15


class Frame:
    """Columns of unlike types, which are put side by side only a few rows at a time."""

    def __init__(self, columns: Sequence[Array]) -> None:
        self.columns = columns
        self.shape = (len(columns[0]), len(columns))
        self.dtype = np.result_type(*{column.dtype for column in columns})

    def __getitem__(self, block: tuple[slice | Array, slice]) -> Array:
        return np.stack([column[block[0]] for column in self.columns], dtype=self.dtype).T


def matrix_of(X: Any, name: str, *, first_row: int = 0) -> Any:
    """An array, a sparse matrix, a `Frame`, or a store that reads what is sliced.

    Messages count the rows from `first_row`.
    """
    X = on_host(X, name)
    if is_instance(X, "anndata", "AnnData"):
        raise InvalidParameterError(
            f"{name} is a whole AnnData. Pass its .X, or an embedding such as .obsm['X_pca']."
        )
    if hasattr(X, "to_memory") and hasattr(X, "format"):  # a sparse matrix of a backed AnnData
        return X.to_memory()
    if is_instance(X, "xarray", "DataArray") and X.chunks:
        X = X.data
    if is_instance(X, "dask.array", "Array"):
        from .dask_order import with_known_shape

        is_sparse = hasattr(X._meta, "tocsr") and not isinstance(X._meta, np.ndarray)
        return _gather_sparse(X) if is_sparse else with_known_shape(X)
    if (array := _as_one_array(X)) is not None:
        return array
    columns = columns_of(X)
    if columns is not None and len(columns) > 1:
        return Frame([as_numbers(column, name) for column in columns])
    if columns:
        vectors = _stack_vectors(columns[0], name, first_row)
        return as_numbers(columns[0], name).reshape(-1, 1) if vectors is None else vectors
    if isinstance(X, np.ndarray) and X.dtype.kind not in "OU" and not hasattr(X, "mask"):
        return X if isinstance(X, np.memmap) else np.asarray(X)
    if isinstance(X, Frame) or hasattr(X, "tocsr") or chunk_shape(X):
        return X
    vectors = _stack_vectors(X, name, first_row)
    return _with_exact_integers(X, as_numbers(X, name)) if vectors is None else vectors


def _as_one_array(frame: Any) -> Array | None:
    """A short data frame of plain numbers, unless their common type may have rounded some."""
    if is_instance(frame, "pandas", "DataFrame"):
        types = set(frame.dtypes)
    elif is_instance(frame, "polars", "DataFrame"):
        types = set(map(type, frame.dtypes))  # its types themselves are slow to compare
    elif is_instance(frame, "pyarrow", "Table", "RecordBatch"):
        types = set(frame.schema.types)
    else:
        return None
    is_plain = all(re.fullmatch(r"(?i)u?int\d+|float(32|64)?|double|bool", str(x)) for x in types)
    if not (types and is_plain) or not 0 < len(frame) < _SHORT_FRAME:
        return None
    are_numpy = all(isinstance(x, np.dtype) for x in types)
    array: Array = frame.to_numpy(np.result_type(*types)) if are_numpy else np.asarray(frame)
    if array.dtype.kind not in "biuf":
        return None
    may_be_rounded = len(types) > 1 and max(array.max(), -float(array.min())) >= EXACT_INTEGERS
    return None if may_be_rounded else array


def _with_exact_integers(given: Any, numbers: Array) -> Array | Frame:
    """Large integers in lists or as objects keep their digits, in columns of their own."""
    were_objects = str(getattr(given, "dtype", "object")) == "object"
    if not (were_objects and numbers.ndim == 2 and numbers.dtype == np.float64):
        return numbers
    is_large = np.fmax.reduce(numbers, initial=0) > EXACT_INTEGERS
    is_large |= np.fmin.reduce(numbers, initial=0) < -EXACT_INTEGERS
    if not is_large.any():
        return numbers
    columns, objects = list(numbers.T), np.array(given, object)
    for place in np.flatnonzero(is_large):
        if all(isinstance(x, int | np.integer) for x in objects[:, place]):
            column = np.array(objects[:, place].tolist())
            is_native = column.dtype.kind in "iu"
            columns[place] = column if is_native else objects[:, place].astype(np.longdouble)
    return Frame(columns)


def _gather_sparse(array: Any) -> Any:
    """Dask cannot join chunks of SciPy's in every version."""
    dask, sparse = import_extra("dask", "dask"), import_extra("scipy.sparse", "scipy")
    (chunks,) = dask.compute(array.to_delayed().tolist())
    return sparse.bmat(chunks, format="csr")


def _stack_vectors(column: Any, name: str, first_row: int) -> Array | None:
    """The matrix of a column with a vector in each row, or None for anything else."""
    if is_instance(column, "pandas", "Series") and hasattr(column.array, "__arrow_array__"):
        column = column.array.__arrow_array__() if "pyarrow" in str(column.dtype) else column
    if is_instance(column, "polars", "Series") and column.dtype.is_nested():
        has_pyarrow = importlib.util.find_spec("pyarrow") is not None
        column = column.to_arrow() if has_pyarrow else object_array(column.to_list())
    if is_instance(column, "pyarrow", "Array", "ChunkedArray"):
        if hasattr(column.type, "storage_type"):  # such as a tensor of fixed shape
            column = column.cast(column.type.storage_type)
        if str(column.type).startswith("struct"):
            raise InvalidParameterError(
                f"{name} holds records, and not vectors. If they are Spark's, save them through "
                "pyspark.ml.functions.vector_to_array."
            )
        if "list" in str(column.type).partition("<")[0]:
            return _stack_arrow_lists(column, name, first_row)
    if isinstance(column, Sequence) or not hasattr(column, "__array__"):
        return None
    cells = np.asarray(column)
    if cells.ndim != 1 or cells.dtype.kind not in "OU":
        return None
    rows = [
        _vector_in(cell, f"{name} in row {number:,}")
        for number, cell in enumerate(cells, first_row)
    ]
    if all(row is None for row in rows):
        return None
    _require_equal_lengths(np.array([-1 if x is None else len(x) for x in rows]), name, first_row)
    return np.stack(cast(list[Array], rows))


def _stack_arrow_lists(column: Any, name: str, first_row: int) -> Array:
    compute = import_extra("pyarrow.compute", "files")
    lengths = np.asarray(compute.list_value_length(column).fill_null(-1))
    _require_equal_lengths(lengths, name, first_row)
    return as_numbers(compute.list_flatten(column), name).reshape(
        len(lengths), lengths.max(initial=0)
    )


def _vector_in(cell: Any, where: str) -> Array | None:
    """Text is read as Python, NumPy, JSON or PostgreSQL write a vector."""
    if isinstance(cell, str) and re.search(r"[\[({,;]|\d\s+\S", cell):
        numbers = re.sub(r"np\.\w+|[][(){},;]", " ", cell).split()
        if "..." in numbers:
            raise ValueError(f"The vector of {where} was cut short with '...' when it was written.")
        try:
            return np.array(numbers, np.float64)
        except ValueError as error:
            raise ValueError(f"The vector of {where} must hold plain numbers: {error}.") from None
    if isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0:
        return as_numbers(cell, where).reshape(-1)
    return None


def _require_equal_lengths(lengths: Array, name: str, first_row: int) -> None:
    """A row with no vector has the length -1."""
    if (lengths < 0).any():
        raise ValueError(
            f"{name} has no vector in row {lengths.argmin() + first_row:,}, counted from "
            f"{first_row}. Fill it in, or leave out the row."
        )
    if (lengths != lengths[:1]).any():
        row = int(np.argmax(lengths != lengths[0]))
        raise ValueError(
            f"{name} has a vector of length {lengths[row]:,} in row {row + first_row:,}, counted "
            f"from {first_row}, but the first has length {lengths[0]:,}."
        )
