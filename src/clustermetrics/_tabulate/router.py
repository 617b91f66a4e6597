"""From the arguments of a public call to its table, by the shortest route that they allow."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._base.options import NO_RULES, Rules, parse_rules, parse_threads
from .._base.types import Labels
from .._labels.points import read_points
from .._table.labelled import LabelledTable
from .in_memory import count_labelled, count_unlabelled, require_points


def is_lazy(*arguments: object) -> bool:
    """Whether any argument is a Dask collection."""
    dask = sys.modules.get("dask")
    return dask is not None and any(map(dask.is_dask_collection, arguments))


def are_plain_integers(true: Any, pred: Any) -> bool:
    """Whether the core can take these as they are."""
    return (
        type(true) is type(pred) is np.ndarray
        and true.ndim == 1
        and true.shape == pred.shape
        and true.dtype.kind in "iub"
        and pred.dtype.kind in "iub"
    )


def labelled_table(
    true: Labels, pred: Labels, options: Mapping[str, Any], *, images: bool
) -> tuple[LabelledTable, int]:
    """Return the table and the thread count."""
    rules, threads = parse_rules(options), parse_threads(options.get("n_threads"))
    table, had_points = count_any(
        true, pred, options.get("sample_weight"), rules, threads, images=images
    )
    require_points(table.core, rules, had_points=had_points)
    return table, threads


def count_any(
    true: Labels, pred: Labels, weights: Any, rules: Rules, threads: int, *, images: bool
) -> tuple[LabelledTable, bool]:
    """Return the table, which may be empty, and whether the input had any point."""
    if is_lazy(true, pred, weights):
        from .on_dask import count_on_dask

        return count_on_dask(true, pred, weights, rules, images=images)
    points = read_points(true, pred, weights, threads, images=images)
    return count_labelled(points, rules, threads), points.true.keys.size > 0


def core_table(
    true: Labels, pred: Labels, options: Mapping[str, Any], images: bool = False
) -> tuple[_core.Table, int]:
    """Return a table that serves for scores alone, and the thread count."""
    if not options and are_plain_integers(true, pred):
        return _core.count(true, pred, None, 0), 0
    weights = options.get("sample_weight")
    if is_lazy(true, pred, weights):
        table, threads = labelled_table(true, pred, options, images=images)
        return table.core, threads
    rules = parse_rules(options) if options else NO_RULES
    threads = parse_threads(options.get("n_threads"))
    points = read_points(true, pred, weights, threads, images=images)
    core = count_unlabelled(points, rules, threads)
    require_points(core, rules, had_points=points.true.keys.size > 0)
    return core, threads
