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
    assert table["p_holm"][["b", "c"]].tolist() == pytest.approx([3 * low, min(2 * high, 1)])
    assert pd.isna(table["p_holm"]["a"])


def test_holm_never_lets_a_weaker_result_overtake():
    twin = RESULTS[RESULTS["method"] == "b"].assign(method="twin")
    table = numbers(pd.concat([RESULTS, twin]), test="t").set_index("method")
    expected = 6 * stats.ttest_rel(SCORES["a"], SCORES["b"]).pvalue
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


def test_settings_are_not_averaged_as_runs():
    results = {"method": list("abab"), "acc": [1, 2, 3, 4], "k": [2, 2, 20, 20]}
    with pytest.raises(ValueError, match="differ in k.* pass by='k'.* column `run`"):
        summarize(results, "acc")
    assert numbers(results, metrics="acc", by="k")["mean"].tolist() == [1, 2, 3, 4]
    assert numbers(results | {"run": [0, 0, 1, 1]}, metrics="acc")["mean"].tolist() == [2, 3]
    with pytest.raises(ValueError, match="Row 2 of results has no dataset"):
        summarize({"method": list("abab"), "acc": [1, 2, 3, 4], "dataset": ["x", None, "y", None]})


def test_coverage_is_shown_where_points_were_left_out():
    assert "overage" not in summarize(RESULTS.assign(coverage=1.0))
    assert "overage" in summarize(RESULTS.assign(coverage=np.linspace(0.5, 1, 12)))


def test_counts_print_as_whole_numbers():
    text = summarize(
        {"method": ["a", "b"], "n_clusters": [12, 340], "acc": [1, 2]}, ["acc", "n_clusters"]
    )
    assert {"12", "340"} <= set(text.split())


def test_the_path_of_a_results_file(tmp_path):
    RESULTS.to_csv(path := tmp_path / "results.csv", index=False)
    assert summarize(path) == summarize(str(path)) == summarize(RESULTS)


@pytest.mark.parametrize(("n_methods", "needed"), [(2, 6), (3, 7), (5, 9), (10, 11)])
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


def test_across_two_columns():
    cells = [("d", 0.1, 1), ("e", 0.1, 2), ("d", 0.2, 3)]
    results = [{"dataset": d, "noise": x, "method": "a", "acc": acc} for d, x, acc in cells]
    lines = summarize(results, across=["noise", "dataset"], format="markdown", digits=0)
    assert lines.splitlines()[:3:2] == [
        "| method | 10% d ACC | 10% e ACC | 20% d ACC |",
        "| a | **1** | **2** | **3** |",
    ]
    assert summarize(results, across=["dataset", "noise"], format="latex").splitlines()[3:7] == [
        r"\multicolumn{1}{c}{} & \multicolumn{2}{c}{d} & \multicolumn{1}{c}{e} \\",
        r"\cmidrule(lr){2-3} \cmidrule(lr){4-4}",
        " & ".join(rf"\multicolumn{{1}}{{c}}{{{x}}}" for x in ("", r"10\%", r"20\%", r"10\%"))
        + r" \\",
        r"\cmidrule(lr){2-2} \cmidrule(lr){3-3} \cmidrule(lr){4-4}",
    ]


@pytest.mark.parametrize(("test", "oracle"), [("t", stats.ttest_rel), ("wilcoxon", stats.wilcoxon)])
def test_against_a_method_that_is_not_the_best(test, oracle):
    low, high = sorted(oracle(SCORES["c"], SCORES[method]).pvalue for method in "ab")
    table = numbers(RESULTS, test=test, against="c").set_index("method")
    assert table["p_holm"][["b", "a"]].tolist() == pytest.approx([2 * low, max(2 * low, high)])
    assert (pd.isna(table["p_holm"]["c"]), table["best"].idxmax()) == (True, "a")
    assert "† differs from c: " in summarize(RESULTS, test=test, against="c")


def test_against_a_method_that_a_group_lacks():
    results = pd.concat([RESULTS, RESULTS[RESULTS["method"] != "c"].assign(dataset="e")])
    with pytest.warns(UserWarning, match="to pair with c: e 10% a, e 10% b"):
        assert numbers(results, test="t", against="c")["p_holm"][3:].isna().all()


@pytest.mark.parametrize(
    ("format", "cell", "note"),
    [
        ("text", "^92.2", "the second has a ^"),
        ("markdown", "| *92.2* |", "the second is in italics"),
        ("latex", r"\underline{92.2}", "the second is underlined"),
    ],
)
def test_the_second_best(format, cell, note):
    text = summarize(RESULTS, format=format, second_best=True, digits=1, deviations=False)
    assert (text.count(cell), note in text) == (1, True)


def test_the_second_best_follows_ties_and_directions():
    table = numbers({"method": list("abcde"), "vi": [1, 1, 2, 2.001, 3]}, second_best=True)
    assert table["second_best"].tolist() == [False, False, True, True, False]


NAMED = {"a": r"Ours~\cite{x}", "d": r"$D_1$", "ACC": r"ACC $\uparrow$"}


def test_only_latex_names_are_not_escaped():
    results = RESULTS.replace({"b": r"\b_"})
    text = summarize(results, format="latex", latex_names=NAMED, against="a", test="t")
    for part in (r"$D_1$ & 10\% & Ours~\cite{x} &", r"ACC $\uparrow$ \\", r"\textbackslash{}b\_"):
        assert part in text
    assert summarize(results, latex_names=NAMED) == summarize(results)
    with pytest.warns(UserWarning, match="'z' is not used"):
        summarize(results, format="latex", latex_names={"z": "Z"})


@pytest.mark.process
def test_a_table_with_every_mark_compiles(tmp_path):
    results = RESULTS.replace({"b": "b\n\\undefined", "c": "c\r\\undefined"})
    quoted = {"dataset": "e", "noise": 0.1, "method": "q", "acc": 1, "acc_low": 0, "acc_high": 2}
    table = summarize(
        pd.concat([results, pd.DataFrame([quoted])]),
        format="latex",
        across=["dataset", "noise"],
        test="wilcoxon",
        second_best=True,
        latex_names=NAMED,
    )
    assert compiles_as_latex(table, tmp_path)


@pytest.mark.parametrize(
    ("format", "shown"),
    [("text", "<b> [x] y"), ("latex", "<b> [x] y"), ("markdown", r"\<b\> \[x\] y")],
)
def test_names_in_notes_stay_text(format, shown):
    name = "<b>\n[x]\u2028y"
    text = summarize(RESULTS.replace({"b": name}), format=format, test="wilcoxon", against=name)
    (note,) = (line for line in text.splitlines() if "differs from" in line)
    assert f"differs from {shown}: two-sided" in note
    assert note.endswith("p < 0.05.")


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize(("test", "spread"), [("t", 0), ("t", 1.1), ("wilcoxon", 0)])
def test_runs_without_variance_are_not_tested(test, spread, dtype):
    results = pd.DataFrame(
        {"method": method, "run": run, "acc": base + spread * run}
        for method, base in (("a", 60.3), ("b", 60.31))
        for run in range(8)
    )
    with pytest.warns(UserWarning, match="Not tested on ACC, for lack of variance.*: a"):
        assert numbers(results.astype({"acc": dtype}), test=test)["p_holm"].isna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"against": "a"}, 'needs test="t"'),
        ({"against": "z", "test": "t"}, r"one of the methods, \['a', 'b', 'c'\]"),
        ({"latex_names": ["a"]}, "must be a mapping"),
        ({"latex_names": {"a": 1}}, "must be a mapping"),
        ({"across": ["dataset", "run"]}, "across must be"),
    ],
)
def test_bad_ways_to_show(arguments, message):
    with pytest.raises(ValueError, match=message):
        summarize(RESULTS, **arguments)
