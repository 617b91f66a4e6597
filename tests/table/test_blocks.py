"""Chunked arrays are read a block at a time, and give the table of their whole."""

import math

import dask.array as da
import dask.dataframe as dd
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from hypothesis import given
from hypothesis import strategies as st

import clustermetrics as cm
from clustermetrics._inputs import by_blocks
from clustermetrics._inputs.column import Column

TRUE, PRED, WEIGHTS = np.random.default_rng(0).integers(9, size=(3, 12, 20, 15))
BLOCK_POINTS = 500


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(by_blocks, "_BLOCK_BYTES", 8 * BLOCK_POINTS)


class Watched:
    """A chunked array that records the size of each read."""

    def __init__(self, array, chunks):
        self._array, self.shape, self.dtype, self.chunks = array, array.shape, array.dtype, chunks
        self.reads = []

    def __getitem__(self, block):
        self.reads.append(self._array[block].size)
        return self._array[block]


@pytest.fixture
def hdf5(tmp_path):
    with h5py.File(tmp_path / "f.h5", "w") as file:
        yield lambda data, **more: file.create_dataset(str(len(file)), data=data, **more)


def test_any_library_beside_any_other(hdf5, tmp_path):
    def in_xarray(volume):
        xr.DataArray(volume, name="x").to_dataset().to_zarr(
            tmp_path / "x", mode="w", consolidated=False
        )
        return xr.open_dataarray(tmp_path / "x", engine="zarr", consolidated=False)

    forms = [
        lambda volume: zarr.array(volume, chunks=(5, 8, 15)),
        lambda volume: hdf5(volume.astype(">u2"), chunks=(12, 3, 4), compression="gzip"),
        hdf5,
        lambda volume: da.from_array(volume, (7, 20, 4)),
        lambda volume: volume.astype(float),
        lambda volume: volume.tolist(),
        lambda volume: cm.Partition(zarr.array(volume)),
    ]
    options = {"ignore": 3, "noise": 0}
    expected = cm.contingency(TRUE, PRED, sample_weight=WEIGHTS, **options)
    for form in [*forms, in_xarray]:
        true = form(TRUE)
        for other in forms[:3]:
            assert cm.contingency(true, other(PRED), sample_weight=WEIGHTS, **options) == expected
    assert cm.contingency(TRUE, PRED, sample_weight=hdf5(WEIGHTS), **options) == expected


@pytest.mark.parametrize("other", [np.asarray, lambda x: da.from_array(x, (2, 10, 15))])
def test_each_point_is_read_once_in_a_small_block(other):
    watched = Watched(TRUE, (2, 5, 15))
    assert cm.evaluate(watched, other(PRED)) == cm.evaluate(TRUE, PRED)
    assert sum(watched.reads) == TRUE.size
    assert max(watched.reads) <= BLOCK_POINTS


def test_columns_text_series_and_nothing(hdf5):
    true, pred = TRUE.ravel(), PRED.ravel()
    expected = cm.adjusted_rand_score(true, pred)
    for first in (hdf5(true[:, None]), hdf5(true[None]), hdf5(true.astype("S"))):
        for second in (pd.Series(pred).astype(str), dd.from_pandas(pd.Series(pred), 3), hdf5(pred)):
            assert cm.adjusted_rand_score(first, second) == expected
    assert cm.contingency(hdf5(true[:0]), []).shape == (0, 0)
    assert cm.adjusted_rand_score(cm.Partition(hdf5(true), range(true.size)), pred) == expected


def test_errors(hdf5):
    holed = np.where(np.arange(1200) == 700, np.nan, 1)
    with pytest.raises(ValueError, match=r"block \[500:1000\]: labels_true has 1 missing value"):
        cm.evaluate(hdf5(holed), np.zeros(1200))
    with pytest.raises(ValueError, match="must be 1D"):
        cm.rand_score(hdf5(TRUE), PRED)
    with pytest.raises(ValueError, match="same shape"):
        cm.evaluate(hdf5(TRUE), PRED.T)
    with pytest.raises(ValueError, match="No points are left"):
        cm.evaluate(hdf5(TRUE), PRED, ignore=range(9))
    with pytest.raises(ValueError, match="has 255"):
        cm.evaluate(hdf5((TRUE - 1).astype("u1")), PRED, ignore=-1)
    with pytest.raises(ValueError, match="one-hot"):
        cm.evaluate(*(hdf5(np.eye(9)[x.ravel()]) for x in (TRUE, PRED)))


@pytest.mark.filterwarnings("error")
def test_a_last_sliver_is_not_taken_for_a_list_of_ids():
    image = np.zeros((52, 10), int)
    image[-2:] = np.arange(20).reshape(2, 10)
    assert cm.evaluate(Watched(image, (50, 10)), image, "acc") == {"acc": 1}


SHAPE = st.tuples(*[st.integers(1, 300)] * 3)


@given(SHAPE, st.lists(SHAPE, min_size=1, max_size=3), st.integers(1, 10**6))
def test_a_block_is_no_larger_than_asked_or_than_a_chunk(shape, chunks, points):
    block = by_blocks.block_shape(shape, chunks, points)
    assert all(1 <= step <= size for step, size in zip(block, shape, strict=True))
    assert math.prod(block) <= max(points, *map(math.prod, chunks))


def test_chunks_that_run_across_each_other_warn():
    true, pred = np.random.default_rng(0).integers(9, size=(2, 20, 20, 20))
    planes, across = Watched(true, (1, 20, 20)), Watched(pred, (20, 20, 1))
    with pytest.warns(UserWarning, match=r"\(1, 20, 20\) and .* run across .* same chunks"):
        assert cm.evaluate(planes, across) == cm.evaluate(true, pred)
    assert cm.evaluate(planes, pred) == cm.evaluate(planes, Watched(pred, (2, 10, 20)))


def test_blocks_reach_beyond_32_bits():
    line = Watched(np.broadcast_to(np.int8(0), 2**31 + 5), (2**30,))
    ends = [block.stop for (block,) in by_blocks._blocks([Column("line", line)])]
    assert ends == [2**30, 2**31, 2**31 + 5]
