"""A table as plain arrays and values: what a pickle and a file both hold."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._scoring.options import check_options
from .._scoring.table import Table, cell_rows, core_from_cells, keeps_places
from .._scoring.types import Array
from .._scoring.values import missing_mask, unique
from .._support.migrations import check_version

FORMAT_VERSION = 1


def state_of(table: Table) -> dict[str, Any]:
    core = table.core
    return {
        "version": FORMAT_VERSION,
        "options": table.options.rules | {"ignore": sorted(table.options.ignore, key=repr)},
        "input_total": table.input_total,
        "true_labels": table.true_labels,
        "pred_labels": table.pred_labels,
        "rows": cell_rows(core),
        "columns": core.columns,
        "counts": core.counts,
        "singletons": core.singletons,
    }


def table_from_state(state: Mapping[str, Any]) -> Table:
    """Rebuild a table, trusting nothing. A ValueError says what is wrong with the state."""
    check_version(state["version"], FORMAT_VERSION)
    options = check_options(**state["options"])
    true_labels, pred_labels = (_labels(state[side]) for side in ("true_labels", "pred_labels"))
    rows, columns, singletons = (_vector(state, k, "i") for k in ("rows", "columns", "singletons"))
    counts = _vector(state, "counts", "if")
    _require(len(rows) == len(columns) == len(counts), "its cell arrays differ in length")
    _require(np.all(np.isfinite(counts) & (counts > 0)), "a count is not positive and finite")
    _require(len(singletons) in (0, len(true_labels)), "its singletons do not match its rows")
    _require(np.all(singletons >= 0), "a count of singletons is negative")
    for indices, labels in ((rows, true_labels), (columns, pred_labels)):
        _require(np.all((indices >= 0) & (indices < len(labels))), "a cell lies outside the table")

    _require(
        counts.dtype.kind != "f" or not len(singletons),
        "it has singletons beside fractional counts",
    )
    core = core_from_cells(rows, columns, counts, singletons, threads=0)
    _require(core.n_cells == len(counts), "a cell is listed twice")
    shape = (len(true_labels), len(pred_labels))
    _require((core.n_rows, core.n_columns) == shape, "a row or column is empty")
    input_total = state["input_total"]
    is_number = type(input_total) is int or (
        type(input_total) is float and math.isfinite(input_total)
    )
    slack = 1 if isinstance(core.total, int) else 1 - 1e-9  # real totals are rounded
    _require(
        is_number and core.total * slack <= input_total <= _core.MAX_REAL_TOTAL,
        "its input total does not fit its counts",
    )

    # Labels without a natural order are sorted by rules that belong to the reading release.
    true_labels, row_places = unique(true_labels)
    pred_labels, column_places = unique(pred_labels)
    _require((len(true_labels), len(pred_labels)) == shape, "a label is listed twice")
    if not (keeps_places(row_places) and keeps_places(column_places)):
        core = _core.regroup([(core, row_places, column_places)], 0)
    return Table(core, true_labels, pred_labels, options, input_total, math.ceil(input_total))


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _vector(state: Mapping[str, Any], name: str, kinds: str) -> Array:
    array: Array = state[name]
    is_vector = isinstance(array, np.ndarray) and array.ndim == 1
    _require(
        is_vector and (not len(array) or (array.dtype.kind in kinds and array.itemsize in (4, 8))),
        f"{name} is not a vector of the right type",
    )
    return array if len(array) else np.zeros(0, np.int64)


def _labels(labels: Array) -> Array:
    is_vector = isinstance(labels, np.ndarray) and labels.ndim == 1
    _require(
        is_vector and labels.dtype.kind in "biufSUMmO" and labels.itemsize > 0,
        "its labels are not a vector of labels",
    )
    _require(not missing_mask(labels).any(), "a label is missing")
    return labels.astype(labels.dtype.newbyteorder("="))
