"""Text labels: as written, apart from surrounding spaces, with empty and NA cells missing."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from .._base.extras import import_extra
from .sheet import Reading, Values

_NA = ("na", "n/a", "#n/a", "<na>", "nan", "null")


def missing_markers(reading: Reading) -> list[str]:
    if reading.na is not None:
        return ["", *reading.na]
    cases = (itertools.product(*({c, c.upper()} for c in marker)) for marker in _NA)
    return ["", *map("".join, itertools.chain(*cases))]


def is_text(values: Values) -> bool:
    return not isinstance(values, np.ndarray) and "string" in str(values.type)


def cleaned(column: Any, reading: Reading) -> Any:
    arrow, compute = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.compute"))
    column = compute.utf8_trim_whitespace(column)
    is_missing = compute.is_in(column, arrow.array(missing_markers(reading), column.type))
    return compute.if_else(is_missing, None, column)


def may_hold_spaces(column: Any) -> bool:
    """A scan of the bytes, far quicker than trimming. As int8, all that is not ASCII is low too."""
    buffers = (chunk.buffers()[2] for chunk in column.chunks)
    return any(np.frombuffer(data, np.int8).min() <= ord(" ") for data in buffers if data)


def as_text(values: Values) -> Any:
    arrow = import_extra("pyarrow", "files")
    if isinstance(values, np.ndarray):
        values = arrow.chunked_array([arrow.array(values.ravel(), from_pandas=True)])
    return values.cast(arrow.large_string())
