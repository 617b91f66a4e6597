"""scikit-learn's functions that take or return a matrix."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import InvalidParameterError, check_non_negative
from .._base.extras import import_extra
from .._base.options import (
    MissingRule,
    NoiseRule,
    parse_options,
    takes_options,
)
from .._base.types import Array, Labels
from .._metrics import information
from .._metrics.registry import fractions_error
from .._metrics.sums import Sums
from .._table import exports
from .._tabulate.from_counts import core_from_counts
from .._tabulate.router import tabulate
from .docstrings import documented
from .scoring import sums_of


@documented
@takes_options
def contingency_matrix(
    labels_true: Labels,
    labels_pred: Labels,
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
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    core = tabulate(labels_true, labels_pred, sample_weight, options, images=False).core
    if np.dtype(dtype).kind in "iu" and not np.array_equal(
        np.minimum(core.counts, _core.MAX_TOTAL // 2).astype(dtype),
        np.minimum(core.counts, _core.MAX_TOTAL // 2),
    ):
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
@takes_options
def pair_confusion_matrix(
    labels_true: Labels,
    labels_pred: Labels,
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
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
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
