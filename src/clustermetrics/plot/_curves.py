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
    direction,
    interval_of,
    is_companion,
    is_our_score,
    listed,
    require,
)
from ..experiments._levels import with_short_names
from ..experiments._runs import refuse_pooled_settings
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


def charts_of(
    results: Any, metrics: str | Iterable[str] | None, x: str | None, dataset: Any, *, n_panels: int
) -> list[Chart]:
    """One for each data set. Given a panel for each metric, by default all of them are drawn."""
    names = None if metrics is None else listed(metrics)
    if names == []:
        raise InvalidParameterError("metrics is empty. Name at least one, or pass None.")
    if x is not None and len(listed(x)) != 1:
        raise InvalidParameterError(f"x must be the name of one column, not {x!r}.")
    if isinstance(results, ObjectMatches):
        results = results.to_pandas()
    if dataset is None and (level := _level_of_cuts(results)):
        return [_chart_of_cuts(results, names, x or level)]
    frame = tidy(results, "plot")
    frames = _by_dataset(
        frame, dataset, is_along=x is not None and require(x, frame.columns) == ["dataset"]
    )
    first = _chart_of_runs(frames[0], names, x, panels=n_panels > len(frames))
    return [first, *(_chart_of_runs(rows, first.metrics, x, panels=True) for rows in frames[1:])]


def _by_dataset(frame: pd.DataFrame, dataset: Any, *, is_along: bool) -> list[pd.DataFrame]:
    """With `is_along` the data sets are on the horizontal axis, and so stay together."""
    if dataset is None and ("dataset" not in frame or frame["dataset"].isna().all()):
        return [frame]
    require("dataset", frame.columns)
    known = frame["dataset"].dropna().unique().tolist()
    chosen = known
    if dataset is not None:
        chosen = list(dataset) if isinstance(dataset, list | np.ndarray) else [dataset]
    for name in chosen or [None]:
        if name not in known:
            raise ValueError(f"results has no data set {name!r}. It has {known}.")
    groups = [chosen] if is_along else [[name] for name in chosen]
    return [frame[frame["dataset"].isin(group)] for group in groups]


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
    frame: pd.DataFrame, names: list[str] | None, x: str | None, *, panels: bool
) -> Chart:
    columns = list(frame.columns)
    names = asked_scores(columns, names)
    fixed = conditions(columns, names or ())
    of_objects = all(name in columns for name in ("threshold", *OBJECT_COUNTS))
    if x is None:
        x = next((key for key in fixed if key in RATES), "threshold" if of_objects else "method")
    (x,) = require(x, columns)
    defaults = [] if names else score_columns(frame, [x])
    frame = with_short_names(frame, [x])
    _require_one_setting(frame, x, fixed, names or (defaults if len(defaults) == 1 else []))
    has_methods = x != "method" and "method" in frame and set(frame["method"]) != {""}
    if has_methods and x not in RATES:
        # In a sweep each method has one value of x, and no other method has the same.
        is_sweep = (
            not frame[["method", x]].drop_duplicates().apply(pd.Series.duplicated).any(axis=None)
        )
        has_methods = not is_sweep or frame[x].nunique() == 1
        if has_methods and frame.groupby("method")[x].nunique().max() == 1:
            frame = frame.assign(method=_sweeps(frame, x))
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


def _sweeps(frame: pd.DataFrame, x: str) -> pd.Series[str]:
    """Methods such as ward_2 and ward_3 share the line ward_*, unless two have the same x."""
    names = frame["method"].map(str)
    sweeps = names.map(lambda name: _NUMBER.sub("*", name))
    clashes = (
        names.groupby([sweeps, frame[x]]).transform("nunique").groupby(sweeps).transform("max") > 1
    )
    return names.where(clashes | (names.groupby(sweeps).transform("nunique") == 1), sweeps)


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


def _require_one_setting(frame: pd.DataFrame, x: str, fixed: list[str], scores: list[str]) -> None:
    """Refuse to average over rates or settings, which would pass for spread over runs."""
    for key in fixed:
        if key != x and frame[key].nunique() > 1:
            known = list(dict.fromkeys(frame[key]))
            raise ValueError(
                f"results has several values of {key}: {known}. Select the rows of one."
            )
    cell = [name for name in dict.fromkeys([x, "method"]) if name in frame.columns]
    if (runs := run_numbers(frame, [x])) is not None:
        if frame[cell].assign(run=runs)[runs.notna()].duplicated().any():
            raise ValueError(
                f"results has several rows for one method, {x} and run. Select one setting, or "
                "pass the column that tells them apart as x."
            )
    else:
        refuse_pooled_settings(
            frame, cell, [*scores, *(name for name in frame.columns if direction(name))]
        )
