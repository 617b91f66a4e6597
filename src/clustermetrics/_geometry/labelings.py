"""X, prepared once, and the labels of its rows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._inputs.arguments import compute_dask
from .._inputs.column import Column, Inputs, placeholder
from .._inputs.foreign import unwrapped
from .._inputs.ids import distinct_ids
from .._inputs.join import align, rows_by_group
from .._inputs.names import names_in
from .._scoring.count import Codes, code_points
from .._scoring.errors import plural, warn
from .._scoring.fates import Role
from .._scoring.options import Options
from .._scoring.types import Array
from .._support.libraries import is_instance
from .._support.types import Record
from .matrix import Matrix
from .other_distances import require_square
from .scores import Request, Scorer, has_scores


class Geometry:
    """X may be a Column whose values are the matrix, with ids or names of its own."""

    def __init__(self, X: Any, inputs: Inputs, request: Request, threads: int) -> None:
        """`inputs` are computed together with X, if they are on Dask."""
        if not isinstance(X, Column):
            X = unwrapped(X)
            X = Column("X", X, names=names_in(X))
        columns = inputs.columns
        if is_instance(X.values, "dask.dataframe", "DataFrame", "Series"):
            X, *columns = compute_dask([X, *columns])
        self.inputs, self._request = inputs.with_columns(compute_dask(columns)), request
        if request.distance == "precomputed":
            require_square(X.values)
        self.matrix = Matrix(X.values, threads)
        self._rows = placeholder(X.name, self.matrix.shape[0], X.ids, X.names)._replace(file=X.file)

    def code_points(self, column: Column, role: Role, options: Options) -> Codes:
        """In the order of X. Against labels with ids, the index of a data frame is X's ids."""
        rows = self._rows
        if column.ids and not rows.ids and [names.source for names in rows.names] == ["index"]:
            rows = rows._replace(ids=distinct_ids(rows.names[0].values, "The index of X"))
        return code_points(align(Inputs([rows, column]), options).labelings[1], role, options)

    def record(
        self, codes: Array, names: Sequence[str], subject: str, rows: Array | None = None
    ) -> Record:
        """Of coded points, or of those rows alone: the scores, n_clusters and coverage."""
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
        self, X: Any, inputs: Inputs, request: Request, options: Options, *, has_truth: bool
    ) -> None:
        self._options, self._has_truth = options, has_truth
        self._geometry = Geometry(X, inputs, request, options.threads)
        self.inputs = self._geometry.inputs
        self.rows: Mapping[Any, Array | None] = {None: None}  # of each group
        first, groups = self.inputs.labelings[0], self.inputs.groups
        if groups is not None:
            if has_truth and first.ids and not groups.ids:
                groups = Column(
                    groups.name, align(Inputs([first], groups=groups), options).groups, first.ids
                )
            self.rows = rows_by_group(
                self._geometry.code_points(groups, "group", options), groups.name
            )

    def records(self, pred: Column, names: Sequence[str], subject: str) -> dict[Any, Record]:
        role: Role = "prediction" if self._has_truth else "run"
        codes, records = self._geometry.code_points(pred, role, self._options).codes, {}
        for label, rows in self.rows.items():
            where = "" if rows is None else f" in the group {label!r}"
            records[label] = self._geometry.record(codes, names, subject + where, rows)
        return records
