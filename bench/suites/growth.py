"""Time against the number of points and of clusters."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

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
