"""Tables built to defeat an assignment solver.

`LABELS` make N points in about K clusters a side. `WARS` make cells with counts near 1e11, which
no list of labels could reach. Labels are shuffled, so that their order gives no hint.
"""

from __future__ import annotations

import numpy as np

Pair = tuple[np.ndarray, np.ndarray]
Cells = tuple[np.ndarray, np.ndarray, np.ndarray]


def _shuffled(true: np.ndarray, pred: np.ndarray, rng: np.random.Generator) -> Pair:
    return rng.permutation(true.max() + 1)[true], rng.permutation(pred.max() + 1)[pred]


def _evenly(rows: np.ndarray, columns: np.ndarray, n: int, rng: np.random.Generator) -> Pair:
    """The same count in every cell, so that all of them tie."""
    cells = rng.permutation(len(rows) * max(1, n // len(rows))) % len(rows)
    return _shuffled(rows[cells], columns[cells], rng)


def _lattice_cells(k: int, dimensions: int) -> Pair:
    """Each tile of a lattice meets the 2**dimensions tiles of a shifted one."""
    side = round(k ** (1 / dimensions))
    corners = np.indices((2,) * dimensions).reshape(dimensions, 1, -1)
    tiles = np.indices((side,) * dimensions).reshape(dimensions, -1, 1)
    columns = np.ravel_multi_index(tuple((tiles + corners) % side), (side,) * dimensions)
    return np.repeat(np.arange(side**dimensions), 2**dimensions), columns.ravel()


def band(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Each class is spread over the next eight clusters of a line."""
    true = rng.integers(k, size=n)
    return _shuffled(true, true + rng.integers(8, size=n), rng)


def ring(n: int, k: int, rng: np.random.Generator) -> Pair:
    """One cycle of equal cells: every augmenting path can be as long as the table."""
    rows = np.repeat(np.arange(k), 2)
    return _evenly(rows, (rows + np.tile([0, 1], k)) % k, n, rng)


def ladder(n: int, k: int, rng: np.random.Generator) -> Pair:
    """A closed band of three equal cells a row."""
    rows = np.repeat(np.arange(k), 3)
    return _evenly(rows, (rows + np.tile([0, 1, 2], k)) % k, n, rng)


def torus(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Two square tilings of a torus with equal overlaps, and no border to absorb a mistake."""
    return _evenly(*_lattice_cells(k, 2), n, rng)


def lattice(n: int, k: int, rng: np.random.Generator) -> Pair:
    """`torus` with random points, so that the overlaps nearly tie."""
    rows, columns = _lattice_cells(k, 2)
    cells = rng.integers(len(rows), size=n)
    return _shuffled(rows[cells], columns[cells], rng)


def cubes(n: int, k: int, rng: np.random.Generator) -> Pair:
    """`lattice` in three dimensions."""
    rows, columns = _lattice_cells(k, 3)
    cells = rng.integers(len(rows), size=n)
    return _shuffled(rows[cells], columns[cells], rng)


def triangle(n: int, k: int, rng: np.random.Generator) -> Pair:
    """A full triangle of equal cells, with just one full matching."""
    return _evenly(*np.triu_indices(k), n, rng)


def wedge(n: int, k: int, rng: np.random.Generator) -> Pair:
    """A sparse random triangle: early rows have many choices and late rows few."""
    true = rng.integers(k, size=n)
    return _shuffled(true, rng.integers(true, k), rng)


def hubs(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Independent labels, where thirty classes and thirty clusters meet nearly all the others."""
    true, pred = rng.integers(k, size=(2, n))
    side = rng.random(n)
    return _shuffled(
        np.where(side < 0.35, true % 30, true), np.where(side > 0.65, pred % 30, pred), rng
    )


def scarce(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Independent labels with a tenth fewer clusters than classes, so many rows must lose."""
    return rng.integers(k, size=n), rng.integers(k - k // 10, size=n)


def ranked(n: int, k: int, rng: np.random.Generator) -> Pair:
    """Each class has three equal cells, and the classes differ in size."""
    rows, columns = np.repeat(np.arange(k), 3), rng.integers(k, size=3 * k)
    counts = rng.integers(1, max(2, round(2 * n / len(rows))), size=k)[rows]
    cells = rng.permutation(np.repeat(np.arange(len(rows)), counts))
    return rows[cells], columns[cells]


LABELS = (band, ring, ladder, torus, lattice, cubes, triangle, wedge, hubs, scarce, ranked)

_HUGE = 10**11


def _random_cells(k: int, rng: np.random.Generator) -> Pair:
    keys = np.unique(rng.integers(k * k, size=5 * k))
    return keys // k, keys % k


def war_near_ties(k: int, rng: np.random.Generator) -> Cells:
    """Random cells whose huge counts differ in the last digits."""
    rows, columns = _random_cells(k, rng)
    return rows, columns, _HUGE + rng.integers(1000, size=len(rows))


def war_ranked(k: int, rng: np.random.Generator) -> Cells:
    """Random cells that tie within a row, with every row at its own level."""
    rows, columns = _random_cells(k, rng)
    return rows, columns, rng.integers(1, _HUGE, size=k)[rows]


def war_sums(k: int, rng: np.random.Generator) -> Cells:
    """A level for each row plus one for each column: all full matchings nearly tie."""
    rows, columns = _random_cells(k, rng)
    levels = rng.integers(1, _HUGE, size=(2, k))
    return rows, columns, levels[0][rows] + levels[1][columns] + rng.integers(3, size=len(rows))


def war_lattice(k: int, rng: np.random.Generator) -> Cells:
    """`torus` with huge counts that nearly tie."""
    rows, columns = _shuffled(*_lattice_cells(k, 2), rng)
    return rows, columns, _HUGE + rng.integers(10**6, size=len(rows))


def war_products(k: int, rng: np.random.Generator) -> Cells:
    """Machol and Wien's dense table of products, with about 5 K cells."""
    rows, columns = np.indices((round((5 * k) ** 0.5),) * 2).reshape(2, -1)
    return (*_shuffled(rows, columns, rng), (rows + 1) * (columns + 1) * 1000)


WARS = (war_near_ties, war_ranked, war_sums, war_lattice, war_products)
