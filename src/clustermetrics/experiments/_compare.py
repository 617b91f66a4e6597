"""Scoring predictions that already exist."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

from .. import InvalidParameterError, evaluate
from .._api.agreement import agreement_of
from .._api.comparison import Comparison
from .._api.docstrings import documented
from .._api.geometry import InternalComparison
from .._base.extras import import_extra
from .._base.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    check_average_method,
    parse_options,
    takes_options,
)
from .._base.types import DataFrame, Record
from .._distances.scores import parse_request
from .._metrics.registry import METRICS, parse_metrics
from .._report.columns import standard_name
from .._report.conventions import PROTOCOL_METRICS, in_percent
from .._report.tidy import column_names


@documented
@takes_options
def compare(
    labels_true: Any,
    predictions: Mapping[Any, Any] | DataFrame,
    metrics: str | Iterable[str] | None = None,
    *,
    X: Any = None,
    distance: str | Callable[..., float] = "euclidean",
    tolerance: float | None = None,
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
    labels_true : array-like, mapping or Partition
        The true class of each point, in any form that `evaluate` takes. It may be None if X is
        given and no metric needs a truth.
    predictions : mapping or DataFrame
        The predicted labels of each method by name, or a column for each method.
    {metrics}
        With X, they may include those of `evaluate_internal`, and the default does.
    X : array-like, DataFrame or sparse matrix, optional
        The coordinates of the points, for the scores that need no truth. Those take no weights and
        no `confidence`. `ignore` leaves them alone if there is a truth, and else names clusters. A
        prediction with too few or too many clusters for them gets NaN, and a warning.
    distance : str or callable, default "euclidean"
        That of the silhouette, as for `evaluate_internal`.
    tolerance : float, optional
        Estimate the silhouette, as `evaluate_internal` does.
    confidence : float, optional
        A level such as 0.95, which adds three columns for each metric. For ari, `ari_low` and
        `ari_high` are the ends of an interval from `Contingency.standard_errors`. `ari_p` is the
        p-value of a paired, two-sided test against the best prediction, with Holm's correction, and
        is NaN for the best itself. They describe how scores vary over new samples of independent
        points, not over new seeds.
    groups : array-like, mapping or Partition, optional
        The group of each point, such as its batch, or of each image in a stack. Every group is
        scored and tested on its own. A group with no point left to score gets NaN.
    {average_method}
    {options}

    Returns
    -------
    pandas.DataFrame
        A row for each prediction, indexed by its name, with the scores, `n_clusters` and
        `coverage`. `n_clusters` counts the clusters that were scored, noise singletons among them.
        `coverage` is the share of the points that was scored. With `groups` there is a row for each
        prediction and group, indexed by `method` and `group`.

        If the columns of `predictions` are a MultiIndex, each named level becomes a last column, so
        that `summarize` can group by a parameter and average over a `seed`. A level whose name is
        taken, such as `n_clusters`, becomes `n_clusters_level`.

    References
    ----------
    - Efron and Stein (1981). The jackknife estimate of variance. Annals of Statistics 9.
    - Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
      Statistics 6.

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
    request = parse_request("distance", distance, None, tolerance)
    has_truth = labels_true is not None
    names = parse_metrics(metrics) if X is None else request.metrics(metrics, truth=has_truth)
    check_average_method(average_method)
    methods, columns = map(list, zip(*_named_predictions(predictions), strict=True))
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    found: list[dict[Any, Record]] = [{} for _ in methods]  # for each prediction, by group
    labels: list[Any] = []  # of the groups
    if internal := [name for name in names if name not in METRICS]:
        if sample_weight is not None or confidence is not None:
            raise InvalidParameterError(
                f"{internal[0]} takes no sample_weight and no confidence. Score it in a call of "
                "its own, where a tolerance gives the silhouette an interval."
            )
        points = InternalComparison(X, labels_true, groups, columns, request, options)
        labels_true, groups, columns = points.true, points.groups, points.predictions
        for place, name in enumerate(methods):
            with _naming_prediction(name):
                found[place] = points.records(columns[place], internal, f"The prediction {name!r}")
        labels = list(points.rows)
    if external := [name for name in names if name in METRICS]:
        comparison = Comparison(external, average_method, confidence, has_groups=groups is not None)
        true, weights, batches, *columns = comparison.prepared(
            labels_true, sample_weight, groups, columns, options.threads
        )
        for name, pred in zip(methods, columns, strict=True):
            with _naming_prediction(name):
                comparison.add(true, weights, batches, pred, options)
        labels = comparison.group_labels or [None]
        for by_group, records in zip(found, comparison.records(), strict=True):
            for label, record in zip(labels, records, strict=True):
                by_group[label] = by_group.get(label, {}) | record
    index = pandas.Index(methods, name="method", tupleize_cols=False)
    if groups is not None:
        inner = pandas.Index(labels, name="group", tupleize_cols=False)
        index = pandas.MultiIndex.from_product([index, inner])
    rows = [by_group[label] for by_group in found for label in labels]
    frame: DataFrame = pandas.DataFrame(rows, index=index)
    if internal:
        frame = frame[[*request.columns(names), "n_clusters", "coverage"]]
    if isinstance(levels := getattr(predictions, "columns", None), pandas.MultiIndex):
        _add_levels(frame, levels.repeat(len(frame) // len(levels)))
    return frame


def _add_levels(frame: DataFrame, levels: Any) -> None:
    for place, name in enumerate(levels.names):
        if name is not None:
            while standard_name(name) in map(standard_name, [*frame.index.names, *frame.columns]):
                name = f"{name}_level"
            frame[name] = levels.get_level_values(place)


@documented
@takes_options
def agreement(
    predictions: Mapping[Any, Any] | DataFrame,
    metric: str = "ari",
    *,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> DataFrame:
    """Score every run against every other, to see how stable a clustering is.

    No run is the truth, so `ignore`, `noise` and `missing` act on both runs of a pair. A point that
    both lack is left out. Runs with ids are joined by id, and the weights follow the order of the
    first run.

    Parameters
    ----------
    predictions : mapping or DataFrame
        The labels of each run by name, or a column for each run.
    metric : str, default "ari"
        The name of one score, as for `evaluate`.
    {average_method}
    {options}

    Returns
    -------
    pandas.DataFrame
        A row and a column for each run. In each cell, the run of the row takes the place of the
        truth. A pair of runs with no point to score gets NaN.

    References
    ----------
    - von Luxburg (2010). Clustering stability: an overview. Foundations and Trends in Machine
      Learning 2.

    Examples
    --------
    >>> from clustermetrics import experiments
    >>> runs = {"a": [0, 0, 1, 1], "b": [7, 7, 5, 5], "c": [0, 1, 1, 1]}
    >>> experiments.agreement(runs, "acc")
          a     b     c
    a  1.00  1.00  0.75
    b  1.00  1.00  0.75
    c  0.75  0.75  1.00
    """
    pandas = import_extra("pandas", "experiments")
    if not isinstance(metric, str) or len(names := parse_metrics(metric)) != 1:
        raise InvalidParameterError(f"metric must be the name of one metric, not {metric!r}.")
    (metric,) = names
    check_average_method(average_method)
    named = _named_predictions(predictions)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    runs = [(f"predictions[{name!r}]", labels) for name, labels in named]
    scores = agreement_of(runs, sample_weight, metric, average_method, options)
    index = pandas.Index([name for name, _ in named], tupleize_cols=False)
    frame: DataFrame = pandas.DataFrame(scores, index=index, columns=index)
    return frame


def compute_clustering_metrics(pred: Any, gold: Any) -> tuple[float, float, float]:
    """Compute ACC, NMI and purity, in percent. Note the order: the prediction comes first.

    This replaces the function of the same name that circulates in multi-view clustering code. That
    one returns ACC again in the place of purity. This one returns purity, which is never below ACC,
    so the third figure can be higher than it was.

    Parameters
    ----------
    pred : array-like
        The predicted cluster of each point.
    gold : array-like
        The true class of each point.

    Returns
    -------
    acc : float
        The clustering accuracy, from 0 to 100.
    nmi : float
        The normalised mutual information, from 0 to 100.
    purity : float
        The purity, from 0 to 100.

    References
    ----------
    - Vinh, Epps and Bailey (2010). Information theoretic measures for clusterings comparison:
      variants, properties, normalization and correction for chance. Journal of Machine Learning
      Research 11.
    - Amigó et al. (2009). A comparison of extrinsic clustering evaluation metrics based on formal
      constraints. Information Retrieval 12.

    Examples
    --------
    >>> from clustermetrics.experiments import compute_clustering_metrics
    >>> [round(x, 2) for x in compute_clustering_metrics([1, 2, 3, 3], [0, 0, 1, 1])]
    [75.0, 80.0, 100.0]
    """
    acc, nmi, purity = in_percent(evaluate(gold, pred, PROTOCOL_METRICS)).values()
    return acc, nmi, purity


def _named_predictions(predictions: Any) -> list[tuple[Hashable, Any]]:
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


@contextlib.contextmanager
def _naming_prediction(name: Hashable) -> Iterator[None]:
    """Within this, an error says which prediction caused it."""
    try:
        yield
    except ValueError as error:
        kind = InvalidParameterError if isinstance(error, TypeError) else ValueError
        raise kind(f"With the prediction {name!r}: {error}") from error
