"""The metrics by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .._base.errors import InvalidParameterError
from . import information, overlap, pairs
from .sums import Sums


class Metric(NamedTuple):
    formula: Callable[[Sums], float]
    needs_whole_counts: bool = False


METRICS = {
    "acc": Metric(overlap.accuracy),
    "nmi": Metric(information.normalized_mutual_information),
    "ari": Metric(pairs.adjusted_rand, needs_whole_counts=True),
    "purity": Metric(overlap.purity),
    "inverse_purity": Metric(overlap.inverse_purity),
    "ri": Metric(pairs.rand, needs_whole_counts=True),
    "fmi": Metric(pairs.fowlkes_mallows, needs_whole_counts=True),
    "mi": Metric(information.mutual_information),
    "ami": Metric(information.adjusted_mutual_information, needs_whole_counts=True),
    "homogeneity": Metric(information.homogeneity),
    "completeness": Metric(information.completeness),
    "v_measure": Metric(information.v_measure),
    "pair_precision": Metric(pairs.precision, needs_whole_counts=True),
    "pair_recall": Metric(pairs.recall, needs_whole_counts=True),
    "pair_f1": Metric(pairs.f1, needs_whole_counts=True),
    "bcubed_precision": Metric(overlap.bcubed_precision),
    "bcubed_recall": Metric(overlap.bcubed_recall),
    "bcubed_f1": Metric(overlap.bcubed_f1),
    "vi": Metric(information.variation_of_information),
    "vi_split": Metric(information.vi_split),
    "vi_merge": Metric(information.vi_merge),
    "nca": Metric(overlap.normalized_accuracy),
}
DEFAULT_METRICS = ("acc", "nmi", "ari", "purity")


def parse_metrics(metrics: str | Iterable[str] | None) -> Sequence[str]:
    if metrics is None:
        return DEFAULT_METRICS
    is_several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
    asked = list(metrics) if is_several else [metrics]
    names: list[str] = []
    for name in asked:
        if not isinstance(name, str) or (name not in METRICS and name != "all"):
            raise InvalidParameterError(
                f'metrics has the unknown name {name!r}. Use "all", or any of {", ".join(METRICS)}.'
            )
        names += METRICS if name == "all" else [name]
    if not names:
        raise InvalidParameterError('metrics is empty. Name at least one metric, or use "all".')
    return names


def compute_scores(sums: Sums, names: Sequence[str]) -> dict[str, float]:
    if isinstance(sums.total, float):
        require_whole_counts(sums, [name for name in names if METRICS[name].needs_whole_counts])
    return {name: METRICS[name].formula(sums) for name in names}


def compute_score(sums: Sums, name: str) -> float:
    metric = METRICS[name]
    if metric.needs_whole_counts and isinstance(sums.total, float):
        require_whole_counts(sums, [name])
    return metric.formula(sums)


def require_whole_counts(sums: Sums, names: Sequence[str]) -> None:
    if names and isinstance(sums.total, float):
        allowed = ", ".join(
            name for name, metric in METRICS.items() if not metric.needs_whole_counts
        )
        raise ValueError(
            f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} defined only for whole "
            "counts, but the weights or counts are fractional. Use whole ones, or choose metrics "
            f"among {allowed}."
        )
