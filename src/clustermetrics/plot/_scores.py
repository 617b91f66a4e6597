"""Scores against the noise rate, along a sweep, at every cut, or against the IoU threshold."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar, overload

import numpy as np
from matplotlib.axes import Axes

from .._scoring.errors import InvalidParameterError, plural
from .._scoring.types import Array
from .._scoring.values import object_array
from .._support.docstrings import documented
from ..experiments._columns import directions, scale_of
from ._axes import add_panels, axes_or_new, literal, new_figure
from ._best import faint_methods, mark_best
from ._curves import Chart, charts_of
from ._lines import draw_curves, draw_legend

Several = TypeVar("Several", bound=Sequence[Axes] | Array)


@overload
def scores(
    results: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    x: str | None = None,
    dataset: Any = None,
    ax: Axes | None = None,
    lower_is_better: Collection[str] = (),
    higher_is_better: Collection[str] = (),
) -> Any: ...
@overload
def scores(
    results: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    x: str | None = None,
    dataset: Any = None,
    ax: Several,
    lower_is_better: Collection[str] = (),
    higher_is_better: Collection[str] = (),
) -> Several: ...
@documented
def scores(
    results: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    x: str | None = None,
    dataset: Any = None,
    ax: Axes | Sequence[Axes] | Array | None = None,
    lower_is_better: Collection[str] = (),
    higher_is_better: Collection[str] = (),
) -> Axes | Sequence[Axes] | Array:
    """Draw mean scores as lines, in bands of one sample standard deviation over the runs.

    Where a point is one run with an interval, such as `ari_low` to `ari_high`, that is its band.
    A ring marks the best point of each metric, or the best method at each noise rate or data set.
    Names that differ only in their numbers are sorted by those, so k2 comes before k10. If more
    than 20 methods have a line, the 10 best by the first metric are named, and the rest are grey.

    Parameters
    ----------
    results : DataFrame, path, dict of arrays or ObjectMatches
        The result of `experiments.run`, `experiments.compare`, `evaluate_cuts`,
        `evaluate_thresholds` or `match_objects`, or anything that `experiments.summarize` takes.
    metrics : str or list of str, optional
        The scores to draw. The default is all of them, or only the first if each method has a line
        and there is a single Axes. Of objects, `tp`, `fp` and `fn` are drawn only if named.
    x : str, optional
        The column along the horizontal axis. The default is `noise` or `rate` if there is such a
        column, the IoU threshold for objects, and otherwise `method`. Each method gets a line,
        unless the methods form a sweep, in which each has just one value of `x`.

        For cuts the default is `height` or `threshold`, whose first, infinite value is left out.
        You can also ask for `n_clusters`.
    dataset : label or list of labels, optional
        The data sets to draw, each on panels of its own. The default is all of them.
    ax : matplotlib.axes.Axes, or a list or array of them, optional
        For each data set in turn, one Axes for all metrics, or one for each. The default is a new
        figure, in which metrics of different scales have a panel each.
    {directions}

    Returns
    -------
    matplotlib.axes.Axes, or a list or array of them
        `ax` if it was given, and otherwise the Axes of the new figure. Several come as an array,
        with a row for each data set if there are several of those too.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> sweep = {k: [i % k for i in range(12)] for k in (2, 3, 4, 6)}
    >>> ax = cm.plot.scores(cm.experiments.compare(sweep[4], sweep), x="n_clusters")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['ACC', 'NMI', 'ARI', 'PUR']
    """
    given = [] if ax is None else list(np.ravel(np.array(ax, object)))
    if not all(isinstance(panel, Axes) for panel in given):
        raise InvalidParameterError(f"ax must be matplotlib Axes or a list of them, not {ax!r}.")
    charts = charts_of(results, metrics, x, dataset, n_panels=len(given))
    names = charts[0].metrics
    signs = directions(charts[0].columns, lower_is_better, higher_is_better)
    if ax is None:
        n_each = 1 if len(set(map(scale_of, names))) == 1 else len(names)
        if len(charts) == n_each == 1:
            ax = axes_or_new(None)
        else:
            ax = add_panels(new_figure(), len(charts), n_each).squeeze()
        given = list(np.ravel(np.array(ax, object)))
    if len(given) not in (len(charts), len(charts) * len(names)):
        raise InvalidParameterError(
            f"ax holds {len(given)} Axes, but the metrics are {names}, on "
            f"{plural(len(charts), 'data set')}. For each data set pass one Axes for each metric, "
            "or one for all. Choose among data sets with dataset=."
        )
    for chart, panels in zip(charts, object_array(given).reshape(len(charts), -1), strict=True):
        _draw_chart(list(panels), chart, signs)
    return ax


def _draw_chart(panels: list[Axes], chart: Chart, signs: dict[str, int]) -> None:
    if len(panels) == 1:
        draw_legend(panels[0], _draw_panel(panels[0], chart, chart.metrics, signs))
        return
    # The lines look alike in every panel, so one legend serves, at the top right.
    corner = max(panels, key=lambda panel: tuple(panel.get_position().max))
    for panel, metric in zip(panels, chart.metrics, strict=True):
        entries = _draw_panel(panel, chart, [metric], signs)
        if panel is corner and chart.curves[0].method:
            draw_legend(panel, entries)


def _draw_panel(ax: Axes, chart: Chart, metrics: list[str], signs: dict[str, int]) -> list[Any]:
    """Draw some of the metrics, and return the entries of their legend."""
    curves = [curve for curve in chart.curves if curve.metric in metrics]
    entries = draw_curves(ax, chart, curves, faint_methods(chart, signs[chart.metrics[0]]))
    captions = [
        mark_best(ax, chart, [curve for curve in curves if curve.metric == name], signs[name])
        for name in metrics
    ]
    if any(captions):
        caption = captions[0] if len(set(captions)) == 1 else "best of each metric"
        ax.annotate(
            f"\N{WHITE CIRCLE} {caption}",
            (1, 1),
            (0, 3),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="right",
            va="bottom",
            size="small",
        )
    if chart.title:
        ax.set_title(literal(chart.title), pad=18)  # above the caption
    return entries
