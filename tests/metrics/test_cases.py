"""Inputs that have broken other libraries, and real label sets with their known scores."""

import json
import math
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustermetrics as cm

CASES = json.loads((Path(__file__).parents[1] / "data/cases.json").read_text())
MESSAGES = {
    "none-among-strings": "labels_true has 2 missing values, the first at position 2",
    "nan-among-strings": "labels_true has 2 missing values, the first at position 2",
    "length-mismatch": "labels_true has 5 and labels_pred has 4",
}


def labels_of(case, side):
    if "cells" in case:
        cells = np.array(case["cells"])
        return np.repeat(cells[:, 0 if side == "true" else 1], cells[:, 2])
    labels = case[f"labels_{side}"]
    if case.get("null_as") == "nan":
        return [math.nan if label is None else label for label in labels]
    if f"categories_{side}" in case:
        return pd.Categorical(labels, case[f"categories_{side}"])
    if f"index_{side}" in case:
        return pd.Series(labels, case[f"index_{side}"])
    return np.array(labels, case["dtype"]) if "dtype" in case else labels


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    true, pred = labels_of(case, "true"), labels_of(case, "pred")
    if "expect_error" in case:
        with pytest.raises(ValueError, match=MESSAGES[case["name"]]):
            cm.evaluate(true, pred)
    elif "expect_warning" in case or not len(true):
        # Only the functions that scikit-learn has score these, and none scores two orders.
        with pytest.raises(ValueError, match="continuous|another order|no points"):
            cm.evaluate(true, pred)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Clustering metrics expects discrete values")
            assert cm.adjusted_rand_score(list(true), list(pred)) == pytest.approx(
                case["expect"]["ari"]
            )
    else:
        scores = cm.evaluate(true, pred, list(case["expect"]))
        assert scores == pytest.approx(case["expect"], abs=1e-14)
        assert all(score <= 1 for name, score in scores.items() if name != "mi")

    for variant in case.get("variants", []):
        names = list(variant["expect"])
        if "counts" in variant:
            scores = cm.Contingency.from_counts(variant["counts"]).scores(names)
        else:
            scores = cm.evaluate(true, pred, names, **variant["options"])
        assert scores == pytest.approx(variant["expect"], abs=1e-14)
    if "mapping" in case:
        assert cm.contingency(true, pred).match().to_dict() == dict(case["mapping"])
    if size := case.get("batch_size"):
        counter = cm.Accumulator()
        for start in range(0, len(true), size):
            counter.update(true[start : start + size], pred[start : start + size])
        assert counter.table().scores(list(case["expect"])) == pytest.approx(
            case["expect"], abs=1e-14
        )


def real_pair(folder, name):
    with np.load(folder / f"pairs/{name}.npz") as arrays:
        return arrays["labels_true"], arrays["labels_pred"]


def test_real_pairs(outside_data):
    known = json.loads((outside_data / "pairs/expected.json").read_text())
    assert len(known) == 14
    for name, expected in known.items():
        scores = cm.evaluate(*real_pair(outside_data, name), list(expected))
        assert scores == pytest.approx(expected, abs=1e-12), name


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        ("gala_em_watershed", [0.184528598128, 1.647744118602]),
        ("gala_em_agglomerated", [0.364881874138, 0.304538608424]),
    ],
)
def test_published_variation_of_information(outside_data, name, bits):
    volumes = [labels.reshape(50, 100, 200) for labels in real_pair(outside_data, name)]
    scores = cm.evaluate(*volumes, ["vi_merge", "vi_split"], ignore=0)
    assert [nats / math.log(2) for nats in scores.values()] == pytest.approx(bits, abs=1e-11)


@pytest.mark.parametrize(("name", "nca"), [("birch1_kmeans100", 0.96), ("worms2_ward35", 0.47)])
def test_published_nca(outside_data, name, nca):
    assert round(cm.evaluate(*real_pair(outside_data, name), "nca", ignore=0)["nca"], 2) == nca


def test_the_treatment_of_noise_decides_the_patentsview_score(outside_data):
    pair = real_pair(outside_data, "patentsview_ref_vs_2017_missing")
    choices = [{"noise": -1, "noise_as": "drop"}, {"noise": -1}, {}]
    scores = [cm.evaluate(*pair, "pair_f1", ignore=-1, **options)["pair_f1"] for options in choices]
    assert [round(score, 2) for score in scores] == [0.99, 0.67, 0.21]
