"""Files of named arrays: NumPy's, and what MATLAB, HDF5 and zarr have in common with them."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._scoring.types import Shape, flattened
from .._support.libraries import import_extra
from .sheet import PEEKED_ROWS, Cells, Loaded, Reading, Sheet, Values, Wanted
from .text import as_cells, as_column, cleaned

MORE_THAN_TEXT = "{0} is a cell array that holds more than text. Name one cell, as in {0}{{1}}"


def variables(
    names: Sequence[str],
    form: str,
    reading: Reading,
    *,
    read: Callable[[str], Any],
    shape: Callable[[str], Shape],
    head: Callable[[str], Any] | None = None,
) -> Sheet:
    """Each function takes a name. `head` is for a format that can read just the first values."""

    def load(places: Sequence[int]) -> Loaded:
        return Loaded([as_values(read(names[place]), reading) for place in places])

    def first_cells(place: int) -> Cells:
        return as_cells(as_values((head or read)(names[place]), reading)[:PEEKED_ROWS])

    return Sheet(names, form, load, first_cells, lambda place: flattened(shape(names[place])))


def as_values(array: Any, reading: Reading) -> Values:
    if hasattr(array, "chunks") or hasattr(array, "tocsr"):
        return array
    if not isinstance(array, np.ndarray) or not array.ndim or array.dtype.kind not in "biufmMSU":
        raise ValueError("that variable is not an array of numbers or of text")
    array = array.reshape(flattened(array.shape))
    if array.dtype.kind not in "SU" and not np.ma.is_masked(array):
        return np.asarray(array)
    if array.ndim > 1:
        raise ValueError(f"it holds text or gaps in shape {array.shape}, not a single column")
    column = as_column(array)
    return cleaned(column.cast("large_string"), reading) if array.dtype.kind in "SU" else column


def open_npy(path: Path, reading: Reading, *, as_table: bool) -> Sheet:
    """To a user who asks for columns, a matrix is a table and not an image."""
    with open(path, "rb") as file:
        np.lib.format.read_magic(file)
        if b"'|O'" in file.readline():
            raise ValueError("it holds pickled objects. Save the array with astype(str)")
    array = np.load(path, mmap_mode="r")
    form = "NumPy" if array.dtype.names else f"NumPy, shape {array.shape}"
    columns: dict[Any, Any] = {name: array[name] for name in array.dtype.names or ()}
    if not columns:
        columns = dict(enumerate(array.T if as_table and array.ndim == 2 else [array]))
    sheet = variables(
        list(columns), form, reading, read=columns.__getitem__, shape=lambda x: columns[x].shape
    )
    return sheet._replace(names=array.dtype.names or [""] * len(columns))


def open_npz(path: Path, reading: Reading) -> Sheet:
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
    if {"format", "shape", "data"} <= set(names):
        matrix = import_extra("scipy.sparse", "files").load_npz(path)
        return Sheet([""], "a sparse matrix of SciPy", lambda _: Loaded([matrix]))

    def read(name: str) -> Any:
        with np.load(path) as arrays:
            return arrays[name]

    def shape(name: str) -> Shape:
        with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
            if np.lib.format.read_magic(file) != (1, 0):  # later versions are for long records
                return (0,)
            return np.lib.format.read_array_header_1_0(file)[0]

    return variables(names, "NumPy", reading, read=read, shape=shape)


def open_arff(path: Path, reading: Reading) -> Sheet:
    with open(path, encoding=reading.encoding or "utf-8-sig") as file:
        records, _ = import_extra("scipy.io.arff", "files").loadarff(file)

    def read(name: str) -> Any:
        column = records[name]
        return np.ma.masked_equal(column, b"?") if column.dtype.kind == "S" else column

    return variables(records.dtype.names, "ARFF", reading, read=read, shape=lambda _: ())


def split_cell_number(name: str) -> tuple[str, int | None]:
    """X{2} is the second cell of MATLAB's cell array X."""
    found = re.fullmatch(r"(.+)\{(\d+)\}", name)
    return (found[1], int(found[2])) if found else (name, None)


def cells_among(wanted: Wanted, names: Collection[str]) -> list[str]:
    asked = (name for name in dict.fromkeys(wanted) if name not in names)
    return [name for name in asked if split_cell_number(name)[0] in names]


def cell_at(cells: Any, name: str, number: int) -> Any:
    if not isinstance(cells, np.ndarray) or cells.dtype != object:
        raise ValueError(f"{name} is no cell array")
    if not 1 <= number <= cells.size:
        raise ValueError(f"{name} has the cells {name}{{1}} to {name}{{{cells.size}}}")
    return cells.ravel("F")[number - 1]
