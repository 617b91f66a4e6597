import datetime
import decimal
import io
import json
import os
import pickle
import uuid
import zipfile
import zoneinfo
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustermetrics as cm
from clustermetrics._support import writing

DATA = Path(__file__).parents[1] / "data"


def version_1_table():
    """What the two stored version 1 files hold. They must never be written again."""
    true = ["a", "a", 7, 2**70, b"x", datetime.date(2020, 1, 2), "skip", None]
    pred = np.array([3, -1, 3, 4, -1, 4, 3, 3], np.int16)
    weights = [2**40, 2, 1, 5, 1, 1, 3, 1]
    return cm.contingency(
        true, pred, sample_weight=weights, ignore="skip", noise=-1, missing="drop"
    )


def test_version_1_files_still_open():
    assert cm.Contingency.load(DATA / "table-v1.cmt") == version_1_table()
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":  # NumPy 1 cannot read the arrays in it
        assert pickle.loads((DATA / "table-v1.pickle").read_bytes()) == version_1_table()
    table = cm.Contingency.load(DATA / "table-v1.cmt")
    assert (table.shape, table.total) == ((5, 5), 2**40 + 10)
    assert table.true_labels.tolist() == [7, 2**70, b"x", datetime.date(2020, 1, 2), "a"]


@pytest.mark.parametrize(
    "labels",
    [
        np.array([2**64 - 1, 0], "u8"),
        np.array([True, False]),
        np.array([1, -2], "f4"),
        np.array(["é", ""]),
        np.array([b"\xff", b"a"]),
        np.array([1, 2], "M8[ns]"),
        ["a\0", "\ud800"],
        [1.0, "1"],
        [True, 10**5000],
        pd.Series([(1, "a"), (2, None)]),
        [decimal.Decimal(2), uuid.UUID(int=5)],
        [datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc), datetime.time(3)],
        [datetime.timedelta(1, 2, 3), np.datetime64(5, "ns")],
        pd.to_datetime([1, 2], utc=True).tz_convert("Europe/Paris"),
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
@pytest.mark.parametrize("weights", [None, [0.5, 1.25]])
def test_round_trips_keep_the_types(labels, weights, tmp_path):
    table = cm.contingency(labels, labels, sample_weight=weights)
    table.save(tmp_path / "table")
    for copy in (cm.Contingency.load(tmp_path / "table"), pickle.loads(pickle.dumps(table))):
        assert copy == table
        assert copy.true_labels.dtype == table.true_labels.dtype
        assert list(map(type, copy.true_labels)) == list(map(type, table.true_labels))


@pytest.mark.parametrize(
    "table",
    [
        cm.contingency([], []),
        cm.contingency([0, 1], [-1, -1], noise=-1),
        cm.contingency([0, 0], [0, 0], sample_weight=[0.5, 0.5]),
    ],
)
def test_unusual_tables(table, tmp_path):
    table.save(tmp_path / "table")
    copy = cm.Contingency.load(tmp_path / "table")
    assert (copy, type(copy.total)) == (table, type(table.total))


def test_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    path = tmp_path / "table"
    version_1_table().save(path)
    with pytest.raises(TypeError, match="frozenset cannot be saved"):
        cm.contingency(np.array([frozenset()]), [0]).save(path)

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        cm.contingency([0], [0]).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert cm.Contingency.load(path) == version_1_table()


def test_truncated_and_foreign_files(tmp_path):
    whole, path = (DATA / "table-v1.cmt").read_bytes(), tmp_path / "table.npz"
    for content in [*(whole[:size] for size in range(0, len(whole), 97)), pickle.dumps([1])]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="truncated, damaged or not a saved table"):
            cm.Contingency.load(path)
    np.savez(path, counts=[1])
    with pytest.raises(ValueError, match="not a table saved by clustermetrics"):
        cm.Contingency.load(path)


def rewritten(path, changes):
    """The stored table with some members or header fields replaced, and valid checksums."""
    with zipfile.ZipFile(DATA / "table-v1.cmt") as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content, stem = source.read(name), name.partition(".")[0]
            if stem == "header":
                header = json.loads(content)
                content = json.dumps(header | {k: v for k, v in changes.items() if k in header})
            elif stem in changes and name.endswith(".npy"):
                np.save(stream := io.BytesIO(), changes[stem])
                content = stream.getvalue()
            elif stem in changes:
                content = json.dumps(changes[stem])
            target.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "version 2, which is newer"),
        ({"input_total": 3}, "input total"),
        ({"rows": [0, 1, 3, 5]}, "outside the table"),
        ({"columns": [0, 1, 1, -1]}, "outside the table"),
        ({"rows": [0, 1, 3]}, "differ in length"),
        ({"rows": [0, 1, 1, 4]}, "listed twice"),
        ({"columns": [0, 0, 0, 0]}, "is empty"),
        ({"counts": [1, 0, 1, 1]}, "not positive"),
        ({"counts": [2**62] * 4}, "limit"),
        ({"counts": np.array([1, 1, 1, {}])}, "pickled"),
        ({"singletons": [1]}, "singletons"),
        ({"pred_labels": [3, 3]}, "listed twice"),
        ({"pred_labels": [3, np.nan]}, "missing"),
        ({"true_labels": [["code", "x"]] * 5}, "damaged"),
    ],
)
def test_files_that_make_no_sense(changes, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        cm.Contingency.load(rewritten(tmp_path / "table", changes))


def test_an_hour_that_comes_twice_and_pandas_durations(tmp_path):
    moment = datetime.datetime(2020, 10, 25, 2, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Paris"))
    table = cm.contingency([moment], [pd.Timedelta(1)])
    table.save(tmp_path / "table")
    assert cm.Contingency.load(tmp_path / "table") == table


def test_saves_to_one_path_do_not_break_each_other(tmp_path):
    path = tmp_path / "file"
    with writing.replacing(path) as file:
        version_1_table().save(path)
        file.write(b"last")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"last")
