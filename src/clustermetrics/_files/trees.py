"""HDF5 files and zarr stores, and the columns that AnnData and MATLAB keep in them."""

from __future__ import annotations

import base64
import contextlib
import math
import posixpath
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._scoring.types import Shape, flattened
from .._support.libraries import chunk_shape, import_extra, is_instance
from .arrays import MORE_THAN_TEXT, cell_at, cells_among, split_cell_number, variables
from .sheet import PEEKED_ROWS, Reading, Sheet, Wanted, naming

Opener = Callable[[], contextlib.AbstractContextManager[Any]]
MATLAB = "MATLAB 7.3"
_SPARSE_FORMATS = {"csr_matrix": "csr", "csc_matrix": "csc", "csr": "csr", "csc": "csc"}
# A shorter line of labels takes about one block, and is read whole.
_LONG_LINE = 2**22


class Volume:
    """Reads what is sliced, and holds no file open in between."""

    def __init__(self, path: Path, opened: Opener, name: str, item: Any, is_matlab: bool) -> None:
        self._path, self._opened, self._name = path, opened, name
        self._step = -1 if is_matlab else 1  # MATLAB's axes are reversed
        self.shape = item.shape[:: self._step]
        self.chunks = (chunk_shape(item) or ())[:: self._step]
        self.ndim, self.size, self.dtype = item.ndim, math.prod(item.shape), item.dtype

    def __getitem__(self, block: tuple[slice, ...]) -> Any:
        with naming(str(self._path)), self._opened() as root:
            values = _numbers(_at(root, self._name), block[:: self._step])
        return values if self._step == 1 else values.T

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asanyarray(self[(slice(None),) * self.ndim], dtype)


def open_hdf5(path: Path, reading: Reading, wanted: Wanted, form: str = "HDF5") -> Sheet:
    h5py, whole_path = import_extra("h5py", "files"), path.resolve()
    return _open(path, lambda: h5py.File(whole_path, "r"), form, reading, wanted)


def open_zarr(path: Path, reading: Reading, wanted: Wanted) -> Sheet:
    zarr = import_extra("zarr", "files")
    if zarr.__version__.startswith("2.") and (path / "zarr.json").exists():
        raise ValueError("it has zarr's format 3. Install zarr>=3, which needs Python >= 3.11")
    root = zarr.open(str(path.resolve()), mode="r")
    return _open(path, lambda: contextlib.nullcontext(root), "zarr", reading, wanted)


def _open(path: Path, opened: Opener, form: str, reading: Reading, wanted: Wanted) -> Sheet:
    is_matlab = form == MATLAB
    with opened() as root:
        is_link = dict(_columns(root, "", set()))
        if "obs" in is_link and "X" in is_link and getattr(root["obs"].dtype, "names", None):
            raise ValueError(
                "it has the layout of anndata before 0.7. Read it with anndata, and write it again"
            )
        # In HDF5 a path may also lead through a link to a group.
        asked = {name.strip("/") for name in wanted if form != "zarr"} - {"", *is_link}
        is_link |= {name: True for name in sorted(asked) if _is_column(root.get(name))}
        indexes = dict(_anndata_indexes(root, is_link))
    names = [name for name in is_link if not (is_matlab and name.startswith("#"))]
    names += cells_among(wanted, names) if is_matlab else []

    def path_of(root: Any, name: str) -> str:
        cells, number = split_cell_number(name) if is_matlab else (name, None)
        return name if number is None else str(root[cell_at(root[cells][()].T, cells, number)].name)

    def read(name: str) -> Any:
        with opened() as root:
            name = path_of(root, name)
            item = _at(root, name)
            if _sparse_format(item):
                return _sparse_matrix(item)
            if _is_volume(item):
                return Volume(path, opened, name, item, is_matlab)
            values = _values(root, name, ())
        return values.T if is_matlab else values

    def shape(name: str) -> Shape:
        with opened() as root:
            item = _at(root, path_of(root, name))
            if _sparse_format(item):
                return _sparse_shape(item)
            if _is_group(item):
                item = item["values" if "values" in item else "codes"]
            return tuple(item.shape[::-1] if is_matlab else item.shape)

    def head(name: str) -> Any:
        with opened() as root:
            is_row = len(getattr(_at(root, name), "shape", ())) == 2 and root[name].shape[0] == 1
            return _values(
                root, name, (..., slice(PEEKED_ROWS)) if is_row else (slice(PEEKED_ROWS),)
            )

    # obs_names and var_names are other names for the indexes, where they are asked for.
    aliases = {
        name: x for name, x in indexes.items() if x in wanted and f"{name[:3]}/{x}" not in is_link
    }
    return variables(names, form, reading, read=read, shape=shape, head=head)._replace(
        names=[aliases.get(name, name) for name in names],
        by_name_only=[place for place, name in enumerate(names) if is_link.get(name)],
        indexes=[place for place, name in enumerate(names) if name in indexes],
    )


def _anndata_indexes(root: Any, paths: Collection[str]) -> Iterator[tuple[str, str]]:
    """Where obs_names and var_names are stored."""
    for frame in ("obs", "var"):
        if any(path.startswith(f"{frame}/") for path in paths):
            yield f"{frame}/{root[frame].attrs.get('_index', '_index')}", f"{frame}_names"


def _sparse_format(item: Any) -> str | None:
    """AnnData and MATLAB store a sparse matrix as a group of three arrays."""
    if not _is_group(item):
        return None
    if "MATLAB_sparse" in item.attrs:
        return "csc"
    return _SPARSE_FORMATS.get(
        str(item.attrs.get("encoding-type", item.attrs.get("h5sparse_format")))
    )


def _sparse_shape(item: Any) -> Shape:
    if "MATLAB_sparse" in item.attrs:
        return int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
    return tuple(map(int, item.attrs.get("shape", item.attrs.get("h5sparse_shape"))))


def _sparse_matrix(item: Any) -> Any:
    names = ("data", "ir", "jc") if "MATLAB_sparse" in item.attrs else ("data", "indices", "indptr")
    # MATLAB leaves out the first two if all entries are 0.
    parts = tuple(item[name][...] if name in item else np.zeros(0, int) for name in names)
    kind = getattr(import_extra("scipy.sparse", "files"), f"{_sparse_format(item)}_array")
    return kind(parts, shape=_sparse_shape(item))


def _at(root: Any, name: str) -> Any:
    return root[name] if name else root


def _is_group(item: Any) -> bool:
    return hasattr(item, "keys")


def _is_column(item: Any) -> bool:
    """AnnData stores a categorical or a nullable column as a group of two arrays."""
    if _is_group(item):
        is_pair = set(item.keys()) in ({"categories", "codes"}, {"mask", "values"})
        return is_pair or bool(_sparse_format(item))
    return hasattr(item, "shape")


def _columns(item: Any, name: str, seen: set[Any]) -> Iterator[tuple[str, bool]]:
    """Each column's path, and whether it is a link to a column that has another."""
    if _is_column(item) and (name or not _is_group(item)):
        yield name, False
        return
    is_hdf5 = is_instance(item, "h5py", "Group")
    for key in sorted(item.keys()) if _is_group(item) else ():
        child, path = item.get(key), posixpath.join(name, key)
        if is_hdf5 and (child in seen or hasattr(item.get(key, getlink=True), "path")):
            yield from [(path, True)] if _is_column(child) else ()
        elif key != "__categories":
            seen.update([item, child] if is_hdf5 else ())
            yield from _columns(child, path, seen)


def _is_volume(item: Any) -> bool:
    if _is_group(item) or item.dtype.kind not in "biuf" or _meaning(item) != "numbers":
        return False
    return len(flattened(item.shape)) > 1 or math.prod(item.shape) > _LONG_LINE


def _meaning(item: Any) -> str:
    """Integers may stand for something else, and must then not pass for labels."""
    categories = item.attrs.get("categories")  # other programs keep a list of names there
    if is_instance(categories, "h5py", "Reference") or str(categories).startswith("__categories/"):
        return "categories"
    for attribute in ("MATLAB_empty", "MATLAB_object_decode"):
        if attribute in item.attrs:
            return attribute
    kind = item.attrs.get("MATLAB_class")
    return str(kind.decode()) if kind in (b"char", b"cell") else "numbers"


def _values(root: Any, name: str, rows: tuple[Any, ...]) -> Any:
    item = _at(root, name)
    if _is_group(item) and "mask" in item:
        return np.ma.masked_array(_values(root, f"{name}/values", rows), item["mask"][rows])
    if _is_group(item):
        return _decoded(item["codes"][rows], _values(root, f"{name}/categories", ()))
    match _meaning(item):
        case "categories":  # before AnnData 0.8: a reference in HDF5, and a path in zarr
            target = item.attrs["categories"]
            beside = isinstance(target, str) and posixpath.join(posixpath.dirname(name), target)
            return _decoded(item[rows], _values(root, beside or root[target].name, ()))
        case "MATLAB_empty":  # what is stored is its shape
            return np.zeros(0)
        case "MATLAB_object_decode":
            raise ValueError(f"{name} is a MATLAB object. Save it as numbers or with cellstr")
        case "char":
            raise ValueError(f"{name} is MATLAB text. Save it as numbers or with cellstr")
        case "cell":
            cells = item[rows]
            return np.array([_matlab_text(root[x], name) for x in cells.flat]).reshape(cells.shape)
    if item.dtype.kind in "iuf":
        return _numbers(item, rows)
    if is_instance(item, "h5py", "Dataset"):
        is_text = import_extra("h5py", "files").check_string_dtype(item.dtype)
        return np.array(item.asstr("utf-8")[rows], str) if is_text else item[rows]
    values = item[rows]
    return np.array(values.tolist(), str) if values.dtype.kind in "OT" else values


def _numbers(item: Any, rows: tuple[Any, ...]) -> Any:
    """Masked where netCDF's conventions, which xarray follows, mark a gap."""
    values, fill = item[rows], item.attrs.get("_FillValue")
    if "_ARRAY_DIMENSIONS" in item.attrs and fill is None:
        fill = getattr(item, "fill_value", None) or None  # zarr 2, where others write 0 for no gap
    if isinstance(fill, str) and fill.endswith("="):  # a float in zarr 3
        fill = np.frombuffer(base64.b64decode(fill), "<f8")
    for gap in map(np.ravel, (fill, item.attrs.get("missing_value"))):
        if gap.dtype.kind in "iuf" and (is_gap := np.isin(values, gap)).any():
            values = np.ma.masked_where(is_gap, values, copy=False)
    return values


def _decoded(codes: Any, categories: Any) -> Any:
    if not len(categories):
        return np.ma.masked_array(codes, True)
    return np.ma.masked_array(categories[codes], codes < 0)


def _matlab_text(cell: Any, name: str) -> str:
    if _meaning(cell) not in ("char", "MATLAB_empty"):
        raise ValueError(MORE_THAN_TEXT.format(name))
    return "" if "MATLAB_empty" in cell.attrs else str(cell[()].astype("<u2").tobytes(), "utf-16le")
