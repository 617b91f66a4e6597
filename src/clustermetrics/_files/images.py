"""Label images, whose pixels are taken as stored: a palette's indices, and not its colours."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.extras import import_extra
from .sheet import Loaded, Sheet

# Pillow stretches greys of 2 and 4 bits to 8, by these factors.
_STRETCH = {"L;2": 85, "L;4": 17}


def open_png(path: Path) -> Sheet:
    # Unlike Image.open, the plugin has no limit on pixels, and reads no other format.
    with import_extra("PIL.PngImagePlugin", "files").PngImageFile(path) as image:
        if image.n_frames > 1:
            raise ValueError("it is an animation. Save a volume as TIFF")
        stored_mode = str(image.tile[0][3])
        if len(image.getbands()) > 1 and ";16" in stored_mode:
            raise ValueError("it has colours of 16 bits, of which Pillow keeps 8. Save it in grey")
        pixels = np.asarray(image)
    pixels = pixels // _STRETCH[stored_mode] if stored_mode in _STRETCH else pixels
    # Pillow stores True as 255, which NumPy does not expect.
    pixels = pixels.view(np.uint8) != 0 if pixels.dtype == bool else pixels
    return _coloured(pixels, path, "PNG", True) if pixels.ndim == 3 else _sheet(pixels, "PNG")


def open_tiff(path: Path) -> Sheet:
    with import_extra("tifffile", "files").TiffFile(path) as file:
        found = [x for x in file.series if not x.keyframe.is_reduced] or file.series  # no previews
        if len({(series.shape, series.dtype) for series in found}) != 1:
            raise ValueError("it holds no image, or several of different shapes")
        # Planes that were appended one at a time come as a series each.
        images = [series.asarray() for series in found]
        axes, has_alpha = found[0].axes, any(found[0].keyframe.extrasamples)  # 0 is unspecified
    pixels = np.stack(images) if len(images) > 1 else images[0]
    # A volume with three or four planes is often stored as colours too, but not in bytes, last.
    is_coloured = axes.endswith("S") and pixels.dtype == np.uint8 and pixels.shape[-1] <= 4
    if "S" in axes and not is_coloured:
        warn(
            f"{path} is marked as coloured, but is read as a volume of shape {pixels.shape}. If it "
            "is one image, save it with one number for each pixel."
        )
    return _coloured(pixels, path, "TIFF", has_alpha) if is_coloured else _sheet(pixels, "TIFF")


def _coloured(colours: Any, path: Path, form: str, has_alpha: bool) -> Sheet:
    """A colour is the label R + 256 G + 65536 B, as in COCO's panoptic masks."""
    channels = list(np.moveaxis(colours, -1, 0))
    extra = channels.pop() if len(channels) in (2, 4) else None
    is_grey = all(np.array_equal(channel, channels[0]) for channel in channels[1:])
    shifted = (channel.astype(np.uint32) << 8 * place for place, channel in enumerate(channels))
    labels: Any = channels[0] if is_grey else sum(shifted)
    if extra is not None and has_alpha and (extra != 255).any():
        warn(f"{path} is partly transparent. That counts in the label, so only opaque black is 0.")
        return _sheet(labels + ((255 - extra).astype(np.uint32) << 24), form)
    if extra is not None and not has_alpha and np.ptp(extra):  # a constant one is padding
        warn(f"{path} has an extra sample, which counts in the label. If it should not, remove it.")
        return _sheet(labels + (extra.astype(np.uint32) << 24), form)
    return _sheet(labels, form)._replace(is_grey_rgb=is_grey and len(channels) == 3)


def _sheet(pixels: Any, form: str) -> Sheet:
    return Sheet([""], f"{form}, shape {pixels.shape}", lambda _: Loaded([pixels]))
