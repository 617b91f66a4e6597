"""A table from the user's own matrix of counts."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._scoring.count import count
from .._scoring.errors import InvalidParameterError
from .._scoring.labels import Labels, from_array
from .._scoring.options import DEFAULTS
from .._scoring.table import Table
from .._scoring.types import Array
from .._support.libraries import is_instance
from .containers import from_container
from .numeric import as_weights


def table_from_counts(counts: Any, name: str) -> Table:
    """Rows and columns are labelled by position, or by a DataFrame's index and columns."""
    is_frame = is_instance(counts, "pandas", "DataFrame")
    if hasattr(counts, "tocoo"):
        _require_matrix(counts.shape, name)
        rows, columns, values = _sparse_cells(counts, name)
    else:
        matrix = as_weights(counts.to_numpy() if is_frame else counts, name)
        _require_matrix(matrix.shape, name)
        rows, columns = np.nonzero(matrix)
        values = matrix[rows, columns]
    is_valid = np.isfinite(values) & (values >= 0)
    if not is_valid.all():
        bad = np.argmin(is_valid)
        raise ValueError(
            f"{name} must be finite and not negative, but holds {values[bad]} in row {rows[bad]}, "
            f"column {columns[bad]}."
        )
    true = _labelled(rows, counts.index if is_frame else None, name)
    pred = _labelled(columns, counts.columns if is_frame else None, name)
    return count(true, pred, values, DEFAULTS)


def core_from_counts(counts: Any, name: str) -> _core.Table:
    """As scikit-learn reads a matrix: by position, whatever its container calls the rows."""
    is_frame = is_instance(counts, "pandas", "DataFrame")
    return table_from_counts(counts.to_numpy() if is_frame else counts, name).core


def _require_matrix(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2:
        raise InvalidParameterError(f"{name} must be a 2D table of counts: shape is {shape}.")


def _sparse_cells(matrix: Any, name: str) -> tuple[Array, Array, Array]:
    if hasattr(matrix, "check_format"):
        # SciPy's conversions trust the index arrays. Its check may change them, hence the copy.
        matrix = matrix.copy()
        matrix.check_format(full_check=True)
        if np.any(np.diff(matrix.indptr) < 0):
            raise ValueError(f"{name} is a malformed sparse matrix: its index pointer decreases.")
    cells = matrix.tocoo()
    return cells.row.astype(np.int64), cells.col.astype(np.int64), as_weights(cells.data, name)


def _labelled(positions: Array, index: Any, name: str) -> Labels:
    if index is None:
        return from_array(positions, name)
    if index.nlevels == 1 and index.hasnans:
        raise ValueError(f"{name} has a missing value among its row or column labels.")
    return from_container(index, name).take(positions)
