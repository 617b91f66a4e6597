"""Several scores from one pass, and the single scores that scikit-learn lacks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._base.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    check_average_method,
    parse_options,
    takes_options,
)
from .._base.types import Labels
from .._metrics.registry import compute_score, compute_scores, parse_metrics
from .scoring import sums_of


@takes_options
def evaluate(
    labels_true: Labels,
    labels_pred: Labels,
    metrics: str | Iterable[str] | None = None,
    *,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> dict[str, float]:
    """Score a clustering against the true classes, reading the labels once.

    Parameters
    ----------
    labels_true, labels_pred : array-like, mapping or Partition
        Lists, arrays, columns or Dask collections of equal length, or images of equal shape.
        Mappings from id to label, lists of sets and partitions with ids are joined by id.
    metrics : str or list of str, optional
        By default acc, nmi, ari and purity. "all" adds inverse_purity, ri, fmi, mi, ami,
        homogeneity, completeness, v_measure, pair_precision, pair_recall, pair_f1,
        bcubed_precision, bcubed_recall, bcubed_f1, vi, vi_split, vi_merge and nca. Beyond "all"
        are macro_precision, macro_recall, macro_f1, miou, covering, cluster_precision,
        cluster_recall, cluster_f1, muc_precision, muc_recall, muc_f1, ceafe_precision,
        ceafe_recall, ceafe_f1, ecs, pair_jaccard, afmi, npa and psi. `METRICS` describes each,
        and may be passed to get every one. Letter case does not matter.
    average_method : {"arithmetic", "geometric", "min", "max"}, default "arithmetic"
        The mean of the two entropies by which nmi and ami are normalised.

    Returns
    -------
    dict of str to float
        The scores, in the order asked.

    {options}

    Examples
    --------
    >>> import clustermetrics as cm
    >>> scores = cm.evaluate(list("AAABBB"), [1, 2, 3, 4, 5, 6])
    >>> {name: round(score, 4) for name, score in scores.items()}
    {'acc': 0.3333, 'nmi': 0.5579, 'ari': 0.0, 'purity': 1.0}
    """
    names, mean = parse_metrics(metrics), check_average_method(average_method)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_scores(
        sums_of(labels_true, labels_pred, sample_weight, options, mean, images=True), names
    )


@takes_options
def clustering_accuracy(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> float:
    """ACC: the share of points in their class under the best one-to-one map of clusters to classes.

    The map is the exact optimum. Points in spare clusters count as errors.

    {options}

    Examples
    --------
    >>> from clustermetrics import clustering_accuracy
    >>> clustering_accuracy(["a", "a", "b", "b"], [7, 7, 3, 5])
    0.75
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "acc")


@takes_options
def purity_score(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> float:
    """The share of points that belong to the commonest class of their cluster.

    Splitting a cluster never lowers it, and singletons score 1.

    {options}

    Examples
    --------
    >>> from clustermetrics import purity_score
    >>> purity_score(["a", "a", "b", "b"], [7, 7, 3, 5])
    1.0
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "purity")
