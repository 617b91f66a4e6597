"""Counting points that are in memory. The core counts keys, and knows nothing of the options."""

from __future__ import annotations

import numpy as np

from .. import _core
from .._base.options import Options
from .._base.types import Array
from .._labels.align import Aligned
from .._labels.arrays import encode_array
from .._labels.columns import EncodedColumn
from .._labels.encoded import Encoded
from .._table.labelled import LabelledTable
from .rules import apply_rules, count_keys, require_points

_NO_LABELS = np.zeros(0)


def count_in_memory(points: Aligned, options: Options, *, labelled: bool = True) -> LabelledTable:
    (true, pred), rules = (column.labels for column in points.columns), options.rules
    core = count_keys(true.keys, pred.keys, points.weights, options.threads)
    table = LabelledTable(core, _NO_LABELS, _NO_LABELS, rules, core.total, true.keys.size > 0)
    if not rules.ignore and rules.noise is None:
        if (
            not labelled
            and _is_clean(true, core.row_labels)
            and _is_clean(pred, core.column_labels)
        ):
            return table
        if true.keys_are_labels and pred.keys_are_labels:  # which the core gives in order
            return table._replace(
                true_labels=true.decode(core.row_labels),
                pred_labels=pred.decode(core.column_labels),
            )
    return apply_rules(table, points, options.threads, ordered=labelled)


def with_noise(core: _core.Table, true: Array, pred: Array, options: Options) -> _core.Table:
    """From the table of plain integers, for scores alone. The usual case needs no labels."""
    rules = options.rules
    if type(rules.noise) is int and rules.noise_as == "singletons" and pred.dtype.kind == "i":
        labels = core.column_labels
        column = labels.searchsorted(rules.noise) if abs(rules.noise) < 2**53 else len(labels)
        if column < len(labels) and labels[column] == rules.noise:
            rows, columns = np.arange(core.n_rows, dtype="i4"), np.arange(len(labels), dtype="i4")
            columns[column] = _core.SINGLETONS
            return _core.regroup([(core, rows, columns)], options.threads)
    table = LabelledTable(core, _NO_LABELS, _NO_LABELS, rules, core.total, len(true) > 0)
    sides = (
        EncodedColumn("labels_true", encode_array(true, "")),
        EncodedColumn("labels_pred", encode_array(pred, "")),
    )
    table = apply_rules(table, Aligned(sides), options.threads, ordered=False)
    require_points(table)
    return table.core


def _is_clean(encoded: Encoded, counted_keys: Array) -> bool:
    missing = encoded.missing_key
    return encoded.is_plain and (missing is None or missing not in counted_keys)
