"""Match the objects in two label images or volumes, or in two folders of them."""

from __future__ import annotations

import argparse
import functools
import json
import statistics
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from .. import ObjectMatches, match_objects
from .._api.files import typed_label
from .._api.objects import FIGURES
from .._base.errors import holding_warnings, warn
from .._base.extras import import_extra
from .._base.wording import plural
from .._files.folders import natural_order
from .._files.formats import is_zarr
from .._files.inputs import read_column
from .._files.reader import Source, parse_source
from .._files.sheet import Reading
from .._report.columns import OBJECT_COUNTS
from .._report.markup import FORMATS, Cell, Grid, as_csv, render
from . import flags
from .figures import save_plot

_POOLED = "pooled"
_CLUTTER = ("thumbs.db", "desktop.ini")
_MOST_STEPS = 1000


class _Thresholds(NamedTuple):
    """One item of --thresholds: a number, or a range."""

    values: list[float]
    is_range: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("truth", metavar="TRUTH", help="FILE or FOLDER, with :VARIABLE if a file holds several")
    add("prediction", metavar="PRED", help="the same. Folders are paired by name, without endings")
    add(
        "--thresholds",
        "--threshold",
        type=_thresholds,
        action="extend",
        metavar="T,...",
        help="the least IoU of a match (default: 0.5). A range such as 0.5:0.95:0.05 includes its "
        "end, and adds the mean over the thresholds",
    )
    for side, example in (("truth", "_masks"), ("pred", "_cp")):
        text = f"take the files whose names end so, such as {example}, and pair them without it"
        add(f"--{side}-suffix", default="", metavar="TEXT", help=text)
    add("--background", default="0", metavar="LABEL", help="or none (default: %(default)s)")
    add("--strict", action="store_true", help="ask for an IoU above the threshold, as PQ does")
    add("--ignore", action="append", metavar="LABEL", help="a true label not to score; repeatable")
    add("--missing", choices=("raise", "drop"), default="raise", help="(default: %(default)s)")
    add("--n-threads", "--threads", type=flags.positive, metavar="N", help="(default: all cores)")
    flags.add_output(parser, (*FORMATS, "json"), digits=4)


def run(args: argparse.Namespace, notes: list[str]) -> str:
    truth, prediction = parse_source(args.truth), parse_source(args.prediction)
    if not all(Path(source.path).exists() for source in (truth, prediction)):
        raise ValueError(
            "TRUTH and PRED cannot be patterns. Pass their folders, and choose the files with "
            "--truth-suffix and --pred-suffix."
        )
    if _is_folder(truth) != _is_folder(prediction):
        raise ValueError("TRUTH and PRED must be two files, or two folders.")
    if _is_folder(truth):
        results = _matched_folders(_paired(truth, prediction, args, notes), args)
    elif args.truth_suffix or args.pred_suffix:
        raise ValueError("--truth-suffix and --pred-suffix pair the files of two folders.")
    else:
        results = [(Path(prediction.path).name, _matched(truth, prediction, args))]
    if args.plot:
        from .. import plot

        save_plot(args.plot, [functools.partial(plot.scores, results[-1][1])])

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


def _thresholds(text: str) -> list[_Thresholds]:
    try:
        return [_range(x) if ":" in x else _Thresholds([float(x)], False) for x in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a list of numbers, such as 0.5,0.75, or a range, such as "
            "0.5:0.95:0.05"
        ) from None


def _range(text: str) -> _Thresholds:
    """In exact arithmetic, so that the end is met."""
    start, end, step = (Fraction(str(float(number))) for number in text.split(":"))
    steps = (end - start) / step if step > 0 else Fraction(-1)
    if steps.denominator != 1 or not 0 <= steps <= _MOST_STEPS:
        raise argparse.ArgumentTypeError(
            f"{text!r} must be START:END:STEP, with a step that leads up to the end exactly, in "
            f"at most {_MOST_STEPS:,} steps"
        )
    return _Thresholds([float(start + place * step) for place in range(int(steps) + 1)], True)


def _is_folder(source: Source) -> bool:
    return Path(source.path).is_dir() and not is_zarr(Path(source.path))


def _paired(
    truth: Source, prediction: Source, args: argparse.Namespace, notes: list[str]
) -> list[tuple[str, Source, Source]]:
    is_shared = Path(truth.path).samefile(prediction.path)
    suffixes = args.truth_suffix, args.pred_suffix
    true = _images_in(truth, suffixes[0], suffixes[1] if is_shared else "")
    pred = _images_in(prediction, suffixes[1], suffixes[0] if is_shared else "")
    for ours, theirs, folder in ((true, pred, prediction.path), (pred, true, truth.path)):
        if lacking := [source.path for name, source in ours.items() if name not in theirs]:
            raise ValueError(
                f"{folder} has no match by name for {plural(len(lacking), 'file')}, such as "
                f"{lacking[0]}. If the names end differently, pass --truth-suffix and "
                "--pred-suffix."
            )
    notes.append(f"{truth.path} and {prediction.path}: {plural(len(true), 'pair')} of files")
    return [(name, true[name], pred[name]) for name in sorted(true, key=natural_order)]


def _images_in(folder: Source, suffix: str, rival: str) -> dict[str, Source]:
    """Where both sides share a folder, a file goes to the side whose suffix covers more of it."""
    images: dict[str, Source] = {}
    for path in sorted(Path(folder.path).iterdir()):
        name, rival_name = _without_suffix(path, suffix), _without_suffix(path, rival)
        if name is None or path.name.startswith(".") or path.name.lower() in _CLUTTER:
            continue
        if rival_name is not None and len(rival_name) < len(name):
            continue
        if (other := images.get(name)) is not None:
            raise ValueError(
                f"{other.path} and {path} have the same name, so neither can be paired."
            )
        images[name] = Source(str(path), folder.selector)
    if not images:
        problem = f"has no file whose name ends in {suffix}" if suffix else "is an empty folder"
        raise ValueError(f"{folder.path} {problem}.")
    return images


def _without_suffix(path: Path, suffix: str) -> str | None:
    """The suffix may include the file's ending. None if the name does not end so."""
    return next(
        (x.removesuffix(suffix) for x in (path.stem, path.name) if x.endswith(suffix)), None
    )


def _matched_folders(
    pairs: list[tuple[str, Source, Source]], args: argparse.Namespace
) -> list[tuple[str, ObjectMatches]]:
    """The last is the pool. Images that get the same warning share one."""
    results = []
    alike: dict[str, list[str]] = {}
    with import_extra("tqdm", "files").tqdm(pairs, unit="image", disable=None, leave=False) as bar:
        for name, true, pred in bar:
            with holding_warnings() as held:
                results.append((name, _matched(true, pred, args)))
            for message in held:
                kind = message.replace(true.path, "TRUTH").replace(pred.path, "PRED")
                alike.setdefault(kind, []).append(message)
    for first, *others in alike.values():
        warn(f"{first} (And {len(others):,} more alike.)" if others else first)
    return [*results, (_POOLED, sum((found for _, found in results[1:]), results[0][1]))]


def _matched(truth: Source, prediction: Source, args: argparse.Namespace) -> ObjectMatches:
    true, pred = (read_column(*source, Reading()) for source in (truth, prediction))
    return match_objects(
        true,
        pred,
        [value for item in args.thresholds or () for value in item.values] or 0.5,
        None if args.background.lower() == "none" else typed_label(args.background, true),
        strict=args.strict,
        ignore=[typed_label(text, true) for text in args.ignore or ()],
        missing=args.missing,
        n_threads=args.n_threads,
    )


def _records(name: str, found: ObjectMatches, with_mean: bool) -> list[dict[str, Any]]:
    columns = {"threshold": found.thresholds, **{x: getattr(found, x) for x in FIGURES}}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    records = [{"image": name, **dict(zip(columns, row, strict=True))} for row in rows]
    if with_mean:
        means = {x: None if x in OBJECT_COUNTS else statistics.fmean(columns[x]) for x in FIGURES}
        records.append({"image": name, "threshold": "mean", **means})
    return records
