"""The metrics by name, with all that is known about each."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .._base.errors import InvalidParameterError
from . import information, overlap, pairs
from .sums import Sums


class Metric(NamedTuple):
    formula: Callable[[Sums], float]
    description: str
    range: tuple[float, float] = (0, 1)  # no score lies outside it
    unit: str = ""  # none for a share, which tables may show in percent
    higher_is_better: bool = True
    needs_whole_counts: bool = False


_of_pairs = functools.partial(Metric, needs_whole_counts=True)
_in_nats = functools.partial(Metric, range=(0, math.inf), unit="nats")
_distance = functools.partial(_in_nats, higher_is_better=False)

METRICS = {
    "acc": Metric(overlap.accuracy, "Accuracy under the best one-to-one matching"),
    "nmi": Metric(information.normalized_mutual_information, "Normalised mutual information"),
    "ari": _of_pairs(pairs.adjusted_rand, "Adjusted Rand index", (-0.5, 1)),
    "purity": Metric(overlap.purity, "Share of points in their cluster's commonest class"),
    "inverse_purity": Metric(overlap.inverse_purity, "Purity with the sides exchanged"),
    "ri": _of_pairs(pairs.rand, "Rand index"),
    "fmi": _of_pairs(pairs.fowlkes_mallows, "Fowlkes-Mallows index"),
    "mi": _in_nats(information.mutual_information, "Mutual information"),
    "ami": Metric(
        information.adjusted_mutual_information,
        "Adjusted mutual information",
        (-math.inf, 1),
        needs_whole_counts=True,
    ),
    "homogeneity": Metric(information.homogeneity, "Share of the classes' entropy explained"),
    "completeness": Metric(information.completeness, "Share of the clusters' entropy explained"),
    "v_measure": Metric(information.v_measure, "Harmonic mean of homogeneity and completeness"),
    "pair_precision": _of_pairs(pairs.precision, "Share of predicted pairs that are true"),
    "pair_recall": _of_pairs(pairs.recall, "Share of true pairs that are predicted"),
    "pair_f1": _of_pairs(pairs.f1, "Harmonic mean of pair precision and recall"),
    "bcubed_precision": Metric(overlap.bcubed_precision, "Mean precision of a point's cluster"),
    "bcubed_recall": Metric(overlap.bcubed_recall, "Mean recall of a point's class"),
    "bcubed_f1": Metric(overlap.bcubed_f1, "Harmonic mean of B-cubed precision and recall"),
    "vi": _distance(information.variation_of_information, "Variation of information"),
    "vi_split": _distance(information.vi_split, "Entropy of the clusters within a class"),
    "vi_merge": _distance(information.vi_merge, "Entropy of the classes within a cluster"),
    "nca": Metric(overlap.normalized_accuracy, "Normalised clustering accuracy", (-1, 1)),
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
    return list(dict.fromkeys(names))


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
