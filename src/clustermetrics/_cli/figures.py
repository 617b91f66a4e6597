"""Saving the plots that --plot asks for."""

from __future__ import annotations

import functools
import glob
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from .._support.libraries import import_extra
from .._support.writing import replacing
from .._table.contingency import Contingency

_PANELS_ACROSS = 3


def refuse_replacing(path: str | None, inputs: Iterable[str]) -> None:
    """An input may be a file, a folder or a pattern."""
    if path is None or not os.path.exists(path):
        return
    for source in inputs:
        for found in [source] if os.path.exists(source) else glob.glob(source, recursive=True):
            if (
                os.path.samefile(path, found)
                or Path(found).resolve() in Path(path).resolve().parents
            ):
                raise ValueError(
                    f"--plot {path} would replace an input. Give the plot another name."
                )


def save_table(path: str, table: Contingency) -> None:
    from .. import plot

    save_plot(path, [functools.partial(plot.contingency, table)])


def save_plot(path: str, panels: Sequence[Callable[..., Any]]) -> None:
    """Each panel is called with `ax`."""
    down, across = _grid(len(panels))
    figure = _figure(6.4 * across, 4.8 * down)
    for number, draw in enumerate(panels, 1):
        draw(ax=figure.add_subplot(down, across, number))
    _save(figure, path)


def save_scores(
    path: str,
    results: Any,
    metrics: Sequence[str],
    *,
    x: str | None = None,
    datasets: Sequence[Any] = (None,),
    lower_is_better: Collection[str] = (),
) -> None:
    """Draw each metric on Axes of its own. Each data set starts a new row."""
    from .. import plot

    down, across = _grid(len(metrics))
    figure = _figure(4.8 * across + 1.6, 4 * down * len(datasets))
    grid = figure.add_gridspec(down * len(datasets), across)
    for number, dataset in enumerate(datasets):
        first = number * down * across
        axes = [figure.add_subplot(grid[first + place]) for place in range(len(metrics))]
        plot.scores(
            results, metrics, x=x, dataset=dataset, ax=axes, lower_is_better=lower_is_better
        )
    _save(figure, path)


def _grid(n_panels: int) -> tuple[int, int]:
    """Rows and columns, with the last row as full as can be."""
    down = -(-n_panels // _PANELS_ACROSS)
    return down, -(-n_panels // down)


def _figure(width: float, height: float) -> Any:
    return import_extra("matplotlib.figure", "plot").Figure((width, height), layout="constrained")


def _save(figure: Any, path: str) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:] or "png", dpi=150)
