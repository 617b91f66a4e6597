"""The objects of an image, coloured by whether they were found."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.patches import Patch

from .._inputs.arguments import load_labels
from .._inputs.column import Column
from .._inputs.foreign import on_host
from .._scoring.errors import InvalidParameterError
from .._scoring.types import Array
from .._scoring.values import is_among, python_labels
from .._support.types import Axes, LabelsLike
from .._tasks.objects import DEFAULT_BACKGROUND, images_of, match_objects
from ._axes import axes_or_new

# Of Okabe and Ito's colours, which the colour-blind tell apart, three that show on black and white.
_COLOURS = {"matched": (86, 180, 233), "missed": (230, 159, 0), "invented": (204, 121, 167)}
# An outline is one dot thick and a stripe three, in an image of about this many dots across.
_DOTS = 300
# Of 255. The outlines are opaque.
_OPACITY, _OPACITY_ON_IMAGE = 140, 70


def objects(
    true: LabelsLike,
    pred: LabelsLike,
    threshold: float = 0.5,
    *,
    background: Any = DEFAULT_BACKGROUND,
    image: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the objects of an image in three colours: matched, missed and invented.

    Objects are matched as by `match_objects`. A matched pair is drawn in its predicted shape. A
    true object without a match is missed, and a predicted one without a match is invented. Where
    those two overlap, they are striped. Each object has an outline, and the legend counts them.

    Parameters
    ----------
    true, pred : array-like or Partition
        Two images of equal shape, in which each object has a label of its own. Of a volume, pass
        one plane, whose objects are then matched within that plane.
    threshold : float, default 0.5
        The intersection over union that a match needs.
    background : label or None, default 0
        The label that is no object, on either side.
    image : array-like, optional
        A picture of the same height and width, grey or in colour, to draw beneath the objects.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> ax = cm.plot.objects([[1, 1, 0], [0, 0, 2]], [[5, 5, 0], [6, 0, 0]])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['1 matched', '1 missed', '1 invented']
    """
    if np.ndim(threshold):
        raise InvalidParameterError(f"threshold must be one number, not {threshold!r}.")
    truth, prediction = images_of({"true": true, "pred": pred}, [background], 0)
    for column in (truth, prediction):
        if len(column.shape) != 2 or not all(column.shape):
            raise ValueError(
                f"{column.name} must be an image with two axes: shape is {column.shape}. Of a "
                "volume pass one plane, such as volume[10]."
            )
    if truth.shape != prediction.shape:
        raise ValueError(f"true and pred differ in shape: {truth.shape} and {prediction.shape}.")
    picture = None if image is None else _picture(image, truth.shape)
    truth, prediction = load_labels(truth), load_labels(prediction)
    pairs = match_objects(truth, prediction, threshold, background).pairs()
    _, missed = _by_fate(truth, {pair[1] for pair in pairs}, background)
    matched, invented = _by_fate(prediction, {pair[2] for pair in pairs}, background)

    ax = axes_or_new(ax)
    height, width = truth.shape
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    if picture is not None:
        ax.imshow(picture, cmap="gray", origin="upper", extent=extent)
    opacity = _OPACITY if picture is None else _OPACITY_ON_IMAGE
    ax.imshow(_painted(matched[0], missed[0], invented[0], opacity), origin="upper", extent=extent)
    handles = [
        Patch(color=tuple(np.divide(_COLOURS[fate], 255)), label=f"{count:,} {fate}")
        for fate, (_, count) in zip(_COLOURS, (matched, missed, invented), strict=True)
    ]
    ax.set(xticks=[], yticks=[])
    ax.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=len(handles),
        frameon=False,
        handlelength=1,
        columnspacing=1,
    )
    return ax


def _picture(image: Any, shape: tuple[int, ...]) -> Array:
    picture = np.asarray(on_host(image, "image"))
    if picture.shape not in (shape, (*shape, 3), (*shape, 4)) or picture.dtype.kind not in "biuf":
        raise ValueError(
            f"image must hold numbers in the labels' shape {shape}, or with 3 or 4 colours on a "
            f"last axis. It holds {picture.dtype} in shape {picture.shape}."
        )
    if picture.ndim == 2 or picture.dtype == np.uint8:
        return picture
    # matplotlib would clip colours above 1 or 255, as a microscope's are.
    colours = np.nan_to_num(picture[..., :3].astype(float), posinf=0, neginf=0)
    colours -= min(colours.min(), 0)
    return np.asarray(colours / max(colours.max(), 1))


def _by_fate(column: Column, matched: set[Any], background: Any) -> list[tuple[Array, int]]:
    """For the matched objects and for the others, an image that is -1 elsewhere, and a count."""
    labels, codes = column.values.factorize()
    is_matched = np.array([label in matched for label in python_labels(labels)], bool)
    is_unmatched = ~is_matched & ~is_among(labels, [] if background is None else [background])
    fates = is_matched, is_unmatched
    return [(np.where(x[codes], codes, -1), int(np.count_nonzero(x))) for x in fates]


def _painted(matched: Array, missed: Array, invented: Array, opacity: int) -> Array:
    """In RGBA. No colours are mixed, since a mixture would look like a fourth kind."""
    longest = max(matched.shape)
    zoom, dot = max(1, _DOTS // longest), max(1, round(longest / _DOTS))
    layers = [codes.repeat(zoom, 0).repeat(zoom, 1) for codes in (matched, missed, invented)]
    down, across = (np.arange(size, dtype=np.int32) for size in layers[0].shape)
    is_stripe = np.add.outer(down, across) // (3 * dot) % 2 == 0
    areas = [codes >= 0 for codes in layers]
    areas[2] &= is_stripe | ~areas[1]
    painted = np.zeros((*is_stripe.shape, 4), np.uint8)
    for area, colour in zip(areas, _COLOURS.values(), strict=True):
        painted[area] = *colour, opacity
    for codes, colour in zip(layers, _COLOURS.values(), strict=True):
        painted[_outlines(codes, dot)] = *colour, 255
    return painted


def _outlines(codes: Array, dot: int) -> Array:
    around, (height, width) = np.pad(codes, dot, constant_values=-1), codes.shape
    is_edge = np.zeros(codes.shape, bool)
    for down, across in ((0, dot), (2 * dot, dot), (dot, 0), (dot, 2 * dot)):
        is_edge |= codes != around[down : down + height, across : across + width]
    return is_edge & (codes >= 0)
