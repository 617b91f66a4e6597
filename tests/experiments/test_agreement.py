"""Every run against every other."""

import signal
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import clustermetrics as cm
from clustermetrics._scoring.registry import METRICS
from clustermetrics.experiments import agreement
from tests.helpers import run_python

LABELS = np.random.default_rng(0).integers(5, size=(4, 80))
WEIGHTS = np.random.default_rng(1).integers(3, size=80)


@pytest.mark.parametrize("metric", METRICS)
def test_equals_evaluate(metric):
    found = agreement(dict(enumerate(LABELS.astype(str))), metric, n_threads=3)
    expected = [[cm.evaluate(x, y, metric)[metric] for y in LABELS] for x in LABELS]
    assert found.to_numpy() == pytest.approx(np.array(expected), abs=1e-14)
    assert found.equals(agreement(dict(enumerate(LABELS.astype(str))), metric, n_threads=1))


@pytest.mark.parametrize("noise_as", ["singletons", "drop"])
def test_options_act_on_both_runs(noise_as):
    options = {"sample_weight": WEIGHTS, "noise": 0, "ignore": 4, "noise_as": noise_as}
    found = agreement(pd.DataFrame(LABELS.T), "nmi", **options)
    pair = LABELS[[1, 3]].repeat(WEIGHTS, axis=1)
    pair = pair[:, ~np.isin(pair, [0, 4] if noise_as == "drop" else [4]).any(axis=0)]
    pair = np.where(pair == 0, 10 + np.arange(pair.shape[1]), pair)
    assert found[1][3] == found[3][1] == pytest.approx(cm.normalized_mutual_info_score(*pair))


def test_runs_on_different_ids():
    spans = [range(50), range(79, 19, -1), range(30, 70)]
    runs = {n: {f"p{i}": LABELS[n, i] for i in span} for n, span in enumerate(spans)}
    with pytest.raises(ValueError, match=r"predictions\[1\] lacks 20 ids"):
        agreement(runs)
    shared = cm.adjusted_rand_score(*LABELS[1:3, 30:70])
    assert agreement(runs, missing="drop")[1][2] == shared
    filled = [LABELS[2, i] if i in spans[2] else 100 + i for i in range(20, 80)]
    assert agreement(runs, missing="noise")[1][2] == cm.adjusted_rand_score(LABELS[1, 20:], filled)
    with pytest.raises(ValueError, match="other runs have further ids"):
        agreement(runs, missing="drop", sample_weight=WEIGHTS[:50])


def test_runs_that_share_no_point():
    with pytest.warns(UserWarning, match="no point left"):
        found = agreement({"a": [0, None], "b": [None, 0]}, missing="drop")
    assert found.fillna(-1).to_numpy().tolist() == [[1, -1], [-1, 1]]


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        ([0, 1], {}, r"predictions\['b'\] has 2"),
        ([0, None, 1], {}, r"predictions\['b'\] has 1 missing"),
        ([0, 1, 1], {"metric": "all"}, "one metric"),
        ([0, 1, 1], {"sample_weight": [1, -1, 1]}, "not negative"),
        ([0, 1, 1], {"sample_weight": [1, 0.5, 1], "noise": 1}, "whole weights"),
    ],
)
def test_refusals(second, options, message):
    with pytest.raises(ValueError, match=message):
        agreement({"a": [0, 0, 1], "b": second}, **options)


@pytest.mark.parametrize(("printed", "name"), [("ARI", "ari"), ("PUR", "purity")])
def test_names_as_tables_print_them(printed, name):
    runs = {"a": [0, 0, 1, 1], "b": [0, 1, 2, 2]}
    assert agreement(runs, printed).equals(agreement(runs, name))


def test_ctrl_c_begins_no_further_pair(monkeypatch):
    begun, caught = [], threading.Event()

    def score(*_):
        begun.append(threading.current_thread())
        if len(begun) == 1:
            signal.raise_signal(signal.SIGINT)  # in this thread, which does not wake the caller
        caught.wait(20)
        return 1.0

    monkeypatch.setattr("clustermetrics.experiments._agreement._score", score)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            agreement({run: [0, 1] for run in range(4)}, n_threads=2)
    finally:
        signal.signal(signal.SIGINT, previous)
        caught.set()
    for thread in begun:
        thread.join()
    assert threading.main_thread() not in begun
    assert len(begun) <= 2


@pytest.mark.process
@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_ends_a_program_whose_pairs_would_run_for_minutes():
    script = """
        import os, signal, threading, numpy as np, pandas
        from clustermetrics.experiments import agreement

        signal.signal(signal.SIGINT, signal.default_int_handler)
        n = np.arange(10**5)
        runs = {"a": n, "b": np.maximum(n, 1), "c": np.maximum(n, 2)}
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            agreement(runs, "ami", sample_weight=n * 1000 + 1, n_threads=2)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_python(script, timeout=30) == "stopped"


def test_threads_report_the_first_bad_run():
    runs = {"good": [0, 1], **{name: [1j, 2j] for name in "abcd"}}
    with pytest.raises(ValueError, match=r"predictions\['a'\]"):
        agreement({name: np.array(x) for name, x in runs.items()}, n_threads=3)
