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

from .._base.extras import import_extra
from .._base.wording import option
from .sheet import Reading, Rows, Values

# Stands in for the separator where each line is one label.
WHOLE_LINES = "\x1f"
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")
_NA = ("na", "n/a", "#n/a", "<na>", "nan", "null")
NOT_TEXT = "it is not UTF-8 text, or holds a NUL byte. If it is other text, pass {}"
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")


def split(lines: Sequence[str], sep: str) -> tuple[Rows, list[tuple[int, int]]]:
    """The rows that are not empty, and the lines at which each starts and ends."""
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    reader = csv.reader((" ".join(x.split()) if sep == " " else x for x in lines), delimiter=sep)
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
    return ["", *map("".join, itertools.chain(*cases))]


def is_text(values: Values) -> bool:
    return not hasattr(values, "shape") and "string" in str(values.type)


def cleaned(column: Any, reading: Reading) -> Any:
    arrow, compute = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.compute"))
    # Files that were joined keep their byte-order marks.
    column = compute.utf8_trim_whitespace(compute.utf8_ltrim(column, "\ufeff"))
    is_missing = compute.is_in(column, arrow.array(missing_markers(reading), column.type))
    return compute.if_else(is_missing, None, column)


def as_column(array: Any) -> Any:
    """A NumPy array, masked or not, in Arrow."""
    arrow = import_extra("pyarrow", "files")
    native = np.asarray(array, array.dtype.newbyteorder("=")).ravel()
    mask = np.ma.getmaskarray(array).ravel() if np.ma.is_masked(array) else None
    return arrow.table({"": arrow.array(native, mask=mask)})[0]  # chunked, whatever its size


def as_id_column(values: Values) -> Any:
    """Integers, or else text. MATLAB, R and pandas often store whole numbers as floats."""
    arrow, compute = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.compute"))
    column = as_column(np.asanyarray(values)) if hasattr(values, "shape") else values
    if arrow.types.is_floating(column.type):
        column = column.cast("float64")
        column = compute.if_else(compute.is_nan(column), None, column)
        with contextlib.suppress(arrow.ArrowInvalid):
            column = column.cast("int64")
    if "uuid" not in str(column.type):
        with contextlib.suppress(arrow.ArrowInvalid):  # bytes that are no text, such as a hash
            return column if arrow.types.is_integer(column.type) else column.cast("large_string")
    ids = column.to_pylist()
    texts = [x.decode(errors="backslashreplace") if type(x) is bytes else x and str(x) for x in ids]
    return arrow.chunked_array([texts], "large_string")


def joined_text(columns: Sequence[Any], glue: str) -> Any:
    arrow, compute = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.compute"))
    texts = [column.cast("large_string") for column in columns]
    return compute.binary_join_element_wise(*texts, arrow.scalar(glue, "large_string"))


def as_cells(values: Values) -> list[str | None]:
    """A few values as a text file would have them."""
    return [None if x is None else str(x) for x in as_id_column(values).to_pylist()]


def in_arrow(data: bytes) -> Any:
    """A copy that Arrow owns.

    Arrow's threads let go of what they used after a read has returned. If that is a Python object,
    and Python is exiting by then, the process aborts.
    """
    sink = import_extra("pyarrow", "files").BufferOutputStream()
    sink.write(data)
    return sink.getvalue()


def text_opener(path: Path, encoding: str | None) -> Callable[[], Any]:
    """Each call opens the file anew, as an Arrow stream of UTF-8."""
    arrow = import_extra("pyarrow", "files")
    source = str(path) if path.is_file() else in_arrow(path.read_bytes())  # a pipe is read once
    compression = "gzip" if path.suffix.lower() == ".gz" else None
    if encoding is not None:
        with arrow.input_stream(source, compression) as stream:
            source, compression = in_arrow(stream.read().decode(encoding).encode()), None
    return lambda: arrow.input_stream(source, compression)


def lines_of(stream: Any) -> Iterator[str]:
    """With their ends, which are where pyarrow has them."""
    for line in io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline=""):
        if _NOT_UTF8.search(line):
            raise ValueError(NOT_TEXT.format(option("encoding")))
        yield line
