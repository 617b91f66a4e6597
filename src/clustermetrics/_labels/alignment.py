"""Warnings for inputs that go by position, although their indexes say something else."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from .._base.errors import warn
from .join import own_ids
from .origins import origin_of
from .sides import Side, Unread


def warn_of_disagreement(*sides: Side | Unread | None) -> None:
    known = [(side.name, side.origin) for side in sides if side and side.origin]
    for (name, origin), (other_name, other) in itertools.combinations(known, 2):
        if problem := origin.disagreement(other, name, other_name):
            warn(problem)
            return


def warn_of_unused_index(side: Side) -> None:
    """For a side whose points something else names."""
    if side.ids is None and side.origin and side.origin.is_renumbered:
        warn(
            f"{side.name} goes by position, whatever its index. To join it by index, pass "
            "Partition(series, ids=series.index); to keep the positions, pass its .to_numpy()."
        )


def warn_of_weights_in_other_order(true: Side, weights: Unread | None) -> None:
    """For a truth that is joined by id."""
    origin = weights.origin if weights else None
    if origin and origin.is_renumbered and not np.array_equal(origin.index, own_ids(true).values()):
        warn(
            f"sample_weight follows the order of {true.name}, but its index is not those ids. "
            "Reorder it, or pass its .to_numpy() to keep the positions."
        )


def warn_of_scores_in_other_order(pairs: Any, scores: Any) -> None:
    ours, theirs = origin_of(pairs), origin_of(scores)
    if ours and theirs and ours.disagreement(theirs, "pairs", "scores"):
        warn(
            "scores follows the order of pairs, but their indexes differ. Reorder it, or pass its "
            ".to_numpy() to keep the positions."
        )
