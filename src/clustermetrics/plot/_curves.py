"""From results, the scores at every cut or matched objects, to the curves of a score plot."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._tasks.object_matches import ObjectMatches
from ..experiments._columns import (
    CUT_LEVELS,
    OBJECT_COUNTS,
    RATES,
    companions_of,
    conditions,
    deviation_of,
    interval_of,
    is_companion,
    is_our_score,
    listed,
    require,
)
from ..experiments._levels import with_short_names
from ..experiments._tidy import asked_scores, figures, run_numbers, score_columns, tidy

_NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e-?\d+)?)")


class Curve(NamedTuple):
    method: str  # empty if there is only a curve for each metric
    metric: str
    places: Array
    means: Array
    band: Array | None  # two rows: its low and its high edge


class Chart(NamedTuple):
    curves: list[Curve]
    metrics: list[str]
    x: str
    columns: list[str]  # all that the results have
    ticks: Sequence[str] = ()  # the name of each place, if `x` holds no numbers
    title: str = ""
    of_cuts: bool = False
    along_iou: bool = False


def chart_of(
    results: Any, metrics: str | Iterable[str] | None, x: str | None, dataset: Any, *, panels: bool
) -> Chart:
    """With `panels`, each metric has Axes of its own, so that by default all of them fit."""
    names = None if metrics is None else listed(metrics)
    if names == []:
        raise InvalidParameterError("metrics is empty. Name at least one, or pass None.")
    if x is not None and len(listed(x)) != 1:
        raise InvalidParameterError(f"x must be the name of one column, not {x!r}.")
    if isinstance(results, ObjectMatches):
        results = results.to_pandas()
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
    if not isinstance(results, Mapping | pd.DataFrame):
        return None
    others = {x for x in results if not (is_our_score(x) or is_companion(str(x), ()))}
    for level in CUT_LEVELS:
        if others == {level, "n_clusters"}:
            levels = np.asarray(results[level])
            if levels.dtype.kind == "f" and len(np.unique(levels)) == levels.size > 0:
                return level
    return None


def _chart_of_cuts(cuts: Any, names: list[str] | None, x: str) -> Chart:
    """Straight from the arrays: there is nothing to average, and tidying a million rows is slow."""
    columns = list(cuts)
    (x,) = require(x, columns)
    names = asked_scores(columns, names) or list(filter(is_our_score, columns))
    if not names:
        raise ValueError(f"results has no column of scores. It has {', '.join(columns)}.")
    for name in columns:
        if len(cuts[name]) != len(cuts[x]):
            raise ValueError(f"results has {len(cuts[name]):,} of {name}, {len(cuts[x]):,} of {x}.")
    order = np.argsort(-np.asarray(cuts["n_clusters"], float), kind="stable")
    places = np.asarray(cuts[x])[order]

    def curve(name: str) -> Curve:
        ends = [np.asarray(cuts[end], float)[order] for end in interval_of(name, columns)]
        means = np.asarray(cuts[name], float)[order]
        return Curve("", name, places, means, np.array(ends) if ends else None)

    return Chart(list(map(curve, names)), names, x, columns, of_cuts=True)


def _chart_of_runs(
    frame: pd.DataFrame, names: list[str] | None, x: str | None, dataset: Any, *, panels: bool
) -> Chart:
    columns = list(frame.columns)
    names = asked_scores(columns, names)
    fixed = conditions(columns, names or ())
    of_objects = all(name in columns for name in ("threshold", *OBJECT_COUNTS))
    if x is None:
        x = next((key for key in fixed if key in RATES), "threshold" if of_objects else "method")
    (x,) = require(x, columns)
    defaults = [] if names else score_columns(frame, [x])
    frame = _one_setting(with_short_names(frame, [x]), x, fixed, dataset)
    has_methods = x != "method" and "method" in frame and set(frame["method"]) != {""}
    if has_methods and x not in RATES:
        has_methods = frame.groupby("method")[x].nunique().max() > 1 or frame[x].nunique() == 1
    if names is None:
        # On one axis, counts would flatten the shares.
        shares = [name for name in defaults if name not in OBJECT_COUNTS]
        names = shares if of_objects and shares else defaults
        if has_methods and not panels:
            names = names[:1]
    numeric = [*names, *(column for name in names for column in companions_of(name, columns))]
    frame = frame.assign(**{name: figures(frame, name) for name in numeric})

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
    along_iou = of_objects and x == "threshold"
    return Chart(curves, names, x, columns, list(map(str, ticks)), title, along_iou=along_iou)


def _mean_curve(method: str, metric: str, rows: pd.DataFrame, places: pd.Series[Any]) -> Curve:
    grouped = rows.groupby(places)
    means, deviations = grouped[metric].mean(), grouped[metric].std()
    if quoted := deviation_of(metric, rows.columns):  # quoted figures bring their own
        deviations = deviations.fillna(grouped[quoted].first())
    band = np.array([means - deviations, means + deviations])
    if ends := interval_of(metric, rows.columns):
        interval = grouped[ends].first().to_numpy().T
        # The intervals of several runs make none for their mean.
        is_single = (grouped[metric].count() == 1).to_numpy() & np.isfinite(interval).all(axis=0)
        band = np.where(is_single, interval, band)
    return Curve(method, metric, means.index.to_numpy(), means.to_numpy(), band)


def _one_setting(frame: pd.DataFrame, x: str, fixed: list[str], dataset: Any) -> pd.DataFrame:
    """Refuse to average over data sets or rates, which would pass for spread over runs."""
    if dataset is not None:
        require("dataset", frame.columns)
        if not (frame["dataset"] == dataset).any():
            known = list(dict.fromkeys(frame["dataset"]))
            raise ValueError(f"results has no data set {dataset!r}. It has {known}.")
        frame = frame[frame["dataset"] == dataset]
    for key in fixed:
        if key != x and frame[key].nunique() > 1:
            known = list(dict.fromkeys(frame[key]))
            advice = "Pass dataset=..." if key == "dataset" else "Select the rows of one"
            raise ValueError(f"results has several values of {key}: {known}. {advice}")
    if (runs := run_numbers(frame, [x])) is not None:
        cell = frame[list({x, "method"} & set(frame.columns))].assign(run=runs)[runs.notna()]
        if cell.duplicated().any():
            raise ValueError(
                f"results has several rows for one method, {x} and run. Select one setting, or "
                "pass the column that tells them apart as x."
            )
    return frame
