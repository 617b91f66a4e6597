"""Coordinates as people store them."""

import json
from pathlib import Path

import dask.array as da
import h5py
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
import zarr

import clustermetrics as cm
from tests.cli.test_internal import scores

Y = np.array([0, 0, 0, 1, 1, 1, 2, 2])
X = (np.random.default_rng(0).normal(size=(8, 3)) * 4 + 12 * Y[:, None]).round() / 4
WORDS = ["the", '"', ",", "null", "#", '"Well', "red", "1984"]
RIGHT = pytest.approx(cm.silhouette_score(X, Y), abs=1e-6)


def silhouette(shell, *arguments):
    (record,) = scores(shell, *arguments, "-m", "silhouette").values()
    assert "warning" not in shell.notes
    return record["silhouette"]


def write_rows(name, rows, sep=" ", top=""):
    Path(name).write_text(top + "".join(sep.join(map(str, row)) + "\n" for row in rows))


@pytest.fixture(autouse=True)
def labels(shell):
    np.save("y.npy", Y)


COLUMNS = {
    "pandas arrays": lambda: pd.Series(list(X)),
    "pandas lists in a frame": lambda: pd.DataFrame({"e": X.tolist()}),
    "pandas on Arrow": lambda: pd.Series(X.tolist(), dtype=pd.ArrowDtype(pa.list_(pa.float32()))),
    "text of lists": lambda: pd.Series(map(str, X.tolist())),
    "text of arrays": lambda: pd.Series(map(str, X)),
    "polars lists": lambda: pl.Series(X.tolist()),
    "polars arrays": lambda: pl.DataFrame({"e": X}),
    "Arrow bytes": lambda: pa.array((4 * X).astype(int).tolist(), pa.list_(pa.int8(), 3)),
    "Arrow chunks": lambda: pa.chunked_array(
        [pa.array([[9.0] * 3, *X[:3].tolist()])[1:], X[3:].tolist()]
    ),
    "Arrow tensors": lambda: pa.table({"e": pa.FixedShapeTensorArray.from_numpy_ndarray(X)}),
    "objects": lambda: pd.Series(list(X)).to_numpy(),
    "sparse on Dask": lambda: da.from_array(scipy.sparse.csr_matrix(X), (3, 2), asarray=False),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_vector_in_each_row(kind):
    assert cm.evaluate_internal(COLUMNS[kind](), Y)["silhouette"] == RIGHT


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (None, "no vector in row 7"),
        ([1.0], "length 1 in row 7"),
        ([1.0, None, 2.0], "NaN, first in row 7"),
    ],
)
@pytest.mark.parametrize("container", [pd.Series, pa.array, pl.Series])
def test_a_bad_vector_is_named_by_its_row(container, last, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate_internal(container([*X[:7].tolist(), last]), Y)


def write_parts(path):
    Path(path).mkdir()
    for part, rows in enumerate((X[:5], X[5:])):
        pq.write_table(pa.table({"e": rows.tolist()}), f"{path}/part-{part}.parquet")


def write_sparse(root, kind):
    matrix, group = getattr(scipy.sparse, kind)(X), root.create_group("X")
    group.attrs.update({"encoding-type": kind, "shape": list(X.shape)})
    for name in ("data", "indices", "indptr"):
        group[name] = getattr(matrix, name)
    root.create_group("obs")["x"] = np.arange(8.0)


def write_h5ad(path):
    with h5py.File(path, "w") as file:
        write_sparse(file, "csr_matrix")


def write_matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        matrix, group = scipy.sparse.csc_matrix(X), file.create_group("#refs#/b")
        group.attrs["MATLAB_sparse"] = 8
        group["data"], group["ir"], group["jc"] = matrix.data, matrix.indices, matrix.indptr
        file["#refs#/a"] = X.T
        file.create_dataset("X", data=[[file["#refs#/a"].ref, group.ref]], dtype=h5py.ref_dtype)
        file["X"].attrs["MATLAB_class"] = np.bytes_("cell")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def cells(*matrices):
    array = np.empty((len(matrices), 1), object)
    for place, matrix in enumerate(matrices):
        array[place, 0] = matrix
    return array


ARFF = (
    "% Three groups\n@RELATION r\n" + "".join(f"@ATTRIBUTE {x} REAL\n" for x in "uvw") + "@DATA\n"
)
FILES = {
    "d:e": write_parts,
    "e.csv:e": lambda path: pd.DataFrame({"e": X.tolist(), "other": 1}).to_csv(path),
    "arrays.csv": lambda path: pd.DataFrame(
        {"id": WORDS[:1] + list("abcdefg"), "e": list(X)}
    ).to_csv(path, index=False),
    "a.h5ad:X": write_h5ad,
    "a.zarr:X": lambda path: write_sparse(zarr.open_group(path, mode="w"), "csc_matrix"),
    "s.npz": lambda path: scipy.sparse.save_npz(path, scipy.sparse.coo_matrix(X)),
    "s.mat:fea": lambda path: scipy.io.savemat(path, {"fea": scipy.sparse.csc_matrix(X), "y": Y}),
    "v.mat:X{2}": lambda path: scipy.io.savemat(path, {"X": cells(X[::-1], X)}),
    "one.mat:X{1}": lambda path: scipy.io.savemat(path, {"X": cells(scipy.sparse.csc_matrix(X))}),
    "dense73.mat:X{1}": write_matlab_73,
    "sparse73.mat:X{2}": write_matlab_73,
    "glove.txt": lambda path: write_rows(path, zip(WORDS, *X.T, strict=True)),
    "w.vec": lambda path: write_rows(path, zip(WORDS, *X.T, [""] * 8, strict=True), top="8 3\n"),
    "b.arff": lambda path: write_rows(path, X, ",", ARFF),
    "c.csv:east, north,up": lambda path: write_rows(
        path, np.c_[X, Y], ",", "Survey\n\neast,north,up,age\n"
    ),
    "ids.csv": lambda path: write_rows(
        path, zip([50, 7, 9, 300, 2, 11, 8, 90], *X.T, strict=True), ",", "cell_id,u,v,w\n"
    ),
    "notes.csv": lambda path: (
        pd.DataFrame(X).add_prefix("x").assign(remark=["ok", ""] * 4).to_csv(path)
    ),
    "whole.csv": lambda path: write_rows(path, (4 * X).astype(int), ",", "x,y,z\n"),
}


@pytest.mark.parametrize("source", FILES)
def test_a_matrix_in_a_file(shell, source):
    FILES[source](source.partition(":")[0])
    assert silhouette(shell, source, "y.npy") == RIGHT


def test_a_whole_coordinate_among_fractions(shell):
    points = np.c_[X, 2000 + Y]
    pd.DataFrame(X).add_prefix("x").assign(year=2000 + Y).to_csv("x.csv", index=False)
    assert silhouette(shell, "x.csv", "y.npy") == pytest.approx(cm.silhouette_score(points, Y))


def test_words_and_nodes_are_joined_by_id(shell):
    FILES["w.vec"]("w.vec")
    pd.DataFrame({"word": WORDS, "topic": Y})[::-1].to_csv("l.csv", index=False)
    assert silhouette(shell, "w.vec", "l.csv:topic", "--on", "1", "--labels-na=") == RIGHT
    write_rows("g.emb", [(node, *X[node - 1]) for node in (3, 1, 8, 2, 5, 4, 7, 6)], top="8 3\n")
    write_rows("l.txt", enumerate(Y, 1))
    assert "may be a coordinate" in shell.error("internal", "g.emb", "l.txt:2")
    assert silhouette(shell, "g.emb", "l.txt:2", "--on", "1") == RIGHT


def test_a_table_of_distances(shell):
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    pd.DataFrame(distances, list("abcdefgh"), list("abcdefgh")).to_csv("d.tsv", sep="\t")
    assert "--distance precomputed" in shell.error("internal", "d.tsv", "y.npy")
    assert silhouette(shell, "d.tsv", "y.npy", "--distance", "precomputed") == RIGHT
    found = silhouette(shell, "d.tsv", "y.npy", "--distance", "euclidean")
    assert found == pytest.approx(cm.silhouette_score(distances, Y))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("east,north\n0.5,1.5\n\n0.25,\n", "x.csv:north has no finite number in row 2"),
        (
            "east,north\n0.5,1.5\n0.25,far\n0.75,2.5\n",
            "x.csv:north must hold plain numbers, but row 2 holds 'far'",
        ),
        ('e\n"[1, 2]"\n"[1, ..., 2]"\n', "in row 2 was cut short"),
        ("u,v,cluster\n0.5,1.5,1\n0.25,2.5,1\n0.75,1.5,2\n", "column cluster may be a coordinate"),
    ],
)
def test_an_error_names_the_cell(shell, text, message):
    shell.write("x.csv", text)
    assert message in shell.error("internal", "x.csv", "y.npy", "--x-header")


def test_forms_that_need_a_step_first(shell):
    records = [{"type": 1, "values": row} for row in X.tolist()]
    pq.write_table(pa.table({"features": records}), "spark.parquet")
    assert "vector_to_array" in shell.error("internal", "spark.parquet", "y.npy")
    scipy.io.savemat("v.mat", {"X": cells(X, X)})
    assert "as in X{1}" in shell.error("internal", "v.mat:X", "y.npy")
    assert "X{1} to X{2}" in shell.error("internal", "v.mat:X{3}", "y.npy")
    with h5py.File("old.h5ad", "w") as file:
        file["X"], file["obs"] = X, np.zeros(8, [("leiden", "i1")])
    assert "anndata before 0.7" in shell.error("internal", "old.h5ad:X", "y.npy")


def test_advice_names_only_flags_that_the_command_takes(shell):
    write_rows("x.csv", zip("abcdefgh", *X.T, strict=True), ",", "id,u,v,w\n")
    write_rows("l.csv", zip("abcdefg", Y, strict=False), ",", "id,cluster\n")
    message = shell.error("internal", "x.csv", "l.csv", "--on", "id")
    assert message.endswith("Pass --missing drop to score the shared ids.\n")
    output = shell.run(
        "internal", "x.csv", "l.csv", "--on", "id", "--missing", "drop", "--format", "json"
    )
    assert json.loads(output)[0]["coverage"] == 7 / 8
