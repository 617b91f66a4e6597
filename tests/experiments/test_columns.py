"""Tables and ranks know what each column is."""

import io

import numpy as np
import pandas as pd
import pytest

from clustermetrics.experiments import compare, rank, summarize
from clustermetrics.experiments._conventions import in_percent

INTERVALS = pd.DataFrame(
    {
        "method": ["a", "b"],
        "ari": [0.81, 0.5],
        "ari_low": [0.79, 0.4],
        "ari_high": [0.83, 0.6],
        "ari_p": [np.nan, 0.001],
        "n_clusters": [3, 9],
    }
)
TRUE = np.arange(60) % 3


def numbers(results, *metrics, **keywords):
    return pd.read_csv(io.StringIO(summarize(results, *metrics, format="csv", **keywords)))


def two_methods(column):
    return pd.DataFrame(
        {"dataset": dataset, "method": method, column: score + dataset}
        for dataset in range(7)
        for method, score in (("low", 1), ("high", 9))
    )


@pytest.mark.parametrize(
    ("format", "row"),
    [
        ("text", "a       *0.81 [0.79, 0.83]"),
        ("markdown", "| a | **0.81 [0.79, 0.83]** |"),
        ("latex", r"a & \textbf{0.81 [0.79, 0.83]} \\"),
        ("csv", "a,ari,0.81,,1,False,True,,1,0.79,0.83"),
    ],
)
@pytest.mark.parametrize("spelt", [str, str.upper])
def test_an_interval_is_part_of_its_score(format, row, spelt):
    assert row in summarize(INTERVALS.rename(columns=spelt), format=format).splitlines()
    assert "0.79" not in summarize(INTERVALS, format=format, deviations=False)


def test_intervals_of_several_runs_are_not_averaged():
    text = summarize(pd.concat([INTERVALS, INTERVALS.assign(ari=0.7, ari_low=0.6, ari_p=0.5)]))
    assert ("0.60 ± 0.14" in text, "[" in text) == (True, False)


@pytest.mark.parametrize("column", ["ari_low", "ari_high", "ari_p", "n_clusters"])
def test_what_is_no_score_has_no_best(column):
    assert not numbers(INTERVALS, column)["best"].any()
    with pytest.raises(ValueError, match="no best value that is known"):
        rank(two_methods(column), column)
    assert rank(two_methods(column), column, lower_is_better=column).index[0] == "low"


@pytest.mark.parametrize(
    ("column", "best"),
    [
        *[(x, "low") for x in ("fp", "FN", "davies_bouldin", "Davies-Bouldin", "VI", "Time (s)")],
        *[(x, "high") for x in ("tp", "Silhouette", "calinski_harabasz", "AUC", "F1")],
    ],
)
def test_directions(column, best):
    table = numbers(two_methods(column))
    assert set(table[table["best"]]["method"]) == {best}
    assert rank(two_methods(column), column.lower()).index[0] == best


def test_scores_without_a_truth_have_intervals_and_no_percent():
    row = {"method": ["a"], "Silhouette": 0.5, "silhouette_low": 0.4, "SILHOUETTE_HIGH": 0.6}
    assert summarize(row).splitlines()[2].split(maxsplit=1) == ["a", "*0.50 [0.40, 0.60]"]
    assert in_percent({"silhouette": 0.5, "acc": 0.5}) == {"silhouette": 0.5, "acc": 50}


def test_a_column_that_only_looks_like_an_end_is_shown():
    assert numbers(INTERVALS.drop(columns="ari_high"))["metric"].tolist() == ["ari", "ari_low"] * 2


def test_lower_is_better_must_name_a_column():
    assert rank(two_methods("Gap"), "Gap", lower_is_better=["gap"]).index[0] == "low"
    for call in (rank, summarize):
        with pytest.raises(ValueError, match="'gaps', which names no column"):
            call(two_methods("Gap"), "Gap", lower_is_better=["gaps"])


def test_a_rate_keeps_its_name():
    results = pd.DataFrame({"method": "a", "Rate": [0.001, 0.5], "run": 0, "acc": [1, 2]})
    for by in (None, "rate", "noise"):
        rows = [line.split()[:2] for line in summarize(results, by=by).splitlines()[:4]]
        assert [rows[0], rows[2]] == [["rate", "method"], ["0.001", "a"]]
    assert numbers(results.assign(run=[0, 1]), "rate")["mean"].item() == 0.2505
    assert list(numbers(results.assign(noise=0.1)).columns[:2]) == ["noise", "rate"]
    other = pd.DataFrame({"method": ["b"], "noise": "50%", "run": 0, "acc": 3})
    joined = numbers(pd.concat([results.rename(columns=str.lower), other]))
    assert joined[joined["best"]][["noise", "mean"]].to_numpy().tolist() == [
        ["0.1%", 1],
        ["50%", 3],
    ]


def sweep(**levels):
    rng = np.random.default_rng(0)
    columns = pd.MultiIndex.from_product(levels.values(), names=list(levels))
    return pd.DataFrame(rng.integers(3, size=(60, len(columns))), columns=columns)


@pytest.mark.parametrize("groups", [None, np.arange(60) // 30])
def test_levels_become_columns_and_the_index_stays(groups):
    predictions = sweep(resolution=[1.0, 0.5], seed=[0, 1, 2])
    found = compare(TRUE, predictions, groups=groups)
    plain = compare(TRUE, dict(predictions.items()), groups=groups)
    pd.testing.assert_frame_equal(found.drop(columns=["resolution", "seed"]), plain)
    names = found.reset_index()["method"].tolist()
    assert list(zip(found["resolution"], found["seed"], strict=True)) == names
    unnamed = predictions.rename_axis(columns=[None, None])
    assert compare(TRUE, unnamed, groups=groups).equals(plain)


@pytest.mark.filterwarnings("ignore:Some intervals")
@pytest.mark.filterwarnings(
    "ignore:invalid value:RuntimeWarning:pandas"
)  # as an old one writes NaN
@pytest.mark.parametrize("by", ["resolution", None])
@pytest.mark.parametrize("through_csv", [False, True])
def test_seeds_are_the_runs_of_a_setting(by, through_csv):
    found = compare(TRUE, sweep(resolution=[0.5, 1.0], seed=[0, 1, 2]), "acc", confidence=0.9)
    results = pd.read_csv(io.StringIO(found.to_csv())) if through_csv else found
    table, runs = numbers(results, by=by, digits=9), found.groupby("resolution")["acc"]
    assert table.iloc[:, 0].tolist() == ([0.5, 1] if by else ["resolution=0.5", "resolution=1.0"])
    assert table[["mean", "std"]].to_numpy() == pytest.approx(runs.agg(["mean", "std"]).to_numpy())
    assert table["best"].tolist() == (runs.mean() == runs.mean().max()).tolist()


def test_levels_whose_names_are_taken():
    found = compare(TRUE, sweep(method=["a", "b"], n_clusters=[7, 2], seed=[0, 1]), "acc")
    assert found.reset_index()["n_clusters"].tolist() == [3] * 8
    table = numbers(found, by="n_clusters_level")
    assert table[["n_clusters_level", "method", "runs"]].to_numpy().tolist() == [
        [k, method, 2] for k in (2, 7) for method in "ab"
    ]


def test_a_seed_is_not_mistaken_for_an_equal_part_of_a_name():
    predictions = sweep(a=[1, 2], b=[1, 2], seed=[1, 2]).rename_axis(columns=[None, None, "seed"])
    table = numbers(compare(TRUE, predictions, "acc"))
    assert table["method"].tolist() == ["1, 1", "1, 2", "2, 1", "2, 2"]
    assert set(table["runs"]) == {2}


def test_sweeps_of_several_kinds_in_one_frame():
    sweeps = [
        sweep(resolution=[0.5], seed=[0, 1]),
        sweep(k=[3], seed=[0, 1]),
        sweep(linkage=["ward"], k=[4], seed=[0, 1]),
    ]
    table = numbers(pd.concat(compare(TRUE, x, "acc") for x in sweeps))
    assert table["method"].tolist() == ["resolution=0.5", "k=3", "ward, k=4"]


@pytest.mark.parametrize("column", ["top_p", "perplexity", "mystery"])
def test_a_column_has_a_best_only_if_its_direction_is_known(column):
    results = two_methods(column)
    assert not numbers(results, column)["best"].any()
    for keyword, best in (("higher_is_better", "high"), ("lower_is_better", "low")):
        table = numbers(results, column, **{keyword: [column]})
        assert set(table[table["best"]]["method"]) == {best}
        assert rank(results, column, **{keyword: [column]}).index[0] == best
