"""`run` never returns the results of a method that has since changed."""

import functools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

from clustermetrics import experiments
from clustermetrics.experiments._fingerprint import fingerprint
from tests.helpers import run_python

LABELS = np.arange(12) % 3
DATA = {"toy": ([LABELS[:, None] * 1.0], LABELS)}
GRID = {"noise_rates": [0], "n_runs": 2, "progress": False}
SOURCE = """
import numpy as np
STEP = 1
def helper(n):
    return np.arange(n) // STEP
def method(views, k, seed, offset=0):
    return helper(12) % k + offset
"""


def defined(source):
    names = {"__name__": "__main__"}
    exec(compile(source, "<script>", "exec"), names)
    return names["method"]


def cycle(period):
    return lambda views, k, seed: np.arange(12) % period


def with_estimator(estimator):
    return lambda views, k, seed: estimator.fit_predict(views[0])


@pytest.fixture(params=["results_file", "predictions_dir"])
def run(request, tmp_path):
    return functools.partial(
        experiments.run, datasets=DATA, **GRID, **{request.param: tmp_path / "x"}
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [("STEP = 1", "STEP = 2"), ("// STEP", "* STEP"), ("offset=0", "offset=1"), ("% k", "% 2")],
)
def test_all_that_the_code_names_counts(old, new):
    assert fingerprint(defined(SOURCE)) != fingerprint(defined(SOURCE.replace(old, new)))


@pytest.mark.parametrize(
    "make",
    [
        cycle,
        lambda x: cycle(np.array([x])),
        lambda x: functools.partial(defined(SOURCE), offset=x),
        lambda x: with_estimator(KMeans(x)),
    ],
)
def test_closures_arguments_and_parameters_count(make):
    assert fingerprint(make(2)) == fingerprint(make(2)) != fingerprint(make(3))


def test_layout_and_fitting_do_not_count():
    moved = "\n\n" + SOURCE.replace("    return helper", "    # A comment.\n\n    return helper")
    assert fingerprint(defined(moved)) == fingerprint(defined(SOURCE))
    fitted = KMeans(2, n_init=1).fit(DATA["toy"][0][0])
    assert fingerprint(with_estimator(fitted)) == fingerprint(with_estimator(KMeans(2, n_init=1)))


@pytest.mark.process
def test_a_new_process_finds_the_same_fingerprint():
    script = """
        from clustermetrics.experiments._fingerprint import fingerprint
        WORDS = {"a", "b", "c", "d"}
        print(fingerprint(lambda views, k, seed: [x in {"p", "q", "r"} for x in WORDS]))
    """
    assert run_python(script) == run_python(script)


def test_a_changed_method_is_refused_refitted_or_kept(run):
    assert run({"m": cycle(3)})["acc"].tolist() == [100, 100]
    with pytest.raises(ValueError, match="'m' has changed.*if_changed=\"refit\""):
        run({"m": cycle(1)})
    assert run({"m": cycle(1)}, if_changed="keep")["acc"].tolist() == [100, 100]
    assert run({"m": cycle(3)})["acc"].tolist() == [100, 100]  # "keep" left the fingerprint
    assert run({"m": cycle(1)}, if_changed="refit")["acc"].round().tolist() == [33, 33]
    assert run({"m": cycle(1)})["acc"].round().tolist() == [33, 33]


def test_a_method_that_keeps_a_log_is_still_the_same(run, capsys):
    calls = []

    def method(views, k, seed):
        calls.append(seed)
        return LABELS

    run({"m": method})
    run({"m": method}, n_runs=3, progress=True)
    assert len(calls) == 3
    assert capsys.readouterr().err == "Reused 2 of 3 results.\n"


def test_a_second_job_on_one_results_file_is_refused(tmp_path):
    keywords = GRID | {"results_file": tmp_path / "results.csv"}

    def starts_another(views, k, seed):
        with pytest.raises((ValueError, OSError), match="[Aa]nother"):
            experiments.run({"other": cycle(3)}, DATA, **keywords)
        return LABELS

    assert experiments.run({"m": starts_another}, DATA, **keywords)["error"].isna().all()
    assert experiments.run({"other": cycle(3)}, DATA, **keywords)["error"].isna().all()


@pytest.mark.process
def test_a_killed_refit_loses_no_other_rows(tmp_path):
    path = tmp_path / "results.csv"
    before = experiments.run({"a": cycle(3), "b": cycle(2)}, DATA, results_file=path, **GRID)
    script = f"""if True:
        import os, sys, numpy as np
        from clustermetrics import experiments
        labels = np.arange(12) % 3
        experiments.run(
            {{"a": lambda *_: os._exit(9)}}, {{"toy": ([labels[:, None] * 1.0], labels)}},
            results_file=sys.argv[1], if_changed="refit", **{GRID},
        )
    """
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 9
    assert (pd.read_csv(path)["method"] == "b").sum() == 2
    after = experiments.run({"a": cycle(3), "b": cycle(2)}, DATA, results_file=path, **GRID)
    assert after.equals(before)


def test_a_rate_given_as_the_noise_label_is_refused():
    with pytest.raises(ValueError, match="noise_rates"):
        experiments.run({"m": cycle(3)}, DATA, noise=0.5)
