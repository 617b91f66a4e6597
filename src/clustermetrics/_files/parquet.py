"""Parquet files, with the index that pandas keeps in them."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._base.extras import import_extra
from .sheet import PEEKED_ROWS, Loaded, Peek, Reading, Sheet, Values
from .text import as_cells, cleaned, is_text

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
# A peek decodes a page of its column, and the last rows need their whole row group.
_PEEKED_COLUMNS = 32
_CHEAP_ROW_GROUP = 2**17


def open_parquet(path: Path, reading: Reading) -> Sheet:
    arrow, parquet = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.parquet"))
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
        if arrow.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if arrow.types.is_nested(column.type):
            if arrow.types.is_floating(getattr(column.type, "value_type", arrow.null())):
                return np.stack(column.to_numpy())  # an embedding in each row
            raise ValueError(f"a column of type {column.type} does not hold single labels")
        return cleaned(column.cast("large_string"), reading) if is_text(column) else column

    def load(places: Sequence[int]) -> Loaded:
        with opened() as file:
            table = file.read([fields[place] for place in places if place < len(fields)])
        for name in ranges.keys() & {names[place] for place in places}:
            x = ranges[name]
            table = table.append_column(name, [np.arange(x.start, x.stop, x.step, dtype="i8")])
        return Loaded([values_of(table[names[place]]) for place in places])

    def peek(place: int, _: int) -> Peek | None:
        name = names[place]
        if name in ranges:
            ends = ranges[name][:PEEKED_ROWS], ranges[name][-PEEKED_ROWS:]
            return Peek(*(list(map(str, numbers)) for numbers in ends))
        if not n_rows or (place >= _PEEKED_COLUMNS and name not in indexes):
            return None
        if arrow.types.is_nested(schema.field(place).type):
            return None
        with opened(buffer_size=2**16) as file:
            head = next(file.iter_batches(PEEKED_ROWS, columns=[name]))[0]
            last = file.num_row_groups - 1
            is_cheap = file.metadata.row_group(last).num_rows <= _CHEAP_ROW_GROUP
            tail = file.read_row_group(last, [name])[0][-PEEKED_ROWS:] if is_cheap else head[:0]
        return Peek(as_cells(values_of(head)), as_cells(values_of(tail)))

    shown = ["" if _UNNAMED_INDEX.fullmatch(name) else name for name in names]
    of_index = [place for place, name in enumerate(names) if name in indexes or name in ranges]
    return Sheet(shown, "Parquet", load, peek, of_index)
