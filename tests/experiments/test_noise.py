import numpy as np
import pytest
from scipy import sparse

from clustermetrics.experiments import add_noise

KINDS = ["gaussian", "shuffle", lambda rows, rng: -rows]


def views_of(n):
    rng = np.random.default_rng(0)
    return [rng.random((n, 3)) + 1, np.arange(1, 2 * n + 1).reshape(n, 2)]


def changed(before, after):
    return np.flatnonzero((before != after).any(axis=1)).tolist()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("n", "rate", "count"),
    [(100, 0, 0), (100, 0.07, 7), (90, 0.35, 32), (10, 0.1, 1), (5, 0.5, 3), (7, 1, 7)],
)
def test_exactly_that_share_changes_in_every_view(kind, n, rate, count):
    views = views_of(n)
    noisy = add_noise(views, rate, kind=kind, seed=1)
    first, second = map(changed, views, noisy)
    assert len(first) == count
    assert first == second
    assert all(map(np.array_equal, views, views_of(n)))
    assert not any(map(np.shares_memory, views, noisy))


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_decides(kind):
    first, again, other = (add_noise(views_of(50), 0.5, kind=kind, seed=x)[0] for x in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_gaussian_noise_has_the_spread_of_each_feature():
    view = np.random.default_rng(0).normal(5, [1, 100, 0], (20_000, 3))
    added = add_noise(view, 1, seed=1) - view
    assert added.std(axis=0) == pytest.approx([1, 100, 0], rel=0.03)
    assert added[:, 0].mean() == pytest.approx(0, abs=0.03)


def test_shuffling_keeps_the_rows_and_differs_between_views():
    view = np.arange(60).reshape(30, 2)
    first, second = add_noise([view, view], 0.5, kind="shuffle", seed=0)
    assert sorted(first.tolist()) == view.tolist()
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix])
def test_sparse_views_get_the_noise_of_dense_ones(kind, form):
    view = views_of(20)[0]
    noisy = add_noise(form(view), 0.3, kind=kind, seed=0)
    assert noisy.toarray() == pytest.approx(add_noise(view, 0.3, kind=kind, seed=0))


def test_named_and_clean_views():
    views = dict(zip("ab", views_of(10), strict=True))
    noisy = add_noise(views, 0.5, clean_views=["b"], seed=0)
    assert [len(changed(views[name], noisy[name])) for name in "ab"] == [5, 0]


@pytest.mark.parametrize(
    ("views", "arguments", "message"),
    [
        (views_of(4), {"rate": 30}, "0.3 for 30%"),
        (views_of(4), {"kind": "salt"}, "kind must be"),
        (views_of(4), {"kind": lambda rows, rng: rows.T[:1]}, "returned"),
        (views_of(4), {"clean_views": [2]}, "clean_views"),
        ([np.ones((4, 2)), np.ones((2, 4))], {}, "one row for every sample"),
        ([np.array([["a"], ["b"]])], {}, "numbers"),
    ],
)
def test_errors(views, arguments, message):
    with pytest.raises(ValueError, match=message):
        add_noise(views, **{"rate": 0.5} | arguments)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_constant_view_gets_unit_noise(form):
    noisy = add_noise(form(np.full((6000, 2), 0.1)), 1, seed=0)
    assert sparse.csr_array(noisy).toarray().std() == pytest.approx(1, rel=0.05)
