"""The files that a command names, as partitions, and the labels that its flags name."""

from __future__ import annotations

import argparse
import glob
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._files.reader import File, Variable, read_file
from .._files.selectors import Source, parse_source
from .._files.sheet import Reading, checked_reading
from .._files.text import is_text
from .._inputs.arguments import column_of
from .._inputs.from_files import FileColumns, with_text_labels
from .._inputs.partition import Partition, partition_of
from .._scoring.errors import plural
from .._scoring.values import as_number
from . import flags


class Labeling(NamedTuple):
    variable: Variable
    partition: Partition

    @property
    def is_text(self) -> bool:
        return is_text(self.variable.values)

    def label(self, text: str) -> Any:
        """A label as typed, in the type of this column."""
        number = None if self.is_text else as_number(text)
        return text.strip() if number is None or number != number else number


class Labelings(NamedTuple):
    """All that one comparison reads."""

    truth: Labeling
    predictions: list[Labeling]
    weights: Partition | None
    groups: Partition | None
    paths: list[str]

    def options(self, args: argparse.Namespace, pred: Labeling) -> dict[str, Any]:
        """The keywords of the call that scores this prediction."""
        return {
            "sample_weight": self.weights,
            "ignore": [self.truth.label(text) for text in args.ignore or ()],
            "noise": None if args.noise is None else pred.label(args.noise),
            "noise_as": args.noise_as,
            "missing": args.missing,
            "n_threads": args.n_threads,
        }


def reading_of(args: argparse.Namespace, side: str) -> Reading:
    return checked_reading(**flags.reading_keywords(args, side))


def open_columns(
    path: str,
    selectors: tuple[str | None, ...],
    reading: Reading,
    extras: tuple[str, ...],
    threads: int,
) -> FileColumns:
    return FileColumns(read_file(path, selectors, reading, extras), threads)


def labelings_in(columns: FileColumns, selector: str | None) -> list[Labeling]:
    return [Labeling(x, partition_of(columns.labels(x))) for x in columns.file.variables[selector]]


def read_labelings(
    truth: Source,
    predictions: Sequence[Source],
    weight: str | None,
    by: str | None,
    args: argparse.Namespace,
    notes: list[str],
    read: Callable[..., FileColumns] = open_columns,
) -> Labelings:
    """Each file is read once, for all that is asked of it."""
    true_reading, pred_reading = reading_of(args, "truth"), reading_of(args, "pred")
    lists_members = true_reading.clusters or pred_reading.clusters
    if bool(true_reading.ids) != bool(pred_reading.ids) and not lists_members:
        raise ValueError("A join needs ids on both sides: pass --on, or --truth-on and --pred-on.")
    extra_reading = true_reading._replace(clusters=False)
    weights, groups = _extra_source(weight, truth), _extra_source(by, truth)
    extras = [source for source in (weights, groups) if source]
    in_truth = [x for x in extras if x.path == truth.path and x.selector is not None]

    asked = {(truth.path, true_reading): [truth.selector]}
    for source in predictions:
        asked.setdefault((source.path, pred_reading), []).append(source.selector)
    for source in (x for x in extras if x not in in_truth):
        asked.setdefault((source.path, extra_reading), []).append(source.selector)
    files = {}
    for (path, reading), selectors in asked.items():
        own_extras = tuple(
            x.selector for x in in_truth if (path, reading) == (truth.path, true_reading)
        )
        # The columns of a single file are in one order, whatever its ids say.
        final = reading._replace(by_position=True) if len(asked) == 1 else reading
        files[path, reading] = read(path, tuple(selectors), final, own_extras, args.n_threads or 0)
        notes.append(describe(files[path, reading].file))

    def extra(source: Source | None, flag: str) -> Partition | None:
        if source is None:
            return None
        columns = files[source.path, extra_reading]
        variable = columns.only(source.selector, flag)
        return partition_of(
            columns.weights(variable) if flag == "--weight" else columns.labels(variable)
        )

    true_columns = files[truth.path, true_reading]
    true_columns.only(truth.selector, "The truth")
    return Labelings(
        labelings_in(true_columns, truth.selector)[0],
        [
            x
            for path, selector in predictions
            for x in labelings_in(files[path, pred_reading], selector)
        ],
        extra(weights, "--weight"),
        extra(groups, "--by"),
        [path for path, _ in files],
    )


def describe(file: File) -> str:
    n_empty = 0 if file.empty_rows is None else int(np.count_nonzero(file.empty_rows))
    empty = f" and {plural(n_empty, 'empty row')}" if n_empty else ""
    return f"{file.path}: {plural(file.n_rows - n_empty, 'row')}{empty}, {file.sheet.form}"


def _extra_source(text: str | None, truth: Source) -> Source | None:
    if text is None:
        return None
    path = text.rpartition(":")[0]
    is_file = os.path.isfile(text) or os.path.exists(path) or glob.glob(path, recursive=True)
    return parse_source(text) if is_file else Source(truth.path, text)


def short_names(labelings: Sequence[Labeling]) -> list[str]:
    """The shortest names that tell the labelings apart."""
    columns = [labeling.variable for labeling in labelings]
    is_one_file = len({column.path for column in columns}) == 1
    is_named = is_one_file and not any(x.name.isdecimal() or not x.name for x in columns)
    return [column.name if is_named else column.title for column in columns]


def by_short_name(labelings: Sequence[Labeling]) -> tuple[dict[str, Partition], Labeling]:
    """For one call on them all; and one that tells in which type that call takes a label."""
    example = max(labelings, key=lambda labeling: labeling.is_text)
    partitions = [labeling.partition for labeling in labelings]
    for place, labeling in enumerate(labelings):
        if labeling.is_text != example.is_text:
            partitions[place] = partition_of(with_text_labels(column_of(labeling.partition, "")))
    return dict(zip(short_names(labelings), partitions, strict=True)), example
