"""The truth, the predictions, the weights and the groups that files hold, as columns to align."""

from __future__ import annotations

import contextlib
import functools
import glob
import math
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import warn
from .._base.extras import import_extra
from .._base.options import Options
from .._base.wording import plural
from .._labels.align import Join, align, complete_weights, with_gaps_settled
from .._labels.checks import missing_error
from .._labels.columns import Column, EncodedColumn, RawColumn, encoded, own_ids
from .._labels.distinct import missing_points
from .._labels.numeric import as_weights
from .._labels.origins import warn_of_other_orders
from .reader import File, Source, Variable, parse_source, read_file
from .sheet import Reading
from .text import is_text


class Request(NamedTuple):
    """How to read the files of one comparison."""

    true_reading: Reading
    pred_reading: Reading
    weight: str | None  # a column of the truth's file, or FILE:COLUMN
    missing: str | None  # None refuses missing labels, but leaves out unmatched ids
    threads: int
    by: str | None = None  # the groups, named as the weights are


class Pair(NamedTuple):
    """One prediction with all that it is scored against, in the order of the truth."""

    variable: Variable
    true: Column
    weights: RawColumn | None
    groups: Column | None
    pred: Column


def read_column(path: str, selector: str | None, reading: Reading) -> Column:
    file = read_file(path, [selector], reading)
    return file.column(_only(file.variables[selector], "A partition"), file.ids(0), 0)


def check_ids_on_both(true: Reading, pred: Reading) -> None:
    if bool(true.on) != bool(pred.on) and not (true.clusters or pred.clusters):
        raise ValueError("A join needs ids on both sides: pass --on, or --truth-on and --pred-on.")


def read_pairs(
    truth: Source,
    predictions: Sequence[Source],
    request: Request,
    notes: list[str],
    read: Callable[..., File] = read_file,
) -> list[Pair]:
    true_reading, pred_reading = request.true_reading, request.pred_reading
    check_ids_on_both(true_reading, pred_reading)
    weight, by = _extra_source(request.weight, truth), _extra_source(request.by, truth)
    extras = [source for source in (weight, by) if source]
    in_truth = [x for x in extras if x.path == truth.path and x.selector is not None]
    own_extras = tuple(source.selector for source in in_truth)

    # Each file is read once, for all that is asked of it.
    true_key = (truth.path, true_reading)
    extra_reading = true_reading._replace(clusters=False)
    asked = {true_key: [truth.selector]}
    for source in predictions:
        asked.setdefault((source.path, pred_reading), []).append(source.selector)
    for source in (x for x in extras if x not in in_truth):
        asked.setdefault((source.path, extra_reading), []).append(source.selector)
    files = {
        key: read(key[0], tuple(names), key[1], own_extras * (key == true_key), len(asked) > 1)
        for key, names in asked.items()
    }
    ids = {key: file.ids(request.threads) for key, file in files.items()}

    def column(source: Source | None, reading: Reading, role: str) -> Any:
        if source is None:
            return None
        file = files[key := (source.path, reading)]
        variable = _only(file.variables[source.selector], role)
        if role == "--weight":
            return file.raw_column(variable, ids[key])._replace(values=_numbers(variable, file))
        return file.column(variable, ids[key], request.threads)

    shared = [column(truth, true_reading, "The truth")]
    shared += [column(weight, extra_reading, "--weight"), column(by, extra_reading, "--by")]
    forms = {file.path: file for file in files.values()}
    pairs, said = [], list[str]()
    for source in predictions:
        file = files[key := (source.path, pred_reading)]
        variables = file.variables[source.selector]
        columns = [file.column(x, ids[key], request.threads) for x in variables]
        true, weights, groups, *columns = _lined_up([*shared, *columns], forms, request, said)
        for variable, pred in zip(variables, columns, strict=True):
            pairs.append(Pair(variable, true, weights, groups, pred))
    notes += dict.fromkeys(said)
    return pairs


def _lined_up(
    columns: list[Any], files: dict[str, File], request: Request, notes: list[str]
) -> list[Any]:
    """The truth, the weights, the groups and the predictions of one file."""
    paths = {column.name: column.origin.path for column in columns if column}
    by_id = any(column and column.ids for column in columns)
    columns = with_gaps_settled([_flat(x) if x and by_id else x for x in columns])
    true, weights, groups, *predictions = columns
    sizes = {paths[x.name]: math.prod(x.shape) for x in (true, *predictions, weights, groups) if x}
    for path, size in sizes.items():
        empty = files[path].n_rows - size
        dropped = f", {plural(empty, 'empty row')} left out" if empty else ""
        notes.append(f"{path}: {plural(size, 'row')}, {files[path].form}{dropped}")
    if not by_id and len(set(sizes.values())) > 1:
        raise _unequal_rows([files[path] for path in sizes], sizes)
    # Before the join, which makes a missing label of every unmatched id.
    for column in (true, groups, *predictions):
        if isinstance(column, EncodedColumn):
            _check_missing(column, request, notes)
    if not by_id:  # volumes stay unread
        if weights and isinstance(weights.values, np.ndarray):
            weights = weights._replace(values=complete_weights(weights))
        warn_of_other_orders([true], [x for x in (weights, groups) if x])
        return [true, weights, groups, *predictions]
    note = functools.partial(_note_join, paths=paths, missing=request.missing, notes=notes)
    options = Options(threads=request.threads)
    aligned = align([true, *predictions], options, weights, groups, on_join=note)
    joined = (aligned.columns[0], aligned.groups, *aligned.columns[1:])
    true, groups, *predictions = (x and x._replace(ids=None, origin=None) for x in joined)
    return [true, weights and RawColumn(weights.name, aligned.weights), groups, *predictions]


def _extra_source(text: str | None, truth: Source) -> Source | None:
    if text is None:
        return None
    path = text.rpartition(":")[0]
    is_file = os.path.isfile(text) or os.path.exists(path) or glob.glob(path, recursive=True)
    return parse_source(text) if is_file else Source(truth.path, text)


def _flat(column: Any) -> Any:
    is_labels = isinstance(column, EncodedColumn) or not isinstance(column.values, np.ndarray)
    return (encoded(column) if is_labels else column).reshaped((math.prod(column.shape),))


def _note_join(join: Join, paths: dict[str, str], missing: str | None, notes: list[str]) -> None:
    truth, other = paths[join.first.name], paths[join.other.name]
    absent, extra = len(join.only_first), len(join.only_other)
    if absent == len(join.rows):
        first = [str(own_ids(column).at(0)) for column in join[:2]]
        raise ValueError(
            f"{truth} and {other} have no id in common: they start with {first[0]!r} and "
            f"{first[1]!r}. Ids are compared as text."
        )
    if absent and missing == "raise":
        raise ValueError(f"{other} lacks {plural(absent, 'id')} of {truth}.")
    fate = " (scored as noise)" if missing == "noise" else " (left out)"
    notes.append(
        f"{other}: {plural(len(join.rows) - absent, 'id')} shared; unmatched: {absent:,} only in "
        f"the truth{fate if absent else ''}, {extra:,} only here"
    )


def _unequal_rows(files: list[File], sizes: dict[str, int]) -> ValueError:
    def size(file: File) -> str:
        is_empty = file.empty_rows
        empty = "" if is_empty is None else f", {np.count_nonzero(is_empty):,} of them empty"
        return f"{file.path} has {plural(sizes[file.path], 'row')} ({file.form}{empty})"

    other = next(file for file in files if sizes[file.path] != sizes[files[0].path])
    return ValueError(
        f"{size(files[0])} but {size(other)}. To join them by id pass --on; to correct the "
        "reading, --header, --no-header or --skip; if each line lists one cluster, --clusters."
    )


def _check_missing(column: EncodedColumn, request: Request, notes: list[str]) -> None:
    may_miss = not column.labels.text or column.labels.keys.min(initial=0) < 0
    if may_miss and (count := int(np.count_nonzero(missing_points(column.labels)))):
        if request.missing not in ("drop", "noise"):
            raise missing_error(column)
        notes.append(f"{column.name}: {plural(count, 'missing value')}")


def _only(variables: list[Variable], role: str) -> Variable:
    first, *others = variables
    if others:
        raise ValueError(f"{role} must be one column, not {first.title} and {others[0].title}.")
    return first


def _numbers(weights: Variable, file: File) -> Any:
    """Masked where a cell is empty."""
    values: Any = file.rows_of(weights)
    if hasattr(values, "shape"):
        return as_weights(values, weights.title) if isinstance(values, np.ndarray) else values
    values = _parsed(values, weights.title, file.sep) if is_text(values) else values
    is_empty = values.is_null().to_numpy()
    numbers = as_weights(values.drop_null(), weights.title)
    places = np.cumsum(~is_empty, dtype=np.int64) - 1
    return RawColumn("", numbers).taken(np.where(is_empty, -1, places)).values


def _parsed(cells: Any, title: str, sep: str | None) -> Any:
    with contextlib.suppress(ValueError):
        return cells.cast("int64")
    # A spreadsheet that writes 1.200 for 1200 saves with semicolons, and writes 850 with no point.
    compute = import_extra("pyarrow.compute", "files")
    like = functools.partial(compute.match_substring_regex, cells)
    if sep not in (",", None) and compute.all(like(r"^(0|[1-9]\d{0,2}(\.\d{3})?)$")).as_py():
        suspects = cells.filter(like(r"\." if sep == ";" else r"\...0"))
        if len(suspects) and (sep == ";" or compute.any(like(r"^\d+$")).as_py()):
            warn(
                f"{title} holds {suspects[0]}, whose point is read as a decimal one. If it "
                "separates thousands, save the weights without it; if not, with a fourth decimal."
            )
    try:
        return cells.cast("float64")
    except ValueError as error:
        raise ValueError(f"{title} must hold plain numbers: {error}.") from None
