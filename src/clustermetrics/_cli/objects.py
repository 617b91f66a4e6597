"""Match the objects in two label images or volumes, or in two folders of them."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from .. import ObjectMatches, match_objects
from .._api.files import typed_label
from .._api.objects import FIGURES
from .._base.extras import import_extra
from .._base.wording import plural
from .._files.folders import natural_order
from .._files.formats import is_zarr
from .._files.inputs import read_column
from .._files.reader import Source, parse_source
from .._files.sheet import Reading
from .._report.markup import FORMATS, Cell, Grid, as_csv, render
from . import flags

_POOLED = "pooled"
_CLUTTER = ("thumbs.db", "desktop.ini")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("truth", metavar="TRUTH", help="FILE or FOLDER, with :VARIABLE if a file holds several")
    add("prediction", metavar="PRED", help="the same. Folders are paired by name, without endings")
    add(
        "--thresholds",
        "--threshold",
        type=_numbers,
        action="extend",
        metavar="T,...",
        help="the least IoU of a match (default: 0.5)",
    )
    add("--background", default="0", metavar="LABEL", help="or none (default: %(default)s)")
    add("--strict", action="store_true", help="ask for an IoU above the threshold")
    add("--ignore", action="append", metavar="LABEL", help="a true label not to score; repeatable")
    add("--missing", choices=("raise", "drop"), default="raise", help="(default: %(default)s)")
    add("--n-threads", "--threads", type=flags.positive, metavar="N", help="(default: all cores)")
    flags.add_format(parser, (*FORMATS, "json"), digits=4)


def run(args: argparse.Namespace, notes: list[str]) -> str:
    truth, prediction = parse_source(args.truth), parse_source(args.prediction)
    if _is_folder(truth) != _is_folder(prediction):
        raise ValueError("TRUTH and PRED must be two files, or two folders.")
    if not _is_folder(truth):
        results = [(Path(prediction.path).name, _matched(truth, prediction, args))]
    else:
        pairs = _paired(truth, prediction)
        notes.append(f"{truth.path} and {prediction.path}: {plural(len(pairs), 'pair')} of files")
        with import_extra("tqdm", "files").tqdm(
            pairs, unit="image", disable=None, leave=False
        ) as bar:
            results = [(name, _matched(true, pred, args)) for name, true, pred in bar]
        results.append((_POOLED, sum((found for _, found in results[1:]), results[0][1])))
    blocks = [_records(name, found) for name, found in results]
    records = [record for block in blocks for record in block]
    if args.format == "json":
        return json.dumps(records, indent=2) + "\n"
    if args.format == "csv":
        return as_csv([records[0], *(record.values() for record in records)])

    def cell(name: str, value: Any) -> Cell:
        is_ratio = name in FIGURES and isinstance(value, float)
        return Cell(f"{value:.{args.digits}f}" if is_ratio else str(value))

    rows = [[cell(*item) for item in record.items()] for record in records]
    last = len(blocks[-1])
    return render(
        Grid(list(records[0]), [x for x in (rows[:-last], rows[-last:]) if x]), args.format
    )


def _numbers(text: str) -> list[float]:
    try:
        return list(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a list of numbers, such as 0.5,0.75"
        ) from None


def _is_folder(source: Source) -> bool:
    return Path(source.path).is_dir() and not is_zarr(Path(source.path))


def _paired(truth: Source, prediction: Source) -> list[tuple[str, Source, Source]]:
    true, pred = _images_in(truth), _images_in(prediction)
    for ours, theirs, folder in ((true, pred, prediction.path), (pred, true, truth.path)):
        if lacking := [source.path for name, source in ours.items() if name not in theirs]:
            raise ValueError(
                f"{folder} has no match by name for {plural(len(lacking), 'file')}, "
                f"such as {lacking[0]}."
            )
    return [(name, true[name], pred[name]) for name in sorted(true, key=natural_order)]


def _images_in(folder: Source) -> dict[str, Source]:
    images: dict[str, Source] = {}
    for path in sorted(Path(folder.path).iterdir()):
        if path.name.startswith(".") or path.name.lower() in _CLUTTER:
            continue
        if (other := images.get(path.stem)) is not None:
            raise ValueError(
                f"{other.path} and {path} have the same name, so neither can be paired."
            )
        images[path.stem] = Source(str(path), folder.selector)
    if not images:
        raise ValueError(f"{folder.path} is an empty folder.")
    return images


def _matched(truth: Source, prediction: Source, args: argparse.Namespace) -> ObjectMatches:
    true, pred = (read_column(*source, Reading()) for source in (truth, prediction))
    return match_objects(
        true,
        pred,
        args.thresholds or 0.5,
        None if args.background.lower() == "none" else typed_label(args.background, true),
        strict=args.strict,
        ignore=[typed_label(text, true) for text in args.ignore or ()],
        missing=args.missing,
        n_threads=args.n_threads,
    )


def _records(name: str, found: ObjectMatches) -> list[dict[str, Any]]:
    columns = {"threshold": found.thresholds, **{x: getattr(found, x) for x in FIGURES}}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [{"image": name, **dict(zip(columns, row, strict=True))} for row in rows]
