import re
from pathlib import Path

import numpy as np
import pytest

import clustermetrics as cm
from tests.helpers import run_python

TRUE, A, B, WEIGHTS = list("xxxyyz"), [1, 1, 2, 2, 2, -1], [1, 1, 1, 2, 2, 3], [1, 2, 3, 4, 5, 6]


@pytest.fixture(autouse=True)
def _table(shell):
    rows = zip(range(6), TRUE, A, B, WEIGHTS, strict=True)
    lines = ["id,truth,run_a,run_b,size", *(",".join(map(str, row)) for row in rows)]
    shell.write("t.csv", "\n".join(lines))


def test_one_prediction(shell):
    output = shell.run("score", "t.csv:truth", "t.csv:3", "-m", "ACC,purity", "--digits", "2")
    assert [line.split() for line in output.splitlines()[2:4]] == [
        ["acc", "0.83"],
        ["purity", "0.83"],
    ]
    assert "6 rows" in shell.notes
    assert "t.csv:truth (3 clusters) against t.csv:run_a (3 clusters)" in shell.notes


def test_a_pattern_gives_a_comparison(shell):
    output = shell.run("score", "t.csv:truth", "t.csv:run_*", "-m", "acc", "--format", "markdown")
    assert output.splitlines()[2:] == [
        r"| run\_a | 0.8333 | 3 | 1.0000 |",
        r"| run\_b | **1.0000** | 3 | 1.0000 |",
    ]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--weight size", {"sample_weight": WEIGHTS}),
        ("--weight t.csv:size", {"sample_weight": WEIGHTS}),
        ("--ignore y --ignore z", {"ignore": ["y", "z"]}),
        ("--noise 2", {"noise": 2}),
        ("--noise -1 --noise-as drop", {"noise": -1, "noise_as": "drop"}),
        ("--average-method max --n-threads 1", {"average_method": "max"}),
    ],
)
def test_flags_are_the_options(shell, flags, options):
    expected = cm.evaluate(TRUE, A, "all", **options)
    (record,) = shell.scores("t.csv:truth", "t.csv:run_a", "-m", "all", *flags.split())
    assert {name: record[name] for name in expected} == expected


def test_a_typed_label_finds_a_number(shell):
    np.save("p.npy", np.array(A, float))
    (record,) = shell.scores("t.csv:truth", "p.npy", "--noise", "-1", "--noise-as", "drop")
    assert record["coverage"] == 5 / 6
    shell.scores("t.csv:truth", "p.npy", "--noise", "9")
    assert "warning" not in shell.notes
    assert "--noise=-1" in shell.error("score", "t.csv:truth", "t.csv:run_a", "--noise=-1.0")


def test_missing_labels(shell):
    shell.write("p.txt", "1\n1\nNA\n\n2\n2\n")
    command = ["t.csv:truth", "p.txt"]
    assert "2 missing values" in shell.error("score", *command)
    assert shell.scores(*command, "--missing", "drop")[0]["coverage"] == 4 / 6
    assert shell.scores(*command, "--missing", "noise")[0]["n_clusters"] == 4
    assert shell.scores(*command, "--missing", "drop", "--na", "")[0]["coverage"] == 5 / 6


def test_a_join_by_id(shell):
    shell.write("p.tsv", "ID\tcluster\n4\tb\n3\tb\n02\tb\n1\ta\n0\ta\n")
    command = ["t.csv:truth", "p.tsv", "--on", "id"]
    (record,) = shell.scores(*command, "--missing", "drop")
    assert (record["acc"], record["coverage"]) == (1, 4 / 6)
    assert shell.scores(*command, "--missing", "noise")[0]["acc"] == 5 / 6
    assert "lacks 2 ids" in shell.error("score", *command)


def test_a_join_on_two_columns(shell):
    shell.write("p.csv", "a,b,label\nx,1,p\ny,3,q\nx,3,q\n")
    flags = ["--truth-on", "truth,id", "--pred-on", "a,b", "--missing", "drop"]
    assert shell.scores("t.csv:run_a", "p.csv", *flags)[0]["coverage"] == 2 / 6


@pytest.mark.parametrize(
    ("text", "message"),
    [("1,a\n1,b", "duplicate id, such as '1'"), ("x,a", "no id in common"), (",a", "no id in row")],
)
def test_bad_ids(shell, text, message):
    shell.write("p.csv", "id,label\n" + text)
    assert message in shell.error("score", "t.csv:truth", "p.csv", "--on", "id")


def test_worst(shell):
    (record,) = shell.scores("t.csv:truth", "t.csv:run_a", "--worst", "1")
    assert record["worst_splits"][0]["parts"] == [["1", 2], ["2", 1]]
    assert "y (2), x (1)" in shell.run("score", "t.csv:truth", "t.csv:run_a", "--worst", "1")
    assert "split" not in shell.run("score", "t.csv:truth", "t.csv:run_b", "--worst", "1")


def test_csv_keeps_a_name_as_text(shell):
    shell.write("f.csv", "true,=cmd\n1,1\n")
    output = shell.run("score", "f.csv:true", "f.csv:2", "-m", "acc", "--format", "csv")
    assert output == "method,acc,n_clusters,coverage\n'=cmd,1.0,1,1.0\n"


@pytest.mark.parametrize("prediction", ["t.csv:run_a", "t.csv:run_*"])
def test_plot(shell, prediction):
    shell.run("score", "t.csv:truth", prediction, "--plot", "plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv:x t.csv:2", "no file 'absent.csv'"),
        ("t.csv t.csv:2", "id, truth, run_a"),
        ("t.csv:run_* t.csv:2", "must be one column"),
        ("t.csv:2 t.csv:3 -m best", "unknown name 'best'"),
        ("t.csv:2 t.csv:3 --weight truth", "plain numbers"),
        ("t.csv:2 t.csv:3 --weight run_a", "not negative"),
        ("t.csv:2 t.csv:3 --format html", "invalid choice"),
        ("t.csv:2 t.csv:3 --plot absent/plot.png", "absent/plot.png"),
        ("t.csv:2 short.txt", "6 rows.*2 rows"),
    ],
)
def test_an_error_is_one_line(shell, arguments, message):
    shell.write("short.txt", "1\n2\n")
    assert re.search(message, shell.error("score", *arguments.split()))


@pytest.mark.process
@pytest.mark.parametrize(("library", "file"), [("pyarrow", "t.csv:2"), ("openpyxl", "t.xlsx")])
def test_a_missing_extra_says_how_to_install_it(shell, library, file):
    shell.write("t.xlsx", "")
    script = f"""
        import sys
        sys.modules[{library!r}] = None
        from clustermetrics._cli import main
        sys.stderr = sys.stdout
        main(["score", {file!r}, {file!r}])
    """
    assert f"needs {library}, which is not installed. In the" in run_python(script)


def test_demo(shell):
    rows = [line.split() for line in shell.run("demo").splitlines()[1:5]]
    scores = {name: float(score) for name, score in rows}
    assert list(scores) == ["acc", "nmi", "ari", "purity"]
    assert (scores["acc"], scores["ari"]) == pytest.approx((0.8, 0.64), abs=1e-3)


def test_by_class(shell):
    shell.write("p.txt", "1\n1\n2\n2\n2\n2\n")
    command = ["t.csv:truth", "p.txt", "--by-class", "-m", "PUR,miou"]
    (record,) = shell.scores(*command)
    assert [(x["class"], x["match"], x["iou"]) for x in record["by_class"]] == [
        ("x", "1", 2 / 3),
        ("y", "2", 0.5),
        ("z", None, 0),
    ]
    assert (record["purity"], record["miou"]) == pytest.approx((4 / 6, 7 / 18))
    assert shell.run("score", *command).splitlines()[-1].split()[:6] == [
        "p.txt",
        "z",
        "1",
        "1",
        "-",
        "0",
    ]
    assert (
        shell.run("score", *command, "--format", "csv")
        .splitlines()[-1]
        .startswith("p.txt,z,1,1,,0,")
    )


@pytest.mark.parametrize("spelling", ["2.00", "02", "+2", "2e0"])
def test_a_label_in_another_spelling_is_refused(shell, spelling):
    shell.write("p.txt", "1\n" * 5 + spelling)
    assert f"but p.txt has '{spelling}'" in shell.error(
        "score", "t.csv:truth", "p.txt", "--noise=2"
    )
