"""Drawing the curves of a score plot, their horizontal axis and their legend."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.lines import Line2D

from .._support.types import Axes
from ..experiments._columns import CUT_LEVELS, RATES
from ..experiments._conventions import heading
from ..experiments._tidy import are_shares
from ._axes import literal, literals, percent
from ._curves import Chart, Curve, family

# What stays legible on Axes of the default size.
_MAX_MARKED = 40
_MAX_TICKS = 20
_MAX_RATES = 11
_MAX_LEGEND_ROWS = 20
# Numbers of clusters that span this factor get a logarithmic axis.
_LOG_SPAN = 100
# A longer band is drawn as pixels: matplotlib thins a line for a vector file, but not an area.
_MAX_BAND_POINTS = 2000


def draw_curves(
    ax: Axes, chart: Chart, curves: Sequence[Curve], faint: set[str]
) -> list[tuple[Line2D, str]]:
    """Draw the methods in `faint` in grey, and return the entries of the legend."""
    metrics = list(dict.fromkeys(curve.metric for curve in curves))
    # A line from one method to an unrelated one would suggest something between them.
    is_joined = chart.x != "method" or len(set(map(family, chart.ticks))) <= 1
    markers = itertools.cycle("os^Dv<>")
    # A cut holds from its level up to the next.
    has_steps = chart.of_cuts and chart.x in CUT_LEVELS
    labels = literals(_label(curve, len(metrics)) for curve in curves)
    entries, others = [], []
    for curve, label in zip(curves, labels, strict=True):
        if curve.method in faint:
            (line,) = ax.plot(curve.places, curve.means, ".-", color="0.8", lw=0.6, ms=2, zorder=1)
            others = [(line, f"{len(faint):,} others")]
            continue
        marker = next(markers)
        is_finite = np.isfinite(curve.places)
        # Without markers, matplotlib itself thins a long line to what can be seen.
        (line,) = ax.plot(
            curve.places[is_finite],
            curve.means[is_finite],
            marker=marker if len(curve.places) <= _MAX_MARKED or not is_joined else "",
            markersize=4,
            linestyle="-" if is_joined else "",
            drawstyle="steps-post" if has_steps else "default",
            label=label,
        )
        entries.append((line, label))
        if curve.band is not None and np.isfinite(curve.band).any():
            places, (low, high) = curve.places[is_finite], curve.band[:, is_finite]
            if is_joined and len(curve.places) > 1:
                ax.fill_between(
                    places,
                    low,
                    high,
                    step="post" if has_steps else None,
                    color=line.get_color(),
                    alpha=0.2,
                    lw=0,
                    rasterized=len(curve.places) > _MAX_BAND_POINTS,
                )
            else:
                ax.vlines(places, low, high, color=line.get_color(), lw=1)
    _name_places(ax, chart)
    ax.set_ylabel(literal(heading(metrics[0])) if len(metrics) == 1 else "score")
    return entries + others


def _label(curve: Curve, n_metrics: int) -> str:
    if curve.method and n_metrics == 1:
        return curve.method
    return f"{curve.method} {heading(curve.metric)}".strip()


def _name_places(ax: Axes, chart: Chart) -> None:
    title = "noise rate" if chart.x == "noise" else literal(chart.x)
    ax.set_xlabel("IoU threshold" if chart.along_iou else title)
    places = np.concatenate([curve.places for curve in chart.curves])
    if chart.ticks:
        step = math.ceil(len(chart.ticks) / _MAX_TICKS)
        shown, names = range(0, len(chart.ticks), step), literals(chart.ticks, 24)[::step]
        is_crowded = len(names) * (max(map(len, names)) + 1) > 40
        ax.set_xticks(shown, names, rotation=90 if is_crowded else 0)
    elif chart.x in RATES:
        rates = np.unique(places)
        if len(rates) <= _MAX_RATES:
            ax.set_xticks(rates)
        if chart.x == "noise" and are_shares(rates.tolist()):
            ax.xaxis.set_major_formatter(percent)
    elif chart.x == "n_clusters" and places.size and 0 < _LOG_SPAN * places.min() <= places.max():
        ax.set_xscale("log")
    elif places.dtype.kind in "iu":
        ax.xaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def draw_legend(ax: Axes, entries: Sequence[tuple[Line2D, str]]) -> None:
    """To the right of the Axes, where it covers no data."""
    legend = ax.legend(
        [line for line, _ in entries],
        ["-"] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        ncols=max(1, math.ceil(len(entries) / _MAX_LEGEND_ROWS)),
    )
    # Named afterwards, since a legend leaves out labels that start with an underscore.
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)
    figure: Any = ax.figure.figure  # the whole figure, also from a subfigure
    if figure.get_layout_engine() is None:  # nothing else will make room
        taken = (legend.get_window_extent().x1 - ax.bbox.x1) / ax.bbox.width
        left, bottom, width, height = ax.get_position().bounds
        ax.set_position((left, bottom, width * max(1 - taken, 0.5), height))
        ax.set_in_layout(True)  # which set_position turns off
