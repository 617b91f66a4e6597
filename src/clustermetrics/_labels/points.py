"""The two sides and the weights of one call, checked against each other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.errors import InvalidParameterError, warn
from .._base.options import Options
from .._base.types import Array, Labels
from .._base.wording import option
from .sides import Side, Unread, index_of, is_on_dask, side_of
from .weights import as_weights

Shape = tuple[int, ...]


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
    in_parts = any(map(is_on_dask, (labels_true, labels_pred, weights)))
    true = side_of(labels_true, "labels_true", options.threads, in_parts=in_parts)
    pred = side_of(labels_pred, "labels_pred", options.threads, in_parts=in_parts)
    if not images:
        _require_flat(true)
        _require_flat(pred)
    weighted = None
    if weights is not None:
        name = option("sample_weight")
        values = weights if is_on_dask(weights) else as_weights(weights, name)
        weighted = Unread(name, values, index_of(weights))
    if in_parts or isinstance(true, Unread) or isinstance(pred, Unread):
        return UnreadPoints(true, pred, weighted)

    shapes = [(true.name, true.labels.keys.shape), (pred.name, pred.labels.keys.shape)]
    shape = common_shape([*shapes, (weighted.name, weighted.labels.shape)] if weighted else shapes)
    _warn_of_different_indexes([x for x in (true, pred, weighted) if x and x.index is not None])
    return Points(
        _reshaped(true, shape), _reshaped(pred, shape), weighted and weighted.labels.reshape(shape)
    )


def _reshaped(side: Side, shape: Shape) -> Side:
    if side.labels.keys.shape == shape:
        return side
    return side._replace(labels=side.labels.reshaped(shape))


def _require_flat(side: Side | Unread) -> None:
    labels = side.labels.keys if isinstance(side, Side) else side.labels
    if getattr(labels, "ndim", 1) > 1 and len(_flattened(tuple(labels.shape))) > 1:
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
    shape = _flattened(first)
    for name, other in named_shapes[1:]:
        if _flattened(other) == shape:
            continue
        if len(shape) == len(_flattened(other)) == 1:
            sizes = [shape[0], math.prod(other)]
            raise ValueError(
                f"Found input variables with inconsistent numbers of samples: {sizes}. "
                f"{first_name} has {sizes[0]} and {name} has {sizes[1]}; they must be equally long."
            )
        raise ValueError(
            f"{first_name} has shape {first} and {name} has shape {other}. "
            "They must be 1D and equally long, or have the same shape."
        )
    return shape


def _flattened(shape: Shape) -> Shape:
    is_line = len(shape) == 2 and any(isinstance(size, int) and size == 1 for size in shape)
    return (shape[0] * shape[1],) if is_line else shape


def _warn_of_different_indexes(sides: Sequence[Side | Unread]) -> None:
    for side in sides[1:]:
        if not sides[0].index.equals(side.index):
            first_name, name = sides[0].name, side.name
            warn(
                f"{first_name} and {name} are compared by position, but the two indexes differ. "
                f"To align them by index, pass {name}.reindex({first_name}.index); to keep the "
                f"positions, pass {name}.to_numpy()."
            )
