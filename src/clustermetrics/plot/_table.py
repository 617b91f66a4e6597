"""The contingency table as an image."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from matplotlib import colormaps, colors, ticker
from matplotlib.axis import Axis
from matplotlib.patches import Rectangle

from .._scoring.errors import InvalidParameterError, check_choice
from .._scoring.types import Array
from .._support.types import Axes
from .._table.contingency import Contingency
from .._table.ordering import OrderedTable, ordered
from ._axes import axes_or_new, literals, percent

# What stays legible in a figure of the default size, along one side.
_MAX_BLOCKS = 150
_MAX_SMALL = 50
_MAX_NAMED = 30
_MAX_COUNTED = 12
_MATCH_COLOUR = "darkorange"  # stands out from blue, also to the colour-blind


def contingency(
    table: Contingency,
    *,
    ax: Axes | None = None,
    order: Literal["size", "label"] = "size",
    shares: bool = False,
) -> Axes:
    """Draw a table as a confusion matrix, with the matching of ACC marked in orange.

    Matched clusters come in the order of their classes. The unmatched ones follow, ordered by where
    most of their points lie. All noise singletons share a last column.

    Darker cells hold more points. The scale is linear up to 50 rows and columns, and logarithmic
    beyond. More than 150 rows or columns are summed in blocks of neighbours, so that no point is
    lost between pixels.

    Parameters
    ----------
    table : Contingency
        The table to draw.
    ax : matplotlib.axes.Axes, optional
        The Axes to draw on. The default is a new figure.
    order : {"size", "label"}, default "size"
        The order of the classes. "size" puts the largest match first and unmatched classes last.
        "label" follows `table.true_labels`.
    shares : bool, default False
        Whether to show each cell as a share of its row, so that small classes are as visible as
        large ones.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> table = cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2])
    >>> [label.get_text() for label in cm.plot.contingency(table).get_yticklabels()]
    ['B', 'A']
    >>> [text.get_text() for text in cm.plot.contingency(table, order="label", shares=True).texts]
    ['67%', '33%', '100%']
    """
    if not isinstance(table, Contingency):
        raise InvalidParameterError(
            f"table must come from contingency(labels_true, labels_pred), not be a "
            f"{type(table).__name__}."
        )
    check_choice("order", order, ("size", "label"))
    if not table.nnz:
        raise ValueError("The table has no points to draw.")
    cells = ordered(table._table, by_size=order == "size")
    shape = (len(cells.true_labels), len(cells.pred_labels))
    height, width = (-(-size // _MAX_BLOCKS) for size in shape)
    image = np.zeros((-(-shape[0] // height), -(-shape[1] // width)))
    np.add.at(image, (cells.rows // height, cells.columns // width), cells.counts)
    if shares:
        image /= image.sum(axis=1, keepdims=True)

    ax = axes_or_new(ax)
    is_small = max(shape) <= _MAX_SMALL
    scale, colours = _colouring(image, is_small=is_small, shares=shares)
    drawn = ax.imshow(
        np.ma.masked_equal(image, 0),
        norm=scale,
        cmap=colours,
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, image.shape[1] * width - 0.5, image.shape[0] * height - 0.5, -0.5),
    )
    label = "share of the row" if shares else "points"
    if height * width > 1:
        label += f" in a block of {height:,} x {width:,}"
    bar = ax.figure.colorbar(drawn, ax=ax, label=label)
    if shares:
        bar.ax.yaxis.set_major_formatter(percent)
        bar.ax.tick_params(which="minor", labelright=False)
    if is_small:
        _outline_matches(ax, cells)
    else:
        _dot_matches(ax, cells, height, width)
    _name_axis(ax.yaxis, cells.true_labels, "true class")
    _name_axis(ax.xaxis, cells.pred_labels, "predicted cluster")
    if shape[1] <= _MAX_NAMED and shape[1] * max(len(str(x)) + 1 for x in cells.pred_labels) > 50:
        ax.tick_params("x", labelrotation=90)
    if max(shape) <= _MAX_COUNTED:
        for (row, column), value in np.ndenumerate(image):
            if value:
                text = _share_text(value) if shares else _count_text(value)
                color = "white" if scale(value) > 0.6 else "black"
                ax.text(column, row, text, ha="center", va="center", color=color, size="x-small")
    return ax


def _colouring(image: Array, *, is_small: bool, shares: bool) -> tuple[Any, Any]:
    """The scale and the colours. Empty cells are masked, and so stay white."""
    blues = colormaps["Blues"]
    if is_small:
        return colors.Normalize(0, 1 if shares else image.max()), blues
    lowest = image[image > 0].min()
    highest = max(image.max(), 10 * lowest)
    if shares:
        lowest, highest = min(lowest, 0.1), 1
    # Without the palest blues, in which a lone small cell could not be seen.
    return colors.LogNorm(lowest, highest), colors.ListedColormap(blues(np.linspace(0.15, 1, 256)))


def _outline_matches(ax: Axes, cells: OrderedTable) -> None:
    width = 1.5 if max(len(cells.true_labels), len(cells.pred_labels)) <= _MAX_NAMED else 0.8
    for cell in np.flatnonzero(cells.is_matched):
        corner = (cells.columns[cell] - 0.5, cells.rows[cell] - 0.5)
        ax.add_patch(Rectangle(corner, 1, 1, fill=False, edgecolor=_MATCH_COLOUR, lw=width))


def _dot_matches(ax: Axes, cells: OrderedTable, height: int, width: int) -> None:
    """A dot in each block that holds a matched cell. An outline would hide its colour."""
    blocks = np.column_stack([cells.columns // width, cells.rows // height])[cells.is_matched]
    centres = (np.unique(blocks, axis=0) + 0.5) * (width, height) - 0.5
    size = 12 if len(centres) <= _MAX_SMALL else 3  # many large dots would merge into a line
    ax.scatter(centres[:, 0], centres[:, 1], s=size, color=_MATCH_COLOUR, linewidths=0)


def _count_text(count: float) -> str:
    return f"{count:.0f}" if 1000 <= count < 1e5 else f"{count:.3g}"


def _share_text(share: float) -> str:
    """Rounding never passes for none or for all."""
    if share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _name_axis(axis: Axis, labels: Any, title: str) -> None:
    if len(labels) <= _MAX_NAMED:
        axis.set_ticks(range(len(labels)), literals(labels, 24), size="small")
        axis.set_label_text(title)
    else:
        axis.set_major_locator(ticker.MaxNLocator(5))
        axis.set_major_formatter("{x:,.0f}")
        axis.set_label_text(f"{title}, by rank among {len(labels):,}")
