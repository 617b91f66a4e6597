"""Each option equals editing the points by hand."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import clustermetrics as cm
from tests import reference
from tests.helpers import cells_of, label_pairs

LABEL = st.integers(-1, 3) | st.none()
OPTIONS = st.fixed_dictionaries(
    {
        "ignore": st.lists(st.integers(-1, 5), max_size=2),
        "noise": st.sampled_from([None, -1, 0, 9]),
        "noise_as": st.sampled_from(["singletons", "drop"]),
        "missing": st.sampled_from(["drop", "noise"]),
    }
)


def edited(true, pred, weights, ignore, noise, noise_as, missing):
    points = [(t, p) for t, p, w in zip(true, pred, weights, strict=True) for _ in range(w)]
    kept = []
    for position, (t, p) in enumerate(points):
        is_noise = missing == "noise" if p is None else p == noise
        if t is None or t in ignore or (is_noise and noise_as == "drop"):
            continue
        if is_noise or p is not None:
            kept.append((t, 100 + position if is_noise else p))
    return [t for t, _ in kept], [p for _, p in kept]


@given(label_pairs(LABEL, LABEL, max_size=12), OPTIONS, st.data())
def test_options(pair, options, data):
    weights = [data.draw(st.integers(0, 3)) for _ in pair[0]]
    true, pred = edited(*pair, weights, **options)
    assume(true)
    scores = cm.evaluate(*pair, "all", sample_weight=weights, **options)
    assert scores == cm.evaluate(true, pred, "all")

    table, plain = (
        cm.contingency(*pair, sample_weight=weights, **options),
        cm.contingency(true, pred),
    )
    assert table.scores("all") == scores
    assert (table.shape, table.nnz, table.total) == (plain.shape, plain.nnz, plain.total)
    assert table.coverage == len(true) / sum(weights)
    assert len(table.pred_labels) == table.shape[1]
    assert cm.Contingency.from_counts(table.to_scipy()).scores("all") == scores
    assert table.match().counts.sum() / table.total == scores["acc"]
    assert [m[:4] for m in table.worst_splits()] == [m[:4] for m in plain.worst_splits()]


@pytest.mark.parametrize("seed", range(5))
def test_noise_in_a_larger_table(seed):
    rng = np.random.default_rng(seed)
    true = rng.integers(400, size=2000)
    pred = np.where(rng.random(2000) < 0.25, rng.integers(-200, 400, size=2000), true // 2).clip(-1)
    separate = np.where(pred < 0, 1000 + np.arange(2000), pred)
    assert cm.evaluate(true, pred, "all", noise=-1) == cm.evaluate(true, separate, "all")


def test_a_trillion_singletons_take_no_memory():
    table = cm.contingency([0, 1], [-1, 5], sample_weight=[10**12, 10**12], noise=-1)
    assert table.shape == (2, 10**12 + 1)
    assert table.scores(["acc", "purity"]) == {"acc": (10**12 + 1) / (2 * 10**12), "purity": 1}
    with pytest.raises(ValueError, match="too many to list"):
        table.to_scipy()


@pytest.mark.parametrize(
    ("labels", "ignore", "left"),
    [
        (np.array([0, 255], np.uint8), -2, 2),
        (np.array([0, 1]), [0.5, "2", 2**70], 2),
        (np.array([0, 1]), 1.0, 1),
        (np.array([2**62, 2**62 + 1]), float(2**62), 1),
        (np.array([0, 1]), np.array([1, 7]), 1),
        (np.array([0, 1, 2]), range(2), 1),
        (np.array([True, False]), 0, 1),
        (np.array(["ab", "a"]), "ab", 1),
        (np.array(["ab", "a"]), ["abc", b"b"], 2),
        (np.array(["2020-01-01", "2020-01-02"], "M8[ns]"), datetime.date(2020, 1, 1), 1),
        (np.array(["2020-01-01", "2020-01-02"], "M8[D]"), pd.Timestamp("2020-01-01 12:00"), 2),
        ([1, "1", 2], {"1"}, 2),
    ],
)
def test_ignore_compares_without_converting(labels, ignore, left):
    assert cm.contingency(labels, range(len(labels)), ignore=ignore).total == left


@pytest.mark.parametrize("dtype", [bool, "u1", ">i4", "f2", "f4", np.longdouble, object])
def test_whole_weights_of_any_type(dtype):
    table = cm.contingency([0, 1, 1], [0, 1, 1], sample_weight=np.array([0, 1, 1], dtype))
    assert cells_of(table) == reference.table_of([1, 1], [1, 1])
    assert type(table.total) is int


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [1, -1]}, "holds -1 at position 1"),
        ({"sample_weight": [np.nan, 1]}, "holds nan at position 0"),
        ({"sample_weight": [1, np.inf]}, "finite"),
        ({"sample_weight": [1, None]}, "none missing"),
        ({"sample_weight": np.ma.masked_array([1, 1], [0, 1])}, "masked"),
        ({"sample_weight": ["1", "2"]}, "must hold numbers"),
        ({"sample_weight": [1]}, "sample_weight has 1"),
        ({"sample_weight": 2}, "sample_weight has shape"),
        ({"sample_weight": [2**62, 2**62]}, "limit"),
        ({"sample_weight": [2**63, 1]}, "limit"),
        ({"sample_weight": [1e308, 1e308]}, "limit"),
        ({"sample_weight": [0, 0]}, "No points are left"),
        ({"sample_weight": [0.5, 1], "noise": 0}, 'Pass noise_as="drop"'),
        ({"ignore": [0, 1]}, "No points are left"),
        ({"ignore": 0, "noise": 1, "noise_as": "drop"}, "No points are left"),
        ({"ignore": np.nan}, "cannot be a missing value"),
        ({"noise": [0, 1]}, "noise takes single labels"),
        ({"noise_as": "cluster"}, "noise_as must be one of"),
        ({"missing": None}, "missing must be one of"),
        ({"n_threads": 0}, "n_threads must be a positive integer"),
        ({"n_threads": 1.5}, "n_threads must be a positive integer"),
    ],
)
@pytest.mark.parametrize("function", [cm.purity_score, cm.contingency])
def test_bad_options(function, options, message):
    with pytest.raises(ValueError, match=message):
        function([0, 1], [0, 1], **options)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["-1", "0"], {"noise": -1}),
        ([-1, 0], {"noise": "-1"}),
        ([-1, -2], {"noise": (-1, -2)}),
        (["Unknown", "a"], {"ignore": "unknown"}),
        (["02", "1"], {"ignore": "2"}),
        ([b"bg", b"a"], {"ignore": "bg"}),
    ],
)
def test_an_option_that_misses_a_near_twin_is_refused(labels, options):
    with pytest.raises(ValueError, match="matches no label, but"):
        cm.contingency(labels, labels, **options)


def test_a_table_of_zeros_is_refused():
    with pytest.raises(ValueError, match="no points are left"):
        cm.Contingency.from_counts([[0, 0], [0, 0]])


def test_weights_too_small_to_multiply_are_refused():
    counts = np.ones((3, 3))
    assert cm.Contingency.from_counts(counts * 1e-290).scores("bcubed_f1") == pytest.approx(
        {"bcubed_f1": 1 / 3}, abs=1e-15
    )
    with pytest.raises(ValueError, match="below the limit"):
        cm.Contingency.from_counts(counts * 5e-324).scores("bcubed_f1")
