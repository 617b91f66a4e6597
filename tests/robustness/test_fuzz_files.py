"""Label files: sound ones are read right, and any other gives labels or one clear error."""

import contextlib
import csv
import functools
import gzip
import io
import json
import re
import struct
import zlib

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import clustermetrics as cm
from clustermetrics import _cli
from tests import reference

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LABELS = np.array([3, 1, 1, 2, 3, 3], np.uint8)
TEXT = b"id,label\n" + b"".join(b"p%d,%d\n" % point for point in enumerate(LABELS))
# What the rules for text look for, which random bytes would seldom spell.
TOKENS = st.sampled_from(
    [
        *',;\t| "#\n\n\n\r\0\x1f\ufeff\x85é',
        "\r\n",
        "id",
        "label",
        "NA",
        "a",
        "0",
        "1",
        "1.0",
        "1e+05",
    ]
)
CONTENTS = st.lists(TOKENS, max_size=30).map(lambda x: "".join(x).encode()) | st.binary()
EDITS = st.lists(
    st.tuples(st.integers(0, 10**4), st.integers(0, 255), st.sampled_from([1, 1, 1, 0, 2, 10**4])),
    min_size=1,
    max_size=3,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module", autouse=True)
def one_parser():
    """Building it would be most of the time of each example."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_cli, "build_parser", functools.cache(_cli.build_parser))
        yield


def score(*arguments):
    """The command's first record, or the one line of its error."""
    output, notes = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(notes):
        status = _cli.main(["score", *map(str, arguments), "-m", "acc", "--format", "json"])
    if status == 0:
        return json.loads(output.getvalue())[0]
    assert (status, output.getvalue(), notes.getvalue().count("\n")) == (1, "", 1)
    return notes.getvalue()


def assert_read_or_refused(path, column=None, flags=(), **options):
    """Returns the labels, if there are any. An error names the file."""
    source = path if column is None else f"{path}:{column}"
    result = score(source, source, "--missing", "drop", *flags)
    try:
        partition = cm.Partition.read(path, column, **options)
        labels = partition.labels.ravel().tolist()
    except ValueError as error:
        assert path.name in str(error)  # noqa: PT017
        assert path.name in result
        return None
    assert len(labels) == len(partition) > 0
    if isinstance(result, dict):
        assert result["acc"] == 1
    else:
        assert ("infinity" if {np.inf, -np.inf} & set(labels) else "No points are left") in result
    return labels


@pytest.mark.parametrize(
    ("column", "flags", "options"),
    [
        (None, [], {}),
        ("label", [], {}),
        ("2", ["--on", "1"], {"ids": 1}),
        ("1", ["--sep", "space", "--no-header"], {"sep": "space", "header": False}),
        (None, ["--clusters"], {"clusters": True}),
    ],
)
@given(content=CONTENTS)
def test_any_text(folder, column, flags, options, content):
    (folder / "any.txt").write_bytes(content)
    assert_read_or_refused(folder / "any.txt", column, flags, **options)


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["label"] = LABELS


def write_workbook(path):
    book = openpyxl.Workbook()
    for label in ["label", *LABELS.tolist()]:
        book.active.append([label])
    book.save(path)


WRITERS = {
    "csv": lambda path: path.write_bytes(TEXT),
    "csv.gz": lambda path: path.write_bytes(gzip.compress(TEXT, mtime=0)),
    "parquet": lambda path: pq.write_table(pa.table({"label": LABELS}), path),
    "npy": lambda path: np.save(path, LABELS),
    "npz": lambda path: np.savez(path, label=LABELS),
    "mat": lambda path: scipy.io.savemat(path, {"label": LABELS}),
    "h5": write_hdf5,
    "xlsx": write_workbook,
    "png": lambda path: Image.fromarray(LABELS.reshape(2, 3)).save(path),
    "tif": lambda path: tifffile.imwrite(path, LABELS.reshape(2, 3)),
}


@pytest.fixture(scope="module", params=WRITERS)
def sound_file(request, folder):
    """The ending, the column and the bytes of a file that is read right."""
    ending = request.param
    column = None if ending in ("npy", "png", "tif") else "label"
    WRITERS[ending](path := folder / f"sound.{ending}")
    assert list(map(int, assert_read_or_refused(path, column))) == LABELS.tolist()
    return ending, column, path.read_bytes()


@given(edits=EDITS)
def test_damaged_files(folder, sound_file, edits):
    """Each edit puts one byte in the place of none, of one or of many."""
    ending, column, content = sound_file
    for position, value, length in edits:
        start = position % len(content)
        content = content[:start] + bytes([value]) + content[start + length :]
    (path := folder / f"damaged.{ending}").unlink(missing_ok=True)  # it may still be mapped
    path.write_bytes(content)
    assert_read_or_refused(path, column)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("labels", "place", "value"),
    [
        (LABELS, -16, 8),  # no type has this code
        ({"y": LABELS}, -16, 8),
        (np.array(["a", "b"], object), -8, 8),
        (LABELS, 17, 8),  # complex, with no imaginary part
        (np.array(["a", "b"], object), -30, 1),  # text with no axes
    ],
)
def test_matlab_files_that_scipy_would_crash_on(folder, labels, place, value, compressed):
    scipy.io.savemat(path := folder / "typed.mat", {"label": labels})
    header, variable = path.read_bytes()[:128], bytearray(path.read_bytes()[128:])
    variable[place] = value
    if compressed:
        packed = zlib.compress(variable)
        variable = struct.pack("=II", 15, len(packed)) + packed
    path.write_bytes(header + variable)
    with pytest.raises(ValueError, match=r"typed\.mat: it is damaged"):
        cm.Partition.read(path)


CELLS = st.text('ab01é,;\t| "#.', min_size=1, max_size=3).filter(
    lambda x: x == x.strip() and not re.search(r"^#\s|###|\.0*$|\s\s|\t", x)
)


@given(
    st.dictionaries(CELLS, st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_written_tables_are_read_back(folder, points, sep, newline, quoting, encoding):
    paths = folder / "true.csv", folder / "pred.csv"
    for side, path in enumerate(paths):
        rows = [(x, labels[side]) for x, labels in points.items()]
        with open(path, "w", newline="", encoding=encoding) as file:
            writer = csv.writer(file, delimiter=sep, lineterminator=newline, quoting=quoting)
            writer.writerows([("id", "label"), *(reversed(rows) if side else rows)])
    true = cm.Partition.read(paths[0], "label", ids="id")
    assert true.ids.tolist() == list(points)
    assert true.labels.tolist() == [label for label, _ in points.values()]
    cells = reference.table_of(*zip(*points.values(), strict=True))
    record = score(*(f"{path}:label" for path in paths), "--on", "id")
    assert record["acc"] == reference.best_matching(cells) / len(points)
