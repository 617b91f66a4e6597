"""`compare` with `confidence` and with `groups`."""

import math

import numpy as np
import pandas as pd
import pytest

import clustermetrics as cm
from clustermetrics.experiments import compare

pytestmark = pytest.mark.filterwarnings("ignore:Intervals from")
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
def test_the_paired_test_equals_leaving_out_each_point(options):
    true, runs, weights = sample()
    found = compare(true, runs, METRICS, confidence=0.9, sample_weight=weights, **options)

    def scores(weights):
        return compare(true, runs, METRICS, sample_weight=weights, **options)

    whole, gaps = scores(weights), []
    for i in np.arange(len(true)).repeat(weights):
        left = scores(weights - (np.arange(len(true)) == i))
        if (left["coverage"] <= whole["coverage"]).any():  # else neither scores the point
            gaps.append((left.loc["a"] - left.loc["b"])[METRICS])
    errors = np.sqrt((len(gaps) - 1) * pd.DataFrame(gaps).var(ddof=0))
    for name in METRICS:
        best = whole[name].idxmin() if name == "vi" else whole[name].idxmax()
        z = abs(whole[name]["a"] - whole[name]["b"]) / errors[name]
        assert math.isnan(found[f"{name}_p"][best])
        assert found[f"{name}_p"].drop(best).item() == pytest.approx(math.erfc(z / 2**0.5))
    table = cm.contingency(true, runs["a"], sample_weight=weights, **options)
    margin = 1.6448536 * table.standard_errors("nmi")["nmi"]
    assert found.loc["a", "nmi_low"] == pytest.approx(whole.loc["a", "nmi"] - margin)


def test_holm_ties_and_ranges():
    true = np.arange(300) % 3
    worse = np.where(np.arange(300) < 6, 0, true)
    alone = compare(true, {"best": true, "worse": worse}, "acc", confidence=0.99)
    found = compare(true, {"best": true, "worse": worse, "same": -true}, "acc", confidence=0.99)
    assert list(found) == ["acc", "acc_low", "acc_high", "acc_p", "n_clusters", "coverage"]
    assert found["acc_p"].tolist()[1:] == [2 * alone["acc_p"]["worse"], 1]
    assert found["acc_high"].tolist() == [1, 1, 1]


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
