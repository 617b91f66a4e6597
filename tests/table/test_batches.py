"""Batches give the table of one call."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clustermetrics as cm
from bench import workloads
from clustermetrics import _core
from clustermetrics._table import accumulator
from tests.helpers import label_pairs

LABEL = st.sampled_from([-1, 0, 1, 2, 2**63, "a", "1", b"a", None])


@given(st.lists(label_pairs(LABEL, LABEL, 0, 6), min_size=1, max_size=8), st.randoms())
def test_batches_of_any_labels_in_any_order(batches, random):
    options = {"missing": "noise", "noise": -1, "ignore": "a"}
    batches = [([0, "a", 0, *true], [0, 0, -1, *pred]) for true, pred in batches]
    whole = cm.contingency(
        *([x for batch in batches for x in batch[side]] for side in (0, 1)), **options
    )
    random.shuffle(batches)
    counter = cm.Accumulator(**options)
    for batch in batches:
        counter.update(*batch)
        if random.random() < 0.3:
            counter = pickle.loads(pickle.dumps(counter))
    for table in (counter.table(), sum(cm.contingency(*batch, **options) for batch in batches)):
        assert table == whole
        assert table.scores("all") == whole.scores("all")


@pytest.mark.parametrize("name", ["zipf-5e4-3e3", "ids-5e4-1e3"])
def test_many_batches_through_a_reused_array(name, monkeypatch):
    monkeypatch.setattr(accumulator, "_BUFFER_POINTS", 4096)
    true, pred = workloads.make(name)
    counter, batch = cm.Accumulator(), np.empty((2, 10, 50), np.int64)
    for start in range(0, len(true), 500):
        batch[:] = np.reshape([true[start : start + 500], pred[start : start + 500]], batch.shape)
        counter.update(*batch)
    assert counter.table() == cm.contingency(true, pred)


def test_the_work_follows_the_batches_not_the_table(monkeypatch):
    sorted_cells, regroup = [], _core.regroup

    def counting(parts, threads):
        sorted_cells.append(sum(part[0].n_cells for part in parts))
        return regroup(parts, threads)

    monkeypatch.setattr(_core, "regroup", counting)
    counter = cm.Accumulator()
    for batch in np.arange(10_000).reshape(1000, 10):
        counter.update(batch, batch, sample_weight=np.ones(10))
    assert counter.table().nnz == 10_000
    assert sum(sorted_cells) < 10 * 10_000


@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        (np.array([-1, 5], "i1"), np.array([5, 255], "u1"), [-1, 5, 255]),
        (
            np.array([-1, 2**62 + 1]),
            np.array([2**62, 2**64 - 1], "u8"),
            [-1, 2**62, 2**62 + 1, 2**64 - 1],
        ),
        (np.array([-1, 2**62 + 1]), np.array([2**62, 7], "u8"), [-1, 7, 2**62, 2**62 + 1]),
        (np.array([1, 2**53 + 1]), np.array([1.0, 2.0**53]), [1, 2**53, 2**53 + 1]),
        (np.array(["a", "b"]), pd.Series(["b", "long"]), ["a", "b", "long"]),
        (np.array(["1", "a"]), np.array([b"a", b"b"]), [b"a", b"b", "1", "a"]),
    ],
)
def test_labels_join_across_types(first, second, labels):
    counter = cm.Accumulator()
    counter.update(first, [0, 0])
    counter.update(second, [0, 0])
    assert counter.table().true_labels.tolist() == labels


def test_times_join_across_units():
    days, nanoseconds = np.array(["2020-01-01"], "M8[D]"), np.array(["2020-01-01"], "M8[ns]")
    assert (cm.contingency(days, [0]) + cm.contingency(nanoseconds, [0])).shape == (1, 1)


def test_a_refused_or_interrupted_batch_changes_nothing(monkeypatch):
    monkeypatch.setattr(accumulator, "_BUFFER_POINTS", 4)
    counter = cm.Accumulator()
    for _ in range(2):
        counter.update([0, 1], [0, 1])
    for bad in (
        {"labels_pred": [0]},
        {"labels_pred": [0, None]},
        {"sample_weight": [2**63 - 3, 0]},
    ):
        with pytest.raises(ValueError, match="labels_pred|limit"):
            counter.update(**{"labels_true": [7, 7], "labels_pred": [7, 7]} | bad)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(accumulator, "push_table", interrupt)
        for batch in ([8, 8], ["a", "b"]):
            with pytest.raises(KeyboardInterrupt):
                counter.update(batch, batch)
    assert counter.table() == cm.contingency([0, 1, 0, 1], [0, 1, 0, 1])


def test_only_the_whole_must_have_points():
    counter = cm.Accumulator(ignore=0)
    assert counter.table().total == 0
    counter.update([0], [0])
    with pytest.raises(ValueError, match="No points are left"):
        counter.table()
    counter.update([1], [0])
    assert counter.table().coverage == 0.5


def test_updates_from_several_threads():
    true, pred = workloads.make("noisy-1e5-1e3")
    counter = cm.Accumulator()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(counter.update, np.split(true, 100), np.split(pred.astype(str), 100)))
    assert counter.table() == cm.contingency(true, pred.astype(str))


def test_exact_at_a_total_of_a_trillion():
    part = cm.contingency([0, 0, 1], [0, 1, 1], sample_weight=[6 * 10**10, 1, 4 * 10**10 - 1])
    table = sum([part] * 10)
    assert table.to_numpy().tolist() == [[6 * 10**11, 10], [0, 4 * 10**11 - 10]]
    assert table.scores("acc") == {"acc": (10**12 - 10) / 10**12}


def test_sums_that_are_refused():
    with pytest.raises(ValueError, match="one has noise=None and the other noise=-1"):
        cm.contingency([0], [0]) + cm.contingency([0], [0], noise=-1)
    with pytest.raises(ValueError, match="limit"):
        sum([cm.Contingency.from_counts([[2**62]])] * 2)
    with pytest.raises(TypeError):
        1 + cm.contingency([0], [0])
    with pytest.raises(TypeError, match="sample_weight"):
        cm.Accumulator(sample_weight=[1])


def test_whole_and_fractional_tables_add():
    table = cm.Contingency.from_counts([[1, 2]]) + cm.Contingency.from_counts([[0.5, 0]])
    assert table.to_numpy().tolist() == [[1.5, 2]]


def test_memmaps(tmp_path):
    true, pred = workloads.make("noisy-1e5-1e3")
    np.save(tmp_path / "labels.npy", np.stack([true, pred]).astype(np.int16))
    mapped = np.load(tmp_path / "labels.npy", mmap_mode="r")
    assert cm.evaluate(*mapped, "all") == cm.evaluate(true, pred, "all")


def test_the_group_by_recipe():
    import duckdb  # here, since it has no wheel for free-threaded Python

    true, pred = workloads.make("zipf-1e5-1e3")
    points = pd.DataFrame({"t": true, "p": pd.array(pred, "Int64")})
    points.loc[::7, "p"] = pd.NA
    with duckdb.connect() as database:
        database.register("points", points)
        cells = database.sql("SELECT t, p, count(*) AS n FROM points GROUP BY t, p").fetchnumpy()
    grouped = cm.evaluate(cells["t"], cells["p"], "all", sample_weight=cells["n"], missing="noise")
    assert grouped == cm.evaluate(points["t"], points["p"], "all", missing="noise")


@pytest.mark.parametrize("order", [1, -1])
def test_a_batch_that_could_never_be_added_is_refused(order):
    first, second = [([0, -1], None), ([0, 1], [0.5, 0.5])][::order]
    counter = cm.Accumulator(noise=-1)
    for _ in range(20):
        counter.update([0, 1], first[0], sample_weight=first[1])
    with pytest.raises(ValueError, match="fractional"):
        counter.update([0, 1], second[0], sample_weight=second[1])
    assert counter.table().total == 20 * sum(first[1] or [2])


def test_accumulators_add():
    true, pred = workloads.make("noisy-3e3-50")
    counters = [cm.Accumulator(noise=0) for _ in range(4)]
    for counter, *batch in zip(counters, np.split(true, 3), np.split(pred, 3), strict=False):
        counter.update(*batch)
    whole = cm.contingency(true, pred, noise=0)
    total = sum(pickle.loads(pickle.dumps(counters[::-1])))
    assert total.table() == sum(counters).table() == whole
    total.update([0], [1])
    assert [counter.table().total for counter in (*counters, total)] == [1000] * 3 + [0, 3001]
    first = counters[0]
    first += first
    assert counters[0].table().total == 2000
    with pytest.raises(ValueError, match="one has noise=None and the other noise=0"):
        cm.Accumulator() + first
    with pytest.raises(TypeError):
        first + whole
