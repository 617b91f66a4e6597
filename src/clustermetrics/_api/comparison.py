"""The rows of a comparison, for `compare` and for the command line."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.errors import holding_warnings
from .._base.options import AverageMethod, Options, Rules
from .._base.types import Array, Labels, Record
from .._labels.align import Aligned, align, pair_up
from .._labels.columns import column_of, computed, encoded, lazy_column, weights_of
from .._labels.misreads import warn_of_misreading
from .._metrics import jackknife
from .._metrics.intervals import Sample, interval, normal_quantile, p_values
from .._metrics.registry import compute_scores
from .._table.labelled import cell_rows
from .._tabulate.router import count, tabulate
from .._tabulate.rules import no_points_error, resolve, rows_by_group
from .contingency import Contingency, wrap

# The rules have acted on the codes of resolved points already, and these read the outcome.
_OF_CODES = Rules(ignore=frozenset([_core.DROPPED]), noise=_core.SINGLETONS)


class _Points(NamedTuple):
    classes: Array
    clusters: Array
    weights: Array | None

    def taken(self, rows: Array) -> _Points:
        return _Points(self.classes[rows], self.clusters[rows], self.weights_at(rows))

    def weights_at(self, rows: Any) -> Array | None:
        return None if self.weights is None else self.weights[rows]

    @property
    def rows(self) -> Array:
        is_dropped = self.clusters == _core.DROPPED
        return (
            np.where(is_dropped, self.clusters, self.classes) if is_dropped.any() else self.classes
        )

    def table(self, threads: int) -> Contingency:
        options = Options(_OF_CODES, threads)
        with holding_warnings():  # codes are no user's labels
            points = pair_up(self.rows, self.clusters, self.weights, options)
            return wrap(count(points, options), threads)

    def cells(self, table: Contingency) -> Array:
        """Each point's cell, or -1. After the cells come the singletons of each row."""
        core, rows, columns = table._table[:3]

        def keys(rows: Array, columns: Array | int) -> Array:
            packed: Array = (rows.astype(np.int64) << 32) + columns
            return packed

        known = [keys(rows[cell_rows(core)], columns[core.columns])]
        if len(core.singletons):
            known.append(keys(rows, _core.SINGLETONS))
        return _core.locate(keys(self.rows, self.clusters), np.concatenate(known), table._threads)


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
        self._spreads: list[dict[str, jackknife.Spread]] = []

    def prepared(
        self, true: Labels, weights: Any, groups: Any, predictions: list[Labels], threads: int
    ) -> list[Any]:
        """The same inputs in that order, with the work done that all predictions can share."""
        shared = [column_of(true, "labels_true", threads), weights_of(weights)]
        shared.append(None if groups is None else column_of(groups, "groups", threads))
        if not self._needs_points:
            return [*shared, *predictions]
        columns = computed([*shared, *(lazy_column(x, "labels_pred") for x in predictions)])
        columns[0], columns[2] = (x and encoded(x, threads) for x in (columns[0], columns[2]))
        return columns

    def add(
        self,
        true: Any,
        weights: Any,
        groups: Any,
        pred: Labels,
        options: Options,
        table: Contingency | None = None,
    ) -> None:
        """The caller may have counted the `table` of all these points already."""
        self._records.append([])
        self._samples.append([])
        self._threads = threads = options.threads
        if not self._needs_points:
            table = table or wrap(tabulate(true, pred, weights, options, images=True), threads)
            self._add_row(table, None)
            return
        aligned = align([true, column_of(pred, "labels_pred", threads)], options, weights, groups)
        warn_of_misreading(*aligned.columns)
        classes = resolve(aligned.columns[0], "truth", options, aligned.weights).codes
        clusters = resolve(aligned.columns[1], "prediction", options, aligned.weights).codes
        flat_weights = None if aligned.weights is None else aligned.weights.reshape(-1)
        points = _Points(classes, clusters, flat_weights)
        total: float = 0
        for part in map(points.taken, self._rows(aligned, options)) if groups else [points]:
            total += (table := part.table(threads)).total
            self._add_row(table, part)
        if len(classes) and not total:
            raise no_points_error(options.rules)

    def records(self) -> list[list[Record]]:
        """For each prediction a record for each group, or just one if there are no groups."""
        if self._quantile is None:
            return self._records
        jackknife.warn_of_poor_coverage(self._spreads)
        for group in range(len(self._records[0])):
            records = [of_prediction[group] for of_prediction in self._records]
            samples = [of_prediction[group] for of_prediction in self._samples]
            for name in self._metrics:
                found = p_values(name, [x[name] for x in records], samples, self._threads)
                for record, p_value in zip(records, found, strict=True):
                    record[f"{name}_p"] = p_value
        return self._records

    def _rows(self, aligned: Aligned, options: Options) -> list[Array]:
        """The points of each group. One with no group is refused, or is in none."""
        groups = aligned.groups
        assert groups is not None
        if groups.labels is not self._groups[0]:
            self.group_labels, rows = rows_by_group(resolve(groups, "group", options), groups.name)
            self._groups = groups.labels, rows
        return self._groups[1]

    def _add_row(self, table: Contingency, points: _Points | None) -> None:
        sums = table._sums(self._average_method)
        if self._quantile is not None:
            jackknife.require_whole_weights(table.total)
        # A group that the options emptied would look perfect.
        is_emptied = self.group_labels is not None and not table.total
        record: Record = (
            dict.fromkeys(self._metrics, math.nan)
            if is_emptied
            else compute_scores(sums, self._metrics)
        )
        if self._quantile is not None and points is not None:
            self._spreads.append(spreads := jackknife.spreads(sums, self._metrics))
            scores, record = record, {}
            for name, score in scores.items():
                low, high = interval(name, score, self._quantile * spreads[name].standard_error)
                record |= {name: score, f"{name}_low": low, f"{name}_high": high}
                record[f"{name}_p"] = math.nan  # until the rivals are known
            # Those with a class are the same points for every prediction, whatever its empty rows.
            rows = has_class if not (has_class := points.classes >= 0).all() else slice(None)
            sample = Sample(sums, points.cells(table)[rows], points.weights_at(rows))
            self._samples[-1].append(sample)
        record |= {"n_clusters": table.shape[1], "coverage": 0.0 if is_emptied else table.coverage}
        self._records[-1].append(record)
