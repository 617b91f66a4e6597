"""Matching objects by their intersection over union."""

import copy
import json
import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from scipy import ndimage

import clustermetrics as cm
from clustermetrics._tasks import object_masks as masks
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
    empty = np.zeros((1, 3), int)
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


def test_a_background_of_another_type_is_refused():
    with pytest.raises(ValueError, match="has 255"):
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


CELLS = np.array([[1, 1, 0, 2, 2, 0, 3, 3]] * 2)


def counts(found):
    return list(zip(found.tp.tolist(), found.fp.tolist(), found.fn.tolist(), strict=True))


@given(label_pairs(max_size=25), st.sampled_from([0, None]))
def test_an_unmatched_object_mostly_in_the_void_is_excused(pair, background):
    void, thresholds = {-1, 4}, [0.1, 0.5, 0.7]
    kept = [(t, p) for t, p in zip(*pair, strict=True) if t not in void]
    if not kept:
        with pytest.raises(ValueError, match="No points are left"):
            cm.match_objects(*pair, strict=True, ignore=void)
        return
    true, pred = zip(*kept, strict=True)
    found = cm.match_objects(*pair, thresholds, background, strict=True, ignore=void)
    n_true, objects = len(set(true) - {background}), set(pred) - {background}
    for place, threshold in enumerate(thresholds):
        cells = reference.table_of(true, pred)
        tp, iou = reference.matched_objects(cells, Fraction(str(threshold)), True, background)
        unmatched = objects - {x[2] for x in found.pairs(threshold)}
        fp = sum(2 * pred.count(x) >= pair[1].count(x) for x in unmatched)
        assert counts(found)[place] == (tp, fp, n_true - tp)
        whole = tp + Fraction(fp + n_true - tp, 2)
        assert found.pq[place] == pytest.approx(float(iou / whole) if whole else 1)
        assert found.precision[place] == (tp / (tp + fp) if tp else not whole)
    lenient = cm.match_objects(*pair, 0.5, background, ignore=void)
    assert lenient.tp[0] + lenient.fp[0] == len(objects)


def test_the_void_of_a_stored_volume_and_of_a_pool():
    true, pred = [1, 1, 1, 1, 0, 0, 255, 255, 255, 255, 0], [1, 1, 1, 1, 0, 0, 2, 2, 2, 2, 2]
    found = cm.match_objects(zarr.array(np.array(true)), iter(pred), strict=True, ignore=255)
    assert counts(pickle.loads(pickle.dumps(found + found))) == [(2, 0, 0)]


@pytest.mark.parametrize("step", [0.05, 0.01, 0.005])
def test_a_range_of_float32_does_not_drift(step):
    found = cm.match_objects([1], [1], np.arange(0.5, 0.999, step, dtype="f4"))
    assert found.thresholds.tolist() == np.arange(0.5, 0.999, step).round(3).tolist()
    assert cm.match_objects([1], [1], np.float32(0.750001)).thresholds == 0.750001


def test_a_long_sum_copies_nothing_and_needs_no_recursion():
    first, other = cm.match_objects([1], [2]), cm.match_objects([3], [4])
    pooled = sum([other] * 20_000, first)
    tracemalloc.start()
    longer = first + (pooled + first)
    assert tracemalloc.get_traced_memory()[1] < 20_000  # a list of the images would take 160 kB
    tracemalloc.stop()
    for found in (longer, pickle.loads(pickle.dumps(longer)), copy.deepcopy(longer)):
        assert [x[:2] for x in found.pairs()[:3]] == [(0, 1), (1, 1), (2, 3)]
        assert found.pairs()[-1] == (20_002, 1, 2, 1)
    assert (len(first.pairs()), len(pooled.pairs())) == (1, 20_001)


@pytest.mark.parametrize("form", [list, tuple, iter])
def test_a_list_of_images_is_refused(form):
    images = [CELLS, np.array([0, 2, 3, 1])[CELLS]]
    with pytest.raises(ValueError, match="labels_pred is a list of images.*sum"):
        cm.match_objects(np.stack(images), form(images))
    with pytest.raises(ValueError, match="list of images.*sum"):
        cm.match_objects(form([CELLS, CELLS.T]), CELLS)
    assert counts(sum(map(cm.match_objects, [CELLS, CELLS], images))) == [(6, 0, 0)]


@pytest.mark.parametrize("white", [True, 1, 1.0, np.uint8(255), np.uint16(65535)])
@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, zarr.array, lambda x: x[None]])
def test_a_binary_mask_is_refused(white, form):
    mask = form((CELLS > 0) * white)
    for pair in ((mask, form(CELLS)), (form(CELLS), mask), (mask, mask)):
        with pytest.raises(ValueError, match=r"binary mask.*scipy\.ndimage\.label"):
            cm.match_objects(*pair)


def test_a_binary_mask_that_is_one_object_or_too_large_to_search(monkeypatch):
    assert counts(cm.match_objects(np.ones_like(CELLS, bool), CELLS)) == [(0, 3, 1)]
    assert counts(cm.match_objects(*[np.where(CELLS, 2, 0)] * 2)) == [(1, 0, 0)]
    monkeypatch.setattr(masks, "_MOST_PIXELS", 4)
    with pytest.raises(ValueError, match="too large to search"):
        cm.match_objects(zarr.array(CELLS.clip(max=1)), CELLS)


def test_labels_below_zero_need_a_background():
    mask = CELLS - (CELLS == 0)
    with pytest.raises(ValueError, match="has the label -1.*background=-1"):
        cm.match_objects(mask, mask)
    assert counts(cm.match_objects(mask, mask, background=-1)) == [(3, 0, 0)]
    assert counts(cm.match_objects(mask, mask, background=0)) == [(4, 0, 0)]
    assert counts(cm.match_objects(mask, CELLS, ignore=-1)) == [(3, 0, 0)]


@pytest.mark.filterwarnings("error")
def test_one_object_is_ordinary():
    one = np.zeros((12, 12), "u1")
    one[2:9, 2:9] = one[11, 11] = 1  # with a speck
    halves = one * np.where(np.arange(12) < 6, 1, 2)
    for pair in ((one, one), (one > 0, one * 255), (one, halves), (np.stack([one] * 4),) * 2):
        assert cm.match_objects(*pair).fn == 0
    cut = one.copy()
    cut[5] = 9
    assert cm.match_objects(cut, one, ignore=9).tp == 1
    assert cm.match_objects(*[(CELLS > 0) * 7] * 2).tp == 1


@given(npst.arrays(bool, npst.array_shapes(min_dims=2, max_dims=3, max_side=6), fill=st.nothing()))
def test_pieces_are_those_of_scipy(mask):
    sizes = np.bincount(ndimage.label(mask, np.ones((3,) * mask.ndim))[0].ravel())[1:]
    if len(sizes):
        assert masks._is_in_pieces(mask, mask) == (sizes.max() < 0.95 * sizes.sum())


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("numbered", [False, True])
def test_a_plane_for_each_object_is_refused(axis, numbered):
    touching = np.repeat([[1, 2, 3, 0]] * 2, 2, axis=1)
    planes = np.stack([(touching == x) * (x if numbered else True) for x in (1, 2, 3)], axis)
    with pytest.raises(ValueError, match=f"plane for each object along axis {axis}"):
        cm.match_objects(planes, planes)
    assert cm.match_objects(planes.ravel(), planes.ravel()).tp == (3 if numbered else 1)
    assert np.array_equal(np.where(planes.any(axis), planes.argmax(axis) + 1, 0), touching)
    assert cm.match_objects(*[np.stack([touching] * 3, axis)] * 2).tp == 3


@pytest.mark.parametrize(("white", "background"), [(np.uint8(255), 2**24 - 1), (2**24 - 1, 255)])
def test_white_by_its_other_number_is_refused(white, background):
    with pytest.raises(ValueError, match=f"matches no label, but labels_.* has {white}"):
        cm.match_objects(*[np.full(3, white)] * 2, background=background)
