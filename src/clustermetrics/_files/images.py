"""Label images, whose pixels are taken as stored: a palette's indices, and not its colours."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.extras import import_extra
from .sheet import Loaded, Sheet


def open_png(path: Path) -> Sheet:
    # Unlike Image.open, the plugin has no limit on pixels, and reads no other format.
    with import_extra("PIL.PngImagePlugin", "files").PngImageFile(path) as image:
        if image.n_frames > 1:
            raise ValueError("it is an animation. Save a volume as TIFF")
        if len(image.getbands()) > 1 and ";16" in str(image.tile[0][3]):
            raise ValueError("it has colours of 16 bits, of which Pillow keeps 8. Save it in grey")
        pixels = np.asarray(image)
    # Pillow stores True as 255, which NumPy does not expect.
    pixels = pixels.view(np.uint8) != 0 if pixels.dtype == bool else pixels
    return _sheet(_packed(pixels, path) if pixels.ndim == 3 else pixels, "PNG")


def open_tiff(path: Path) -> Sheet:
    with import_extra("tifffile", "files").TiffFile(path) as file:
        if len({(series.shape, series.dtype) for series in file.series}) != 1:
            raise ValueError("it holds no image, or several of different shapes")
        # Planes that were appended one at a time come as a series each.
        images = [series.asarray() for series in file.series]
        axes = file.series[0].axes
    pixels = np.stack(images) if len(images) > 1 else images[0]
    # A volume with three or four planes is often stored as colours too, but not in bytes, last.
    is_coloured = axes.endswith("S") and pixels.dtype == np.uint8 and pixels.shape[-1] <= 4
    if "S" in axes and not is_coloured:
        warn(
            f"{path} is marked as coloured, but is read as a volume of shape {pixels.shape}. If it "
            "is one image, save it with one number for each pixel."
        )
    return _sheet(_packed(pixels, path) if is_coloured else pixels, "TIFF")


def _packed(colours: Any, path: Path) -> Any:
    """A colour is the label R + 256 G + 65536 B, as in COCO's panoptic masks."""
    channels = list(np.moveaxis(colours, -1, 0))
    if len(channels) in (2, 4) and (transparency := 255 - channels.pop()).any():
        warn(f"{path} is partly transparent. That counts in the label, so only opaque black is 0.")
        return _packed(np.stack(channels, -1), path) + (transparency.astype(np.uint32) << 24)
    if all(np.array_equal(channel, channels[0]) for channel in channels[1:]):  # grey
        return channels[0]
    return sum(channel.astype(np.uint32) << 8 * place for place, channel in enumerate(channels))


def _sheet(pixels: Any, form: str) -> Sheet:
    return Sheet([""], f"{form}, shape {pixels.shape}", lambda _: Loaded([pixels]))
