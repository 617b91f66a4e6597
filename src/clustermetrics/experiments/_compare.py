"""Scoring predictions that already exist."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from .. import evaluate
from .._api.contingency import wrap
from .._base.errors import InvalidParameterError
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
from .._report.records import record_of
from .._report.tidy import column_names
from .._tabulate.router import tabulate


@takes_options
def compare(
    labels_true: Any,
    predictions: Mapping[Any, Any] | DataFrame,
    metrics: str | Iterable[str] | None = None,
    *,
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

    Returns
    -------
    pandas.DataFrame
        A row for each prediction, indexed by its name: the scores, `n_clusters` and `coverage`.
        `n_clusters` counts the clusters that were scored, noise singletons among them.

    {options}

    Examples
    --------
    >>> from clustermetrics import experiments
    >>> experiments.compare([0, 0, 1, 1], {"fine": [1, 2, 3, 3], "coarse": [5, 5, 5, 5]}, "acc")
    ... # doctest: +NORMALIZE_WHITESPACE
             acc  n_clusters  coverage
    method
    fine    0.75           3       1.0
    coarse  0.50           1       1.0
    """
    pandas = import_extra("pandas", "experiments")
    names = parse_metrics(metrics)
    check_average_method(average_method)
    named = _named(predictions)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    truth = side_of(labels_true, "labels_true", options.threads)
    weights = weights_of(sample_weight)
    rows = []
    for name, labels_pred in named:
        try:
            table = tabulate(truth, labels_pred, weights, options, images=True)
            rows.append(record_of(wrap(table, options.threads), names, average_method))
        except ValueError as error:
            kind = InvalidParameterError if isinstance(error, TypeError) else ValueError
            raise kind(f"With the prediction {name!r}: {error}") from error
    index = pandas.Index([name for name, _ in named], name="method", tupleize_cols=False)
    frame: DataFrame = pandas.DataFrame(rows, index=index)
    return frame


def _named(predictions: Any) -> list[tuple[Hashable, Any]]:
    if isinstance(predictions, Mapping) or (
        hasattr(predictions, "columns") and hasattr(predictions, "items")
    ):
        named = list(predictions.items())
    elif hasattr(predictions, "columns"):
        named = [(name, predictions[name]) for name in column_names(predictions)]
    else:
        raise InvalidParameterError(
            "predictions must be a mapping from names to labels, or a DataFrame, not "
            f"{type(predictions).__name__}."
        )
    if not named:
        raise ValueError("predictions is empty.")
    return named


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
