"""Means over runs, and paired tests against the best method."""

from __future__ import annotations

import itertools
import math
import numbers
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .. import InvalidParameterError
from .._base.extras import import_extra
from .._base.types import Array
from .._metrics.intervals import holm

TESTS = {"t": "paired t-test", "wilcoxon": "Wilcoxon signed-rank test"}

Runs = Mapping[Hashable, float]  # the score of each run that has one


class Figure(NamedTuple):
    """What one cell of a summary says."""

    mean: float = math.nan
    std: float = math.nan
    runs: int = 0
    quoted: bool = False
    best: bool = False
    p_holm: float = math.nan


def check_alpha(alpha: float) -> None:
    if not isinstance(alpha, numbers.Real) or not 0 < alpha < 1:
        raise InvalidParameterError(f"alpha must lie between 0 and 1, not {alpha!r}.")


def figure_of(runs: Runs) -> Figure:
    if not runs:
        return Figure()
    std = float(np.std(list(runs.values()), ddof=1)) if len(runs) > 1 else math.nan
    return Figure(math.fsum(runs.values()) / len(runs), std, len(runs))


class Outcome(NamedTuple):
    """Of one test, after Holm's correction. NaN if there were fewer than two pairs."""

    p_holm: float = math.nan
    lowest: float = math.nan  # that any scores on so many runs could give


def against_the_best(runs: Mapping[str, Runs], sign: int, test: str) -> dict[str, Outcome]:
    """Test each method but the best, on the runs that it shares with the best."""
    candidates = [method for method, scores in runs.items() if len(scores) > 1]
    if not candidates:
        return dict.fromkeys(runs, Outcome()) if len(runs) > 1 else {}
    leader = max(candidates, key=lambda method: sign * figure_of(runs[method]).mean)
    best, others = runs[leader], {x: scores for x, scores in runs.items() if x != leader}
    p_values, lowest = {}, []
    for method, scores in others.items():
        differences = [best[run] - score for run, score in scores.items() if run in best]
        if len(differences) > 1:
            p_values[method] = p_value(differences, test)
            lowest.append(lowest_wilcoxon(len(differences)) if test == "wilcoxon" else 0.0)
    outcomes = map(Outcome, holm(list(p_values.values())), holm(lowest))
    return dict.fromkeys(others, Outcome()) | dict(zip(p_values, outcomes, strict=True))


def lowest_wilcoxon(n_pairs: int) -> float:
    """The p-value when all differences have one sign, as in 2 of the 2**n patterns of signs."""
    return 2.0 ** (1 - n_pairs)


def pairs_needed(n_tests: int, alpha: float) -> int:
    """The fewest pairs with which one of so many Wilcoxon tests can reject, after Holm."""
    return next(n for n in itertools.count(2) if n_tests * lowest_wilcoxon(n) < alpha)


def p_value(differences: Sequence[float] | Array, test: str) -> float:
    stats = import_extra("scipy.stats", "experiments")
    # Rounded, so that differences which are equal but for floating point tie in the ranks.
    rounded = np.round(differences, 12)
    if not rounded.any():
        return 1.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # SciPy warns of equal differences, and of few
        result = stats.ttest_1samp(rounded, 0) if test == "t" else stats.wilcoxon(rounded)
    return float(result.pvalue)
