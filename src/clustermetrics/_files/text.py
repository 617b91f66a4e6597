"""Text labels: as written, apart from surrounding spaces, with empty and NA cells missing."""

from __future__ import annotations

import itertools
import unicodedata
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.extras import import_extra
from .._base.scalars import as_number
from .._labels.sides import Side
from .sheet import Reading, Values

_NA = ("na", "n/a", "#n/a", "<na>", "nan", "null")
# With more labels than this they are ids that no one typed.
_MAX_COMPARED = 10_000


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


def warn_of_lookalikes(side: Side) -> None:
    """Labels are text as written, but "Oak" beside "oak" is more often a slip."""
    count = int(side.labels.keys.max(initial=-1)) + 1
    seen: dict[object, str] = {}
    for label in side.labels.decode(np.arange(count)) if count <= _MAX_COMPARED else ():
        plain = unicodedata.normalize("NFKC", label).casefold()
        number = as_number(plain)
        if (other := seen.setdefault(plain if number is None else number, label)) != label:
            warn(f"{side.name} has both {other!a} and {label!a}, which count as two labels.")
            return
