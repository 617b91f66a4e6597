"""Parquet files, with the index that pandas keeps in them."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from .sheet import PEEKED_ROWS, Cells, Loaded, Reading, Sheet, Values
from .text import as_cells, cleaned, is_text

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def open_parquet(path: Path, reading: Reading) -> Sheet:
    opened = functools.partial(parquet.ParquetFile, str(path.resolve()))
    with opened() as file:
        schema, n_rows = file.schema_arrow, file.metadata.num_rows
    fields = schema.names
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    # Of a RangeIndex pandas stores only the ends. They no longer hold if rows were cut since.
    ranges = {
        str(x["name"]): range(x["start"], x["stop"], x["step"])
        for x in indexes
        if isinstance(x, dict) and x["name"] is not None and x["name"] not in fields
    }
    ranges = {name: numbers for name, numbers in ranges.items() if len(numbers) == n_rows}
    names = [*fields, *ranges]

    def values_of(column: Any) -> Values:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        return cleaned(column.cast("large_string"), reading) if is_text(column) else column

    def load(places: Sequence[int]) -> Loaded:
        with opened() as file:
            table = file.read([fields[place] for place in places if place < len(fields)])
        for name in ranges.keys() & {names[place] for place in places}:
            x = ranges[name]
            table = table.append_column(name, [np.arange(x.start, x.stop, x.step, dtype="i8")])
        return Loaded([values_of(table[names[place]]) for place in places])

    def head(place: int) -> Cells:
        if names[place] in ranges:
            return list(map(str, ranges[names[place]][:PEEKED_ROWS]))
        with opened(buffer_size=2**16) as file:
            return as_cells(
                values_of(next(file.iter_batches(PEEKED_ROWS, columns=[names[place]]))[0])
            )

    shown = ["" if _UNNAMED_INDEX.fullmatch(name) else name for name in names]
    of_index = [place for place, name in enumerate(names) if name in indexes or name in ranges]
    return Sheet(shown, "Parquet", load, head, by_name_only=of_index, indexes=of_index)
