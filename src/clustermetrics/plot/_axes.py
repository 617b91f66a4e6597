"""What every plot needs of matplotlib."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._scoring.types import Array
from .._scoring.values import object_array
from ..experiments._markup import one_line

_PANELS_ACROSS = 3


def new_figure() -> Figure:
    from matplotlib import pyplot  # which chooses a back end, and so waits until it is needed

    return pyplot.figure(layout="constrained")


def axes_or_new(ax: Axes | None) -> Axes:
    return new_figure().add_subplot() if ax is None else ax


def add_panels(figure: Figure, n_datasets: int, n_each: int) -> Array:
    """Give each data set a row of panels, and size the figure. A long row is wrapped."""
    down = -(-n_each // _PANELS_ACROSS)
    across = -(-n_each // down)
    figure.set_size_inches(4.8 * across + 1.6, 4 * down * n_datasets)
    grid = figure.add_gridspec(down * n_datasets, across)
    cells = itertools.product(range(n_datasets), range(n_each))
    panels = [figure.add_subplot(grid[row * down * across + place]) for row, place in cells]
    return object_array(panels).reshape(n_datasets, n_each)


def percent(share: float, _place: float | None = None) -> str:
    """The label of a tick, with no more digits than it needs."""
    return f"{100 * share:g}%"


def literal(name: object, widest: int = 40) -> str:
    return literals([name], widest)[0]


def literals(names: Iterable[object], widest: int = 40) -> list[str]:
    """Names as matplotlib shows them unchanged. Long ones are cut, but still differ."""
    names = list(names)
    texts = [one_line(str(name)) for name in names]
    if len(set(texts)) < len(set(names)):  # such as 1 and "1"
        texts = list(map(repr, names))
    cut = _shortened(set(texts), widest)
    return [cut[text].replace("$", r"\$") for text in texts]  # or it would read mathematics


def _shortened(texts: set[str], widest: int) -> dict[str, str]:
    """The middle goes, since paths differ at the end. Texts that differ there get that back."""
    kept = (widest - 3) // 2
    alike = defaultdict(list)
    for text in texts:
        alike[f"{text[:kept]}...{text[-kept:]}" if len(text) > widest else text].append(text)
    found = {}
    for cut, group in alike.items():
        if len(group) == 1:
            found[group[0]] = cut
            continue
        start = _shared_start(group, kept - 1)
        end = _shared_start([text[start:][::-1] for text in group], kept - 1)
        middles = {text: text[start : len(text) - end] for text in group}
        short = _shortened(set(middles.values()), widest)
        found |= {x: f"{cut[:kept]}...{short[middles[x]]}...{cut[-kept:]}" for x in group}
    return found


def _shared_start(texts: list[str], longest_word: int) -> int:
    """The length of what all start with, without the beginning of the word in which they part."""
    shared = itertools.takewhile(lambda x: len(set(x)) == 1, zip(*texts, strict=False))
    start = "".join(characters[0] for characters in shared)
    return len(re.sub(rf"[^\W_]{{,{longest_word}}}$", "", start, count=1))
