"""The command `internal`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._files.coordinates import read_coordinates
from .._files.selectors import Source, parse_source
from .._geometry.labelings import UNNAMED
from .._geometry.report import silhouette_report
from .._geometry.request import parse_request
from .._inputs.column import Column
from .._inputs.from_files import FileColumns
from .._support.libraries import chunk_shape
from ..experiments._compare import compare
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
    records = records_of(
        compare(
            None, predictions, metrics, X=X, tolerance=args.tolerance, seed=args.seed, **keywords
        )
    )
    for record, labels in (
        zip(records, predictions.values(), strict=True) if args.by_cluster else ()
    ):
        has_silhouettes = 1 < record["n_clusters"] < round(record["coverage"] * X.values.shape[0])
        record["by_cluster"] = (
            records_of(silhouette_report(X, labels, **keywords).by_cluster())
            if has_silhouettes
            else []
        )
    if args.plot:
        save_scores(args.plot, records, metrics)
    return output(records, metrics, args)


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
    corner = (
        matrix.tocsr()[:64, :64].toarray()
        if hasattr(matrix, "tocsr")
        else np.asarray(matrix[:64, :64])
    )
    return bool(corner.any() and not corner.diagonal().any() and np.allclose(corner, corner.T))
