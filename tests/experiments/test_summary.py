import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

from clustermetrics.experiments import summarize
from tests.helpers import compiles_as_latex

SCORES = {"a": [90, 92, 94, 96], "b": [80, 83, 82, 87], "c": [91, 90, 95, 93]}
RESULTS = pd.DataFrame(
    {"dataset": "d", "noise": 0.1, "method": method, "run": run, "acc": score}
    for method, scores in SCORES.items()
    for run, score in enumerate(scores)
)
HOSTILE = ["k_means", "a&b", "x|y", "=1+1", "50% #1 {x}", r"\input ~^$", "[a] *<b>", "a--b"]
GREEK = "αβγδεζηθικλμνξπρστυφχψω ΓΔΘΛΞΠΣΦΨΩ"


def numbers(results, **keywords):
    return pd.read_csv(io.StringIO(summarize(results, format="csv", **keywords)))


def test_markdown():
    assert summarize(RESULTS, format="markdown", digits=1).splitlines() == [
        "| dataset | noise | method | ACC |",
        "| --- | --- | --- | --: |",
        "| d | 10% | a | **93.0 ± 2.6** |",
        "| d | 10% | b | 83.0 ± 2.9 |",
        "| d | 10% | c | 92.2 ± 2.2 |",
        "",
        "Mean ± sample standard deviation (ddof=1) over 4 runs. The best is in bold.",
    ]


def test_each_group_has_its_own_best():
    other = RESULTS.assign(noise=0.05, acc=100 - RESULTS["acc"])
    table = numbers(pd.concat([RESULTS, other]).assign(vi=lambda frame: frame["acc"]))
    assert table[table["best"]][["noise", "method", "metric"]].to_numpy().tolist() == [
        ["5%", "a", "vi"],
        ["5%", "b", "acc"],
        ["10%", "a", "acc"],
        ["10%", "b", "vi"],
    ]


def test_means_that_read_alike_are_both_best():
    results = {"method": ["a", "b"], "acc": [90.001, 90.004]}
    assert numbers(results)["best"].tolist() == [True, True]
    assert numbers(results, digits=3)["best"].tolist() == [False, True]


@pytest.mark.parametrize(("test", "oracle"), [("t", stats.ttest_rel), ("wilcoxon", stats.wilcoxon)])
def test_runs_are_paired_and_holm_corrects(test, oracle):
    low, high = (oracle(SCORES["a"], SCORES[method]).pvalue for method in "bc")
    table = numbers(RESULTS.sample(frac=1, random_state=0), test=test).set_index("method")
    assert table["p_holm"][["b", "c"]].tolist() == pytest.approx([2 * low, max(2 * low, high)])
    assert pd.isna(table["p_holm"]["a"])


def test_holm_never_lets_a_weaker_result_overtake():
    twin = RESULTS[RESULTS["method"] == "b"].assign(method="twin")
    table = numbers(pd.concat([RESULTS, twin]), test="t").set_index("method")
    expected = 3 * stats.ttest_rel(SCORES["a"], SCORES["b"]).pvalue
    assert table["p_holm"][["b", "twin"]].tolist() == pytest.approx([expected] * 2)


def test_a_dagger_marks_what_differs():
    rows = summarize(RESULTS, test="t").splitlines()[2:5]
    assert ["†" in row for row in rows] == [False, True, False]


def test_missing_runs_and_quoted_figures_say_so():
    quoted = {"dataset": "d", "noise": "10%", "method": "paper", "acc": 97.0, "acc_std": 0.5}
    text = summarize(pd.concat([RESULTS.drop(index=4), pd.DataFrame([quoted])]))
    assert "84.00 ± 2.65 (3/4 runs)" in text
    assert "*97.00 ± 0.50 (quoted)" in text


def test_other_spellings_and_the_long_form_give_the_same_table():
    before = RESULTS.copy()
    long = RESULTS.melt(["dataset", "noise", "method", "run"], var_name="Metric")
    spelled = RESULTS.rename(columns={"noise": "Noise rate", "acc": "ACC", "run": "seed"})
    for results in (long, spelled, RESULTS.set_index("method"), RESULTS.to_dict("records")):
        assert summarize(results) == summarize(RESULTS)
    assert RESULTS.equals(before)


def test_across():
    results = pd.concat([RESULTS, RESULTS.assign(dataset="e", acc=1)])
    lines = summarize(results, across="dataset", format="markdown", digits=0).splitlines()
    assert lines[0] == "| noise | method | d ACC | e ACC |"
    assert lines[3] == "| 10% | b | 83 ± 3 | **1 ± 0** |"


@pytest.mark.parametrize(
    ("format", "parts"),
    [
        ("latex", [r"k\_means", r"a\&b", r"x\textbar{}y", r"\textbackslash{}input", r"\toprule"]),
        ("markdown", [r"k\_means", r"x\|y", r"\[a\] \*\<b\>"]),
        ("csv", ["\n'=1+1,", "\nk_means,"]),
        ("text", HOSTILE),
    ],
)
def test_names_stay_text(format, parts):
    text = summarize({"method": HOSTILE, "acc": range(len(HOSTILE))}, format=format)
    assert [part for part in parts if part not in text] == []


@pytest.mark.process
@pytest.mark.parametrize("across", [None, "dataset"])
def test_latex_compiles(tmp_path, across):
    results = pd.concat([RESULTS.assign(dataset=name) for name in [*HOSTILE, GREEK]])
    results["method"] = results["method"].map(dict(zip("abc", HOSTILE[-3:], strict=True)))
    table = summarize(results, format="latex", test="t", across=across)
    assert compiles_as_latex(table, tmp_path)


@pytest.mark.parametrize(
    ("results", "arguments", "message"),
    [
        (RESULTS.drop(columns="method"), {}, "no column 'method'"),
        (pd.concat([RESULTS, RESULTS]), {}, "run 0 twice"),
        (RESULTS.assign(acc="85,3"), {}, "'85,3' in row 1"),
        (RESULTS.drop(columns="run"), {"test": "t"}, "to pair by"),
        (RESULTS, {"format": "html"}, "format must be"),
        (RESULTS, {"metrics": "nmi"}, "no column 'nmi'"),
        (RESULTS[:0], {}, "no rows"),
    ],
)
def test_errors(results, arguments, message):
    with pytest.raises(ValueError, match=message):
        summarize(results, **arguments)


@pytest.mark.parametrize("container", [pl.DataFrame, pa.table])
def test_frames_of_other_libraries(container):
    assert summarize(container(RESULTS.to_dict("list"))) == summarize(RESULTS)


@pytest.mark.parametrize("figures", [{"ACC (%)": ["90.1±0.3"]}, {"acc": [90.1], "std": [0.3]}])
def test_deviations_as_papers_print_them(figures):
    table = numbers({"method": ["a"]} | figures)
    assert table[["metric", "mean", "std"]].to_numpy().tolist() == [["acc", 90.1, 0.3]]


def test_less_time_is_better_and_a_fold_is_a_run():
    table = numbers({"method": list("aabb"), "Fold": [0, 1, 0, 1], "Time (s)": [1, 2, 8, 9]})
    assert table[["mean", "best"]].to_numpy().tolist() == [[1.5, True], [8.5, False]]


def test_runs_and_seeds_from_two_sources():
    other = RESULTS.rename(columns={"run": "seed"}).assign(noise=np.float32(0.3))
    assert numbers(pd.concat([RESULTS, other]))["runs"].tolist() == [4] * 6
    assert numbers(other)["noise"][0] == "30%"


@pytest.mark.parametrize("column", [{"k": [2, 2, 20, 20]}, {"dataset": ["x", None, "y", None]}])
def test_rows_that_may_not_be_runs_warn(column):
    with pytest.warns(UserWarning, match=f"{next(iter(column))} are averaged as runs"):
        summarize({"method": list("abab"), "acc": [1, 2, 3, 4]} | column, "acc")


@pytest.mark.parametrize(("n_methods", "needed"), [(2, 6), (3, 7), (5, 8), (10, 9)])
def test_too_few_runs_ever_to_reject_say_so(n_methods, needed):
    results = pd.DataFrame(
        {"method": f"m{method}", "run": run, "acc": 99 - method * (run + 1)}
        for method in range(n_methods)
        for run in range(needed)
    )
    enough = summarize(results, test="wilcoxon")
    assert (enough.count("†"), "Too few" in enough) == (n_methods, False)
    fewer = results[results["run"] > 0]
    text = summarize(fewer, test="wilcoxon")
    assert text.count("†") == 1  # in the note that explains it
    assert "ever to reject, whatever the scores: m1" in text
    assert f"With {needed} paired runs it can." in text
    assert "Too few" not in summarize(fewer, test="t")
    assert not numbers(results, test="wilcoxon")["too_few_runs"].any()
    flags = numbers(fewer, test="wilcoxon")["too_few_runs"].tolist()
    assert flags == [False] + [True] * (n_methods - 1)


def test_without_deviations():
    lines = summarize(RESULTS, format="markdown", digits=1, deviations=False).splitlines()
    assert lines[2] == "| d | 10% | a | **93.0** |"
    assert lines[-1] == "Mean over 4 runs. The best is in bold."
    assert numbers(RESULTS, deviations=False).equals(numbers(RESULTS).drop(columns="std"))
