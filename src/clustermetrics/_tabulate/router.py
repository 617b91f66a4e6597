"""From the arguments of a public call to its table. Every entry point comes through here."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._base.options import DEFAULTS, Options
from .._base.types import Labels
from .._labels.plain import unwrapped
from .._labels.points import Points, UnreadPoints, pair_up
from .._labels.sides import Unread, is_on_dask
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
        arrays = unwrapped(true, pred)
        if core := _core.count_if_plain(arrays[0], arrays[1], options.threads):
            return (
                core
                if options.rules.noise is None
                else with_noise(core, arrays[0], arrays[1], options)
            )
    return tabulate(true, pred, weights, options, images=images, labelled=False).core


def count(
    points: Points | UnreadPoints, options: Options, *, labelled: bool = True
) -> LabelledTable:
    """The table may be empty, since it may be one batch of many."""
    if isinstance(points, Points):
        return count_in_memory(points, options, labelled=labelled)
    unread = [side.labels for side in points if isinstance(side, Unread)]
    if not any(map(is_on_dask, unread)):
        return count_by_blocks(points, options)
    from . import dask_inputs, on_dask

    points = dask_inputs.checked(points)
    if all(is_on_dask(x) or isinstance(x, np.ndarray) for x in unread):
        return on_dask.count_on_dask(points, options)
    # A worker may not see the file behind a chunked array, and zarr would then read zeros.
    return count_by_blocks(dask_inputs.as_arrays(points), options)
