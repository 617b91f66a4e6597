"""Pairs that link two tables, each with ids of its own."""

import pickle

import numpy as np
import pandas as pd
import pytest

import clustermetrics as cm

PAIRS, TABLES = [(0, 1), (1, 2), (2, 1)], ("left", "right")
IDS = [("left", 0), ("left", 1), ("left", 2), ("right", 1), ("right", 2)]


@pytest.mark.parametrize("form", [list, iter, np.array, pd.DataFrame])
def test_equal_ids_of_two_tables_stay_apart(form):
    found = cm.Partition.from_pairs(form(PAIRS), tables=TABLES)
    for partition in (found, pickle.loads(pickle.dumps(found))):
        assert (partition.ids.tolist(), partition.labels.tolist()) == (IDS, [0, 1, 0, 0, 1])


def test_ids_list_the_unpaired_records():
    ids = [("right", 0), *IDS]
    for given in (ids, pd.DataFrame(ids)):
        found = cm.Partition.from_pairs(PAIRS, given, tables=TABLES)
        assert (found.ids.tolist(), found.labels.tolist()) == (ids, [0, 1, 2, 1, 1, 2])
    assert len(cm.Partition.from_pairs([], ids, tables=TABLES)) == len(ids)
    with pytest.raises(ValueError, match=r"names \('left', 0\).* as \(table, id\)"):
        cm.Partition.from_pairs(PAIRS, [0, 1, 2], tables=TABLES)


def test_ids_meet_those_of_a_file(tmp_path):
    rows = (f"{table},{x},{label}\n" for (table, x), label in zip(IDS, "abaab", strict=True))
    (path := tmp_path / "t.csv").write_text("table,id,entity\n" + "".join(rows))
    true = cm.Partition.read(path, "entity", ids=["table", "id"])
    written = {int(x): x for _, x in true.ids}
    for pairs in (PAIRS, [(written[left], written[right]) for left, right in PAIRS]):
        for ids in (None, true.ids):
            assert cm.rand_score(true, cm.Partition.from_pairs(pairs, ids, tables=TABLES)) == 1


@pytest.mark.parametrize(
    ("pairs", "tables", "message"),
    [
        (PAIRS, "lr", "two strings or integers"),
        (PAIRS, {"left", "right"}, "two strings or integers"),
        (PAIRS, ("a", "b", "c"), "two strings or integers"),
        (PAIRS, ("a", None), "two strings or integers"),
        (PAIRS, ("a", "a"), "names 'a' twice"),
        ([(0, 1), {1, 2}], TABLES, "Pair 1 is a set"),
    ],
)
def test_bad_tables(pairs, tables, message):
    with pytest.raises(cm.InvalidParameterError, match=message):
        cm.Partition.from_pairs(pairs, tables=tables)
