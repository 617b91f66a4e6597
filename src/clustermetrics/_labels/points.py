"""The two sides and the weights of one call, checked against each other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import InvalidParameterError, warn
from .._base.options import Options
from .._base.types import Array, Labels
from .._base.wording import either
from .alignment import warn_of_disagreement, warn_of_unused_index, warn_of_weights_in_other_order
from .gaps import filled_rows, with_gaps_settled
from .join import joined
from .misreads import warn_of_misreading
from .origins import DistinctSets
from .sides import Side, Unread, as_clusters, loaded, loaded_weights, side_of, weights_of

Shape = tuple[int, ...]
_ROWS_ADVICE = " For rows of ids, call Partition.from_clusters or Partition.from_pairs."


class Points(NamedTuple):
    """Two sides and their weights, all of one shape."""

    true: Side
    pred: Side
    weights: Array | None


class UnreadPoints(NamedTuple):
    """Points of which a side or the weights are read in parts."""

    true: Side | Unread
    pred: Side | Unread
    weights: Unread | None


def pair_up(
    labels_true: Labels, labels_pred: Labels, weights: Any, options: Options, *, images: bool = True
) -> Points | UnreadPoints:
    weighted = weights_of(weights)
    true, pred = (
        # An array waits to be encoded, since the other side may have it cut into parts.
        Unread(name, x) if isinstance(x, np.ndarray) else side_of(x, name, options.threads)
        for name, x in (("labels_true", labels_true), ("labels_pred", labels_pred))
    )
    if true.origin or pred.origin:
        true, pred = _resolve_sets(true, pred), _resolve_sets(pred, true)
        if filled_rows(true) is not None or filled_rows(pred) is not None:
            true, pred = with_gaps_settled(loaded(true), loaded(pred))
    if true.ids or pred.ids:
        return _by_id(as_line(loaded(true)), as_line(loaded(pred)), weighted, options)

    if not images:
        _require_flat(true)
        _require_flat(pred)
    points: Points | UnreadPoints
    if any(map(_is_outside_memory, (true, pred, weighted))):
        points = UnreadPoints(true, pred, weighted)
    else:
        points = by_position(loaded(true, options.threads), loaded(pred, options.threads), weighted)
        warn_of_misreading(points.true, points.pred)
    warn_of_disagreement(true, pred, weighted)
    return points


def _is_outside_memory(side: Side | Unread | None) -> bool:
    return isinstance(side, Unread) and not isinstance(side.labels, np.ndarray)


def _resolve_sets(side: Side | Unread, other: Side | Unread) -> Side | Unread:
    """Distinct frozensets are clusters, unless the other side has one plain label for each."""
    if not isinstance(side.origin, DistinctSets):
        return side
    side, other = loaded(side), loaded(other)
    is_plain = other.ids is None and not isinstance(other.origin, DistinctSets)
    if not is_plain or other.labels.keys.size != side.labels.keys.size:
        return as_clusters(side)
    if side.labels.keys.size > 1:
        warn(
            f"Each frozenset of {side.name} is read as the label of one point, and all of them "
            "differ. If they are clusters of ids, call Partition.from_clusters."
        )
    return side


def by_position(true: Side, pred: Side, weights: Unread | None) -> Points:
    shapes = [(true.name, true.labels.keys.shape), (pred.name, pred.labels.keys.shape)]
    if weights is None:
        shape = common_shape(shapes)
        return Points(_reshaped(true, shape), _reshaped(pred, shape), None)
    shape = common_shape([*shapes, (weights.name, weights.labels.shape)])
    return Points(_reshaped(true, shape), _reshaped(pred, shape), weights.labels.reshape(shape))


def _by_id(true: Side, pred: Side, weights: Unread | None, options: Options) -> Points:
    warn_of_unused_index(true)
    warn_of_unused_index(pred)
    warn_of_weights_in_other_order(true, weights)
    if weights:
        weights = loaded_weights(weights)
    points = by_position(*joined(true, pred, options), weights)
    warn_of_misreading(points.true, points.pred)
    return points


def as_line(side: Side) -> Side:
    return _reshaped(side, flattened(side.labels.keys.shape))


def _reshaped(side: Side, shape: Shape) -> Side:
    if side.labels.keys.shape == shape:
        return side
    return side._replace(labels=side.labels.reshaped(shape))


def _require_flat(side: Side | Unread) -> None:
    labels = side.labels.keys if isinstance(side, Side) else side.labels
    if getattr(labels, "ndim", 1) > 1 and len(flattened(tuple(labels.shape))) > 1:
        raise ValueError(
            f"{side.name} must be 1D: shape is {labels.shape}. For images and volumes use evaluate "
            "or contingency; for one-hot rows or probabilities take the argmax first."
        )


def common_shape(named_shapes: Sequence[tuple[str, Shape]]) -> Shape:
    """The shape of the points, in which a single row or column counts as 1D."""
    for name, shape in named_shapes[:2]:
        if not shape:
            raise InvalidParameterError(f"{name} must be 1D: shape is (). It is a single value.")
    first_name, first = named_shapes[0]
    shape = flattened(first)
    for name, other in named_shapes[1:]:
        if flattened(other) == shape:
            continue
        if len(shape) == len(flattened(other)) == 1:
            sizes = [shape[0], math.prod(other)]
            raise ValueError(
                f"Found input variables with inconsistent numbers of samples: {sizes}. "
                f"{first_name} has {sizes[0]} and {name} has {sizes[1]}; they must be equally long."
            )
        raise ValueError(
            f"{first_name} has shape {first} and {name} has shape {other}. "
            "They must be 1D and equally long, or have the same shape." + either(_ROWS_ADVICE, "")
        )
    return shape


def flattened(shape: Shape) -> Shape:
    is_line = len(shape) == 2 and any(isinstance(size, int) and size == 1 for size in shape)
    return (shape[0] * shape[1],) if is_line else shape
