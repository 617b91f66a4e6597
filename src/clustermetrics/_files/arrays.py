"""Files of named arrays: NumPy's, and what MATLAB, HDF5 and zarr have in common with them."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._labels.encoded import flattened
from .sheet import PEEKED_ROWS, Loaded, Peek, Reading, Sheet, Values
from .text import as_cells, as_column, cleaned

# Given a name and a length, the first and the last values of that array if it is a line so long.
Ends = Callable[[str, int], Sequence[Any]]


def variables(
    names: Sequence[str], form: str, read: Callable[[str], Any], ends: Ends, reading: Reading
) -> Sheet:
    def load(places: Sequence[int]) -> Loaded:
        return Loaded([as_labels(read(names[place]), reading) for place in places])

    def peek(place: int, n_rows: int) -> Peek | None:
        found = ends(names[place], n_rows)
        return Peek(*(as_cells(as_labels(x, reading)) for x in found)) if found else None

    return Sheet(names, form, load, peek)


def as_labels(array: Any, reading: Reading) -> Values:
    if hasattr(array, "chunks"):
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


def ends_of(array: Any, length: int) -> Sequence[Any]:
    if flattened(np.shape(array)) != (length,):
        return ()
    return array.reshape(-1)[:PEEKED_ROWS], array.reshape(-1)[-PEEKED_ROWS:]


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
        list(columns), form, columns.__getitem__, lambda x, n: ends_of(columns[x], n), reading
    )
    return sheet._replace(names=array.dtype.names or [""] * len(columns))


def open_npz(path: Path, reading: Reading) -> Sheet:
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]

    def read(name: str) -> Any:
        with np.load(path) as arrays:
            return arrays[name]

    def head(name: str, length: int) -> Sequence[Any]:
        with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
            if np.lib.format.read_magic(file) != (1, 0):
                return ()
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            if flattened(shape) != (length,):
                return ()
            return [np.frombuffer(file.read(PEEKED_ROWS * dtype.itemsize), dtype)]

    return variables(names, "NumPy", read, head, reading)
