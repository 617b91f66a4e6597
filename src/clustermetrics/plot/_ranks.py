"""The critical-difference diagram."""

from __future__ import annotations

import itertools
import math
import textwrap

import numpy as np
import pandas as pd

from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._support.types import Axes, DataFrame
from ..experiments._rank import too_few_note
from ..experiments._statistics import check_alpha
from ._axes import axes_or_new, literals

# The vertical unit is one line of names.
_LINE_INCHES = 0.25
_BAR_STEP = 0.5


def ranks(ranking: DataFrame, *, alpha: float = 0.05, ax: Axes | None = None) -> Axes:
    """Draw the methods along their mean ranks, with bars that join those not shown to differ.

    This is a critical-difference diagram. Two methods differ if both Friedman's test and their
    pairwise test reject. A bar covers neighbours of which no two differ. Pairwise tests need not
    follow the ranks, so a dotted line joins any other two that do not differ.

    Parameters
    ----------
    ranking : DataFrame
        The result of `experiments.rank`.
    alpha : float, default 0.05
        The level of the tests. The figure says if there are too few data sets to reach it.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new figure, as tall as the names need.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    References
    ----------
    - Demšar (2006). Statistical comparisons of classifiers over multiple data sets. Journal of
      Machine Learning Research 7.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> results = {"dataset": sorted([*range(8)] * 2), "method": ["a", "b"] * 8, "acc": range(16)}
    >>> ax = cm.plot.ranks(cm.experiments.rank(results, "acc"))
    >>> [text.get_text() for text in ax.texts]
    ['b (1.00)', 'a (2.00)']
    """
    check_alpha(alpha)
    _check_ranking(ranking)
    ranking = ranking.sort_values("mean_rank", kind="stable")
    places = ranking["mean_rank"].to_numpy()
    n_datasets, friedman = int(ranking["n_datasets"].iloc[0]), ranking["friedman_p"].iloc[0]
    differs = ranking[[f"p_{method}" for method in ranking.index]].to_numpy() < alpha
    if friedman >= alpha:
        differs[:] = False
    # Rows may have been left out of the frame, but they count in the ranks and the correction.
    n_methods = sum(str(name).startswith("p_") for name in ranking.columns)

    is_new = ax is None
    ax = axes_or_new(ax)
    top = _draw_joins(ax, places, differs) + 0.5
    n_left = math.ceil(len(places) / 2)
    margin = 0.04 * (n_methods - 1)
    left, right = 1 - margin, n_methods + margin
    names = literals(ranking.index, 24)
    for number, (method, place) in enumerate(zip(names, places, strict=True)):
        # The outermost methods get the top lines, so that no two lines cross.
        if number < n_left:
            edge, depth, side, gap = left, top + number, "right", -3
        else:
            edge, depth, side, gap = right, top + len(places) - 1 - number, "left", 3
        ax.plot([place, place, edge], [0, depth, depth], color="0.4", lw=0.8, clip_on=False)
        ax.annotate(
            f"{method} ({place:.2f})",
            (edge, depth),
            (gap, 0),
            textcoords="offset points",
            ha=side,
            va="center",
            annotation_clip=False,
        )
    ax.set(xlim=(left, right), ylim=(top + n_left - 0.5, 0), yticks=[])
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set_bounds(1, n_methods)
    ax.xaxis.tick_top()
    ax.set_xticks(range(1, n_methods + 1, math.ceil(n_methods / 12)))
    test = "" if math.isnan(friedman) else f" (Friedman p = {friedman:.2g})"
    ax.set_title(f"mean rank over {n_datasets} data sets{test}", size="medium")
    note = too_few_note(n_datasets, n_methods, alpha)
    note = note or f"Joined methods are not shown to differ at p < {alpha:g}."
    ax.set_xlabel(textwrap.fill(note, 60), size="small")
    if is_new:
        ax.figure.set_figheight(1 + _LINE_INCHES * (top + n_left))  # type: ignore[union-attr]
    return ax


def _check_ranking(ranking: DataFrame) -> None:
    if not isinstance(ranking, pd.DataFrame) or ranking.empty:
        raise InvalidParameterError("ranking must be the frame that experiments.rank returns.")
    for name in ("mean_rank", "n_datasets", "friedman_p", *(f"p_{x}" for x in ranking.index)):
        if name not in ranking:
            raise InvalidParameterError(
                f"ranking has no column {name!r}. Pass the frame that experiments.rank returns, "
                "with the methods as its index."
            )


def _draw_joins(ax: Axes, places: Array, differs: Array) -> float:
    """Draw each bar and dotted line on a level of its own, and return the depth of the last."""
    bars = _bars(differs)
    joins = [(pair, "-", 3) for pair in bars]
    for a, b in itertools.combinations(range(len(places)), 2):
        if not differs[a, b] and not any(first <= a and b <= last for first, last in bars):
            joins.append(((a, b), ":", 1))
    for level, (pair, style, width) in enumerate(joins, 1):
        depth = [level * _BAR_STEP] * 2
        ax.plot(places[list(pair)], depth, f"ko{style}", lw=width, markersize=3, zorder=3)
    return (len(joins) + 1) * _BAR_STEP


def _bars(differs: Array) -> list[tuple[int, int]]:
    """The first and last method of each longest stretch in which no two differ."""
    bars, last = [], 0
    for first in range(len(differs)):
        reached = last = max(last, first)
        while last + 1 < len(differs) and not np.any(differs[last + 1, first : last + 1]):
            last += 1
        if last > reached:
            bars.append((first, last))
    return bars
