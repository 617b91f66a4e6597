"""`compare` with `confidence` and with `groups`."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import clustermetrics as cm
from clustermetrics.experiments import compare

pytestmark = pytest.mark.filterwarnings("ignore:Some intervals")
METRICS = ["nmi", "ari", "purity", "bcubed_f1", "vi"]
OPTIONS = [
    {"missing": "drop"},
    {"missing": "drop", "noise": "c0", "ignore": 3},
    {"missing": "noise"},
    {"missing": "noise", "noise": "c0", "noise_as": "drop"},
]


def sample(size=60):
    rng = np.random.default_rng(0)
    true = rng.integers(4, size=size)

    def predict(right):
        labels = np.where(rng.random(size) < right, true, rng.integers(5, size=size))
        return np.array([None if rng.random() < 0.1 else f"c{x}" for x in labels])

    return true, {"a": predict(0.7), "b": predict(0.5)}, rng.integers(3, size=size)


@pytest.mark.parametrize("options", OPTIONS)
def test_the_paired_test_follows_from_leaving_out_each_point(options):
    true, runs, weights = sample(250)
    found = compare(true, runs, "ari", confidence=0.9, sample_weight=weights, **options)

    def scores(weights):
        tables = [cm.contingency(true, x, sample_weight=weights, **options) for x in runs.values()]
        return np.array([[x.scores("ari")["ari"], x.coverage] for x in tables]).T

    (whole, coverage), left = scores(weights), []
    for i in np.arange(len(true)).repeat(weights):
        without, covered = scores(weights - (np.arange(len(true)) == i))
        if (covered <= coverage).any():  # else neither scores the point
            left.append(without)
    gaps = np.subtract(*np.transpose(left))
    squares = (gaps - gaps.mean()) ** 2
    error = math.sqrt((len(gaps) - 1) * squares.mean())
    step = math.sqrt((squares**2).sum() / squares.sum())
    bias = (len(gaps) - 1) * abs(gaps.mean() - (whole[0] - whole[1]))
    # The gap is first narrowed by one point's step, and by an allowance for bias.
    z = (abs(whole[0] - whole[1]) - step - 1.5 * bias) / error
    assert math.isnan(found["ari_p"].iloc[whole.argmax()])
    assert found["ari_p"].iloc[whole.argmin()] == pytest.approx(
        2 * stats.t.sf(z, (error / step) ** 2), rel=0.02
    )


def test_holm_ties_and_ranges():
    true = np.arange(300) % 3
    worse = np.where(np.arange(300) < 6, 0, true)
    alone = compare(true, {"best": true, "worse": worse}, "acc", confidence=0.99)
    found = compare(true, {"best": true, "worse": worse, "same": -true}, "acc", confidence=0.99)
    assert list(found) == ["acc", "acc_low", "acc_high", "acc_p", "n_clusters", "coverage"]
    assert found["acc_p"].tolist()[1:] == [3 * alone["acc_p"]["worse"], 1]  # of three pairs
    assert found["acc_high"]["best"] == 1 > found["acc_high"]["worse"]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("confidence", [None, 0.95])
def test_groups_equal_scoring_each_apart(options, confidence):
    true, runs, weights = sample(200)
    groups, metrics = np.array(list("zxy" * 67))[:200], ["acc", *METRICS]
    options = options | {"confidence": confidence}
    found = compare(true, runs, metrics, groups=groups, sample_weight=weights, **options)
    assert found.index.tolist() == [(method, group) for method in "ab" for group in "xyz"]
    for group in "xyz":
        part = groups == group
        parts = {name: labels[part] for name, labels in runs.items()}
        apart = compare(true[part], parts, metrics, sample_weight=weights[part], **options)
        pd.testing.assert_frame_equal(found.xs(group, level="group"), apart)


def test_ids_are_joined():
    true, runs, groups = sample()
    ids = [f"p{i}" for i in range(len(true))]
    shuffled = {
        name: {id: x for id, x in zip(ids[::-1], labels[::-1], strict=True) if x}
        for name, labels in runs.items()
    }
    by_id = dict(zip(ids[::-1], groups[::-1], strict=True))
    options = {"confidence": 0.95, "missing": "noise"}
    pd.testing.assert_frame_equal(
        compare(cm.Partition(true, ids), shuffled, groups=by_id, **options),
        compare(true, runs, groups=groups, **options),
    )


def test_a_stack_of_images_takes_a_group_for_each():
    true, pred = np.random.default_rng(0).integers(5, size=(2, 3, 20, 20))
    found = compare(true, {"a": pred}, "ari", groups=[0, 1, 2])
    expected = [cm.evaluate(*images, "ari")["ari"] for images in zip(true, pred, strict=True)]
    assert found["ari"].tolist() == expected


@pytest.mark.parametrize("confidence", [None, 0.95])
def test_an_emptied_group_has_no_score(confidence):
    runs = {"a": [0, 1, 1, 1], "b": [0, 0, 0, 1]}
    found = compare([9, 9, 0, 1], runs, "acc", groups=[0, 0, 1, 1], ignore=9, confidence=confidence)
    assert found["acc"].fillna(-1).tolist() == [-1, 0.5, -1, 1]
    assert found["coverage"].tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"confidence": 95}, "confidence must be a level between 0 and 1"),
        ({"confidence": "0.95"}, "confidence must be a level"),
        ({"confidence": 0.9, "metrics": "ami"}, "no standard error for ami"),
        ({"confidence": 0.9, "sample_weight": [0.5, 1, 1]}, "Standard errors .* fractional"),
        ({"groups": [0, 1]}, "groups has 2"),
        ({"groups": [0, None, 1]}, "groups has 1 missing value"),
        ({"groups": [None] * 3, "missing": "drop"}, "groups gives no point a group"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        compare([0, 0, 1], {"a": [0, 1, 1]}, **options)


def test_accuracy_has_wilsons_interval():
    true = np.arange(1000) % 2
    found = compare(true, {"a": true ^ (np.arange(1000) < 3)}, "acc", confidence=0.95)
    wilson = stats.binomtest(997, 1000).proportion_ci(method="wilson")
    assert found.loc["a", ["acc_low", "acc_high"]].tolist() == pytest.approx(list(wilson))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["acc", "nmi", "ari"])
def test_intervals_hold_their_level_on_a_small_sample(name):
    cells = np.full((10, 10), 0.003) + 0.07 * np.eye(10)
    whole = cm.Contingency.from_counts(np.rint(cells * 1e12).astype(int)).scores(name)[name]
    rng, held = np.random.default_rng(0), []
    for _ in range(100):
        true, pred = np.divmod(rng.choice(100, 2000, p=cells.ravel()), 10)
        found = compare(true, {"a": pred}, name, confidence=0.95).loc["a"]
        held.append(found[f"{name}_low"] <= whole <= found[f"{name}_high"])
    assert np.mean(held) >= 0.9


def test_equal_methods_seldom_differ():
    rng, true, differ = np.random.default_rng(0), np.arange(600) % 3, []
    for _ in range(100):
        guesses = np.where(rng.random((8, 600)) < 0.7, true, rng.integers(3, size=(8, 600)))
        differ.append(
            compare(true, dict(enumerate(guesses)), "acc", confidence=0.95)["acc_p"].min()
        )
    assert np.mean(np.less(differ, 0.05)) <= 0.08


def test_an_interval_that_would_not_hold_is_withheld():
    rng = np.random.default_rng(0)
    true, pred = rng.integers(500, size=(2, 2000))
    with pytest.warns(UserWarning, match="For nmi the score is too biased"):
        found = compare(true, {"a": pred}, "nmi", confidence=0.95).loc["a"]
    assert found["nmi"] == cm.evaluate(true, pred, "nmi")["nmi"]
    assert found[["nmi_low", "nmi_high"]].isna().all()


def test_pixels_are_no_independent_points():
    true = np.arange(1600).reshape(40, 40) // 400
    with pytest.warns(UserWarning, match="pixels"):
        found = compare(true, {"a": np.roll(true, 2, 0)}, "acc", confidence=0.95).loc["a"]
    assert found["acc"] == 0.8
    assert math.isnan(found["acc_low"])
