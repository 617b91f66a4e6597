"""Images that give their objects in another way than by a label for each, and are refused."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection
from typing import Any

import numpy as np

from .. import _core
from .._inputs.arguments import load_labels
from .._inputs.column import Column
from .._scoring.types import Array
from .._scoring.values import is_among
from .._support.types import LabelsLike

# What a binary mask holds besides its background.
_MARKS = (0, 1, 255, 65535, 0xFFFFFF)
# An image with no longer side is too small to have a form.
_LONGEST_TINY_SIDE = 3
# A larger volume of one object is not searched for pieces.
_MOST_PIXELS = 2**28
# One object may well come with a few specks, up to this share of its pixels.
_SHARE_OF_SPECKS = 0.05
# The planes of a solid cover each other. Those of separate objects lie less deep than this.
_MEAN_DEPTH = 1.25
_BY_IMAGE = "match each pair of images and add the results: sum(map(match_objects, true, pred))"


def refuse_listed_images(labels: LabelsLike, name: str) -> None:
    """A list of images would be stacked, and so would its objects."""
    is_list = isinstance(labels, list | tuple) and len(labels) > 1
    if is_list and all(getattr(x, "ndim", 0) > 1 for x in labels):
        raise ValueError(
            f"{name} is a list of images. To pool them, {_BY_IMAGE}. If they are the planes of a "
            "volume, np.stack them."
        )


def check_mask(column: Column, objects: Array, background: Collection[Any]) -> None:
    """`objects` are the labels of its objects. Only if their number is suspect are pixels read."""
    may_be_binary = len(objects) == 1 and (objects.dtype == bool or is_among(objects, _MARKS).any())
    if not all(isinstance(size, int) for size in column.shape):  # Dask may not know them
        if not may_be_binary:
            return
        column = load_labels(column)
    shape = tuple(size for size in column.shape if size > 1)
    if len(shape) < 2 or max(shape) <= _LONGEST_TINY_SIDE:
        return
    may_be_planes = len(shape) == 3 and len(objects) in (shape[0], shape[-1])
    if may_be_binary and math.prod(shape) > _MOST_PIXELS:
        raise _binary_error(column.name, "is binary, and too large to search for pieces")
    if not (may_be_binary or may_be_planes) or math.prod(shape) > _MOST_PIXELS:
        return
    pixels = load_labels(column).values.to_array().reshape(shape)
    is_filled = ~np.ma.getmaskarray(pixels) & ~_is_among(pixels, background)
    is_object = is_filled & _is_among(pixels, objects.tolist()) if may_be_binary else is_filled
    for axis in (0, -1) if len(shape) == 3 else ():
        if _has_a_plane_each(np.ma.getdata(pixels), is_object, len(objects), axis):
            raise ValueError(
                f"{column.name} seems to have a plane for each object along axis {axis}. Make one "
                f"label image of it, such as np.where(masks.any({axis}), masks.argmax({axis}) + 1, "
                "0). If it is a volume with a label for each object, pass both sides flat, with "
                ".ravel()."
            )
    if may_be_binary and _is_in_pieces(is_filled, is_object):
        raise _binary_error(column.name, "is a binary mask in several pieces")


def _binary_error(name: str, problem: str) -> ValueError:
    return ValueError(
        f"{name} {problem}. If each piece is an object, give it a label of its own, as "
        "scipy.ndimage.label(mask)[0] does. If all are one object, give it a label such as 2, as "
        "np.where(mask, 2, 0) does."
    )


def _is_among(pixels: Array, labels: Collection[Any]) -> Array:
    return is_among(np.ma.getdata(pixels).ravel(), labels).reshape(pixels.shape)


def _has_a_plane_each(pixels: Array, is_object: Array, n_objects: int, axis: int) -> bool:
    planes, masks = np.moveaxis(pixels, axis, 0), np.moveaxis(is_object, axis, 0)
    if n_objects > 1:  # as many labels as planes, so one in each leaves none to come again
        found = (plane[mask] for plane, mask in zip(planes, masks, strict=True))
        return all(len(labels) and (labels == labels[0]).all() for labels in found)
    is_spread = np.count_nonzero(masks.any(axis=(1, 2))) > 1
    n_covered = np.count_nonzero(masks.any(axis=0))
    return bool(is_spread and np.count_nonzero(masks) < _MEAN_DEPTH * n_covered)


def _is_in_pieces(is_filled: Array, is_object: Array) -> bool:
    """Pieces that touch at a corner are one, and so are those that only ignored pixels part."""
    # Runs of pixels along the last axis are linked to those that they touch in the next lines.
    starts, ends = _runs(is_filled)
    padded = [size + 2 for size in is_filled.shape]
    steps = [math.prod(padded[axis:]) for axis in range(1, len(padded))]
    links = []
    for direction in itertools.product((-1, 0, 1), repeat=len(steps)):
        shift = sum(sign * step for sign, step in zip(direction, steps, strict=True))
        first = np.searchsorted(ends, starts + shift).clip(max=len(ends) - 1)
        runs = np.flatnonzero((starts[first] <= ends + shift) & (ends[first] >= starts + shift))
        links.append(np.column_stack([runs, first[runs]]).ravel())
    pieces = _core.connected_components(np.concatenate(links, dtype=np.int32), len(starts), 0)
    own_starts, own_ends = _runs(is_object)
    sizes = np.bincount(pieces[np.searchsorted(ends, own_starts)], own_ends - own_starts)
    return bool(sizes.max() < (1 - _SHARE_OF_SPECKS) * sizes.sum())


def _runs(mask: Array) -> tuple[Array, Array]:
    """Where each starts and ends, as flat positions in the mask with a margin of one pixel."""
    flat = np.pad(mask, 1).ravel()
    edges = np.flatnonzero(flat[1:] != flat[:-1]) + 1
    return edges[::2], edges[1::2]
