"""scikit-learn's supervised clustering scores and matrices, with its signatures and our options."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from . import _core
from ._inputs.from_counts import core_from_counts
from ._inputs.tabulate import sums_of, tabulate
from ._scoring import information
from ._scoring.errors import InvalidParameterError, check_non_negative
from ._scoring.options import (
    DEFAULTS,
    AverageMethod,
    MissingRule,
    NoiseRule,
    check_average_method,
    check_options,
)
from ._scoring.registry import compute_score, fractions_error
from ._scoring.sums import Sums
from ._scoring.types import Array
from ._support.docstrings import documented
from ._support.libraries import import_extra
from ._support.types import LabelsLike
from ._table import exports


@documented
def adjusted_rand_score(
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "ari")


@documented
def rand_score(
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "ri")


@documented
def fowlkes_mallows_score(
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "fmi")


@documented
def mutual_info_score(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    if contingency is None:
        return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "mi")
    unused = [name for name, value in options.rules.items() if value != DEFAULTS.rules[name]]
    if unused or sample_weight is not None:
        name = unused[0] if unused else "sample_weight"
        raise InvalidParameterError(f"{name} cannot be used together with contingency.")
    return compute_score(Sums(core_from_counts(contingency, "contingency"), options.threads), "mi")


@documented
def normalized_mutual_info_score(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options, mean), "nmi")


@documented
def adjusted_mutual_info_score(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options, mean), "ami")


@documented
def homogeneity_score(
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "homogeneity")


@documented
def completeness_score(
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    return compute_score(sums_of(labels_true, labels_pred, sample_weight, options), "completeness")


@documented
def v_measure_score(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    return information.v_measure(sums_of(labels_true, labels_pred, sample_weight, options), beta)


@documented
def homogeneity_completeness_v_measure(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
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
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    sums = sums_of(labels_true, labels_pred, sample_weight, options)
    return (
        information.homogeneity(sums),
        information.completeness(sums),
        information.v_measure(sums, beta),
    )


@documented
def contingency_matrix(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: Any = np.int64,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> Any:
    """Count the points in each pair of a class and a cluster, and return a plain matrix.

    Entry ``[i, j]`` is the number of points, or their weight, in both class i and cluster j.

    Parameters
    ----------
    {labels}
    eps : float, optional
        A number to add to every cell. It cannot be used with `sparse`.
    sparse : bool, default False
        Whether to return a SciPy CSR matrix.
    dtype : dtype, default int64
        The type of the counts. An integer type that cannot hold them is refused.
    {options}

    Returns
    -------
    ndarray or sparse matrix
        A row for each class and a column for each cluster, both sorted by label.

    See Also
    --------
    contingency : A sparse table that also keeps the labels and computes scores.
    pair_confusion_matrix : Counts pairs of points.

    Examples
    --------
    >>> from clustermetrics import contingency_matrix
    >>> contingency_matrix(["b", "b", "a"], [1, 2, 2]).tolist()
    [[0, 1], [1, 1]]
    """
    if not isinstance(sparse, bool | np.bool_):
        raise InvalidParameterError(f"sparse must be True or False, not {sparse!r}.")
    if eps is not None:
        check_non_negative("eps", eps)
        if sparse:
            raise ValueError("Cannot set 'eps' when sparse=True")
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    core = tabulate(labels_true, labels_pred, sample_weight, options, images=False).core
    counts = np.minimum(core.counts, _core.MAX_TOTAL // 2)  # so that the cast is defined
    if np.dtype(dtype).kind in "iu" and not np.array_equal(counts.astype(dtype), counts):
        raise ValueError(
            f"dtype {np.dtype(dtype)} cannot hold these counts, which are fractional or too large. "
            "Pass dtype=float."
        )
    if not sparse:
        dense = exports.to_numpy(core, "sparse=True").astype(dtype, copy=False)
        return dense if eps is None else dense + eps
    matrix = exports.to_scipy(core).astype(dtype, copy=False)
    sklearn = sys.modules.get("sklearn")
    if sklearn and sklearn.get_config().get("sparse_interface") == "sparray":
        return matrix
    return import_extra("scipy.sparse", "scipy").csr_matrix(matrix)


@documented
def pair_confusion_matrix(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
    *,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> Array:
    """Count the ordered pairs of points by whether each partition joins them.

    For N points the matrix is ``[[N (N - 1) - t - p + s, p - s], [t - s, s]]``. Here t, p and s are
    the sums of ``n (n - 1)`` over the sizes n of the classes, of the clusters, and of the cells of
    their table.

    Parameters
    ----------
    {labels}
    {options}

    Returns
    -------
    ndarray of shape (2, 2)
        Row 1 counts the pairs that share a class, and row 0 the others. Column 1 counts the pairs
        that share a cluster, and column 0 the others. The dtype is int64, or object (Python
        integers) beyond three billion points.

    See Also
    --------
    rand_score : The share of the pairs that is on the diagonal.
    contingency_matrix : Counts points.

    References
    ----------
    - Hubert and Arabie (1985). Comparing partitions. Journal of Classification 2.

    Examples
    --------
    >>> from clustermetrics import pair_confusion_matrix
    >>> pair_confusion_matrix([0, 0, 1, 1], [0, 0, 1, 2]).tolist()
    [[8, 0], [2, 2]]
    """
    options = check_options(ignore, noise, noise_as, missing, n_threads, is_drop_in=True)
    sums = sums_of(labels_true, labels_pred, sample_weight, options)
    if isinstance(sums.total, float):
        raise fractions_error(["pair_confusion_matrix"])
    pairs = sums.get(_core.pair_counts)
    only_true, only_pred = pairs.true - pairs.both, pairs.pred - pairs.both
    matrix = [[pairs.all - pairs.true - only_pred, only_pred], [only_true, pairs.both]]
    return np.array(matrix, np.int64 if pairs.all <= _core.MAX_TOTAL else object)


def expected_mutual_information(contingency: Any, n_samples: int) -> float:
    """Compute the mutual information that a table's partitions would have by chance.

    For N points it is the sum of ``P(n) (n / N) ln(n N / (a b))`` over each class, each cluster and
    each overlap n. Here a and b are their sizes, and P(n) is the hypergeometric chance that they
    share n points.

    Parameters
    ----------
    contingency : array-like or sparse matrix
        A table of whole counts.
    n_samples : int
        The total of the table. Any other number is refused.

    Returns
    -------
    float
        The mean mutual information, in nats, over all partitions with the same cluster sizes.

    See Also
    --------
    adjusted_mutual_info_score : Takes this from the mutual information.
    contingency_matrix : Makes the table.

    References
    ----------
    - Vinh, Epps and Bailey (2010). Information theoretic measures for clusterings comparison:
      variants, properties, normalization and correction for chance. Journal of Machine Learning
      Research 11.

    Examples
    --------
    >>> from clustermetrics import expected_mutual_information
    >>> round(expected_mutual_information([[2, 0], [0, 2]], 4), 4)
    0.231
    """
    sums = Sums(core_from_counts(contingency, "contingency"), 0)
    if isinstance(sums.total, float):
        raise fractions_error(["expected_mutual_information"])
    if n_samples != sums.total:
        raise InvalidParameterError(
            f"n_samples is {n_samples!r}, but the total of contingency is {sums.total}."
        )
    return information.expected_mutual_information(sums)
