"""Means over runs, and paired tests against the best method."""

from __future__ import annotations

import math
import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._base.extras import import_extra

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


def figure_of(runs: Runs) -> Figure:
    if not runs:
        return Figure()
    std = float(np.std(list(runs.values()), ddof=1)) if len(runs) > 1 else math.nan
    return Figure(math.fsum(runs.values()) / len(runs), std, len(runs))


def against_the_best(runs: Mapping[str, Runs], sign: int, test: str) -> dict[str, float]:
    """Holm's p-value for each method but the best, or NaN if they share fewer than two runs."""
    candidates = [method for method, scores in runs.items() if len(scores) > 1]
    if not candidates:
        return dict.fromkeys(runs, math.nan) if len(runs) > 1 else {}
    leader = max(candidates, key=lambda method: sign * figure_of(runs[method]).mean)
    best, others = runs[leader], {x: scores for x, scores in runs.items() if x != leader}
    p_values = {}
    for method, scores in others.items():
        differences = [best[run] - score for run, score in scores.items() if run in best]
        if len(differences) > 1:
            p_values[method] = _p_value(differences, test)
    corrected = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    return dict.fromkeys(others, math.nan) | corrected


def _p_value(differences: Sequence[float], test: str) -> float:
    stats = import_extra("scipy.stats", "experiments")
    # Rounded, so that differences which are equal but for floating point tie in the ranks.
    rounded = np.round(differences, 12)
    if not rounded.any():
        return 1.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # SciPy warns of equal differences, and of few
        result = stats.ttest_1samp(rounded, 0) if test == "t" else stats.wilcoxon(rounded)
    return float(result.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, floor = list(p_values), 0.0
    for rank, place in enumerate(np.argsort(p_values)):
        floor = adjusted[place] = max(floor, min(1.0, (len(p_values) - rank) * p_values[place]))
    return adjusted
