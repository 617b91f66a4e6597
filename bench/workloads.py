"""The label pairs that the speed targets are stated on.

A workload is named KIND-N-K: N points, about K clusters a side.

    labels_true, labels_pred = make("noisy-1e7-1e5")

Labels are int64 and points come in random order, except in `grid`, which is an image.
The kinds that are built to defeat the matching are in hostile.py.
"""

from __future__ import annotations

import numpy as np

from . import hostile

Pair = tuple[np.ndarray, np.ndarray]


def noisy(n: int, k: int, rng: np.random.Generator) -> Pair:
    """A good clustering: equal classes, a fifth of the points relabelled at random."""
    true = rng.integers(k, size=n)
    pred = np.where(rng.random(n) < 0.2, rng.integers(k, size=n), true)
    return true, rng.permutation(k)[pred]


def zipf(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Entity resolution: heavy-tailed sizes, with merges, splits and 10% strays."""
    true = _heavy_tail(n, k, rng)
    target = np.where(rng.random(k) < 0.1, rng.integers(k, size=k), np.arange(k))
    is_split = (rng.random(k) < 0.2)[true] & (rng.random(n) < 0.4)
    pred = np.where(is_split, k + true, target[true])
    pred = np.where(rng.random(n) < 0.1, _heavy_tail(n, k, rng), pred)
    return rng.permutation(k)[true], rng.permutation(2 * k)[pred]


def indep(n: int, k: int, rng: np.random.Generator) -> Pair:
    """An untrained model or a chance baseline: nearly every cell of the table ties."""
    return rng.integers(k, size=n), rng.integers(k, size=n)


def zipfindep(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Independent heavy tails: every row wants the same few columns."""
    return _heavy_tail(n, k, rng), _heavy_tail(n, k, rng)


def skew(n: int, k: int, rng: np.random.Generator) -> Pair:
    """A chance baseline with unequal sizes: hard for weights that depend on the sizes."""
    true, pred = (k * rng.random((2, n)) ** 3).astype(np.int64)
    return true, pred


def lognormal(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Classes of lognormal sizes against a shuffle of themselves."""
    sizes = rng.lognormal(0, 0.7, k)
    true = rng.choice(k, n, p=sizes / sizes.sum())
    return true, rng.permutation(true)


def chain(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Two binnings of one line, half a bin apart: very long augmenting paths."""
    x = rng.random(n) * k
    return rng.permutation(k)[x.astype(np.int64)], rng.permutation(k + 1)[
        (x + 0.5).astype(np.int64)
    ]


def grid(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Two tilings of one image, half a tile apart, in scan order: long runs, exact ties."""
    side, tile = round(n**0.5), max(2, round((n / k) ** 0.5))
    tiles = side // tile + 2
    axis = np.arange(side)

    def tiling(shift: int) -> np.ndarray:
        index = (axis + shift) // tile
        return rng.permutation(tiles * tiles)[(index[:, None] * tiles + index).ravel()]

    return tiling(0), tiling(tile // 2)


def ids(n: int, k: int, rng: np.random.Generator) -> Pair:
    """`noisy`, with labels that are arbitrary 64-bit identifiers."""
    true, pred = noisy(n, k, rng)
    names = rng.integers(-(2**63), 2**63 - 1, size=(2, k))
    return names[0][true], names[1][pred]


def giant(n: int, k: int, rng: np.random.Generator) -> Pair:
    """`noisy`, after nine tenths of the points fell into one cluster on both sides."""
    true, pred = noisy(n, k, rng)
    background = rng.random(n) < 0.9
    return np.where(background, 0, true), np.where(background, 0, pred)


def singletons(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Every point is a predicted cluster of its own."""
    return rng.integers(k, size=n), rng.permutation(n)


def lopsided(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Ten classes, each cut into many clusters."""
    true, pred = noisy(n, k, rng)
    return true % 10, pred


def highbits(n: int, k: int, rng: np.random.Generator) -> Pair:
    """`noisy`, with labels that differ only above bit 40."""
    true, pred = noisy(n, k, rng)
    return true << 40, pred << 40


def _heavy_tail(n: int, k: int, rng: np.random.Generator) -> np.ndarray:
    """Draw n labels below k; label i has probability about proportional to 1 / (i + 1)."""
    return np.minimum(np.exp(rng.random(n) * np.log(k + 1)).astype(np.int64) - 1, k - 1)


KINDS = {kind.__name__: kind for kind in (noisy, zipf, indep, zipfindep, chain, grid, ids)}
KINDS |= {kind.__name__: kind for kind in (giant, singletons, lopsided, highbits, skew, lognormal)}
KINDS |= {kind.__name__: kind for kind in hostile.LABELS}


def make(name: str, seed: int = 0) -> Pair:
    """Build the workload with this name."""
    kind, n, k = name.split("-")
    return KINDS[kind](int(float(n)), int(float(k)), np.random.default_rng(seed))
