"""scikit-learn's supervised clustering scores, with its signatures and our options."""

from __future__ import annotations

from typing import Any

from .._base.errors import InvalidParameterError, check_non_negative
from .._base.options import (
    DEFAULTS,
    AverageMethod,
    MissingRule,
    NoiseRule,
    Rules,
    check_average_method,
    parse_options,
    takes_options,
)
from .._base.types import Labels
from .._metrics import information
from .._metrics.registry import compute_score
from .._metrics.sums import Sums
from .._tabulate.from_counts import core_from_counts
from .scoring import sums_of


@takes_options
def adjusted_rand_score(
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
    """ARI: agreement on pairs of points, 1 for equal partitions and 0 on average by chance.

    {options}

    Examples
    --------
    >>> from clustermetrics import adjusted_rand_score
    >>> round(adjusted_rand_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.5714
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "ari")


@takes_options
def rand_score(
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
    """The share of pairs of points that both partitions join or both separate.

    {options}

    Examples
    --------
    >>> from clustermetrics import rand_score
    >>> round(rand_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8333
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "ri")


@takes_options
def fowlkes_mallows_score(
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
    """The geometric mean of pairwise precision and recall; 0 if no pair is joined in both.

    {options}

    Examples
    --------
    >>> from clustermetrics import fowlkes_mallows_score
    >>> round(fowlkes_mallows_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.7071
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "fmi")


@takes_options
def mutual_info_score(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    contingency: Any = None,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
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
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    if contingency is None:
        return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "mi")
    given = zip(Rules._fields, options.rules, DEFAULTS.rules, strict=True)
    unused = [name for name, value, default in given if value != default]
    if unused or sample_weight is not None:
        name = unused[0] if unused else "sample_weight"
        raise InvalidParameterError(f"{name} cannot be used together with contingency.")
    return compute_score(Sums(core_from_counts(contingency, "contingency"), options.threads), "mi")


@takes_options
def normalized_mutual_info_score(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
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
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options, mean), "nmi")


@takes_options
def adjusted_mutual_info_score(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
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
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options, mean), "ami")


@takes_options
def homogeneity_score(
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
    """The share of the classes' entropy that the clusters explain; 1 if no cluster mixes classes.

    {options}

    Examples
    --------
    >>> from clustermetrics import homogeneity_score
    >>> homogeneity_score([0, 0, 1, 1], [0, 0, 1, 2])
    1.0
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "homogeneity")


@takes_options
def completeness_score(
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
    """The share of the clusters' entropy that the classes explain; 1 if no class is split.

    {options}

    Examples
    --------
    >>> from clustermetrics import completeness_score
    >>> round(completeness_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.6667
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "completeness")


@takes_options
def v_measure_score(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    beta: float = 1.0,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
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
    beta = check_non_negative("beta", beta)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return information.v_measure(sums_of(labels_true, labels_pred, sample_weight, options), beta)


@takes_options
def homogeneity_completeness_v_measure(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    beta: float = 1.0,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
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
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    sums = sums_of(labels_true, labels_pred, sample_weight, options)
    return (
        information.homogeneity(sums),
        information.completeness(sums),
        information.v_measure(sums, beta),
    )
