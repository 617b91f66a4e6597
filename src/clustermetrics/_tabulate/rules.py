"""`ignore`, `noise` and `missing`, which act on the rows and columns of a counted table."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.types import Array
from .._base.wording import option
from .._labels.checks import check_floats, missing_error, warn_of_mistyped
from .._labels.distinct import decode_keys, in_order, is_among
from .._labels.points import Points
from .._labels.sides import Side
from .._table.labelled import LabelledTable, cell_rows, keeps_places


class _Rule(NamedTuple):
    """What becomes of the labels of one side: each is DROPPED, or its points become SINGLETONS."""

    option: str
    named: Collection[Any]
    for_named: int
    for_missing: int | None  # None refuses them


def apply_rules(
    table: LabelledTable, points: Points, threads: int, *, ordered: bool
) -> LabelledTable:
    """`table` has the keys of the points for labels. The result has their own."""
    core, rules = table.core, table.rules
    as_noise = _core.SINGLETONS if rules.noise_as == "singletons" else _core.DROPPED
    missing_true = None if rules.missing == "raise" else _core.DROPPED
    missing_pred = as_noise if rules.missing == "noise" else missing_true
    for_rows = _Rule("ignore", rules.ignore, _core.DROPPED, missing_true)
    for_columns = _Rule("noise", {rules.noise} - {None}, as_noise, missing_pred)
    true, rows = _targets(points.true, core.row_labels, for_rows, ordered=ordered)
    pred, columns = _targets(points.pred, core.column_labels, for_columns, ordered=ordered)
    if not (keeps_places(rows) and keeps_places(columns)):
        if isinstance(core.total, float):
            core, rows, columns = _whole_if_possible(core, rows, columns, points, threads)
        core = _core.regroup([(core, rows, columns)], threads)
        true, pred = true[core.row_labels], pred[core.column_labels]
    return table._replace(core=core, true_labels=true, pred_labels=pred)


def _whole_if_possible(
    core: _core.Table, rows: Array, columns: Array, points: Points, threads: int
) -> tuple[_core.Table, Array, Array]:
    """Count again without the points that are left out, if only those have fractional weights."""
    is_kept = (rows[cell_rows(core)] != _core.DROPPED) & (columns[core.columns] != _core.DROPPED)
    if points.weights is None or is_kept.all() or (core.counts[is_kept] % 1).any():
        return core, rows, columns
    true, pred = points.true.labels.keys, points.pred.labels.keys
    is_dropped = _core.locate(true, core.row_labels[rows == _core.DROPPED], threads) >= 0
    is_dropped |= _core.locate(pred, core.column_labels[columns == _core.DROPPED], threads) >= 0
    weights = np.where(is_dropped.reshape(true.shape), 0, points.weights)
    again = _core.count(true, pred, weights, threads)
    return (
        again,
        rows[_core.locate(again.row_labels, core.row_labels, threads)],
        columns[_core.locate(again.column_labels, core.column_labels, threads)],
    )


def _targets(side: Side, keys: Array, rule: _Rule, *, ordered: bool) -> tuple[Array, Array]:
    """The labels that stay, and for each key its place among them, DROPPED or SINGLETONS."""
    labels, present = decode_keys(side.labels, keys)
    targets = np.empty(len(keys), np.int32)
    if not present.all():
        if rule.for_missing is None:
            raise missing_error(side)
        targets[~present] = rule.for_missing
    if rule.named:
        kept = ~is_among(labels, rule.named)
        if np.count_nonzero(~kept) < len(rule.named):
            warn_of_mistyped(rule.option, rule.named, side, labels)
        targets[present] = rule.for_named
        present[present] = kept
        labels = labels[kept]
    if not side.labels.is_plain:
        check_floats(side.name, labels)
    if ordered or not side.labels.is_plain:
        labels, targets[present] = in_order(side.labels, labels)
    else:
        targets[present] = np.arange(len(labels))
    return labels, targets


def require_points(table: LabelledTable) -> None:
    """Refuse a table that the options emptied, whose scores would look perfect."""
    if table.core.total or not table.had_points:
        return
    causes, rules = ["has weight 0"], table.rules
    if rules.ignore:
        causes.append("is ignored")
    if rules.noise is not None and rules.noise_as == "drop":
        causes.append("is dropped as noise")
    if rules.missing != "raise":
        causes.append("has a missing label")
    raise ValueError(
        f"No points are left to score: every point {' or '.join(causes)}. Check "
        f"{', '.join(map(option, ('sample_weight', 'ignore', 'noise')))} and {option('missing')}."
    )
