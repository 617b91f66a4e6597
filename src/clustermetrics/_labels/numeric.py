"""Weights, scores and other plain numbers, from any container."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.errors import InvalidParameterError
from .._base.extras import is_instance
from .._base.foreign import on_host
from .._base.types import Array
from .._base.wording import plural
from .encoded import flattened
from .libraries import is_stream, only_column

_LARGEST_EXACT_INTEGER = 2**53


def as_weights(values: Any, name: str) -> Array:
    """Weights or counts as an array that the core reads. The core checks their values."""
    values = only_column(on_host(list(values) if is_stream(values) else values, name), name)
    if is_instance(values, "numpy.ma", "MaskedArray") and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values. Fill them, with 0 to leave those points out.")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has no regular shape: {error}") from None
    # NumPy turns large integers into floats or objects, which must not pass as fractional.
    is_rounded = isinstance(values, Sequence) and array.dtype == float and (array >= 2**63).any()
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


def checked_scores(scores: Any, pairs: int) -> Array:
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
    if is_integer and max(int(array.max()), -int(lowest)) > _LARGEST_EXACT_INTEGER:
        raise ValueError(
            "scores holds integers beyond 2**53, which thresholds cannot tell apart. Pass their "
            "ranks, or floats."
        )
    return array


def as_numbers(values: Any, name: str) -> Array:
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
