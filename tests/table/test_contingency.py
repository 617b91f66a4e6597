import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given

import clustermetrics as cm
from tests import reference
from tests.helpers import cells_of, label_pairs

TRUE, PRED = ["oak"] * 4 + ["elm"] * 3 + ["ash"] * 3, [2, 2, 2, 0, 0, 0, 1, 1, 1, 5]


def test_exports():
    table = cm.contingency(TRUE, PRED)
    expected = [[0, 2, 0, 1], [2, 1, 0, 0], [1, 0, 3, 0]]
    assert (table.shape, table.nnz, table.total, table.coverage) == ((3, 4), 6, 10, 1)
    assert table.to_numpy().tolist() == table.to_scipy().toarray().tolist() == expected
    frame = table.to_pandas()
    assert frame.set_index(["true", "pred"])["count"].to_dict() == reference.table_of(TRUE, PRED)


def test_nothing_reaches_the_table_through_its_exports():
    table = cm.contingency(TRUE, PRED)
    table.to_numpy()[:] = 0
    table.to_scipy().data[:] = 0
    frame = table.to_pandas()
    frame.loc[:, "count"] = 0
    for labels in (table.true_labels, table.pred_labels, table.match().counts):
        with pytest.raises(ValueError, match="read-only"):
            labels[0] = 1
    assert table == cm.contingency(TRUE, PRED)


def test_a_huge_table_refuses_to_be_dense():
    table = cm.contingency(np.arange(10**5), np.arange(10**5))
    with pytest.raises(ValueError, match="to_scipy"):
        table.to_numpy()
    assert table.to_scipy().nnz == 10**5
    assert len(repr(table)) < 1000
    assert len(repr(table.match())) < 1000


@pytest.mark.parametrize(
    "convert", [list, np.array, np.asfortranarray, scipy.sparse.csr_array, scipy.sparse.lil_matrix]
)
def test_from_counts_leaves_out_empty_rows_and_columns(convert):
    table = cm.Contingency.from_counts(convert([[1, 0, 2], [0, 0, 0], [0, 0, 2**40]]))
    assert cells_of(table) == {(0, 0): 1, (0, 2): 2, (2, 2): 2**40}


def test_from_counts_with_labels_repeats_and_a_vast_shape():
    assert cm.Contingency.from_counts(
        pd.crosstab(np.array(TRUE), np.array(PRED))
    ) == cm.contingency(TRUE, PRED)
    cells = ([1, 2, 0], ([5, 5, 0], [10**11, 10**11, 0]))
    matrix = scipy.sparse.coo_array(cells, shape=(10**12, 10**12))
    assert cells_of(cm.Contingency.from_counts(matrix)) == {(5, 10**11): 3}


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([[1, -2]], "holds -2 in row 0, column 1"),
        ([[1.0], [np.nan]], "holds nan in row 1"),
        ([1, 2], "2D"),
        ([[1], [1, 2]], "regular shape"),
        ([["a"]], "numbers"),
        ([[2**62, 2**62]], "limit"),
        ([[2**63, 1]], "limit"),
        ([[10**400]], "limit"),
    ],
)
def test_bad_counts(counts, message):
    with pytest.raises(ValueError, match=message):
        cm.Contingency.from_counts(counts)


@given(label_pairs())
def test_matching(pair):
    cells, match = reference.table_of(*pair), cm.contingency(*pair).match()
    pairs = zip(match.true_labels.tolist(), match.pred_labels.tolist(), strict=True)
    assert [cells[cell] for cell in pairs] == match.counts.tolist()
    assert len(set(match.to_dict().values())) == len(match)
    renamed = match.relabel(pair[1], unmatched=99)
    assert np.sum(renamed == pair[0]) == match.counts.sum() == reference.best_matching(cells)


def test_relabel():
    match = pickle.loads(pickle.dumps(cm.contingency(TRUE, PRED).match()))
    assert match.relabel([[2, 5], [None, 10**15]]).tolist() == [["oak", -1], [-1, -1]]
    assert match.relabel(np.array([1.0, 0.0]), unmatched=None).tolist() == ["ash", "elm"]
    assert match.relabel([]).shape == (0,)
    narrow = cm.contingency(np.array([255], np.uint8), [0]).match()
    assert narrow.relabel([0, 1]).tolist() == [255, -1]
    with pytest.raises(ValueError, match="also a true label"):
        cm.contingency([-1], [0]).match().relabel([0, 1])
    assert cm.contingency([-1], [0]).match().relabel([0, 1], unmatched=-1).tolist() == [-1, -1]


def test_noise_is_never_mapped():
    match = cm.contingency(["a", "a", "b", "b"], [0, 0, -1, -1], noise=-1).match()
    assert (match.pred_labels.tolist(), match.counts.tolist()) == ([0, -1], [2, 1])
    assert match.to_dict() == {0: "a"}
    assert match.relabel([0, -1], unmatched="").tolist() == ["a", ""]


@given(label_pairs())
def test_worst_splits_and_merges(pair):
    lost = {}
    for (t1, p1), (t2, p2) in itertools.combinations(zip(*pair, strict=True), 2):
        if t1 == t2 and p1 != p2:
            lost[t1] = lost.get(t1, 0) + 1
    splits = cm.contingency(*pair).worst_splits(3, max_parts=2)
    assert [(m.label, m.pairs) for m in splits] == sorted(
        lost.items(), key=lambda x: (-x[1], x[0])
    )[:3]
    cells = reference.table_of(*pair)
    for mistake in splits:
        parts = sorted((-n, p) for (t, p), n in cells.items() if t == mistake.label)
        assert mistake.parts == tuple((p, -n) for n, p in parts[:2])
        assert (mistake.n_parts, mistake.size) == (len(parts), pair[0].count(mistake.label))
    assert cm.contingency(*pair[::-1]).worst_merges(3, max_parts=2) == splits


def test_reprs_show_labels_as_text():
    table = cm.contingency(["<b>", "x", "y"], ["&", None, "&"], ignore="y", missing="noise")
    assert "coverage 66.67%" in repr(table)
    assert "(noise)" in repr(table)
    for shown in (table, table.match()):
        assert "&lt;b&gt;" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()
    assert "0 x 0" in repr(cm.contingency([], []))


def test_noise_singletons_count_in_the_ranking_of_splits():
    table = cm.contingency(list("aaaaabbbbb"), [-1] * 5 + [1, 1, 1, 2, 2], noise=-1)
    assert [(split.label, split.pairs) for split in table.worst_splits()] == [("a", 10), ("b", 6)]
