"""The stored formats: an uncompressed zip of one JSON header and .npy arrays, with no pickle.

docs/large-data.md specifies that of a table. The zip's checksums catch damage; `state` catches
nonsense.
"""

from __future__ import annotations

import io
import json
import math
import os
import zipfile
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.lib import format as npy

from .._scoring.table import Table
from .._scoring.types import Array
from .._scoring.values import object_array
from .._support.migrations import check_version
from .._support.writing import replacing
from .json_labels import from_json, to_json
from .state import state_of, table_from_state

_FORMAT = "clustermetrics.Contingency"
_HEADER = "header.json"
_LABELS = ("true_labels", "pred_labels")
_ARRAYS = ("rows", "columns", "counts", "singletons")
_Stored = TypeVar("_Stored")


def save(table: Table, path: str | os.PathLike[str]) -> None:
    state = state_of(table)
    options = state["options"]
    header = {
        "format": _FORMAT,
        "version": state["version"],
        "input_total": state["input_total"],
        "options": options
        | {"ignore": [to_json(x) for x in options["ignore"]], "noise": to_json(options["noise"])},
    }
    write_archive(path, header, {name: state[name] for name in _LABELS + _ARRAYS})


def load(path: str | os.PathLike[str]) -> Table:
    return read_archive(path, _FORMAT, "table", _table_in)


def _table_in(archive: Archive) -> Table:
    options = archive.header["options"]
    options["ignore"] = [from_json(label) for label in options["ignore"]]
    options["noise"] = from_json(options["noise"])
    return table_from_state(archive.header | {x: archive.array(x) for x in _LABELS + _ARRAYS})


def write_archive(
    path: str | os.PathLike[str],
    header: Mapping[str, Any],
    arrays: Mapping[str, Array],
    *,
    with_sets: bool = False,
) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
        for name, array in arrays.items():
            if array.dtype == object:
                labels = json.dumps([to_json(label, with_sets=with_sets) for label in array])
                archive.writestr(zipfile.ZipInfo(f"{name}.json"), labels)
            else:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array(member, np.asarray(array, order="C"), (1, 0), False)


def read_archive(
    path: str | os.PathLike[str], format: str, noun: str, build: Callable[[Archive], _Stored]
) -> _Stored:
    """Whatever is wrong with the content, also for `build`, becomes one ValueError."""
    with open(os.fspath(path), "rb") as file:
        try:
            with zipfile.ZipFile(file) as members:
                archive = Archive(members, os.fstat(file.fileno()).st_size)
                if not isinstance(archive.header, dict) or archive.header.get("format") != format:
                    raise ValueError(f"it is not a {noun} saved by clustermetrics")
                check_version(archive.header["version"])
                return build(archive)
        except (MemoryError, ImportError):
            raise
        except zipfile.BadZipFile as error:
            problem = f"it is truncated, damaged or not a saved {noun} ({error})"
        except ValueError as error:
            problem = str(error).rstrip(".")
        except Exception as error:
            # The parsers of zip, JSON, .npy and the label types raise many kinds of error.
            problem = f"it is damaged ({type(error).__name__}: {error})"
    raise ValueError(f"Cannot load {os.fspath(path)!r}: {problem}.")


class Archive:
    def __init__(self, members: zipfile.ZipFile, file_size: int) -> None:
        self._members, self._file_size = members, file_size
        has_header = _HEADER in members.namelist()
        self.header: Any = json.loads(self._read(_HEADER)) if has_header else None

    def array_names(self) -> list[str]:
        return [name.rpartition(".")[0] for name in self._members.namelist() if name != _HEADER]

    def array(self, name: str) -> Array:
        if f"{name}.json" in self._members.namelist():
            return object_array([from_json(x) for x in json.loads(self._read(f"{name}.json"))])
        return _parse_npy(self._read(f"{name}.npy"))

    def _read(self, name: str) -> bytes:
        # No member is compressed or larger than the file, so a small file cannot fill memory.
        info = self._members.getinfo(name)
        if info.compress_type != zipfile.ZIP_STORED or info.compress_size > self._file_size:
            raise ValueError(f"its member {name} is compressed or has a wrong size")
        return self._members.read(info)


def _parse_npy(data: bytes) -> Array:
    """Unlike `np.load`, this allocates nothing on the word of the array's header."""
    stream = io.BytesIO(data)
    npy.read_magic(stream)
    shape, _, dtype = npy.read_array_header_1_0(stream)
    if dtype.hasobject or len(data) - stream.tell() != math.prod(shape) * dtype.itemsize:
        raise ValueError("an array holds pickled objects or has a wrong size")
    return np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape)
