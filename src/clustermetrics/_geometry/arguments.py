"""From the arguments of a call to X, prepared once, and the codes of its rows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._inputs.arguments import column_of, compute_dask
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
from .._scoring.values import is_among, python_labels
from .._support.libraries import is_instance
from .._support.types import Record
from .labeling import labeling_of
from .matrix import Matrix
from .precomputed import require_square
from .request import Request
from .scores import scores_of

_USUAL_NOISE = (-1, "-1")


class _Unnamed:
    def __repr__(self) -> str:
        return "<refuse -1>"


# The default of `noise`. Without a truth, a lump of noise would spoil the other points' scores too.
UNNAMED: Any = _Unnamed()


def noise_label(noise: Any) -> Any:
    return None if noise is UNNAMED else noise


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

    def clusters_in(self, column: Column, role: Role, options: Options, noise: Any) -> Codes:
        """Noise has the code SINGLETONS, whatever becomes of it against a truth."""
        found = self.code_points(column, role, options._replace(noise_as="singletons"))
        if noise is UNNAMED and is_among(found.labels, _USUAL_NOISE).any():
            label = python_labels(found.labels[is_among(found.labels, _USUAL_NOISE)])[0]
            raise ValueError(
                f"{column.name} has the label {label!r}, which DBSCAN and HDBSCAN give to noise. "
                f"If it is noise, pass noise={label!r}. If it is a cluster, pass noise=None."
            )
        return found

    def record(
        self, codes: Array, names: Sequence[str], subject: str, rows: Array | None = None
    ) -> Record:
        """Of coded points, or of those rows alone: the scores, n_clusters and coverage."""
        matrix = self.matrix
        if rows is not None:
            matrix, codes = self._request.subset(matrix, rows), codes[rows]
        labeling, n_noise = labeling_of(matrix, codes), count_noise(codes)
        record: Record = dict.fromkeys(self._request.columns(names), math.nan)
        given = names
        if not labeling.has_scores:
            given = [name for name in names if name == "dbcv" and labeling.size + n_noise]
        if undefined := [name for name in names if name not in given]:
            has = f"{plural(labeling.count, 'cluster')} of {plural(labeling.size, 'point')}"
            warn(f"{subject} has {has}, and gets NaN for {', '.join(undefined)}.")
        record |= scores_of(labeling, given, self._request, n_noise)
        return record | {
            "n_clusters": labeling.count,
            "coverage": labeling.size / max(len(codes), 1),
        }


def count_noise(codes: Array) -> int:
    return int(np.count_nonzero(codes == _core.SINGLETONS))


class InternalComparison:
    """The part of `compare` that needs X. Its inputs are computed once, for the other part too.

    The truth only lends its ids to groups that have none. With no truth, `ignore` names clusters.
    """

    def __init__(
        self,
        X: Any,
        inputs: Inputs,
        request: Request,
        options: Options,
        *,
        noise: Any,
        has_truth: bool,
    ) -> None:
        self._options, self._noise, self._has_truth = options, noise, has_truth
        self._geometry = Geometry(X, inputs, request, options.threads)
        self.inputs = self._geometry.inputs
        self.rows: Mapping[Any, Array | None] = {None: None}  # of each group
        first, groups = self.inputs.labelings[0], self.inputs.groups
        if groups is not None:
            if has_truth and first.ids and not groups.ids:
                labels = align(Inputs([first], groups=groups), options).groups
                groups = Column(groups.name, labels, first.ids)
            self.rows = rows_by_group(
                self._geometry.code_points(groups, "group", options), groups.name
            )

    def records(self, pred: Column, names: Sequence[str], subject: str) -> dict[Any, Record]:
        role: Role = "prediction" if self._has_truth else "run"
        codes = self._geometry.clusters_in(pred, role, self._options, self._noise).codes
        records = {}
        for label, rows in self.rows.items():
            where = "" if rows is None else f" in the group {label!r}"
            records[label] = self._geometry.record(codes, names, subject + where, rows)
        return records


def read_labels(X: Any, labels: Any, request: Request, options: Options) -> tuple[Geometry, Column]:
    inputs = Inputs([column_of(labels, "labels", options.threads)])
    geometry = Geometry(X, inputs, request, options.threads)
    return geometry, geometry.inputs.labelings[0]
