"""The core's lookups and components, against dictionaries and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from clustermetrics import _core

IDS = st.sampled_from([st.integers(-5, 20), st.integers(-(2**63), 2**63 - 1)]).flatmap(st.lists)


def assert_locates(wanted, ids, threads):
    first = {}
    repeats = [place for place, x in enumerate(ids) if first.setdefault(x, place) != place]
    assert _core.first_repeat(np.array(ids, np.int64), threads) == min(repeats, default=None)
    found = _core.locate(np.array(wanted, np.int64), np.array(ids, np.int64), threads)
    assert found.tolist() == [first.get(x, -1) for x in wanted]


@given(IDS, IDS)
def test_positions(wanted, ids):
    assert_locates(wanted + ids[::2], ids, -2)


@pytest.mark.parametrize("step", [1, 2**40])
def test_many_positions(step):
    wanted, ids = np.random.default_rng(0).integers(-50_000, 50_000, size=(2, 70_000)) * step
    assert_locates(wanted.tolist(), ids.tolist(), -3)


@pytest.mark.parametrize("pairs", [0, 500, 5_000, 20_000])
def test_components(pairs):
    ends = np.random.default_rng(pairs).integers(10_000, size=(pairs, 2))
    graph = sparse.csr_matrix((np.ones(pairs), tuple(ends.T)), (10_000, 10_000))
    expected = sparse.csgraph.connected_components(graph, directed=False)[1]
    assert np.array_equal(_core.connected_components(ends, 10_000, 1), expected)


@pytest.mark.parametrize("ends", [[0, 3], [-1, 0], [0], [0.0, 1.0]])
def test_bad_pairs(ends):
    with pytest.raises(ValueError, match="pair"):
        _core.connected_components(np.array(ends), 3, 1)
