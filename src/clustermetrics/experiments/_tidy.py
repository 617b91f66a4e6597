"""A user's frame of results, brought to one row for each run and one column for each metric."""

from __future__ import annotations

import functools
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._scoring.values import as_number, lookalikes
from .._support.libraries import import_extra
from ._columns import RATES, RUN_NAMES, is_our_score, listed, may_be_score, require, standard_name
from ._levels import level_columns

if TYPE_CHECKING:
    import pandas as pd

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")
_NO_FIGURE = (*_MISSING, "-", "\N{EN DASH}", "\N{EM DASH}", "oom")


def tidy(results: Any, extra: str) -> pd.DataFrame:
    """A copy under the standard names, with a column for each metric and numeric rates."""
    pandas = import_extra("pandas", extra)
    if isinstance(results, str | os.PathLike):
        # Here, since a frame needs no reader.
        from .._files.sheet import Reading
        from ._reading import read_results

        results, _ = read_results(os.fsdecode(results), Reading())
    if hasattr(results, "schema"):  # polars or Arrow, which pandas would read row by row
        results = {name: list(results[name].to_numpy()) for name in column_names(results)}
    frame: pd.DataFrame = pandas.DataFrame(results)
    is_named = any(name is not None and name not in frame for name in frame.index.names)
    frame = frame.reset_index(drop=not is_named).rename(columns=standard_name)
    frame = frame.loc[:, [not re.fullmatch(r"(Unnamed: \d+)?", name) for name in frame.columns]]
    if frame.empty:
        raise ValueError("results has no rows.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"results has two columns that both mean {twice!r}.")
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))
    frame = frame.assign(**{x: _runs(frame[x]) for x in RUN_NAMES if x in frame})
    frame = frame.assign(**{x: list(map(_rate, frame[x].to_numpy())) for x in RATES if x in frame})
    if all(x in frame for x in RATES) and (frame["noise"].isna() != frame["rate"].isna()).all():
        # Results from two sources, which each have their own word for the same thing.
        frame["noise"] = frame["noise"].where(frame["noise"].notna(), frame.pop("rate"))
    if "metric" in frame and "value" in frame:
        frame = _widened(frame)
    for name, kind in (("method", "methods"), ("dataset", "data sets")):
        if name in frame:
            frame[name] = frame[name].map(_composed)
        if name in frame and (twins := lookalikes(map(str, frame[name].dropna().unique()))):
            raise ValueError(
                f"results has both {twins[0]!a} and {twins[1]!a} among its {kind}. If they are "
                "one, give it one spelling. If they are two, give them names that differ by more."
            )
    return _with_deviations(frame)


def _composed(name: Any) -> Any:
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


def column_names(table: Any) -> Any:
    """Of a polars frame, or of an Arrow table, whose `columns` are not names."""
    return getattr(table, "column_names", table.columns)


def _with_deviations(frame: pd.DataFrame) -> pd.DataFrame:
    """Bring deviations, as papers print them, to columns such as `acc_std`."""
    scores = [name for name in frame.columns if may_be_score(name, frame.columns)]
    if "std" in frame and len(scores) == 1:
        frame = frame.rename(columns={"std": f"{scores[0]}_std"})
    for name in scores:
        parts = frame[name].map(str).str.extract(r"^\s*([-\d.]+)\s*(?:±|\+/?-)\s*([\d.]+)\s*$")
        if (is_pair := parts[0].notna()).any():
            deviations = parts[1].where(is_pair, frame.get(f"{name}_std"))
            means = parts[0].astype(object).where(is_pair, frame[name])
            frame = frame.assign(**{name: means, f"{name}_std": deviations})
    return frame


def run_numbers(frame: pd.DataFrame, keys: Sequence[str]) -> pd.Series[Any] | None:
    """What tells runs apart, from the first such column that a row fills."""
    columns = [frame[name] for name in RUN_NAMES if name in frame and name not in keys]
    return functools.reduce(lambda a, b: a.where(a.notna(), b), columns) if columns else None


def asked_scores(columns: Collection[str], metrics: str | Iterable[str] | None) -> list[str] | None:
    """The columns that `metrics` names, or None if it asks for all."""
    names = [] if metrics is None else listed(metrics)
    if metrics is None or any(str(x).lower() == "all" and x not in columns for x in names):
        return None
    return require(names, columns)


def score_columns(frame: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    """The columns that are named like a metric, or that hold a number and have no other role."""
    taken = [*keys, *level_columns(frame)]
    names = [
        name
        for name in frame.columns
        if name not in taken
        and may_be_score(name, frame.columns)
        and (is_our_score(name) or frame[name].map(_number).notna().any())
    ]
    if not names:
        raise ValueError(f"results has no column of scores. It has {', '.join(frame.columns)}.")
    return names


def figures(frame: pd.DataFrame, name: str) -> pd.Series[float]:
    """A column as floats, with NaN where a run has no figure."""
    # So few bits hold no more than their shortest digits say.
    column = frame[name].astype(str) if frame[name].dtype == np.float16 else frame[name]
    numbers = column.map(_number).astype(float)
    for row in np.flatnonzero(frame[name].notna() & ~np.isfinite(numbers)):
        if (text := str(frame[name].iloc[row]).strip()).lower() not in _NO_FIGURE:
            raise ValueError(
                f"The column {name!r} holds {text!r} in row {row + 1}, which is not a plain "
                f"number such as 85.3. A quoted deviation goes in '{name}_std'."
            )
    return numbers


def are_shares(values: Iterable[Any]) -> bool:
    """Whether noise rates are fractions of 1, and so are shown in percent."""
    return all(isinstance(value, int | float) and not (value < 0 or value > 1) for value in values)


def _number(value: Any) -> float:
    try:
        return np.nan if isinstance(value, bool) or "_" in str(value) else float(value)
    except (TypeError, ValueError):
        return np.nan


def _runs(column: pd.Series[Any]) -> pd.Series[Any]:
    """The run 0 is the same run as 0.0 and "0", whichever file or frame it comes from."""

    def run(value: Any) -> Any:
        if isinstance(value, str):
            if value.strip().lower() in _MISSING:
                return None
            number = None if "_" in value else as_number(value)
            value = value if number is None else number
        return int(value) if isinstance(value, float) and value.is_integer() else value

    if column.dtype.kind in "iuf":
        return column
    return type(column)([run(value) for value in column], column.index, dtype=object)


def _rate(value: Any) -> Any:
    text = str(value).strip()
    if text.lower() in _MISSING:
        return np.nan
    number = _number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    return value if np.isnan(number) else round(number, 12)


def _widened(frame: pd.DataFrame) -> pd.DataFrame:
    """From a row for each metric of each run."""
    frame = frame.assign(metric=frame["metric"].map(standard_name))
    keys = [name for name in frame.columns if name not in ("metric", "value", "std")]
    # Repeats stay rows of their own, for the caller to count or to refuse.
    repeat = frame.groupby([*keys, "metric"], dropna=False, sort=False).cumcount()
    row = frame.groupby([*(frame[key] for key in keys), repeat], dropna=False, sort=False).ngroup()
    wide = frame[keys].groupby(row).head(1).set_index(row.drop_duplicates().to_numpy())
    for metric, part in frame.groupby("metric", sort=False):
        for source, suffix in (("value", ""), ("std", "_std")):
            if source in part:
                wide[f"{metric}{suffix}"] = part[source].set_axis(row[part.index].to_numpy())
    return wide.reset_index(drop=True)
