"""The truth, the predictions and the weights that several files hold, read and lined up."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.wording import plural
from .alignment import require_equal_rows, rows_by_id, taken, unique_ids, without_empty_rows
from .reader import Column, File, Source, parse_source, read_file
from .sheet import Reading, Values, missing_mask
from .text import is_text


class Request(NamedTuple):
    """How to read the files of one comparison."""

    true_reading: Reading
    pred_reading: Reading
    weight: str | None  # a column of the truth's file, or FILE:COLUMN
    missing: str | None  # None refuses missing labels, but leaves out unmatched ids


class Inputs(NamedTuple):
    truth: Column
    predictions: list[Column]
    weights: Values | None


def read_inputs(
    truth: Source,
    predictions: Sequence[Source],
    request: Request,
    notes: list[str],
    read: Callable[..., File] = read_file,
) -> Inputs:
    true_reading, pred_reading = request.true_reading, request.pred_reading
    if bool(true_reading.on) != bool(pred_reading.on):
        raise ValueError("A join needs ids on both sides: pass --on, or --truth-on and --pred-on.")
    weight = _weight_source(request.weight, truth)
    own_weight = weight.selector if weight and weight.path == truth.path else None

    # Each file is read once, for all that is asked of it.
    true_key = (truth.path, true_reading)
    asked = {true_key: [truth.selector]}
    for source in predictions:
        asked.setdefault((source.path, pred_reading), []).append(source.selector)
    if weight and own_weight is None:
        asked.setdefault((weight.path, true_reading), []).append(weight.selector)
    read_files = [
        read(path, tuple(selectors), reading, own_weight if (path, reading) == true_key else None)
        for (path, reading), selectors in asked.items()
    ]
    files = dict(zip(asked, without_empty_rows(read_files), strict=True))
    for before, file in zip(read_files, files.values(), strict=True):
        empty = before.n_rows - file.n_rows
        dropped = f", {plural(empty, 'empty row')} left out" * bool(empty)
        notes.append(f"{file.path}: {plural(file.n_rows, 'row')}, {file.form}{dropped}")
        if not file.n_rows:
            raise ValueError(f"{file.path} has no rows ({file.form}).")
    true_file = files[true_key]
    if true_file.ids and len(files) == 1:
        unique_ids(true_file)
    rows = {key: _rows(true_file, file, request, notes) for key, file in files.items()}

    def columns(source: Source, key: Any, *, may_miss: bool) -> list[Column]:
        found = files[key].columns[source.selector]
        for column in found:
            _check_missing(column, notes, may_miss=may_miss)
        return [
            x if rows[key] is None else x._replace(values=taken(x.values, rows[key])) for x in found
        ]

    may_miss = request.missing in ("drop", "noise")
    return Inputs(
        _only(columns(truth, true_key, may_miss=may_miss), "The truth"),
        [x for p in predictions for x in columns(p, (p.path, pred_reading), may_miss=may_miss)],
        weight
        and _numbers(
            _only(columns(weight, (weight.path, true_reading), may_miss=True), "--weight")
        ),
    )


def _weight_source(text: str | None, truth: Source) -> Source | None:
    if text is None:
        return None
    is_file = os.path.isfile(text) or os.path.exists(text.rpartition(":")[0])
    return parse_source(text) if is_file else Source(truth.path, text)


def _rows(truth: File, other: File, request: Request, notes: list[str]) -> Any:
    """The rows of `other` in the order of the truth, or None if they are in it already."""
    if other is truth:
        return None
    if not truth.ids:
        require_equal_rows(truth, other)
        return None
    rows = rows_by_id(truth, other)
    absent, shared = rows.null_count, len(rows) - rows.null_count
    if absent and request.missing == "raise":
        raise ValueError(f"{other.path} lacks {plural(absent, 'id')} of {truth.path}.")
    fate = " (scored as noise)" if request.missing == "noise" else " (left out)"
    notes.append(
        f"{other.path}: {plural(shared, 'id')} shared; unmatched: {absent:,} only in the truth"
        f"{fate * bool(absent)}, {other.n_rows - shared:,} only here"
    )
    return rows


def _check_missing(column: Column, notes: list[str], *, may_miss: bool) -> None:
    if (mask := missing_mask(column.values)) is None:
        return
    count = plural(int(mask.sum()), "missing value")
    if not may_miss:
        raise ValueError(
            f"{column.title} has {count} (empty or NA), the first in row {mask.argmax() + 1:,}. "
            "Pass --missing drop or --missing noise, or --na '' if NA is a label."
        )
    notes.append(f"{column.title}: {count}")


def _only(columns: list[Column], role: str) -> Column:
    if len(columns) > 1:
        raise ValueError(
            f"{role} must be one column, not {columns[0].title} and {columns[1].title}."
        )
    return columns[0]


def _numbers(weights: Column) -> Values:
    values = weights.values
    if np.ma.is_masked(values) or missing_mask(values) is not None:
        raise ValueError(
            f"{weights.title} must hold a weight for every point, but some are missing."
        )
    if not is_text(values):
        return values
    try:
        return values.cast("int64")
    except ValueError:
        try:
            return values.cast("float64")
        except ValueError as error:
            raise ValueError(f"{weights.title} must hold plain numbers: {error}.") from None
