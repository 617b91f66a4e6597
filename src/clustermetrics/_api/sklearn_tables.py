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
from .._metrics.registry import require_whole_counts
from .._metrics.sums import Sums
from .._table import exports
from .._tabulate.from_counts import core_from_counts
from .._tabulate.router import tabulate
from .scoring import sums_of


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
    """The counts as a matrix, with the classes and the clusters sorted by label.

    Parameters
    ----------
    labels_true, labels_pred : array-like
        The labels of the points.
    eps : float, optional
        Added to every cell of a dense matrix.
    sparse : bool, default False
        Whether to return a SciPy CSR matrix.
    dtype : dtype, default int64
        The type of the counts. An integer type that cannot hold them is refused.

    {options}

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

    Returns
    -------
    ndarray of shape (2, 2)
        Row 1 is for pairs in one class, and column 1 for pairs in one cluster. The dtype is int64,
        or object (Python integers) past three billion points.

    {options}

    Examples
    --------
    >>> from clustermetrics import pair_confusion_matrix
    >>> pair_confusion_matrix([0, 0, 1, 1], [0, 0, 1, 2]).tolist()
    [[8, 0], [2, 2]]
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    sums = sums_of(labels_true, labels_pred, sample_weight, options)
    require_whole_counts(sums, ["pair_confusion_matrix"])
    pairs = sums.get(_core.pair_counts)
    only_true, only_pred = pairs.true - pairs.both, pairs.pred - pairs.both
    matrix = [[pairs.all - pairs.true - only_pred, only_pred], [only_true, pairs.both]]
    return np.array(matrix, np.int64 if pairs.all <= _core.MAX_TOTAL else object)


def expected_mutual_information(contingency: Any, n_samples: int) -> float:
    """The mean mutual information, in nats, over all partitions with the same cluster sizes.

    Parameters
    ----------
    contingency : array-like or sparse matrix
        A table of whole counts.
    n_samples : int
        Its total.

    Examples
    --------
    >>> from clustermetrics import expected_mutual_information
    >>> round(expected_mutual_information([[2, 0], [0, 2]], 4), 4)
    0.231
    """
    sums = Sums(core_from_counts(contingency, "contingency"), 0)
    require_whole_counts(sums, ["expected_mutual_information"])
    if n_samples != sums.total:
        raise InvalidParameterError(
            f"n_samples is {n_samples!r}, but the total of contingency is {sums.total}."
        )
    return information.expected_mutual_information(sums)
