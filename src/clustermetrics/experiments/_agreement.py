"""Every run against every other."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._api.docstrings import documented
from .._base.errors import InvalidParameterError, warn
from .._base.extras import import_extra
from .._base.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    Options,
    check_average_method,
    parse_options,
    takes_options,
)
from .._base.types import Array, DataFrame
from .._labels.points import pair_up
from .._labels.sides import Side, loaded, loaded_weights, side_of, weights_of
from .._labels.weights import bad_weight_error
from .._metrics.registry import compute_score, parse_metrics
from .._metrics.sums import Sums
from ._predictions import named_predictions
from ._runs import over_all_ids, run_of, with_singletons

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# These are computed once for each pair of runs, and the others in both directions.
_SYMMETRIC = frozenset(
    {"acc", "nmi", "ari", "ri", "fmi", "mi", "ami", "v_measure", "vi", "bcubed_f1"}
    | {"pair_f1", "pair_jaccard", "afmi"}
)
# Enough pairs to repay handing them to a thread, and few enough to stop soon after Ctrl-C.
_POINTS_PER_TASK = 2**21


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
    named = named_predictions(predictions)
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    workers = options.threads or _core.default_threads()

    def encode(item: tuple[Hashable, Any]) -> Side:
        name = f"predictions[{item[0]!r}]"
        return loaded(side_of(item[1], name, 1), 1)._replace(name=name)

    sides, weights = _lined_up(_in_threads(encode, named, workers), sample_weight, options)
    runs, weights = with_singletons([run_of(side, options.rules) for side in sides], weights)

    rows, columns = np.indices((len(runs), len(runs))).reshape(2, -1)
    if metric in _SYMMETRIC:
        rows, columns = np.triu_indices(len(runs))
    # Few pairs share the cores within each count.
    threads = max(1, workers // len(rows))
    scores = np.empty((len(runs), len(runs)))

    def score(row: int, column: int) -> float:
        true, pred, kept_weights = runs[row].codes, runs[column].codes, weights
        if (left_out := runs[row].left_out_with(runs[column])) is not None:
            kept = ~left_out
            true, pred = true[kept], pred[kept]
            kept_weights = None if weights is None else weights[kept]
        table = _core.count(true, pred, kept_weights, threads)
        return (
            compute_score(Sums(table, threads, average_method), metric) if table.total else np.nan
        )

    pairs = list(zip(rows.tolist(), columns.tolist(), strict=True))
    step = max(1, min(_POINTS_PER_TASK // (len(runs[0].codes) + 1), len(pairs) // workers))
    tasks = [pairs[start : start + step] for start in range(0, len(pairs), step)]
    found = _in_threads(lambda task: [score(*pair) for pair in task], tasks, workers)
    scores[rows, columns] = np.concatenate(found)
    if metric in _SYMMETRIC:
        scores[columns, rows] = scores[rows, columns]
    if np.isnan(scores).any():
        warn("Some pairs of runs have no point left to score, and their agreement is NaN.")
    index = pandas.Index([name for name, _ in named], tupleize_cols=False)
    frame: DataFrame = pandas.DataFrame(scores, index=index, columns=index)
    return frame


def _lined_up(
    sides: list[Side], sample_weight: Any, options: Options
) -> tuple[list[Side], Array | None]:
    """The sides and the flat weights of the same points, in the order of the first side."""
    given = weights_of(sample_weight)
    if given is not None:
        given = loaded_weights(given)
        if not (np.isfinite(given.labels) & (given.labels >= 0)).all():
            raise bad_weight_error(given.labels, given.name)
    # Pairing a side with the first checks its shape, its index and its ids.
    paired = [pair_up(sides[0], side, given, options) for side in sides[1:] or sides]
    weights = None if given is None else given.labels.reshape(-1)
    if options.rules.missing == "raise" or not any(side.ids for side in sides):
        return [loaded(paired[0].true), *(loaded(x.pred) for x in paired)][: len(sides)], weights
    sides = over_all_ids(sides, options.threads)
    if weights is not None and len(weights) < sides[0].labels.keys.size:
        raise ValueError(
            f"sample_weight follows the ids of {sides[0].name}, but other runs have further ids. "
            "Put first a run that has them all."
        )
    return sides, weights


def _in_threads(
    function: Callable[[_Item], _Result], items: Iterable[_Item], workers: int
) -> list[_Result]:
    """The core releases the GIL. After an error or Ctrl-C, the tasks not yet begun are dropped."""
    if workers == 1:
        return list(map(function, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))
