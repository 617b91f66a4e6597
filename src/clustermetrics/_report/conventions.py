"""How papers name, order and scale the metrics."""

import re
from collections.abc import Iterable, Mapping

from .. import evaluate
from .._base.options import AverageMethod

PROTOCOL_METRICS = ("acc", "nmi", "purity")
LOWER_IS_BETTER = ("vi", "vi_split", "vi_merge")
RUN_NAMES = ("run", "seed", "fold", "trial", "repeat")
_IN_NATS = ("mi", *LOWER_IS_BETTER)


def metric_names(
    metrics: str | Iterable[str] | None, average_method: AverageMethod = "arithmetic"
) -> list[str]:
    """The scores that `evaluate` would return, or its error, before any work is done."""
    return list(evaluate([0], [0], metrics, average_method=average_method))


def in_percent(scores: Mapping[str, float]) -> dict[str, float]:
    """Scores in nats are no share of anything, and stay as they are."""
    return {name: score if name in _IN_NATS else 100 * score for name, score in scores.items()}


def is_cost(column: str) -> bool:
    """Whether lower is better, for our own metrics and for the usual names of a cost."""
    words = re.findall("[a-z]+", column.lower())
    return column in LOWER_IS_BETTER or not {"time", "runtime", "seconds", "loss"}.isdisjoint(words)


def heading(metric: str) -> str:
    return "PUR" if metric == "purity" else metric.upper() if len(metric) <= 3 else metric
