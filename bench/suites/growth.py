"""Time against the number of points, of clusters, of images and of a file's columns."""

from __future__ import annotations

import functools
import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import clustermetrics as cm

from .. import peers
from ..report import Rows, at_most, check
from ..timing import Timed, best_of, capped
from ..workloads import make

# Each has the workload's name, the values to put in, and the label of its axis.
SWEEPS = (
    ("noisy-{}-1e3", [10**x for x in range(4, 9)], "points (1,000 clusters)"),
    ("noisy-1e7-{}", [2, *(10**x for x in range(1, 8))], "clusters (10 million points)"),
)
OURS, READ = "clustermetrics: ACC, NMI, ARI, purity", "reading the labels once"
PEERS = {"scikit-learn": peers.sklearn_ari} | {
    name: peers.ARI[name] for name in ("genieclust", "np.sort")
}

Curves = dict[str, dict[int, float]]


def _with_thirds(sizes: Sequence[int]) -> list[int]:
    return sorted({*sizes, *(3 * size for size in sizes[:-1] if size > 2)})


@functools.cache
def _sweep(position: int) -> Curves:
    name, sizes, _ = SWEEPS[position]
    curves: Curves = {label: {} for label in (OURS, READ, *PEERS)}
    given_up = set()
    for size in _with_thirds(sizes):
        true, pred = make(name.format(size))
        ours, read = best_of(
            functools.partial(cm.evaluate, true, pred), lambda x=true, y=pred: (x.max(), y.max())
        )
        curves[OURS][size], curves[READ][size] = ours.seconds, read.seconds
        for label in PEERS.keys() - given_up if size in sizes else ():
            theirs: Timed = capped(PEERS[label], true, pred)
            check(ours.answer["ari"], theirs)
            if theirs.failure:
                given_up.add(label)
            else:
                curves[label][size] = theirs.seconds
    return curves


def growth() -> Rows:
    yield "Ten times the", "Steepest step", "Times as long"
    for position, (_, _, label) in enumerate(SWEEPS):
        seconds = _sweep(position)[OURS]
        steps = [(a, b) for a, b in itertools.combinations(seconds, 2) if b == 10 * a]
        a, b = max(steps, key=lambda step: seconds[step[1]] / seconds[step[0]])
        yield label, f"{a:,} to {b:,}", at_most(seconds[b] / seconds[a], 15)
    found = cm.match_objects([1, 1, 0, 2], [7, 0, 0, 8], [0.5, 0.75])
    few, many = best_of(*(functools.partial(sum, [found] * count) for count in (4_000, 40_000)))
    assert (few.answer.tp[0], len(many.answer.pairs(0.5))) == (8_000, 80_000)
    yield "`ObjectMatches` in a `sum`", "4,000 to 40,000", at_most(many.seconds / few.seconds, 15)
    with tempfile.TemporaryDirectory() as folder:
        files = [_wide_files(Path(folder), width) for width in (300, 3_000)]
        few, many = best_of(*(functools.partial(_score_files, paths) for paths in files))
    assert few.answer == many.answer == 1
    ratio = at_most(many.seconds / few.seconds, 15)
    yield "columns that look like ids, in two text files", "300 to 3,000", ratio


def _wide_files(folder: Path, width: int) -> list[Path]:
    """No column of ids agrees with another, which is the most work for the check of the order."""
    paths = [folder / f"{side}-{width}.csv" for side in ("true", "pred")]
    header = ",".join(["label", *(f"c{place}" for place in range(width))])
    for seed, path in enumerate(paths):
        ids = np.random.default_rng(seed).permutation(100 * width).reshape(100, width) + 10**6
        rows = np.column_stack([np.arange(100) % 5, ids])
        np.savetxt(path, rows, "%d", ",", header=header, comments="")
    return paths


def _score_files(paths: Sequence[Path]) -> float:
    return cm.rand_score(*(cm.Partition.read(path, "label") for path in paths))


def figure() -> Figure:
    drawn = Figure((10, 4), layout="constrained")
    for position, ax in enumerate(drawn.subplots(1, 2)):
        for label, seconds in _sweep(position).items():
            style = {
                OURS: {"color": "black", "linewidth": 2.5},
                READ: {"color": "gray", "linestyle": "--"},
            }.get(label, {"marker": "o", "markersize": 4})
            shown = f"{label}: ARI alone" if label in PEERS else label
            ax.loglog(list(seconds), list(seconds.values()), label=shown, **style)
        ax.set(xlabel=SWEEPS[position][2], ylabel="seconds")
        ax.grid(alpha=0.3)
    drawn.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return drawn
