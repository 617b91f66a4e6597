"""Every counting strategy, thread count and vector width builds the same table."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clustermetrics as cm
from bench import workloads
from clustermetrics import _core
from tests import reference
from tests.helpers import label_pairs, rows_of

STRATEGIES = list(
    itertools.product(
        ["automatic", "dense", "cached", "sorted", "placed"], ["automatic", "dictionary"]
    )
)
DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
EAGER_THREADS = -3


def listed(core, true_dtype="i8", pred_dtype="i8"):
    true = core.row_labels.astype(true_dtype)[rows_of(core)].tolist()
    pred = core.column_labels.astype(pred_dtype)[core.columns].tolist()
    return list(zip(zip(true, pred, strict=True), core.counts.tolist(), strict=True))


def assert_counts(core, true, pred, weights=None):
    true_labels, rows = np.unique(true, return_inverse=True)
    pred_labels, columns = np.unique(pred, return_inverse=True)
    keys, cells = np.unique(rows.astype(np.int64) * len(pred_labels) + columns, return_inverse=True)
    assert np.array_equal(core.row_labels.astype(true.dtype), true_labels)
    assert np.array_equal(core.column_labels.astype(pred.dtype), pred_labels)
    assert np.array_equal(rows_of(core) * len(pred_labels) + core.columns, keys)
    assert np.array_equal(core.counts, np.bincount(cells, weights))
    assert np.array_equal(core.row_sums, np.bincount(rows, weights))
    assert np.array_equal(core.column_sums, np.bincount(columns, weights))


def edge_values(dtype):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return st.one_of(
        st.integers(0, 5),
        st.integers(low, low + 2),
        st.integers(high - 2, high),
        st.integers(low, high),
    )


@pytest.mark.parametrize(("counting", "coding"), STRATEGIES)
@given(data=st.data(), threads=st.sampled_from([1, EAGER_THREADS]))
def test_any_values_of_any_width(counting, coding, data, threads):
    dtypes = data.draw(st.tuples(st.sampled_from(DTYPES), st.sampled_from(DTYPES)))
    values = [data.draw(st.sampled_from([st.integers(0, 9), edge_values(d)])) for d in dtypes]
    true, pred = data.draw(label_pairs(*values, min_size=0, max_size=150))
    arrays = np.array(true, dtypes[0]), np.array(pred, dtypes[1])
    core = _core.count_forced(*arrays, None, threads, counting, coding)
    assert listed(core, *dtypes) == sorted(reference.table_of(true, pred).items())
    assert core.total == len(true)


@pytest.mark.parametrize(("counting", "coding"), STRATEGIES)
@given(data=st.data(), pair=label_pairs(max_size=150))
def test_weights_are_summed_and_rounded_once(counting, coding, data, pair):
    weight = data.draw(
        st.sampled_from([st.integers(0, 2**55), st.floats(1e-3, 1e3) | st.just(0.0)])
    )
    weights = data.draw(st.lists(weight, min_size=len(pair[0]), max_size=len(pair[0])))
    core = _core.count_forced(*map(np.array, (*pair, weights)), EAGER_THREADS, counting, coding)
    exact = sorted(reference.table_of(*pair, weights).items())
    assert listed(core) == [(cell, type(core.total)(count)) for cell, count in exact]


@pytest.mark.parametrize(
    "name",
    [
        "noisy-1e5-7",
        "noisy-1e5-300",
        "noisy-1e5-1e4",
        "zipf-1e5-1e4",
        "zipfindep-1e5-1e5",
        "grid-1e5-30",
        "grid-1e5-1e4",
        "ids-1e5-5",
        "ids-1e5-1e4",
        "giant-1e5-1e3",
        "singletons-1e5-3",
        "lopsided-1e5-1e4",
        "highbits-1e5-1e3",
    ],
)
@pytest.mark.parametrize("is_sorted", [False, True])
def test_workloads(name, is_sorted):
    true, pred = workloads.make(name)
    if is_sorted:
        order = np.argsort(true, kind="stable")
        true, pred = true[order], pred[order]
    first = _core.count(true, pred, None, 1)
    assert_counts(first, true, pred)
    for (counting, coding), threads in zip(STRATEGIES, itertools.cycle([2, -5, 1])):
        core = _core.count_forced(true, pred, None, threads, counting, coding)
        for part in ("row_labels", "column_labels", "row_start", "columns", "counts"):
            assert np.array_equal(getattr(core, part), getattr(first, part))


@pytest.mark.parametrize("level", ["baseline", "avx2"])
def test_older_processors(level):
    _core.limit_vectors(level)
    try:
        for name in ("giant-1e5-10", "noisy-1e5-5e3", "ids-1e5-1e3"):
            true, pred = workloads.make(name)
            assert_counts(_core.count(true, pred, None, 2), true, pred)
    finally:
        _core.limit_vectors("avx512")


@pytest.mark.parametrize("outlier", [-1000, 13, 2**31, -(2**63), 2**63 - 1])
@pytest.mark.parametrize("spacing", [1, 10**6])
def test_a_label_that_the_sample_misses(outlier, spacing):
    true, pred = workloads.make("noisy-2e5-10")
    true, pred = true * spacing, pred * spacing
    true[77_777] = pred[123_457] = outlier
    assert_counts(_core.count(true, pred, None, 2), true, pred)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_stream_that_is_folded_several_times(weighted):
    true, pred = workloads.make("zipfindep-4e6-3e3")
    weights = true % 3 + 1 if weighted else None
    core = _core.count_forced(true, pred, weights, 2, "sorted", "automatic")
    dense = np.bincount(true * 3000 + pred, weights)
    assert np.array_equal(core.counts, dense[dense > 0])
    keys = core.row_labels[rows_of(core)] * 3000 + core.column_labels[core.columns]
    assert np.array_equal(keys, np.flatnonzero(dense))


def test_keys_too_wide_to_pack():
    rng = np.random.default_rng(0)
    labels = rng.integers(2**27 - 2**23, size=(2, 50_000))
    true, pred = np.tile(labels, 90)
    assert_counts(_core.count(true, pred, None, 2), *labels, np.full(50_000, 90))


def test_any_non_zero_byte_is_true():
    flags = np.array([0, 1, 2, 255], np.uint8).view(bool)
    assert listed(_core.count(flags, flags, None, 1)) == [((0, 0), 1), ((1, 1), 3)]


@pytest.mark.process
def test_one_cell_past_32_bits():
    labels = np.broadcast_to(np.zeros(2**16, np.uint8), (2**16 + 1, 2**16))
    assert _core.count(labels, labels, None, 0).counts.tolist() == [2**32 + 2**16]


def test_a_table_cannot_be_changed_or_forged():
    core = _core.count(np.arange(3), np.arange(3), None, 0)
    with pytest.raises(ValueError, match="WRITEABLE"):
        core.columns.setflags(write=True)
    with pytest.raises(TypeError):
        _core.Table()
    with pytest.raises(TypeError):
        _core.Table.__new__(_core.Table)


@pytest.mark.parametrize("side", [0, 1])
def test_one_label_at_each_distance_from_a_guessed_range(side):
    pair = np.tile(np.arange(10), (2, 10_000))
    for stray in (*range(-6, 0), *range(10, 16)):
        pair[side, 54_321] = stray
        core = _core.count(*pair, None, 1)
        labels = (core.row_labels, core.column_labels)[side]
        assert (labels.tolist(), core.n_cells) == (sorted([*range(10), stray]), 11)


@pytest.mark.parametrize("threads", [1, 3])
def test_counters_of_one_byte_carry(threads):
    """Thousands of carries, in runs, scattered, and from a cell that fills whole blocks."""
    rng = np.random.default_rng(0)
    true = np.r_[rng.integers(300, size=3_000_000), np.full(5000, 7), np.arange(5000) // 300]
    pred = np.where(rng.random(len(true)) < 0.001, rng.integers(300, size=len(true)), true)
    assert_counts(_core.count(true, pred, None, threads), true, pred)


@pytest.mark.parametrize("strays", [1, 2, 5, 700])
def test_few_labels_and_far_strays(strays):
    true, pred = workloads.make("noisy-3e5-50")
    rng = np.random.default_rng(0)
    true[rng.integers(len(true), size=strays)] = rng.integers(-(2**62), 2**62, size=strays)
    assert_counts(_core.count(true, pred * 10**9, None, 2), true, pred * 10**9)


@pytest.mark.parametrize("shape", [(3, 700), (257, 256), (2, 5, 513), (40, 1, 3)])
def test_one_image_in_each_memory_order(shape):
    true, pred, weights = np.random.default_rng(0).integers(1, 9, size=(3, *shape))
    core = _core.count(true, np.asfortranarray(pred), weights, EAGER_THREADS)
    assert_counts(core, true.ravel(), pred.ravel(), weights.ravel())
    assert cm.contingency(np.asfortranarray(true), pred) == cm.contingency(
        true.ravel(), pred.ravel()
    )


@pytest.mark.parametrize("dtype", [*DTYPES, ">i4"])
@given(data=st.data())
def test_integers_under_a_mask(dtype, data):
    low = data.draw(edge_values(dtype))
    span = data.draw(st.sampled_from([3, 127, 128, 2**15, 2**31 - 1, 2**31]))
    high = min(low + span, int(np.iinfo(dtype).max))
    labels = data.draw(st.lists(st.sampled_from([low, high, None]), min_size=1).filter(any))
    masked = np.ma.masked_array(
        np.array([low if x is None else x for x in labels], dtype), [x is None for x in labels]
    )
    table = cm.contingency(masked, np.arange(len(labels)), missing="drop")
    assert table.to_pandas().sort_values("pred")["true"].tolist() == [
        x for x in labels if x is not None
    ]
