"""Images that give their objects in another way than by a label for each. These only warn."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import warn
from .._base.types import Array, Labels
from .columns import Column, EncodedColumn, encoded
from .distinct import decoded, is_among

# What a binary mask holds besides its background. 0 and 1 may also be a first object's label.
_WHITES = (255, 65535, 0xFFFFFF)
# An image with no longer side is too small to have a form.
_LONGEST_TINY_SIDE = 3
# Of larger volumes, in memory or stored, the pixels are not looked at for a warning's sake.
_MOST_IN_MEMORY, _MOST_LOADED = 2**28, 2**24
# One object may well come with a few specks, up to this share of its pixels.
_SHARE_OF_SPECKS = 0.05
# The planes of a solid cover each other. Those of separate objects lie less deep than this.
_MEAN_DEPTH = 1.25
_BY_IMAGE = "match each pair of images and add the results: sum(map(match_objects, true, pred))"


def check_listed_images(labels: Labels, name: str) -> None:
    """A list of images would be stacked, and so would its objects."""
    if not isinstance(labels, list | tuple) or len(labels) < 2:
        return
    if not all(getattr(item, "ndim", 0) > 1 for item in labels):
        return
    if len({tuple(item.shape) for item in labels}) > 1:
        raise ValueError(f"{name} is a list of images of several shapes. To pool, {_BY_IMAGE}.")
    warn(
        f"{name} is a list of images, and is read as one volume, so equal labels in two images are "
        f"one object. To pool, {_BY_IMAGE}. If they are the planes of a volume, np.stack them."
    )


def warn_of_masks(
    column: Column, objects: Array, n_opposite: int, background: Collection[Any]
) -> None:
    """`objects` are the labels of this side's objects, and the other side has `n_opposite`.

    The pixels are looked at only if the number of objects is suspect.
    """
    if not all(isinstance(size, int) for size in column.shape):  # Dask may not know them
        return
    shape = tuple(size for size in column.shape if size > 1)
    if len(shape) < 2 or max(shape) <= _LONGEST_TINY_SIDE:
        return
    is_white = len(objects) == 1 and (objects.dtype == bool or is_among(objects, _WHITES).any())
    may_be_binary = is_white or (len(objects) == 1 and is_among(objects, [0, 1]).any())
    may_be_planes = len(shape) == 3 and len(objects) in (shape[0], shape[-1])
    if not (may_be_binary or may_be_planes):
        return
    in_memory = isinstance(column, EncodedColumn) or isinstance(column.values, np.ndarray)
    if len(shape) > 3 or math.prod(shape) > (_MOST_IN_MEMORY if in_memory else _MOST_LOADED):
        if is_white or (may_be_binary and n_opposite > 1):
            _warn_of_binary(column.name, len(shape))
        return
    pixels = decoded(encoded(column).labels).reshape(shape)
    is_filled = ~np.ma.getmaskarray(pixels) & ~_is_among(pixels, background)
    is_object = is_filled & _is_among(pixels, objects.tolist()) if may_be_binary else is_filled
    for axis in (0, -1) if len(shape) == 3 else ():
        if _has_a_plane_each(np.ma.getdata(pixels), is_object, len(objects), axis):
            warn(
                f"{column.name} seems to have a plane for each object along axis {axis}, but is "
                "read as one volume. Make one label image of it first, such as "
                f"np.where(masks.any({axis}), masks.argmax({axis}) + 1, 0)."
            )
            return
    if may_be_binary and ((is_white and n_opposite > 1) or _is_in_pieces(is_filled, is_object)):
        _warn_of_binary(column.name, len(shape))


def _warn_of_binary(name: str, ndim: int) -> None:
    planes = " If each plane is one object, label each pixel by its plane." if ndim > 2 else ""
    warn(
        f"{name} looks like a binary mask, so all that it marks counts as one object. Give each "
        f"object a label of its own first, as scipy.ndimage.label(mask)[0] does.{planes}"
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
