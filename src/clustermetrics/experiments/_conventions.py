"""How papers name, order and scale the metrics."""

import math
from collections.abc import Mapping
from typing import TypeVar

from .._scoring.registry import METRICS
from ._columns import NO_BEST

PROTOCOL_METRICS = ("acc", "nmi", "purity")
_Key = TypeVar("_Key")


def in_percent(scores: Mapping[str, float]) -> dict[str, float]:
    """Scores that have a unit, or that need no truth, are no share of anything and stay."""
    return {
        name: 100 * score if name in METRICS and not METRICS[name].unit else score
        for name, score in scores.items()
    }


def heading(metric: str) -> str:
    if metric == "purity":
        return "PUR"
    return metric.upper() if len(metric) <= 3 else metric


def places_of(scores: Mapping[_Key, float], sign: int, digits: int) -> dict[_Key, int]:
    """The best has place 1, and the next value 2. Scores that read alike share their place."""
    if sign == NO_BEST:
        return {}
    shown = {key: sign * round(x, digits) for key, x in scores.items() if not math.isnan(x)}
    places = {x: place for place, x in enumerate(sorted(set(shown.values()), reverse=True), 1)}
    return {key: places[x] for key, x in shown.items()}


def interval_text(low: float, high: float, digits: int) -> str:
    return f"[{low:.{digits}f}, {high:.{digits}f}]"


def shown_coverage(coverage: float, digits: int) -> float:
    """Rounding never passes for all points."""
    return min(coverage, 1 - 10**-digits) if coverage < 1 else coverage
