"""Dask on a real cluster of worker processes, on loopback."""

import os
import signal
import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import h5py
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import clustermetrics as cm
from bench import workloads

pytestmark = pytest.mark.process
TRUE, PRED = workloads.make("zipf-6e4-2e3")


@pytest.fixture(scope="module", autouse=True)
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Even with no dashboard the scheduler serves HTTP, by default on a port that may be taken.
    any_port = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, processes=True, scheduler_kwargs=any_port, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def parquet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("points")
    frame = pd.DataFrame({"id": range(len(TRUE)), "true": TRUE, "pred": PRED, "x": TRUE / 7})
    dd.from_pandas(frame, npartitions=8).to_parquet(folder)
    return folder


def test_arrays_with_unequal_chunks():
    options = {"noise": int(PRED[0]), "ignore": int(TRUE[1])}
    weights = TRUE % 3
    table = cm.contingency(
        da.from_array(TRUE, 3100), da.from_array(PRED, 7000), sample_weight=weights, **options
    )
    whole = cm.contingency(TRUE, PRED, sample_weight=weights, **options)
    assert table == whole
    assert table.scores("all") == whole.scores("all")


def test_volumes_unknown_chunks_and_labels_in_memory():
    expected = cm.evaluate(TRUE, PRED)
    true, pred = TRUE.reshape(20, 30, 100), PRED.reshape(20, 30, 100)
    assert (
        cm.evaluate(da.from_array(true, (7, 30, 50)), da.from_array(pred, (20, 9, 100))) == expected
    )
    lazy = da.from_array(TRUE, 20_000)
    assert cm.evaluate(lazy[lazy >= 0], list(map(str, PRED))) == expected
    counter = cm.Accumulator()
    counter.update(lazy, PRED[:, None])
    assert counter.table().scores() == expected


def test_series_from_parquet(tmp_path):
    frame = pd.DataFrame({"true": TRUE.astype(str), "pred": pd.array(PRED, "Int64"), "w": TRUE % 3})
    frame.loc[::11, "pred"] = pd.NA
    frame["padding"] = frame["true"] * 20
    dd.from_pandas(frame, npartitions=12).to_parquet(tmp_path, write_index=False)
    lazy = dd.read_parquet(tmp_path)
    for name in ("true", "padding"):
        table = cm.contingency(lazy[name], lazy["pred"], sample_weight=lazy["w"], missing="noise")
        assert table == cm.contingency(
            frame[name], frame["pred"], sample_weight=frame["w"], missing="noise"
        )
    kept = lazy[lazy["w"] > 0].dropna()
    assert cm.contingency(kept["true"], kept["pred"]).total == len(frame[frame["w"] > 0].dropna())


def test_series_that_can_be_lined_up():
    true, pred = dd.from_pandas(pd.Series(TRUE), 3), dd.from_pandas(pd.Series(PRED), 5)
    for other in (pred, da.from_array(PRED, 9999), PRED):
        assert cm.evaluate(true, other) == cm.evaluate(TRUE, PRED)


def test_series_that_cannot_be_lined_up():
    true, pred = dd.from_pandas(pd.Series(TRUE), 3).clear_divisions(), pd.Series(PRED)
    for other in (
        dd.from_pandas(pred, 4),
        dd.from_pandas(pred[:-9], 3),
        dd.from_pandas(pred[::-1], 3, sort=False),
    ):
        with pytest.raises(ValueError, match="cannot be lined up"):
            cm.evaluate(true, other)


def test_errors_come_back_from_the_workers():
    holed = da.from_array(np.array([0, 1, np.nan, 2]), 2)
    with pytest.raises(ValueError, match="In chunk 1: labels_pred has 1 missing value"):
        cm.evaluate(da.zeros(4, chunks=2), holed)
    with pytest.raises(ValueError, match="No points are left"):
        cm.evaluate(da.zeros(4, chunks=2), da.zeros(4), ignore=0)
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        cm.evaluate(holed, da.zeros(5))


def test_a_worker_is_killed_mid_run(tmp_path):
    marker = tmp_path / "killed"

    def die_once(block, block_id=None):
        if block_id == (11,) and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    true = da.from_array(TRUE, 3000).map_blocks(die_once, meta=TRUE[:0])
    assert cm.contingency(true, da.from_array(PRED, 3000)) == cm.contingency(TRUE, PRED)
    assert marker.exists()


def merged(frame):
    other = dd.from_pandas(frame.compute().sample(frac=1, random_state=0, ignore_index=True), 8)
    return frame[["id", "true"]].merge(other[["id", "pred"]], on="id")


@pytest.mark.parametrize(
    "settings", [{"scheduler": "threads", "dataframe.shuffle.method": "disk"}, {}]
)
@pytest.mark.parametrize(
    "plan",
    [
        merged,
        lambda frame: frame.shuffle("id").reset_index(drop=True),
        lambda frame: frame.repartition(partition_size="100kB"),
        lambda frame: frame.groupby(["true", "pred"]).size().rename("n").reset_index(),
    ],
    ids=["merge", "shuffle", "repartition", "group"],
)
def test_columns_of_one_plan_stay_together(parquet, plan, settings):
    with dask.config.set(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Running on a single-machine scheduler")
        lazy = plan(dd.read_parquet(parquet))
        table = cm.contingency(lazy["true"], lazy["pred"], sample_weight=getattr(lazy, "n", None))
    assert table == cm.contingency(TRUE, PRED)


def test_a_parquet_column_beside_other_sources(parquet):
    true = dd.read_parquet(parquet)["true"]
    for pred in (PRED, da.from_array(PRED, 9999), dd.from_pandas(pd.Series(PRED), 8)):
        assert cm.contingency(true, pred) == cm.contingency(TRUE, PRED)
    with pytest.raises(ValueError, match="by position"):
        cm.contingency(true, pd.Series(PRED)[::-1])


@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"])
def test_arrays_from_separate_shuffles_are_refused(parquet, method):
    with dask.config.set({"dataframe.shuffle.method": method}):
        lazy = merged(dd.read_parquet(parquet))
        for pair in (
            (lazy["true"].values, lazy["pred"].values),
            (lazy["true"].to_dask_array(lengths=True), PRED),
            (lazy["true"], lazy["pred"].values),
            (TRUE, lazy["pred"]),
        ):
            with pytest.raises(ValueError, match="same Dask shuffle.*Pass Series"):
                cm.evaluate(*pair)
        both = lazy[["true", "pred"]].to_dask_array(lengths=True)
        assert cm.contingency(both[:, 0], both[:, 1]) == cm.contingency(TRUE, PRED)


def test_an_index(parquet):
    # Without these, old releases of Dask cut the index and the column apart, which we refuse.
    is_old = tuple(map(int, dask.__version__.split(".")[:2])) < (2026, 11)
    divisions = [TRUE.min(), int(np.median(TRUE)), TRUE.max()] if is_old else None
    lazy = dd.read_parquet(parquet).set_index("true", divisions=divisions)
    assert cm.contingency(lazy.index, lazy["pred"]) == cm.contingency(TRUE, PRED)
    index = dd.from_pandas(pd.Series(0, TRUE), 3, sort=False).index
    assert cm.contingency(index, PRED) == cm.contingency(TRUE, PRED)


def test_a_file_that_no_worker_can_open(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w", driver="core", backing_store=False) as file:
        true = file.create_dataset("true", data=TRUE)
        assert cm.contingency(true, da.from_array(PRED, 20_000)) == cm.contingency(TRUE, PRED)


def test_refusals_come_back_from_the_workers():
    labels = da.from_array(np.array([0, 1, 255, 255], np.uint8), 2)
    with pytest.raises(ValueError, match="has 255"):
        cm.evaluate(labels, labels, ignore=-1)
    rows = da.from_array(np.eye(3)[TRUE % 3], (20_000, 3))
    with pytest.raises(ValueError, match="one-hot"):
        cm.evaluate(rows, rows)
