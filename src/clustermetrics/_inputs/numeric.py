"""Weights, scores and other plain numbers, from any container."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._support.libraries import is_instance
from .containers import is_stream, only_column
from .foreign import on_host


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
