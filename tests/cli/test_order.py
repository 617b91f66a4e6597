"""Which row of one file is which row of another: ids, clusters on lines, and empty rows."""

import pickle
import re

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import clustermetrics as cm

read = cm.Partition.read


def save_hdf5(frame, path):
    with h5py.File(path, "w") as file:
        file.update({f"obs/{name}": frame[name].to_numpy() for name in frame})


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path),
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "h5ad": save_hdf5,
    "npz": lambda frame, path: np.savez(path, **frame),
    "npy": lambda frame, path: np.save(path, frame.to_records(index=False)),
    "mat": lambda frame, path: savemat(path, {x: frame[x].to_numpy(float) for x in frame}),
}
FRAME = pd.DataFrame({"id": np.arange(9000) * 3, "label": np.arange(9000) // 7})
FRAME["score"] = np.random.default_rng(0).random(9000)


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("start", [0, 4000])
def test_rows_in_another_order_are_refused(shell, kind, start):
    moved = pd.concat([FRAME[:start], FRAME[start : start + 20][::-1], FRAME[start + 20 :]])
    WRITERS["csv"](FRAME, "a.csv")
    WRITERS[kind](moved.reset_index(drop=True), f"b.{kind}")
    files = "a.csv:label", f"b.{kind}:label"
    assert re.search(f"position {start}.*--on.*--by-position", shell.error("score", *files))
    assert shell.scores(*files, "--by-position")[0]["ari"] < 1
    assert shell.scores(*files, "--on", "id")[0]["ari"] == 1
    assert cm.rand_score(read("a.csv", "label", "id"), read(f"b.{kind}", "label", "id")) == 1


@pytest.mark.parametrize("kind", WRITERS)
def test_files_whose_ids_agree_stay_quiet(shell, kind):
    WRITERS["csv"](FRAME, "a.csv")
    WRITERS[kind](FRAME.assign(score=FRAME["score"] / 2), f"b.{kind}")
    assert cm.rand_score(read("a.csv", "label"), read(f"b.{kind}", "label")) == 1


def test_fractions_are_no_ids_and_python_is_told_of_its_own_remedy(shell):
    shell.write("a.csv", "x,id,label\n0.5,a,1\n1.5,b,1\n2.5,c,2\n")
    shell.write("b.csv", "x,label\n0.25,1\n1.25,1\n7,2\n")
    shell.write("c.csv", "name,label\nc,2\na,1\nb,1\n")
    assert cm.rand_score(read("a.csv", "label"), read("b.csv", "label")) == 1
    with pytest.raises(
        ValueError, match="'id' of a.csv:label has 'a'.*ids= to Partition.read.*by_position=True"
    ):
        cm.rand_score(read("a.csv", "label"), read("c.csv", "label"))
    assert cm.rand_score(read("a.csv", "label", "id"), read("c.csv", "label", "name")) == 1
    assert cm.rand_score(read("a.csv", "label", by_position=True), read("c.csv", "label")) == 1 / 3


@pytest.mark.parametrize(
    "text",
    [
        "0 1 3\n2 4 5\n",
        "# communities\n\n0\t1\t3\t\r\n2\t4\t5\r\n",
        "\ufeff0, 1, 3,,\n,,,,\n2, 4, 5,,\n",
        '"0";"1";"3"\n"2";"4";"5"',
    ],
)
def test_one_cluster_a_line(shell, text):
    shell.write("a", "0 1 2\n3 4  5 \n")
    shell.write("b", text)
    assert shell.scores("a", "b", "--clusters")[0]["ari"] == -1 / 9
    assert cm.adjusted_rand_score(read("a", clusters=True), read("b", clusters=True)) == -1 / 9
    assert cm.adjusted_rand_score([0, 0, 0, 1, 1, 1], read("b", clusters=True)) == -1 / 9


def test_clusters_beside_other_forms(shell):
    shell.write("c", "0 1 3\n2\n4 5\n")
    shell.write("labels", "7\n7\n8\n7\n9\n9\n")
    shell.write("ids.csv", "node,label\n5,a\n4,a\n3,b\n2,c\n1,b\n0,b\n")
    np.save("rows.npy", [[0, 1], [4, 5]])
    for command in (
        "c labels --truth-clusters",
        "labels c --pred-clusters",
        "ids.csv c --on node --pred-clusters",
        "c rows.npy --clusters --missing drop",
    ):
        assert shell.scores(*command.split())[0]["ari"] == 1
    shell.write("c", "1 2 4\n3\n5 6\n")
    assert "counted from 0" in shell.error("score", "labels", "c", "--pred-clusters")
    shell.write("c", "[1, 2]\n[3]\n")
    assert "brackets" in shell.error("score", "c", "c", "--clusters")
    shell.write("c", "1 2\n\n2 3\n")
    assert "'2' in two clusters, lines 1 and 3" in shell.error("score", "c", "c", "--clusters")


@pytest.mark.parametrize(
    "text",
    ["1 2\n3\n4 5 6\n7 8 9 10\n", "1 2\n3 4\n5 6\n", "1,2\n3,4\n5,6,7\n8,9\n", "a\tb\tc\nd\te\n"],
)
def test_without_the_flag_a_message_names_it(shell, text):
    shell.write("a", text)
    shell.write("b", text)
    shell.call(["score", "a", "b"])
    assert "--clusters" in shell.notes


@pytest.mark.parametrize(
    ("true", "pred", "coverage"),
    [
        ("1\n1\n2\n\n\n", "3\n3\n4\n", 1),
        ("1\n\n1\n\n2\n\n", "3\n3\n4\n", 1),
        ("1\n\n1\n2\n", "3\n\n3\n4\n", 1),
        ("1\n1\n2\n2\n", "3\n3\n4\n\n", 0.75),
        ("1\n2\n1\n2\n", "3\n\n3\n4\n", 0.75),
    ],
)
def test_empty_rows_mean_the_same_in_python(shell, true, pred, coverage):
    shell.write("a", true)
    shell.write("b", pred)
    (record,) = shell.scores("a", "b", "--missing", "drop")
    table = cm.contingency(*pickle.loads(pickle.dumps([read("a"), read("b")])), missing="drop")
    assert (record["acc"], record["coverage"]) == (table.scores()["acc"], table.coverage)
    assert (record["acc"], record["coverage"]) == (1, coverage)


def test_read_takes_the_overrides_and_names_them_as_keywords(shell, tmp_path):
    shell.write("f", "x\noak:NA\nelm:é\n".encode("latin-1"))
    found = read(tmp_path / "f", 2, 1, sep=":", skip=1, header=False, na="", encoding="latin-1")
    assert (found.ids.tolist(), found.labels.tolist()) == (["oak", "elm"], ["NA", "é"])
    shell.write("f", "oak\nelm\nelm\n")
    with pytest.raises(ValueError, match="header=True or header=False"):
        read("f")
    with pytest.raises(FileNotFoundError, match="no file 'g'"):
        read("g")
    for keywords in ({"skip": -1}, {"header": 0}, {"sep": "::"}, {"ids": {1}}):
        with pytest.raises(cm.InvalidParameterError):
            read("f", **keywords)


@pytest.mark.parametrize("end", ["\t", ",", ";", " \t\r"])
def test_a_separator_at_the_end_of_a_line_decides_nothing(shell, end):
    shell.write("c", f"a b c{end}\nd e\n")
    assert read("c", clusters=True).ids.tolist() == list("abcde")
    shell.write("c", "a b;\tc;\nd;\n")
    assert read("c", clusters=True).ids.tolist() == ["a b;", "c;", "d;"]


@pytest.mark.parametrize("rows", [4, 3000])
def test_a_key_of_two_columns(shell, rows):
    frame = pd.DataFrame(
        {"table": np.repeat(["a", "b"], rows), "row": np.tile(np.arange(rows) * 2, 2)}
    )
    frame["label"] = np.arange(2 * rows) // 3
    frame.to_csv("t.csv", index=False)
    frame[["label", "row", "table"]].to_csv("same.csv", index=False)
    frame.sort_values("table", ascending=False, kind="stable").to_csv("p.csv", index=False)
    assert shell.scores("t.csv:label", "same.csv:label")[0]["ari"] == 1
    assert "--on row,table" in shell.error("score", "t.csv:label", "p.csv:label")
    assert shell.scores("t.csv:label", "p.csv:label", "--on", "row,table")[0]["ari"] == 1


def test_row_numbers_name_nothing(shell):
    FRAME.to_csv("ids.csv", index=False)
    FRAME[["label"]].to_csv("pandas.csv")
    FRAME[["label"]].set_axis(FRAME.index + 1).to_csv("r.csv")
    FRAME.reset_index().to_csv("both.csv", index=False)
    FRAME[::-1].reset_index(drop=True).reset_index().to_csv("moved.csv", index=False)
    for other in ("pandas.csv", "r.csv", "both.csv"):
        assert shell.scores("ids.csv:label", f"{other}:label")[0]["ari"] == 1
    assert "--on id" in shell.error("score", "both.csv:label", "moved.csv:label")


def test_a_file_beside_a_series_and_in_a_pickle(shell):
    FRAME.to_csv("t.csv", index=False)
    series = FRAME.set_index("id")["label"]
    for true in (read("t.csv", "label"), pickle.loads(pickle.dumps(read("t.csv", "label")))):
        assert cm.rand_score(true, series) == cm.rand_score(true, FRAME["label"]) == 1
        with pytest.raises(ValueError, match="another order"):
            cm.rand_score(true, series[::-1])
