"""Every run against every other. Both sides have noise, so the options act on points."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._inputs.arguments import column_of, load_labels, weights_of
from .._inputs.column import Column, Inputs
from .._inputs.join import Join, align, join, labels_in, prepare, shape_of
from .._scoring.count import code_points
from .._scoring.errors import warn
from .._scoring.forms import check_forms
from .._scoring.labels import Labels
from .._scoring.options import Options
from .._scoring.registry import compute_score
from .._scoring.types import Array
from .._support.libraries import is_on_dask
from .._support.types import LabelsLike
from ._noisy_truth import sums_with_noise

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# These are computed once for each pair of runs, and the others in both directions.
_SYMMETRIC = frozenset(
    {"acc", "nmi", "ari", "ri", "fmi", "mi", "ami", "v_measure", "vi", "bcubed_f1"}
    | {"pair_f1", "pair_jaccard", "afmi"}
)
# Longer runs stay on the caller's thread, which alone sees Ctrl-C, and share the cores within each
# count.
_MAX_POINTS_IN_A_THREAD = 2**21
# A wait with no end would miss a Ctrl-C that reaches another thread, and on Windows every one.
_WAIT_SECONDS = 0.02


class _Run(NamedTuple):
    codes: Array
    weights: Array | None
    absent: Array | None  # a mask of the noise points that have no label

    def take(self, rows: Array, filler: int) -> _Run:
        """Row -1 is a point that the run lacks. The weights are for the caller to take."""
        absent = rows < 0 if self.absent is None else np.append(self.absent, True)[rows]
        return _Run(np.append(self.codes, np.int32(filler))[rows], self.weights, absent)


def agreement_of(
    named: Iterable[tuple[str, LabelsLike]],
    sample_weight: Any,
    metric: str,
    average_method: str,
    options: Options,
) -> Array:
    """A square of scores, in which the run of the row takes the place of the truth."""
    workers = options.threads or _core.default_threads()
    given = _in_threads(lambda run: _column_of_run(*run), list(named), workers)
    inputs = prepare(Inputs(given, weights_of(sample_weight)), options.threads)
    columns, pair_of = inputs.labelings, _pairs(inputs, options)
    places = range(len(columns))
    is_symmetric = metric in _SYMMETRIC
    pairs = [(a, b) for a, b in itertools.product(places, places) if a <= b or not is_symmetric]
    size = columns[0].size
    runners = 1 if size > _MAX_POINTS_IN_A_THREAD else workers
    threads = max(1, workers // min(runners, len(pairs)))
    found = _in_threads(
        lambda pair: _score(*pair_of(*pair), metric, average_method, threads), pairs, runners
    )
    scores, (rows, others) = np.empty((len(columns), len(columns))), np.transpose(pairs)
    scores[rows, others] = found
    if is_symmetric:
        scores[others, rows] = scores[rows, others]
    if np.isnan(scores).any():
        warn("Some pairs of runs have no point left to score, and their agreement is NaN.")
    return scores


def _column_of_run(name: str, labels: LabelsLike) -> Column:
    column = column_of(labels, name, 1)._replace(name=name)
    return column if is_on_dask(column.values) else load_labels(column, 1)


def _pairs(inputs: Inputs, options: Options) -> Callable[[int, int], tuple[_Run, _Run]]:
    """Gives two runs over the same points. No third run has a say in which those are."""
    first = inputs.labelings[0]
    weights = align(inputs._replace(labelings=[first]), options).weights
    columns, runs = [], []
    for column in inputs.labelings:
        own_weights = weights
        if column.ids is first.ids:
            shape = shape_of([first, column])
            if column is not first:
                check_forms(
                    labels_in(first).reshape(shape), labels_in(column).reshape(shape), options
                )
        else:
            found = join(column, first, options.threads)
            if found.is_complete:  # in the order of the first, it needs no further join
                column = column.take(np.argsort(found.rows))._replace(ids=first.ids)
            elif weights is not None:
                own_weights = weights[_rows_with_weights(found)]
        columns.append(column)
        runs.append(_run(labels_in(column), own_weights, options))

    def pair_of(a: int, b: int) -> tuple[_Run, _Run]:
        true, pred = runs[a], runs[b]
        if columns[a].ids is columns[b].ids:
            shape_of([columns[a], columns[b]])
            return true, pred
        found = join(columns[a], columns[b], 1)
        found.refuse_unmatched(options.missing)
        if options.missing == "noise":
            found.refuse_disjoint()
        is_noise = (options.noise_as, options.missing) == ("singletons", "noise")
        filler, further = _core.SINGLETONS if is_noise else _core.DROPPED, found.only_other
        rows = np.append(np.arange(len(found.rows)), np.full(len(further), -1))
        if true.weights is not None and pred.weights is not None:
            true = true._replace(weights=np.append(true.weights, pred.weights[further]))
        return true.take(rows, filler), pred.take(np.append(found.rows, further), filler)

    return pair_of


def _rows_with_weights(found: Join) -> Array:
    if len(found.only_first):
        raise ValueError(
            f"sample_weight follows the ids of {found.other.name}, but other runs have further "
            "ids. Put first a run that has them all."
        )
    return found.rows


def _run(labels: Labels, weights: Array | None, options: Options) -> _Run:
    if weights is not None:
        weights = weights.reshape(labels.shape)
    codes = code_points(labels, "run", options, weights).codes
    absent = labels.missing_points().reshape(-1) if options.missing == "noise" else None
    return _Run(codes, None if weights is None else weights.reshape(-1), absent)


def _score(true: _Run, pred: _Run, metric: str, average_method: str, threads: int) -> float:
    classes = true.codes
    if true.absent is not None and pred.absent is not None:
        classes = np.where(true.absent & pred.absent, _core.DROPPED, classes)
    sums = sums_with_noise(classes, pred.codes, true.weights, metric, threads, average_method)
    return compute_score(sums, metric) if sums.total else math.nan


def _in_threads(
    function: Callable[[_Item], _Result], items: Sequence[_Item], workers: int
) -> list[_Result]:
    """The core releases the GIL. After an error or Ctrl-C, no further item is begun.

    The threads are daemons, since a program would wait for those of a pool before it exits.
    """
    places, lock, stop = iter(range(len(items))), threading.Lock(), threading.Event()
    results: dict[int, _Result] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        while not stop.is_set():
            with lock:
                place = next(places, None)
            if place is None:
                return
            try:
                results[place] = function(items[place])
            except Exception as error:
                errors[place] = error
                stop.set()

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(workers, len(items)))]
    if len(threads) == 1:
        work()
    else:
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                while thread.is_alive():
                    thread.join(_WAIT_SECONDS)
        finally:
            stop.set()
    if errors:
        raise errors[min(errors)]
    return [results[place] for place in range(len(items))]
