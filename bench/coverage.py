"""How often 95% intervals cover the population's score, and how often they come with a warning."""

from __future__ import annotations

import warnings

import numpy as np

import clustermetrics as cm

METRICS = ("acc", "purity", "ari", "nmi", "bcubed_f1")
SAMPLES = 1000
# Points, clusters, and the share of points that keep their class; the others go anywhere.
CASES = (
    (2000, 10, 0.7),
    (200, 3, 0.7),
    (30, 3, 0.7),
    (2000, 10, 0.998),
    (2000, 10, 0.0),
    (2000, 100, 0.7),
    (2000, 500, 0.7),
    (50_000, 100, 0.7),
)


def predict(true: np.ndarray, clusters: int, kept: float, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(len(true)) < kept, true, rng.integers(clusters, size=len(true)))


def coverage(points: int, clusters: int, kept: float) -> list[str]:
    shares = (kept * np.eye(clusters) + (1 - kept) / clusters) / clusters
    population = cm.Contingency.from_counts((shares * 1e15).astype(np.int64)).scores(METRICS)
    rng = np.random.default_rng(0)
    covered, warned = dict.fromkeys(METRICS, 0), dict.fromkeys(METRICS, 0)
    for _ in range(SAMPLES):
        true = rng.integers(clusters, size=points)
        table = cm.contingency(true, predict(true, clusters, kept, rng))
        for name, score in table.scores(METRICS).items():
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                error = table.standard_errors(name)[name]
            covered[name] += abs(score - population[name]) <= 1.96 * error
            warned[name] += bool(caught)
    return [f"{100 * covered[x] / SAMPLES:.0f} ({100 * warned[x] / SAMPLES:.0f})" for x in METRICS]


def false_rejections(points: int, clusters: int, kept: float) -> str:
    """Between two predictions that are equally good."""
    rng, rejected = np.random.default_rng(0), np.zeros(len(METRICS))
    for _ in range(SAMPLES):
        true = rng.integers(clusters, size=points)
        runs = {name: predict(true, clusters, kept, rng) for name in "ab"}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = cm.experiments.compare(true, runs, METRICS, confidence=0.95)
        rejected += (found[[f"{x}_p" for x in METRICS]] < 0.05).any().to_numpy()
    return ", ".join(f"{x} {n / SAMPLES:.1%}" for x, n in zip(METRICS, rejected, strict=True))


if __name__ == "__main__":
    print("| Points | Clusters | Kept |", " | ".join(f"`{x}`" for x in METRICS), "|")
    for points, clusters, kept in CASES:
        print(
            f"| {points:,} | {clusters} | {kept:.1%} |",
            " | ".join(coverage(points, clusters, kept)),
            "|",
        )
    print("False rejections at 5%:", false_rejections(*CASES[0]))
