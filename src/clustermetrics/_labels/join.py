"""Lining up two sides by id."""

from __future__ import annotations

import numpy as np

from .._base.errors import warn
from .._base.options import Options
from .._base.types import Array
from .._base.wording import either, option, plural
from .ids import Ids, locate, positions_as_ids
from .sides import Side


def joined(true: Side, pred: Side, options: Options) -> tuple[Side, Side]:
    """Both sides over the ids of the truth, in its order."""
    true_ids, pred_ids = own_ids(true), own_ids(pred)
    if true_ids is pred_ids:
        return true, pred
    positions = locate(true_ids, pred_ids, options.threads)
    shared = int(np.count_nonzero(positions >= 0))
    if shared < max(true_ids.size, pred_ids.size):
        _check_unmatched(true, pred, positions, options.rules.missing)
    return true, Side(pred.name, pred.labels.taken(positions), true_ids)


def reindexed(side: Side, ids: Ids, threads: int = 0) -> Side:
    return Side(side.name, side.labels.taken(locate(ids, own_ids(side), threads)), ids)


def own_ids(side: Side) -> Ids:
    """A side without ids is known by its positions."""
    if side.ids is not None:
        return side.ids
    if side.labels.keys.ndim != 1:
        raise ValueError(
            f"{side.name} must be 1D to be joined by id: shape is {side.labels.keys.shape}. If its "
            "rows are clusters or pairs, call Partition.from_clusters or Partition.from_pairs."
        )
    return positions_as_ids(side.labels.keys.size)


def unmatched(true: Side, pred: Side, positions: Array) -> tuple[Array, Array]:
    """The points that only one side has. A side without ids must have all of the other's."""
    is_found = np.zeros(own_ids(pred).size + 1, bool)  # the last is for position -1
    is_found[positions] = True
    only_true, only_pred = np.flatnonzero(positions < 0), np.flatnonzero(~is_found[:-1])
    for side, other, points in ((true, pred, only_true), (pred, true, only_pred)):
        if other.ids is None and len(points):
            raise ValueError(
                f"{other.name} has no ids, so those of {side.name} must be integers that are "
                f"positions among its {plural(other.labels.keys.size, 'label')}, counted from 0. "
                f"The id {own_ids(side).at(points[0])!r} is not. Give both sides ids, with "
                f"{either('Partition(labels, ids)', '--on')}."
            )
    return only_true, only_pred


def _check_unmatched(true: Side, pred: Side, positions: Array, missing: str) -> None:
    true_ids, pred_ids = own_ids(true), own_ids(pred)
    only_true, only_pred = unmatched(true, pred, positions)
    counts = (
        f"{pred.name} lacks {plural(len(only_true), 'id')} of {true.name}"
        f"{_example(true_ids, only_true)}, and {true.name} lacks {plural(len(only_pred), 'id')} "
        f"of {pred.name}{_example(pred_ids, only_pred)}."
    )
    if missing == "raise":
        raise ValueError(
            f"{counts} Pass {option('missing', 'drop')} to score the shared ids, or "
            f"{option('missing', 'noise')} to score the truth's other ids as noise."
        )
    if missing == "noise" and pred_ids.size and len(only_true) == true_ids.size > 0:
        warn(f"The sides have no id in common, so every point is noise: {counts}")


def _example(ids: Ids, positions: Array) -> str:
    return f" (such as {ids.at(positions[0])!r})" if len(positions) else ""
