"""The command `internal`."""

from __future__ import annotations

import argparse
import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._files.coordinates import read_coordinates
from .._files.selectors import Source, parse_source
from .._geometry.arguments import UNNAMED
from .._geometry.labeling import NoScoresError
from .._geometry.report import SilhouetteReport, silhouette_report
from .._geometry.request import parse_request
from .._inputs.column import Column
from .._inputs.from_files import FileColumns
from .._inputs.partition import Partition
from .._support.libraries import chunk_shape
from .._support.types import Record
from ..experiments._compare import compare
from ..experiments._comparison import naming_prediction
from .figures import refuse_replacing, save_scores
from .output import output, records_of
from .sources import Labeling, by_short_name, describe, labelings_in, open_columns, reading_of


def run(args: argparse.Namespace, notes: list[str]) -> str:
    request = parse_request(
        "distance", args.distance or "euclidean", None, args.tolerance, args.seed
    )
    request.metrics(args.metrics, None)  # so that a mistyped name is refused before X is read
    threads = args.n_threads or 0
    points, sources = parse_source(args.points), list(map(parse_source, args.labelings))
    refuse_replacing(args.plot, [source.path for source in (points, *sources)])
    labelings = []
    for path, selector in sources:
        columns = open_columns(path, (selector,), reading_of(args, "labels"), (), threads)
        notes.append(describe(columns.file))
        labelings += labelings_in(columns, selector)
    X = _read_points(points, labelings, args, notes)
    metrics = request.metrics(args.metrics, X.values)
    is_exact = args.by_cluster or ("silhouette" in metrics and args.tolerance is None)
    if ("dbcv" in metrics or (is_exact and request.needs_pairs)) and chunk_shape(X.values):
        X = X._replace(values=np.asanyarray(X.values))
    predictions, example = by_short_name(labelings)
    noise = None if args.no_noise else UNNAMED
    if args.noise is not None:
        noise = example.label(args.noise)
    keywords: dict[str, Any] = {
        "distance": request.distance,
        "noise": noise,
        "ignore": [example.label(text) for text in args.ignore or ()],
        "missing": args.missing,
        "n_threads": args.n_threads,
    }
    reports = _reports(X, predictions, keywords) if args.by_cluster else {}
    # The exact silhouettes are then at hand, and take by far the longest.
    is_reported = len(reports) == len(predictions) and args.tolerance is None
    others = [name for name in metrics if not (is_reported and name == "silhouette")]
    records: list[Record] = [{"method": method} for method in predictions]
    if others:
        estimating = {"tolerance": args.tolerance, "seed": args.seed}
        records = records_of(compare(None, predictions, others, X=X, **estimating, **keywords))
    for place, method in enumerate(predictions if args.by_cluster else ()):
        record, report = records[place], reports.get(method)
        clusters = records_of(report.by_cluster()) if report else []
        if report and is_reported:
            found = {"silhouette": report.score, **record}
            record = {name: found[name] for name in ("method", *metrics)}
            record |= {"n_clusters": len(clusters), "coverage": report.coverage}
        records[place] = record | {"by_cluster": clusters}
    if args.plot:
        save_scores(args.plot, records, metrics)
    return output(records, metrics, args)


def _reports(
    X: Column, predictions: Mapping[str, Partition], keywords: dict[str, Any]
) -> dict[str, SilhouetteReport]:
    """For the predictions that have silhouettes."""
    reports = {}
    for method, labels in predictions.items():
        with naming_prediction(method), contextlib.suppress(NoScoresError):
            reports[method] = silhouette_report(X, labels, **keywords)
    return reports


def _read_points(
    source: Source, labelings: Sequence[Labeling], args: argparse.Namespace, notes: list[str]
) -> Column:
    beside = {
        x.variable.name
        for x in labelings
        if os.path.realpath(x.variable.path) == os.path.realpath(source.path)
    }
    file = read_coordinates(source, reading_of(args, "x"), beside)
    X, variables = FileColumns(file).points(args.points), file.variables[None]
    listed = f" in {variables[0].name} to {variables[-1].name}" if len(variables) > 1 else ""
    shape = " x ".join(f"{size:,}" for size in X.shape)
    notes.append(f"{source.path}: {shape} coordinates{listed}, {file.sheet.form}")
    if args.distance is None and _look_like_distances(X.values):
        raise ValueError(
            f"{args.points} is square and symmetric, with zeros on its diagonal. If it holds "
            "distances, pass --distance precomputed. If it holds coordinates, pass --distance "
            "euclidean."
        )
    return X


def _look_like_distances(matrix: Any) -> bool:
    if len(matrix.shape) != 2 or not matrix.shape[0] == matrix.shape[1] > 2:
        return False
    if hasattr(matrix, "tocsr"):
        corner = matrix.tocsr()[:64, :64].toarray()
    else:
        corner = np.asarray(matrix[:64, :64])
    return bool(corner.any() and not corner.diagonal().any() and np.allclose(corner, corner.T))
