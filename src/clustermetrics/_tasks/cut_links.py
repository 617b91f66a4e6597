"""What joins points level by level: a linkage, or pairs with scores. Each is checked here."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._inputs.arguments import column_of, compute_dask, load, weights_of
from .._inputs.column import Column, Inputs, Names, placeholder
from .._inputs.containers import is_stream, only_column, require_at_most
from .._inputs.empty_rows import keep_rows, rows_reached, settle_empty_rows
from .._inputs.foreign import on_host, unwrapped
from .._inputs.ids import Ids, locate
from .._inputs.join import Aligned, align, rows_of
from .._inputs.members import ends_of
from .._inputs.names import names_in, require_positions_meant, require_same_order
from .._inputs.numeric import as_numbers
from .._inputs.vectors import EXACT_INTEGERS
from .._scoring.errors import InvalidParameterError, plural
from .._scoring.options import Options
from .._scoring.types import Array, flattened
from .._support.types import LabelsLike


class Linked(NamedTuple):
    """The truth, and where its points stand among all that are linked."""

    points: Aligned
    positions: Array | slice
    size: int


def checked_linkage(linkage: Any) -> Array:
    """The fourth column, of sizes, follows from the others and is not read."""
    matrix = as_numbers(linkage, "linkage")
    require_at_most(_core.MAX_CLUSTERS - 1, matrix, "linkage")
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


def _load_truth(labels: LabelsLike, weights: Any, threads: int) -> Inputs:
    inputs = load(Inputs([column_of(labels, "labels_true", threads)], weights_of(weights)), threads)
    (true,) = inputs.labelings
    if len(flattened(true.shape)) != 1:
        raise ValueError(
            f"{true.name} must be 1D: shape is {true.shape}. Flatten an image in the order in "
            "which its pixels are numbered."
        )
    require_at_most(_core.MAX_CLUSTERS, true.values.keys, true.name)
    return inputs._replace(labelings=[true._replace(values=true.values.reshape((true.size,)))])


def on_tree(labels: LabelsLike, weights: Any, linkage: Array, options: Options) -> Linked:
    inputs, leaves = _load_truth(labels, weights, options.threads), len(linkage) + 1
    true, tree = settle_empty_rows([*inputs.labelings, placeholder("linkage", leaves)])
    points = align(inputs._replace(labelings=[true]), options)
    (size,) = true.shape
    if true.ids is None or not size:
        if len(linkage) != max(size - 1, 0):
            raise ValueError(
                f"linkage has {plural(len(linkage), 'row')}, so it is a tree of "
                f"{plural(leaves, 'point')}, but {true.name} has {size:,}. They must be as many."
            )
        return Linked(points, slice(size), size)
    positions = rows_of(true.ids, tree, options.threads)
    if (positions < 0).any():
        raise ValueError(
            f"linkage has no ids, so those of {true.name} must be positions among its "
            f"{plural(leaves, 'point')}, counted from 0. The id "
            f"{true.ids.at(int(positions.argmin()))!r} is not. Pass "
            f"Partition({true.name}).reindex(ids).labels, with the ids in the order of the tree."
        )
    if size < leaves and options.missing == "raise":
        raise ValueError(
            f"{true.name} lacks {leaves - size:,} of the {leaves:,} points of linkage. Pass "
            'missing="drop" to score the others.'
        )
    return Linked(points, positions, leaves)


def scored_pairs(pairs: Any, scores: Any) -> tuple[Ids, Array]:
    """The two ids of each pair in turn, and the score of each pair."""
    if isinstance(pairs, set | frozenset) and len(pairs) > 1:
        raise InvalidParameterError(
            "pairs is a set, which has no order for scores to follow. Pass a list of the pairs, "
            "and their scores in that order."
        )
    require_at_most(_core.MAX_SCORED_PAIRS, pairs, "pairs")
    given = {"pairs": unwrapped(pairs), "scores": unwrapped(scores)}
    table, levels = compute_dask([Column(name, x, names=names_in(x)) for name, x in given.items()])
    ends = ends_of(table.values)
    index: Any = getattr(levels.values, "index", None)
    if getattr(index, "nlevels", 1) == 2 and (locate(ends_of(index), ends) >= 0).all():
        # The scores are indexed by the pairs themselves.
        values = ends.values()
        pair_index = type(index).from_arrays([values[::2], values[1::2]])
        table = Column("pairs", None, names=(Names("index", "", pair_index),))
    require_same_order(table, levels)
    return ends, _checked_scores(levels.values, ends.size // 2)


def on_pairs(
    labels: LabelsLike, weights: Any, ends: Ids, options: Options, *, is_sample: bool = False
) -> tuple[Linked, Array]:
    """Also the position of each end. Ids that the truth lacks come after its own points.

    The truth of a sample must list every record, so each empty row of its file is one.
    """
    inputs = _load_truth(labels, weights, options.threads)
    (true,) = inputs.labelings
    if true.filled_rows is not None:
        true = keep_rows(
            true, np.ones_like(true.filled_rows) if is_sample else rows_reached(true, ends)
        )
    if true.ids is None:
        require_positions_meant(true, ends, "pairs")
    size, keys = true.size, ends.labels.keys
    linked = Linked(align(inputs._replace(labelings=[true]), options), slice(size), size)
    are_positions = true.ids is None and ends.are_integers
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
    if options.missing == "raise":
        raise ValueError(
            f"{start} among the ids of {true.name}. Pass "
            'missing="drop" to let such points link others without being scored.'
        )
    if len(unknown) == ends.size:
        example = f", such as {true.ids.at(0)!r}" if size else ""
        raise ValueError(
            f"{start} among the ids of {true.name}{example}, and no other pair names one either. "
            "Give both the same ids, of the same type."
        )
    strangers, places = ends.labels.take(unknown).factorize(options.threads)
    positions[unknown] = size + places
    return linked._replace(size=size + len(strangers)), positions


def _checked_scores(scores: Any, pairs: int) -> Array:
    scores = on_host(list(scores) if is_stream(scores) else scores, "scores")
    array = as_numbers(only_column(scores, "scores"), "scores")
    if flattened(array.shape) != (pairs,):
        raise ValueError(
            f"scores must hold one number for each of the {plural(pairs, 'pair')}: shape is "
            f"{array.shape}."
        )
    array = array.reshape(-1)
    lowest = array.min() if pairs else 0  # which is NaN if any is
    if np.isnan(lowest):
        raise ValueError(
            f"scores holds nan at position {np.isnan(array).argmax()}. Leave out such pairs, or "
            "give them a score."
        )
    if lowest == np.inf:
        raise ValueError(
            "scores holds inf for every pair. All are then certain matches, and there is no "
            "threshold to choose: score Partition.from_pairs(pairs) instead."
        )
    is_integer = array.dtype.kind in "iu" and pairs > 0
    if is_integer and max(int(array.max()), -int(lowest)) > EXACT_INTEGERS:
        raise ValueError(
            "scores holds integers beyond 2**53, which thresholds cannot tell apart. Pass their "
            "ranks, or floats."
        )
    return array
