"""From a row for each run to a figure for each method, data set, noise rate and metric."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from .._api.docstrings import documented
from .._base.errors import InvalidParameterError, check_choice, warn
from .._metrics.registry import METRICS
from .._report.conventions import is_cost
from .._report.markup import FORMATS
from .._report.tidy import (
    are_shares,
    figures,
    require_columns,
    run_numbers,
    score_columns,
    standard_names,
    tidy,
)
from ._arrangement import Summary, summary_as, untested_note
from ._statistics import TESTS, Figure, Outcome, Runs, against_the_best, check_alpha, figure_of

if TYPE_CHECKING:
    import pandas as pd


@documented
def summarize(
    results: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    by: str | Iterable[str] | None = None,
    across: str | None = None,
    format: Literal["text", "markdown", "latex", "csv"] = "text",
    digits: int = 2,
    test: Literal["t", "wilcoxon"] | None = None,
    alpha: float = 0.05,
    lower_is_better: Collection[str] = (),
    deviations: bool = True,
) -> str:
    """Make a table of each method's mean score over its runs, with the best marked.

    Each mean comes with the sample standard deviation (ddof=1). A cell that has fewer runs than the
    fullest one says how many it has. Scores are shown on the scale that they come in.

    Parameters
    ----------
    results : DataFrame
        A row for each run, with a column `method`. The scores are in a column for each metric, or
        in two columns `metric` and `value`. A column `run`, `seed`, `fold`, `trial` or `repeat`
        tells the runs apart. A row that leaves it empty is a figure quoted from elsewhere, whose
        deviation can go in a column such as `acc_std`.
    metrics : str or list of str, optional
        The columns of scores to show. The default is all of them.
    by : str or list of str, optional
        The columns that define the groups within which methods are compared. The default is
        `dataset` and `noise`, where `results` has them.
    across : str, optional
        One of the columns in `by`, whose values then run from left to right.
    format : {"text", "markdown", "latex", "csv"}, default "text"
        Text marks the best with a star, and Markdown and LaTeX set it in bold. LaTeX is a `tabular`
        for the booktabs package. CSV has unrounded numbers, in a row for each group, method and
        metric.
    digits : int, default 2
        The number of decimals. If the best means are equal to this many, all of them are marked.
    test : {"t", "wilcoxon"}, optional
        A two-sided test, paired by run, of each method against the best that has runs. Holm's
        correction covers the methods of one metric in one group.

        A method that shares fewer than two runs with the best cannot be tested, and a note and a
        warning name it. Another note names the methods with too few runs for Wilcoxon's test ever
        to reject. CSV has no notes, so with that test it has a last column, `too_few_runs`.
    alpha : float, default 0.05
        A dagger marks each method whose corrected p-value is below this.
    {lower_is_better}
    deviations : bool, default True
        Whether to show the standard deviations.

    Returns
    -------
    str
        The table, ready to print or to write to a file.

    References
    ----------
    - Wilcoxon (1945). Individual comparisons by ranking methods. Biometrics Bulletin 1.
    - Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
      Statistics 6.

    Examples
    --------
    >>> from clustermetrics.experiments import summarize
    >>> results = {"method": ["a", "a", "b", "b"], "run": [0, 1, 0, 1], "acc": [90, 92, 80, None]}
    >>> print(summarize(results, digits=1))
    method              ACC
    ------  ---------------
    a           *91.0 ± 1.4
    b       80.0 (1/2 runs)
    <BLANKLINE>
    Mean ± sample standard deviation (ddof=1) over 2 runs. The best is starred.
    <BLANKLINE>
    """
    _check_arguments(format, digits, test, alpha)
    frame = tidy(results, "experiments")
    keys = [x for x in ("dataset", "noise") if x in frame] if by is None else standard_names(by)
    keys = [key for key in keys if key != "method"]
    require_columns(frame, ["method", *keys])
    names = score_columns(frame, keys) if metrics is None else standard_names(metrics)
    spread = None if across is None else standard_names(across)[0]
    if spread not in (None, *keys):
        raise InvalidParameterError(f"across must be a column of `by`, {keys}, not {across!r}.")
    frame = as_runs(frame, keys, names, needs_pairs=test is not None)

    summary = Summary(keys, list(dict.fromkeys(frame["method"])), names, {}, 0, [], [], deviations)
    lower = standard_names(lower_is_better)
    n_runs = 0
    for group, block in _blocks(frame, keys):
        n_runs = max([n_runs, *block["method"][block["run"].notna()].value_counts()])
        for metric in names:
            sign = -1 if metric in lower or is_cost(metric) else 1
            found, outcomes = _compared(block, metric, sign, digits, test)
            summary.figures.update({(group, method, metric): x for method, x in found.items()})
            for method, outcome in outcomes.items():
                if math.isnan(outcome.p_holm):
                    summary.untested.append(" ".join((*group, method)))
                elif min(outcome.lowest, outcome.p_holm) >= alpha:
                    summary.too_few.append((group, method, metric))
    if summary.untested:
        warn(f"{untested_note(summary)} Runs are paired by their `run` or `seed`.")
    return summary_as(summary._replace(n_runs=n_runs), format, spread, digits, test, alpha)


def _check_arguments(format: str, digits: int, test: str | None, alpha: float) -> None:
    check_choice("format", format, FORMATS)
    if test is not None:
        check_choice("test", test, TESTS)
    if not isinstance(digits, numbers.Integral) or not 0 <= digits <= 17:
        raise InvalidParameterError(f"digits must be an integer from 0 to 17, not {digits!r}.")
    check_alpha(alpha)


def as_runs(
    frame: pd.DataFrame, keys: list[str], metrics: list[str], *, needs_pairs: bool
) -> pd.DataFrame:
    """Numeric scores, and a `run` column that is empty only for quoted figures."""
    if frame["method"].isna().any():
        raise ValueError(f"Row {frame['method'].isna().argmax() + 1} of results has no method.")
    deviations = [name for metric in metrics if (name := f"{metric}_std") in frame]
    frame = frame.assign(
        method=frame["method"].map(str), **{x: figures(frame, x) for x in metrics + deviations}
    )
    cell = ["method", *keys]
    if (runs := run_numbers(frame, keys)) is None:
        if needs_pairs:
            raise ValueError("A paired test needs a column `run` or `seed` in results, to pair by.")
        number = frame.groupby(cell, dropna=False, sort=False).cumcount()
        _warn_of_pooling(frame, cell, [*metrics, *deviations])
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
    for name in frame.columns.difference([*scores, *METRICS, "n_clusters", "coverage"]):
        if name in cell:
            if pooled[name].isna().any() and frame[name].notna().any():
                warn(f"Rows with an empty {name} are averaged as runs. Fill it in on every row.")
        elif (pooled.groupby(cell, dropna=False)[name].nunique() > 1).any():
            warn(f"Rows that differ in {name} are averaged as runs. If need be, list it in `by`.")


def _blocks(frame: pd.DataFrame, keys: list[str]) -> list[tuple[tuple[str, ...], pd.DataFrame]]:
    """The groups under their shown names. Numbers ascend, and names keep the order they came in."""
    if not keys:
        return [((), frame)]
    is_numeric = [frame[key].dtype.kind in "iuf" for key in keys]
    ranks = [frame[key].factorize(sort=x)[0] for key, x in zip(keys, is_numeric, strict=True)]
    percent = "noise" in keys and are_shares(frame["noise"].tolist())

    def shown(key: str, block: pd.DataFrame) -> str:
        value = block[key].iloc[0]
        if block[key].isna().iloc[0]:
            return ""
        if key == "noise" and percent:
            return f"{100 * value:.10g}%"
        return f"{value:.15g}" if isinstance(value, float) else str(value)

    blocks = [block for _, block in frame.groupby(ranks)]
    named = {tuple(shown(key, block) for key in keys): block for block in blocks}
    if len(named) < len(blocks):
        raise ValueError(f"results mixes numbers and text that read alike in {', '.join(keys)}.")
    return list(named.items())


def _compared(
    block: pd.DataFrame, metric: str, sign: int, digits: int, test: str | None
) -> tuple[dict[str, Figure], dict[str, Outcome]]:
    """Each method's figure, and the outcome of the test for those that have runs."""
    runs: dict[str, Runs] = {}
    found: dict[str, Figure] = {}
    for name, rows in block.groupby("method", sort=False):
        method, scored = str(name), rows[rows[metric].notna()]
        if rows["run"].isna().all():
            std: Sequence[float] = rows.get(f"{metric}_std", rows[metric] * math.nan).tolist()
            found[method] = Figure(float(rows[metric].iloc[0]), std[0], quoted=True)
        else:
            runs[method] = dict(zip(scored["run"], scored[metric], strict=True))
            found[method] = figure_of(runs[method])
    shown = {method: sign * round(figure.mean, digits) for method, figure in found.items()}
    best = max((mean for mean in shown.values() if not math.isnan(mean)), default=None)
    outcomes = against_the_best(runs, sign, test) if test else {}
    for method, x in found.items():
        found[method] = x._replace(
            best=shown[method] == best, p_holm=outcomes.get(method, Outcome()).p_holm
        )
    return found, {method: outcome for method, outcome in outcomes.items() if runs[method]}
