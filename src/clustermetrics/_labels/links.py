"""What joins points level by level: a linkage, or pairs with scores. Each is checked here."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._base.errors import warn
from .._base.foreign import unwrapped
from .._base.limits import MAX_LINKED_POINTS, MAX_SCORED_PAIRS, require_at_most
from .._base.options import Options
from .._base.types import Array, Labels
from .._base.wording import option, plural
from .align import Aligned, align, rows_named_by, rows_of, with_gaps_settled, with_rows
from .columns import (
    EncodedColumn,
    RawColumn,
    as_clusters,
    column_of,
    computed,
    encoded,
    weights_of,
)
from .distinct import factorized
from .encoded import flattened
from .ids import Ids, are_integers, locate
from .members import ends_of
from .numeric import as_numbers, checked_scores
from .origins import Origin, filled_rows, origin_of, warn_of_other_orders


class Linked(NamedTuple):
    """The truth, and where its points stand among all that are linked."""

    points: Aligned
    positions: Array | slice
    size: int


def checked_linkage(linkage: Any) -> Array:
    """The fourth column, of sizes, follows from the others and is not read."""
    matrix = as_numbers(linkage, "linkage")
    require_at_most(MAX_LINKED_POINTS - 1, matrix, "linkage")
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, 4)
    if matrix.shape[1:] != (4,):
        raise ValueError(
            "linkage must have a row of two clusters, a height and a size for each merge, as "
            f"scipy.cluster.hierarchy.linkage gives: shape is {matrix.shape}."
        )
    children, heights, points = matrix[:, :2].astype(np.float64), matrix[:, 2], len(matrix) + 1
    limits = points + np.arange(len(matrix), dtype=np.int64)[:, None]
    exists = (children >= 0) & (children < limits) & (children == np.floor(children))
    if not exists.all():
        row, column = divmod(int(exists.argmin()), 2)
        raise ValueError(
            f"Row {row} of linkage merges {children[row, column]:.15g}, but the clusters by then "
            f"are 0 to {points + row - 1}. Points count from 0, and row i makes cluster "
            f"{points} + i."
        )
    merged = children.astype(np.intp).ravel()
    if (repeated := np.flatnonzero(np.bincount(merged) > 1)).size:
        first, second = np.flatnonzero(merged == repeated[0])[:2] // 2
        where = f"with itself, in row {first}"
        where = where if first == second else f"twice, in rows {first} and {second}"
        raise ValueError(f"linkage merges cluster {repeated[0]} {where}, so it is not a tree.")
    if (wrong := np.flatnonzero(~(heights >= 0))).size:
        raise ValueError(
            f"Row {wrong[0]} of linkage has the height {heights[wrong[0]]}. Heights must be 0 or "
            "more."
        )
    return matrix


def _truth_and_weights(
    labels: Labels, weights: Any, threads: int
) -> tuple[EncodedColumn, RawColumn | None]:
    true, weighted = computed([column_of(labels, "labels_true", threads), weights_of(weights)])
    true = as_clusters(encoded(true, threads))
    if len(shape := flattened(true.shape)) != 1:
        raise ValueError(
            f"{true.name} must be 1D: shape is {shape}. Flatten an image in the order in which its "
            "pixels are numbered."
        )
    true = true.reshaped(shape)
    require_at_most(MAX_LINKED_POINTS, true.labels.keys, true.name)
    return true, weighted


def on_tree(labels: Labels, weights: Any, linkage: Array, options: Options) -> Linked:
    true, weighted = _truth_and_weights(labels, weights, options.threads)
    tree = RawColumn("linkage", np.broadcast_to(0, leaves := len(linkage) + 1))
    true, _ = with_gaps_settled([true, tree])
    (size,) = true.shape
    if true.ids is None or not size:
        if len(linkage) != max(size - 1, 0):
            raise ValueError(
                f"linkage has {plural(len(linkage), 'row')}, so it is a tree of "
                f"{plural(leaves, 'point')}, but {true.name} has {size:,}. They must be as many."
            )
        return Linked(align([true], options, weighted), slice(size), size)
    positions = rows_of(true.ids, tree, options.threads)
    if (positions < 0).any():
        raise ValueError(
            f"linkage has no ids, so those of {true.name} must be positions among its "
            f"{plural(leaves, 'point')}, counted from 0. The id "
            f"{true.ids.at(int(positions.argmin()))!r} is not. Pass "
            f"Partition({true.name}).reindex(ids).labels, with the ids in the order of the tree."
        )
    if size < leaves and options.rules.missing == "raise":
        raise ValueError(
            f"{true.name} lacks {leaves - size:,} of the {leaves:,} points of linkage. Pass "
            f"{option('missing', 'drop')} to score the others."
        )
    return Linked(align([true], options, weighted), positions, leaves)


def scored_pairs(pairs: Any, scores: Any) -> tuple[Ids, Array]:
    """The two ids of each pair in turn, and the score of each pair."""
    if isinstance(pairs, set | frozenset) and len(pairs) > 1:
        warn(
            "pairs is a set, which has no order of its own for scores to follow. Pass a list of "
            "the pairs, and their scores in that order."
        )
    require_at_most(MAX_SCORED_PAIRS, pairs, "pairs")
    given = (("pairs", unwrapped(pairs)), ("scores", unwrapped(scores)))
    ends, levels = computed([RawColumn(name, x, None, origin_of(x)) for name, x in given])
    ids = ends_of(ends.values)
    if _is_in_other_order(levels.origin, ends.origin, ids):
        warn(
            "scores follows the order of pairs, but its index gives another. Reorder it, or pass "
            "its .to_numpy() to keep the positions."
        )
    return ids, checked_scores(levels.values, ids.size // 2)


def _is_in_other_order(scores: Origin | None, pairs: Origin | None, ends: Ids) -> bool:
    """Scores may have the index of the table of pairs, or be indexed by the pairs themselves."""
    index, own = getattr(scores, "points", None), getattr(pairs, "points", None)
    if index is None or (own is not None and own.equals(index)):
        return False
    if index.nlevels == 2 and ((found := locate(ends_of(index), ends)) >= 0).all():
        return not np.array_equal(found, locate(ends, ends))
    return own is not None


def on_pairs(
    labels: Labels, weights: Any, ends: Ids, options: Options, *, is_sample: bool = False
) -> tuple[Linked, Array]:
    """Also the position of each end. Ids that the truth lacks come after its own points.

    The truth of a sample must list every record, so each empty row of its file is one.
    """
    true, weighted = _truth_and_weights(labels, weights, options.threads)
    if (filled := filled_rows(true.origin)) is not None:
        true = with_rows(true, np.ones_like(filled) if is_sample else rows_named_by(ends, true))
    warn_of_other_orders([true, RawColumn("pairs", None, ends)])
    (size,), keys = true.shape, ends.encoded.keys
    linked = Linked(align([true], options, weighted), slice(size), size)
    are_positions = true.ids is None and are_integers(ends)
    if are_positions and keys.size and 0 <= keys.min() <= keys.max() < size:
        return linked, keys  # which spares a copy
    positions = rows_of(ends, true, options.threads)
    if not (unknown := np.flatnonzero(positions < 0)).size:
        return linked, positions
    start = f"Pair {unknown[0] // 2} names {ends.at(unknown[0])!r}, which is not"
    if true.ids is None:
        raise ValueError(
            f"{start} a position among the {plural(size, 'label')} of {true.name}, counted from "
            "0. If the pairs hold ids, pass the truth as Partition(labels, ids)."
        )
    if is_sample:
        raise ValueError(
            f"{start} among the ids of {true.name}. With sampled_by it must list every record, "
            "with a missing label outside the sample: pass Partition(sample).reindex(all_ids)."
        )
    if options.rules.missing == "raise":
        raise ValueError(
            f"{start} among the ids of {true.name}. Pass {option('missing', 'drop')} to let such "
            "points link others without being scored."
        )
    if len(unknown) == ends.size:
        example = f", such as {true.ids.at(0)!r}" if size else ""
        warn(f"{start} among the ids of {true.name}{example}, and no other pair names one either.")
    strangers, places = factorized(ends.encoded.taken(unknown), options.threads)
    positions[unknown] = size + places
    return linked._replace(size=size + len(strangers)), positions
