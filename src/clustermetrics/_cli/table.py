"""The command `table`."""

from __future__ import annotations

import argparse
import functools
import os
from typing import Any

from .._files.selectors import parse_source
from .._scoring.errors import plural
from .._scoring.registry import parse_metrics
from .._support.libraries import import_extra
from .._table.contingency import contingency
from ..experiments._columns import CONDITIONS, RUN_NAMES, require
from ..experiments._conventions import PROTOCOL_METRICS, in_percent
from ..experiments._reading import read_results
from ..experiments._summary import summarize
from ..experiments._tidy import asked_scores, score_columns, tidy
from .figures import refuse_replacing, save_scores
from .patterns import FIELD, filled, find_files
from .sources import open_columns, read_labelings, reading_of

_LABEL_FLAGS = ["truth", "weight", "ignore", "noise"]
_LABEL_FLAGS += [side + name for side in ("", "truth_", "pred_") for name in ("ids", "clusters")]


def run(args: argparse.Namespace, notes: list[str]) -> str:
    pandas = import_extra("pandas", "experiments")
    patterns = [text for text in args.runs if FIELD.search(text) and not os.path.exists(text)]
    has_label_flags = args.missing != "raise" or any(
        getattr(args, x) is not None for x in _LABEL_FLAGS
    )
    if has_label_flags and not patterns:
        raise ValueError(
            "Flags for scoring labels need a pattern of run files, such as "
            "'runs/{dataset}/{method}/{noise}/{seed}.npy'. A results file holds scores already."
        )
    frames = [
        tidy((_scored if text in patterns else _read_results)(text, args, notes), "experiments")
        for text in args.runs
    ]
    results = tidy(pandas.concat(frames, ignore_index=True), "experiments")
    fields = [name for text in patterns for name in FIELD.findall(text)]
    by = args.by or (fields and [name for name in fields if name.lower() not in RUN_NAMES])
    metrics = None if "all" in (args.metrics or ["all"]) else args.metrics
    output = summarize(
        results,
        metrics,
        by=by or None,
        across=args.across,
        format=args.format,
        digits=args.digits,
        test=args.test,
        alpha=args.alpha,
        lower_is_better=args.lower_is_better or (),
        higher_is_better=args.higher_is_better or (),
        deviations=not args.no_deviations,
        against=args.against,
        second_best=args.second_best,
        latex_names=dict(args.latex_name or ()),
    )
    if args.plot:
        n_datasets = results["dataset"].nunique() if "dataset" in results else 1
        swept = [x for x in require(by or (), results.columns) if x not in ("method", *CONDITIONS)]
        along = next((x for x in swept if results[x].nunique() > 1), None)
        save_scores(
            args.plot,
            results,
            asked_scores(results.columns, metrics) or score_columns(results, swept),
            n_datasets,
            x=along,
            higher_is_better=args.higher_is_better or (),
            lower_is_better=args.lower_is_better or (),
        )
    return output


def _scored(pattern: str, args: argparse.Namespace, notes: list[str]) -> list[dict[str, Any]]:
    if args.truth is None:
        raise ValueError("A pattern of run files needs --truth, such as 'data/{dataset}.npy'.")
    if "method" not in map(str.lower, FIELD.findall(pattern)):
        raise ValueError(f"The pattern {pattern} needs a field {{method}}.")
    metrics = parse_metrics(args.metrics or PROTOCOL_METRICS)
    # The truth and the weights stay read from one run to the next.
    read = functools.lru_cache(maxsize=3)(open_columns)
    rows = []
    forms: dict[str, list[str]] = {}
    files = find_files(pattern)
    for source, fields in files:
        read_notes: list[str] = []
        truth_source = parse_source(filled(args.truth, fields))
        weight = args.weight and filled(args.weight, fields)
        given = read_labelings(truth_source, [source], weight, None, args, read_notes, read)
        refuse_replacing(args.plot, given.paths)
        pred, *others = given.predictions
        if others:
            raise ValueError(f"{source.path}:{source.selector} must be one column, not several.")
        table = contingency(given.truth.partition, pred.partition, **given.options(args, pred))
        scores = in_percent(table.scores(metrics, average_method=args.average_method))
        rows.append(fields | scores | {"coverage": table.coverage})
        # Runs that were read alike share one note.
        for note in read_notes:
            forms.setdefault(note.replace(source.path, "", 1), []).append(note)
        truth = given.truth.variable.title
        forms.setdefault(truth, [f"{truth}: {plural(table.shape[0], 'cluster')}"])
    notes.append(f"{pattern}: {plural(len(files), 'file')}")
    for alike in forms.values():
        more = len(set(alike)) - 1
        notes.append(f"{alike[0]} (and {more:,} more alike)" if more else alike[0])
    return rows


def _read_results(text: str, args: argparse.Namespace, notes: list[str]) -> Any:
    path = parse_source(text).path
    refuse_replacing(args.plot, [path])
    frame, form = read_results(path, reading_of(args, "pred"))
    notes.append(f"{path}: {plural(len(frame), 'row')}, {form}")
    return frame
