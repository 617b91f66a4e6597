"""Files as their authors saved them."""

import gzip
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import zarr

import clustermetrics as cm


@pytest.fixture(autouse=True)
def _in_their_folder(shell, outside_data, monkeypatch):
    monkeypatch.chdir(outside_data / "files")


@pytest.mark.parametrize(
    ("flags", "published"),
    [("-m ari,ri", [0.751, 0.946]), ("-m ari,ri,purity --weight _LENGTH", [0.644, 0.972, 0.684])],
)
def test_the_published_cami_figures(shell, flags, published):
    files = [
        "gsa_mapping.binning:BINID",
        "goofy_hypatia_2",
        "--on",
        "SEQUENCEID",
        "--missing",
        "drop",
    ]
    (record,) = shell.scores(*files, *flags.split())
    assert [round(x, 3) for x in list(record.values())[1:-2]] == published


def lines_of(path):
    with gzip.open(path, "rt") if path.endswith(".gz") else open(path) as file:
        return file.read().splitlines()


def csv(**keywords):
    return lambda path, column: pd.read_csv(path, **keywords)[column]


@pytest.mark.parametrize(
    ("path", "column", "read"),
    [
        ("wut_x2.labels1.gz", "", lambda path, _: lines_of(path)),
        ("zheng17_bulk_lables.txt", "", lambda path, _: lines_of(path)),
        ("wut_x2.Genie.result4.gz", "Genie_G0.3", csv()),
        ("cluster_labels_151673.csv", "ground_truth", csv()),
        ("patstat_reference.csv", "person_name", csv()),
        ("sedr_151673_metadata.tsv", "SNN_k50_k7", csv(sep="\t")),
        ("barcode_level_layer_map.tsv", "3", csv(sep="\t", names=list("123"))),
        ("email-Eu-core-department-labels.txt", "2", csv(sep=" ", names=list("12"))),
    ],
)
def test_text_files_read_as_another_reader_reads_them(shell, tmp_path, path, column, read):
    codes = pd.Series(read(path, column)).factorize()[0]
    np.save(tmp_path / "codes.npy", codes)
    (record,) = shell.scores(
        f"{path}:{column}",
        tmp_path / "codes.npy",
        "--missing",
        "drop",
        *["--as-written"] * ("patstat" in path),
    )
    assert (record["ari"], record["coverage"]) == (1, np.mean(codes >= 0))


@pytest.mark.parametrize(
    ("source", "rows", "clusters"),
    [("3Sources.mat:y", 169, 6), ("BBCSport_v73.mat:Y", 544, 5), ("test-gt.lzf.h5", 10**6, 133)],
)
def test_binary_files(shell, source, rows, clusters):
    assert shell.scores(source, source)[0]["n_clusters"] == clusters
    assert f"{rows:,} rows" in shell.notes


def test_npy_files(shell):
    names = [f"imagenet_val_set_{x}_labels.npy" for x in ("original", "pyx_argmax_predicted")]
    assert shell.scores(*names)[0]["acc"] == cm.clustering_accuracy(*map(np.load, names))


def test_files_that_are_easy_to_misread(shell, outside_data, monkeypatch):
    monkeypatch.chdir(outside_data / "misread")
    failed = []
    for case in json.loads(Path("cases.json").read_text("utf-8")):
        command = shlex.split(case["command"])
        status, output = shell.call([*command, *["--format", "json"] * (command[0] == "score")])
        records = json.loads(output) if command[0] == "score" and not status else []
        found = {"rows": len(records), **(records[0] if records else {})}
        expected = {name: case[name] for name in ("ari", "coverage", "rows") if name in case}
        is_right = bool(expected) and not status
        is_right = is_right and all(abs(found[x] - expected[x]) < 1e-6 for x in expected)
        is_right |= case.get("prints", "\0") in output or case.get("says", "\0") in shell.notes
        is_right |= zarr.__version__.startswith("2.") and "Install zarr>=3" in shell.notes
        if not is_right or case.get("never_says", "\0") in shell.notes:
            failed.append((case["command"], output, shell.notes))
    assert failed == []
