"""Where each point lies in a table that has been counted."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import Contingency, _core
from .._api.contingency import wrap
from .._base.errors import holding_warnings
from .._base.options import Options, Rules
from .._base.types import Array
from .._labels.distinct import concatenate, factorized, unify
from .._labels.points import Points, pair_up
from .._labels.sides import Side, Unread, computed, loaded
from .._table.labelled import cell_rows
from .._tabulate.router import count

_NONE = -1


class Placed(NamedTuple):
    """Flat arrays in the order of the truth, on which the options have already acted."""

    rows: Array  # -1 for a point that is not scored
    columns: Array  # -1 for a noise singleton
    weights: Array | None

    def taken(self, positions: Array) -> Placed:
        weights = None if self.weights is None else self.weights[positions]
        return Placed(self.rows[positions], self.columns[positions], weights)

    def table(self, threads: int) -> Contingency:
        """The table of these points, labelled by their rows and columns. It may be empty."""
        options = Options(Rules(ignore=frozenset([_NONE]), noise=_NONE), threads)
        return wrap(count(pair_up(*self, options), options), threads)

    def cells(self, core: _core.Table, rows: Array, columns: Array, threads: int) -> Array:
        """Each point's cell, or -1. After the cells of `core` come the singletons of each row.

        `rows` and `columns` say what these points call the rows and the columns of `core`.
        """

        def keys(rows: Array, columns: Array | int) -> Array:
            packed: Array = (rows.astype(np.int64) << 32) + columns
            return packed

        known = [keys(rows[cell_rows(core)], columns[core.columns])]
        if len(core.singletons):
            known.append(keys(rows, _NONE))
        return _core.locate(keys(self.rows, self.columns), np.concatenate(known), threads)


def points_of(truth: Side, pred: Side | Unread, weights: Unread | None, options: Options) -> Points:
    """The points in memory, of sides that have been counted and so have given their warnings."""
    values = None if weights is None else np.asarray(computed(weights.labels))
    with holding_warnings():
        points = pair_up(truth, loaded(pred, options.threads), values, options)
    assert isinstance(points, Points)
    return points


def place(points: Points, table: Contingency) -> Placed:
    """`table` is that of the points, so a label that it lacks is one that an option took out."""
    labelled = table._table
    rows, _ = _places(points.true, labelled.true_labels)
    columns, is_missing = _places(points.pred, labelled.pred_labels)
    if not labelled.core.singleton_total:
        rows[columns == _NONE] = _NONE
    elif labelled.rules.missing != "noise":
        rows[is_missing] = _NONE
    return Placed(rows, columns, None if points.weights is None else points.weights.reshape(-1))


def _places(side: Side, kept: Array) -> tuple[Array, Array]:
    """The place of each point's label among those kept or -1, and whether it is missing."""
    labels, codes = factorized(side.labels)
    distinct, ranks = unify(concatenate([kept, labels]))
    by_rank = np.full(len(distinct), _NONE, np.int32)
    by_rank[ranks[: len(kept)]] = np.arange(len(kept))
    by_code = np.append(by_rank[ranks[len(kept) :]], np.int32(_NONE))  # the last is for code -1
    codes = codes.reshape(-1)
    return by_code[codes], codes < 0
