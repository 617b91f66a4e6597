import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clustermetrics as cm
from clustermetrics import experiments

LABELS = np.arange(60) % 3 + 1
DATA = {"toy": ([LABELS[:, None] * 1.0, np.ones((60, 2))], LABELS)}


def rounding(views, n_clusters, seed):
    return np.rint(views[0][:, 0]).astype(int)


def chance(views, n_clusters, seed):
    return np.random.default_rng(seed).integers(n_clusters, size=len(views[0]))


def never(views, n_clusters, seed):
    raise SystemExit("this result should have come from the file")


def run(methods, datasets=DATA, **keywords):
    defaults = {"noise_rates": [0.1, 0.5], "n_runs": 2, "progress": False}
    defaults["if_changed"] = "keep"  # so that another function can stand in for a method
    return experiments.run(methods, datasets, **defaults | keywords)


def test_the_defaults_are_the_protocol(capsys):
    results = experiments.run({"constant": lambda views, k, seed: np.zeros(60, int)}, DATA)
    assert results.groupby("noise").size().to_dict() == dict.fromkeys([0.1, 0.3, 0.5, 0.7, 0.9], 10)
    assert list(results.columns[5:8]) == ["acc", "nmi", "purity"]
    assert results[["acc", "nmi", "purity"]].mean().tolist() == pytest.approx([100 / 3, 0, 100 / 3])
    assert not capsys.readouterr().err  # which is no terminal


def test_methods_share_the_views_of_a_run_and_cannot_spoil_them():
    seen = []

    def spoiler(views, n_clusters, seed):
        seen.append((views[0].tobytes(), n_clusters, seed))
        views[0][:] = 0
        return LABELS

    run({"a": spoiler, "b": spoiler})
    assert seen[::2] == seen[1::2]
    assert len({views for views, _, _ in seen}) == len({seed for _, _, seed in seen}) == 4
    assert {k for _, k, _ in seen} == {3}
    assert DATA["toy"][0][0].all()


def test_a_result_depends_on_the_seed_and_not_on_what_else_runs():
    alone = run({"rounding": rounding}, noise_rates=[0.5])
    among = run({"chance": chance, "rounding": rounding}, {"other": DATA["toy"]} | DATA, n_runs=3)
    assert len(alone.merge(among)) == 2
    assert run({"rounding": rounding}, noise_rates=[0.5], seed=1).merge(alone).empty


def test_scores_are_those_of_evaluate():
    results = run({"chance": chance}, metrics=["ari", "vi"], ignore=1)
    expected = cm.evaluate(LABELS, chance([LABELS], 2, results["seed"][0]), ["ari", "vi"], ignore=1)
    assert results.loc[0, ["ari", "vi"]].tolist() == [100 * expected["ari"], expected["vi"]]
    assert (
        run({"chance": chance}, metrics="ari", ignore=1, percent=False)["ari"][0]
        == (expected["ari"])
    )


@pytest.mark.parametrize("broken", [lambda *_: 1 / 0, lambda *_: [0], lambda *_: None])
def test_a_failure_costs_only_its_own_rows(broken):
    with pytest.warns(UserWarning, match="'broken' failed on 'toy'"):
        results = run({"broken": broken, "rounding": rounding})
    failed = results["method"] == "broken"
    assert results["acc"].isna().equals(failed)
    assert results["error"].notna().equals(failed)
    assert "(0/2 runs)" in experiments.summarize(results)


def test_resuming_after_an_interruption(tmp_path):
    calls = []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return chance(*arguments)

    path = tmp_path / "results.csv"
    with pytest.raises(KeyboardInterrupt):
        run({"=m,1": interrupted}, results_file=path)
    assert len(pd.read_csv(path)) == 2
    pd.testing.assert_frame_equal(
        run({"=m,1": interrupted}, results_file=path), run({"=m,1": chance})
    )
    assert len(calls) == 5


def test_a_file_cut_at_any_byte_of_its_last_row_resumes(tmp_path):
    path = tmp_path / "results.csv"
    expected = run({"chance": chance}, results_file=path)
    whole = path.read_bytes()
    for end in range(whole.rindex(b"toy"), len(whole)):
        path.write_bytes(whole[:end])
        pd.testing.assert_frame_equal(run({"chance": chance}, results_file=path), expected)
        assert path.read_bytes() == whole


def test_failures_run_again_and_other_results_stay(tmp_path):
    path = tmp_path / "results.csv"
    with pytest.warns(UserWarning, match="failed"):
        run({"a": lambda *_: 1 / 0, "b": chance}, results_file=path)
    assert run({"a": rounding}, results_file=path)["error"].isna().all()
    assert run({"a": never, "b": never}, results_file=path)["acc"].notna().all()


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"noise_kind": "shuffle"},
        {"metrics": "acc"},
        {"percent": False},
        {"ignore": 1},
        {"datasets": {"toy": ([LABELS[:, None] * 2.0], LABELS)}},
    ],
)
def test_results_of_other_settings_are_refused_and_kept(tmp_path, change):
    path = tmp_path / "results.csv"
    run({"chance": chance}, results_file=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="Cannot resume"):
        run({"chance": chance}, results_file=path, **change)
    assert path.read_bytes() == before


def test_a_version_1_results_file_resumes(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "data/results-v1.csv", tmp_path)
    stored = pd.read_csv(path, converters={"nmi": float})
    assert run({"rounding": never}, results_file=path)["nmi"].equals(stored["nmi"])
    assert run({"rounding": rounding})["seed"].equals(stored["seed"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": [chance]}, "mapping"),
        ({"methods": {"a": 1}}, "callable"),
        ({"datasets": {"toy": ([np.ones((2, 60))], LABELS)}}, "'toy'.*2 rows, for 60 labels"),
        ({"noise_rates": [10]}, "share"),
        ({"n_runs": 0}, "n_runs"),
        ({"metrics": ["f"]}, "unknown name"),
    ],
)
def test_mistakes_are_found_before_anything_runs(arguments, message):
    with pytest.raises(ValueError, match=message):
        run(**{"methods": {"a": never}} | arguments)


def test_a_noise_callable_is_known_by_what_it_does(tmp_path):
    def scaled(size):
        return {"noise_kind": lambda rows, rng: rng.normal(rows, size), "results_file": path}

    path = tmp_path / "results.csv"
    assert run({"a": rounding}, **scaled(1)).equals(run({"a": never}, **scaled(1)))
    with pytest.raises(ValueError, match="Cannot resume"):
        run({"a": rounding}, **scaled(2))
