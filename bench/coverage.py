"""How often the 95% intervals of `compare` are given and hold, and equal methods differ."""

from __future__ import annotations

import sys
import warnings
from typing import NamedTuple

import numpy as np

import clustermetrics as cm

from .report import publish

METRICS = ("acc", "purity", "ari", "nmi", "bcubed_f1")
SAMPLES = 1000


class Case(NamedTuple):
    """A point keeps its class with the chance `kept`, and otherwise goes to any cluster."""

    points: int
    clusters: int
    kept: float
    is_skewed: bool = False  # the classes have Zipf's sizes

    @property
    def shares(self) -> np.ndarray:
        sizes = np.arange(1.0, self.clusters + 1) ** -int(self.is_skewed)
        return sizes / sizes.sum()

    def population(self, metrics: tuple[str, ...]) -> dict[str, float]:
        rows = self.kept * np.eye(self.clusters) + (1 - self.kept) / self.clusters
        counts = (self.shares[:, None] * rows * 1e15).astype(np.int64)
        return cm.Contingency.from_counts(counts).scores(metrics)

    def compare(self, n_methods: int, metrics: tuple[str, ...], rng: np.random.Generator):
        true = rng.choice(self.clusters, self.points, p=self.shares)
        shape = n_methods, self.points
        runs = np.where(
            rng.random(shape) < self.kept, true, rng.integers(self.clusters, size=shape)
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Some intervals or tests would not hold")
            return cm.experiments.compare(true, dict(enumerate(runs)), metrics, confidence=0.95)


CASES = (
    Case(2000, 10, 0.7),
    Case(200, 3, 0.7),
    Case(30, 3, 0.7),
    Case(2000, 10, 0.998),
    Case(2000, 10, 0.0),
    Case(2000, 100, 0.7),
    Case(2000, 500, 0.7),
    Case(50_000, 100, 0.7),
    Case(5000, 20, 0.9, is_skewed=True),
)


def coverage(case: Case, metrics: tuple[str, ...] = METRICS, samples: int = SAMPLES) -> np.ndarray:
    """For each metric, how many intervals were given, and how many of those held."""
    right, rng = np.array(list(case.population(metrics).values())), np.random.default_rng(0)
    rows = np.array([case.compare(1, metrics, rng).iloc[0].to_numpy()[:-2] for _ in range(samples)])
    low, high = rows[:, 1::4], rows[:, 2::4]
    return np.array([np.isfinite(low).sum(axis=0), ((low <= right) & (right <= high)).sum(axis=0)])


def false_rejections(case: Case, n_methods: int) -> float:
    """The highest share, among the metrics, of trials in which equal methods differ at 5%."""
    rng, columns = np.random.default_rng(0), [f"{name}_p" for name in METRICS]
    differ = [(case.compare(n_methods, METRICS, rng)[columns] < 0.05).any() for _ in range(SAMPLES)]
    return float(np.mean(differ, axis=0).max())


def main() -> None:
    names = " | ".join(f"`{name}`" for name in METRICS)
    lines = [f"| Points | Clusters | Kept | {names} | 2 equal | 10 equal |", "|--:" * 10 + "|"]
    for case in CASES:
        cells = [
            f"{case.points:,}",
            f"{case.clusters}{', skewed' * case.is_skewed}",
            f"{case.kept:.1%}",
        ]
        cells += [f"{held} of {given}" if given else "none" for given, held in coverage(case).T]
        cells += [f"{false_rejections(case, n_methods):.1%}" for n_methods in (2, 10)]
        lines.append(f"| {' | '.join(cells)} |")
    print("\n".join(lines))
    if "--write" in sys.argv:
        publish("coverage", "\n".join(lines))


if __name__ == "__main__":
    main()
