"""Score a generated clustering of ten million points."""

from __future__ import annotations

import argparse
import time

import numpy as np

from .._scores import evaluate

_POINTS = 10_000_000
_CLUSTERS = 100_000
_STRAYS = 0.2


def run(args: argparse.Namespace, notes: list[str]) -> str:
    rng = np.random.default_rng(0)
    true, elsewhere = rng.integers(_CLUSTERS, size=(2, _POINTS))
    pred = rng.permutation(_CLUSTERS)[np.where(rng.random(_POINTS) < _STRAYS, elsewhere, true)]
    start = time.perf_counter()
    scores = evaluate(true, pred)
    seconds = time.perf_counter() - start
    lines = [
        f"{_POINTS:,} points in {_CLUSTERS:,} clusters, {_STRAYS:.0%} of them moved at random",
        *(f"  {name:<8}{score:.6f}" for name, score in scores.items()),
        f"Scored in {seconds:.3f} s",
    ]
    return "\n".join(lines) + "\n"
