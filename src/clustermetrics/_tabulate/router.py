"""From the arguments of a public call to its table. Every entry point comes through here."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .. import _core
from .._base.options import DEFAULTS, Options
from .._base.types import Labels
from .._labels.align import Aligned, LazyPair, pair_up
from .._labels.columns import RawColumn, is_on_dask
from .._table.labelled import LabelledTable
from .by_blocks import count_by_blocks
from .in_memory import count_in_memory, with_noise
from .rules import require_points


def tabulate(
    true: Labels,
    pred: Labels,
    weights: Any,
    options: Options,
    *,
    images: bool,
    labelled: bool = True,
) -> LabelledTable:
    """Scores depend neither on the labels nor on their order, and can spare `labelled`."""
    table = count(pair_up(true, pred, weights, options, images=images), options, labelled=labelled)
    require_points(table)
    return table


def tabulate_for_scores(
    true: Labels, pred: Labels, weights: Any, options: Options, images: bool
) -> _core.Table:
    """The core takes plain integers as they are, which matters on a thousand points."""
    if options is DEFAULTS and weights is None and (core := _core.count_if_plain(true, pred, 0)):
        return core
    if weights is None and not options.rules.ignore:
        arrays = _plain_arrays(true, pred)
        if core := _core.count_if_plain(arrays[0], arrays[1], options.threads):
            return (
                core
                if options.rules.noise is None
                else with_noise(core, arrays[0], arrays[1], options)
            )
    return tabulate(true, pred, weights, options, images=images, labelled=False).core


def count(points: Aligned | LazyPair, options: Options, *, labelled: bool = True) -> LabelledTable:
    """The table may be empty, since it may be one batch of many."""
    if isinstance(points, Aligned):
        return count_in_memory(points, options, labelled=labelled)
    unread = [column.values for column in points if isinstance(column, RawColumn)]
    if not any(map(is_on_dask, unread)):
        return count_by_blocks(points, options)
    from .._labels.lazy import checked
    from .on_dask import count_on_dask

    if all(is_on_dask(x) or isinstance(x, np.ndarray) for x in unread):
        return count_on_dask(checked(points, as_arrays=False), options)
    # A worker may not see the file behind a chunked array, and zarr would then read zeros.
    return count_by_blocks(checked(points, as_arrays=True), options)


def _plain_arrays(true: Any, pred: Any) -> tuple[Any, Any]:
    """The arrays in two lists of integers or in two aligned Series. Others stay as they are."""
    if type(true) is type(pred) is list and (integers := _core.integers_of(true)) is not None:
        return integers, _core.integers_of(pred)
    series = getattr(sys.modules.get("pandas"), "Series", None)
    if type(true) is type(pred) is series and true.index.equals(pred.index):
        return true.values, pred.values
    return true, pred
