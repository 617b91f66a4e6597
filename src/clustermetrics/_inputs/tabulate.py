"""From the arguments of a public call to their table. Every score of two labelings starts here."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from .. import _core
from .._scoring.checks import check_table
from .._scoring.count import count, count_integers
from .._scoring.forms import check_forms
from .._scoring.labels import Labels
from .._scoring.options import Options
from .._scoring.sums import Sums
from .._scoring.table import Table
from .._scoring.types import flattened
from .._support.libraries import is_on_dask
from .._support.types import LabelsLike
from .arguments import column_of, is_read_in_parts, weights_of
from .by_blocks import count_by_blocks
from .column import Column, Inputs
from .join import Aligned, align, require_one_order
from .names import names_in, require_same_order


def sums_of(
    true: LabelsLike,
    pred: LabelsLike,
    weights: Any,
    options: Options,
    average_method: str = "arithmetic",
    images: bool = False,
) -> Sums:
    core = None
    if weights is None:
        core = count_integers(true, pred, options)
        if core is None:
            core = count_integers(*_plain_arrays(true, pred), options)
    if core is None:
        core = tabulate(true, pred, weights, options, images=images, labelled=False).core
    return Sums(core, options.threads, average_method)


def tabulate(
    true: LabelsLike,
    pred: LabelsLike,
    weights: Any,
    options: Options,
    *,
    images: bool,
    labelled: bool = True,
) -> Table:
    inputs = inputs_of(true, pred, weights, options)
    if not images:
        _require_flat(inputs.labelings)
    table = count_points(pair_up(inputs, options), options, labelled=labelled)
    check_table(table, inputs.labelings[0].name, inputs.labelings[1].name)
    return table


def inputs_of(true: LabelsLike, pred: LabelsLike, weights: Any, options: Options) -> Inputs:
    threads = options.threads
    sides = column_of(true, "labels_true", threads), column_of(pred, "labels_pred", threads)
    return Inputs(sides, weights_of(weights))


def pair_up(inputs: Inputs, options: Options) -> Aligned | Inputs:
    """What can be counted in parts stays unread. Each part is then aligned."""
    unread = [column for column in inputs.columns if is_read_in_parts(column.values)]
    if unread and all(x.ids is None and x.filled_rows is None for x in inputs.columns):
        require_one_order(inputs)
        return inputs
    aligned = align(inputs, options)
    true, pred = aligned.labelings
    check_forms(true, pred, options)
    return aligned


def count_points(points: Aligned | Inputs, options: Options, *, labelled: bool = True) -> Table:
    """The table may be empty, since it may be one batch of many."""
    if isinstance(points, Aligned):
        true, pred = points.labelings
        return count(true, pred, points.weights, options, labelled=labelled)
    unread = [column.values for column in points.columns if is_read_in_parts(column.values)]
    if not any(map(is_on_dask, unread)):
        return count_by_blocks(points, options)
    # Here, since few programs need them.
    from .dask_order import as_arrays_or_series
    from .on_dask import count_on_dask

    if all(map(is_on_dask, unread)):
        return count_on_dask(as_arrays_or_series(points, only_arrays=False), options)
    # A worker may not see the file behind a chunked array, and zarr would then read zeros.
    return count_by_blocks(as_arrays_or_series(points, only_arrays=True), options)


def _require_flat(sides: Sequence[Column]) -> None:
    """This is scikit-learn's contract, which says nothing of images read from files."""
    if any(side.file for side in sides):
        return
    for side in sides:
        has_axes = isinstance(side.values, Labels) or getattr(side.values, "ndim", 1) > 1
        if has_axes and len(flattened(side.shape)) > 1:
            raise ValueError(
                f"{side.name} must be 1D: shape is {side.shape}. For images and volumes use "
                "evaluate or contingency; for one-hot rows or probabilities take the argmax "
                "first; for rows of ids call Partition.from_clusters or Partition.from_pairs."
            )


def _plain_arrays(true: Any, pred: Any) -> tuple[Any, Any]:
    """The arrays in two lists of integers or in two Series. Others stay as they are."""
    if type(true) is type(pred) is list and (integers := _core.integers_of(true)) is not None:
        return integers, _core.integers_of(pred)
    series = getattr(sys.modules.get("pandas"), "Series", None)
    if type(true) is type(pred) is series:
        if not true.index.equals(pred.index):
            require_same_order(
                Column("labels_true", true, names=names_in(true)),
                Column("labels_pred", pred, names=names_in(pred)),
            )
        return true.values, pred.values
    return true, pred
