"""`clustermetrics internal`."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import zarr

import clustermetrics as cm

RNG = np.random.default_rng(0)
FINE = RNG.integers(4, size=40)
X = (RNG.normal(size=(40, 3)) + 2 * FINE[:, None]).round(3)
POINTS = pd.DataFrame(X, columns=["PC1", "PC2", "PC3"])
LABELS = pd.DataFrame({"k_2": FINE // 2, "k_4": FINE})
NAMES = [f"cell {i}" for i in range(40)]


def scores(shell, *arguments):
    found = json.loads(shell.run("internal", *arguments, "--format", "json"))
    return {record.pop("method"): record for record in found}


def right(labels, **options):
    found = cm.evaluate_internal(X, labels, **options)
    kept = labels[labels != options.get("ignore")]
    return pytest.approx(found | {"n_clusters": len(set(kept)), "coverage": len(kept) / 40})


BOTH = {name: right(labels) for name, labels in LABELS.items()}
WRITERS = {
    "x.npy": lambda path: np.save(path, X),
    "x.npz": lambda path: np.savez(path, X=X),
    "x.zarr": lambda path: zarr.save_array(path, X),
    "x.parquet": POINTS.to_parquet,
    "x.csv": lambda path: POINTS.to_csv(path, index=False),
    "numbered.csv": POINTS.to_csv,
    "x.tsv": lambda path: np.savetxt(path, X, delimiter="\t"),
    "x.txt": lambda path: np.savetxt(path, X),
    "german.csv": lambda path: POINTS.to_csv(path, index=False, sep=";", decimal=","),
    "gaps.csv": lambda path: Path(path).write_text(POINTS.to_csv(index=False) + "\n\n"),
    "x.xlsx": lambda path: POINTS.to_excel(path, index=False),
    "lists.parquet": pd.DataFrame({"embedding": list(X)}).to_parquet,
}


@pytest.mark.parametrize("name", WRITERS)
def test_points_in_any_format(shell, name):
    WRITERS[name](name)
    LABELS.to_csv("labels.csv", index=False)
    assert scores(shell, name, "labels.csv:k_*") == BOTH
    assert "40 x 3 coordinates" in shell.notes
    assert "warning" not in shell.notes


def test_one_file_holds_both(shell):
    pd.concat([POINTS, LABELS], axis=1).to_csv("all.csv", index=False)
    assert scores(shell, "all.csv", "all.csv:k_*") == BOTH
    assert scores(shell, "all.csv:PC*", "all.csv:k_4") == {"k_4": BOTH["k_4"]}
    assert "warning" not in shell.notes
    assert "k_2 may be a coordinate" in shell.error("internal", "all.csv", "all.csv:k_4")


def test_anndata(shell):
    with h5py.File("cells.h5ad", "w") as file:
        file["obsm/X_pca"] = X
        for name, labels in LABELS.items():
            file[f"obs/{name}"] = labels
        rows = scipy.sparse.csr_array(X)
        file["X/data"], file["X/indices"], file["X/indptr"] = rows.data, rows.indices, rows.indptr
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
    found = scores(shell, "cells.h5ad:obsm/X_pca", "cells.h5ad:obs/k_*")
    assert list(found.values()) == list(BOTH.values())
    for name in ("X", "X_pca"):
        assert list(scores(shell, f"cells.h5ad:{name}", "cells.h5ad:k_2").values()) == [BOTH["k_2"]]


def test_a_join_by_id(shell):
    POINTS.assign(id=NAMES).to_csv("x.csv", index=False)
    LABELS.assign(id=NAMES)[::-1].to_csv("labels.csv", index=False)
    assert scores(shell, "x.csv", "labels.csv:k_*", "--on", "id") == BOTH
    for points in ("x.csv", "x.csv:PC*"):
        assert "pass --on id" in shell.error("internal", points, "labels.csv:k_2")
    found = scores(shell, "x.csv", "labels.csv:k_2", "--by-position")
    assert found == {"k_2": right(LABELS["k_2"].to_numpy()[::-1])}


def test_the_options(shell):
    np.save("x.npy", X)
    LABELS.to_csv("labels.csv", index=False)
    flags = ["-m", "silhouette", "--distance", "cosine", "--tolerance", "0.01", "--ignore", "3"]
    expected = right(FINE, metrics="silhouette", distance="cosine", tolerance=0.01, ignore=3)
    assert scores(shell, "x.npy", "labels.csv:k_4", *flags) == {"k_4": expected}
    assert "needs a truth" in shell.error("internal", "x.npy", "labels.csv:k_4", "-m", "ari")
    assert "clustermetrics internal" in shell.error(
        "score", "labels.csv:k_2", "labels.csv:k_4", "-m", "silhouette"
    )


def test_the_best_of_each_score_is_marked(shell):
    np.save("x.npy", X)
    LABELS.assign(k_0=np.arange(40) % 2).to_csv("labels.csv", index=False)
    flags = ["--format", "markdown", "--plot", "scores.png"]
    text = shell.run("internal", "x.npy", "labels.csv:k_*", *flags)
    assert text.count("**") == 6
    assert "**" not in text.splitlines()[-1]
    assert Path("scores.png").read_bytes().startswith(b"\x89PNG")


def test_noise_dbcv_and_the_clusters(shell):
    points, labels = np.array([[0], [1], [2], [3], [20], [21], [50.0]]), [7, 8, 7, 8, 9, 9, -1]
    np.save("points.npy", points)
    np.save("found.npy", labels)
    command = "internal", "points.npy", "found.npy", "-m", "dbcv,silhouette"
    assert "pass --noise=-1. If it is a cluster, pass --no-noise" in shell.error(*command)
    assert json.loads(shell.run(*command, "--no-noise", "--format=json"))[0]["coverage"] == 1
    command += "--noise", "-1", "--by-cluster"
    (found,) = json.loads(shell.run(*command, "--format=json"))
    table = cm.silhouette_report(points, labels, noise=-1).by_cluster().reset_index()
    assert found["by_cluster"] == table.to_dict("records")
    assert (found["dbcv"], found["coverage"]) == (cm.dbcv_score(points, labels), 6 / 7)
    assert shell.run(*command, "--format=csv").startswith("method,cluster,size,silhouette,")
    assert "share_negative" in shell.run(*command)


@pytest.mark.parametrize("metrics", ["silhouette", "davies_bouldin,silhouette,dbcv", "dbcv"])
@pytest.mark.parametrize("labelings", ["found.npy", "found.npy one.npy"])
def test_by_cluster_changes_no_score(shell, metrics, labelings):
    np.save("points.npy", [[0], [1], [2], [3], [20], [21], [50.0]])
    np.save("found.npy", [7, 8, 7, 8, 9, 9, -1])
    np.save("one.npy", [0] * 7)
    command = f"internal points.npy {labelings} -m {metrics} --noise -1 --format=json".split()
    plain, detailed = (json.loads(shell.run(*command, *more)) for more in ([], ["--by-cluster"]))
    assert [len(record.pop("by_cluster")) for record in detailed] == [3, 0][: len(plain)]
    assert [list(x.items()) for x in detailed] == [list(x.items()) for x in plain]


def test_by_cluster_measures_the_pairs_once(shell, monkeypatch):
    np.save("points.npy", [[0], [1], [4], [5.0]])
    np.save("found.npy", [0, 0, 1, 1])
    calls, measure = [], cm._core.means_of_all_pairs
    monkeypatch.setattr(cm._core, "means_of_all_pairs", lambda *x: calls.append(x) or measure(*x))
    assert "0.746" in shell.run("internal", "points.npy", "found.npy", "--by-cluster")
    assert len(calls) == 1
