"""scikit-learn's supervised clustering scores, with its signatures and our options."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._base.errors import InvalidParameterError, check_non_negative
from .._base.options import (
    AverageMethod,
    Options,
    check_average_method,
    documents_options,
    parse_threads,
)
from .._base.types import Labels
from .._metrics import information
from .._metrics.registry import compute_score
from .._metrics.sums import Sums
from .._tabulate.from_counts import core_from_counts
from .._tabulate.router import core_table

if TYPE_CHECKING:
    from typing_extensions import Unpack


@documents_options
def adjusted_rand_score(
    labels_true: Labels, labels_pred: Labels, **options: Unpack[Options]
) -> float:
    """ARI: agreement on pairs of points, 1 for equal partitions and 0 on average by chance.

    {options}

    Examples
    --------
    >>> from clustermetrics import adjusted_rand_score
    >>> round(adjusted_rand_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.5714
    """
    return compute_score(Sums(*core_table(labels_true, labels_pred, options)), "ari")


@documents_options
def rand_score(labels_true: Labels, labels_pred: Labels, **options: Unpack[Options]) -> float:
    """The share of pairs of points that both partitions join or both separate.

    {options}

    Examples
    --------
    >>> from clustermetrics import rand_score
    >>> round(rand_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8333
    """
    return compute_score(Sums(*core_table(labels_true, labels_pred, options)), "ri")


@documents_options
def fowlkes_mallows_score(
    labels_true: Labels, labels_pred: Labels, **options: Unpack[Options]
) -> float:
    """The geometric mean of pairwise precision and recall; 0 if no pair is joined in both.

    {options}

    Examples
    --------
    >>> from clustermetrics import fowlkes_mallows_score
    >>> round(fowlkes_mallows_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.7071
    """
    return compute_score(Sums(*core_table(labels_true, labels_pred, options)), "fmi")


@documents_options
def mutual_info_score(
    labels_true: Labels, labels_pred: Labels, *, contingency: Any = None, **options: Unpack[Options]
) -> float:
    """The mutual information of the two partitions, in nats.

    Parameters
    ----------
    labels_true, labels_pred : array-like or None
        The labels of the points. They are not read if `contingency` is given.
    contingency : array-like or sparse matrix, optional
        A table of counts, whole or fractional.

    {options}

    Examples
    --------
    >>> from clustermetrics import mutual_info_score
    >>> round(mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.6931
    """
    if contingency is None:
        return compute_score(Sums(*core_table(labels_true, labels_pred, options)), "mi")
    if unused := [
        name for name, value in options.items() if name != "n_threads" and value is not None
    ]:
        raise InvalidParameterError(f"{unused[0]} cannot be used together with contingency.")
    threads = parse_threads(options.get("n_threads"))
    return compute_score(Sums(core_from_counts(contingency, "contingency"), threads), "mi")


@documents_options
def normalized_mutual_info_score(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    average_method: AverageMethod = "arithmetic",
    **options: Unpack[Options],
) -> float:
    """NMI: mutual information over a mean of the two entropies, from 0 to 1.

    It is not corrected for chance, and rises with the number of clusters. AMI is corrected.

    Parameters
    ----------
    labels_true, labels_pred : array-like
        The labels of the points.
    average_method : {"arithmetic", "geometric", "min", "max"}, default "arithmetic"
        The mean of the two entropies by which the score is normalised.

    {options}

    Examples
    --------
    >>> from clustermetrics import normalized_mutual_info_score
    >>> round(normalized_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8
    """
    mean = check_average_method(average_method)
    return compute_score(Sums(*core_table(labels_true, labels_pred, options), mean), "nmi")


@documents_options
def adjusted_mutual_info_score(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    average_method: AverageMethod = "arithmetic",
    **options: Unpack[Options],
) -> float:
    """AMI: mutual information, scaled to 1 for equal partitions and 0 on average by chance.

    Parameters
    ----------
    labels_true, labels_pred : array-like
        The labels of the points.
    average_method : {"arithmetic", "geometric", "min", "max"}, default "arithmetic"
        The mean of the two entropies by which the score is normalised.

    {options}

    Examples
    --------
    >>> from clustermetrics import adjusted_mutual_info_score
    >>> round(adjusted_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.5714
    """
    mean = check_average_method(average_method)
    return compute_score(Sums(*core_table(labels_true, labels_pred, options), mean), "ami")


@documents_options
def homogeneity_score(
    labels_true: Labels, labels_pred: Labels, **options: Unpack[Options]
) -> float:
    """The share of the classes' entropy that the clusters explain; 1 if no cluster mixes classes.

    {options}

    Examples
    --------
    >>> from clustermetrics import homogeneity_score
    >>> homogeneity_score([0, 0, 1, 1], [0, 0, 1, 2])
    1.0
    """
    return compute_score(Sums(*core_table(labels_true, labels_pred, options)), "homogeneity")


@documents_options
def completeness_score(
    labels_true: Labels, labels_pred: Labels, **options: Unpack[Options]
) -> float:
    """The share of the clusters' entropy that the classes explain; 1 if no class is split.

    {options}

    Examples
    --------
    >>> from clustermetrics import completeness_score
    >>> round(completeness_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.6667
    """
    return compute_score(Sums(*core_table(labels_true, labels_pred, options)), "completeness")


@documents_options
def v_measure_score(
    labels_true: Labels, labels_pred: Labels, *, beta: float = 1.0, **options: Unpack[Options]
) -> float:
    """The weighted harmonic mean of homogeneity and completeness.

    Parameters
    ----------
    labels_true, labels_pred : array-like
        The labels of the points.
    beta : float, default 1.0
        The weight of completeness beside homogeneity.

    {options}

    Examples
    --------
    >>> from clustermetrics import v_measure_score
    >>> round(v_measure_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8
    """
    return homogeneity_completeness_v_measure(labels_true, labels_pred, beta=beta, **options)[2]


@documents_options
def homogeneity_completeness_v_measure(
    labels_true: Labels, labels_pred: Labels, *, beta: float = 1.0, **options: Unpack[Options]
) -> tuple[float, float, float]:
    """Homogeneity, completeness and V-measure from one pass.

    Parameters
    ----------
    labels_true, labels_pred : array-like
        The labels of the points.
    beta : float, default 1.0
        The weight of completeness beside homogeneity.

    {options}

    Examples
    --------
    >>> from clustermetrics import homogeneity_completeness_v_measure
    >>> homogeneity_completeness_v_measure([0, 0, 1, 1], [5, 5, 5, 5])
    (0.0, 1.0, 0.0)
    """
    beta = check_non_negative("beta", beta)
    sums = Sums(*core_table(labels_true, labels_pred, options))
    return (
        information.homogeneity(sums),
        information.completeness(sums),
        information.v_measure(sums, beta),
    )
