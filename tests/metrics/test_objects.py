"""Matching objects by their intersection over union."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clustermetrics as cm
from tests import reference
from tests.helpers import label_pairs

THRESHOLDS = ["0", "0.1", "0.2", "0.25", "0.5", "0.6", "1"]
RATIOS = ["precision", "recall", "f1", "ap", "sq", "pq"]


@given(label_pairs(max_size=25), st.booleans(), st.sampled_from([0, None]))
def test_against_brute_force(pair, strict, background):
    found = cm.match_objects(*pair, list(map(float, THRESHOLDS)), background, strict=strict)
    n_true, n_pred = (len(set(side) - {background}) for side in pair)
    for place, threshold in enumerate(THRESHOLDS):
        tp, iou = reference.matched_objects(
            reference.table_of(*pair), Fraction(threshold), strict, background
        )
        assert (found.tp[place], found.fp[place], found.fn[place]) == (tp, n_pred - tp, n_true - tp)
        pairs = found.pairs(float(threshold))
        assert len({x[1] for x in pairs}) == len({x[2] for x in pairs}) == len(pairs) == tp
        assert sum(x[3] for x in pairs) == pytest.approx(float(iou))
        if tp:
            f1 = Fraction(2 * tp, n_true + n_pred)
            expected = [
                tp / n_pred,
                tp / n_true,
                f1,
                tp / (n_true + n_pred - tp),
                iou / tp,
                iou / tp * f1,
            ]
        else:
            expected = [not n_true + n_pred] * 6
        assert [getattr(found, x)[place] for x in RATIOS] == pytest.approx(
            list(map(float, expected))
        )


@pytest.mark.parametrize("threshold", [0.6, np.arange(0.5, 1, 0.05)[2], np.float32(0.6)])
def test_three_fifths_is_point_six(threshold):
    true, pred = [1, 1, 1, 1, 1], [1, 1, 1, 0, 0]
    assert cm.match_objects(true, pred, threshold).tp.tolist() == [1]
    assert cm.match_objects(true, pred, threshold, strict=True).tp.tolist() == [0]


def test_results_add_without_joining_labels():
    empty = np.zeros((0, 3), int)
    images = [([1, 1, 0], [1, 1, 0]), ([1, 0, 0], [0, 1, 1]), ([0, 0], [0, 0]), (empty, empty)]
    pooled = pickle.loads(pickle.dumps(sum(cm.match_objects(*pair, [0.5, 1]) for pair in images)))
    assert pooled.to_pandas().loc[1].tolist() == [1, 1, 1, 0.5, 0.5, 0.5, 1 / 3, 1, 0.5]
    assert "2 true and 2 predicted objects in 4 images" in repr(pooled)
    with pytest.raises(ValueError, match="same thresholds"):
        pooled + cm.match_objects([1], [1])
    with pytest.raises(ValueError, match="same `strict`"):
        pooled + cm.match_objects([1], [1], [0.5, 1], strict=True)
    with pytest.raises(ValueError, match="must be one of"):
        pooled.pairs()


@pytest.mark.parametrize("thresholds", [50, -0.1, np.nan, [], "0.5", [[0.5]], None])
def test_bad_thresholds(thresholds):
    with pytest.raises(cm.InvalidParameterError, match="from 0 to 1"):
        cm.match_objects([1], [1], thresholds)


def test_a_background_of_another_type_warns():
    with pytest.warns(UserWarning, match="has 255"):
        cm.match_objects(*np.array([[1, 255]] * 2, "u1"), background=-1)


def test_outside_images(outside_data):
    for name, rows in json.loads((outside_data / "images/objects.json").read_text()).items():
        pair = np.load(outside_data / f"images/{name}.npz")
        found = cm.match_objects(
            pair["labels_true"], pair["labels_pred"], [x["threshold"] for x in rows]
        )
        for figure in ("tp", "fp", "fn", "pq"):
            assert getattr(found, figure) == pytest.approx([x[figure] for x in rows], abs=1e-12)
    pair = np.load(outside_data / "pairs/unidic_lemma_vs_pronunciation.npz")
    found = [
        cm.match_objects(pair["labels_true"], pair["labels_pred"], 0.5, None, strict=x)
        for x in (False, True)
    ]
    assert [x.tp[0] for x in found] == [128_017, 114_656]


def test_two_poor_matches_beat_one_good_one():
    found = cm.match_objects([1] * 9 + [2], [1] * 8 + [2, 1], 0.1)
    assert [pair[1:] for pair in found.pairs()] == [(1, 2, 1 / 9), (2, 1, 1 / 9)]


def test_an_object_cut_in_halves_matches_one_of_them():
    found = cm.match_objects([1, 1], [1, 2])
    assert (found.tp[0], found.fp[0], found.fn[0]) == (1, 1, 0)
