"""Small previews of large objects, as text and as HTML for notebooks."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._scoring.table import Table
from .._scoring.values import python_labels

SHOWN = 8
_WIDEST = 20

Preview = list[list[str]]  # rows of cells, the header first


def cell_text(value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else " ".join(str(value).splitlines())
    return text if len(text) <= _WIDEST else text[: _WIDEST - 3] + "..."


def table_corner(table: Table) -> Preview:
    """The first rows and columns, under their labels, with all noise singletons in one column."""
    core = table.core
    more = ["..."] if core.n_columns > SHOWN else []
    header = ["true \\ pred", *map(cell_text, python_labels(table.pred_labels[:SHOWN])), *more]
    grid = [[*header, "(noise)"] if core.singleton_total else header]
    for row, label in enumerate(python_labels(table.true_labels[:SHOWN])):
        cells = slice(core.row_start[row], core.row_start[row + 1])
        columns, counts = core.columns[cells][:SHOWN], core.counts[cells][:SHOWN]
        values = np.zeros(min(SHOWN, core.n_columns), counts.dtype)
        values[columns[columns < SHOWN]] = counts[columns < SHOWN]
        noise = core.singletons[row : row + 1].tolist()
        grid.append(list(map(cell_text, [label, *values.tolist(), *more, *noise])))
    if core.n_rows > SHOWN:
        grid.append(["..."] * len(grid[0]))
    return grid


def as_text(title: str, grid: Preview) -> str:
    if len(grid) == 1:
        return title
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return "\n".join([title, *("  ".join(map(str.rjust, row, widths)) for row in grid)])


def as_html(title: str, grid: Preview) -> str:
    from html import escape

    def line(tag: str, row: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row) + "</tr>"

    body = "".join(line("td", row) for row in grid[1:])
    return (
        f"<p>{escape(title)}</p><table><thead>{line('th', grid[0])}</thead>"
        f"<tbody>{body}</tbody></table>"
    )
