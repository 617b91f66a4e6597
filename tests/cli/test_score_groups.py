"""`score --by` and `score --confidence`."""

import argparse

import numpy as np
import pandas as pd
import pytest

from clustermetrics._cli.output import _score_grid as score_grid
from clustermetrics.experiments import compare
from clustermetrics.experiments._markup import render


@pytest.fixture
def cells(shell):
    rng = np.random.default_rng(0)
    true = rng.integers(3, size=900)
    frame = pd.DataFrame({"id": range(900), "true": true, "batch": list("xyz") * 300})
    for name, right in (("a", 0.7), ("b", 0.6)):
        frame[name] = np.where(rng.random(900) < right, true, rng.integers(3, size=900))
    frame["w"] = rng.integers(1, 3, size=900)
    frame.to_csv("cells.csv", index=False)
    frame[::-1].to_csv("reversed.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "by", [["--by", "batch"], ["--by", "reversed.csv:batch", "--on", "id"]], ids=["own", "joined"]
)
def test_equals_compare(shell, cells, by):
    flags = ["-m", "ari", "--confidence", "0.9", "--weight", "w", *by]
    found = shell.scores("cells.csv:true", "cells.csv:a", "cells.csv:b", *flags)
    options = {"confidence": 0.9, "groups": cells["batch"], "sample_weight": cells["w"]}
    expected = compare(cells["true"], cells[["a", "b"]], "ari", **options)
    assert sum(record["ari_p"] is None for record in found) == 3
    pd.testing.assert_frame_equal(pd.DataFrame(found), expected.reset_index())


def test_the_best_is_marked_in_each_group(shell, cells):
    flags = ["-m", "acc", "--by", "batch"]
    assert (
        shell.run("score", "cells.csv:true", "cells.csv:a", "cells.csv:b", *flags).count("*") == 3
    )
    assert "*" not in shell.run("score", "cells.csv:true", "cells.csv:a", *flags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--confidence", "95"], "--confidence must be a level between 0 and 1"),
        (["--confidence", "0.9", "-m", "ami"], "no standard error for ami"),
        (["--by", "nothing"], "nothing"),
        (["--by", "batch", "--worst", "2"], "cannot go with --by"),
    ],
)
def test_refusals(shell, cells, flags, message):
    assert message in shell.error("score", "cells.csv:true", "cells.csv:a", *flags)


def test_an_interval_stands_beside_its_score(shell, cells):
    command = ["score", "cells.csv:true", "cells.csv:a", "cells.csv:b", "-m", "ari"]
    command += ["--confidence", "0.9"]
    row = compare(cells["true"], cells[["a", "b"]], "ari", confidence=0.9).loc["a"]
    header, _, first, _ = shell.run(*command, "--format", "markdown").splitlines()
    assert header == r"| method | ari | ari\_p | n\_clusters | coverage |"
    assert first.startswith("| a | **{:.4f} [{:.4f}, {:.4f}]** | - |".format(*row))
    assert shell.run(*command, "--format", "csv").startswith("method,ari,ari_low,ari_high,ari_p,")


def test_the_records_decide_the_columns():
    ends = {"silhouette": 0.5, "silhouette_low": 0.4, "silhouette_high": 0.6}
    records = [{"method": name, **ends, "davies_bouldin": x} for name, x in (("a", 2), ("b", 1))]
    args = argparse.Namespace(digits=1, format="text")
    lines = render(score_grid(records, ["silhouette", "davies_bouldin"], args), "text").splitlines()
    assert lines[0].split() == ["method", "silhouette", "davies_bouldin"]
    assert lines[3].split() == ["b", "*0.5", "[0.4,", "0.6]", "*1.0"]
