"""Some rows of X, checked and in a form that the core reads."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._scoring.types import Array


class Extent(NamedTuple):
    """Bounds on the magnitudes of the values that are not 0."""

    smallest: float
    largest: float

    def joined(self, other: Extent) -> Extent:
        smallest = min(self.smallest or math.inf, other.smallest or math.inf)
        return Extent(smallest if smallest < math.inf else 0, max(self.largest, other.largest))


class Block(NamedTuple):
    rows: slice
    values: Array  # in C order
    extent: Extent


def is_wide(dtype: np.dtype[Any]) -> bool:
    """Whether it has more digits than float64."""
    return bool(dtype.itemsize > (8 if dtype.kind == "f" else 4))


def readable_type(given: np.dtype[Any]) -> np.dtype[Any]:
    """The core reads most types as they are, so that none needs a wider copy."""
    if is_wide(given):
        return np.dtype(np.float64)
    return np.dtype(np.uint8) if given.kind == "b" else given.newbyteorder("=")


def difference(values: Array, origin: Array) -> Array:
    """Of a wide type, rounded only once."""
    if origin.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):  # which is then refused as infinity
            return np.asarray(values - origin, np.float64)
    # By halves, since it may not fit the type.
    (high, low), (high_origin, low_origin) = (np.divmod(x, 2**32) for x in (values, origin))
    gaps: Array = np.subtract(high, high_origin, dtype=float) * 2**32
    gaps += np.subtract(low, low_origin, dtype=float)
    return gaps


def in_c_order(values: Any, dtype: np.dtype[Any], out: Array | None = None) -> Array:
    """It is copied only if it must be, or into `out`."""
    array = np.asarray(values)
    if out is None and array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    out = np.empty(array.shape, dtype) if out is None else out
    with np.errstate(over="ignore"):  # which is then refused as infinity
        out[...] = array
    return out


def extent_of(values: Array, threads: int) -> Extent:
    """Its `largest` is NaN or infinity if some value is."""
    if values.dtype.kind != "f":
        return Extent(1, 2.0 ** (8 * values.itemsize))
    if is_wide(values.dtype):
        values = values.astype(np.float64)
    return Extent(*_core.magnitudes(values, threads))


def finite_extent(values: Array, rows: Any, threads: int) -> Extent:
    """`rows` numbers those of `values` in X. They may also be in Fortran's order."""
    extent = extent_of(values if values.flags.c_contiguous else values.T, threads)
    if not math.isfinite(extent.largest):
        row = int(np.isfinite(values).all(axis=1).argmin())
        raise not_finite(values[row, np.isfinite(values[row]).argmin()], rows[row])
    return extent


def not_finite(value: float, row: Any) -> ValueError:
    return ValueError(
        f"X contains {'NaN' if math.isnan(value) else 'infinity'}, first in row {row}, counted "
        "from 0. Fill in such values, or leave out their rows."
    )
