"""Which reader opens a file, by its ending."""

from __future__ import annotations

from pathlib import Path

from .._base.extras import import_extra
from . import arrays, images, trees
from .clusters import open_clusters
from .delimited import open_delimited
from .folders import open_folder
from .matlab import open_matlab
from .parquet import open_parquet
from .sheet import Names, Reading, Sheet
from .text import text_opener
from .workbook import workbook_opener


def is_zarr(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("zarr.json", ".zarray", ".zgroup"))


def open_sheet(name: str, reading: Reading, wanted: Names) -> Sheet:
    path = Path(name)
    if is_zarr(path):
        return trees.open_zarr(path, reading, wanted)
    if path.is_dir() or not path.exists():  # a folder, or a pattern of files
        return open_folder(path, reading, wanted)
    title = None
    match path.suffix.lower():
        case ".parquet" | ".pq":
            return open_parquet(path, reading)
        case ".npy":
            return arrays.open_npy(path, reading, as_table=bool(wanted))
        case ".npz":
            return arrays.open_npz(path, reading)
        case ".mat":
            matlab = import_extra("scipy.io.matlab", "files")
            if matlab.matfile_version(name, appendmat=False)[0] == 2:
                return trees.open_hdf5(path, reading, wanted, trees.MATLAB)
            return open_matlab(path, reading)
        case ".h5" | ".hdf5" | ".hdf" | ".h5ad":
            return trees.open_hdf5(path, reading, wanted)
        case ".png":
            return images.open_png(path)
        case ".tif" | ".tiff":
            return images.open_tiff(path)
        case ".xls" | ".ods":
            raise ValueError("it is a workbook of another kind than .xlsx. Save it as that or CSV")
        case ".xlsx" | ".xlsm":
            opened, title = workbook_opener(path, reading, wanted)
            reading = reading._replace(sep=",")
        case _:
            opened = text_opener(path, reading.encoding)
    if reading.clusters:
        return open_clusters(opened(), reading)
    sheet = open_delimited(name, opened, reading, wanted)
    if title is None:
        return sheet
    return sheet._replace(form=sheet.form.replace("split at commas", f"sheet {title}"), sep=None)
