"""Saving the plots that --plot asks for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .._base.extras import import_extra
from .._base.writing import replacing

_PANELS_ACROSS = 3


def save_plot(path: str, panels: Sequence[Callable[..., Any]]) -> None:
    """Each panel is called with `ax`."""
    across = min(len(panels), _PANELS_ACROSS)
    down = -(-len(panels) // across)
    figure = import_extra("matplotlib.figure", "plot").Figure(
        (6.4 * across, 4.8 * down), layout="constrained"
    )
    for number, draw in enumerate(panels, 1):
        draw(ax=figure.add_subplot(down, across, number))
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:] or "png", dpi=150)
