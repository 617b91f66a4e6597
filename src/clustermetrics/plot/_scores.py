"""Scores against the noise rate, along a sweep, at every cut, or against the IoU threshold."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar, overload

import numpy as np
from matplotlib.axes import Axes

from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._support.docstrings import documented
from ..experiments._columns import directions
from ._axes import axes_or_new, literal
from ._best import faint_methods, mark_best
from ._curves import Chart, chart_of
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
) -> Axes: ...
@overload
def scores(
    results: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    x: str | None = None,
    dataset: Any = None,
    ax: Several,
    lower_is_better: Collection[str] = (),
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
) -> Axes | Sequence[Axes] | Array:
    """Draw mean scores as lines, in bands of one sample standard deviation over the runs.

    Where a point is one run with an interval, such as `ari_low` to `ari_high`, that is its band.
    A ring marks the best point of each metric, or the best method at each noise rate or data set.
    Names that differ only in their numbers are sorted by those, so k2 comes before k10. If more
    than 20 methods have a line, the 10 best by the first metric are named, and the rest are grey.

    Parameters
    ----------
    results : DataFrame, dict of arrays or ObjectMatches
        The result of `experiments.run`, `experiments.compare`, `evaluate_cuts`,
        `evaluate_thresholds` or `match_objects`, or any frame that `experiments.summarize` takes.
    metrics : str or list of str, optional
        The scores to draw. The default is all of them, or only the first if each method has a line
        and there is a single Axes. Of objects, `tp`, `fp` and `fn` are drawn only if named.
    x : str, optional
        The column along the horizontal axis. The default is `noise` or `rate` if there is such a
        column, the IoU threshold for objects, and otherwise `method`. Each method gets a line,
        unless the methods form a sweep, in which each has just one value of `x`.

        For cuts the default is `height` or `threshold`, whose first, infinite value is left out.
        You can also ask for `n_clusters`.
    dataset : label, optional
        The data set to draw, if `results` holds several.
    ax : matplotlib.axes.Axes, or a list or array of them, optional
        One Axes for all metrics, or one for each. The default is a new figure.
    {lower_is_better}

    Returns
    -------
    matplotlib.axes.Axes, or a list or array of them
        `ax` if it was given, and otherwise the Axes of the new figure.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> sweep = {k: [i % k for i in range(12)] for k in (2, 3, 4, 6)}
    >>> ax = cm.plot.scores(cm.experiments.compare(sweep[4], sweep), x="n_clusters")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['ACC', 'NMI', 'ARI', 'PUR']
    """
    panels = list(np.ravel(np.array(ax, object)))
    if ax is not None and not all(isinstance(panel, Axes) for panel in panels):
        raise InvalidParameterError(f"ax must be matplotlib Axes or a list of them, not {ax!r}.")
    chart = chart_of(results, metrics, x, dataset, panels=len(panels) > 1)
    signs = directions(chart.metrics, chart.columns, lower_is_better)
    if ax is None:
        ax = panels[0] = axes_or_new(None)
    if len(panels) == 1:
        draw_legend(panels[0], _draw_panel(panels[0], chart, chart.metrics, signs))
        return ax
    if len(panels) != len(chart.metrics):
        raise InvalidParameterError(
            f"ax holds {len(panels)} Axes, but the metrics are {chart.metrics}. Pass one Axes for "
            "each metric, or one for all."
        )
    # The lines look alike in every panel, so one legend serves, at the top right.
    corner = max(panels, key=lambda panel: tuple(panel.get_position().max))
    for panel, metric in zip(panels, chart.metrics, strict=True):
        entries = _draw_panel(panel, chart, [metric], signs)
        if panel is corner and chart.curves[0].method:
            draw_legend(panel, entries)
    return ax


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
