"""Scoring predictions that already exist."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from .._geometry.arguments import UNNAMED, InternalComparison, noise_label
from .._geometry.request import parse_request
from .._inputs.arguments import column_of, weights_of
from .._inputs.column import Inputs
from .._scores import evaluate
from .._scoring.errors import InvalidParameterError
from .._scoring.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    Options,
    check_average_method,
    check_options,
)
from .._scoring.registry import METRICS, parse_metrics
from .._support.docstrings import documented
from .._support.libraries import import_extra
from .._support.types import DataFrame, LabelsLike, Record
from ._agreement import agreement_of
from ._columns import standard_name
from ._comparison import Comparison, naming_prediction
from ._conventions import PROTOCOL_METRICS, in_percent
from ._tidy import column_names


@documented
def compare(
    labels_true: Any,
    predictions: Mapping[Any, Any] | DataFrame,
    metrics: str | Iterable[str] | None = None,
    *,
    X: Any = None,
    distance: str | Callable[..., float] = "euclidean",
    tolerance: float | None = None,
    seed: int = 0,
    confidence: float | None = None,
    groups: Any = None,
    average_method: AverageMethod = "arithmetic",
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = UNNAMED,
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
        no `confidence`. `ignore` leaves them alone if there is a truth, and else names clusters.
        They leave noise out, whatever `noise_as` says, and refuse a label -1 unless `noise` is that
        or None. A prediction with too few or too many clusters for them gets NaN, and a warning.
    distance : str or callable, default "euclidean"
        That of the silhouette, as for `evaluate_internal`.
    tolerance : float, optional
        Estimate the silhouette, as `evaluate_internal` does.
    seed : int, default 0
        Draws the points of that estimate.
    confidence : float, optional
        A level such as 0.95, which adds three columns for each metric. For ari, `ari_low` and
        `ari_high` are the ends of an interval from the jackknife, widened by its bias. `ari_p` is
        the p-value of a paired, two-sided test against the best prediction, with Holm's correction
        over all pairs, and is NaN for the best itself. They describe how scores vary over new
        samples of independent points, not over new seeds. One that would not hold its level is NaN,
        and a warning says why.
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
        `coverage` is the share of the points that was scored, and the smaller one if the scores
        with and without a truth differ in that. With `groups` there is a row for each prediction
        and group, indexed by `method` and `group`.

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
    request = parse_request("distance", distance, None, tolerance, seed)
    has_truth = labels_true is not None
    names = parse_metrics(metrics) if X is None else request.metrics(metrics, X, truth=has_truth)
    if X is None and not has_truth:
        raise InvalidParameterError("labels_true is None, so the scores need the coordinates as X.")
    check_average_method(average_method)
    named = _named_predictions(predictions)
    methods = [method for method, _ in named]
    options = check_options(ignore, noise_label(noise), noise_as, missing, n_threads)
    inputs = _inputs_of(labels_true, named, sample_weight, groups, options)
    found: list[dict[Any, Record]] = [{} for _ in methods]  # for each prediction, by group
    labels: list[Any] = []  # of the groups
    if internal := [name for name in names if name not in METRICS]:
        if sample_weight is not None or confidence is not None:
            raise InvalidParameterError(
                f"{internal[0]} takes no sample_weight and no confidence. Score it in a call of "
                "its own, where a tolerance gives the silhouette an interval."
            )
        points = InternalComparison(X, inputs, request, options, noise=noise, has_truth=has_truth)
        inputs, columns = points.inputs, points.inputs.labelings[has_truth:]
        for place, name in enumerate(methods):
            with naming_prediction(name):
                found[place] = points.records(columns[place], internal, f"The prediction {name!r}")
        labels = list(points.rows)
    if external := [name for name in names if name in METRICS]:
        comparison = Comparison(external, average_method, confidence, has_groups=groups is not None)
        comparison.add_all(inputs, methods, options)
        labels = comparison.group_labels or [None]
        for by_group, records in zip(found, comparison.records(), strict=True):
            for label, record in zip(labels, records, strict=True):
                coverage = min(record["coverage"], by_group.get(label, record)["coverage"])
                by_group[label] = by_group.get(label, {}) | record | {"coverage": coverage}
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


def _inputs_of(
    true: LabelsLike,
    named: Sequence[tuple[Hashable, Any]],
    weights: Any,
    groups: Any,
    options: Options,
) -> Inputs:
    labelings = [] if true is None else [column_of(true, "labels_true", options.threads)]
    for method, labels in named:
        with naming_prediction(method):
            labelings.append(column_of(labels, "labels_pred", options.threads))
    return Inputs(
        labelings, weights_of(weights), None if groups is None else column_of(groups, "groups")
    )


def _add_levels(frame: DataFrame, levels: Any) -> None:
    for place, name in enumerate(levels.names):
        if name is not None:
            while standard_name(name) in map(standard_name, [*frame.index.names, *frame.columns]):
                name = f"{name}_level"
            frame[name] = levels.get_level_values(place)


@documented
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
    options = check_options(ignore, noise, noise_as, missing, n_threads)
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
    is_pandas = hasattr(predictions, "columns") and hasattr(predictions, "items")
    if is_pandas or isinstance(predictions, Mapping):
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
