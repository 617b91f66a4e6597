"""X, prepared once, and the labels of its rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import warn
from .._base.extras import is_instance
from .._base.foreign import unwrapped
from .._base.options import Options
from .._base.types import Array, Labels, Record
from .._base.wording import plural
from .._distances.matrix import Matrix
from .._distances.scores import Request, Scorer, has_scores
from .._labels.align import align
from .._labels.arrays import encode_array
from .._labels.columns import (
    EncodedColumn,
    RawColumn,
    as_clusters,
    column_of,
    computed,
    encoded,
    lazy_column,
)
from .._labels.ids import distinct_ids
from .._labels.origins import Indexed, origin_of
from .._tabulate.rules import Resolved, Role, resolve, rows_by_group


class Geometry:
    """X may be a column whose values are the matrix, with ids of its own."""

    def __init__(self, X: Any, labelings: Sequence[Labels], request: Request, threads: int) -> None:
        if not isinstance(X, RawColumn):
            X = RawColumn("X", values := unwrapped(X), None, origin_of(values))
        columns = [lazy_column(labels, "labels") for labels in labelings]
        if is_instance(X.values, "dask.dataframe", "DataFrame"):
            X, *columns = computed([X, *columns])
        self.columns, self._request = computed(columns), request
        self.matrix = Matrix(X.values, threads)
        size, width = self.matrix.shape
        if request.distance == "precomputed" and size != width:
            raise ValueError(
                f"Precomputed distances must be a square matrix, but X has shape {(size, width)}."
            )
        rows = encode_array(np.broadcast_to(np.int8(0), size), X.name)
        self._rows = EncodedColumn(X.name, rows, X.ids, X.origin)

    def resolved(self, labels: Labels, role: Role, options: Options) -> Resolved:
        """In the order of X. Against labels with ids, the index of a data frame is X's ids."""
        column, rows = encoded(column_of(labels, "labels", options.threads)), self._rows
        if column.shape != rows.shape:
            column = as_clusters(column)
        if column.ids and not rows.ids and isinstance(rows.origin, Indexed):
            rows = rows._replace(ids=distinct_ids(rows.origin.points, "The index of X"))
        return resolve(align([rows, column], options).columns[1], role, options)

    def record(
        self, codes: Array, names: Sequence[str], subject: str, rows: Array | None = None
    ) -> Record:
        """Of resolved points, or of those rows alone: the scores, n_clusters and coverage."""
        matrix = self.matrix
        if rows is not None:
            matrix, codes = self._request.subset(matrix, rows), codes[rows]
        codes, count = numbered(codes)
        if has_scores(count, size := int(np.count_nonzero(codes >= 0))):
            record: Record = Scorer(matrix, codes, count, self._request).scores(names)
        else:
            has = f"{plural(count, 'cluster')} of {plural(size, 'point')}"
            warn(f"{subject} has {has}, and gets NaN for {', '.join(names)}.")
            record = dict.fromkeys(self._request.columns(names), math.nan)
        return record | {"n_clusters": count, "coverage": size / max(len(codes), 1)}


def numbered(codes: Array) -> tuple[Array, int]:
    """Codes without gaps, with one of its own for each noise point, and how many there are."""
    is_noise = codes == _core.SINGLETONS
    codes = np.maximum(codes, -1)
    is_used = np.bincount(codes + 1)[1:] > 0
    codes = np.append(np.cumsum(is_used) - 1, -1).astype(np.int32)[codes]
    count, singletons = int(np.count_nonzero(is_used)), int(np.count_nonzero(is_noise))
    codes[is_noise] = np.arange(count, count + singletons)
    return codes, count + singletons


class InternalComparison:
    """The part of `compare` that needs X. Its inputs are computed once, for the other part too.

    The truth only lends its ids to groups that have none. With no truth, `ignore` names clusters.
    """

    def __init__(
        self,
        X: Any,
        true: Labels,
        groups: Labels,
        predictions: Sequence[Labels],
        request: Request,
        options: Options,
    ) -> None:
        self._options = options
        given = [
            None if x is None else column_of(x, name, options.threads)
            for x, name in ((true, "labels_true"), (groups, "groups"))
        ]
        columns = [column_of(x, "labels_pred", options.threads) for x in predictions]
        self._geometry = Geometry(X, [*given, *columns], request, options.threads)
        self.true, self.groups, *self.predictions = self._geometry.columns
        self.rows: dict[Any, Array | None] = {None: None}  # of each group
        if (groups := self.groups) is not None:
            if self.true is not None and self.true.ids and not groups.ids:
                groups = align([self.true], options, groups=groups).groups
                groups = groups._replace(ids=self.true.ids, origin=None)
            found = self._geometry.resolved(groups, "group", options)
            self.rows = dict(zip(*rows_by_group(found, groups.name), strict=True))

    def records(self, pred: Labels, names: Sequence[str], subject: str) -> dict[Any, Record]:
        role: Role = "run" if self.true is None else "prediction"
        codes, records = self._geometry.resolved(pred, role, self._options).codes, {}
        for label, rows in self.rows.items():
            where = "" if rows is None else f" in the group {label!r}"
            records[label] = self._geometry.record(codes, names, subject + where, rows)
        return records
