"""The command `objects`."""

from __future__ import annotations

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from .._files.selectors import Source, parse_source
from .._files.sheet import Reading
from .._support.libraries import import_extra
from .._tasks.object_matches import FIGURES, ObjectMatches
from .._tasks.objects import DEFAULT_BACKGROUND, match_objects
from ..experiments._columns import OBJECT_COUNTS
from ..experiments._markup import Cell, Grid, as_csv, render
from .figures import refuse_replacing, save_objects
from .pairing import names_many, pair_files
from .sources import Labeling, labelings_in, open_columns

_POOLED = "pooled"


def run(args: argparse.Namespace, notes: list[str]) -> str:
    truth, prediction = parse_source(args.truth), parse_source(args.prediction)
    if names_many(truth) != names_many(prediction):
        raise ValueError("TRUTH and PRED must be two files, two folders or two patterns.")
    if names_many(truth):
        pairs = pair_files(truth, prediction, args, notes)
    elif args.truth_suffix or args.pred_suffix:
        raise ValueError("--truth-suffix and --pred-suffix pair the files of two folders.")
    else:
        pairs = [(Path(prediction.path).name, truth, prediction)]
    refuse_replacing(args.plot, [source.path for _, *sources in pairs for source in sources])
    bar = import_extra("tqdm", "files").tqdm(
        pairs, unit="image", disable=None, leave=False, delay=1
    )
    with bar:
        results = [(name, _match(true, pred, args)) for name, true, pred in bar]
    if names_many(truth):
        results.append((_POOLED, sum((found for _, found in results[1:]), results[0][1])))
    if args.plot:
        save_objects(args.plot, results[-1][1])

    with_mean = any(item.is_range for item in args.thresholds or ())
    blocks = [_records(name, found, with_mean) for name, found in results]
    records = [record for block in blocks for record in block]
    if args.format == "json":
        return json.dumps(records, indent=2) + "\n"
    if args.format == "csv":
        return as_csv([records[0], *(record.values() for record in records)])

    def cell(name: str, value: Any) -> Cell:
        if name in FIGURES and isinstance(value, float):
            return Cell(f"{value:.{args.digits}f}")
        return Cell("" if value is None else str(value))

    rows = [[cell(*item) for item in record.items()] for record in records]
    last = len(blocks[-1])
    return render(
        Grid(list(records[0]), [x for x in (rows[:-last], rows[-last:]) if x]), args.format
    )


def _match(truth: Source, prediction: Source, args: argparse.Namespace) -> ObjectMatches:
    true, pred = (_image(source, args) for source in (truth, prediction))
    background: Any = DEFAULT_BACKGROUND
    if args.background is not None:
        background = None if args.background.lower() == "none" else true.label(args.background)
    return match_objects(
        true.partition,
        pred.partition,
        [value for item in args.thresholds or () for value in item.values] or 0.5,
        background,
        strict=args.strict,
        ignore=[true.label(text) for text in args.ignore or ()],
        missing=args.missing,
        n_threads=args.n_threads,
    )


def _image(source: Source, args: argparse.Namespace) -> Labeling:
    columns = open_columns(
        source.path, (source.selector,), Reading(as_written=args.as_written), (), 0
    )
    columns.only(source.selector, "An image")
    return labelings_in(columns, source.selector)[0]


def _records(name: str, found: ObjectMatches, with_mean: bool) -> list[dict[str, Any]]:
    columns = {"threshold": found.thresholds, **{x: getattr(found, x) for x in FIGURES}}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    records = [{"image": name, **dict(zip(columns, row, strict=True))} for row in rows]
    if with_mean:
        means = {x: None if x in OBJECT_COUNTS else statistics.fmean(columns[x]) for x in FIGURES}
        records.append({"image": name, "threshold": "mean", **means})
    return records
