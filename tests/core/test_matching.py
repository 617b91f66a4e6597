"""The matching is the optimum: by brute force, by SciPy, and by its own dual prices."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import clustermetrics as cm
from bench import hostile, workloads
from bench.duality import proven_total
from clustermetrics import _core
from tests import reference

SOLVING = ["automatic", "paths", "bidding", "scaling", "two_ended"]
COUNTS = [
    st.just(1),
    st.integers(1, 3),
    st.integers(1, 1000),
    st.integers(10**15, 10**15 + 3),
    st.integers(1, 2**57),
]


def tables(counts):
    cell = st.tuples(st.integers(0, 6), st.integers(0, 6))
    return st.dictionaries(cell, counts, min_size=1, max_size=30)


def core_of(cells):
    rows, columns = np.array(list(cells)).T
    return _core.count(rows, columns, np.array(list(cells.values())), 1)


def assert_optimal(core, result):
    assert proven_total(core, result) == _core.match(core, 1)[0]


@pytest.mark.parametrize("solving", SOLVING)
@pytest.mark.parametrize("price_bits", [32, 64, 128])
@given(cells=st.sampled_from(COUNTS).flatmap(tables))
def test_against_brute_force(solving, price_bits, cells):
    core = core_of(cells)
    result = _core.match_forced(core, 1, solving, price_bits)
    assert result["total"] == reference.best_matching(cells)
    assert_optimal(core, result)


@pytest.mark.parametrize("solving", SOLVING)
@given(cells=tables(st.floats(1e-9, 1e3) | st.sampled_from([0.1, 0.2, 0.3])))
def test_real_weights_against_brute_force(solving, cells):
    core = core_of(cells)
    exact = {cell: Fraction(count) for cell, count in cells.items()}
    total = _core.match_forced(core, 1, solving, 32)["total"]
    assert total == pytest.approx(float(reference.best_matching(exact)), rel=3e-16)
    sums, _ = reference.margins(exact)
    shares = reference.best_matching({cell: n / sums[cell[0]] for cell, n in exact.items()})
    assert _core.match_ratios(core, 1, "recall", False, solving).ratio_sum == pytest.approx(
        float(shares), rel=1e-15
    )


@pytest.mark.parametrize("solving", SOLVING)
@pytest.mark.parametrize("seed", range(40))
def test_against_scipy(solving, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(20, 200, size=2)
    dense = rng.integers(1, rng.choice([2, 4, 50, 10**6]), shape) + rng.choice([0, 10**7])
    dense *= rng.random(shape) < rng.choice([0.01, 0.03, 0.1, 1])
    dense[np.diag_indices(min(shape))] *= rng.choice([1, 30], min(shape))
    rows, columns = np.nonzero(dense)
    core = _core.count(rows, columns, dense[rows, columns], 1)
    result = _core.match_forced(core, 1, solving, 32)
    assert result["total"] == dense[linear_sum_assignment(dense, maximize=True)].sum()
    assert_optimal(core, result)
    shares = dense / np.maximum(1, dense.sum(axis=1, keepdims=True))
    best = shares[linear_sum_assignment(shares, maximize=True)].sum()
    assert _core.match_ratios(core, 1, "recall", False, solving).ratio_sum == pytest.approx(
        best, rel=1e-13
    )


def scans(core, visits):
    return visits / (core.n_cells + core.n_rows + core.n_columns)


@pytest.mark.parametrize(
    "name",
    [
        "zipf-1e6-1e5",
        "indep-1e6-1e5",
        "indep-272e3-1e5",
        "indep-1e6-1e3",
        "zipfindep-1e6-1e5",
        "chain-1e6-1e5",
        "grid-1e6-62500",
        "band-4e5-1e5",
        "ring-2e5-1e5",
        "ladder-3e5-1e5",
        "torus-4e5-1e5",
        "lattice-1e6-3e4",
        "cubes-5e5-1e5",
        "triangle-5e5-1e3",
        "wedge-1e6-1e5",
        "hubs-1e6-1e5",
        "scarce-5e5-1e5",
        "ranked-1e6-2e4",
    ],
)
def test_hard_tables_take_few_scans(name):
    core = _core.count(*workloads.make(name), None, 0)
    result = _core.match_forced(core, 1, "automatic", 32)
    assert_optimal(core, result)
    assert scans(core, result["visits"]) < 50
    threaded = _core.match_forced(core, -3, "automatic", 32)
    assert np.array_equal(threaded["columns"], result["columns"])


@pytest.mark.parametrize("war", hostile.WARS)
def test_price_wars_end(war):
    core = _core.count(*war(10_000, np.random.default_rng(0)), 0)
    result = _core.match_forced(core, 1, "automatic", 32)
    assert_optimal(core, result)
    assert scans(core, result["visits"]) < 600


@pytest.mark.parametrize(
    ("solving", "counter"),
    [
        ("paths", "paths"),
        ("bidding", "price_updates"),
        ("scaling", "scaling_phases"),
        ("two_ended", "two_ended"),
    ],
)
def test_forcing_reaches_the_strategy(solving, counter):
    core = _core.count(*workloads.make("indep-3e3-1e3"), None, 0)
    assert _core.match_forced(core, 1, solving, 32)[counter] > 0


@pytest.mark.parametrize("side", [0, 1])
def test_weights_of_one_side_are_searched_from_both_ends(side):
    pair = workloads.make("skew-1e5-1e4")
    weights = 10**7 // np.bincount(pair[side])[pair[side]]
    core = _core.count(*pair, weights, 0)
    result = _core.match_forced(core, 1, "automatic", 32)
    assert result["two_ended"]
    assert_optimal(core, result)


@pytest.mark.parametrize(("name", "limit"), [("wedge-2e5-2e4", 46), ("scarce-6e4-2e4", 5.3)])
def test_tables_that_do_not_suit_both_ends_take_few_scans(name, limit):
    core = _core.count(*workloads.make(name), None, 0)
    assert scans(core, _core.match_ratios(core, 0, "recall", False).visits) < limit


def test_good_clusterings_hardly_reach_the_solver():
    for name, limit in (("noisy-1e5-1e3", 0), ("zipf-1e5-1e4", 0.5)):
        core = _core.count(*workloads.make(name), None, 0)
        assert scans(core, _core.match_forced(core, 1, "automatic", 32)["visits"]) <= limit


def test_one_contested_column_in_any_row():
    rows = np.arange(100)
    for row in rows[1:]:
        core = _core.count(rows, np.where(rows == row, 0, rows), None, 1)
        assert _core.match(core, 1)[0] == 99


RATIOS = {
    "recall": lambda n, a, b: n / a,
    "precision": lambda n, a, b: n / b,
    "f1": lambda n, a, b: 2 * n / (a + b),
    "iou": lambda n, a, b: n / (a + b - n),
    "of_larger": lambda n, a, b: n / np.maximum(a, b),
}


@pytest.mark.parametrize("solving", SOLVING)
@pytest.mark.parametrize("ratio", RATIOS)
@given(cells=st.sampled_from([*COUNTS, st.sampled_from([0.25, 0.5, 1.5])]).flatmap(tables))
def test_ratios_and_ties_against_brute_force(solving, ratio, cells):
    core, exact = core_of(cells), {cell: Fraction(count) for cell, count in cells.items()}
    rows, columns = reference.margins(exact)
    ratios = {(i, j): RATIOS[ratio](n, rows[i], columns[j]) for (i, j), n in exact.items()}
    found = _core.match_ratios(core, 1, ratio, False, solving)
    assert found.ratio_sum == pytest.approx(float(reference.best_matching(ratios)), rel=3e-16)

    total = reference.best_matching(exact)
    both = reference.best_matching({cell: 100 * n + ratios[cell] for cell, n in exact.items()})
    found = _core.match_ratios(core, 1, ratio, True, solving)
    assert found.counts.sum() == total
    assert found.ratio_sum == pytest.approx(float(both - 100 * total), rel=1e-15)


@pytest.mark.parametrize("name", ["skew-25e3-1e3", "indep-25e3-1e3", "lognormal-1e4-15e2"])
def test_ratios_on_larger_tables_against_scipy(name):
    ways = ("automatic", "scaling")
    true, pred = workloads.make(name)
    core, dense = _core.count(true, pred, None, 0), cm.contingency(true, pred).to_numpy()
    for ratio, first in [("recall", False), ("f1", False), ("iou", True)]:
        ratios = RATIOS[ratio](dense, dense.sum(1, keepdims=True), dense.sum(0))
        best = linear_sum_assignment(ratios + 4096 * first * dense, maximize=True)
        for solving in ways:
            found = _core.match_ratios(core, 0, ratio, first, solving)
            assert found.ratio_sum == pytest.approx(ratios[best].sum(), rel=1e-11)
    shares = dense / dense.sum(1, keepdims=True)
    real = _core.count(true, pred, 1 / np.bincount(true)[true], 0)
    best = shares[linear_sum_assignment(shares, maximize=True)].sum()
    for solving in ways:
        assert _core.match_forced(real, 0, solving, 32)["total"] == pytest.approx(best, rel=1e-14)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "name", ["skew-2e5-2e4", "lognormal-2e5-2e4", "indep-2e5-2e4", "wedge-2e5-2e4"]
)
def test_weights_that_depend_on_the_sizes_take_few_scans(name, seed):
    core = _core.count(*workloads.make(name, seed), None, 0)
    limits = [
        ("recall", False, 80),
        ("precision", True, 80),
        ("f1", False, 150),
        ("iou", True, 180),
    ]
    for ratio, first, limit in limits:
        assert scans(core, _core.match_ratios(core, 0, ratio, first).visits) < limit


def test_a_large_table_keeps_cells_far_below_its_largest():
    tiny = 2.0**-70
    small = np.random.default_rng(0).integers(1, 1000, (200, 200))
    counts = np.zeros((202, 202))
    counts[:200, :200], counts[200:, 200:] = small * tiny, [[1, 0.9], [0.9, 0.7]]
    match = cm.Contingency.from_counts(counts).match()
    best = small[linear_sum_assignment(small, maximize=True)].sum()
    assert match.counts[match.true_labels < 200].sum() == best * tiny
