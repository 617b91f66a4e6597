"""Scores without a truth, for the coordinates and the labelings that files hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.extras import import_extra
from .._base.options import parse_options
from .._base.types import Record
from .._base.wording import plural
from .._distances.scores import parse_request
from .._files.formats import open_sheet
from .._files.reader import File, Variable, parse_source, read_file
from .._files.sheet import Reading, naming
from .._files.text import is_text
from .._labels.columns import RawColumn
from .._labels.numeric import as_numbers
from .files import known_label
from .geometry import Geometry

Named = tuple[str, Reading]  # FILE or FILE:COLUMN, and how to read it
_ADVICE = "Name the coordinates, as in 'FILE:PC*', and any ids in --on."
_ROWS_SHOWN = 2000  # enough to tell whether a column has fractions


def internal_records(
    points: Named,
    labelings: Sequence[Named],
    notes: list[str],
    *,
    metrics: Sequence[str] | None,
    distance: str,
    tolerance: float | None,
    seed: int,
    ignore: Sequence[str],
    missing: str,
    n_threads: int | None,
) -> tuple[Sequence[str], list[Variable], list[Record]]:
    """The names of the scores, and each labeling with its record."""
    request = parse_request("--distance", distance, None, tolerance, seed)
    names, threads = request.metrics(metrics), n_threads or 0
    variables, columns = [], []
    for text, reading in labelings:
        path, selector = parse_source(text)
        file = read_file(path, [selector], reading)
        notes.append(f"{path}: {plural(file.n_rows, 'row')}, {file.form}")
        variables += (found := file.variables[selector])
        ids = file.ids(threads)
        columns += [file.column(variable, ids, threads) for variable in found]
    X = _coordinates(*points, {variable.title for variable in variables}, notes)
    if "silhouette" in names and tolerance is None and request.needs_pairs:
        X = X._replace(values=np.asanyarray(X.values))
    geometry, records = Geometry(X, columns, request, threads), []
    for column in columns:
        ignored = [known_label("ignore", text, column) for text in ignore]
        options = parse_options(ignored, None, "singletons", missing, n_threads)
        codes = geometry.resolved(column, "truth", options).codes
        records.append(geometry.record(codes, names, column.name))
    return names, variables, records


def _coordinates(text: str, reading: Reading, labelings: set[str], notes: list[str]) -> RawColumn:
    """One matrix, or else all the columns meant but those of the ids and the labels."""
    path, selector = parse_source(text)
    with naming(path):
        is_everything = selector is None and len(open_sheet(path, reading, reading.on).names) > 1
    selector = "*" if is_everything else selector
    file = read_file(path, [selector], reading)
    variables = [x for x in file.variables[selector] if x.title not in labelings]
    if not variables:
        raise ValueError(f"{text} has no coordinates beside the labels.")
    if len(variables) == 1 and getattr(variables[0].values, "ndim", 1) > 1:
        values, ids = variables[0].values, file.ids(0, variables[0].values.shape[0])
    else:
        values, ids = np.column_stack([_numbers(x, file) for x in variables]), file.ids(0)
        if is_everything:
            _warn_of_whole_columns(variables, values)
    listed = f" in {variables[0].name} to {variables[-1].name}" if len(variables) > 1 else ""
    shape = " x ".join(f"{size:,}" for size in values.shape)
    notes.append(f"{path}: {shape} coordinates{listed}, {file.form}")
    return RawColumn(text, values, ids, file.origin)


def _numbers(variable: Variable, file: File) -> Any:
    values = variable.values
    if file.empty_rows is not None:
        values = values.filter(~file.empty_rows)
    if getattr(values, "ndim", 1) > 1:
        raise ValueError(f"{file.path} holds several matrices. Name one, as in {variable.title}.")
    if is_text(values) and file.sep == ";":  # which stands where the comma is the decimal mark
        values = import_extra("pyarrow.compute", "files").replace_substring(values, ",", ".")
    try:
        numbers = as_numbers(values.cast("float64") if is_text(values) else values, "it")
    except ValueError as error:
        raise ValueError(f"{variable.title} must hold plain numbers: {error}. {_ADVICE}") from None
    return numbers


def _warn_of_whole_columns(variables: list[Variable], values: Any) -> None:
    """Among fractions they are likely ids or labels, and so are row numbers anywhere."""
    is_whole = (values[:_ROWS_SHOWN] % 1 == 0).all(axis=0) & (np.ptp(values, axis=0) > 0)
    if is_whole.all():
        is_whole = (np.diff(values.astype(float), axis=0) == 1).all(axis=0)
    if is_whole.any():
        title = variables[is_whole.argmax()].title
        warn(f"{title} is taken for a coordinate, but looks like ids or labels. {_ADVICE}")
