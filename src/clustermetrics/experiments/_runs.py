"""Which rows of a frame of results are runs of one method, and which are quoted figures."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from ._columns import (
    companions_of,
    deviation_of,
    is_never_ranked,
    require,
)
from ._levels import with_short_names
from ._tidy import figures, run_numbers

if TYPE_CHECKING:
    import pandas as pd


def as_runs(
    frame: pd.DataFrame,
    keys: list[str],
    metrics: list[str],
    scores: Collection[str],
    *,
    needs_pairs: bool,
) -> pd.DataFrame:
    """Numeric scores, and a `run` column that is empty only for quoted figures.

    `scores` are the columns that are known to be no settings.
    """
    require("method", frame.columns)
    if frame["method"].isna().any():
        raise ValueError(f"Row {frame['method'].isna().argmax() + 1} of results has no method.")
    if "dataset" in keys:
        _refuse_gaps(frame, "dataset", frame["dataset"].isna())
    frame = with_short_names(frame, keys)
    numeric = [*metrics, *(x for metric in metrics for x in companions_of(metric, frame.columns))]
    frame = frame.assign(method=frame["method"].map(str), **{x: figures(frame, x) for x in numeric})
    cell = ["method", *keys]
    if (runs := run_numbers(frame, keys)) is None:
        if needs_pairs:
            raise ValueError("A paired test needs a column `run` or `seed` in results, to pair by.")
        number = frame.groupby(cell, dropna=False, sort=False).cumcount()
        refuse_pooled_settings(frame, cell, scores)
        deviations = [name for metric in metrics if (name := deviation_of(metric, frame.columns))]
        frame["run"] = number.where(frame[deviations].isna().all(axis=1))
    else:
        frame["run"] = runs
    quoted = frame["run"].isna()
    clashes = frame.duplicated([*cell, "run"]) | (quoted & frame.duplicated(cell, keep=False))
    if clashes.any():
        row = frame[clashes].iloc[0]
        where = ", ".join(f"{name} {row[name]}" for name in cell)
        is_quoted = quoted[clashes].iloc[0]
        what = "a quoted figure beside other rows" if is_quoted else f"run {row['run']} twice"
        raise ValueError(
            f"results has {what} for {where}. Give such rows another method name, or list the "
            "column that tells them apart in `by`."
        )
    return frame


def refuse_pooled_settings(frame: pd.DataFrame, cell: list[str], scores: Collection[str]) -> None:
    """Without a column of runs, the rows of one cell may be settings and not runs."""
    is_pooled = frame.duplicated(cell, keep=False)
    for name in frame.columns.difference(list(scores)):
        if name in cell:
            _refuse_gaps(frame, name, is_pooled & frame[name].isna())
        elif is_never_ranked(name, frame.columns) or name == "index":
            continue
        elif (frame[is_pooled].groupby(cell, dropna=False)[name].nunique() > 1).any():
            raise ValueError(
                f"results has rows of one method that differ in {name}, and no column `run`. If "
                f"{name} is a setting, pass by={name!r}. If the rows are runs, number them in a "
                f"column `run`. If {name} is a score, name it in metrics=."
            )


def _refuse_gaps(frame: pd.DataFrame, key: str, is_gap: pd.Series[bool]) -> None:
    if is_gap.any() and frame[key].notna().any():
        raise ValueError(
            f"Row {is_gap.argmax() + 1} of results has no {key}, as under a merged cell. Fill it "
            "in on every row."
        )
