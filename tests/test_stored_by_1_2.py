"""What release 1.2.0 wrote into tests/data/v1.2 opens, whole. It is never rewritten."""

import functools
import shutil
from pathlib import Path

import numpy as np
import pytest

import clustermetrics as cm
from tests.helpers import run_python, unpickled

STORED = Path(__file__).parent / "data/v1.2"
TABLE = cm.contingency(list("aaabbbcc"), [1, 1, 2, 2, 2, 3, -1, -1], noise=-1)


def test_a_table_and_what_it_gives():
    kept = unpickled(STORED / "classes.pickle")
    assert kept["Contingency"] == TABLE
    assert kept["Mistake"] == TABLE.worst_merges()[0]
    assert kept["Matching"].relabel([1, 2, 3], keep_spare=True).tolist() == ["a", "b", "spare 3"]


def test_accumulators_go_on_counting():
    kept = unpickled(STORED / "classes.pickle")
    kept["Accumulator"].update([9, 0], [5, -1])
    true, pred = [0, 0, 1, 9, 1, 1, 9, 0], [4, 4, -1, 4, 5, 5, 5, -1]
    assert kept["Accumulator"].table() == cm.contingency(true, pred, ignore=9, noise=-1)
    assert kept["idle Accumulator"].table().shape == (0, 0)


def test_object_matches():
    found = unpickled(STORED / "classes.pickle")["ObjectMatches"]
    assert (found.tp.tolist(), found.fp.tolist(), found.fn.tolist()) == ([2, 1], [0, 1], [0, 1])
    assert found.pairs(0.4) == [(0, 1, 7, 0.5), (0, 2, 8, 1.0)]


def test_an_error_and_the_facts_of_a_metric():
    kept = unpickled(STORED / "classes.pickle")
    assert type(kept["InvalidParameterError"]) is cm.InvalidParameterError
    assert str(kept["InvalidParameterError"]) == "beta must be a number."
    assert kept["MetricFacts"]._asdict() == cm.METRICS["vi"]._asdict()


@pytest.mark.process
def test_a_pickle_may_be_what_imports_the_package():
    stored = "b'cclustermetrics._base.errors\\nInvalidParameterError\\n.'"
    assert run_python(f"import pickle; print(pickle.loads({stored}).__name__)") == (
        "InvalidParameterError"
    )


def test_every_function_and_class_by_name():
    kept = unpickled(STORED / "functions.pickle")
    assert len(kept) == 45
    for name, thing in kept.items():
        assert thing is functools.reduce(getattr, name.split("."), cm)


def test_partitions():
    kept = unpickled(STORED / "partitions.pickle")
    assert kept["by position"].labels.tolist() == [3, 3, None, 5]
    assert kept["by id"].ids.tolist() == ["a", 7, (1, 2)]
    assert kept["two tables"].ids.tolist() == [("left", 7), ("left", 8), ("right", 7)]
    by_file_ids = cm.Partition([0, 0, 1], kept["its ids"])
    for partition, other in (
        (kept["ids of a file"], {("b", 1): 1, ("b", 0): 0, ("a", 0): 0}),
        (by_file_ids, {("b", 1): 1, ("b", 0): 0, ("a", 0): 0}),
        (kept["empty rows"], [1, 1, 2]),
        (kept["frozensets"], [{2}, {0, 1}]),
    ):
        assert cm.adjusted_rand_score(partition, other) == 1
    assert kept["frozensets that overlap"].labels.tolist() == [{0, 1}, {1}]


def test_metrics_of_a_training_loop_go_on_counting():
    torch = pytest.importorskip("torch")
    from clustermetrics.torchmetrics import ClusteringScores

    pickled = unpickled(STORED / "metrics.pickle")
    states = torch.load(STORED / "state_dicts.pt", weights_only=True)
    for kind, ids in (("cells", {}), ("points", {"ids": [5]})):
        loaded = ClusteringScores(["acc", "purity"], ignore=-100)
        loaded.load_state_dict(states[kind])
        for metric in (pickled[kind], loaded):
            metric.update([5], [1], **ids)
            assert float(metric.compute()["acc"]) == 4 / 5


@pytest.mark.parametrize(
    ("keyword", "name"), [("predictions_dir", "predictions"), ("results_file", "results.csv")]
)
def test_a_protocol_resumes_with_no_new_fit(keyword, name, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    results = cm.experiments.run(
        dict.fromkeys(["list", "dict", "sets"], lambda *_: pytest.fail("a run was repeated")),
        {"toy": ([np.arange(12.0).reshape(6, 2)], np.arange(6) % 3)},
        noise_rates=[0],
        n_runs=1,
        missing="drop",
        progress=False,
        **{keyword: tmp_path / name},
    )
    assert results["acc"].tolist() == [100, 50, 100]
