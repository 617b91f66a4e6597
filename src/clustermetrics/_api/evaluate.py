"""Several scores from one pass, and the single scores that scikit-learn lacks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .._base.options import AverageMethod, Options, check_average_method, documents_options
from .._base.types import Labels
from .._metrics.registry import compute_score, compute_scores, parse_metrics
from .._metrics.sums import Sums
from .._tabulate.router import core_table

if TYPE_CHECKING:
    from typing_extensions import Unpack


@documents_options
def evaluate(
    labels_true: Labels,
    labels_pred: Labels,
    metrics: str | Iterable[str] | None = None,
    *,
    average_method: AverageMethod = "arithmetic",
    **options: Unpack[Options],
) -> dict[str, float]:
    """Score a clustering against the true classes, reading the labels once.

    Parameters
    ----------
    labels_true, labels_pred : array-like
        Lists, arrays, columns or Dask collections of equal length, or images of equal shape.
    metrics : str or list of str, optional
        By default acc, nmi, ari and purity. "all" adds inverse_purity, ri, fmi, mi, ami,
        homogeneity, completeness, v_measure, pair_precision, pair_recall, pair_f1,
        bcubed_precision, bcubed_recall, bcubed_f1, vi, vi_split, vi_merge and nca.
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
    return compute_scores(Sums(*core_table(labels_true, labels_pred, options, True), mean), names)


@documents_options
def clustering_accuracy(
    labels_true: Labels, labels_pred: Labels, **options: Unpack[Options]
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
    return compute_score(Sums(*core_table(labels_true, labels_pred, options)), "acc")


@documents_options
def purity_score(labels_true: Labels, labels_pred: Labels, **options: Unpack[Options]) -> float:
    """The share of points that belong to the commonest class of their cluster.

    Splitting a cluster never lowers it, and singletons score 1.

    {options}

    Examples
    --------
    >>> from clustermetrics import purity_score
    >>> purity_score(["a", "a", "b", "b"], [7, 7, 3, 5])
    1.0
    """
    return compute_score(Sums(*core_table(labels_true, labels_pred, options)), "purity")
