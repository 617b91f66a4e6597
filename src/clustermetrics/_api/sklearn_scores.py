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
from .docstrings import documented
from .scoring import sums_of


@documented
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
    """Compute the adjusted Rand index (ARI), the agreement on pairs of points beyond chance.

    It is ``(RI - E[RI]) / (1 - E[RI])``. RI is the Rand index, and E[RI] is its mean over all
    shuffles of the points, which keep the sizes of the classes and the clusters.

    Parameters
    ----------
    {labels}
    {options}

    Returns
    -------
    float
        The index, from -0.5 to 1. Equal partitions score 1, and shuffled labels score 0 on average.

    See Also
    --------
    rand_score : The same without the correction for chance.
    adjusted_mutual_info_score : Also corrected, and gives small classes more say.
    evaluate : Several scores from one reading of the labels.

    References
    ----------
    - Hubert and Arabie (1985). Comparing partitions. Journal of Classification 2.

    Examples
    --------
    >>> from clustermetrics import adjusted_rand_score
    >>> round(adjusted_rand_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.5714
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "ari")


@documented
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
    """Compute the share of pairs of points that both partitions join or both separate.

    This is the Rand index, ``(s + d) / (N (N - 1) / 2)`` for N points. Here s pairs share both a
    class and a cluster, and d pairs share neither.

    Parameters
    ----------
    {labels}
    {options}

    Returns
    -------
    float
        The index, from 0 to 1. Equal partitions score 1.

    See Also
    --------
    adjusted_rand_score : The same, corrected for chance.
    pair_confusion_matrix : The counts of pairs behind it.

    References
    ----------
    - Rand (1971). Objective criteria for the evaluation of clustering methods. Journal of the
      American Statistical Association 66.

    Examples
    --------
    >>> from clustermetrics import rand_score
    >>> round(rand_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8333
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "ri")


@documented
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
    """Compute the Fowlkes-Mallows index, the geometric mean of pairwise precision and recall.

    It is ``s / sqrt(t p)``. Here t pairs of points share a class, p pairs share a cluster, and s
    pairs share both.

    Parameters
    ----------
    {labels}
    {options}

    Returns
    -------
    float
        The index, from 0 to 1. It is 0 if no pair of points is together in both partitions.

    See Also
    --------
    adjusted_rand_score : A score of pairs that is corrected for chance.
    pair_confusion_matrix : The counts of pairs behind it.

    References
    ----------
    - Fowlkes and Mallows (1983). A method for comparing two hierarchical clusterings. Journal of
      the American Statistical Association 78.

    Examples
    --------
    >>> from clustermetrics import fowlkes_mallows_score
    >>> round(fowlkes_mallows_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.7071
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "fmi")


@documented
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
    """Compute the mutual information, which is how much the clusters tell about the classes.

    For N points it is the sum of ``(n / N) ln(n N / (a b))`` over the cells of the table. A cell
    holds the n points that a class of size a shares with a cluster of size b.

    Parameters
    ----------
    {labels}
        They are not read if `contingency` is given, and can then be None.
    contingency : array-like or sparse matrix, optional
        A table of counts, whole or fractional, to score in place of the labels. Of the options
        below, only `n_threads` can go with it.
    {options}

    Returns
    -------
    float
        The mutual information in nats, which is 0 or more.

    See Also
    --------
    normalized_mutual_info_score : The same, scaled to lie from 0 to 1.
    adjusted_mutual_info_score : Scaled, and corrected for chance.

    References
    ----------
    - Vinh, Epps and Bailey (2010). Information theoretic measures for clusterings comparison:
      variants, properties, normalization and correction for chance. Journal of Machine Learning
      Research 11.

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


@documented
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
    """Compute the normalised mutual information (NMI).

    It is ``MI / mean(H(true), H(pred))``, where MI is the mutual information and H is the entropy.
    It is not corrected for chance, and tends to rise with the number of clusters.

    Parameters
    ----------
    {labels}
    {average_method}
    {options}

    Returns
    -------
    float
        The score, from 0 to 1. Equal partitions score 1.

    See Also
    --------
    adjusted_mutual_info_score : The same, corrected for chance.
    mutual_info_score : Its numerator.
    evaluate : Several scores from one reading of the labels.

    References
    ----------
    - Vinh, Epps and Bailey (2010). Information theoretic measures for clusterings comparison:
      variants, properties, normalization and correction for chance. Journal of Machine Learning
      Research 11.

    Examples
    --------
    >>> from clustermetrics import normalized_mutual_info_score
    >>> round(normalized_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8
    """
    mean = check_average_method(average_method)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options, mean), "nmi")


@documented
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
    """Compute the adjusted mutual information (AMI), which is NMI corrected for chance.

    It is ``(MI - E[MI]) / (mean(H(true), H(pred)) - E[MI])``. MI is the mutual information, E[MI]
    is its mean over all shuffles of the points, and H is the entropy.

    Parameters
    ----------
    {labels}
    {average_method}
    {options}

    Returns
    -------
    float
        The score, which is at most 1 and can be negative. Equal partitions score 1, and shuffled
        labels score 0 on average.

    See Also
    --------
    normalized_mutual_info_score : The same without the correction for chance.
    expected_mutual_information : E[MI] alone.
    adjusted_rand_score : Also corrected, and ruled by the large classes.

    References
    ----------
    - Vinh, Epps and Bailey (2010). Information theoretic measures for clusterings comparison:
      variants, properties, normalization and correction for chance. Journal of Machine Learning
      Research 11.

    Examples
    --------
    >>> from clustermetrics import adjusted_mutual_info_score
    >>> round(adjusted_mutual_info_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.5714
    """
    mean = check_average_method(average_method)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options, mean), "ami")


@documented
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
    """Compute the homogeneity, the share of the classes' entropy that the clusters explain.

    It is ``MI / H(true)``, where MI is the mutual information and H is the entropy. It is 1 if
    there is only one class.

    Parameters
    ----------
    {labels}
    {options}

    Returns
    -------
    float
        The score, from 0 to 1. It is 1 if no cluster mixes classes.

    See Also
    --------
    completeness_score : The same with the classes and the clusters exchanged.
    v_measure_score : The harmonic mean of the two.

    References
    ----------
    - Rosenberg and Hirschberg (2007). V-measure: a conditional entropy-based external cluster
      evaluation measure. EMNLP-CoNLL.

    Examples
    --------
    >>> from clustermetrics import homogeneity_score
    >>> homogeneity_score([0, 0, 1, 1], [0, 0, 1, 2])
    1.0
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "homogeneity")


@documented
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
    """Compute the completeness, the share of the clusters' entropy that the classes explain.

    It is ``MI / H(pred)``, where MI is the mutual information and H is the entropy. It is 1 if
    there is only one cluster.

    Parameters
    ----------
    {labels}
    {options}

    Returns
    -------
    float
        The score, from 0 to 1. It is 1 if no class is split.

    See Also
    --------
    homogeneity_score : The same with the classes and the clusters exchanged.
    v_measure_score : The harmonic mean of the two.

    References
    ----------
    - Rosenberg and Hirschberg (2007). V-measure: a conditional entropy-based external cluster
      evaluation measure. EMNLP-CoNLL.

    Examples
    --------
    >>> from clustermetrics import completeness_score
    >>> round(completeness_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.6667
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "completeness")


@documented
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
    """Compute the V-measure, a weighted harmonic mean of homogeneity and completeness.

    With homogeneity h and completeness c, it is ``(1 + beta) h c / (beta h + c)``.

    Parameters
    ----------
    {labels}
    {beta}
    {options}

    Returns
    -------
    float
        The score, from 0 to 1. With the default `beta`, it equals the default NMI.

    See Also
    --------
    homogeneity_completeness_v_measure : This with h and c.
    adjusted_mutual_info_score : A like score that is corrected for chance.

    References
    ----------
    - Rosenberg and Hirschberg (2007). V-measure: a conditional entropy-based external cluster
      evaluation measure. EMNLP-CoNLL.

    Examples
    --------
    >>> from clustermetrics import v_measure_score
    >>> round(v_measure_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8
    """
    beta = check_non_negative("beta", beta)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    return information.v_measure(sums_of(labels_true, labels_pred, sample_weight, options), beta)


@documented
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
    """Compute homogeneity, completeness and the V-measure, reading the labels once.

    They are ``h = MI / H(true)``, ``c = MI / H(pred)`` and ``(1 + beta) h c / (beta h + c)``, where
    MI is the mutual information and H is the entropy.

    Parameters
    ----------
    {labels}
    {beta}
    {options}

    Returns
    -------
    homogeneity : float
        From 0 to 1. It is 1 if no cluster mixes classes.
    completeness : float
        From 0 to 1. It is 1 if no class is split.
    v_measure : float
        The harmonic mean of the two, weighted by `beta`.

    See Also
    --------
    homogeneity_score : The first alone.
    completeness_score : The second alone.
    v_measure_score : The third alone.

    References
    ----------
    - Rosenberg and Hirschberg (2007). V-measure: a conditional entropy-based external cluster
      evaluation measure. EMNLP-CoNLL.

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
