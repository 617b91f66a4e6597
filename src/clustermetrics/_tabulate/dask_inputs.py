"""The Dask collections that can be labels, and whether their rows come in one order."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

from .._base.errors import InvalidParameterError, warn
from .._base.extras import is_instance
from .._labels.points import UnreadPoints
from .._labels.sides import Unread, is_on_dask

# How Dask names the steps that deal the rows of a frame to new partitions.
_SHUFFLE = re.compile(r"(disk|task|p2p)shuffle|shuffle-transfer|hash-?join")


def is_series(value: object) -> bool:
    return is_instance(value, "dask.dataframe", "Series")


def is_array(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def with_known_shape(array: Any) -> Any:
    # On a copy, since Dask records the sizes in place.
    return array.copy().compute_chunk_sizes() if any(map(math.isnan, array.shape)) else array


def checked(points: UnreadPoints) -> UnreadPoints:
    """The points with every Dask collection as an array or a Series."""
    points = _mapped(points, _array_or_series)
    sides = [side for side in points if side]
    shuffles = [_shuffles(side.labels) for side in sides]
    for side, own in zip(sides, shuffles, strict=True):
        if own != shuffles[0]:
            warn(
                f"{sides[0].name} and {side.name} are compared by position, but they do not come "
                "from the same Dask shuffle or merge, so their rows may be in different orders. "
                "Pass Series of one DataFrame, as in frame['a'], without .values or "
                ".to_dask_array()."
            )
            break
    return points


def as_arrays(points: UnreadPoints) -> UnreadPoints:
    """Checked points, with every Dask collection as an array that can be sliced."""
    return _mapped(points, lambda x, _: with_known_shape(x.to_dask_array() if is_series(x) else x))


def _mapped(points: UnreadPoints, convert: Callable[[Any, str], Any]) -> UnreadPoints:
    return UnreadPoints._make(
        side._replace(labels=convert(side.labels, side.name))
        if isinstance(side, Unread) and is_on_dask(side.labels)
        else side
        for side in points
    )


def _array_or_series(value: Any, name: str) -> Any:
    if is_instance(value, "dask.dataframe", "DataFrame") and len(value.columns) == 1:
        return value[value.columns[0]]
    if is_instance(value, "dask.dataframe", "Index"):
        return value.to_series()
    if is_instance(value, "xarray", "DataArray"):
        return value.data
    if not (is_series(value) or is_array(value)):
        raise InvalidParameterError(
            f"{name} must be a Dask array or one Dask Series, not {type(value).__name__}."
        )
    return value


def _shuffles(value: Any) -> set[str]:
    """The shuffles that decide the order of the rows. Each array has planned its own already."""
    if is_array(value):
        names = {key[0] if isinstance(key, tuple) else key for key in value.__dask_graph__()}
    elif is_series(value) and not value.known_divisions:  # a sorted index is compared instead
        names = {step._name for step in value.expr.lower_completely().walk()}
    else:
        return set()
    return {name for name in map(str, names) if _SHUFFLE.search(name)}
