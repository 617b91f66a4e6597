"""The truth, the predictions and the weights that several files hold, read and lined up."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import warn
from .._base.types import Array
from .._base.wording import plural
from .._labels.checks import missing_error
from .._labels.distinct import missing_points
from .._labels.gaps import filled_length, rows_to_keep
from .._labels.ids import Ids, locate
from .._labels.join import own_ids, unmatched
from .._labels.libraries import encode
from .._labels.origins import FromFile
from .._labels.sides import Side, Unread, loaded
from .reader import Column, File, Source, parse_source, read_file
from .sheet import Reading, Values
from .text import is_text


class Request(NamedTuple):
    """How to read the files of one comparison."""

    true_reading: Reading
    pred_reading: Reading
    weight: str | None  # a column of the truth's file, or FILE:COLUMN
    missing: str | None  # None refuses missing labels, but leaves out unmatched ids
    threads: int
    by: str | None = None  # the groups, named as the weights are


class Labelled(NamedTuple):
    column: Column
    side: Side | Unread  # in the order of the truth


class Inputs(NamedTuple):
    truth: Labelled
    predictions: list[Labelled]
    weights: Values | None
    groups: Labelled | None


def read_side(path: str, selector: str | None, reading: Reading) -> Side | Unread:
    """One file alone. Whether its empty rows are points is settled when it meets another side."""
    file = read_file(path, [selector], reading)
    filled = None if file.empty_rows is None or file.id_columns else file.filled_rows
    if filled is None:
        file = file.with_rows(file.filled_rows)
    else:
        file = file.with_rows(np.arange(len(filled)) < filled_length(filled))
    _require_rows(file)
    side = file.side(_only(file.columns[selector], "A partition"), 0)
    if ids := file.ids(0):
        return Side(side.name, _flat(side).labels, ids)
    return side._replace(origin=FromFile(file.path, file.likely_ids, filled))


def read_inputs(
    truth: Source,
    predictions: Sequence[Source],
    request: Request,
    notes: list[str],
    read: Callable[..., File] = read_file,
) -> Inputs:
    true_reading, pred_reading = request.true_reading, request.pred_reading
    lists_clusters = true_reading.clusters or pred_reading.clusters
    if bool(true_reading.on) != bool(pred_reading.on) and not lists_clusters:
        raise ValueError("A join needs ids on both sides: pass --on, or --truth-on and --pred-on.")
    weight, by = _extra_source(request.weight, truth), _extra_source(request.by, truth)
    extras = [source for source in (weight, by) if source]
    own_extras = tuple(
        x.selector for x in extras if x.path == truth.path and x.selector is not None
    )

    # Each file is read once, for all that is asked of it.
    true_key = (truth.path, true_reading)
    extra_reading = true_reading._replace(clusters=False)
    asked = {true_key: [truth.selector]}
    for source in predictions:
        asked.setdefault((source.path, pred_reading), []).append(source.selector)
    for source in extras:
        if source.path != truth.path or source.selector is None:
            asked.setdefault((source.path, extra_reading), []).append(source.selector)
    found = [
        read(key[0], tuple(names), key[1], own_extras if key == true_key else (), len(asked) > 1)
        for key, names in asked.items()
    ]
    files = dict(zip(asked, _without_empty_rows(found, notes), strict=True))
    true_file = files[true_key]
    true_column = _only(true_file.columns[truth.selector], "The truth")
    true_side, true_ids = (
        true_file.side(true_column, request.threads),
        true_file.ids(request.threads),
    )
    rows = {
        key: _rows(true_file, true_ids, file, request, notes)
        for key, file in files.items()
        if file is not true_file
    }

    def labelled(column: Column, side: Side | Unread, order: Array | None) -> Labelled:
        is_joined = true_ids is not None or order is not None
        side = _flat(side) if is_joined else side
        if isinstance(side, Side):
            if not is_text(column.values) or column.values.null_count:
                _check_missing(side, request, notes)
            side = side if order is None else Side(side.name, side.labels.taken(order))
        return Labelled(column, side)

    true = labelled(true_column, true_side, None)
    predicted = [
        labelled(column, files[key].side(column, request.threads), rows.get(key))
        for source in predictions
        for key in [(source.path, pred_reading)]
        for column in files[key].columns[source.selector]
    ]

    def extra(source: Source, flag: str) -> tuple[File, Column, Array | None]:
        key = (source.path, extra_reading)
        column = _only(files[key].columns[source.selector], flag)
        ours, theirs = (FromFile(x.path, x.likely_ids) for x in (true_file, files[key]))
        if problem := ours.disagreement(theirs, true_column.title, column.title):
            warn(problem)
        return files[key], column, rows.get(key)

    weights = groups = None
    if weight:
        _, column, order = extra(weight, "--weight")
        weights = _numbers(column, order)
    if by:
        file, column, order = extra(by, "--by")
        groups = labelled(column, file.side(column, request.threads), order)
    return Inputs(true, predicted, weights, groups)


def _extra_source(text: str | None, truth: Source) -> Source | None:
    if text is None:
        return None
    is_file = os.path.isfile(text) or os.path.exists(text.rpartition(":")[0])
    return parse_source(text) if is_file else Source(truth.path, text)


def _without_empty_rows(files: list[File], notes: list[str]) -> list[File]:
    keep = [file.filled_rows for file in files]
    has_gaps = any(file.empty_rows is not None for file in files)
    if has_gaps and not any(file.id_columns for file in files):
        keep = rows_to_keep(keep)
    kept = list(map(File.with_rows, files, keep))
    for before, file in zip(files, kept, strict=True):
        empty = before.n_rows - file.n_rows
        dropped = f", {plural(empty, 'empty row')} left out" if empty else ""
        notes.append(f"{file.path}: {plural(file.n_rows, 'row')}, {file.form}{dropped}")
        _require_rows(file)
    return kept


def _require_rows(file: File) -> None:
    if not file.n_rows:
        raise ValueError(f"{file.path} has no rows ({file.form}).")


def _flat(side: Side | Unread) -> Side:
    side = loaded(side)
    return side._replace(labels=side.labels.reshaped((side.labels.keys.size,)))


def _rows(
    truth: File, true_ids: Ids | None, other: File, request: Request, notes: list[str]
) -> Array | None:
    """For each row of the truth, the row of `other` or -1. None if they go by position."""
    other_ids = other.ids(request.threads)
    if true_ids is None and other_ids is None:
        _require_equal_rows(truth, other)
        return None
    sides = [
        Side(file.path, encode(np.broadcast_to(0, file.n_rows), file.path), ids)
        for file, ids in ((truth, true_ids), (other, other_ids))
    ]
    rows = locate(own_ids(sides[0]), own_ids(sides[1]), request.threads)
    absent, extra = map(len, unmatched(sides[0], sides[1], rows))
    if absent == len(rows):
        first = [str(own_ids(side).at(0)) for side in sides]
        raise ValueError(
            f"{truth.path} and {other.path} have no id in common: they start with {first[0]!r} "
            f"and {first[1]!r}. Ids are compared as text."
        )
    if absent and request.missing == "raise":
        raise ValueError(f"{other.path} lacks {plural(absent, 'id')} of {truth.path}.")
    fate = " (scored as noise)" if request.missing == "noise" else " (left out)"
    notes.append(
        f"{other.path}: {plural(len(rows) - absent, 'id')} shared; unmatched: {absent:,} only in "
        f"the truth{fate if absent else ''}, {extra:,} only here"
    )
    return rows


def _require_equal_rows(*files: File) -> None:
    def size(file: File) -> str:
        empty = "" if file.empty_rows is None else f", {file.empty_rows.sum():,} of them empty"
        return f"{file.path} has {plural(file.n_rows, 'row')} ({file.form}{empty})"

    if len({file.n_rows for file in files}) > 1:
        raise ValueError(
            f"{' but '.join(map(size, files))}. To join them by id pass --on; to correct the "
            "reading, --header, --no-header or --skip; if each line lists one cluster, --clusters."
        )


def _check_missing(side: Side, request: Request, notes: list[str]) -> None:
    """Before the join, which makes a missing label of every unmatched id."""
    if count := int(np.count_nonzero(missing_points(side.labels))):
        if request.missing not in ("drop", "noise"):
            raise missing_error(side)
        notes.append(f"{side.name}: {plural(count, 'missing value')}")


def _only(columns: list[Column], role: str) -> Column:
    if len(columns) > 1:
        raise ValueError(
            f"{role} must be one column, not {columns[0].title} and {columns[1].title}."
        )
    return columns[0]


def _numbers(weights: Column, rows: Array | None) -> Values:
    values: Any = weights.values
    if getattr(values, "null_count", 0) or (rows is not None and (rows < 0).any()):
        raise ValueError(
            f"{weights.title} must hold a weight for every point, but some are missing."
        )
    if is_text(values):
        try:
            values = values.cast("int64")
        except ValueError:
            try:
                values = values.cast("float64")
            except ValueError as error:
                raise ValueError(f"{weights.title} must hold plain numbers: {error}.") from None
    return values if rows is None else np.asarray(values).ravel()[rows]
