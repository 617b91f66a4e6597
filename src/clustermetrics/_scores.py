"""Several scores from one pass, and the single scores that scikit-learn lacks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ._inputs.tabulate import sums_of
from ._scoring.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    check_average_method,
    check_options,
)
from ._scoring.registry import compute_scores, parse_metrics
from ._support.docstrings import documented
from ._support.types import LabelsLike


@documented
def evaluate(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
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
    {labels_or_images}
    metrics : str or list of str, optional
        The names of the scores, in any letter case. The default is acc, nmi, ari and purity.
        "all" gives every score in `clustermetrics.METRICS`, which describes each.
    {average_method}
    {options}

    Returns
    -------
    dict of str to float
        Each score under its name in lower case, in the order asked.

    See Also
    --------
    contingency : The table behind the scores, with the matching and the worst mistakes.
    evaluate_sample : For a truth that covers only a sample of the entities.
    evaluate_internal : For a clustering that has no truth.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> scores = cm.evaluate(list("AAABBB"), [1, 2, 3, 4, 5, 6])
    >>> {name: round(score, 4) for name, score in scores.items()}
    {'acc': 0.3333, 'nmi': 0.5579, 'ari': 0.0, 'purity': 1.0}
    """
    names, mean = parse_metrics(metrics), check_average_method(average_method)
    options = check_options(ignore, noise, noise_as, missing, n_threads)
    return compute_scores(
        sums_of(labels_true, labels_pred, sample_weight, options, mean, images=True), names
    )


@documented
def clustering_accuracy(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
    *,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> float:
    """Compute the clustering accuracy (ACC), the share of points that get the right class.

    Each cluster is matched to at most one class, and each class to at most one cluster. The
    matching is the one that gets most points right, and it is solved exactly. Points in unmatched
    clusters count as errors.

    Parameters
    ----------
    {labels}
    {options}

    Returns
    -------
    float
        The accuracy, from 0 to 1.

    See Also
    --------
    purity_score : Lets several clusters take the same class.
    Contingency.match : The matching itself.

    References
    ----------
    - Gagolewski (2025). Normalised clustering accuracy: an asymmetric external cluster validity
      measure. Journal of Classification 42.
    - Jonker and Volgenant (1987). A shortest augmenting path algorithm for dense and sparse linear
      assignment problems. Computing 38.

    Examples
    --------
    >>> from clustermetrics import clustering_accuracy
    >>> clustering_accuracy(["a", "a", "b", "b"], [7, 7, 3, 5])
    0.75
    """
    options = check_options(ignore, noise, noise_as, missing, n_threads)
    return compute_scores(sums_of(labels_true, labels_pred, sample_weight, options), ["acc"])["acc"]


@documented
def purity_score(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
    *,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> float:
    """Compute the share of points that belong to the commonest class of their cluster.

    Splitting a cluster never lowers purity, and a cluster for each point scores 1. So compare only
    clusterings that have the same number of clusters.

    Parameters
    ----------
    {labels}
    {options}

    Returns
    -------
    float
        The purity, from 0 to 1.

    See Also
    --------
    clustering_accuracy : Gives each class to at most one cluster.

    References
    ----------
    - Amigó et al. (2009). A comparison of extrinsic clustering evaluation metrics based on formal
      constraints. Information Retrieval 12.

    Examples
    --------
    >>> from clustermetrics import purity_score
    >>> purity_score(["a", "a", "b", "b"], [7, 7, 3, 5])
    1.0
    """
    options = check_options(ignore, noise, noise_as, missing, n_threads)
    sums = sums_of(labels_true, labels_pred, sample_weight, options)
    return compute_scores(sums, ["purity"])["purity"]
