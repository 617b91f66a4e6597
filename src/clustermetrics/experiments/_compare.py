"""Scoring predictions that already exist."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .. import evaluate
from .._api.contingency import wrap
from .._base.extras import import_extra
from .._base.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    check_average_method,
    parse_options,
    takes_options,
)
from .._base.types import DataFrame
from .._labels.sides import side_of, weights_of
from .._metrics.registry import parse_metrics
from .._report.conventions import PROTOCOL_METRICS, in_percent
from .._tabulate.router import tabulate
from ._comparison import Comparison
from ._predictions import named_predictions, naming_prediction


@takes_options
def compare(
    labels_true: Any,
    predictions: Mapping[Any, Any] | DataFrame,
    metrics: str | Iterable[str] | None = None,
    *,
    confidence: float | None = None,
    groups: Any = None,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> DataFrame:
    """Score several predictions of the same points.

    Parameters
    ----------
    labels_true : array-like
    predictions : mapping or DataFrame
        Predicted labels by name, or one column for each prediction.
    metrics, average_method
        As for `evaluate`.
    confidence : float, optional
        A level such as 0.95. Each metric gains an interval from `Contingency.standard_errors`,
        such as `ari_low` and `ari_high`, and in `ari_p` the p-value of a paired, two-sided test
        against the best prediction, with Holm's correction. The best has NaN there. Both speak
        of a new sample of independent points, not of a new seed.
    groups : array-like, mapping or Partition, optional
        The batch of each point, or of each image in a stack. Every group is scored, and tested,
        on its own. One with no point left to score has NaN.

    Returns
    -------
    pandas.DataFrame
        A row for each prediction, indexed by its name: the scores, `n_clusters` and `coverage`.
        `n_clusters` counts the clusters that were scored, noise singletons among them. With
        `groups` there is a row for each prediction and group, indexed by `method` and `group`.

    {options}

    References
    ----------
    Holm (1979), "A simple sequentially rejective multiple test procedure".

    Examples
    --------
    >>> from clustermetrics import experiments
    >>> experiments.compare([0, 0, 1, 1], {"fine": [1, 2, 3, 3], "coarse": [5, 5, 5, 5]}, "acc")
    ... # doctest: +NORMALIZE_WHITESPACE
             acc  n_clusters  coverage
    method
    fine    0.75           3       1.0
    coarse  0.50           1       1.0
    >>> experiments.compare([0, 0, 1, 1], {"fine": [1, 2, 3, 3]}, "acc", groups=list("xxyy"))
    ... # doctest: +NORMALIZE_WHITESPACE
                  acc  n_clusters  coverage
    method group
    fine   x      0.5           2       1.0
           y      1.0           1       1.0
    """
    pandas = import_extra("pandas", "experiments")
    names = parse_metrics(metrics)
    check_average_method(average_method)
    named = named_predictions(predictions)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    truth = side_of(labels_true, "labels_true", options.threads)
    weights = weights_of(sample_weight)
    batches = None if groups is None else side_of(groups, "groups", options.threads)
    comparison = Comparison(truth, weights, batches, names, average_method, confidence)
    for name, labels_pred in named:
        with naming_prediction(name):
            pred = labels_pred
            if comparison.needs_points:  # which are then encoded once, for both uses
                pred = side_of(labels_pred, "labels_pred", options.threads)
            table = tabulate(truth, pred, weights, options, images=True)
            comparison.add(wrap(table, options.threads), pred)
    index = pandas.Index([name for name, _ in named], name="method", tupleize_cols=False)
    if comparison.group_labels is not None:
        inner = pandas.Index(comparison.group_labels, name="group", tupleize_cols=False)
        index = pandas.MultiIndex.from_product([index, inner])
    rows = [record for records in comparison.records() for record in records]
    frame: DataFrame = pandas.DataFrame(rows, index=index)
    return frame


def compute_clustering_metrics(pred: Any, gold: Any) -> tuple[float, float, float]:
    """Return ACC, NMI and purity, in percent. Note the order: the prediction comes first.

    This replaces the helper of the same name that circulates in multi-view clustering code. That
    one returns ACC again in the place of purity. This one returns purity, which is never below
    ACC, so the third figure can be higher than it was.

    Examples
    --------
    >>> from clustermetrics.experiments import compute_clustering_metrics
    >>> [round(x, 2) for x in compute_clustering_metrics([1, 2, 3, 3], [0, 0, 1, 1])]
    [75.0, 80.0, 100.0]
    """
    acc, nmi, purity = in_percent(evaluate(gold, pred, PROTOCOL_METRICS)).values()
    return acc, nmi, purity
