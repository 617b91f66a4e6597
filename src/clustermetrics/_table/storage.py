"""The file format: an uncompressed zip of one JSON header and .npy arrays, with no pickle.

docs/large-data.md specifies it. The zip's checksums catch damage; `state` catches nonsense.
"""

from __future__ import annotations

import io
import json
import math
import os
import zipfile
from typing import Any

import numpy as np
from numpy.lib import format as npy

from .._base.types import Array
from .._base.writing import replacing
from .._labels.objects import object_array
from .json_labels import from_json, to_json
from .labelled import LabelledTable
from .state import check_version, state_of, table_from_state

_FORMAT = "clustermetrics.Contingency"
_HEADER = "header.json"
_LABELS = ("true_labels", "pred_labels")
_ARRAYS = ("rows", "columns", "counts", "singletons")


def save(table: LabelledTable, path: str | os.PathLike[str]) -> None:
    state = state_of(table)
    options = state["options"]
    header = {
        "format": _FORMAT,
        "version": state["version"],
        "input_total": state["input_total"],
        "options": options
        | {"ignore": [to_json(x) for x in options["ignore"]], "noise": to_json(options["noise"])},
    }
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
        for name in _LABELS + _ARRAYS:
            if state[name].dtype == object:
                labels = json.dumps([to_json(label) for label in state[name]])
                archive.writestr(zipfile.ZipInfo(f"{name}.json"), labels)
            else:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array(member, state[name], (1, 0), allow_pickle=False)


def load(path: str | os.PathLike[str]) -> LabelledTable:
    with open(os.fspath(path), "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return table_from_state(_read_state(archive, os.fstat(file.fileno()).st_size))
        except (MemoryError, ImportError):
            raise
        except zipfile.BadZipFile as error:
            problem = f"it is truncated, damaged or not a saved table ({error})"
        except ValueError as error:
            problem = str(error).rstrip(".")
        except Exception as error:
            # The parsers of zip, JSON, .npy and the label types raise many kinds of error.
            problem = f"it is damaged ({type(error).__name__}: {error})"
    raise ValueError(f"Cannot load {os.fspath(path)!r}: {problem}.")


def _read_state(archive: zipfile.ZipFile, file_size: int) -> dict[str, Any]:
    def read(name: str) -> bytes:
        # No member is compressed or larger than the file, so a small file cannot fill memory.
        info = archive.getinfo(name)
        if info.compress_type != zipfile.ZIP_STORED or info.compress_size > file_size:
            raise ValueError(f"its member {name} is compressed or has a wrong size")
        return archive.read(info)

    header = json.loads(read(_HEADER)) if _HEADER in archive.namelist() else None
    if not isinstance(header, dict) or header.get("format") != _FORMAT:
        raise ValueError("it is not a table saved by clustermetrics")
    check_version(header["version"])
    options = header["options"]
    options["ignore"] = [from_json(label) for label in options["ignore"]]
    options["noise"] = from_json(options["noise"])
    for name in _LABELS + _ARRAYS:
        if name in _LABELS and f"{name}.json" in archive.namelist():
            header[name] = object_array([from_json(x) for x in json.loads(read(f"{name}.json"))])
        else:
            header[name] = _parse_npy(read(f"{name}.npy"))
    return header


def _parse_npy(data: bytes) -> Array:
    """Unlike `np.load`, this allocates nothing on the word of the array's header."""
    stream = io.BytesIO(data)
    npy.read_magic(stream)
    shape, _, dtype = npy.read_array_header_1_0(stream)
    if dtype.hasobject or len(data) - stream.tell() != math.prod(shape) * dtype.itemsize:
        raise ValueError("an array holds pickled objects or has a wrong size")
    return np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape)
