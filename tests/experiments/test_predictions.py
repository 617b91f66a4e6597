"""`run(predictions_dir=)`."""

import enum
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import clustermetrics as cm
from clustermetrics import experiments

LABELS = np.arange(6) % 3
VIEW = np.arange(12.0).reshape(6, 2)
STORED = Path(__file__).parents[1] / "data/predictions-v1"


def chance(views, n_clusters, seed):
    return np.random.default_rng(seed).integers(n_clusters, size=6)


def never(views, n_clusters, seed):
    pytest.fail("a kept prediction was made again")


def run(method, folder, views=(VIEW,), labels=LABELS, name="m", **keywords):
    keywords = {"noise_rates": [0], "n_runs": 1, "progress": False} | keywords
    keywords["if_changed"] = "keep"  # so that another function can stand in for a method
    data = {"toy": (views, labels)}
    return experiments.run({name: method}, data, predictions_dir=folder, **keywords)


@pytest.mark.parametrize(
    "change",
    [
        {"metrics": ["ari", "miou"], "percent": False},
        {"noise": 1, "noise_as": "drop", "average_method": "max", "n_threads": 1},
        {"ignore": 7, "missing": "drop"},
        {"labels": np.sort(LABELS)},
    ],
)
def test_other_scoring_needs_no_fit(tmp_path, change):
    grid = {"noise_rates": [0, 0.5], "n_runs": 2}
    folder = tmp_path / "not/yet/made"
    assert run(chance, folder, **grid).equals(run(chance, None, **grid))
    assert run(never, folder, **grid, **change).equals(run(chance, None, **grid, **change))


def nested(middle):
    items = np.empty(6, object)
    items[:] = [np.where(np.arange(5000) == 2500, middle, 0) for _ in range(6)]
    return [items]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"name": "other"}),
        ({}, {"seed": 1}),
        ({}, {"ignore": 0}),  # which takes a class away, and so changes n_clusters
        ({}, {"views": [VIEW + 1e-12]}),
        ({}, {"views": [VIEW.astype("f4")]}),
        ({}, {"views": [VIEW.reshape(6, 1, 2)]}),
        ({}, {"views": VIEW}),
        ({}, {"views": {0: VIEW}}),
        ({}, {"views": [sparse.csr_matrix(VIEW)]}),
        ({"views": {"a": VIEW, "b": -VIEW}}, {"views": {"b": VIEW, "a": -VIEW}}),
        ({"views": [LABELS * 0 + 2**60]}, {"views": [LABELS * 0 + 2**60 + 1]}),
        ({"views": [sparse.eye(6, 9)]}, {"views": [sparse.eye(6, 9, 1)]}),
        ({"views": nested(0)}, {"views": nested(1)}),
        ({"noise_rates": [0.5]}, {"noise_rates": [0.5], "noise_kind": "shuffle"}),
        (
            {"noise_rates": [0.5], "noise_kind": lambda rows, rng: rows + 1},
            {"noise_rates": [0.5], "noise_kind": lambda rows, rng: rows + 2},
        ),
    ],
)
def test_whatever_the_method_sees_is_in_the_key(tmp_path, first, second):
    run(lambda *_: [0] * 6, tmp_path, **first)
    assert run(lambda *_: LABELS, tmp_path, **second)["acc"].item() == 100
    assert run(never, tmp_path, **first)["acc"].item() < 50


RETURNED = {
    "text": lambda: list("abcabb"),
    "mixed": lambda: [1, "1", b"1", 1, "1", (1, b"x")],
    "huge": lambda: np.array([2**64 - 2, 2**64 - 3, 0] * 2, "u8"),
    "missing": lambda: np.ma.array([0, 1, 2, 0, 1, 1], mask=[0, 0, 0, 1, 0, 0]),
    "nothing known": lambda: [None] * 6,
    "floats": lambda: np.array([0, 1, np.nan, 0, 1, -1]),
    "column": lambda: LABELS[::-1, None],
    "generator": lambda: (x // 2 for x in range(6)),
    "categories": lambda: pd.Series(list("aabbcc"), dtype="category"),
    "mapping": lambda: {5: "x", 2: "x", 0: "y", 1: "y"},
    "sets": lambda: [{3, 0}, {1, 2, 4}],
    "frozensets": lambda: [frozenset({3, 0}), frozenset({1, 2, 4, 5})],
    "frozenset labels": lambda: np.array([frozenset({x // 2, "a"}) for x in range(6)]),
    "partition": lambda: cm.Partition([7, 7, 8], ids=[4, 1, 0]),
}


@pytest.mark.parametrize("kind", RETURNED)
def test_labels_and_ids_of_any_form_are_kept(tmp_path, kind):
    options = {"metrics": "all", "missing": "noise", "noise": -1}
    expected = run(lambda *_: RETURNED[kind](), None, **options)
    assert expected["error"].isna().all()
    assert run(lambda *_: RETURNED[kind](), tmp_path, **options).equals(expected)
    assert run(never, tmp_path, **options).equals(expected)


def test_a_stored_folder_loads(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "kept")
    for kind in ("huge", "mixed", "mapping", "frozensets"):
        expected = run(lambda *_, kind=kind: RETURNED[kind](), None, name=kind, missing="noise")
        assert run(never, folder, name=kind, missing="noise").equals(expected)


def test_numpy_reads_a_file(tmp_path):
    seed = run(lambda *_: list("abcabb"), tmp_path)["seed"].item()
    with np.load(*tmp_path.iterdir()) as file:
        trial = json.loads(file["header.json"])["trial"]
        assert np.array(json.loads(file["labels.json"]))[file["codes"]].tolist() == list("abcabb")
    assert trial == {"dataset": "toy", "noise": 0, "run": 0, "method": "m", "seed": seed}


def test_a_prediction_that_an_option_refuses_is_kept(tmp_path):
    with pytest.warns(UserWarning, match="missing value"):
        run(lambda *_: [0, 1, 2, 0, 1, None], tmp_path)
    assert run(never, tmp_path, missing="drop")["acc"].item() == 100


@pytest.mark.parametrize("broken", [lambda *_: 1 / 0, lambda *_: [0], lambda *_: None])
def test_a_mended_method_runs_again(tmp_path, broken):
    with pytest.warns(UserWarning, match="'m' failed"):
        run(broken, tmp_path)
    assert run(lambda *_: LABELS, tmp_path)["acc"].item() == 100


def with_member(path, name, array):
    with zipfile.ZipFile(path) as archive:
        members = {x: archive.read(x) for x in archive.namelist() if x != name}
    with zipfile.ZipFile(path, "w") as archive:
        for other, content in members.items():
            archive.writestr(other, content)
        with archive.open(name, "w") as member:
            np.save(member, array)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "truncated"),
        (lambda path: shutil.copy(min(STORED.iterdir()), path), "another run"),
        (lambda path: cm.contingency([0], [0]).save(path), "not a prediction"),
        (lambda path: with_member(path, "codes.npy", np.arange(6)), "codes do not fit"),
        (lambda path: with_member(path, "labels.npy", np.array([None])), "pickled"),
    ],
)
def test_a_damaged_file_is_made_again(tmp_path, damage, message):
    expected = run(chance, tmp_path)
    damage(*tmp_path.iterdir())
    with pytest.warns(UserWarning, match=f"{message}.*'m' is run again"):
        assert run(chance, tmp_path).equals(expected)
    assert run(never, tmp_path).equals(expected)


def test_labels_that_cannot_be_saved_are_still_scored(tmp_path):
    colours = list(enum.Enum("Colour", "red green blue"))
    with pytest.warns(UserWarning, match="scored, but not kept.*Colour"):
        assert run(lambda *_: colours * 2, tmp_path)["acc"].item() == 100
    assert not list(tmp_path.iterdir())


def test_a_bad_folder_is_found_before_anything_runs(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FileExistsError):
        run(never, tmp_path / "file")


@pytest.mark.process
def test_a_killed_run_loses_no_finished_prediction(tmp_path):
    script = """if True:
        import os, pathlib, sys, numpy as np
        from clustermetrics import experiments
        replace, written = pathlib.Path.replace, []

        def replace_twice(*paths):
            written.append(replace(*paths) if len(written) < 2 else os._exit(9))

        pathlib.Path.replace = replace_twice
        data = {"toy": ([np.arange(12.0).reshape(6, 2)], np.arange(6) % 3)}
        methods = {"m": lambda *_: [0] * 6}
        experiments.run(methods, data, noise_rates=[0], predictions_dir=sys.argv[1])
    """
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path], capture_output=True, check=False
    )
    assert done.returncode == 9
    assert run(lambda *_: LABELS, tmp_path, n_runs=3)["purity"].round().tolist() == [33, 33, 100]
