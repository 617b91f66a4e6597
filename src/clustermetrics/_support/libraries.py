"""Libraries that may not be installed, or not be loaded."""

import contextlib
import importlib
import numbers
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np


@contextlib.contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Within this, an import that fails says how to install what it needs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {(error.name or 'a library').partition('.')[0]}, which is not installed. "
            f'In the clustermetrics checkout, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error


def import_extra(module: str, extra: str) -> Any:
    with needing_extra(extra):
        return importlib.import_module(module)


def is_instance(value: object, module: str, *classes: str) -> bool:
    """`isinstance` for the classes of a library that may not be loaded."""
    library = sys.modules.get(module)
    if library is None:
        return False
    return any(isinstance(value, getattr(library, name, ())) for name in classes)


def is_on_dask(value: object) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and type(value) is not np.ndarray and dask.is_dask_collection(value)


def chunk_shape(array: Any) -> tuple[int, ...] | None:
    """The unit in which an array is stored, if it is one that reads only what is sliced."""
    shape = getattr(array, "shape", None)
    if not isinstance(shape, tuple) or not hasattr(array, "__getitem__"):
        return None
    if is_instance(array, "xarray", "DataArray"):
        stored = array.encoding.get("preferred_chunks")
        return tuple(stored.get(name, 1) for name in array.dims) if stored else None
    if hasattr(array, "chunking"):  # netCDF
        chunks = array.chunking()
    elif hasattr(array, "chunks"):
        chunks = getattr(array, "chunksize", array.chunks)
    else:
        return None
    is_regular = isinstance(chunks, tuple | list) and all(
        isinstance(x, numbers.Integral) for x in chunks
    )
    return tuple(chunks) if is_regular else (1,) * len(shape)
