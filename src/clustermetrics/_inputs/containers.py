"""Labels in the containers of other libraries, encoded by those libraries.

Nothing is imported here: a caller who holds such a container has imported its library.
"""

from __future__ import annotations

import io
import itertools
import os
import sys
from collections.abc import Iterator, MappingView, Sequence, Set
from typing import Any

import numpy as np

from .._scoring.errors import InvalidParameterError
from .._scoring.labels import (
    Labels,
    from_array,
    from_masked,
    from_objects,
    from_sequence,
    from_strings,
)
from .._scoring.types import Array
from .._scoring.values import object_array
from .._support.libraries import is_instance
from .._support.types import LabelsLike
from .arrow import as_instants, as_times_of_day, from_arrow
from .foreign import on_host

# A polars string holds under 4 GiB, and a join of this size stays in cache.
_JOINED_BYTES = 2**22


def from_container(labels: LabelsLike, name: str, threads: int = 0) -> Labels:
    """Encode any supported container. `name` is the argument's, for messages."""
    if not isinstance(labels, np.ndarray):
        labels = on_host(labels, name)
    if isinstance(labels, np.ndarray):
        if is_instance(labels, "numpy.ma", "MaskedArray") and labels.dtype.names is None:
            return from_masked(np.asarray(labels), np.ma.getmaskarray(labels), name, threads)
        return from_array(labels if labels.dtype.names else np.asarray(labels), name, threads)
    if isinstance(labels, Sequence) and not isinstance(labels, str | bytes):
        return from_sequence(labels, name)
    labels = only_column(labels, name)
    is_extension = is_instance(labels, "pandas.api.extensions", "ExtensionArray")
    if is_extension or is_instance(labels, "pandas", "Series", "Index"):
        return _from_pandas(labels, name, threads)
    if is_instance(labels, "polars", "Series"):
        return _from_polars(labels, name, threads)
    if is_instance(labels, "pyarrow", "Array", "ChunkedArray"):
        return from_arrow(labels, name, threads)
    if is_instance(labels, "igraph", "Clustering"):
        return from_sequence(labels.membership, name)
    if hasattr(labels, "__array__") or hasattr(labels, "__array_interface__"):
        return from_container(np.asanyarray(labels), name, threads)
    if is_stream(labels):
        return from_container(list(labels), name, threads)
    raise InvalidParameterError(
        f"{name} must be a list, array or column of labels, not {type(labels).__name__}."
        + _advice(labels)
    )


def _advice(labels: object) -> str:
    if isinstance(labels, Set):
        return " For clusters or pairs, call Partition.from_clusters or Partition.from_pairs."
    is_file = isinstance(labels, str | os.PathLike | io.IOBase)
    return " For a file of labels, call Partition.read(path)." if is_file else ""


def require_at_most(limit: int, items: Any, name: str) -> None:
    """For the core's 32-bit positions, before anything is copied."""
    if (length := _known_length(items)) > limit:
        raise ValueError(f"{name} has {length:,} entries, above the limit of {limit:,}.")


def _known_length(items: Any) -> int:
    """0 where it would take a computation, as for a Dask Series. The core refuses those later."""
    if isinstance(items, range):  # which may be too long for `len`
        return (items[-1] - items[0]) // items.step + 1 if items else 0
    if isinstance(items, Sequence | Set):
        return len(items)
    if not hasattr(type(items), "__array__"):
        return 0
    if not hasattr(items, "shape"):  # Arrow's columns
        return len(items) if hasattr(items, "__len__") else 0
    return max((size for size in items.shape if isinstance(size, int)), default=0)


def is_stream(labels: object) -> bool:
    """Whether these are labels in order that can only be iterated. A file's lines are not."""
    return isinstance(labels, Iterator | MappingView) and not isinstance(labels, io.IOBase)


def columns_of(table: Any) -> list[Any] | None:
    """The columns of a data frame, or None for anything else."""
    if is_instance(table, "pandas", "DataFrame"):
        return [column for _, column in table.items()]
    if is_instance(table, "polars", "DataFrame"):
        return list(table.get_columns())
    return list(table.columns) if is_instance(table, "pyarrow", "Table", "RecordBatch") else None


def only_column(table: Any, name: str) -> Any:
    """The column of a data frame that has just one. Anything else is returned as it is."""
    if (columns := columns_of(table)) is None:
        return table
    if len(columns) != 1:
        raise ValueError(
            f"{name} must be 1D: shape is {(len(table), len(columns))}. Pass one column of the "
            "table, or Partition(labels, ids) for a column of each."
        )
    return columns[0]


def _from_pandas(labels: Any, name: str, threads: int) -> Labels:
    pandas = sys.modules["pandas"]
    if isinstance(labels, pandas.MultiIndex):
        return from_objects(labels.tolist(), name)
    if isinstance(labels.dtype, np.dtype):
        return from_array(np.asarray(labels), name)
    values = getattr(labels, "array", labels)
    if isinstance(values, pandas.Categorical):
        codes, distinct = values.codes, values.categories
    elif isinstance(values, pandas.arrays.ArrowExtensionArray):
        return from_arrow(values.__arrow_array__(), name, threads)
    elif values.dtype.kind in "iub" and hasattr(values.dtype, "numpy_dtype"):
        return from_masked(_stored_values(values), values.isna(), name, threads)
    else:
        codes, distinct = values.factorize()

    def decode(keys: Array) -> Array:
        taken = distinct.take(keys)
        if isinstance(taken.dtype, np.dtype):
            return np.asarray(taken)
        return object_array(taken.tolist())

    is_plain = distinct.dtype.kind in "iub" or isinstance(distinct.dtype, pandas.StringDtype)
    is_text = not is_plain and getattr(distinct, "inferred_type", None) == "string"
    return Labels(name, codes, decode, -1, is_plain or is_text)


def _stored_values(nullable: Any) -> Array:
    """pandas has no public way to them but a copy, which takes longer than all the scoring."""
    stored: Array | None = getattr(nullable, "_data", None)
    if isinstance(stored, np.ndarray) and stored.dtype == nullable.dtype.numpy_dtype:
        return stored
    return np.asarray(
        nullable.to_numpy(nullable.dtype.numpy_dtype, na_value=nullable.dtype.type(0))
    )


def _from_polars(series: Any, name: str, threads: int) -> Labels:
    polars = sys.modules["polars"]
    if series.dtype == polars.String:
        return _from_polars_strings(series, name, threads)
    if series.dtype in (polars.Categorical, polars.Enum):
        return _from_polars_categorical(series, name, polars)
    is_wide = "128" in str(series.dtype)
    if series.dtype == polars.Boolean or (series.dtype.is_integer() and not is_wide):
        if not series.null_count():
            return from_array(series.to_numpy(), name)
        filled = series.fill_null(strategy="zero").to_numpy()
        return from_masked(filled, series.is_null().to_numpy(), name, threads)
    if series.dtype == polars.Time:
        return as_times_of_day(from_array(series.cast(polars.Duration("ns")).to_numpy(), name))
    if series.dtype.is_float() or series.dtype in (polars.Date, polars.Datetime, polars.Duration):
        encoded = from_array(series.to_numpy(), name)
        return as_instants(encoded) if getattr(series.dtype, "time_zone", None) else encoded
    return from_objects(series.to_list(), name)


def _from_polars_strings(series: Any, name: str, threads: int) -> Labels:
    """Joining them for the core is several times faster than polars' cast to categories."""
    filled = series.fill_null("")
    ends = filled.str.len_bytes().to_numpy().cumsum(dtype=np.int64)
    cuts = np.searchsorted(ends, range(_JOINED_BYTES, ends[-1] if len(ends) else 0, _JOINED_BYTES))
    chunks = []
    for first, last in itertools.pairwise(sorted({0, *cuts.tolist(), len(ends)})):
        joined = filled[first:last].str.join("").cast(sys.modules["polars"].Binary).item()
        offsets = np.concatenate([[0], ends[first:last] - (ends[first - 1] if first else 0)])
        chunks.append((offsets, np.frombuffer(joined, np.uint8)))
    encoded = from_strings(chunks, name, threads)
    if series.null_count():
        encoded.keys[series.is_null().to_numpy()] = -1
    return encoded


def _from_polars_categorical(series: Any, name: str, polars: Any) -> Labels:
    physical = series.to_physical()
    if series.null_count():
        physical = physical.cast(polars.Int64).fill_null(-1)
    codes = physical.to_numpy()

    def decode(keys: Array) -> Array:
        # Codes are shared between columns, so they are looked up in this column itself.
        distinct = series.unique().drop_nulls()
        distinct_codes = distinct.to_physical().to_numpy()
        order = np.argsort(distinct_codes)
        found = order[np.searchsorted(distinct_codes, keys, sorter=order)]
        return object_array(distinct.gather(found).to_list())

    return Labels(name, codes, decode, -1)
