"""How papers name, order and scale the metrics."""

import re
from collections.abc import Mapping

from .._metrics.registry import METRICS

PROTOCOL_METRICS = ("acc", "nmi", "purity")
RUN_NAMES = ("run", "seed", "fold", "trial", "repeat")


def in_percent(scores: Mapping[str, float]) -> dict[str, float]:
    """Scores that have a unit are no share of anything, and stay as they are."""
    return {name: score if METRICS[name].unit else 100 * score for name, score in scores.items()}


def is_cost(column: str) -> bool:
    """Whether lower is better, for our own metrics and for the usual names of a cost."""
    if column in METRICS:
        return not METRICS[column].higher_is_better
    return not {"time", "runtime", "seconds", "loss"}.isdisjoint(
        re.findall("[a-z]+", column.lower())
    )


def heading(metric: str) -> str:
    return "PUR" if metric == "purity" else metric.upper() if len(metric) <= 3 else metric
