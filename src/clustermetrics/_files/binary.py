"""Parquet, NumPy, MATLAB and HDF5 files."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._base.extras import import_extra
from .sheet import Loaded, Reading, Sheet, Values
from .text import cleaned, is_text


def open_parquet(path: Path, reading: Reading) -> Sheet:
    arrow, parquet = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.parquet"))
    dataset = parquet.ParquetDataset(path.resolve())
    fields = dataset.schema.names

    def values_of(column: Any) -> Values:
        if arrow.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if arrow.types.is_nested(column.type):
            raise ValueError(f"a column of type {column.type} does not hold single labels")
        return cleaned(column.cast("large_string"), reading) if is_text(column) else column

    def load(places: Sequence[int]) -> Loaded:
        table = dataset.read([fields[place] for place in places])
        return Loaded([values_of(table[fields[place]]) for place in places])

    return Sheet(["" if x.startswith("__index_level_") else x for x in fields], "Parquet", load)


def open_npy(path: Path, reading: Reading) -> Sheet:
    with open(path, "rb") as file:
        np.lib.format.read_magic(file)
        if b"'|O'" in file.readline():
            raise ValueError("it holds pickled objects. Save the array with astype(str)")
    array = np.load(path, mmap_mode="r")
    if array.dtype.names:
        return _variables(array.dtype.names, "NumPy", array.__getitem__, reading)
    return _variables([""], f"NumPy, shape {array.shape}", lambda _: array, reading)


def open_npy_columns(path: Path, reading: Reading) -> Sheet:
    """As `open_npy`, for a user who asked for columns: a matrix is then a table, not an image."""
    sheet = open_npy(path, reading)
    array = np.load(path, mmap_mode="r")
    if array.ndim != 2 or array.dtype.names:
        return sheet
    return Sheet(
        [""] * array.shape[1],
        sheet.form,
        lambda places: Loaded([_labels(array[:, place], reading) for place in places]),
    )


def open_npz(path: Path, reading: Reading) -> Sheet:
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]

    def read(name: str) -> Any:
        with np.load(path) as arrays:
            return arrays[name]

    return _variables(names, "NumPy", read, reading)


def open_matlab(path: Path, reading: Reading) -> Sheet:
    matlab = import_extra("scipy.io.matlab", "files")
    if matlab.matfile_version(str(path), appendmat=False)[0] == 2:
        return open_hdf5(path, reading, is_matlab=True)

    def read(name: str) -> Any:
        variable, _, field = name.partition(".")
        array = matlab.loadmat(str(path), appendmat=False, variable_names=[variable])[variable]
        array = array[field].item() if field else array
        if isinstance(array, np.ndarray) and array.dtype == object:  # a cell array
            cells = [np.asarray(cell) for cell in array.flat]
            if all(cell.size <= 1 and cell.dtype.kind == "U" for cell in cells):
                return np.array(["".join(cell.flat) for cell in cells]).reshape(array.shape)
        return array

    names = []
    for name, shape, kind in matlab.whosmat(str(path), appendmat=False):
        fields = read(name).dtype.names if (kind, shape) == ("struct", (1, 1)) else None
        names += [f"{name}.{field}" for field in fields] if fields else [name]
    return _variables(names, "MATLAB", read, reading)


def open_hdf5(path: Path, reading: Reading, *, is_matlab: bool = False) -> Sheet:
    h5py = import_extra("h5py", "files")
    names: list[str] = []

    def is_coded(item: Any) -> bool:
        """AnnData stores a categorical or a nullable column as a group of two datasets."""
        parts = set(item) if isinstance(item, h5py.Group) else None
        return parts in ({"categories", "codes"}, {"mask", "values"})

    def visit(name: str, item: Any) -> None:
        if is_coded(item) or (isinstance(item, h5py.Dataset) and not is_coded(item.parent)):
            names.append(name)

    def array_of(item: Any) -> Any:
        if is_coded(item) and "mask" in item:
            return np.ma.masked_array(array_of(item["values"]), item["mask"][()])
        if is_coded(item):
            codes = item["codes"][()]
            return np.ma.masked_array(array_of(item["categories"])[codes], codes < 0)
        # MATLAB stores text and objects as integers, which must not pass for labels.
        if item.attrs.get("MATLAB_class") == b"char" or "MATLAB_object_decode" in item.attrs:
            raise ValueError(f"{item.name} is MATLAB text or an object. Save the labels as numbers")
        if h5py.check_string_dtype(item.dtype):
            return np.array(item.asstr("utf-8")[()], str)
        return item[()].T if is_matlab else item[()]  # MATLAB's axes are reversed

    def read(name: str) -> Any:
        with h5py.File(path, "r") as file:
            return array_of(file[name])

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    shown = [name for name in names if not (is_matlab and name.startswith("#"))]
    return _variables(shown, "MATLAB 7.3" if is_matlab else "HDF5", read, reading)


def _variables(
    names: Sequence[str], form: str, read: Callable[[str], Any], reading: Reading
) -> Sheet:
    return Sheet(
        names, form, lambda places: Loaded([_labels(read(names[x]), reading) for x in places])
    )


def _labels(array: Any, reading: Reading) -> Values:
    if not isinstance(array, np.ndarray) or not array.ndim or array.dtype.kind not in "biufmMSU":
        raise ValueError("that variable is not an array of numbers or of text")
    if array.ndim == 2 and 1 in array.shape:
        array = array.reshape(-1)
    is_masked = np.ma.is_masked(array)
    if array.dtype.kind not in "SU" and not is_masked:
        return np.asarray(array)
    if array.ndim > 1:
        raise ValueError(f"it holds text or gaps in shape {array.shape}, not a single column")
    arrow = import_extra("pyarrow", "files")
    native = np.asarray(array, array.dtype.newbyteorder("="))
    mask = np.ma.getmaskarray(array) if is_masked else None
    column = arrow.table({"": arrow.array(native, mask=mask)})[0]  # chunked, whatever its size
    return cleaned(column.cast("large_string"), reading) if array.dtype.kind in "SU" else column
