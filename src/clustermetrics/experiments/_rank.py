"""Methods ranked across data sets."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from .._scoring.errors import InvalidParameterError, warn
from .._scoring.types import Array
from .._support.docstrings import documented
from .._support.libraries import import_extra
from .._support.types import DataFrame
from .._table.intervals import holm
from ._columns import NO_BEST, conditions, directions, require
from ._runs import as_runs
from ._statistics import check_alpha, differences, p_value, pairs_needed, rounding_errors, tied
from ._tidy import tidy


@documented
def rank(
    results: Any,
    metric: str,
    *,
    by: str | Iterable[str] = "dataset",
    alpha: float = 0.05,
    lower_is_better: Collection[str] = (),
    higher_is_better: Collection[str] = (),
) -> DataFrame:
    """Rank the methods on each data set, and test whether they differ across data sets.

    A method's score on a data set is its mean over the runs, and then over the noise rates. These
    share their data, so they do not count as further evidence. Every method needs a score on every
    data set, at every noise rate.

    Parameters
    ----------
    results : DataFrame or path
        The result of `run`, or anything else that `summarize` takes.
    metric : str
        The column of scores to rank by. One that has no best, such as `n_clusters`, is refused.
    by : str or list of str, default "dataset"
        The columns that tell the data sets apart. The tests assume that data sets are independent.
    alpha : float, default 0.05
        There is a warning if the data sets are too few for a test ever to reject at this level.
    {directions}

    Returns
    -------
    pandas.DataFrame
        A row for each method, the best first. `plot.ranks` draws it.

        - `mean_rank` is the mean of its ranks. The best rank is 1, and ties share their ranks.
        - `n_datasets` is the number of data sets.
        - `friedman_p` is the p-value of Friedman's test of whether any methods differ.
        - `p_<method>` is the p-value of Wilcoxon's signed-rank test against that method.

        Friedman's test uses the chi-squared approximation, and gives NaN if there are only two
        methods. Wilcoxon's is two-sided, with Holm's correction over all pairs.

    References
    ----------
    - Demšar (2006). Statistical comparisons of classifiers over multiple data sets. Journal of
      Machine Learning Research 7.
    - Benavoli, Corani and Mangili (2016). Should we really use post-hoc tests based on mean-ranks?
      Journal of Machine Learning Research 17.
    - Friedman (1937). The use of ranks to avoid the assumption of normality implicit in the
      analysis of variance. Journal of the American Statistical Association 32.
    - Wilcoxon (1945). Individual comparisons by ranking methods. Biometrics Bulletin 1.
    - Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
      Statistics 6.

    Examples
    --------
    >>> from clustermetrics.experiments import rank
    >>> results = [
    ...     {"dataset": i, "method": method, "acc": acc}
    ...     for i in range(8)
    ...     for method, acc in {"a": 90 + i, "b": 80, "c": 75 + 3 * i}.items()
    ... ]
    >>> rank(results, "acc").round(3)
            mean_rank  n_datasets  friedman_p    p_a    p_c    p_b
    method
    a            1.00           8       0.002    NaN  0.023  0.023
    c            2.25           8       0.002  0.023    NaN  0.109
    b            2.75           8       0.002  0.023  0.109    NaN
    """
    check_alpha(alpha)
    if not isinstance(metric, str):
        raise InvalidParameterError(f"metric must be the name of one column, not {metric!r}.")
    frame = tidy(results, "experiments")
    (metric,) = require(metric, frame.columns)
    signs = directions(frame.columns, lower_is_better, higher_is_better)
    sign = signs[metric]
    if sign == NO_BEST:
        raise InvalidParameterError(
            f"{metric} has no best value that is known, to rank by. Name a score, or pass "
            f"higher_is_better=[{metric!r}] or lower_is_better=[{metric!r}]."
        )
    scores, errors = _score_tables(frame, metric, require(by, frame.columns), signs)
    pandas = import_extra("pandas", "experiments")
    costs = [-sign * tied(*row) for row in zip(scores.to_numpy(), errors.to_numpy(), strict=True)]
    ranks: DataFrame = pandas.DataFrame(costs, columns=scores.columns).rank(axis=1)
    ranking = ranks.mean().sort_values(kind="stable").to_frame("mean_rank")
    ranking["n_datasets"] = len(scores)
    ranking["friedman_p"] = _friedman(ranks.to_numpy())
    pairwise = pandas.DataFrame(
        _pairwise(scores[ranking.index].to_numpy(), errors[ranking.index].to_numpy()),
        index=ranking.index,
        columns=[f"p_{method}" for method in ranking.index],
    )
    if note := too_few_note(len(scores), len(ranking), alpha):
        warn(note)
    return ranking.join(pairwise)


def too_few_note(n_datasets: int, n_methods: int, alpha: float) -> str:
    """Empty if the tests can reject. Friedman's never needs more data sets than Wilcoxon's."""
    needed = pairs_needed(math.comb(n_methods, 2), alpha)
    if n_datasets >= needed:
        return ""
    return (
        f"{n_datasets} data sets are too few for any pair of {n_methods} methods ever to differ "
        f"at p < {alpha:g}. That takes {needed}."
    )


def _score_tables(
    frame: DataFrame, metric: str, by: list[str], signs: dict[str, int]
) -> tuple[DataFrame, DataFrame]:
    """The scores and their rounding errors, with a row for each data set."""
    if not by or "method" in by:
        raise InvalidParameterError(f"by must name the columns of the data sets, not {by}.")
    keys = list(dict.fromkeys([*by, *conditions(frame.columns, [metric])]))
    frame = as_runs(frame, keys, [metric], [x for x in signs if signs[x]], needs_pairs=False)
    for key in by:
        if frame[key].isna().any():
            raise ValueError(f"Row {frame[key].isna().argmax() + 1} of results has no {key}.")
    setting = frame.groupby(keys, dropna=False, sort=False).ngroup()
    means, errors = (
        rows.groupby([setting, "method"])[metric].mean().unstack()[frame["method"].unique()]
        for rows in (frame, frame.assign(**{metric: rounding_errors(frame[metric].to_numpy())}))
    )
    settings = frame[keys].groupby(setting).first()
    if len(gaps := np.argwhere(means.isna())):
        row, column = gaps[0]
        where = ", ".join(f"{key} {settings[key].iloc[row]}" for key in keys)
        raise ValueError(
            f"results has no {metric} for the method {means.columns[column]!r} at {where}. Ranks "
            "need every method on every data set, so leave out the one or the other."
        )
    datasets = [settings[key] for key in by]
    scores, errors = (table.groupby(datasets, sort=False).mean() for table in (means, errors))
    if min(scores.shape) < 2:
        raise ValueError(
            "Ranks need at least two data sets and two methods, but results has "
            f"{len(scores)} and {scores.shape[1]}. On one data set, use summarize with a test."
        )
    return scores, errors


def _friedman(ranks: Array) -> float:
    if ranks.shape[1] < 3:
        return math.nan
    if np.ptp(ranks) == 0:  # all tied: no evidence, where SciPy divides 0 by 0
        return 1.0
    return float(import_extra("scipy.stats", "experiments").friedmanchisquare(*ranks.T).pvalue)


def _pairwise(scores: Array, errors: Array) -> Array:
    """Holm's p-values between all columns, as a square with NaN on the diagonal."""
    n_methods = scores.shape[1]
    pairs = list(itertools.combinations(range(n_methods), 2))
    p_values = [p_value(differences(scores[:, x], errors[:, x]), "wilcoxon") for x in pairs]
    square = np.full((n_methods, n_methods), np.nan)
    for (a, b), p in zip(pairs, holm(p_values, len(pairs)), strict=True):
        square[a, b] = square[b, a] = p
    return square
