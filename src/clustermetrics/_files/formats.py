"""Which reader opens a file, by its ending."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._support.libraries import needing_extra
from . import arrays, trees
from .clusters import open_clusters
from .delimited import open_delimited
from .sheet import Reading, Sheet, Wanted
from .text import text_opener


def is_zarr(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("zarr.json", ".zarray", ".zgroup"))


def open_sheet(name: str, reading: Reading, wanted: Wanted) -> Sheet:
    """A format's module, and with it its library, is imported when a file needs it."""
    with needing_extra("files"):
        return _open_by_ending(Path(name), reading, wanted)


def _open_by_ending(path: Path, reading: Reading, wanted: Wanted) -> Sheet:
    if is_zarr(path):
        return trees.open_zarr(path, reading, wanted)
    if path.is_dir() or not path.exists():  # a folder, or a pattern of files
        from .folders import open_folder

        return open_folder(path, reading, wanted)
    match path.suffix.lower():
        case ".parquet" | ".pq":
            from .parquet import open_parquet

            return open_parquet(path, reading)
        case ".npy":
            return arrays.open_npy(path, reading, as_table=bool(wanted))
        case ".npz":
            return arrays.open_npz(path, reading)
        case ".arff":
            return arrays.open_arff(path, reading)
        case ".mat":
            from .matlab import is_hdf5, open_matlab

            if is_hdf5(path):
                return trees.open_hdf5(path, reading, wanted, trees.MATLAB)
            return open_matlab(path, reading, wanted)
        case ".h5" | ".hdf5" | ".hdf" | ".h5ad":
            return trees.open_hdf5(path, reading, wanted)
        case ".png" | ".tif" | ".tiff":
            from .images import open_png, open_tiff

            return open_png(path) if path.suffix.lower() == ".png" else open_tiff(path, reading)
        case ".xls" | ".ods":
            raise ValueError("it is a workbook of another kind than .xlsx. Save it as that or CSV")
        case ".xlsx" | ".xlsm":
            from .workbook import workbook_opener

            opened, title = workbook_opener(path, reading, wanted)
            sheet = _open_text(opened, reading._replace(sep=","), wanted)
            return sheet._replace(
                form=sheet.form.replace("split at commas", f"sheet {title}"), sep=None
            )
    return _open_text(text_opener(path, reading.encoding), reading, wanted)


def _open_text(opened: Callable[[], Any], reading: Reading, wanted: Wanted) -> Sheet:
    if reading.clusters:
        return open_clusters(opened(), reading)
    return open_delimited(opened, reading, wanted)
