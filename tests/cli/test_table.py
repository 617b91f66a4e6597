from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clustermetrics import experiments

PATTERN = "runs/{dataset}/{method}/{noise}/{seed}.npy"


@pytest.fixture
def _runs(shell):
    """With seed s, `k_means` misplaces s + 1 of ten points and `exact` none."""
    labels = np.arange(10) % 2
    shell.write("data/toy.txt", "\n".join(map(str, labels)))
    for method, step in (("k_means", 1), ("exact", 0)):
        for seed in range(3):
            folder = Path(f"runs/toy/{method}/0.1")
            folder.mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{seed}.npy", labels ^ (np.arange(10) < step * (seed + 1)))


@pytest.mark.usefixtures("_runs")
def test_from_run_files(shell):
    Path("runs/toy/exact/0.1/2.npy").unlink()
    flags = ["--truth", "data/{dataset}.txt", "-m", "acc", "--format", "markdown", "--digits", "0"]
    assert shell.run("table", PATTERN, *flags, "--plot", "plot.pdf").splitlines()[2:4] == [
        "| toy | 10% | exact | **100 ± 0 (2/3 runs)** |",
        r"| toy | 10% | k\_means | 80 ± 10 |",
    ]
    assert "5 files" in shell.notes
    assert Path("plot.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.usefixtures("_runs")
def test_quoted_figures_beside_run_files(shell):
    shell.write("paper.csv", "Dataset;Noise;Method;ACC;ACC std\ntoy;10%;theirs;91.5;0.3\n")
    output = shell.run("table", PATTERN, "paper.csv", "--truth", "data/toy.txt", "-m", "acc")
    assert "91.50 ± 0.30 (quoted)" in output


def test_fields_within_a_file_name(shell):
    for name in ("k_means_0.5_1", "k_means_0.5_2", "truth"):
        shell.write(f"{name}.csv", "label,x\n1,0\n2,0\n")
    output = shell.run("table", "{method}_{noise}_{seed}.csv:label", "--truth", "truth.csv:label")
    assert output.splitlines()[2].split()[:3] == ["50%", "k_means", "*100.00"]


@pytest.mark.parametrize("format", ["text", "latex", "csv"])
def test_from_a_results_file(shell, format):
    labels = np.arange(40) % 2
    methods = {name: lambda views, k, seed: views[0][:, 0] > 0.5 for name in ("=a", "NA")}
    results = experiments.run(
        methods, {"007": ([labels[:, None]], labels)}, results_file="r.csv", progress=False
    )
    expected = experiments.summarize(results, format=format, test="t")
    assert shell.run("table", "r.csv", "--format", format, "--test", "t") == expected


@pytest.mark.usefixtures("_runs")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (PATTERN, "needs --truth"),
        ("absent/{method}.npy --truth data/toy.txt", "No file matches"),
        (PATTERN + " --truth data/{name}.txt", "{name}"),
        ("runs/toy/exact/0.1/{seed}.npy --truth data/toy.txt", "{method}"),
        ("data/toy.txt", "`method`"),
    ],
)
def test_errors(shell, arguments, message):
    assert message in shell.error("table", *arguments.split())


def test_decimal_commas(shell):
    shell.write("r.csv", "method;noise;acc\na;0,1;85,5\na;0,1;86\n")
    assert shell.run("table", "r.csv").splitlines()[2].split()[:3] == ["10%", "a", "*85.75"]
    shell.write("r.csv", "method;acc\na;0,912\n")
    assert "*0.91" in shell.run("table", "r.csv")
    shell.write("r.csv", "method;acc\na;85,500\n")
    assert "'85,500' in row 1" in shell.error("table", "r.csv")


def test_a_plot_follows_a_swept_field(shell, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda self, *_, **__: drawn.append(self)
    )
    shell.write("r.csv", "method,k,run,acc,cost\na,2,0,90,1\na,20,0,70,1\nb,2,0,1,0\n")
    output = shell.run(
        "table", "r.csv", "--by", "k", "--plot", "p.png", "--lower-is-better", "cost"
    )
    assert drawn[0].axes[0].lines[0].get_ydata().tolist() == [90, 70]
    assert output.splitlines()[3].split() == ["2", "b", "1.00", "*0.00"]


@pytest.mark.usefixtures("_runs")
def test_a_seed_is_one_run_however_it_is_spelt(shell):
    rows = [f"toy,0.1,base,{seed}.0,{50 + seed}" for seed in range(3)] + ["toy,0.1,paper,NA,60"]
    shell.write("r.csv", "\n".join(["dataset,noise,method,seed,acc", *rows]))
    flags = ["--truth", "data/toy.txt", "-m", "acc", "--test", "t"]
    output = shell.run("table", PATTERN, "r.csv", *flags)
    assert "51.00 ± 1.00†" in output
    assert "60.00 (quoted)" in output
    assert "warning" not in shell.notes


def test_a_test_that_cannot_be_made_says_so(shell):
    shell.write("r.csv", "method,seed,acc\na,0,1\na,1,2\nb,7,4\nb,8,5\nc,7,1\nc,8,3\nd,7,1\n")
    said = "Not tested, for lack of two runs to pair with the best: a, d."
    assert said in shell.run("table", "r.csv", "--test", "t")
    assert said in shell.notes


@pytest.mark.parametrize("rows", ["iris,a,0,1\nIRIS,a,1,2", "iris,a,0,1\niris,A,1,2"])
def test_names_that_differ_only_in_case(shell, rows):
    shell.write("r.csv", f"dataset,method,seed,acc\n{rows}")
    assert "give it one spelling" in shell.error("table", "r.csv")


def test_a_plot_has_axes_for_each_data_set_and_metric(shell, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda self, *_, **__: drawn.append(self)
    )
    shell.write("r.csv", "dataset,method,acc,cost\nx,a,1,2\nx,b,3,4\ny,a,5,6\ny,b,7,8\n")
    shell.run("table", "r.csv", "--plot", "p.png", "--lower-is-better", "cost")
    assert [(ax.get_title(), ax.get_ylabel(), ax.texts[0].get_text()) for ax in drawn[0].axes] == [
        ("x", "ACC", "○ best: 3 at b"),
        ("x", "cost", "○ best: 2 at a"),
        ("y", "ACC", "○ best: 7 at b"),
        ("y", "cost", "○ best: 6 at a"),
    ]


def test_no_deviations(shell):
    shell.write("r.csv", "method,run,acc\na,0,1\na,1,2\n")
    assert shell.run("table", "r.csv", "--no-deviations").splitlines()[2].split() == ["a", "*1.50"]


@pytest.mark.usefixtures("_runs")
@pytest.mark.parametrize("source", [[PATTERN, "--truth", "data/toy.txt"], ["r.csv"]])
def test_all_in_any_letter_case(shell, source):
    shell.write("r.csv", "method,acc,nmi\na,1,2\n")
    assert shell.run("table", *source, "-m", "ALL") == shell.run("table", *source, "-m", "all")


def test_a_column_called_all_is_just_itself(shell):
    shell.write("r.csv", "method,All,Old\na,1,2\n")
    assert shell.run("table", "r.csv", "-m", "All").split()[:3] == ["method", "ALL", "------"]


@pytest.mark.usefixtures("_runs")
def test_flags_for_a_paper(shell):
    source = [PATTERN, "--truth", "data/toy.txt", "-m", "acc", "--format", "latex"]
    flags = ["--test", "t", "--against", "k_means", "--second-best", "--no-deviations"]
    flags += ["--latex-name", "k_means", "$k=2$", "--across", "dataset", "--across", "noise"]
    output = shell.run("table", *source, *flags)
    assert r"$k=2$ & \underline{80.00} \\" in output
    assert ("differs from k_means" in output, output.count(r"\cmidrule")) == (True, 2)
    assert "needs --test t" in shell.error("table", *source, "--against", "exact")


def test_a_sweep_that_compare_wrote(shell):
    runs = {(0.5, 0): [0, 0, 1, 1], (0.5, 1): [0, 1, 0, 1], (1, 0): [0] * 4, (1, 1): [0] * 4}
    runs = pd.DataFrame(runs).rename_axis(columns=["resolution", "seed"])
    experiments.compare([0, 0, 1, 1], runs, "acc").to_csv("r.csv")
    output = shell.run("table", "r.csv", "--by", "resolution", "--plot", "p.png")
    assert output.splitlines()[2].split() == ["0.5", "*0.75", "±", "0.35"]


def test_a_rate_beside_a_noise_from_another_file(shell):
    shell.write("a.csv", "method,rate,acc\na,0.1,1\n")
    shell.write("b.csv", "method,noise,acc\nb,10%,2\n")
    rows = shell.run("table", "a.csv", "b.csv", "--plot", "p.png").splitlines()[2:4]
    assert [row.split() for row in rows] == [["10%", "a", "1.00"], ["10%", "b", "*2.00"]]
