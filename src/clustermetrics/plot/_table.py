"""The contingency table as an image."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import Contingency
from .._base.errors import InvalidParameterError
from .._base.extras import import_extra
from .._base.types import Axes
from ._axes import axes_or_new, literal

if TYPE_CHECKING:
    from matplotlib.axis import Axis

# What stays legible in a figure of the default size, along one side.
_MAX_BLOCKS = 150
_MAX_NAMED = 30
_MAX_COUNTED = 12


def contingency(table: Contingency, *, ax: Axes | None = None) -> Axes:
    """Draw a table with its matched pairs on the diagonal, the largest first.

    Unmatched classes and clusters follow, ordered by where most of their points lie. All noise
    singletons share one column. Colour is the logarithm of the count. A side with more than 150
    rows or columns is summed in blocks of neighbours, so that no point is lost between pixels.

    Parameters
    ----------
    table : Contingency
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import clustermetrics as cm
    >>> ax = cm.plot.contingency(cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2]))
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['B', 'A']
    """
    colors = import_extra("matplotlib.colors", "plot")
    if not isinstance(table, Contingency):
        raise InvalidParameterError(
            f"table must come from contingency(labels_true, labels_pred), not be a "
            f"{type(table).__name__}."
        )
    if not table.nnz:
        raise ValueError("The table has no points to draw.")
    rows, columns, counts, true_labels, pred_labels = _ordered_cells(table)
    shape = (len(true_labels), len(pred_labels))
    height, width = (-(-size // _MAX_BLOCKS) for size in shape)
    image = np.zeros((-(-shape[0] // height), -(-shape[1] // width)))
    np.add.at(image, (rows // height, columns // width), counts)

    ax = axes_or_new(ax)
    lowest = image[image > 0].min()
    scale = colors.LogNorm(lowest, max(image.max(), 10 * lowest))
    drawn = ax.imshow(
        np.ma.masked_equal(image, 0),
        norm=scale,
        cmap="viridis_r",
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, image.shape[1] * width - 0.5, image.shape[0] * height - 0.5, -0.5),
    )
    block = f" in a block of {height:,} x {width:,}" * (height * width > 1)
    ax.figure.colorbar(drawn, ax=ax, label=f"points{block}")
    _name_axis(ax.yaxis, true_labels, "true class")
    _name_axis(ax.xaxis, pred_labels, "predicted cluster")
    if len(pred_labels) <= _MAX_NAMED and sum(len(str(x)) + 1 for x in pred_labels) > 50:
        ax.tick_params("x", labelrotation=90)
    if max(shape) <= _MAX_COUNTED:
        for (row, column), count in np.ndenumerate(image):
            if count:
                text = f"{count:.0f}" if 1000 <= count < 1e5 else f"{count:.3g}"
                color = "white" if scale(count) > 0.45 else "black"
                ax.text(column, row, text, ha="center", va="center", color=color, size="x-small")
    return ax


def _ordered_cells(table: Contingency) -> tuple[Any, Any, Any, Any, Any]:
    """Each cell's row, column and count, and the labels of both sides, in the order drawn."""
    cells, match = table.to_scipy().tocoo(), table.match()
    pred_labels = table.pred_labels
    # Noise singletons come last, all under one label.
    n_columns = len(pred_labels) - pred_labels.tolist().count(pred_labels[-1:].tolist()[0]) + 1
    rows, columns = cells.row, np.minimum(cells.col, n_columns - 1)
    pred_labels = pred_labels[:n_columns]

    is_cluster = _places(match.pred_labels, pred_labels) < n_columns - (n_columns < table.shape[1])
    pairs = np.flatnonzero(is_cluster)[np.argsort(-match.counts[is_cluster], kind="stable")]
    row_rank, column_rank = np.full(table.shape[0], len(pairs)), np.full(n_columns, len(pairs))
    row_rank[_places(match.true_labels[pairs], table.true_labels)] = np.arange(len(pairs))
    column_rank[_places(match.pred_labels[pairs], pred_labels)] = np.arange(len(pairs))

    ascending = np.argsort(cells.data, kind="stable")
    row_order = _order(row_rank, rows[ascending], column_rank[columns[ascending]])
    column_order = _order(column_rank, columns[ascending], row_rank[rows[ascending]])
    return (
        np.argsort(row_order)[rows],
        np.argsort(column_order)[columns],
        cells.data,
        table.true_labels[row_order],
        pred_labels[column_order],
    )


def _places(wanted: Any, labels: Any) -> Any:
    if labels.dtype == wanted.dtype != object and np.all(labels[:-1] < labels[1:]):
        return np.searchsorted(labels, wanted)
    place_of = {label: place for place, label in enumerate(labels)}
    return np.array([place_of[label] for label in wanted], np.intp)


def _order(rank: Any, owners: Any, partner_ranks: Any) -> Any:
    """By rank, then by the rank of the partner in the largest cell. Cells come smallest first."""
    largest = np.zeros(len(rank), np.intp)
    np.maximum.at(largest, owners, np.arange(len(owners)))
    return np.lexsort((partner_ranks[largest], rank))


def _name_axis(axis: Axis, labels: Any, title: str) -> None:
    if len(labels) <= _MAX_NAMED:
        axis.set_ticks(range(len(labels)), [literal(label, 24) for label in labels], size="small")
        axis.set_label_text(title)
    else:
        axis.set_major_locator(import_extra("matplotlib.ticker", "plot").MaxNLocator(5))
        axis.set_major_formatter("{x:,.0f}")
        axis.set_label_text(f"{title}, by rank among {len(labels):,}")
