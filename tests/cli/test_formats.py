"""Folders, workbooks, images and trees, through the command line and `Partition.read` alike."""

import gzip
import struct
import uuid
import zlib
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tifffile
import xarray as xr
import zarr
from PIL import Image
from scipy.io import savemat

import clustermetrics as cm
from clustermetrics._files import trees
from clustermetrics._files.selectors import parse_source

LABELS = np.arange(24) // 5
MASK = np.arange(24).reshape(4, 6) // 5


def labels(*arguments, **keywords):
    return cm.Partition.read(*arguments, **keywords).labels.tolist()


@pytest.fixture(autouse=True)
def _truth(shell):
    np.save("y.npy", LABELS)
    np.save("mask.npy", MASK)


def ari(shell, *arguments):
    return shell.scores(*arguments)[0]["ari"]


@pytest.mark.parametrize("name", ["d.parquet/part.{}.parquet", "d/part-{}", "d/{}/data.pq"])
def test_parquet_parts_come_in_natural_order(shell, name):
    for number, part in enumerate(np.split(LABELS, 12)):
        Path(name.format(number)).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(
            pa.table({"label": part.astype(f"i{number % 2 * 4 + 4}")}), name.format(number)
        )
    folder = name.partition("/")[0]
    shell.write(f"{folder}/_SUCCESS", "done")
    shell.write(f"{folder}/.part.crc", "x")
    assert labels(folder) == LABELS.tolist()
    assert ari(shell, "y.npy", f"{folder}:label") == 1


def test_partition_values_are_text(shell):
    for value in ("7", "07", "a%20b", "__HIVE_DEFAULT_PARTITION__"):
        Path(f"d/t={value}").mkdir(parents=True)
        pq.write_table(pa.table({"p": [value] * 2}), f"d/t={value}/0.parquet")
    assert labels("d", "t")[::2] == ["07", "7", None, "a b"]
    assert ari(shell, "d:t", "d:p", "--missing", "drop") == 1


@pytest.mark.parametrize(
    "later",
    ["t,p\nb,2\n", "b,2\n", "P,T\n2,b\n", "p,t\n2,b\n", "# part 2\nt,p\n\nb,2\n", "t,p\r\nb,2"],
)
def test_text_parts(shell, later):
    shell.write("d/part-0.csv", "t,p\n")
    shell.write("d/part-1.csv", "t,p\na,1\n")
    shell.write("d/part-2.csv", "")
    shell.write("d/part-10.csv", later)
    assert (labels("d", "t"), labels("d", "p")) == (["a", "b"], ["1", "2"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("d/b.csv", "t,q\nb,2\n", "part b.csv: its first row is neither"),
        ("d/b.csv", "b,2,3\n", "part b.csv"),
        ("d/README.md", "Labels\n", "several kinds of file: .csv, .md"),
    ],
)
def test_parts_that_do_not_fit(shell, name, text, message):
    shell.write("d/a.csv", "t,p\na,1\n")
    shell.write(name, text)
    assert message in shell.error("score", "d:t", "d:p")


def test_the_index_of_a_parquet_file(shell):
    frame = pd.DataFrame({"label": LABELS}).rename_axis("id")
    frame.to_parquet("range.parquet")
    frame[::-1].to_parquet("reversed.parquet")
    frame.sample(frac=1, random_state=0).to_parquet("shuffled.parquet")
    for other in ("reversed.parquet", "shuffled.parquet"):
        assert ari(shell, "range.parquet", other, "--on", "id") == 1
        assert ari(shell, "range.parquet", other, "--by-position") < 1
        assert "--on id" in shell.error("score", "range.parquet", other)
    assert cm.Partition.read("range.parquet", ids="id").ids.tolist() == list(range(24))


def save_workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("f.xlsx")


def test_a_workbook(shell):
    table = [[None, "Results"], [], [None, "t", "p"], [None, "a, b", 1.0], [None, "007", 2], []]
    save_workbook(notes=[["Read me"]], data=table)
    assert (labels("f.xlsx", "t"), labels("f.xlsx", "p")) == (["a, b", "007"], ["1", "2"])
    shell.scores("f.xlsx:t", "f.xlsx:p")
    assert "sheet data, header on line 3" in shell.notes


def test_sheets_are_chosen_by_name(shell):
    save_workbook(gold=[["label"], [1], [1], [2]], ours=[["label"], [1], [2], [2]])
    assert ari(shell, "f.xlsx", "f.xlsx", "--truth-sheet", "gold", "--pred-sheet", "OURS") == -0.5
    with pytest.raises(ValueError, match="gold, ours.*sheet="):
        labels("f.xlsx")
    assert "It has Sheet, gold, ours" in shell.error("score", "f.xlsx", "f.xlsx", "--sheet", "x")


@pytest.mark.parametrize("dtype", ["u1", "u2", "?"])
def test_png_pixels_are_labels(shell, dtype):
    pixels = (MASK * (1 if dtype != "u2" else 256)).astype(dtype)
    Image.fromarray(pixels).save("f.png")
    assert labels("f.png") == pixels.tolist()


def test_a_palette_gives_its_indices_and_a_colour_one_number(shell):
    image = Image.fromarray(MASK.astype("u1"))
    image.putpalette([0, 0, 0] * 256)
    image.save("palette.png", bits=8)
    assert labels("palette.png") == MASK.tolist()
    colours = np.stack([MASK % 2, MASK // 2, MASK * 0, MASK * 0 + 255], -1).astype("u1")
    Image.fromarray(colours).save("f.png")
    tifffile.imwrite("f.tif", colours[..., :3], photometric="rgb")
    assert labels("f.png") == labels("f.tif") == (MASK % 2 + MASK // 2 * 256).tolist()


def png(width, height, bits, colour_type, rows):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + header + body


def test_colours_that_would_be_cut_are_refused(shell):
    shell.write("f.png", png(1, 1, 16, 2, bytes(7)))
    assert "16 bits" in shell.error("score", "f.png", "f.png")


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
def test_tiff_volumes(shell, compression):
    volume = np.stack([MASK, MASK + 70_000]).astype("u4")
    tifffile.imwrite("whole.tif", volume, compression=compression)
    for plane in volume:
        tifffile.imwrite("planes.TIFF", plane, append=True, compression=compression)
    assert labels("whole.tif") == labels("planes.TIFF") == volume.tolist()


def test_volumes_are_read_by_blocks(shell, monkeypatch):
    monkeypatch.setattr("clustermetrics._inputs.by_blocks._BLOCK_BYTES", 8 * 6)
    sizes, read = [], trees.Volume.__getitem__
    monkeypatch.setattr(
        trees.Volume, "__getitem__", lambda *x: sizes.append(read(*x).size) or read(*x)
    )
    with h5py.File("f.h5", "w") as file:
        file.create_dataset("seg", data=MASK.astype(">u2"), chunks=(2, 3))
    zarr.open("f.zarr", mode="w", shape=(4, 6), chunks=(2, 3), dtype="f4")[:] = MASK.T.reshape(4, 6)
    expected = cm.evaluate(MASK, MASK.T.reshape(4, 6), ignore=4)
    assert cm.evaluate(cm.Partition.read("f.h5"), cm.Partition.read("f.zarr"), ignore=4) == expected
    assert ari(shell, "f.h5", "f.zarr", "--ignore", "4") == expected["ari"]
    assert "warning" not in shell.notes
    assert set(sizes) == {6}
    zarr.open("f.zarr")[3, 5] = np.nan
    assert "--missing drop" in shell.error("score", "f.h5", "f.zarr")
    assert shell.scores("f.h5", "f.zarr", "--missing", "drop")[0]["coverage"] == 23 / 24


def test_hdf5_links_and_byte_order(shell):
    with h5py.File("other.h5", "w") as file:
        file["far"] = LABELS
    with h5py.File("f.h5", "w") as file:
        file["g/y"] = LABELS.astype(">i4")
        file["g/loop"], file["z"] = file["/"], file["g/y"]
        file["soft"], file["alias"] = h5py.SoftLink("/g/y"), h5py.SoftLink("/g")
        file["broken"], file["far"] = h5py.SoftLink("/none"), h5py.ExternalLink("other.h5", "far")
    for name in (None, "g/y", "z", "soft", "/alias/y", "far"):
        assert labels("f.h5", name) == LABELS.tolist()


def test_anndata_old_and_new(shell):
    codes, names = np.array([1, 0, -1, 1], "i1"), np.array(["B", "T"], h5py.string_dtype())
    with h5py.File("f.h5ad", "w") as file:
        file["obs/_index"] = np.array(list("wxyz"), h5py.string_dtype())
        file["obs/old"], file["obs/__categories/old"] = codes, names
        file["obs/old"].attrs["categories"] = file["obs/__categories/old"].ref
        file["obs/new/codes"], file["obs/new/categories"] = codes, names
        file["obs/newer/codes"], file["obs/newer/categories/values"] = codes, names
        file["obs/newer/categories/mask"] = [False, False]
        file["var/old"] = [1, 2]
    for name in ("old", "NEW", "obs/newer"):
        assert labels("f.h5ad", name) == ["T", "B", None, "T"]
    assert cm.Partition.read("f.h5ad", "new", ids="_index").ids.tolist() == list("wxyz")
    assert len(shell.scores("f.h5ad:old", "f.h5ad:new*", "--missing", "drop")) == 2


def test_a_zarr_group(shell):
    root = zarr.open_group("f.zarr", mode="w")
    root["obs/t/codes"], root["obs/t/categories"], root["obs/p"] = LABELS, np.arange(5) * 3, LABELS
    assert labels("f.zarr", "t") == (LABELS * 3).tolist()
    assert ari(shell, "f.zarr:t", "f.zarr/obs/p") == 1


def test_matlab_7_3_text_and_empty_arrays(shell):
    with h5py.File("f.mat", "w", userblock_size=512) as file:
        for name, kind, data in [
            ("#refs#/a", "char", [[79], [97], [107]]),
            ("none", "double", [0, 0]),
        ]:
            file[name] = np.array(data, "u2")
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
        file["none"].attrs["MATLAB_empty"] = 1
        file["cells"] = np.array([[file["#refs#/a"].ref, file["none"].ref]], h5py.ref_dtype)
        file["cells"].attrs["MATLAB_class"] = np.bytes_("cell")
    with open("f.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert labels("f.mat", "cells") == ["Oak", None]
    assert "no rows" in shell.error("score", "f.mat:none", "f.mat:none")


def test_a_matlab_file_that_also_holds_an_object(shell):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    def flags(kind):
        return element(6, struct.pack("<II", kind, 0))

    inner = (
        flags(13) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"") + element(6, bytes(4))
    )
    opaque = flags(17) + b"".join(element(1, x) for x in (b"note", b"MCOS", b"string"))
    savemat("f.mat", {"y": LABELS})
    with open("f.mat", "ab") as file:
        file.write(element(14, opaque + element(14, inner)))
    assert labels("f.mat", "y") == LABELS.tolist()


@pytest.mark.parametrize("written", ["{:d}", "{:.1f}", "{:.18e}"])
def test_whole_ids_stored_as_floats(shell, written):
    ids = np.arange(24) + 9_999_999_990
    savemat("f.mat", {"id": ids[::-1].astype(float), "label": LABELS[::-1]})
    rows = [f"{written.format(i)},{x}" for i, x in zip(ids, LABELS, strict=True)]
    shell.write("f.csv", "\n".join(["id,label", *rows]))
    (record,) = shell.scores("f.csv", "f.mat", "--on", "id")
    assert (record["ari"], record["coverage"]) == (1, 1)


def test_long_cells_and_cells_of_several_lines(shell):
    note = "word, " * 500_000
    shell.write("f.csv", f't,note,p\n"two\nlines","{note}",1\nb,"Oak\nHouse",1\nb,,2\n')
    assert labels("f.csv", "t") == ["two\nlines", "b", "b"]
    shell.write("late.gz", gzip.compress(b"t,p\n" + b"a,1\n" * 262_142 + b'"two\nlines",2\n'))
    assert labels("late.gz", "t")[-2:] == ["a", "two\nlines"]


def test_a_row_beyond_the_limit(shell):
    shell.write("f.csv", b"t,p\n" + b"a,1\n" * 3000 + b"x" * 2**26 + b",1\n")
    assert "limit of 16 MiB" in shell.error("score", "f.csv:t", "f.csv:p")


def test_windows_paths(monkeypatch):
    monkeypatch.setattr("os.path.exists", {r"C:\runs\a.csv", "C"}.__contains__)
    assert parse_source(r"C:\runs\a.csv:label") == (r"C:\runs\a.csv", "label")
    with pytest.raises(FileNotFoundError) as caught:
        parse_source(r"C:\runs\b.csv")
    assert r"'C:\runs\b.csv'" in str(caught.value)


@pytest.mark.parametrize("name", ["f.png", "f.tif", "f.zarr/zarr.json", "f/part.parquet"])
@pytest.mark.parametrize("content", [b"", b"PAR1\x89not what its name says" * 20])
def test_a_damaged_file_is_named(shell, name, content):
    shell.write(name, content)
    path = name.partition("/")[0]
    assert f"Cannot read {path}" in shell.error("score", path, path)


def test_transparent_pixels_are_the_background():
    def save(colours, alpha):
        Image.fromarray(np.stack([colours, colours * 2, colours * 0, alpha], -1).astype("u1")).save(
            "f.png"
        )

    save(MASK + 1, 128 * (MASK != 4))
    assert labels("f.png") == ((MASK + 1) * 513 * (MASK != 4)).tolist()
    save(MASK, 255 * (MASK != 4))
    assert labels("f.png") == np.where(MASK == 0, 2**24, MASK * 513 * (MASK != 4)).tolist()
    save(MASK * 0 + 9, 255 - MASK)
    with pytest.raises(ValueError, match="several degrees of transparency"):
        labels("f.png")


def test_colours_of_16_bits_may_be_a_volume():
    volume = np.stack([MASK, MASK * 2, MASK * 0], -1).astype("u2")
    tifffile.imwrite("f.tif", volume, photometric="rgb")
    with pytest.raises(ValueError, match="marked as colours.*as_written=True"):
        labels("f.tif")
    assert cm.Partition.read("f.tif", as_written=True).labels.tolist() == volume.tolist()
    tifffile.imwrite(
        "f.tif", np.moveaxis(volume, -1, 0), photometric="rgb", planarconfig="separate"
    )
    assert labels("f.tif") == np.moveaxis(volume, -1, 0).tolist()


def test_matlab_version_4():
    savemat("f.mat", {"y": LABELS}, format="4")
    assert labels("f.mat") == LABELS.tolist()


def test_the_first_row_of_a_later_part(shell):
    shell.write("d/part-0.csv", "id,type\n1,a\n2,b\n")
    for later, expected in (("3,Type\n4,b\n", ["Type", "b"]), ("id,type,more\n3,a,x\n", ["a"])):
        shell.write("d/part-1.csv", later)
        assert labels("d", "type") == ["a", "b", *expected]
    for later in ("cell,cluster\n3,a\n", "cell,type\n3,a\n"):
        shell.write("d/part-1.csv", later)
        with pytest.raises(ValueError, match="part-1.csv: its first row is neither"):
            labels("d", "type")


@pytest.mark.parametrize("log", ["_delta_log", ".hoodie", "_spark_metadata"])
def test_a_table_with_a_log_is_refused(shell, log):
    shell.write(f"d/{log}/1.json", "{}")
    pq.write_table(pa.table({"label": LABELS}), "d/0.parquet")
    for source in ("d", "d/*.parquet"):
        assert f"{log} says which parts" in shell.error("score", "y.npy", source)


@pytest.mark.parametrize("pattern", ["d/*/*.parquet", "d/**/*.parquet", "d/k=*", "d/k=[0-9]*/*"])
def test_a_pattern_of_parts(shell, pattern):
    for number, part in enumerate(np.split(LABELS, 12)):
        shell.write(f"d/k={number}/_SUCCESS", "done")
        pq.write_table(pa.table({"p": part, "w": [1, 1]}), f"d/k={number}/0.parquet")
    shell.write("d/_temporary/0.parquet", "a draft")
    assert ari(shell, "y.npy", f"{pattern}:p", "--weight", f"{pattern}:w") == 1
    assert shell.scores("y.npy", f"{pattern}:k")[0]["n_clusters"] == 12
    assert "no file 'e/*.parquet'" in shell.error("score", "y.npy", "e/*.parquet:p")


def test_a_name_that_exists_is_no_pattern(shell):
    shell.write("f[1].txt", "1\n1\n")
    shell.write("f1.txt", "1\n2\n")
    assert shell.scores("f[1].txt", "f[1].txt")[0]["n_clusters"] == 1


def test_the_range_index_of_a_parquet_file_alone():
    pd.DataFrame({"label": LABELS}).rename_axis("id").to_parquet("f.parquet")
    assert labels("f.parquet", "id") == list(range(24))


def test_ids_of_bytes_and_uuids(shell):
    ids = [uuid.UUID(bytes=bytes([200 + number] * 16)) for number in range(24)]
    raw = pa.array([x.bytes for x in ids], pa.binary(16))
    pq.write_table(pa.table({"id": raw, "label": LABELS}), "raw.parquet")
    pq.write_table(pa.table({"id": raw[::-1], "label": LABELS[::-1]}), "back.parquet")
    assert ari(shell, "raw.parquet", "back.parquet", "--on", "id") == 1
    if hasattr(pa, "uuid"):  # from pyarrow 18
        pq.write_table(pa.table({"id": raw.cast(pa.uuid()), "label": LABELS}), "f.parquet")
        pd.DataFrame({"id": ids, "label": LABELS})[::-1].to_csv("f.csv", index=False)
        assert ari(shell, "f.parquet", "f.csv", "--on", "id") == 1


@pytest.mark.parametrize(("bits", "row"), [(2, b"\x1b"), (4, b"\x01\x23")])
def test_a_png_of_few_bits_is_not_stretched(shell, bits, row):
    shell.write("f.png", png(4, 1, bits, 0, b"\0" + row))
    assert labels("f.png") == [[0, 1, 2, 3]]


def test_an_unspecified_sample_is_no_alpha():
    def save(extra):
        colours = np.stack([MASK, MASK * 2, MASK * 0, extra], -1).astype("u1")
        tifffile.imwrite("f.tif", colours, photometric="rgb", extrasamples=["unspecified"])

    for padding in (0, 255):
        save(MASK * 0 + padding)
        assert labels("f.tif") == (MASK * 513).tolist()
    save(MASK == 4)
    with pytest.raises(ValueError, match="extra sample"):
        labels("f.tif")


@pytest.mark.parametrize("order", [1, -1])
def test_a_thumbnail_is_passed_over(order):
    with tifffile.TiffWriter("f.tif") as file:
        for pixels, kind in [(MASK.astype("u2"), 0), (MASK[:3, :5].astype("u1"), 1)][::order]:
            file.write(pixels, subfiletype=kind, metadata=None)
    assert labels("f.tif") == MASK.tolist()


@pytest.mark.parametrize("name", ["f.tif", "f.h5"])
def test_the_drop_ins_score_an_image_from_a_file(name):
    tifffile.imwrite("f.tif", MASK.astype("u2"))
    with h5py.File("f.h5", "w") as file:
        file["seg"] = MASK
    image, merged = cm.Partition.read(name), MASK // 2
    expected = cm.adjusted_rand_score(MASK.ravel(), merged.ravel())
    assert cm.adjusted_rand_score(image, merged) == expected
    assert cm.adjusted_rand_score(merged, image) == expected
    with pytest.raises(ValueError, match="same shape"):
        cm.adjusted_rand_score(image, merged.T)


def test_one_hot_rows_from_a_file_are_refused_in_a_drop_in():
    one_hot = np.eye(5, dtype=int)[LABELS]
    np.save("f.npy", one_hot)
    with pytest.raises(ValueError, match="argmax"):
        cm.adjusted_rand_score(cm.Partition.read("f.npy"), one_hot)


@pytest.mark.parametrize("shape", [(4,), (2, 2)])
@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize("version", range(2, int(zarr.__version__[0]) + 1))
def test_the_fill_value_of_xarray_is_missing(shape, dtype, version):
    data = xr.DataArray(np.reshape([0, 2, np.nan, 2], shape), name="y").to_dataset()
    encoding = {"y": {"dtype": dtype, "_FillValue": -9999}}
    formats = {} if zarr.__version__ < "3" else {"zarr_format": version}
    data.to_zarr("f.zarr", encoding=encoding, consolidated=False, **formats)
    found = cm.Partition.read("f.zarr", "y")
    assert found.labels.ravel().tolist() == [0, 2, None, 2]
    assert cm.contingency(found, np.zeros(shape), missing="drop").total == 3


def test_the_attributes_of_an_hdf5_array():
    with h5py.File("f.h5", "w") as file:
        for name, attributes in {
            "named": {"categories": ["background", "cell"]},
            "text": {"categories": "cells", "_FillValue": "none"},
            "netcdf": {"_FillValue": [0], "missing_value": 1},
        }.items():
            file[name] = [0, 1, 2]
            file[name].attrs.update(attributes)
    assert labels("f.h5", "named") == labels("f.h5", "text") == [0, 1, 2]
    assert labels("f.h5", "netcdf") == [None, None, 2]


@pytest.mark.parametrize("index", ["_index", "barcode"])
def test_the_obs_names_of_anndata(shell, index):
    with h5py.File("f.h5ad", "w") as file:
        for root, step in ((file, 1), (zarr.open_group("f.zarr", mode="w"), -1)):
            root[f"obs/{index}"], root["obs/y"] = np.arange(24)[::step], LABELS[::step]
            root["obs"].attrs["_index"] = index
    assert ari(shell, "f.h5ad:y", "f.zarr:y", "--on", "obs_names") == 1
    assert "no column 'var_names'" in shell.error("score", *["f.h5ad:y"] * 2, "--on", "var_names")
