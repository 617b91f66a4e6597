"""Scores against the noise rate, or along a sweep."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .._base.extras import import_extra
from .._base.types import Axes
from .._report.conventions import heading
from .._report.tidy import (
    are_shares,
    figures,
    require_columns,
    run_numbers,
    score_columns,
    standard_names,
    tidy,
)
from ._axes import axes_or_new, literal

if TYPE_CHECKING:
    import pandas as pd


def scores(
    results: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    x: str | None = None,
    dataset: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw mean scores as lines, in bands of one sample standard deviation over the runs.

    Parameters
    ----------
    results : DataFrame
        From `experiments.run` or `experiments.compare`, or any frame that `summarize` takes.
    metrics : str or list of str, optional
        By default the first score if there is a line for each method, or else every score.
    x : str, optional
        The column along the horizontal axis: by default `noise` if there is one, else `method`.
        There is a line for each method, unless no method has more than one `x`, as in a sweep.
    dataset : optional
        The data set to draw, if `results` holds several.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import clustermetrics as cm
    >>> sweep = {k: [i % k for i in range(12)] for k in (2, 3, 4, 6)}
    >>> ax = cm.plot.scores(cm.experiments.compare(sweep[4], sweep), x="n_clusters")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['ACC', 'NMI', 'ARI', 'PUR']
    """
    ticker = import_extra("matplotlib.ticker", "plot")
    frame = tidy(results, "plot")
    x = ("noise" if "noise" in frame else "method") if x is None else standard_names(x)[0]
    require_columns(frame, [x])
    frame = _one_setting(frame, x, dataset)
    has_methods = x != "method" and "method" in frame
    if has_methods and x != "noise":
        has_methods = frame.groupby("method")[x].nunique().max() > 1 or frame[x].nunique() == 1
    if metrics is None:
        metrics = score_columns(frame, [x])[: 1 if has_methods else None]
    names = standard_names(metrics)
    deviations = [f"{name}_std" for name in names if f"{name}_std" in frame]
    frame = frame.assign(**{name: figures(frame, name) for name in names + deviations})

    ax = axes_or_new(ax)
    places: Any = frame[x]
    if places.dtype.kind not in "iuf":
        codes, ticks = places.factorize()
        places = import_extra("pandas", "plot").Series(codes, frame.index)
        ax.set_xticks(range(len(ticks)), map(literal, ticks), rotation=90 * (len(ticks) > 5))
    elif x == "noise" and are_shares(places.tolist()):
        ax.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    groups = list(frame.groupby("method", sort=False)) if has_methods else [("", frame)]
    lines = []
    for ((method, rows), name), marker in zip(
        itertools.product(groups, names), itertools.cycle("os^Dv<>"), strict=False
    ):
        spread = rows[name].groupby(places).agg(["mean", "std"])
        if f"{name}_std" in rows:  # quoted figures bring their own
            spread["std"] = spread["std"].fillna(rows[f"{name}_std"].groupby(places).first())
        label = f"{method!s} {heading(name) * (len(names) > 1 or not has_methods)}".strip()
        (line,) = ax.plot(spread["mean"], marker=marker, markersize=4, label=literal(label))
        low, high = ((spread["mean"] + sign * spread["std"]).to_numpy() for sign in (-1, 1))
        ax.fill_between(spread.index.to_numpy(), low, high, color=line.get_color(), alpha=0.2, lw=0)
        lines.append(line)
    # Named afterwards, since a legend leaves out labels that start with an underscore.
    for text, line in zip(ax.legend(lines, ["-"] * len(lines)).get_texts(), lines, strict=True):
        text.set_text(line.get_label())
    ax.set_xlabel("noise rate" if x == "noise" else literal(x))
    ax.set_ylabel(literal(heading(names[0])) if len(names) == 1 else "score")
    if "dataset" in frame and x != "dataset":
        ax.set_title(literal(frame["dataset"].iloc[0]))
    return ax


def _one_setting(frame: pd.DataFrame, x: str, dataset: Any) -> pd.DataFrame:
    """Refuse to average over data sets or noise rates, which would pass for spread over runs."""
    if dataset is not None:
        require_columns(frame, ["dataset"])
        if not (frame["dataset"] == dataset).any():
            known = list(dict.fromkeys(frame["dataset"]))
            raise ValueError(f"results has no data set {dataset!r}. It has {known}.")
        frame = frame[frame["dataset"] == dataset]
    for key, advice in (("dataset", "Pass dataset=..."), ("noise", "Select the rows of one")):
        if key != x and key in frame and frame[key].nunique() > 1:
            known = list(dict.fromkeys(frame[key]))
            raise ValueError(f"results has several values of {key}: {known}. {advice}")
    if (runs := run_numbers(frame, [x])) is not None:
        cell = frame[list({x, "method"} & set(frame.columns))].assign(run=runs)[runs.notna()]
        if cell.duplicated().any():
            raise ValueError(
                f"results has several rows for one method, {x} and run. Select one setting, or "
                "pass the column that tells them apart as x."
            )
    return frame
