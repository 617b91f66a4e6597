"""The two label arguments and the weights of one call, checked against each other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import InvalidParameterError, warn
from .._base.extras import is_instance
from .._base.types import Array, Labels
from .encoded import Encoded
from .libraries import encode, only_column, tensor_to_numpy

Shape = tuple[int, ...]


class Points(NamedTuple):
    """Two columns of keys and their weights, all of one shape."""

    true: Encoded
    pred: Encoded
    weights: Array | None


def read_points(
    labels_true: Labels, labels_pred: Labels, weights: Any, threads: int, *, images: bool
) -> Points:
    true = encode(labels_true, "labels_true", threads)
    pred = encode(labels_pred, "labels_pred", threads)
    weight_array = None if weights is None else as_weights(weights, "sample_weight")
    shape = common_shape(
        true.keys.shape,
        pred.keys.shape,
        None if weight_array is None else weight_array.shape,
        images=images,
    )
    _warn_of_different_indexes(
        {"labels_true": labels_true, "labels_pred": labels_pred, "sample_weight": weights}
    )
    return Points(
        true.reshaped(shape),
        pred.reshaped(shape),
        None if weight_array is None else weight_array.reshape(shape),
    )


def common_shape(true: Shape, pred: Shape, weights: Shape | None, *, images: bool) -> Shape:
    """The shape of the points, in which a single row or column counts as 1D."""
    for name, shape in (("labels_true", true), ("labels_pred", pred)):
        if not shape:
            raise InvalidParameterError(f"{name} must be 1D: shape is (). It is a single value.")
        if len(_flattened(shape)) > 1 and not images:
            raise ValueError(
                f"{name} must be 1D: shape is {shape}. For images and volumes use evaluate or "
                "contingency; for one-hot rows or probabilities take the argmax first."
            )
    shape = _flattened(true)
    for name, other in (("labels_pred", pred), ("sample_weight", weights)):
        if other is None or _flattened(other) == shape:
            continue
        if len(shape) == len(_flattened(other)) == 1:
            sizes = [shape[0], math.prod(other)]
            raise ValueError(
                f"Found input variables with inconsistent numbers of samples: {sizes}. "
                f"labels_true has {sizes[0]} and {name} has {sizes[1]}; they must be equally long."
            )
        raise ValueError(
            f"labels_true has shape {true} and {name} has shape {other}. "
            "They must be 1D and equally long, or have the same shape."
        )
    return shape


def _flattened(shape: Shape) -> Shape:
    return (math.prod(shape),) if len(shape) == 2 and 1 in shape else shape


def _warn_of_different_indexes(arguments: dict[str, Any]) -> None:
    indexes = [
        (name, value.index)
        for name, value in arguments.items()
        if is_instance(value, "pandas", "Series", "DataFrame")
    ]
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        if not first.equals(index):
            warn(
                f"{first_name} and {name} are compared by position, but the two indexes differ. "
                f"To align them by index, pass {name}.reindex({first_name}.index); to keep the "
                f"positions, pass {name}.to_numpy()."
            )


def as_weights(values: Any, name: str) -> Array:
    """Weights or counts as an array that the core reads. The core checks their values."""
    values = only_column(values, name)
    if is_instance(values, "torch", "Tensor"):
        values = tensor_to_numpy(values, name)
    if is_instance(values, "numpy.ma", "MaskedArray") and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values. Fill them, with 0 to leave those points out.")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has no regular shape: {error}") from None
    # NumPy turns large integers into floats or objects, which must not pass as fractional.
    is_rounded = isinstance(values, Sequence) and array.dtype.kind == "f" and (array >= 2**63).any()
    if is_rounded or array.dtype == object:
        items = np.array(values, object).reshape(-1).tolist()
        if not all(hasattr(type(item), "__float__") for item in items):
            raise InvalidParameterError(f"{name} must hold numbers only, with none missing.")
        integers = [item for item in items if isinstance(item, int)]
        if any(abs(item) >= 2**63 for item in integers):
            raise ValueError(f"{name} holds a value beyond the limit of 2**63 - 1.")
        if len(integers) == len(items):
            return array.astype(np.int64)
    if array.dtype.kind not in "biufO":
        raise InvalidParameterError(f"{name} must hold numbers, not {array.dtype} values.")
    is_readable = array.dtype.kind in "biu" or (
        array.dtype.kind == "f" and array.itemsize in (4, 8)
    )
    return array if is_readable else array.astype(np.float64)


def bad_weight_error(weights: Array, name: str) -> ValueError:
    flat = weights.reshape(-1)
    position = int(np.argmin(np.isfinite(flat) & (flat >= 0)))
    return ValueError(
        f"{name} must be finite and not negative, but holds {flat[position]} at position "
        f"{position}."
    )
