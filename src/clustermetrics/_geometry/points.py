"""What goes into the core for the scores without a truth, and what comes back."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from .._scoring.types import Array

# Given the work done so far, and that expected.
OnProgress = Callable[[int, int], None] | None


class Points(NamedTuple):
    values: Array  # in C order
    scale: float  # a power of two, which no score depends on
    unit: bool  # each row is brought to length 1 instead
    in_float: bool  # and otherwise in float64


class SparsePoints(NamedTuple):
    starts: Array
    columns: Array
    values: Array
    scale: float
    unit: bool


class Centroids(NamedTuple):
    """Each is a row of the anchors plus a row of the offsets. See distances/points.hpp."""

    anchors: Points
    anchor_rows: Array
    offset_rows: Array
    offsets: Array
    sizes: Array
    variances: Array


class Means(NamedTuple):
    """For each point, its mean distance to the rest of its cluster and to the nearest other."""

    own: Array  # NaN for a point that is left out
    nearest: Array
    neighbours: Array  # the code of that other cluster


def scale_for(largest: float, *, in_float: bool = False) -> float:
    """A power of two that leaves the most room below the largest square that cannot overflow."""
    top, limit = (40, 126) if in_float else (400, 1000)
    return 2.0 ** (max(-limit, min(limit, top - math.frexp(largest)[1])) if largest else limit)
