"""Marking the best in a score plot."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._scoring.types import Array
from .._support.types import Axes
from ..experiments._columns import CONDITIONS, NO_BEST
from ._axes import literals
from ._curves import Chart, Curve

# More methods than this cannot be told apart, and then only as many are named as there are colours.
_MAX_METHODS = 20
_N_COLOURS = 10


def faint_methods(chart: Chart, sign: int) -> set[str]:
    """Of very many methods, all but those with the best mean of the first metric."""
    means = {}
    for curve in chart.curves:
        if curve.metric == chart.metrics[0]:
            scores = sign * curve.means[np.isfinite(curve.means)]
            means[curve.method] = scores.mean() if scores.size else -np.inf
    if len(means) <= _MAX_METHODS:
        return set()
    return set(sorted(means, key=lambda method: -means[method])[_N_COLOURS:])


def mark_best(ax: Axes, chart: Chart, curves: Sequence[Curve], sign: int) -> str:
    """Ring the best among the curves of one metric, and return what the ring means."""
    places = np.concatenate([curve.places for curve in curves])
    means = np.concatenate([curve.means for curve in curves])
    # Along these nobody chooses a value, so the question is which method is best at each.
    is_given = chart.x in CONDITIONS or chart.along_iou
    if sign == NO_BEST or np.isnan(means).all() or (is_given and len(curves) == 1):
        return ""
    if is_given:
        distinct, place_of = np.unique(places, return_inverse=True)
        highest = np.full(len(distinct), np.nan)
        np.fmax.at(highest, place_of, sign * means)
        _ring(ax, distinct, sign * highest)
        return "best method"
    tied = np.flatnonzero(sign * means == np.nanmax(sign * means))
    best = tied[-1] if chart.of_cuts else tied[0]  # of equal cuts, the coarsest
    _ring(ax, places[[best]], means[[best]])
    if chart.ticks:
        where = literals(chart.ticks, 24)[int(places[best])]
    else:
        where = f"{places[best]:,}" if places.dtype.kind in "iu" else f"{places[best]:.4g}"
    ties = f", tied with {len(tied) - 1:,} more" if len(tied) > 1 else ""
    return f"best: {means[best]:.4g} at {where}{ties}"


def _ring(ax: Axes, places: Array, means: Array) -> None:
    ax.scatter(places, means, s=90, facecolors="none", edgecolors="black", linewidths=1, zorder=3)
