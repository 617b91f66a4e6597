"""The rows of a comparison, for `compare` and for the command line."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import Contingency
from .._base.options import AverageMethod, Options
from .._base.types import Array
from .._labels.sides import Side, Unread, loaded, weights_of
from .._metrics import jackknife
from .._metrics.registry import compute_scores
from .._report.records import Record
from ._groups import Groups, split_into_groups
from ._intervals import Sample, interval, normal_quantile, p_values
from ._placed import Placed, place, points_of


class Comparison:
    """Takes the predictions one at a time, and keeps of each only what the tests need."""

    def __init__(
        self,
        truth: Side | Unread,
        weights: Any,
        groups: Side | Unread | None,
        metrics: Sequence[str],
        average_method: AverageMethod,
        confidence: float | None,
    ) -> None:
        self._quantile = None if confidence is None else normal_quantile(confidence)
        if confidence is not None:
            jackknife.require_supported(metrics)
        self.needs_points = groups is not None or confidence is not None
        self._truth, self._weights, self._group_side = truth, weights, groups
        self._metrics, self._average_method = metrics, average_method
        self._groups: Groups | None = None
        self._threads = 0
        # For each prediction, an entry for each group.
        self._records: list[list[Record]] = []
        self._samples: list[list[Sample]] = []
        self._spreads: list[dict[str, jackknife.Spread]] = []

    @property
    def group_labels(self) -> list[Any] | None:
        return self._groups.labels if self._groups else None

    def add(self, table: Contingency, pred: Side | Unread) -> None:
        """`table` counts this prediction against the truth, over all the groups."""
        self._records.append([])
        self._samples.append([])
        if not self.needs_points:
            self._add_row(table, None)
            return
        if self._quantile is not None:
            jackknife.require_whole_weights(table.total)
        self._threads = table._threads
        options = Options(table._table.rules, self._threads)
        self._truth = loaded(self._truth, self._threads)
        points = points_of(self._truth, pred, weights_of(self._weights), options)
        placed = place(points, table)
        if self._group_side is None:
            self._add_row(table, placed)
            return
        if self._groups is None:
            self._groups = split_into_groups(points.true, loaded(self._group_side), options)
        for positions in self._groups.positions:
            part = placed.taken(positions)
            self._add_row(part.table(self._threads), part)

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

    def _add_row(self, table: Contingency, placed: Placed | None) -> None:
        sums = table._sums(self._average_method)
        # A group that the options emptied would look perfect.
        is_emptied = self._groups is not None and not table.total
        record: Record = (
            dict.fromkeys(self._metrics, math.nan)
            if is_emptied
            else compute_scores(sums, self._metrics)
        )
        if self._quantile is not None and placed is not None:
            self._spreads.append(spreads := jackknife.spreads(sums, self._metrics))
            scores, record = record, {}
            for name, score in scores.items():
                low, high = interval(name, score, self._quantile * spreads[name].standard_error)
                record |= {name: score, f"{name}_low": low, f"{name}_high": high}
                record[f"{name}_p"] = math.nan  # until the rivals are known
            self._samples[-1].append(Sample(sums, self._cells(table, placed), placed.weights))
        record |= {"n_clusters": table.shape[1], "coverage": 0.0 if is_emptied else table.coverage}
        self._records[-1].append(record)

    def _cells(self, table: Contingency, placed: Placed) -> Array:
        core = table._table.core
        if self._groups is None:
            rows, columns = np.arange(core.n_rows), np.arange(core.n_columns)
        else:
            rows, columns = table._table.true_labels, table._table.pred_labels
        return placed.cells(core, rows, columns, self._threads)
