"""What every plot needs of matplotlib."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._base.extras import import_extra
from .._report.markup import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    new: Axes = import_extra("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    return new


def percent(share: float, _place: float | None = None) -> str:
    """The label of a tick, with no more digits than it needs."""
    return f"{100 * share:g}%"


def literal(name: object, widest: int = 40) -> str:
    """A name as matplotlib shows it unchanged: between dollar signs it would read mathematics."""
    text = one_line(str(name))
    if len(text) > widest:  # the middle goes, since paths and settings differ at the end
        kept = (widest - 3) // 2
        text = f"{text[:kept]}...{text[-kept:]}"
    return text.replace("$", r"\$")
