"""From points to a table. The core counts keys; the options then act on rows and columns."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.errors import plural, warn
from .._base.options import Rules
from .._base.types import Array
from .._labels.distinct import decode_keys, is_among, unify
from .._labels.encoded import Encoded
from .._labels.points import Points, bad_weight_error
from .._table.labelled import LabelledTable, keeps_places


class _Axis(NamedTuple):
    labels: Array
    targets: Array  # for each counted key: a place in `labels`, DROPPED or SINGLETONS


def count_labelled(points: Points, rules: Rules, threads: int) -> LabelledTable:
    """The table with its labels in order. It may be empty."""
    core, true, pred = _count_keys(points, threads), points.true, points.pred
    if true.keys_are_labels and pred.keys_are_labels and not rules.ignore and rules.noise is None:
        labels = true.decode(core.row_labels), pred.decode(core.column_labels)  # these ascend
        return LabelledTable(core, *labels, rules, core.total)
    return _apply_rules(core, points, rules, threads, ordered=True)


def count_unlabelled(points: Points, rules: Rules, threads: int) -> _core.Table:
    """A table for scores alone, which depend neither on the labels nor on their order."""
    core = _count_keys(points, threads)
    if (
        not rules.ignore
        and rules.noise is None
        and _is_clean(points.true, core.row_labels)
        and _is_clean(points.pred, core.column_labels)
    ):
        return core
    return _apply_rules(core, points, rules, threads, ordered=False).core


def _count_keys(points: Points, threads: int) -> _core.Table:
    true, pred, weights = points.true.keys, points.pred.keys, points.weights
    if true.ndim > 1:
        # Any order of the points will do, so walk an image in the order of its memory.
        axes = np.argsort([-abs(stride) for stride in true.strides], kind="stable")
        true, pred = true.transpose(axes), pred.transpose(axes)
        weights = None if weights is None else weights.transpose(axes)
    try:
        return _core.count(true, pred, weights, threads)
    except _core.BadWeightError:
        assert points.weights is not None
        raise bad_weight_error(points.weights, "sample_weight") from None


def _is_clean(column: Encoded, keys: Array) -> bool:
    return column.is_plain and (column.missing_key is None or column.missing_key not in keys)


def _apply_rules(
    core: _core.Table, points: Points, rules: Rules, threads: int, *, ordered: bool
) -> LabelledTable:
    as_noise = _core.SINGLETONS if rules.noise_as == "singletons" else _core.DROPPED
    missing_pred = as_noise if rules.missing == "noise" else _core.DROPPED

    def axis(name: str, column: Encoded, keys: Array, missing: int, special: int) -> _Axis:
        labels, present = decode_keys(column, keys)
        if not present.all() and rules.missing == "raise":
            raise _missing_error(name, column, keys[~present])
        wanted = rules.ignore if name == "labels_true" else {rules.noise} - {None}
        targets = np.full(len(keys), missing, np.int32)
        if wanted:
            kept = ~is_among(labels, wanted)
            if kept.all():
                _warn_of_other_type(name, labels, wanted)
            targets[present] = special
            present[present] = kept
            labels = labels[kept]
        if not column.is_plain:
            _check_floats(name, labels)
        if ordered or not column.is_plain:
            labels, targets[present] = unify(labels)
        else:
            targets[present] = np.arange(len(labels))
        return _Axis(labels, targets)

    rows = axis("labels_true", points.true, core.row_labels, _core.DROPPED, _core.DROPPED)
    columns = axis("labels_pred", points.pred, core.column_labels, missing_pred, as_noise)
    if keeps_places(rows.targets) and keeps_places(columns.targets):
        return LabelledTable(core, rows.labels, columns.labels, rules, core.total)
    kept = _core.regroup([(core, rows.targets, columns.targets)], threads)
    return LabelledTable(
        kept, rows.labels[kept.row_labels], columns.labels[kept.column_labels], rules, core.total
    )


def _missing_error(name: str, column: Encoded, missing_keys: Array) -> ValueError:
    mask = np.isin(column.keys, missing_keys.astype(column.keys.dtype))
    first = tuple(int(index) for index in np.unravel_index(np.argmax(mask), mask.shape))
    return ValueError(
        f"{name} has {plural(int(np.count_nonzero(mask)), 'missing value')}, the first at position "
        f'{first[0] if len(first) == 1 else first}. Pass missing="drop" to leave out points whose '
        "label contains NaN, None or a null."
    )


def _warn_of_other_type(name: str, labels: Array, wanted: Collection[Any]) -> None:
    """For an option that matched nothing: "-1" where the labels have -1, and the like."""
    for value in wanted:
        text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        twins = [text, text.encode(errors="replace"), *(value if isinstance(value, tuple) else ())]
        twins += [int(text)] if re.fullmatch(r"-?\d{1,20}", text) else []
        if (found := is_among(labels, twins)).any():
            warn(
                f"{'ignore' if name == 'labels_true' else 'noise'}={value!r} matches no label, but "
                f"{name} has {labels[found][:1].tolist()[0]!r}. Pass that if it was meant."
            )


def _check_floats(name: str, labels: Array) -> None:
    if labels.dtype == object:
        labels = np.array([x for x in labels.tolist() if isinstance(x, float | np.floating)])
    if labels.dtype.kind != "f":
        return
    if np.isinf(labels).any():
        raise ValueError(f"{name} contains infinity, which is not a label.")
    fractional = labels[labels != np.floor(labels)]
    if len(fractional):
        warn(
            f"Clustering metrics expects discrete values but received continuous values for "
            f"{name}, such as {fractional[0]}. The labels look continuous; each distinct value "
            "counts as one cluster."
        )


def require_points(core: _core.Table, rules: Rules, *, had_points: bool) -> None:
    """Refuse a table that the options emptied, whose scores would look perfect."""
    if core.total or not had_points:
        return
    causes = ["has weight 0"]
    causes += ["is ignored"] * bool(rules.ignore)
    causes += ["is dropped as noise"] * (rules.noise is not None and rules.noise_as == "drop")
    causes += ["has a missing label"] * (rules.missing != "raise")
    raise ValueError(
        f"No points are left to score: every point {' or '.join(causes)}. "
        "Check sample_weight, ignore, noise and missing."
    )
