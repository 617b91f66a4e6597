"""The rows of a comparison: each prediction in each group, with its intervals and tests."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._inputs.arguments import compute_dask, load_labels
from .._inputs.column import Inputs
from .._inputs.join import align, rows_by_group
from .._inputs.tabulate import tabulate
from .._scoring.checks import empty_error, require_points
from .._scoring.count import code_points, count
from .._scoring.errors import InvalidParameterError, warn
from .._scoring.forms import check_forms
from .._scoring.labels import Labels, from_array
from .._scoring.options import AverageMethod, Options
from .._scoring.registry import compute_scores
from .._scoring.table import cell_rows
from .._scoring.types import Array
from .._support.types import Record
from .._table import jackknife
from .._table.contingency import Contingency, contingency_of
from .._table.intervals import Sample, interval, normal_quantile, p_values, uncertainties

# The user's options have acted on the codes of the points already, and these read the outcome.
_OF_CODES = Options(ignore=frozenset([_core.DROPPED]), noise=_core.SINGLETONS)
_OF_PIXELS = (
    "the points are the pixels of an image, which are not independent. Score each image as a "
    "group, and take the groups as the sample. If the points are independent, pass them flat"
)


class _Points(NamedTuple):
    classes: Array
    clusters: Array
    weights: Array | None

    def take(self, rows: Array) -> _Points:
        return _Points(self.classes[rows], self.clusters[rows], self.weights_at(rows))

    def weights_at(self, rows: Any) -> Array | None:
        return None if self.weights is None else self.weights[rows]

    @property
    def rows(self) -> Array:
        is_dropped = self.clusters == _core.DROPPED
        if not is_dropped.any():
            return self.classes
        return np.where(is_dropped, self.clusters, self.classes)

    def table(self, threads: int) -> Contingency:
        sides = from_array(self.rows, "classes"), from_array(self.clusters, "clusters")
        return contingency_of(count(*sides, self.weights, _OF_CODES._replace(threads=threads)))

    def cells(self, table: Contingency) -> Array:
        """Each point's cell, or -1. After the cells come the singletons of each row."""
        core, rows, columns = table._table[:3]

        def keys(rows: Array, columns: Array | int) -> Array:
            packed: Array = (rows.astype(np.int64) << 32) + columns
            return packed

        known = [keys(rows[cell_rows(core)], columns[core.columns])]
        if len(core.singletons):
            known.append(keys(rows, _core.SINGLETONS))
        return _core.locate(
            keys(self.rows, self.clusters), np.concatenate(known), table._table.options.threads
        )


class Comparison:
    """Takes the predictions one at a time, and keeps of each only what the tests need."""

    def __init__(
        self,
        metrics: Sequence[str],
        average_method: AverageMethod,
        confidence: float | None,
        *,
        has_groups: bool,
    ) -> None:
        self._quantile = None if confidence is None else normal_quantile(confidence)
        if confidence is not None:
            jackknife.require_supported(metrics)
        self._needs_points = has_groups or confidence is not None
        self._metrics, self._average_method = metrics, average_method
        self._threads = 0
        self._groups: tuple[Any, list[Array]] = (None, [])  # the labels last split, and their rows
        self.group_labels: list[Any] | None = None  # ascending
        # For each prediction, an entry for each group.
        self._records: list[list[Record]] = []
        self._samples: list[list[Sample]] = []
        self._withheld: dict[str, dict[str, None]] = {}  # the metrics, by the reason

    def add_all(self, inputs: Inputs, methods: Sequence[Hashable], options: Options) -> None:
        """The labelings are the truth, and then the prediction of each method."""
        self._threads = options.threads
        if self._needs_points:
            inputs = inputs.with_columns(compute_dask(inputs.columns))
        true, *predictions = inputs.labelings
        groups = inputs.groups and load_labels(inputs.groups, options.threads)
        true = load_labels(true, options.threads) if self._needs_points else true
        for method, pred in zip(methods, predictions, strict=True):
            self._records.append([])
            self._samples.append([])
            with naming_prediction(method):
                if self._needs_points:
                    self._add_points(Inputs([true, pred], inputs.weights, groups), options)
                else:
                    table = tabulate(true, pred, inputs.weights, options, images=True)
                    self._add_row(contingency_of(table), None, are_pixels=False)

    def _add_points(self, inputs: Inputs, options: Options) -> None:
        (true, pred), weights, groups = align(inputs, options)
        check_forms(true, pred, options)
        if not true.keys.size:
            raise empty_error()
        points = _Points(
            code_points(true, "truth", options, weights).codes,
            code_points(pred, "prediction", options, weights).codes,
            None if weights is None else weights.reshape(-1),
        )
        total: float = 0
        for part in [points] if groups is None else map(points.take, self._rows(groups, options)):
            table = part.table(options.threads)
            total += table.total
            self._add_row(table, part, are_pixels=len(true.shape) > 1)
        require_points(total, true.keys.size, options)

    def records(self) -> list[list[Record]]:
        """For each prediction a record for each group, or just one if there are no groups."""
        if self._quantile is None:
            return self._records
        if self._withheld:
            reasons = (f"For {', '.join(names)} {why}." for why, names in self._withheld.items())
            warn(
                "Some intervals or tests would not hold their level, and are NaN. "
                f"{' '.join(reasons)}"
            )
        for group in range(len(self._records[0])):
            records = [of_prediction[group] for of_prediction in self._records]
            samples = [of_prediction[group] for of_prediction in self._samples]
            for name in self._metrics if _OF_PIXELS not in self._withheld else ():
                found = p_values(name, [x[name] for x in records], samples, self._threads)
                for record, p_value in zip(records, found, strict=True):
                    record[f"{name}_p"] = p_value
        return self._records

    def _rows(self, groups: Labels, options: Options) -> list[Array]:
        """The points of each group. One with no group is refused, or is in none."""
        if groups.keys is not self._groups[0]:
            rows = rows_by_group(code_points(groups, "group", options), groups.name)
            self.group_labels, self._groups = list(rows), (groups.keys, list(rows.values()))
        return self._groups[1]

    def _add_row(self, table: Contingency, points: _Points | None, *, are_pixels: bool) -> None:
        sums = table._sums(self._average_method)
        if self._quantile is not None:
            jackknife.require_whole_weights(table.total)
        is_emptied = points is not None and not table.total  # a group may be, beside others
        record: Record = dict.fromkeys(self._metrics, math.nan)
        if not is_emptied:
            record |= compute_scores(sums, self._metrics)
        if self._quantile is not None and points is not None:
            known = uncertainties(sums, self._metrics)
            scores, record = record, {}
            for name, score in scores.items():
                why = _OF_PIXELS if are_pixels else known[name].why_withheld
                if why:
                    low = high = math.nan
                    self._withheld.setdefault(why, {})[name] = None
                else:
                    low, high = interval(sums, name, score, known[name], self._quantile)
                # The p-value waits until the rivals are known.
                record |= {
                    name: score,
                    f"{name}_low": low,
                    f"{name}_high": high,
                    f"{name}_p": math.nan,
                }
            # Those with a class are the same points for every prediction, whatever its empty rows.
            rows = points.classes >= 0
            self._samples[-1].append(
                Sample(sums, points.cells(table)[rows], points.weights_at(rows), known)
            )
        record |= {"n_clusters": table.shape[1], "coverage": 0.0 if is_emptied else table.coverage}
        self._records[-1].append(record)


@contextlib.contextmanager
def naming_prediction(name: Hashable) -> Iterator[None]:
    """Within this, an error says which prediction caused it."""
    try:
        yield
    except ValueError as error:
        kind = InvalidParameterError if isinstance(error, TypeError) else ValueError
        raise kind(f"With the prediction {name!r}: {error}") from error
