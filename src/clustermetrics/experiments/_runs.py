"""Which rows of a frame of results are runs of one method, and which are quoted figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._scoring.errors import warn
from ._columns import companions_of, deviation_of, is_companion, is_our_score, require
from ._levels import with_short_names
from ._tidy import figures, run_numbers

if TYPE_CHECKING:
    import pandas as pd


def as_runs(
    frame: pd.DataFrame, keys: list[str], metrics: list[str], *, needs_pairs: bool
) -> pd.DataFrame:
    """Numeric scores, and a `run` column that is empty only for quoted figures."""
    require("method", frame.columns)
    if frame["method"].isna().any():
        raise ValueError(f"Row {frame['method'].isna().argmax() + 1} of results has no method.")
    frame = with_short_names(frame, keys)
    numeric = [*metrics, *(x for metric in metrics for x in companions_of(metric, frame.columns))]
    frame = frame.assign(method=frame["method"].map(str), **{x: figures(frame, x) for x in numeric})
    cell = ["method", *keys]
    if (runs := run_numbers(frame, keys)) is None:
        if needs_pairs:
            raise ValueError("A paired test needs a column `run` or `seed` in results, to pair by.")
        number = frame.groupby(cell, dropna=False, sort=False).cumcount()
        _warn_of_pooling(frame, cell, metrics)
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


def _warn_of_pooling(frame: pd.DataFrame, cell: list[str], scores: list[str]) -> None:
    """Without a column of runs, the rows of one cell may be settings and not runs."""
    pooled = frame[frame.duplicated(cell, keep=False)]
    for name in frame.columns.difference([*scores, "n_clusters", "coverage"]):
        if is_our_score(name) or is_companion(name, frame.columns):
            continue
        if name in cell:
            if pooled[name].isna().any() and frame[name].notna().any():
                warn(f"Rows with an empty {name} are averaged as runs. Fill it in on every row.")
        elif (pooled.groupby(cell, dropna=False)[name].nunique() > 1).any():
            warn(f"Rows that differ in {name} are averaged as runs. If need be, list it in `by`.")
