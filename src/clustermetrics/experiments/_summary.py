"""From a row for each run to a figure for each method, data set, noise rate and metric."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from .._scoring.errors import InvalidParameterError, check_choice, warn
from .._scoring.types import Array
from .._support.docstrings import documented
from ._arrangement import Style, Summary, summary_as, untested_notes
from ._columns import (
    NO_BEST,
    conditions,
    deviation_of,
    directions,
    find,
    interval_of,
    is_never_ranked,
    listed,
    require,
)
from ._conventions import heading, places_of
from ._levels import level_columns
from ._markup import FORMATS
from ._runs import as_runs
from ._statistics import (
    TESTS,
    Figure,
    Outcome,
    Runs,
    best_with_runs,
    check_alpha,
    figure_of,
    tested_against,
)
from ._tidy import are_shares, asked_scores, figures, score_columns, tidy

if TYPE_CHECKING:
    import pandas as pd


@documented
def summarize(
    results: Any,
    metrics: str | Iterable[str] | None = None,
    *,
    by: str | Iterable[str] | None = None,
    across: str | Iterable[str] | None = None,
    format: Literal["text", "markdown", "latex", "csv"] = "text",
    digits: int = 2,
    test: Literal["t", "wilcoxon"] | None = None,
    alpha: float = 0.05,
    lower_is_better: Collection[str] = (),
    higher_is_better: Collection[str] = (),
    deviations: bool = True,
    against: Any = None,
    second_best: bool = False,
    latex_names: Mapping[Any, str] | None = None,
) -> str:
    """Make a table of each method's mean score over its runs, with the best marked.

    Each mean comes with the sample standard deviation (ddof=1). A cell that has fewer runs than the
    fullest one says how many it has. Scores are shown on the scale that they come in.

    A cell of one run shows the interval in columns such as `ari_low` and `ari_high`. Those, a
    p-value such as `ari_p`, and a count such as `n_clusters` are no scores, and have no best. A
    column `coverage` is shown if any run left points out.

    Parameters
    ----------
    results : DataFrame or path
        A frame, or a file such as the `results_file` of `run`. It has a row for each run, with a
        column `method`. The scores are in a column for each metric, or in two columns `metric` and
        `value`. A column `run`, `seed`, `fold`, `trial` or `repeat` tells the runs apart. A row
        that leaves it empty is a figure quoted from elsewhere, whose deviation can go in a column
        such as `acc_std`.
    metrics : str or list of str, optional
        The columns of scores to show. The default is all of them.
    by : str or list of str, optional
        The columns that define the groups within which methods are compared. The default is
        `dataset`, `noise` and `rate`, where `results` has them.
    across : str or list of str, optional
        Columns in `by`, whose values then run from left to right, the first outermost.
    format : {"text", "markdown", "latex", "csv"}, default "text"
        Text marks the best with a star, and Markdown and LaTeX set it in bold. LaTeX is a `tabular`
        for the booktabs package. CSV has unrounded numbers, in a row for each group, method and
        metric. It has the columns `low` and `high` if there are intervals.
    digits : int, default 2
        The number of decimals. If the best means are equal to this many, all of them are marked.
    test : {"t", "wilcoxon"}, optional
        A two-sided test, paired by run, of each method against the best that has runs. Holm's
        correction covers all pairs of methods for one metric in one group, since the data chose
        the best.

        A method cannot be tested if it shares fewer than two runs with the best, or if those show
        no variance. A note and a warning name it. Another note names the methods with too few runs
        for Wilcoxon's test ever to reject. CSV has no notes, so with that test it has a last
        column, `too_few_runs`.
    alpha : float, default 0.05
        A dagger marks each method whose corrected p-value is below this.
    {directions}
    deviations : bool, default True
        Whether to show the standard deviations and the intervals.
    against : str, optional
        The method against which `test` tests every other, in place of the best.
    second_best : bool, default False
        Whether to mark the next mean after the best too. Text gives it a ^, Markdown italics, LaTeX
        an underline, and CSV a column `second_best`.
    latex_names : mapping of str to str, optional
        LaTeX to write in place of the name of a method, a group or a metric. It alone is not
        escaped. The other formats keep the names.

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
    style = Style(format, digits, test, alpha, deviations, None, second_best)
    _check_arguments(style, against, latex_names)
    frame = tidy(results, "experiments")
    columns = list(frame.columns)
    require("method", columns)
    names = asked_scores(columns, metrics)
    keys = conditions(columns, names or ()) if by is None else require(by, columns)
    keys = [key for key in keys if key != "method"]
    signs = directions(columns, lower_is_better, higher_is_better)
    scores = [*(names or ()), *(column for column in columns if signs[column])]
    names = score_columns(frame, keys) if names is None else names
    scores += names if len(names) == 1 else []
    if "coverage" in columns and "coverage" not in names and (figures(frame, "coverage") < 1).any():
        names.append("coverage")
    spread = [find(x, keys) or "" for x in ([] if across is None else listed(across))]
    if not all(spread):
        raise InvalidParameterError(f"across must be a column of `by`, {keys}, not {across!r}.")
    levels = [key for key in keys if key in level_columns(frame) and key not in spread]
    frame = as_runs(frame, keys, names, scores, needs_pairs=test is not None)
    rival = "method"
    if levels and not frame["method"].any():  # no methods are left to compare, only settings
        keys.remove(rival := levels[-1])
        frame = frame.assign(method=_shown(frame, rival)).iloc[_order(frame, rival).argsort()]
    methods = list(dict.fromkeys(frame["method"]))
    if against is not None:
        style = style._replace(against=_method_named(against, methods))

    unranked = [x for x in names if signs[x] == NO_BEST and not is_never_ranked(x, columns)]
    summary = Summary(keys, rival, methods, names, {}, 0, {}, unranked)
    n_runs = 0
    for group, block in _blocks(frame, keys):
        n_runs = max([n_runs, *block["method"][block["run"].notna()].value_counts()])
        for metric in names:
            found, outcomes = _compared(block, metric, signs[metric], style)
            summary.figures.update({(group, method, metric): x for method, x in found.items()})
            summary.outcomes.update({(group, method, metric): x for method, x in outcomes.items()})
    for note in untested_notes(summary, style):
        warn(f"{note} Runs are paired by their `run` or `seed`.")
    latex = _latex_by_text(latex_names, summary) if latex_names and format == "latex" else {}
    return summary_as(summary._replace(n_runs=n_runs), style, list(dict.fromkeys(spread)), latex)


def _check_arguments(style: Style, against: Any, latex_names: Any) -> None:
    check_choice("format", style.format, FORMATS)
    if style.test is not None:
        check_choice("test", style.test, TESTS)
    elif against is not None:
        raise InvalidParameterError(
            'against= names the method to test against, so it needs test="t" or test="wilcoxon".'
        )
    if not isinstance(digits := style.digits, numbers.Integral) or not 0 <= digits <= 17:
        raise InvalidParameterError(f"digits must be an integer from 0 to 17, not {digits!r}.")
    check_alpha(style.alpha)
    are_texts = isinstance(latex_names, Mapping) and all(
        isinstance(x, str) for x in latex_names.values()
    )
    if latex_names is not None and not are_texts:
        raise InvalidParameterError(
            f"latex_names must be a mapping from names to LaTeX text, not {latex_names!r}."
        )


def _method_named(against: Any, methods: list[str]) -> str:
    if str(against) not in methods:
        raise InvalidParameterError(
            f"against must be one of the methods, {methods}, not {against!r}."
        )
    return str(against)


def _latex_by_text(latex_names: Mapping[Any, str], summary: Summary) -> dict[str, str]:
    """By the text that the table shows, which for a metric is its heading."""
    shown = {*summary.keys, summary.rival, *summary.methods}
    shown.update(value for group, _, _ in summary.figures for value in group)
    found = {}
    for name, latex in latex_names.items():
        if str(name) in shown:
            found[str(name)] = latex
        elif metric := find(name, summary.metrics):
            found[heading(metric)] = latex
        else:
            warn(f"The LaTeX for {name!r} is not used: no method, group or metric has that name.")
    return found


def _order(frame: pd.DataFrame, key: str) -> Array:
    """Each row's place by a key. Numbers ascend, and names keep the order they came in."""
    return frame[key].factorize(sort=frame[key].dtype.kind in "iuf")[0]


def _shown(frame: pd.DataFrame, key: str) -> pd.Series[str]:
    in_percent = key == "noise" and are_shares(frame[key].tolist())

    def text(value: Any) -> str:
        if in_percent:
            return f"{100 * value:.10g}%"
        return f"{value:.15g}" if isinstance(value, float) else str(value)

    cells = zip(frame[key].array, frame[key].notna(), strict=True)
    texts = [text(x) if is_set else "" for x, is_set in cells]
    return type(frame[key])(texts, frame.index)


def _blocks(frame: pd.DataFrame, keys: list[str]) -> list[tuple[tuple[str, ...], pd.DataFrame]]:
    """The groups under their shown names."""
    if not keys:
        return [((), frame)]
    shown = [_shown(frame, key) for key in keys]
    blocks = [block for _, block in frame.groupby([_order(frame, key) for key in keys])]
    named = {tuple(texts.loc[block.index[0]] for texts in shown): block for block in blocks}
    if len(named) < len(blocks):
        raise ValueError(f"results mixes numbers and text that read alike in {', '.join(keys)}.")
    return list(named.items())


def _compared(
    block: pd.DataFrame, metric: str, sign: int, style: Style
) -> tuple[dict[str, Figure], dict[str, Outcome]]:
    """Each method's figure, and the outcome of the test for those that have runs."""
    deviation, ends = deviation_of(metric, block.columns), interval_of(metric, block.columns)
    runs: dict[str, Runs] = {}
    found: dict[str, Figure] = {}
    for name, rows in block.groupby("method", sort=False):
        method, scored = str(name), rows[rows[metric].notna()]
        if rows["run"].isna().all():
            std = float(rows[deviation].iloc[0]) if deviation else math.nan
            found[method] = Figure(float(rows[metric].iloc[0]), std, quoted=True)
        else:
            runs[method] = dict(zip(scored["run"], scored[metric], strict=True))
            found[method] = figure_of(runs[method])
        if ends and len(scored) == 1:  # the intervals of several runs make none for their mean
            low, high = scored[ends].iloc[0].tolist()
            found[method] = found[method]._replace(low=low, high=high)
    outcomes = {}
    if style.test and style.against is not None and metric != "coverage":
        outcomes = tested_against(runs, style.against, style.test, is_best=False)
    elif style.test and sign != NO_BEST:
        outcomes = tested_against(runs, best_with_runs(runs, sign), style.test, is_best=True)
    places = places_of({method: x.mean for method, x in found.items()}, sign, style.digits)
    for method, x in found.items():
        found[method] = x._replace(
            best=places.get(method) == 1,
            second_best=style.second_best and places.get(method) == 2,
            p_holm=outcomes.get(method, Outcome()).p_holm,
        )
    return found, {method: outcome for method, outcome in outcomes.items() if runs[method]}
