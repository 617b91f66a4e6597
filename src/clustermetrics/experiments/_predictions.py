"""The folder in which `run` keeps each prediction, under a digest of all that the method saw.

docs/protocol.md specifies it. A file is whole or absent, and holds no pickle.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._inputs.partition import Partition
from .._scoring.errors import warn
from .._scoring.types import Array
from .._table.storage import Archive, read_archive, write_archive
from ._noise import named_views

_FORMAT = "clustermetrics.Prediction"


def digest_of(views: Any) -> str:
    """Of the views exactly as a method gets them: their arrangement, types, shapes and values."""
    digest = hashlib.sha256()

    def add(*facts: object) -> None:
        digest.update(repr(facts).encode())

    if isinstance(views, Mapping):
        add("mapping")
    else:
        add("list" if isinstance(views, list) else "one")
    for name, view in named_views(views).items():
        is_dense = isinstance(view, np.ndarray)
        add(name, is_dense, str(view.dtype), tuple(map(int, view.shape)))
        if not is_dense:
            digest.update(np.concatenate([view.indptr, view.indices], dtype="<i8").data)
        digest.update(_bytes_of(view if is_dense else view.data))
    return digest.hexdigest()


def _bytes_of(array: Array) -> Any:
    if array.dtype.hasobject:  # `repr` would leave out the middle of an array within it
        return b"".join(pickle.dumps(item, protocol=4) for item in array.ravel().tolist())
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


class PredictionFile:
    """Of one call of a method. A file that fails costs a warning, and never the run's score."""

    def __init__(
        self, folder: str | os.PathLike[str], method: str, views: str, n_clusters: int, seed: int
    ) -> None:
        """`views` is their digest."""
        call = f"1/{views}/{n_clusters}/{seed}/{method}"
        self._key = hashlib.sha256(call.encode(errors="surrogatepass")).hexdigest()[:32]
        self._path, self._method = Path(folder, f"{self._key}.npz"), method

    def load(self) -> tuple[Partition, str] | None:
        """With the fingerprint of its method, which is empty if 1.x stored it."""
        try:
            return read_archive(self._path, _FORMAT, "prediction", self._partition)
        except FileNotFoundError:
            return None
        except ValueError as error:
            warn(f"{error} The method {self._method!r} is run again.")
            return None

    def save(self, labels: Partition, trial: Mapping[str, Any], fingerprint: str) -> None:
        # The views that a method gets have no names, so its own would say nothing.
        state = {name: x for name, x in labels.__getstate__().items() if name != "names"}
        arrays = {name: x for name, x in state.items() if isinstance(x, np.ndarray)}
        header = {"format": _FORMAT, "key": self._key, "trial": trial, "fingerprint": fingerprint}
        header |= {name: x for name, x in state.items() if name not in arrays}
        try:
            write_archive(self._path, header, arrays, with_sets=True)
        except (OSError, TypeError) as error:
            warn(f"A prediction of {self._method!r} is scored, but not kept: {error}")

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()

    def _partition(self, archive: Archive) -> tuple[Partition, str]:
        if archive.header["key"] != self._key:
            raise ValueError("it is the prediction of another run")
        state = archive.header | {name: archive.array(name) for name in archive.array_names()}
        codes, ids = state["codes"], state["ids"]
        if codes.dtype.kind != "i" or ((codes < -1) | (codes >= len(state["labels"]))).any():
            raise ValueError("its codes do not fit its labels")
        if ids is not None and ids.shape != codes.shape:
            raise ValueError("its ids do not fit its codes")
        partition = object.__new__(Partition)
        partition.__setstate__(state)
        return partition, str(archive.header.get("fingerprint", ""))
