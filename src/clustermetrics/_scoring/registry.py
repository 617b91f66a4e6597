"""The metrics by name, with all that is known about each."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from types import MappingProxyType
from typing import NamedTuple

from .. import _core
from . import information, overlap, pairs, sets
from .checks import empty_error
from .errors import InvalidParameterError
from .sums import Sums


class Metric(NamedTuple):
    formula: Callable[[Sums], float]
    description: str
    range: tuple[float, float] = (0, 1)  # no score lies outside it
    unit: str = ""  # none for a share, which tables may show in percent
    higher_is_better: bool = True
    needs_whole_counts: bool = False


_of_counts = functools.partial(Metric, needs_whole_counts=True)
_in_nats = functools.partial(Metric, range=(0, math.inf), unit="nats")
_distance = functools.partial(_in_nats, higher_is_better=False)


def _macro(ratio: _core.Ratio, name: str) -> Metric:
    formula = functools.partial(sets.macro, ratio=ratio)
    return Metric(formula, f"Mean {name} of the classes, under ACC's matching")


METRICS = {
    "acc": Metric(overlap.accuracy, "Accuracy under the best one-to-one matching"),
    "nmi": Metric(information.normalized_mutual_information, "Normalised mutual information"),
    "ari": _of_counts(pairs.adjusted_rand, "Adjusted Rand index", (-0.5, 1)),
    "purity": Metric(overlap.purity, "Share of points in their cluster's commonest class"),
    "inverse_purity": Metric(overlap.inverse_purity, "Purity with the sides exchanged"),
    "ri": _of_counts(pairs.rand, "Rand index"),
    "fmi": _of_counts(pairs.fowlkes_mallows, "Fowlkes-Mallows index"),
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
    "pair_precision": _of_counts(pairs.precision, "Share of predicted pairs that are true"),
    "pair_recall": _of_counts(pairs.recall, "Share of true pairs that are predicted"),
    "pair_f1": _of_counts(pairs.f1, "Harmonic mean of pair precision and recall"),
    "bcubed_precision": Metric(overlap.bcubed_precision, "Mean precision of a point's cluster"),
    "bcubed_recall": Metric(overlap.bcubed_recall, "Mean recall of a point's class"),
    "bcubed_f1": Metric(overlap.bcubed_f1, "Harmonic mean of B-cubed precision and recall"),
    "vi": _distance(information.variation_of_information, "Variation of information"),
    "vi_split": _distance(information.vi_split, "Entropy of the clusters within a class"),
    "vi_merge": _distance(information.vi_merge, "Entropy of the classes within a cluster"),
    "nca": Metric(overlap.normalized_accuracy, "Normalised clustering accuracy", (-1, 1)),
    "macro_precision": _macro("precision", "precision"),
    "macro_recall": _macro("recall", "recall"),
    "macro_f1": _macro("f1", "F1"),
    "miou": _macro("iou", "intersection over union"),
    "covering": Metric(sets.covering, "Best intersection over union of a point's class"),
    "cluster_precision": _of_counts(sets.cluster_precision, "Share of clusters that are a class"),
    "cluster_recall": _of_counts(sets.cluster_recall, "Share of classes that are a cluster"),
    "cluster_f1": _of_counts(sets.cluster_f1, "Harmonic mean of cluster precision and recall"),
    "muc_precision": _of_counts(sets.muc_precision, "Share of predicted links that are true"),
    "muc_recall": _of_counts(sets.muc_recall, "Share of true links that are predicted"),
    "muc_f1": _of_counts(sets.muc_f1, "Harmonic mean of MUC precision and recall"),
    "ceafe_precision": Metric(sets.ceafe_precision, "Mean F1 of the clusters, matched by F1"),
    "ceafe_recall": Metric(sets.ceafe_recall, "Mean F1 of the classes, matched by F1"),
    "ceafe_f1": Metric(sets.ceafe_f1, "Harmonic mean of CEAF-e precision and recall"),
    "ecs": Metric(sets.element_centric_similarity, "Element-centric similarity"),
    "pair_jaccard": _of_counts(pairs.jaccard, "Share of joined pairs that both sides join"),
    "afmi": _of_counts(
        pairs.adjusted_fowlkes_mallows, "Adjusted Fowlkes-Mallows index", (-math.inf, 1)
    ),
    "npa": Metric(sets.normalized_pivoted_accuracy, "Normalised pivoted accuracy"),
    "psi": Metric(sets.pair_sets_index, "Pair sets index"),
}
DEFAULT_METRICS = ("acc", "nmi", "ari", "purity")
# They need no truth, but the points. Programs pass METRICS to `evaluate`, so these stay out of it.
_DEFAULT_INTERNAL_METRICS = ("silhouette", "calinski_harabasz", "davies_bouldin")
INTERNAL_METRICS = (*_DEFAULT_INTERNAL_METRICS, "dbcv")
_AS_PRINTED = {"pur": "purity"}


class MetricFacts(NamedTuple):
    """What `clustermetrics.METRICS` holds for each metric.

    Parameters
    ----------
    description : str
        What the metric measures, in a few words.
    range : tuple of float
        A lower and an upper bound. No score lies outside them.
    unit : str
        The unit, such as "nats". It is empty for a score that tables can show in percent.
    higher_is_better : bool
        Whether a better clustering gets a higher score.
    needs_whole_counts : bool
        Whether the metric refuses fractional weights.
    """

    description: str
    range: tuple[float, float]
    unit: str
    higher_is_better: bool
    needs_whole_counts: bool


FACTS = MappingProxyType({name: MetricFacts(*metric[1:]) for name, metric in METRICS.items()})


def parse_metrics(
    metrics: str | Iterable[str] | None, *, truth: bool = True, points: bool = False
) -> Sequence[str]:
    """`truth` and `points` say what the caller has to score with."""
    if metrics is None:
        return (DEFAULT_METRICS if truth else ()) + (_DEFAULT_INTERNAL_METRICS if points else ())
    known = [*(METRICS if truth else ()), *(INTERNAL_METRICS if points else ())]
    is_several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
    asked = list(metrics) if is_several else [metrics]
    names: list[str] = []
    for name in asked:
        plain = _AS_PRINTED.get(name.lower(), name.lower()) if isinstance(name, str) else ""
        if plain == "all":
            names += known
        elif plain in known:
            names.append(plain)
        else:
            raise InvalidParameterError(
                f"metrics has the unknown name {name!r}. {_needs(plain)}"
                f'Use "all", or any of {", ".join(known)}.'
            )
    if not names:
        raise InvalidParameterError('metrics is empty. Name at least one metric, or use "all".')
    return list(dict.fromkeys(names))


def require_among(names: Iterable[str], offered: Collection[str], problem: str) -> None:
    """`problem` is a sentence with {} for the names that are refused."""
    if refused := [name for name in names if name not in offered]:
        listed = ", ".join(name for name in METRICS if name in offered)
        raise InvalidParameterError(
            f"{problem.format(', '.join(refused))} Choose metrics among {listed}."
        )


def _needs(name: str) -> str:
    if name in INTERNAL_METRICS:
        return (
            "It needs the coordinates of the points: see evaluate_internal. In compare, pass them "
            "as X=. "
        )
    return "It needs a truth. " if name in METRICS else ""


def compute_scores(sums: Sums, names: Sequence[str]) -> dict[str, float]:
    """With no points there is no score: every formula would call them perfect."""
    if not sums.total:
        raise empty_error()
    if isinstance(sums.total, float):
        refuse_for_fractions(names)
    return {name: METRICS[name].formula(sums) for name in names}


def compute_score(sums: Sums, name: str) -> float:
    """With no points, this gives scikit-learn's value."""
    metric = METRICS[name]
    if metric.needs_whole_counts and isinstance(sums.total, float):
        raise fractions_error([name])
    return metric.formula(sums)


def refuse_for_fractions(names: Sequence[str], offered: Iterable[str] = METRICS) -> None:
    """Refuse those that need whole counts, and name the others among those `offered`."""
    if refused := [name for name in names if METRICS[name].needs_whole_counts]:
        raise fractions_error(refused, offered)


def fractions_error(refused: Sequence[str], offered: Iterable[str] = METRICS) -> ValueError:
    allowed = ", ".join(name for name in offered if not METRICS[name].needs_whole_counts)
    return ValueError(
        f"{', '.join(refused)} {'is' if len(refused) == 1 else 'are'} defined only for whole "
        "counts, but the weights or counts are fractional. Use whole ones, or choose metrics "
        f"among {allowed}."
    )
