import json
from pathlib import Path

import numpy as np
import pytest
import tifffile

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
    assert "two files, or two folders" in shell.error("objects", "true", "pred/im2.npy")
    np.save("pred/im2.npy", TRUE.T)
    assert "im2.tif has shape (2, 3)" in shell.error("objects", "true", "pred")
    Path("pred/im2.npy").unlink()
    assert "no match by name for 1 file, such as true/im2.tif" in shell.error(
        "objects", "true", "pred"
    )
