"""Objects in images and volumes, matched by their intersection over union."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .. import _core
from .._inputs.arguments import column_of
from .._inputs.column import Column, FileFacts
from .._inputs.containers import is_stream
from .._inputs.tabulate import tabulate
from .._scoring.checks import empty_error, refuse_near_twins, require_points, twin_error
from .._scoring.count import code_points
from .._scoring.errors import InvalidParameterError
from .._scoring.labels import from_array
from .._scoring.options import Default, MissingRule, Options, check_label, check_options
from .._scoring.table import Table
from .._scoring.types import Array
from .._scoring.values import is_among
from .._support.docstrings import documented
from .._support.types import LabelsLike
from .object_masks import check_mask, refuse_listed_images
from .object_matches import ObjectMatches, parse_thresholds

# A grey level times this is the label of the same grey in an image with colours.
_GREY = 0x010101
DEFAULT_BACKGROUND = Default(0)


@documented
def match_objects(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
    thresholds: Any = 0.5,
    background: Any = DEFAULT_BACKGROUND,
    *,
    strict: bool = False,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> ObjectMatches:
    """Match predicted objects to true ones by their overlap, one to one.

    Two objects can match if their intersection over union (IoU) reaches the threshold. As many
    pairs as possible are matched. Of equally large matchings, the one with the largest sum of IoU
    wins.

    Parameters
    ----------
    labels_true, labels_pred : array-like or Partition
        Images or volumes of equal shape, in which each object has a label of its own. A binary
        mask in several pieces, a list of images and a plane for each object are refused.
    thresholds : float or list of float, default 0.5
        The IoU that a match needs, from 0 to 1. Each threshold is rounded to nine decimals and then
        compared exactly.
    background : label or None, default 0
        The label that is no object, on either side. A point that is background on one side still
        counts in the size of its object on the other. With None, every label is an object.
        The default is refused where a mask plainly has another background: for a colour file
        with no black pixel, and for labels below 0 that are not ignored.
    strict : bool, default False
        Whether the IoU must be above the threshold, as panoptic quality defines it. A predicted
        object that has no match and is more than half ignored is then no false positive.
    {ignore}
        They are taken out of the objects on both sides.
    {missing}
        Objects have no noise, so this function refuses "noise".
    {n_threads}

    Returns
    -------
    ObjectMatches
        The counts, the scores and the matched pairs at each threshold.

    References
    ----------
    - Kirillov et al. (2019). Panoptic segmentation. CVPR.
    - Schmidt, Weigert, Broaddus and Myers (2018). Cell detection with star-convex polygons. MICCAI.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> found = cm.match_objects([[1, 1, 1], [0, 2, 2]], [[5, 5, 0], [0, 0, 6]], [0.5, 0.6])
    >>> found.tp.tolist(), found.f1.tolist()
    ([2, 1], [1.0, 0.5])
    """
    levels = parse_thresholds(thresholds)
    is_default = isinstance(background, Default)
    if is_default:
        background = 0
    elif background is not None:
        background = check_label("background", background)
    if missing == "noise":
        raise InvalidParameterError('Objects have no noise, so missing must be "raise" or "drop".')
    options = check_options(ignore, missing=missing, n_threads=n_threads)._replace(are_images=True)
    named = [] if background is None else [background]
    sides = {"labels_true": labels_true, "labels_pred": labels_pred}
    truth, prediction = images_of(sides, [*named, *options.ignore], options.threads)
    if strict and options.ignore:
        table, is_void = _table_and_void(truth, prediction, options)
    else:
        table, is_void = tabulate(truth, prediction, None, options, images=True), None
    if not table.input_points:
        raise empty_error()
    if is_default:
        _refuse_other_background(truth, table.true_labels, options)
        _refuse_other_background(prediction, table.pred_labels, options)
    row = _background_place(table.true_labels, background, truth.name)
    column = _background_place(table.pred_labels, background, prediction.name)
    n_true, n_pred = table.core.n_rows - (row >= 0), table.core.n_columns - (column >= 0)
    check_mask(truth, _without(table.true_labels, row), named)
    check_mask(prediction, _without(table.pred_labels, column), named)
    found = _core.match_objects(table.core, options.threads, row, column, levels, bool(strict))
    is_matched = found.is_matched.reshape(len(levels), len(found.rows))

    result = object.__new__(ObjectMatches)
    result._levels, result._strict = levels, bool(strict)
    result._n_true, result._n_pred = n_true, n_pred
    result._tp, result._iou_sums = found.counts, found.iou_sums
    result._n_excused = np.zeros_like(found.counts)
    if is_void is not None:
        n_matched = np.count_nonzero(is_matched[:, is_void[found.columns]], axis=1)
        result._n_excused += np.count_nonzero(_without(is_void, column)) - n_matched
    true, pred = table.true_labels[found.rows], table.pred_labels[found.columns]
    result._images = [(true, pred, found.iou, is_matched)]
    return result


def images_of(
    sides: Mapping[str, LabelsLike], named: Collection[Any], threads: int
) -> list[Column]:
    """A column for each argument, by its name. `named` are the labels that the options name."""
    names_a_colour = any(isinstance(x, int) and x > 255 and not x % _GREY for x in named)
    columns: list[Column] = []
    for name, given in sides.items():
        labels = list(given) if is_stream(given) else given
        refuse_listed_images(labels, name)
        column = column_of(labels, name, threads)
        # A mask in colour that is all white, for want of objects, was read as grey.
        if names_a_colour and column.file and column.file.colours == "grey":
            colours = column.values.keys.astype(np.uint32) * _GREY
            column = Column(
                column.name, from_array(colours, name), file=FileFacts(colours="colour")
            )
        columns.append(column)
    return columns


def _table_and_void(true: Column, pred: Column, options: Options) -> tuple[Table, Array]:
    """The table without the ignored points, and which of its columns had more than half there."""
    table = tabulate(true, pred, None, options._replace(ignore=frozenset()), images=True)
    kept, rows, _ = code_points(from_array(table.true_labels, true.name), "truth", options)
    columns = np.arange(table.core.n_columns, dtype=np.int32)
    core = _core.regroup([(table.core, rows, columns)], options.threads)
    require_points(core.total, table.input_points, options)
    n_ignored = table.core.column_sums[core.column_labels] - core.column_sums
    labels = kept[core.row_labels], table.pred_labels[core.column_labels]
    scored = Table(core, *labels, options, table.input_total, table.input_points)
    return scored, n_ignored > core.column_sums


def _without(values: Array, place: int) -> Array:
    return values if place < 0 else np.delete(values, place)


def _background_place(labels: Array, background: Any, name: str) -> int:
    if background is None:
        return -1
    if len(places := np.flatnonzero(is_among(labels, [background]))):
        return int(places[0])
    refuse_near_twins("background", [background], name, labels)
    if type(background) is int and background > 0:
        # The same grey in an image with colours, and the other way round.
        twins = [background * _GREY] if background <= 255 else []
        if labels.dtype == np.uint8 and not background % _GREY:
            twins = [background // _GREY]
        if is_among(labels, twins).any():
            raise twin_error("background", background, name, twins[0])
    return -1


def _refuse_other_background(mask: Column, labels: Array, options: Options) -> None:
    if labels.dtype.kind not in "iuf":
        return
    labels = labels[~is_among(labels, options.ignore)]
    if len(labels) and labels[0] < 0:
        problem, likely = f"has the label {labels[0]:g}", labels[0]
    elif mask.file and mask.file.colours and 0 not in labels and 0 not in options.ignore:
        problem, likely = "is in colour and has no black pixel", labels[-1]
    else:
        return
    raise ValueError(
        f"{mask.name} {problem}, so its background may not be 0. Name it, as in "
        f"background={likely:.0f}. Pass background=0 if that is right, or background=None if every "
        "label is an object."
    )
