"""`ignore`, `noise` and `missing`. They decide the fate of each label, and so act alike on the rows
and columns of a counted table, and on points for the callers that need those."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import _core
from .._base.options import Options, Rules
from .._base.types import Array
from .._base.wording import option
from .._labels.align import Aligned
from .._labels.checks import check_floats, missing_error, warn_of_mistyped
from .._labels.columns import EncodedColumn
from .._labels.distinct import decode_keys, in_order, is_among, python_labels
from .._labels.numeric import bad_weight_error
from .._table.labelled import LabelledTable, cell_rows, keeps_places

# A run is compared with other runs, and so is a truth and a prediction at once.
Role = Literal["truth", "prediction", "run", "group"]


class Resolved(NamedTuple):
    labels: Array  # those that stay, ascending
    codes: Array  # flat: each point's place among them, DROPPED or SINGLETONS
    total: int | float  # the weight of the points that are not DROPPED


def resolve(
    column: EncodedColumn, role: Role, options: Options, weights: Array | None = None
) -> Resolved:
    """Each point's class or cluster. One of weight 0 may be DROPPED, whatever its label."""
    keys = column.labels.keys
    sizes = count_sizes(keys, weights, options.threads)
    labels, targets = resolve_keys(column, sizes.row_labels, role, options.rules, ordered=True)
    rows = _core.locate(keys, sizes.row_labels, options.threads)
    codes = rows if keeps_places(targets) else np.append(targets, np.int32(_core.DROPPED))[rows]
    if weights is None or isinstance(sizes.total, int):
        return Resolved(labels, codes, int(sizes.row_sums[targets != _core.DROPPED].sum()))
    kept = np.where(codes == _core.DROPPED, 0, weights.reshape(-1))  # which may all be whole
    return Resolved(labels, codes, count_sizes(codes, kept, options.threads).total)


def rows_by_group(groups: Resolved, name: str) -> tuple[list[Any], list[Array]]:
    """The labels of the groups, and the points of each in ascending order."""
    if not (count := len(groups.labels)):
        raise ValueError(f"{name} gives no point a group.")
    # NumPy sorts 16-bit integers in linear time.
    codes = groups.codes.astype(np.int16 if count < 2**15 else np.int32)
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(count, dtype=codes.dtype))
    return python_labels(groups.labels), np.split(order, starts)[1:]


def count_sizes(keys: Array, weights: Array | None, threads: int) -> _core.Table:
    """A table with a row for each key, and one column."""
    return count_keys(keys, np.broadcast_to(np.int8(0), keys.shape), weights, threads)


def count_keys(true: Array, pred: Array, weights: Array | None, threads: int) -> _core.Table:
    arrays = true, pred, weights
    if true.ndim > 1:
        # Any order of the points will do, so walk an image in the order of its memory.
        axes = np.argsort([-abs(stride) for stride in true.strides], kind="stable").tolist()
        # If the other side has another order, the core reads the last two axes in strips.
        closest = min(
            axes[::-1], key=lambda x: abs(pred.strides[x]) if pred.shape[x] > 1 else np.inf
        )
        if closest != axes[-1]:
            axes.insert(-1, axes.pop(axes.index(closest)))
        true, pred = true.transpose(axes), pred.transpose(axes)
        arrays = true, pred, None if weights is None else weights.transpose(axes)
    try:
        return _core.count(*arrays, threads)
    except _core.BadWeightError:
        assert weights is not None
        raise bad_weight_error(weights, option("sample_weight")) from None


def apply_rules(
    table: LabelledTable, points: Aligned, threads: int, *, ordered: bool
) -> LabelledTable:
    """`table` has the keys of the points for labels. The result has their own."""
    core, rules, (truth, prediction) = table.core, table.rules, points.columns
    true, rows = resolve_keys(truth, core.row_labels, "truth", rules, ordered=ordered)
    pred, columns = resolve_keys(
        prediction, core.column_labels, "prediction", rules, ordered=ordered
    )
    if not (keeps_places(rows) and keeps_places(columns)):
        if isinstance(core.total, float):
            core, rows, columns = _whole_if_possible(core, rows, columns, points, threads)
        core = _core.regroup([(core, rows, columns)], threads)
        true, pred = true[core.row_labels], pred[core.column_labels]
    return table._replace(core=core, true_labels=true, pred_labels=pred)


def _whole_if_possible(
    core: _core.Table, rows: Array, columns: Array, points: Aligned, threads: int
) -> tuple[_core.Table, Array, Array]:
    """Count again without the points that are left out, if only those have fractional weights."""
    is_kept = (rows[cell_rows(core)] != _core.DROPPED) & (columns[core.columns] != _core.DROPPED)
    if points.weights is None or is_kept.all() or (core.counts[is_kept] % 1).any():
        return core, rows, columns
    true, pred = (column.labels.keys for column in points.columns)
    is_dropped = _core.locate(true, core.row_labels[rows == _core.DROPPED], threads) >= 0
    is_dropped |= _core.locate(pred, core.column_labels[columns == _core.DROPPED], threads) >= 0
    weights = np.where(is_dropped.reshape(true.shape), 0, points.weights)
    again = _core.count(true, pred, weights, threads)
    return (
        again,
        rows[_core.locate(again.row_labels, core.row_labels, threads)],
        columns[_core.locate(again.column_labels, core.column_labels, threads)],
    )


def resolve_keys(
    side: EncodedColumn, keys: Array, role: Role, rules: Rules, *, ordered: bool
) -> tuple[Array, Array]:
    """The labels that stay, and for each key its place among them, DROPPED or SINGLETONS."""
    as_noise = _core.SINGLETONS if rules.noise_as == "singletons" else _core.DROPPED
    has_noise = role in ("prediction", "run")
    labels, present = decode_keys(side.labels, keys)
    targets = np.empty(len(keys), np.int32)
    if not present.all():
        if rules.missing == "raise":
            raise missing_error(side)
        targets[~present] = as_noise if has_noise and rules.missing == "noise" else _core.DROPPED
    named: list[tuple[str, Collection[Any], int]] = [
        ("ignore", rules.ignore if role in ("truth", "run") else (), _core.DROPPED),
        ("noise", {rules.noise} - {None} if has_noise else (), as_noise),
    ]
    for name, values, target in (rule for rule in named if rule[1]):
        kept = ~is_among(labels, values)
        if np.count_nonzero(~kept) < len(values):
            warn_of_mistyped(name, values, side, labels)
        targets[present] = target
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
    if table.had_points and not table.core.total:
        raise no_points_error(table.rules)


def no_points_error(rules: Rules) -> ValueError:
    causes = ["has weight 0"]
    if rules.ignore:
        causes.append("is ignored")
    if rules.noise is not None and rules.noise_as == "drop":
        causes.append("is dropped as noise")
    if rules.missing != "raise":
        causes.append("has a missing label")
    return ValueError(
        f"No points are left to score: every point {' or '.join(causes)}. Check "
        f"{', '.join(map(option, ('sample_weight', 'ignore', 'noise')))} and {option('missing')}."
    )
