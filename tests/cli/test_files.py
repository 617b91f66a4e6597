import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import clustermetrics as cm

TRUE, PRED = [1, 1, 1, 2, 2, 2], [7, 7, 8, 8, 8, 8]
EXPECTED = cm.evaluate(TRUE, PRED)
ROWS = list(zip(TRUE, PRED, strict=True))


def lines(form, end="\n"):
    return "".join(form.format(t=t, p=p, i=i) + end for i, (t, p) in enumerate(ROWS))


def scored(shell, *arguments):
    (record,) = shell.scores(*arguments)
    return {name: record[name] for name in EXPECTED}


NAMED = {
    "commas": "true,pred\n" + lines("{t},{p}"),
    "tabs": "true\tpred\n" + lines("{t}\t{p}"),
    "semicolons": "true;pred;x\n" + lines("{t};{p};0,5"),
    "bars": "true|pred\n" + lines("{t}|{p}"),
    "aligned by spaces": " true  pred\n" + lines("    {t}     {p} "),
    "Windows": "\ufefftrue,pred\r\n" + lines("{t},{p}", "\r\n"),
    "letter case": " TRUE , Pred \n" + lines("{t},{p}"),
    "spaces around some": "true,pred\n 1,7 \n1,7\n1,\t8\n2,8\n2 ,8\n2,8",
    "title": "Results, second try\n\ntrue,pred\n" + lines("{t},{p}"),
    "padded title": "Results,\n,\ntrue,pred\n" + lines("{t},{p}"),
    "empty rows": "\ntrue,pred\n\n" + lines("{t},{p}", "\n,\n\n"),
    "quoted commas": '"true","pred"\n' + lines('"a, {t}","b ""{p}"""'),
    "R row names": "true\tpred\n" + lines("r{i}\t{t}\t{p}"),
    "pandas index": ",true,pred\n" + lines("{i},{t},{p}"),
    "trailing separator": "true,pred\n" + lines("{t},{p},"),
    "bars in ids": "@Version:1\n@@ID\tTRUE\tPRED\n" + lines("a|b|{i}\t{t}\t{p}"),
    "savetxt": "# true pred\n" + lines("{t}.0e+00 {p}.0e+00"),
}


@pytest.mark.parametrize("form", NAMED)
def test_a_table_as_people_save_it(shell, form):
    shell.write("f", NAMED[form])
    assert scored(shell, "f:true", "f:pred") == EXPECTED
    assert "6 rows" in shell.notes


@pytest.mark.parametrize(
    "text",
    [
        lines("{p}"),
        lines("{p}").rstrip(),
        lines("{p}") + "\n\n",
        "cluster\n" + lines("{p}"),
        "# made by k-means\n" + lines("{p}"),
        lines("{p}", "\n\n"),
        "T cell\nT cell\nB\nB\nB\nB\n",
        "007\n007\n7\n7\n7\n7\n",
    ],
)
def test_one_label_a_line(shell, text):
    shell.write("true.txt", lines("{t}"))
    shell.write("pred.gz", gzip.compress(text.encode()))
    assert scored(shell, "true.txt", "pred.gz") == EXPECTED


def test_overrides(shell):
    shell.write("f", ("x\n1:2\n" + lines("{t}:é{p}")).encode("utf-16"))
    flags = ["--sep", ":", "--skip", "1", "--header", "--encoding", "utf-16"]
    assert scored(shell, "f:1", "f:2", *flags) == EXPECTED
    assert "--encoding" in shell.error("score", "f:1", "f:2")


@pytest.mark.parametrize("text", ["oak\nelm\nelm\n", "x\nz\nz\n"])
def test_a_doubtful_first_line_needs_a_flag(shell, text):
    shell.write("f", text)
    assert "may be a header" in shell.error("score", "f", "f")
    clusters = [shell.scores("f", "f", x)[0]["n_clusters"] for x in ("--header", "--no-header")]
    assert clusters == [1, 2]


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


WRITERS = {
    "f.npz": lambda path, arrays: np.savez(path, **arrays),
    "f.parquet": lambda path, arrays: pd.DataFrame(arrays).to_parquet(path),
    "f.mat": savemat,
    "f.h5": save_hdf5,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("dtype", ["u2", "f8", "S"])
def test_binary_formats(shell, name, dtype):
    WRITERS[name](name, {"y": np.array(TRUE).astype(dtype), "p": np.array(PRED).astype(dtype)})
    assert scored(shell, f"{name}:y", f"{name}:p") == EXPECTED
    assert "name a column" in shell.error("score", name, name)


def test_matlab_7_3_keeps_its_axes(shell):
    with h5py.File("f.mat", "w", userblock_size=512) as file:
        file["Y"] = np.reshape(TRUE, (2, 3)).T
    with open("f.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    np.save("pred.npy", np.reshape(PRED, (2, 3)))
    assert scored(shell, "f.mat", "pred.npy") == EXPECTED


def test_columns_of_a_npy_matrix(shell):
    np.save("f.npy", ROWS)
    assert scored(shell, "f.npy:1", "f.npy:2") == EXPECTED


@pytest.mark.parametrize("name", [*WRITERS, "f.npy", "f.gz", "f.xlsx"])
@pytest.mark.parametrize("content", [b"", b"\x89not what its name says" * 20])
def test_a_damaged_file_is_named(shell, name, content):
    shell.write(name, content)
    assert f"Cannot read {name}" in shell.error("score", name, name)


def test_pickles_are_never_loaded(shell):
    np.save("f.npy", np.array([1, "a"], object))
    assert "astype(str)" in shell.error("score", "f.npy", "f.npy")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("true,pred\n1,2\n1,2,3\n1,2\n", "'1,2,3' has 3 fields"),
        ("true,pred\n", "no rows"),
        ("true,pred,pred\n1,2,3\n", "several columns named"),
        ("true,other\n1,2\n", "no column 'pred'"),
        ('true,pred\n1,2\n1,"2\n1,2\n1,2\n', "quotation mark"),
    ],
)
def test_broken_tables(shell, text, message):
    shell.write("f", text)
    assert message in shell.error("score", "f:true", "f:pred")


@pytest.mark.parametrize("twins", [("Oak", "oak"), ("T cell", "T  cell"), ("NK", "NK.")])
def test_labels_that_look_alike_are_refused(shell, twins):
    shell.write("f", "id,label\n1,{}\n2,{}\n".format(*twins))
    assert "--as-written" in shell.error("score", "f:label", "f:label")
    assert shell.scores("f:label", "f:label", "--as-written")[0]["n_clusters"] == 2


@pytest.mark.parametrize(
    ("labels", "count"),
    [
        ("1 1.0 1.", 1),
        ("\xe9 e\u0301", 1),
        ("1.0 1.00 2", 2),
        ("1e+05 100000", 1),
        ("007 7", 2),
        ("1.1 1.10", 2),
        ("07.0 7", 2),
    ],
)
def test_a_label_in_two_spellings_is_one_label(shell, labels, count):
    shell.write("f", "label\n" + "\n".join(labels.split()))
    assert shell.scores("f", "f")[0]["n_clusters"] == count
    assert shell.scores("f", "f", "--as-written")[0]["n_clusters"] == len(labels.split())


def test_a_row_of_spaces_far_down_is_empty(shell):
    shell.write("f", "true,pred\n" + lines("{t},{p}") * 500 + "  \n" + lines("{t},{p}"))
    assert scored(shell, "f:true", "f:pred")["acc"] == 5 / 6


@pytest.mark.parametrize("name", ["celltype", "cell type"])
@pytest.mark.parametrize("last", ["Naive B", "NK"])
def test_a_named_column_of_labels_with_spaces(shell, name, last):
    shell.write("f.csv", f"{name}\n" + "CD4 T\nCD8 T\n" * 20 + last)
    assert shell.scores(f"f.csv:{name}", f"f.csv:{name}")[0]["n_clusters"] == 3


@pytest.mark.parametrize("title", ["Pred", "Predictions of 2024,"])
def test_a_title_that_looks_like_the_column(shell, title):
    shell.write("true.txt", lines("{t}"))
    shell.write("f", f"{title}\nid,pred\n" + lines("{i},{p}"))
    assert scored(shell, "true.txt", "f:pred*") == EXPECTED


def test_what_may_be_pandas_header_is_pointed_out(shell):
    shell.write("f", "0,1\n" + lines("{t},{p}"))
    shell.scores("f:1", "f:2")
    assert "--header" in shell.notes
    assert scored(shell, "f:0", "f:1", "--header") == EXPECTED


def test_a_stray_quotation_mark_in_another_column_is_refused(shell):
    shell.write("f", 'name,true,pred\n"Big,1,1\nb,1,1\ninch",1,1\n' + lines("n,{t},{p}"))
    assert "runs over several lines" in shell.error("score", "f:true", "f:pred")


def test_a_row_of_na_is_not_an_empty_row(shell):
    shell.write("f", "true,pred\na,1\nNA,NA\n,\nb,2\nb,2\n")
    assert "missing value" in shell.error("score", "f:true", "f:pred")
    assert shell.scores("f:true", "f:pred", "--missing", "drop")[0]["coverage"] == 0.75


def test_anndata_columns(shell):
    true = {"obs/y/categories": np.array(["a", "b"], "S"), "obs/y/codes": [0, 0, 0, 1, 1, 1, -1, 0]}
    save_hdf5("f.h5ad", true | {"obs/p/values": [*PRED, 0, 0], "obs/p/mask": np.arange(8) == 7})
    assert scored(shell, "f.h5ad:obs/y", "f.h5ad:obs/p", "--missing", "drop") == EXPECTED


def test_a_matlab_struct(shell):
    savemat("f.mat", {"data": {"y": TRUE, "p": PRED}})
    assert scored(shell, "f.mat:data.y", "f.mat:data.p") == EXPECTED


def test_a_parquet_column_of_lists(shell):
    pd.DataFrame({"a": [[1], [2]], "b": [1, 2]}).to_parquet("f.parquet")
    assert "single labels" in shell.error("score", "f.parquet:b", "f.parquet:a", "--noise", "1")


@pytest.mark.parametrize("count", [5, 1900, 4100])
@pytest.mark.parametrize("comment", ["# note\n", "# a, b\n\n", "#\n"])
def test_any_number_of_comments(shell, count, comment):
    shell.write("f", "\ufeff" + comment * count + "0\n1\n2\n" * 50)
    assert cm.Partition.read("f").labels.tolist() == list("012") * 50
    shell.write("f", comment * count + NAMED["savetxt"])
    assert scored(shell, "f:true", "f:pred") == EXPECTED


@pytest.mark.parametrize("form", ["commas", "Windows", "letter case", "pandas index"])
def test_a_header_that_comes_again_is_left_out(shell, form):
    shell.write("once", NAMED[form])
    shell.write("twice", NAMED[form] * 2)
    once = cm.Partition.read("once", "pred").labels.tolist()
    assert cm.Partition.read("twice", "pred").labels.tolist() == once * 2
    assert len(cm.Partition.read("twice", "pred", as_written=True)) == 2 * len(once) + 1


def test_a_header_that_comes_again_and_was_not_asked_for(shell):
    shell.write("f", "id,cluster\n1,a\n2,b\nid,cluster\n3,a\n")
    assert cm.Partition.read("f", 2).labels.tolist() == ["a", "b", "a"]
    shell.write("f", "label\n1\n2\nlabel\n1\n")
    assert cm.Partition.read("f").labels.tolist() == ["1", "2", "1"]
    shell.write("f", "type\nfont\ntype\n")
    with pytest.raises(ValueError, match="comes again in row 2.*as_written=True"):
        cm.Partition.read("f", "type")
    assert cm.Partition.read("f", "type", as_written=True).labels.tolist() == ["font", "type"]


@pytest.mark.parametrize(
    "text", ["t,p\na,1\n# batch 2\nb,2\n", "t,p\na,1\n# c,3\nb,2\n", "t p\na 1\n# 3\nb 2\n"]
)
def test_a_comment_among_the_rows_is_left_out(shell, text):
    shell.write("f", text)
    assert cm.Partition.read("f", "p").labels.tolist() == ["1", "2"]


def test_a_label_may_be_its_column_s_name(shell):
    shell.write("f", "t,p\nt,a\nf,p\n")
    assert cm.Partition.read("f", "t").labels.tolist() == ["t", "f"]
    shell.write("f", "\ufeff1\n2\n" * 2)
    assert cm.Partition.read("f").labels.tolist() == list("1212")


@pytest.mark.parametrize("cell", ["#DIV/0!", "#NAME?", "#BEZUG!", "Err:502", "#####", "None"])
def test_the_errors_of_a_spreadsheet_are_missing(shell, cell):
    shell.write("f", f"label\nElm\nElm\n{cell}\n#ff0000\n#1\nnil\n")
    assert "f:label has 1 missing value, the first in row 3" in shell.error("score", "f", "f")
    assert shell.scores("f", "f", "--missing", "drop")[0]["n_clusters"] == 4
    for flag in ("--na=", "--as-written"):
        assert shell.scores("f", "f", flag)[0]["n_clusters"] == 5


@pytest.mark.parametrize(
    ("sep", "weights", "is_doubtful"),
    [
        (";", "1.200 3.456", True),
        (";", "850 12.345", True),
        ("\t", "850 1.200", True),
        (";", "1.200 0.500", False),
        (";", "1.200 1.25", False),
        (";", "1.2000 850", False),
        ("\t", "1.200 3.456", False),
        (",", "1.200 850", False),
    ],
)
def test_a_point_that_may_separate_thousands(shell, sep, weights, is_doubtful):
    first, second = weights.split()
    shell.write("d/f.csv", f"t,p,w\na,1,{first}\nb,1,{second}\n".replace(",", sep))
    for path in ("d/f.csv", "d"):
        command = [f"{path}:t", f"{path}:p", "--weight", "w", "-m", "acc"]
        if is_doubtful:
            assert "separates thousands" in shell.error("score", *command)
            command.append("--as-written")
        (record,) = shell.scores(*command)
    numbers = float(first), float(second)
    assert record["acc"] == pytest.approx(max(numbers) / sum(numbers))


def test_a_row_of_sums_is_no_point(shell):
    shell.write("f", "id,label\na,1\nb,2\nTotal,3\n\n")
    with pytest.raises(ValueError, match="last row starts with 'Total'"):
        cm.Partition.read("f", "label")
    assert len(cm.Partition.read("f", "label", as_written=True)) == 3
