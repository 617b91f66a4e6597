"""From a frame of results, or from the scores at every cut, to the curves of a score plot."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import InvalidParameterError
from .._base.extras import import_extra
from .._base.types import Array
from .._metrics.registry import METRICS
from .._report.tidy import (
    figures,
    require_columns,
    run_numbers,
    score_columns,
    standard_names,
    tidy,
)

if TYPE_CHECKING:
    import pandas as pd

LEVELS = ("height", "threshold")
_NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e-?\d+)?)")


class Curve(NamedTuple):
    method: str  # empty if there is only a curve for each metric
    metric: str
    places: Array
    means: Array
    deviations: Array | None


class Chart(NamedTuple):
    curves: list[Curve]
    metrics: list[str]
    x: str
    ticks: Sequence[str] = ()  # the name of each place, if `x` holds no numbers
    title: str = ""
    of_cuts: bool = False


def chart_of(
    results: Any, metrics: str | Iterable[str] | None, x: str | None, dataset: Any, *, panels: bool
) -> Chart:
    """With `panels`, each metric has Axes of its own, so that by default all of them fit."""
    names = None if metrics is None else standard_names(metrics)
    if names == []:
        raise InvalidParameterError("metrics is empty. Name at least one, or pass None.")
    x = None if x is None else standard_names(x)[0]
    if dataset is None and (level := _level_of_cuts(results)):
        return _chart_of_cuts(results, names, x or level)
    return _chart_of_runs(tidy(results, "plot"), names, x, dataset, panels=panels)


def in_natural_order(names: Iterable[Any]) -> list[Any]:
    """Names that differ only in their numbers ascend by those. Others keep their order."""
    families: dict[str, list[Any]] = {}
    for name in names:
        families.setdefault(family(name), []).append(name)
    return [name for alike in families.values() for name in sorted(alike, key=_numbers)]


def family(name: object) -> str:
    return _NUMBER.sub("0", str(name))


def _numbers(name: object) -> list[float]:
    return [float(number) for number in _NUMBER.findall(str(name))]


def _level_of_cuts(results: Any) -> str | None:
    """The key of the levels, if these are the scores at every cut: each level once, and no runs."""
    if not isinstance(results, Mapping | import_extra("pandas", "plot").DataFrame):
        return None
    others = set(results) - set(METRICS)
    for level in LEVELS:
        if others == {level, "n_clusters"}:
            levels = np.asarray(results[level])
            if levels.dtype.kind == "f" and len(np.unique(levels)) == levels.size > 0:
                return level
    return None


def _chart_of_cuts(cuts: Any, names: list[str] | None, x: str) -> Chart:
    """Straight from the arrays: there is nothing to average, and tidying a million rows is slow."""
    names = names or [name for name in cuts if name in METRICS]
    if not names:
        raise ValueError(f"results has no column of scores. It has {', '.join(cuts)}.")
    for name in (x, *names):
        if name not in cuts:
            raise InvalidParameterError(
                f"results has no column {name!r}. It has {', '.join(cuts)}."
            )
        if len(cuts[name]) != len(cuts[x]):
            raise ValueError(f"results has {len(cuts[name]):,} of {name}, {len(cuts[x]):,} of {x}.")
    order = np.argsort(-np.asarray(cuts["n_clusters"], float), kind="stable")
    places = np.asarray(cuts[x])[order]
    curves = [Curve("", name, places, np.asarray(cuts[name], float)[order], None) for name in names]
    return Chart(curves, names, x, of_cuts=True)


def _chart_of_runs(
    frame: pd.DataFrame, names: list[str] | None, x: str | None, dataset: Any, *, panels: bool
) -> Chart:
    if x is None:
        x = "noise" if "noise" in frame else "method"
    require_columns(frame, [x])
    frame = _one_setting(frame, x, dataset)
    has_methods = x != "method" and "method" in frame
    if has_methods and x != "noise":
        has_methods = frame.groupby("method")[x].nunique().max() > 1 or frame[x].nunique() == 1
    if names is None:
        names = score_columns(frame, [x])
        if has_methods and not panels:
            names = names[:1]
    deviations = [f"{name}_std" for name in names if f"{name}_std" in frame]
    frame = frame.assign(**{name: figures(frame, name) for name in names + deviations})

    places, ticks = frame[x], []
    if places.dtype.kind not in "iuf":
        ticks = in_natural_order(places.dropna().unique())
        places = places.map({tick: place for place, tick in enumerate(ticks)})
    groups = dict(list(frame.groupby("method", sort=False))) if has_methods else {"": frame}
    curves = [
        _mean_curve(str(method), name, groups[method], places)
        for method in in_natural_order(groups)
        for name in names
    ]
    title = str(frame["dataset"].iloc[0]) if "dataset" in frame and x != "dataset" else ""
    return Chart(curves, names, x, list(map(str, ticks)), title)


def _mean_curve(method: str, metric: str, rows: pd.DataFrame, places: pd.Series[Any]) -> Curve:
    spread = rows[metric].groupby(places).agg(["mean", "std"])
    if f"{metric}_std" in rows:  # quoted figures bring their own
        spread["std"] = spread["std"].fillna(rows[f"{metric}_std"].groupby(places).first())
    return Curve(
        method, metric, spread.index.to_numpy(), spread["mean"].to_numpy(), spread["std"].to_numpy()
    )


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
