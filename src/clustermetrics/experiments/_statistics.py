"""Means over runs, and paired tests between methods."""

from __future__ import annotations

import itertools
import math
import numbers
import warnings
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._support.libraries import import_extra
from .._table.intervals import holm

TESTS = {"t": "paired t-test", "wilcoxon": "Wilcoxon signed-rank test"}

Runs = Mapping[Hashable, float]  # the score of each run that has one
# Up to so many pairs, Wilcoxon's test is exact, even where differences are equally large.
_MAX_COUNTED_PAIRS = 50


class Figure(NamedTuple):
    """What one cell of a summary says."""

    mean: float = math.nan
    std: float = math.nan
    runs: int = 0
    quoted: bool = False
    best: bool = False
    p_holm: float = math.nan
    low: float = math.nan
    high: float = math.nan
    second_best: bool = False


def check_alpha(alpha: float) -> None:
    if not isinstance(alpha, numbers.Real) or not 0 < alpha < 1:
        raise InvalidParameterError(f"alpha must lie between 0 and 1, not {alpha!r}.")


def figure_of(runs: Runs) -> Figure:
    if not runs:
        return Figure()
    std = float(np.std(list(runs.values()), ddof=1)) if len(runs) > 1 else math.nan
    return Figure(math.fsum(runs.values()) / len(runs), std, len(runs))


class Outcome(NamedTuple):
    """Of one test, after Holm's correction. NaN if the test could not be made."""

    p_holm: float = math.nan
    lowest: float = math.nan  # that any scores on so many runs could give
    lacks_variance: bool = False  # why it could not, if there were two pairs or more


def best_with_runs(runs: Mapping[str, Runs], sign: int) -> str | None:
    candidates = [method for method, scores in runs.items() if len(scores) > 1]
    return max(candidates, key=lambda method: sign * figure_of(runs[method]).mean, default=None)


def tested_against(
    runs: Mapping[str, Runs], reference: str | None, test: str, *, is_best: bool
) -> dict[str, Outcome]:
    """Test each other method, on the runs that it shares with the reference.

    If the data chose the reference as the best, any pair of methods might have been tested.
    """
    if reference is None:
        return dict.fromkeys(runs, Outcome()) if len(runs) > 1 else {}
    theirs = runs.get(reference, {})
    outcomes = {method: Outcome() for method in runs if method != reference}
    p_values, lowest = {}, []
    for method in outcomes:
        pairs = np.array([(theirs[run], x) for run, x in runs[method].items() if run in theirs])
        if len(pairs) < 2:
            continue
        errors = rounding_errors(pairs)
        gaps = differences(pairs, errors)
        # The t-test would divide by 0. Wilcoxon's would count copies of one result as evidence.
        is_deterministic = not np.ptp(tied(pairs[:, 0], errors[:, 0]))
        if gaps.any() and not np.ptp(gaps) and (test == "t" or is_deterministic):
            outcomes[method] = Outcome(lacks_variance=True)
        else:
            p_values[method] = p_value(gaps, test)
            lowest.append(lowest_wilcoxon(len(gaps)) if test == "wilcoxon" else 0.0)
    n_tests = count_tests(len(p_values) + 1, against_best=is_best)
    corrected = map(Outcome, holm(list(p_values.values()), n_tests), holm(lowest, n_tests))
    return outcomes | dict(zip(p_values, corrected, strict=True))


def count_tests(n_methods: int, *, against_best: bool) -> int:
    return math.comb(n_methods, 2) if against_best else n_methods - 1


def rounding_errors(scores: Array) -> Array:
    """How far floating point may have moved each score.

    A float32 is known by its value, since `item()` or a frame will often have widened its type.
    Round numbers fit a float32 too, but are exact.
    """
    sizes = np.abs(scores)
    with np.errstate(over="ignore"):
        is_single = (scores == scores.astype(np.float32)) & (scores % 2**-8 > 0)
    # A score near 0, such as an ARI, is a difference of terms as large as its fellows.
    floor = min(1, np.nanmax(sizes, initial=0))
    return np.where(is_single, 2**-23 * sizes, 1e-13 * np.maximum(sizes, floor))


def tied(values: Array, errors: Array) -> Array:
    """Values that are equal but for floating point become the lowest of them."""
    order = np.argsort(values, kind="stable")
    ascending, errors = values[order], errors[order]
    is_new = np.append(True, np.diff(ascending) > errors[:-1] + errors[1:])
    result = np.empty(len(values))
    result[order] = ascending[is_new][np.cumsum(is_new) - 1]
    return result


def differences(pairs: Array, errors: Array) -> Array:
    """Of two columns. Those that tie in size, or with 0, do so exactly."""
    gaps = pairs[:, 0] - pairs[:, 1]
    sizes = tied(np.append(0, np.abs(gaps)), np.append(0, errors.sum(axis=1)))[1:]
    signed: Array = np.sign(gaps) * sizes
    return signed


def lowest_wilcoxon(n_pairs: int) -> float:
    """The p-value when all differences have one sign, as in 2 of the 2**n patterns of signs."""
    return 2.0 ** (1 - n_pairs)


def pairs_needed(n_tests: int, alpha: float) -> int:
    """The fewest pairs with which one of so many Wilcoxon tests can reject, after Holm."""
    return next(n for n in itertools.count(2) if n_tests * lowest_wilcoxon(n) < alpha)


def p_value(gaps: Array, test: str) -> float:
    stats = import_extra("scipy.stats", "experiments")
    if not gaps.any():
        return 1.0
    if test == "wilcoxon":
        gaps = gaps[gaps != 0]  # a tie is no evidence
        if len(gaps) <= _MAX_COUNTED_PAIRS:
            return _counted_wilcoxon(gaps)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # SciPy warns of differences that are nearly equal, or few
        result = stats.ttest_1samp(gaps, 0) if test == "t" else stats.wilcoxon(gaps)
    return float(result.pvalue)


def _counted_wilcoxon(gaps: Array) -> float:
    """Count the patterns of signs by their sum of positive ranks, doubled to be whole at ties."""
    ranks = (2 * import_extra("scipy.stats", "experiments").rankdata(np.abs(gaps))).astype(int)
    patterns = np.zeros(ranks.sum() + 1)
    patterns[0] = 1
    for rank in ranks:
        patterns[rank:] = patterns[rank:] + patterns[:-rank]
    smaller = min(ranks[gaps > 0].sum(), ranks[gaps < 0].sum())
    return min(1.0, float(2 * patterns[: smaller + 1].sum() / patterns.sum()))
