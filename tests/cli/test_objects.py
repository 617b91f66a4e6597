import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

TRUE = np.array([[1, 1, 1], [0, 2, 2]], "u1")


@pytest.fixture(autouse=True)
def _folders(shell):
    for folder in ("true", "pred"):
        shell.write(f"{folder}/.DS_Store", "x")
    for name, pred in (("im10", TRUE * 0), ("im2", np.array([[5, 5, 0], [0, 0, 6]], "u1"))):
        tifffile.imwrite(f"true/{name}.tif", TRUE)
        np.save(f"pred/{name}.npy", pred)


def found(shell, *arguments):
    records = json.loads(shell.run("objects", *arguments, "--format", "json"))
    return [(x["image"], x["threshold"], x["tp"], x["fp"], x["fn"]) for x in records]


def test_two_files(shell):
    files = "true/im2.tif", "pred/im2.npy"
    assert found(shell, *files, "--thresholds", "0.5,0.6") == [
        ("im2.npy", 0.5, 2, 0, 0),
        ("im2.npy", 0.6, 1, 1, 1),
    ]
    assert found(shell, *files, "--strict", "--background", "none") == [("im2.npy", 0.5, 1, 2, 2)]


def test_two_folders(shell):
    assert found(shell, "true", "pred") == [
        ("im2", 0.5, 2, 0, 0),
        ("im10", 0.5, 0, 0, 2),
        ("pooled", 0.5, 2, 0, 2),
    ]
    assert shell.run("objects", "true", "pred", "--digits", "2").split()[-11:-4] == [
        "pooled",
        "0.5",
        "2",
        "0",
        "2",
        "1.00",
        "0.50",
    ]


def test_errors_name_the_file(shell):
    assert "two files, two folders or" in shell.error("objects", "true", "pred/im2.npy")
    np.save("pred/im2.npy", TRUE.T)
    assert "im2.tif has shape (2, 3)" in shell.error("objects", "true", "pred")
    Path("pred/im2.npy").unlink()
    assert "no match by name for 1 file, such as true/im2.tif" in shell.error(
        "objects", "true", "pred"
    )


def test_a_range_of_thresholds_ends_with_the_mean(shell):
    arguments = "objects", "true", "pred", "--thresholds", "0.5:0.95:0.05", "--format"
    *rows, mean = json.loads(shell.run(*arguments, "json"))[-11:]
    assert [x["threshold"] for x in rows] == [x / 100 for x in range(50, 100, 5)]
    assert (mean["image"], mean["threshold"], mean["tp"]) == ("pooled", "mean", None)
    assert mean["ap"] == pytest.approx((2 / 4 + 3 * 1 / 5) / 10)
    assert shell.run(*arguments, "csv").splitlines()[-1].startswith("pooled,mean,,,,0.25,")
    assert shell.run(*arguments, "text").split()[-8:-5] == ["pooled", "mean", "0.2500"]
    mixed = found(shell, "true/im2.tif", "pred/im2.npy", "--thresholds", "0.1,0.5:0.6:0.1")
    assert [x[1] for x in mixed] == [0.1, 0.5, 0.6, "mean"]


@pytest.mark.parametrize(
    "text", ["0.5:0.9", "0.9:0.5:0.1", "0.5:0.9:0", "0.5:0.9:0.3", "0:1:1e-9", "0:inf:1", "a:b:c"]
)
def test_bad_ranges(shell, text):
    assert repr(text) in shell.error("objects", "true", "pred", "--thresholds", text)


@pytest.mark.parametrize("ending", ["_cp", "_cp_masks", "_cp_masks.tif"])
@pytest.mark.parametrize("folder", ["all", "apart"])
def test_suffixes_pair_files(shell, ending, folder):
    for name in {"all", folder}:
        Path(name).mkdir()
    for name, pred in (("a", TRUE), ("b", TRUE * 0)):
        shell.write(f"all/{name}.tif", "the microscope's image")
        tifffile.imwrite(f"all/{name}_masks.tif", TRUE)
        tifffile.imwrite(Path(folder, name + ending).with_suffix(".tif"), pred)
    flags = "--truth-suffix", "_masks", "--pred-suffix", ending
    assert found(shell, "all", folder, *flags)[:2] == [("a", 0.5, 2, 0, 0), ("b", 0.5, 0, 0, 2)]
    assert "ends in _x" in shell.error("objects", "all", folder, "--truth-suffix", "_x")


def test_errors_name_the_suffixes(shell):
    Path("pred/im2.npy").rename("pred/im2_cp.npy")
    for arguments in (
        "true pred",
        "true/im2.tif true/im2.tif --pred-suffix x",
    ):
        assert "--pred-suffix" in shell.error("objects", *arguments.split())


def test_the_curve_is_plotted(shell):
    shell.run("objects", "true", "pred", "--thresholds", "0.5:0.9:0.1", "--plot", "curve.png")
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


def test_a_binary_mask_is_refused_by_its_name(shell):
    tifffile.imwrite("true/im2.tif", np.array([[255, 0, 0, 255]] * 2, "u1"))
    np.save("pred/im2.npy", [[1, 0, 0, 2]] * 2)
    assert "true/im2.tif is a binary mask" in shell.error("objects", "true", "pred")


def test_patterns_are_paired_by_what_their_stars_match(shell):
    for frame in (1, 3):
        tifffile.imwrite(f"true/man_seg{frame:03}.tif", np.array([[1, 1, 0, frame + 1]] * 2, "u2"))
    for frame in range(4):
        tifffile.imwrite(
            f"pred/mask{frame:04}.tif", np.array([[7, 7, 0, 9 * (frame == 3)]] * 2, "u2")
        )
    patterns = "true/man_seg*.tif", "pred/mask*.tif"
    assert "2 files, such as pred/mask0000.tif" in shell.error("objects", *patterns)
    rows = found(shell, *patterns, "--missing", "drop")
    assert [(x[0], x[2]) for x in rows] == [("1", 1), ("3", 2), ("pooled", 3)]
    assert "2 files without a partner left out" in shell.notes


def test_a_white_background_must_be_named(shell):
    colours = np.array([[255, 255, 255], [255, 0, 0], [0, 255, 0]], "u1")
    for name, mask in (("t.png", [[0, 1, 0, 2]] * 2), ("p.png", [[0, 1, 0, 0]] * 2)):
        Image.fromarray(colours[mask]).save(name)
    assert "--background 16777215" in shell.error("objects", "t.png", "p.png")
    for background, tp in ((16777215, 1), (0, 2), ("none", 2)):
        assert found(shell, "t.png", "p.png", "--background", background)[0][2] == tp


@pytest.mark.parametrize("command", ["objects", "score"])
def test_a_plot_replaces_no_input(shell, command):
    Image.fromarray(TRUE.astype("u1")).save("t.png")
    Path("link.png").symlink_to("t.png")
    before = Path("t.png").read_bytes()
    for plot in ("t.png", "true/../t.png", "link.png"):
        assert "would replace an input" in shell.error(command, "t.png", "t.png", "--plot", plot)
    assert Path("t.png").read_bytes() == before


def test_a_colour_mask_that_is_all_white_has_no_object(shell):
    image = np.full((4, 4, 3), 255, "u1")
    Image.fromarray(image).save("empty.png")
    image[:2, :2] = 9, 0, 200
    Image.fromarray(image).save("one.png")
    for pair, counts in (("one.png empty.png", (0, 0, 1)), ("empty.png empty.png", (0, 0, 0))):
        assert found(shell, *pair.split(), "--background", "16777215")[0][2:] == counts
        assert "warning" not in shell.notes
