"""What releases 1.0.0 and 1.1.0 wrote into tests/data/v1 opens, whole. It is never rewritten."""

import ast
import functools
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustermetrics as cm
from tests.helpers import unpickled

STORED = Path(__file__).parent / "data/v1"
METRICS = list(cm.evaluate([0], [0], "all"))
TABLE = cm.contingency(list("aaabbbcc"), [1, 1, 2, 2, 2, 3, -1, -1], noise=-1)


def test_saved_tables():
    assert cm.Contingency.load(STORED / "text.cmt") == TABLE
    assert cm.Contingency.load(STORED / "empty.cmt").shape == (0, 0)
    fractional = cm.Contingency.load(STORED / "fractional.cmt")
    assert fractional.to_numpy().tolist() == [[0.5, 1.25], [0, 2]]
    assert fractional.true_labels.tolist() == [5, 2**40]


def test_a_table():
    assert unpickled(STORED / "table.pickle") == TABLE


def test_an_accumulator_goes_on_counting():
    counter = unpickled(STORED / "accumulator.pickle")
    counter.update([9, 0], [5, -1])
    true, pred = [0, 0, 1, 9, 1, 1, 9, 0], [4, 4, -1, 4, 5, 5, 5, -1]
    assert counter.table() == cm.contingency(true, pred, ignore=9, noise=-1)


def test_a_matching():
    matching = unpickled(STORED / "matching.pickle")
    assert matching.to_dict() == {1: "a", 2: "b"}
    assert matching.pred_labels.tolist() == [1, 2, -1]
    assert matching.counts.tolist() == [2, 2, 1]
    assert matching.relabel([2, -1, 1], unmatched="?").tolist() == ["b", "?", "a"]
    assert repr(matching).startswith("Matching: 3 pairs, 5 of 8 points")


def test_mistakes():
    splits, merges = unpickled(STORED / "mistakes.pickle")
    assert (splits, merges) == (TABLE.worst_splits(), TABLE.worst_merges())
    assert merges[0].parts == (("b", 2), ("a", 1))


def test_partitions():
    kept = unpickled(STORED / "partitions.pickle")
    assert kept["by position"].labels.tolist() == [[3, 3], [5, None]]
    assert kept["by id"].ids.tolist() == ["a", 7, (1, 2)]
    assert kept["by id"].labels.tolist() == ["x", "x", "y"]
    assert kept["ids of two columns"].ids.tolist() == [("a", "0"), ("b", "0"), ("b", "1.0")]
    for name, other in (
        ("ids of a file", {100001: 1, 100000: 0, 99999: 0}),
        ("ids of two columns", {("b", 1): 1, ("b", 0): 0, ("a", 0): 0}),
        ("empty rows", [5, 5, 6]),
        ("frozensets", [{2}, {0, 1}]),
    ):
        assert cm.adjusted_rand_score(kept[name], other) == 1


def test_object_matches():
    found = unpickled(STORED / "objects.pickle")
    assert (found.tp.tolist(), found.fp.tolist(), found.fn.tolist()) == ([3, 2], [0, 1], [1, 2])
    assert found.pairs(0.5) == [(0, 1, 7, 0.5), (0, 2, 8, 1.0), (1, 2, 7, 1.0)]
    more = found + cm.match_objects([1], [1], [0.5, 0.75])
    assert (more.tp.tolist(), more.pairs(0.75)[-1]) == ([4, 3], (2, 1, 1, 1.0))


def test_a_function_as_a_scorer_holds_it():
    assert unpickled(STORED / "function.pickle") is cm.adjusted_rand_score


def test_a_results_file_of_all_metrics_resumes_with_its_own_columns(tmp_path):
    labels = np.arange(40) % 2
    run = functools.partial(
        cm.experiments.run,
        {"sign": lambda *_: pytest.fail("a stored run was repeated")},
        {"toy": ([labels[:, None]], labels)},
        noise_rates=[0, 0.5],
        n_runs=2,
        ignore=7,
        noise=-1,
        results_file=shutil.copy(STORED / "results-all.csv", tmp_path),
        progress=False,
    )
    with pytest.raises(ValueError, match="To resume it, pass metrics=") as refusal:
        run(metrics="all")
    results = run(metrics=ast.literal_eval(re.search(r"\[.*\]", str(refusal.value))[0]))
    stored = pd.read_csv(STORED / "results-all.csv", converters=dict.fromkeys(METRICS, float))
    assert results.drop(columns="error").equals(stored.drop(columns=["error", "settings"]))
