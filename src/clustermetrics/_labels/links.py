"""What joins points level by level: a linkage, or pairs with scores. Each is checked here."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.errors import InvalidParameterError
from .._base.limits import MAX_LINKED_POINTS, MAX_SCORED_PAIRS, require_at_most
from .._base.tensors import on_host
from .._base.types import Array
from .._base.wording import option, plural
from .distinct import factorized
from .ids import locate, positions_as_ids
from .libraries import is_stream, only_column
from .members import ends_of
from .points import flattened
from .sides import Side

_LARGEST_EXACT_INTEGER = 2**53


def checked_linkage(linkage: Any) -> Array:
    """The fourth column, of sizes, follows from the others and is not read."""
    matrix = _numbers(linkage, "linkage")
    require_at_most(MAX_LINKED_POINTS - 1, matrix, "linkage")
    if matrix.shape == (0,):
        matrix = matrix.reshape(0, 4)
    if matrix.shape[1:] != (4,):
        raise ValueError(
            "linkage must have a row of two clusters, a height and a size for each merge, as "
            f"scipy.cluster.hierarchy.linkage gives: shape is {matrix.shape}."
        )
    children, heights, points = matrix[:, :2].astype(np.float64), matrix[:, 2], len(matrix) + 1
    limits = points + np.arange(len(matrix))[:, None]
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


def leaves_of(true: Side, linkage: Array, missing: str, threads: int) -> Array | None:
    """The leaf of each point, or None if they go by position."""
    size, leaves = true.labels.keys.size, len(linkage) + 1
    if true.ids is None or not size:
        if len(linkage) != max(size - 1, 0):
            raise ValueError(
                f"linkage has {plural(len(linkage), 'row')}, so it is a tree of "
                f"{plural(leaves, 'point')}, but {true.name} has {size:,}. They must be as many."
            )
        return None
    positions = locate(true.ids, positions_as_ids(leaves), threads)
    if (positions < 0).any():
        raise ValueError(
            f"linkage has no ids, so those of {true.name} must be positions among its "
            f"{plural(leaves, 'point')}, counted from 0. The id "
            f"{true.ids.at(int(positions.argmin()))!r} is not. Pass "
            f"Partition({true.name}).reindex(ids).labels, with the ids in the order of the tree."
        )
    if size < leaves and missing == "raise":
        raise ValueError(
            f"{true.name} lacks {leaves - size:,} of the {leaves:,} points of linkage. Pass "
            f"{option('missing', 'drop')} to score the others."
        )
    return positions


def pair_positions(true: Side, pairs: Any, missing: str, threads: int) -> tuple[Array, int]:
    """The two points of each pair in turn, and the number of points.

    Ids that the truth lacks come after its own points.
    """
    require_at_most(MAX_SCORED_PAIRS, pairs, "pairs")
    ends, size = ends_of(pairs), true.labels.keys.size
    keys = ends.encoded.keys
    are_integers = ends.encoded.keys_are_labels and keys.dtype.kind in "iu"
    if true.ids is None and are_integers and keys.size and 0 <= keys.min() <= keys.max() < size:
        return keys, size
    positions = locate(ends, true.ids or positions_as_ids(size), threads)
    if not (unknown := np.flatnonzero(positions < 0)).size:
        return positions, size
    start = f"Pair {unknown[0] // 2} names {ends.at(unknown[0])!r}, which is not"
    if true.ids is None:
        raise ValueError(
            f"{start} a position among the {plural(size, 'label')} of {true.name}, counted from "
            "0. If the pairs hold ids, pass the truth as Partition(labels, ids)."
        )
    if missing == "raise":
        raise ValueError(
            f"{start} among the ids of {true.name}. Pass {option('missing', 'drop')} to let such "
            "points link others without being scored."
        )
    strangers, places = factorized(ends.encoded.taken(unknown), threads)
    positions[unknown] = size + places
    return positions, size + len(strangers)


def checked_scores(scores: Any, pairs: int) -> Array:
    array = _numbers(list(scores) if is_stream(scores) else only_column(scores, "scores"), "scores")
    if flattened(array.shape) != (pairs,):
        raise ValueError(
            f"scores must hold one number for each of the {plural(pairs, 'pair')}: shape is "
            f"{array.shape}."
        )
    array = array.reshape(-1)
    if array.dtype.kind == "f" and not (is_below := array < np.inf).all():
        position = int(is_below.argmin())
        raise ValueError(
            f"scores holds {array[position]} at position {position}. Leave out such pairs, or "
            "give them a finite score."
        )
    is_integer = array.dtype.kind in "iu" and pairs > 0
    if is_integer and max(int(array.max()), -int(array.min())) > _LARGEST_EXACT_INTEGER:
        raise ValueError(
            "scores holds integers beyond 2**53, which thresholds cannot tell apart. Pass their "
            "ranks, or floats."
        )
    return array


def _numbers(values: Any, name: str) -> Array:
    """An array that the core reads, with NaN for what is missing."""
    values = on_host(values, name)
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O" and not any(isinstance(x, str | bytes) for x in array.flat):
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidParameterError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InvalidParameterError(f"{name} must hold numbers, not {array.dtype} values.")
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        array = array.astype(np.float64)
    mask = getattr(values, "mask", None) if isinstance(values, np.ndarray) else None
    return array if mask is None or not mask.any() else np.where(mask, np.nan, array)
