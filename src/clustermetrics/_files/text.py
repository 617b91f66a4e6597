"""Text in files. Labels are as written but for spaces around them; empty and NA are missing."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .sheet import Reading, Rows, Values

# Stands in for the separator where each line is one label.
WHOLE_LINES = "\x1f"
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")
_NA = ("na", "n/a", "#n/a", "<na>", "nan", "null")
NOT_TEXT = "it is not UTF-8 text, or holds a NUL byte. If it is other text, pass encoding="
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")


def split(
    lines: Sequence[str], sep: str, *, quotes: bool = True
) -> tuple[Rows, list[tuple[int, int]]]:
    """The rows that are not empty, and the lines at which each starts and ends."""
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    spaced = (" ".join(line.split()) if sep == " " else line for line in lines)
    reader = csv.reader(
        spaced, delimiter=sep, quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    )
    rows, spans, start = [], [], 0
    for cells in reader:
        if any(row := [cell.strip() for cell in cells]):
            rows.append(row)
            spans.append((start, reader.line_num))
        start = reader.line_num
    return rows, spans


def plain_name(name: str) -> str:
    """A name without letter case, or the marks with which some formats start a header."""
    return name.lstrip("#@ ").casefold()


def missing_markers(reading: Reading) -> list[str]:
    if reading.na is not None:
        return ["", *reading.na]
    cases = (itertools.product(*({c, c.upper()} for c in marker)) for marker in _NA)
    return ["", "None", *map("".join, itertools.chain(*cases))]


def is_text(values: Values) -> bool:
    return not hasattr(values, "shape") and str(values.type).endswith(("string", "string_view"))


def cleaned(column: Any, reading: Reading) -> Any:
    # Files that were joined keep their byte-order marks.
    column = pc.utf8_trim_whitespace(pc.utf8_ltrim(column, "\ufeff"))
    is_missing = pc.is_in(column, pa.array(missing_markers(reading), column.type))
    return pc.if_else(is_missing, None, column)


def as_column(array: Any) -> Any:
    """A NumPy array, masked or not, in Arrow."""
    native = np.asarray(array, array.dtype.newbyteorder("=")).ravel()
    mask = np.ma.getmaskarray(array).ravel() if np.ma.is_masked(array) else None
    return pa.table({"": pa.array(native, mask=mask)})[0]  # chunked, whatever its size


def as_id_column(values: Values) -> Any:
    """Integers, or else text. MATLAB, R and pandas often store whole numbers as floats."""
    column = as_column(np.asanyarray(values)) if hasattr(values, "shape") else values
    if pa.types.is_floating(column.type):
        column = column.cast("float64")
        column = pc.if_else(pc.is_nan(column), None, column)
        with contextlib.suppress(pa.ArrowInvalid):
            column = column.cast("int64")
    if "uuid" not in str(column.type):
        with contextlib.suppress(pa.ArrowInvalid):  # bytes that are no text, such as a hash
            return column if pa.types.is_integer(column.type) else column.cast("large_string")
    ids = column.to_pylist()
    texts = [x.decode(errors="backslashreplace") if type(x) is bytes else x and str(x) for x in ids]
    return pa.chunked_array([texts], "large_string")


def joined_text(columns: Sequence[Any], glue: str) -> Any:
    texts = [column.cast("large_string") for column in columns]
    return pc.binary_join_element_wise(*texts, pa.scalar(glue, "large_string"))


def as_cells(values: Values) -> list[str | None]:
    """A few values as a text file would have them."""
    return [None if x is None else str(x) for x in as_id_column(values).to_pylist()]


def in_arrow(data: bytes) -> Any:
    """A copy that Arrow owns.

    Arrow's threads let go of what they used after a read has returned. If that is a Python object,
    and Python is exiting by then, the process aborts.
    """
    sink = pa.BufferOutputStream()
    sink.write(data)
    return sink.getvalue()


def text_opener(path: Path, encoding: str | None) -> Callable[[], Any]:
    """Each call opens the file anew, as an Arrow stream of UTF-8."""
    source = str(path) if path.is_file() else in_arrow(path.read_bytes())  # a pipe is read once
    compression = "gzip" if path.suffix.lower() == ".gz" else None
    if encoding is not None:
        with pa.input_stream(source, compression) as stream:
            source, compression = in_arrow(stream.read().decode(encoding).encode()), None
    return lambda: pa.input_stream(source, compression)


def lines_of(stream: Any) -> Iterator[str]:
    """With their ends, which are where pyarrow has them."""
    for line in io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline=""):
        if _NOT_UTF8.search(line):
            raise ValueError(NOT_TEXT)
        yield line


def is_nested(values: Values) -> bool:
    return not hasattr(values, "shape") and bool(pa.types.is_nested(values.type))


def natural_order(text: str) -> list[str | int]:
    """A key by which part.2 comes before part.10."""
    return [int(x) if place % 2 else x for place, x in enumerate(re.split(r"(\d+)", text))]
