"""From two sides to their table.

The core counts keys and knows nothing of the options, which then act on its rows and columns.
"""

from __future__ import annotations

from typing import NamedTuple, cast

import numpy as np

from .. import _core
from .checks import bad_weight_error, check_floats, may_hold_floats, require_points
from .fates import Role, fates_of
from .labels import Labels, from_array
from .options import Options
from .table import Table, cell_rows, keeps_places
from .types import Array

_NO_LABELS = np.zeros(0, np.int64)


def count(
    true: Labels, pred: Labels, weights: Array | None, options: Options, *, labelled: bool = True
) -> Table:
    """Scores depend neither on the labels nor on their order, and so can spare `labelled`.

    The table may be empty, since it may be one part of many. `check_table` is for the whole.
    """
    core = count_keys(true.keys, pred.keys, weights, options.threads)
    table = Table(core, _NO_LABELS, _NO_LABELS, options, core.total, true.keys.size)
    if not options.ignore and options.noise is None:
        is_enough = not labelled and _is_clean(true, core.row_labels)
        if is_enough and _is_clean(pred, core.column_labels):
            return table
        if true.keys_are_labels and pred.keys_are_labels:  # which the core gives in order
            classes, clusters = true.decode(core.row_labels), pred.decode(core.column_labels)
            return table._replace(true_labels=classes, pred_labels=clusters)
    return _apply_options(table, true, pred, weights, ordered=labelled)


def count_integers(true: object, pred: object, options: Options) -> _core.Table | None:
    """A short cut for scores of two plain arrays of integers, or else None.

    On a thousand points, making `Labels` would take longer than the count.
    """
    core = None if options.ignore else _core.count_if_plain(true, pred, options.threads)
    if core is None or options.noise is None:
        return core
    true, pred = cast(Array, true), cast(Array, pred)
    noise, clusters = options.noise, core.column_labels
    is_usual = type(noise) is int and options.noise_as == "singletons" and pred.dtype.kind == "i"
    if is_usual and abs(cast(int, noise)) < 2**53:
        column = clusters.searchsorted(cast(int, noise))
        if column < len(clusters) and clusters[column] == noise:
            rows, columns = np.arange(core.n_rows, dtype="i4"), np.arange(len(clusters), dtype="i4")
            columns[column] = _core.SINGLETONS
            return _core.regroup([(core, rows, columns)], options.threads)
    table = Table(core, _NO_LABELS, _NO_LABELS, options, core.total, len(true))
    sides = from_array(true, "labels_true"), from_array(pred, "labels_pred")
    core = _apply_options(table, *sides, None, ordered=False).core
    require_points(core.total, len(true), options)
    return core


def count_keys(true: Array, pred: Array, weights: Array | None, threads: int) -> _core.Table:
    try:
        if true.ndim == 1:
            return _core.count(true, pred, weights, threads)
        axes = _memory_order(true, pred)
        turned = None if weights is None else weights.transpose(axes)
        return _core.count(true.transpose(axes), pred.transpose(axes), turned, threads)
    except _core.BadWeightError:
        raise bad_weight_error(np.asarray(weights)) from None


def count_sizes(keys: Array, weights: Array | None, threads: int) -> _core.Table:
    """A table with a row for each key, and one column."""
    return count_keys(keys, np.broadcast_to(np.int8(0), keys.shape), weights, threads)


def _memory_order(true: Array, pred: Array) -> list[int]:
    """Any order of the points will do, so an image is walked in the order of its memory."""
    axes = sorted(range(true.ndim), key=lambda axis: -abs(true.strides[axis]))
    # If the other side has another order, the core reads the last two axes in strips.
    closest = min(axes[::-1], key=lambda x: abs(pred.strides[x]) if pred.shape[x] > 1 else np.inf)
    if closest != axes[-1]:
        axes.insert(-1, axes.pop(axes.index(closest)))
    return axes


def _is_clean(side: Labels, keys: Array) -> bool:
    return side.is_plain and (side.missing_key is None or side.missing_key not in keys)


def _apply_options(
    table: Table, true: Labels, pred: Labels, weights: Array | None, *, ordered: bool
) -> Table:
    """`table` has the keys of the points for labels. The result has their own."""
    core, options, threads = table.core, table.options, table.options.threads
    classes, rows = fates_of(true, core.row_labels, "truth", options, ordered=ordered)
    clusters, columns = fates_of(pred, core.column_labels, "prediction", options, ordered=ordered)
    if keeps_places(rows) and keeps_places(columns):
        return table._replace(true_labels=classes, pred_labels=clusters)
    if weights is not None and _drops_the_only_fractions(core, rows, columns):
        # Only a new count can tell whether each of the points that stay has a whole weight.
        classes_out = core.row_labels[rows == _core.DROPPED]
        clusters_out = core.column_labels[columns == _core.DROPPED]
        is_dropped = _core.locate(true.keys, classes_out, threads) >= 0
        is_dropped |= _core.locate(pred.keys, clusters_out, threads) >= 0
        kept_weights = np.where(is_dropped.reshape(true.shape), 0, weights)
        core = _core.count(true.keys, pred.keys, kept_weights, threads)
        rows = rows[_core.locate(core.row_labels, table.core.row_labels, threads)]
        columns = columns[_core.locate(core.column_labels, table.core.column_labels, threads)]
    core = _core.regroup([(core, rows, columns)], threads)
    classes, clusters = classes[core.row_labels], clusters[core.column_labels]
    return table._replace(core=core, true_labels=classes, pred_labels=clusters)


def _drops_the_only_fractions(core: _core.Table, rows: Array, columns: Array) -> bool:
    if isinstance(core.total, int):
        return False
    is_kept = (rows[cell_rows(core)] != _core.DROPPED) & (columns[core.columns] != _core.DROPPED)
    return not is_kept.all() and not (core.counts[is_kept] % 1).any()


class Codes(NamedTuple):
    """One side, point by point, after the options."""

    labels: Array  # those that stay, ascending
    codes: Array  # flat: each point's place among them, DROPPED or SINGLETONS
    total: int | float  # the weight of the points that are not DROPPED


def code_points(side: Labels, role: Role, options: Options, weights: Array | None = None) -> Codes:
    """Each point's class or cluster. One of weight 0 may be DROPPED, whatever its label."""
    sizes = count_sizes(side.keys, weights, options.threads)
    labels, fates = fates_of(side, sizes.row_labels, role, options)
    if may_hold_floats(labels):
        shares = np.bincount(fates[fates >= 0], sizes.row_sums[fates >= 0]) / sizes.total
        check_floats(side.name, labels, shares * side.keys.size, options)
    rows = _core.locate(side.keys, sizes.row_labels, options.threads)
    codes = rows if keeps_places(fates) else np.append(fates, np.int32(_core.DROPPED))[rows]
    if weights is None or isinstance(sizes.total, int):
        return Codes(labels, codes, int(sizes.row_sums[fates != _core.DROPPED].sum()))
    kept = np.where(codes == _core.DROPPED, 0, weights.reshape(-1))  # which may all be whole
    return Codes(labels, codes, count_sizes(codes, kept, options.threads).total)
