"""Label images, whose pixels are taken as stored: a palette's indices, and not its colours."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import PngImagePlugin

from .._scoring.types import Array
from .sheet import Loaded, Reading, Sheet

# Pillow stretches greys of 2 and 4 bits to 8, by these factors.
_STRETCH = {"L;2": 85, "L;4": 17}
# The label of visible black beside transparent pixels, which are 0. No colour is so high.
_VISIBLE_BLACK = 2**24


def open_png(path: Path) -> Sheet:
    # Unlike Image.open, the plugin has no limit on pixels, and reads no other format.
    with PngImagePlugin.PngImageFile(path) as image:
        if image.n_frames > 1:
            raise ValueError("it is an animation. Save a volume as TIFF")
        stored_mode = str(image.tile[0][3])
        if len(image.getbands()) > 1 and ";16" in stored_mode:
            raise ValueError("it has colours of 16 bits, of which Pillow keeps 8. Save it in grey")
        pixels = np.asarray(image)
    pixels = pixels // _STRETCH[stored_mode] if stored_mode in _STRETCH else pixels
    # Pillow stores True as 255, which NumPy does not expect.
    pixels = pixels.view(np.uint8) != 0 if pixels.dtype == bool else pixels
    return _coloured(pixels, "PNG", has_alpha=True) if pixels.ndim == 3 else _sheet(pixels, "PNG")


def open_tiff(path: Path, reading: Reading) -> Sheet:
    with tifffile.TiffFile(path) as file:
        found = [x for x in file.series if not x.keyframe.is_reduced] or file.series  # no previews
        if len({(series.shape, series.dtype) for series in found}) != 1:
            raise ValueError("it holds no image, or several of different shapes")
        # Planes that were appended one at a time come as a series each.
        images = [series.asarray() for series in found]
        axes, has_alpha = found[0].axes, any(found[0].keyframe.extrasamples)  # 0 is unspecified
    pixels = np.stack(images) if len(images) > 1 else images[0]
    # A volume of three or four planes is often marked as colours too, but not on its last axis.
    if not axes.endswith("S") or reading.as_written:
        return _sheet(pixels, "TIFF")
    if pixels.dtype != np.uint8 or pixels.shape[-1] > 4:
        raise ValueError(
            f"it is marked as colours, of {pixels.dtype} in shape {pixels.shape}. If it is one "
            "image, save it with one number for each pixel. If it is a volume, pass as_written=True"
        )
    return _coloured(pixels, "TIFF", has_alpha=has_alpha)


def _coloured(colours: Any, form: str, *, has_alpha: bool) -> Sheet:
    """A colour is the label R + 256 G + 65536 B, as in COCO's panoptic masks."""
    channels = list(np.moveaxis(colours, -1, 0))
    extra = channels.pop() if len(channels) in (2, 4) else None
    if extra is not None and not np.ptp(extra):  # padding, or one opacity for all
        extra = None
    if extra is not None and not has_alpha:
        raise ValueError(
            "it has an extra sample, which may or may not belong to the label. Save it with one "
            "number for each pixel"
        )
    if extra is not None:
        channels = [np.where(extra > 0, channel, np.uint8(0)) for channel in channels]
    is_grey = all(np.array_equal(channel, channels[0]) for channel in channels[1:])
    shifted = (channel.astype(np.uint32) << 8 * place for place, channel in enumerate(channels))
    labels: Any = channels[0] if is_grey else sum(shifted)
    if extra is not None:
        labels = _on_transparent_background(labels, extra)
    if len(channels) < 3:
        return _sheet(labels, form)
    return _sheet(labels, form)._replace(colours="grey" if is_grey else "colour")


def _on_transparent_background(labels: Array, alpha: Array) -> Array:
    is_visible = alpha > 0
    colours, opacities = labels[is_visible].astype(np.int64), alpha[is_visible]
    if np.ptp(opacities) and len(np.unique(colours << 8 | opacities)) > len(np.unique(colours)):
        raise ValueError(
            "one colour comes with several degrees of transparency, which may be edges or other "
            "objects. Save it with one number for each pixel"
        )
    if is_visible.all() or colours.all():
        return labels
    return np.where(is_visible & (labels == 0), np.uint32(_VISIBLE_BLACK), labels.astype(np.uint32))


def _sheet(pixels: Any, form: str) -> Sheet:
    return Sheet([""], f"{form}, shape {pixels.shape}", lambda _: Loaded([pixels]))
