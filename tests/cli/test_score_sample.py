"""`score --sampled-by` gives what `evaluate_sample` gives."""

from pathlib import Path

import pandas as pd
import pytest

import clustermetrics as cm

FRAME = pd.DataFrame(
    {
        "id": list("abcdefghi"),
        "entity": [None, "x", "x", "y", "y", "y", None, "z", None],
        "run_a": [5, 5, 5, 6, 6, 7, 7, 8, 9],
        "run_b": [1, 1, 2, 2, 2, 2, 3, -1, -1],
    }
)
BY_RECORD = "--sampled-by", "record", "--n-draws", 3, "--largest-entity", 5


def expected(run="run_a", n_clusters=5, **options):
    design = {"sampled_by": "record", "n_draws": 3, "largest_entity": 5}
    found = cm.evaluate_sample(FRAME["entity"], FRAME[run], **design | options)
    return {"method": run, **found, "n_clusters": n_clusters, "coverage": 1}


@pytest.fixture(autouse=True)
def files(shell):
    FRAME.to_csv("all.csv", index=False)
    FRAME.to_parquet("all.parquet")
    FRAME[["entity"]].to_csv("column.csv", index=False)
    shell.write("lines.txt", "".join(f"{x}\n" for x in FRAME["entity"].fillna("")))
    FRAME.dropna()[::-1].to_csv("sample.csv", index=False)
    FRAME.dropna()[::-1].to_parquet("sample.parquet")
    shell.write("clusters.txt", "b c\nd e f\nh\n")


@pytest.mark.parametrize("pred", ["all.csv:run_a", "all.parquet:run_a"])
@pytest.mark.parametrize(
    "truth",
    [
        "all.csv:entity",
        "all.parquet:entity",
        "all.csv:entity --missing drop",
        "column.csv:entity",
        "lines.txt",
        "all.csv:entity --on id",
        "sample.csv:entity --on id",
        "sample.parquet:entity --on id",
        "clusters.txt --truth-clusters --pred-on id",
    ],
)
def test_every_form_of_a_sample(shell, truth, pred):
    truth, *flags = truth.split()
    assert shell.scores(truth, pred, *flags, *BY_RECORD) == [expected()]
    assert "a sample of 3 entities with 6 records" in shell.notes
    assert "warning" not in shell.notes


def test_options_and_several_predictions(shell):
    flags = "-m", "pair_f1", "--n-draws", 7, "--confidence", 0.8, "--noise", -1, "--on", "id"
    options = {"metrics": "pair_f1", "n_draws": 7, "confidence": 0.8}
    arguments = "sample.csv:entity", "all.csv:run_*", *BY_RECORD, *flags
    records = [expected(**options), expected("run_b", noise=-1, **options)]
    assert shell.scores(*arguments) == records
    assert shell.run("score", *arguments, "--format", "csv").startswith(",".join(records[0]) + "\n")
    text = shell.run("score", *arguments)
    assert all(f"{record['pair_f1_low']:.4f}" in text for record in records)


def test_a_plot(shell):
    shell.run(
        "score", "all.csv:entity", "all.csv:run_a", *BY_RECORD, "-m", "pair_f1", "--plot=p.svg"
    )
    assert Path("p.svg").stat().st_size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("all.csv:entity sample.csv:run_a --on id", "sample.csv:run_a lacks 3 records of all.csv"),
        ("all.csv:run_a all.csv:entity", "all.csv:entity lacks the cluster of 3 records"),
        ("sample.csv:entity all.csv:run_a", "To join them by id, pass --on"),
        ("sample.csv:entity all.csv:run_a --truth-on id", "ids on both sides"),
        ("all.csv:entity all.csv:run_a -m ari", "ari cannot be estimated"),
        ("all.csv:entity all.csv:run_a --ignore x --ignore y", "only one entity"),
        ("all.csv:entity all.csv:run_a --n-draws 2", "--n-draws 2 is too few"),
        ("all.csv:entity all.csv:run_a --weight run_a --by id", "with --weight or --by."),
        ("all.csv:entity all.csv:run_a --worst 1 --by-class", "with --worst or --by-class."),
        ("all.csv:entity all.csv:run_a --noise-as drop", "with --noise-as drop"),
        ("all.csv:entity all.csv:run_a --missing noise", "with --missing noise"),
    ],
)
def test_refusals(shell, arguments, message):
    assert message in shell.error("score", *BY_RECORD, *arguments.split())


def test_draws_need_a_sample_by_record(shell):
    error = shell.error("score", "all.csv:run_a", "all.csv:run_b", "--n-draws", 9)
    assert (
        "--n-draws counts the records that were drawn, so it goes only with --sampled-by" in error
    )
