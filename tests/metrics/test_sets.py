"""The scores beyond "all", and the reports for each class and cluster."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clustermetrics as cm
from clustermetrics import _core
from tests import reference
from tests.helpers import label_pairs

GENERAL = reference.GENERAL
MORE = [name for name in cm.METRICS if name not in GENERAL]


def singled_out(pred):
    return [f"noise {i}" if label == 0 else label for i, label in enumerate(pred)]


@given(label_pairs(max_size=14), st.booleans())
def test_against_the_definitions(pair, has_noise):
    true, pred = pair
    scores = cm.evaluate(true, pred, MORE, noise=0 if has_noise else None)
    cells = reference.table_of(true, singled_out(pred) if has_noise else pred)
    assert scores == pytest.approx(reference.set_scores(cells), abs=1e-15)
    assert all(type(x) is float and cm.METRICS[n].range[0] <= x <= 1 for n, x in scores.items())


@given(
    label_pairs(), st.sampled_from([[1, 2, 2**55], [0.25, 0.5, 1.5], [0.1, 0.37, 1e-3]]), st.data()
)
def test_weights(pair, choices, data):
    weights = [data.draw(st.sampled_from(choices)) for _ in pair[0]]
    expected = reference.set_scores(reference.table_of(*pair, weights))
    if 0.1 in choices:  # whether such sums tie is a matter of rounding
        expected = {x: expected[x] for x in expected if "macro" not in x and x != "miou"}
    assert cm.evaluate(*pair, expected, sample_weight=weights) == pytest.approx(expected, abs=1e-14)


@given(label_pairs(), st.permutations(range(6)), st.permutations(range(6)))
def test_renaming_changes_no_bit(pair, rows, columns):
    renamed = [rows[label] for label in pair[0]], [columns[label] for label in pair[1]]
    assert cm.evaluate(*renamed, MORE) == cm.evaluate(*pair, MORE)


@pytest.mark.parametrize("labels", [[0], [0, 0, 0], [0, 1, 2], [0, 0, 1, 2, 2, 2]])
def test_equal_partitions_score_1(labels):
    assert cm.evaluate(labels, labels, MORE) == dict.fromkeys(MORE, 1)


def test_outside_values(outside_data):
    for name, case in json.loads((outside_data / "scores.json").read_text()).items():
        arrays = case if "labels_true" in case else np.load(outside_data / f"pairs/{name}.npz")
        scores = cm.evaluate(arrays["labels_true"], arrays["labels_pred"], case["expect"])
        assert scores == pytest.approx(case["expect"], abs=1e-12), name
    coco, bsds = (
        np.load(outside_data / f"images/{x}_2d.npz") for x in ("coco_semantic", "bsds500_2018")
    )
    miou = cm.evaluate(coco["labels_true"], coco["labels_pred"], "miou", ignore=-1)["miou"]
    assert miou == pytest.approx(0.2571682618528864, abs=1e-15)
    preds = np.broadcast_to(bsds["labels_pred"], bsds["labels_true"].shape)
    coverings = [
        cm.evaluate(*x, "covering")["covering"]
        for x in zip(bsds["labels_true"], preds, strict=True)
    ]
    assert np.mean(coverings) == pytest.approx(0.773928, abs=5e-6)


def test_the_registry():
    assert (len(GENERAL), len(MORE)) == (22, 19)
    assert list(cm.evaluate([0], [0], "all")) == list(cm.METRICS)
    assert (cm.METRICS["vi"].higher_is_better, cm.METRICS["vi"].unit) == (False, "nats")
    with pytest.raises(TypeError):
        cm.METRICS["mine"] = None
    assert list(cm.evaluate([0], [0], ["ACC", "PUR", "mIoU"])) == ["acc", "purity", "miou"]
    with pytest.raises(ValueError, match="muc_f1 is defined only for whole counts"):
        cm.evaluate([0], [0], "muc_f1", sample_weight=[0.5])
    manual = (Path(__file__).parents[2] / "docs/metrics.md").read_text("utf-8")
    assert [x for x in MORE if f"`{x}`" not in manual] == []


@given(label_pairs(max_size=20), st.booleans())
def test_reports(pair, has_noise):
    true, pred = [f"class {x}" for x in pair[0]], pair[1]
    table = cm.contingency(true, pred, noise=0 if has_noise else None)
    classes, clusters, scores = table.by_class(), table.by_cluster(), table.scores(cm.METRICS)
    assert classes["n_points"].to_dict() == {x: true.count(x) for x in true}
    assert clusters["n_points"].to_dict() == {x: pred.count(x) for x in pred}
    assert table.true_sizes.tolist() == table.to_numpy().sum(1).tolist()
    assert table.pred_sizes.tolist() == table.to_numpy().sum(0).tolist()
    assert classes["n_parts"].tolist() == np.count_nonzero(table.to_numpy(), 1).tolist()
    assert classes["overlap"].sum() == clusters["overlap"].sum() == table.match().counts.sum()
    sums = classes["f1"].mean(), classes["vi_split"].sum(), clusters["vi_merge"].sum()
    assert sums == pytest.approx([scores[x] for x in ("macro_f1", "vi_split", "vi_merge")])
    assert (classes["match"].isna() == (classes["overlap"] == 0)).all()
    for label, match in classes["match"].dropna().items():
        is_noise = has_noise and match == 0
        n = 1 if is_noise else list(zip(true, pred, strict=True)).count((label, match))
        a, b = true.count(label), 1 if is_noise else pred.count(match)
        expected = [n, n / b, n / a, 2 * n / (a + b), n / (a + b - n)]
        assert classes.loc[label, "overlap":"iou"].tolist() == expected
        assert is_noise or clusters.loc[match, "match":"iou"].tolist() == [label, *expected]


def test_a_report_keeps_wide_labels_exact():
    report = cm.contingency([0, 0, 1], [2**62 + 1] * 3).by_class()
    assert (report["match"][0], report["match"].isna().tolist()) == (2**62 + 1, [False, True])
    assert cm.contingency([], []).by_cluster().shape == (0, 9)


def test_nothing_is_solved_twice(monkeypatch):
    calls = []
    for name in ("match", "match_ratios"):
        solve = getattr(_core, name)
        monkeypatch.setattr(_core, name, lambda *x, solve=solve: calls.append(solve) or solve(*x))
    table = cm.contingency([0, 0, 1], [0, 1, 1])
    table.scores(["acc", "npa", "macro_f1"]), table.match(), table.by_class(), table.by_cluster()
    assert len(calls) == 2


def test_spare_clusters_can_stay_apart():
    pred = [1, 1, 7, 8, 2, 2, 2, -1]
    words = cm.contingency(list("aaaabbcb"), pred, noise=-1).match()
    assert words.relabel([8, 1, 7, -1, 99], "?", keep_spare=True).tolist() == [
        "spare 8",
        "a",
        "spare 7",
        "?",
        "?",
    ]
    assert words.relabel([1, 7], dtype=str).tolist() == ["a", "-1"]
    numbers = pickle.loads(
        pickle.dumps(cm.contingency([0, 0, 0, 0, 1, 1, 5, 1], pred, noise=-1).match())
    )
    assert numbers.relabel([8, 2, 7, -1], keep_spare=True).tolist() == [7, 1, 6, -1]
    with pytest.raises(ValueError, match="change or merge"):
        numbers.relabel([8], dtype=bool)


def test_a_few_labels_of_a_large_matching():
    match = cm.contingency(np.arange(1000) * 2**40, np.arange(1000).astype(str)).match()
    assert match.relabel(["7", "x"]).tolist() == [7 * 2**40, -1]


@pytest.mark.parametrize("weights", [[1e-16, 1, 1e16], [1e-40, 1e-20, 1], [1e16, 1, 1e-16]])
def test_weights_far_apart(weights):
    true, pred, names = [0, 1, 1], [0, 0, 1], ["homogeneity", "completeness", "nmi"]
    with reference.mp.workdps(120):
        cells = reference.table_of(true, pred, weights)
        h = [reference.entropy(x.values()) for x in (*reference.margins(cells), cells)]
        mutual = h[0] + h[1] - h[2]
        expected = [float(mutual / x) for x in (h[0], h[1], (h[0] + h[1]) / 2)]
    assert list(cm.evaluate(true, pred, names, sample_weight=weights).values()) == pytest.approx(
        expected, abs=1e-14
    )


@pytest.mark.parametrize(
    ("true", "pred", "options"),
    [
        (9, 1, {"ignore": 9, "noise": 5}),
        (1, 9, {"noise": 9, "noise_as": "drop"}),
        (None, 1, {"missing": "drop"}),
    ],
)
def test_a_fractional_weight_on_a_point_that_is_left_out(true, pred, options):
    pair = [0, 0, 1, 1], [0, 5, 1, 1]
    table = cm.contingency(
        [*pair[0], true], [*pair[1], pred], sample_weight=[1, 2, 3, 1, 0.5], **options
    )
    expected = cm.evaluate(*pair, "all", sample_weight=[1, 2, 3, 1], **options)
    assert (table.scores("all"), table.coverage) == (expected, 7 / 7.5)
    assert pickle.loads(pickle.dumps(table)) == table
    with pytest.raises(ValueError, match="whole"):
        cm.evaluate([0, 0, true], [0, 0, pred], "ari", sample_weight=[0.5] * 3, **options)


def test_new_labels_avoid_those_that_mean_something_else():
    match = cm.contingency([0, 0, 1, 1, 1, 2], [0, 0, 1, 1, 5, 1], ignore=2).match()
    assert match.relabel([0, 5, 9], 3, keep_spare=True).tolist() == [0, 4, 3]
    assert match.relabel([0, 5], keep_spare=True, dtype="u1").tolist() == [0, 3]
    with pytest.raises(ValueError, match="change or merge"):
        cm.contingency(["oak"], [1]).match().relabel([1], dtype="U2")


def test_no_gain_in_a_macro_score_is_worth_one_point_of_acc():
    # Shifting every class to the next cluster costs one point, and nearly two classes' recall.
    own, following = np.array([1, 103, *[1, 102] * 3]), np.array([3, 100] * 4)
    table = cm.Contingency.from_counts(np.diag(own) + np.roll(np.diag(following), 1, axis=1))
    expected = np.mean(own / (own + following))
    assert table.scores("macro_recall")["macro_recall"] == pytest.approx(expected)
