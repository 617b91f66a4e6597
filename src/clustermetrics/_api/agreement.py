"""Every run against every other. Both sides have noise, so the rules act on points."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._base.errors import holding_warnings, warn
from .._base.options import Options
from .._base.types import Array, Labels
from .._labels.align import (
    Join,
    align,
    check_unmatched,
    common_shape,
    goes_by_position,
    join_of,
    settled,
)
from .._labels.columns import (
    EncodedColumn,
    RawColumn,
    column_of,
    computed,
    encoded,
    lazy_column,
    own_ids,
    weights_of,
)
from .._labels.distinct import missing_points
from .._labels.misreads import warn_of_misreading
from .._metrics.noisy_truth import sums_with_noise
from .._metrics.registry import compute_score
from .._tabulate.rules import resolve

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

    def taken(self, rows: Array, filler: int) -> _Run:
        """Row -1 is a point that the run lacks. The weights are for the caller to take."""
        absent = rows < 0 if self.absent is None else np.append(self.absent, True)[rows]
        return _Run(np.append(self.codes, np.int32(filler))[rows], self.weights, absent)


def agreement_of(
    named: Iterable[tuple[str, Labels]],
    sample_weight: Any,
    metric: str,
    average_method: str,
    options: Options,
) -> Array:
    """A square of scores, in which the run of the row takes the place of the truth."""
    workers = options.threads or _core.default_threads()
    names, given = zip(*named, strict=True)
    weights, *runs = computed([weights_of(sample_weight), *map(lazy_column, given, names)])
    columns = _in_threads(
        lambda run: encoded(column_of(*run, 1), 1)._replace(name=run[1]),
        list(zip(runs, names, strict=True)),
        workers,
    )
    pair_of = _pairs(columns, weights, options)
    places = range(len(columns))
    is_symmetric = metric in _SYMMETRIC
    pairs = [(a, b) for a, b in itertools.product(places, places) if a <= b or not is_symmetric]
    size = columns[0].labels.keys.size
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


def _pairs(
    columns: Sequence[EncodedColumn], weights: RawColumn | None, options: Options
) -> Callable[[int, int], tuple[_Run, _Run]]:
    """Gives two runs over the same points. No third run has a say in which those are."""
    joins: list[Join] = []
    if all(map(goes_by_position, columns)) or _have_like_ids(columns):
        aligned = align(columns, options, weights, on_join=joins.append)
        if all(join.is_complete for join in joins):
            for column in aligned.columns[1:]:
                warn_of_misreading(aligned.columns[0], column)
            runs = [_run(column, aligned.weights, options) for column in aligned.columns]
            return lambda first, second: (runs[first], runs[second])

    leader = settled([columns[0], columns[1 % len(columns)]])[0]
    values = align([leader], options, weights).weights

    def run_of(column: EncodedColumn) -> _Run:
        if values is None or not (column.ids or leader.ids):
            return _run(column, values, options)
        join = join_of(column, RawColumn(leader.name, values, own_ids(leader)), options.threads)
        if len(join.only_first):
            raise ValueError(
                f"sample_weight follows the ids of {leader.name}, but other runs have further ids. "
                "Put first a run that has them all."
            )
        return _run(column, values[join.rows], options)

    known = {id(x): run_of(x) for x in columns if x.ids or goes_by_position(x)}

    def pair_of(first: int, second: int) -> tuple[_Run, _Run]:
        ours, theirs, *_ = settled([columns[first], columns[second]])
        true, pred = (known.get(id(x)) or run_of(x) for x in (ours, theirs))
        if ours.ids is theirs.ids:
            common_shape([(ours.name, ours.shape), (theirs.name, theirs.shape)])
            return true, pred
        check_unmatched(join := join_of(ours, theirs, 1), options.rules.missing)
        is_noise = (options.rules.noise_as, options.rules.missing) == ("singletons", "noise")
        filler, further = _core.SINGLETONS if is_noise else _core.DROPPED, join.only_other
        rows = np.append(np.arange(len(join.rows)), np.full(len(further), -1))
        if true.weights is not None and pred.weights is not None:
            true = true._replace(weights=np.append(true.weights, pred.weights[further]))
        return true.taken(rows, filler), pred.taken(np.append(join.rows, further), filler)

    return pair_of


def _have_like_ids(columns: Sequence[EncodedColumn]) -> bool:
    """Only then do two ids that equal a third equal each other: a file's 1 equals 1 and "1"."""
    return {column.ids and column.ids.from_file for column in columns} in ({True}, {False})


def _run(column: EncodedColumn, weights: Array | None, options: Options) -> _Run:
    if weights is not None:
        common_shape([(column.name, column.shape), ("sample_weight", weights.shape)])
        weights = weights.reshape(column.shape)
    codes = resolve(column, "run", options, weights).codes
    may_lack = options.rules.missing == "noise"
    absent = missing_points(column.labels).reshape(-1) if may_lack else None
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
    warnings: dict[int, list[str]] = {}

    def work() -> None:
        while not stop.is_set():
            with lock:
                place = next(places, None)
            if place is None:
                return
            try:
                with holding_warnings() as warnings[place]:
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
    for message in dict.fromkeys(itertools.chain(*map(warnings.__getitem__, sorted(warnings)))):
        warn(message)
    if errors:
        raise errors[min(errors)]
    return [results[place] for place in range(len(items))]
