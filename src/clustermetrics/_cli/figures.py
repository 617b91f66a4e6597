"""Saving the plots that --plot asks for."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .._support.libraries import import_extra
from .._support.writing import replacing
from .._table.contingency import Contingency
from .._tasks.object_matches import ObjectMatches


def refuse_replacing(path: str | None, inputs: Iterable[str]) -> None:
    """An input may be a file, a folder or a pattern."""
    if path is None or not os.path.exists(path):
        return
    for source in inputs:
        for found in [source] if os.path.exists(source) else glob.glob(source, recursive=True):
            is_inside = Path(found).resolve() in Path(path).resolve().parents
            if is_inside or os.path.samefile(path, found):
                raise ValueError(
                    f"--plot {path} would replace an input. Give the plot another name."
                )


def save_table(path: str, table: Contingency) -> None:
    from .. import plot

    figure = _figure(6.4, 4.8)
    plot.contingency(table, ax=figure.add_subplot())
    _save(figure, path)


def save_objects(path: str, found: ObjectMatches) -> None:
    from .. import plot

    figure = _figure(6.4, 4.8)
    plot.scores(found, ax=figure.add_subplot())
    _save(figure, path)


def save_scores(
    path: str, results: Any, metrics: Sequence[str], n_datasets: int = 1, **options: Any
) -> None:
    """Each metric gets a panel."""
    from .. import plot
    from ..plot._axes import add_panels

    figure = _figure(1, 1)
    plot.scores(results, metrics, ax=add_panels(figure, n_datasets, len(metrics)), **options)
    _save(figure, path)


def _figure(width: float, height: float) -> Any:
    return import_extra("matplotlib.figure", "plot").Figure((width, height), layout="constrained")


def _save(figure: Any, path: str) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:] or "png", dpi=150)
