"""A table in the containers of other libraries. Each noise singleton gets its own column here."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._scoring.table import Table, cell_rows, table_shape
from .._scoring.types import Array
from .._scoring.values import concatenate, narrowest_array
from .._support.libraries import import_extra

# 2 GiB of counts, or 16,384 clusters a side.
MAX_DENSE_CELLS = 2**28
MAX_LISTED_SINGLETONS = 2**28


def _singleton_count(core: _core.Table) -> int:
    if core.singleton_total > MAX_LISTED_SINGLETONS:
        raise ValueError(
            f"The table has {core.singleton_total:,} noise singletons, too many to list one by one "
            f'(the limit is {MAX_LISTED_SINGLETONS:,}). Build it with noise_as="drop".'
        )
    return int(core.singleton_total)


def labels_with_noise(table: Table) -> Array:
    """The labels of the clusters, and then the noise label once."""
    return concatenate([table.pred_labels, narrowest_array([table.options.noise])])


def all_pred_labels(table: Table) -> Array:
    core = table.core
    if not core.singleton_total:
        return table.pred_labels
    columns = np.arange(core.n_columns + _singleton_count(core))
    return labels_with_noise(table)[np.minimum(columns, core.n_columns)]


def all_pred_sizes(core: _core.Table) -> Array:
    singletons = _singleton_count(core)
    if not singletons:
        return core.column_sums
    return np.pad(core.column_sums, (0, singletons), constant_values=1)


def all_cells(core: _core.Table) -> tuple[Array, Array, Array]:
    """The row, column and count of each cell, in row order."""
    rows, singletons = cell_rows(core), _singleton_count(core)
    if not singletons:
        return rows, core.columns, core.counts
    places = np.repeat(core.row_start[1:], core.singletons)
    new_columns = core.n_columns + np.arange(singletons, dtype=np.int64)
    return (
        np.insert(rows, places, np.repeat(np.arange(core.n_rows), core.singletons)),
        np.insert(core.columns.astype(np.int64), places, new_columns),
        np.insert(core.counts, places, 1),
    )


def to_numpy(core: _core.Table, instead: str = "to_scipy()") -> Array:
    n_rows, n_columns = table_shape(core)
    if n_rows * n_columns > MAX_DENSE_CELLS:
        raise ValueError(
            f"A dense table of {n_rows:,} x {n_columns:,} cells is above the limit of "
            f"{MAX_DENSE_CELLS:,}. Use {instead} for a sparse one."
        )
    rows, columns, counts = all_cells(core)
    dense = np.zeros((n_rows, n_columns), counts.dtype)
    dense[rows, columns] = counts
    return dense


def to_scipy(core: _core.Table) -> Any:
    sparse = import_extra("scipy.sparse", "scipy")
    rows, columns, counts = all_cells(core)
    return sparse.csr_array((counts, (rows, columns)), shape=table_shape(core))


def to_pandas(table: Table) -> Any:
    pandas = import_extra("pandas", "pandas")
    rows, columns, counts = all_cells(table.core)
    true, pred = table.true_labels[rows], all_pred_labels(table)[columns]
    return pandas.DataFrame({"true": true, "pred": pred, "count": counts})
