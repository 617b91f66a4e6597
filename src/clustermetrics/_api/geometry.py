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
from .._tabulate.rules import Resolved, Role, resolve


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

    def record(self, codes: Array, names: Sequence[str], subject: str) -> Record:
        """The scores of resolved points, with n_clusters and coverage. Those undefined are NaN."""
        if (noise := codes == _core.SINGLETONS).any():
            codes = codes.copy()
            codes[noise] = codes.max(initial=-1) + 1 + np.arange(np.count_nonzero(noise))
        is_used = np.bincount(codes + 1)[1:] > 0
        count, size = int(np.count_nonzero(is_used)), int(np.count_nonzero(codes >= 0))
        if count < len(is_used):
            codes = np.append(np.cumsum(is_used) - 1, -1).astype(np.int32)[codes]
        if has_scores(count, size):
            record: Record = Scorer(self.matrix, codes, count, self._request).scores(names)
        else:
            warn(
                f"{subject} has {count:,} clusters of {size:,} points, so {', '.join(names)} is NaN."
            )
            record = dict.fromkeys(self._request.columns(names), math.nan)
        return record | {"n_clusters": count, "coverage": size / max(len(codes), 1)}
