"""Files that list the ids in one cluster on each line."""

from __future__ import annotations

import itertools
import re
from typing import Any

import numpy as np
import pyarrow as pa

from .._scoring.errors import plural
from .layout import COMMENT
from .sheet import PEEKED_ROWS, Loaded, Reading, Sheet, Values
from .text import WHOLE_LINES, as_column, lines_of, split

NAMES = ("line", "id")


def open_clusters(stream: Any, reading: Reading) -> Sheet:
    """A cluster is labelled by its line, counted from 1."""
    skip = reading.skip or 0
    lines = [line.removeprefix("\ufeff") for line in lines_of(stream)][skip:]
    lines = ["\n" if COMMENT.match(line) else line for line in lines]
    if any(re.fullmatch(r"\s*[\[{(].*[\]})],?\s*", line) for line in lines[:PEEKED_ROWS]):
        raise ValueError("its lines are in brackets, which would be parts of ids. Remove them")
    # A separator at the end of a line separates nothing, and so is no evidence.
    unpadded = [line.strip("\t;, \r\n") + "\n" for line in lines]
    bare = re.sub(r'"[^"]*"', "", "".join(unpadded))
    sep = next((x for x in "\t;," if x in bare), " ") if reading.sep is None else reading.sep
    lines = unpadded if reading.sep is None and sep == " " else lines
    rows, spans = split(lines, sep or WHOLE_LINES)
    first = 1 if reading.header else 0
    clusters = [list(filter(None, row)) for row in rows[first:]]
    numbers = np.array([skip + start + 1 for start, _ in spans[first:]], np.int64)
    ids = pa.chunked_array([list(itertools.chain.from_iterable(clusters))], "large_string")
    return _sheet(np.repeat(numbers, list(map(len, clusters))), ids, len(clusters))


def rows_as_clusters(matrix: Values) -> Sheet:
    if getattr(matrix, "ndim", 1) != 2:
        raise ValueError("clusters must be lines of text, or the rows of a matrix")
    numbers = np.repeat(np.arange(1, matrix.shape[0] + 1), matrix.shape[1])
    return _sheet(numbers, as_column(np.asarray(matrix)), matrix.shape[0])


def _sheet(numbers: Any, ids: Any, count: int) -> Sheet:
    form = f"the ids of {plural(count, 'cluster')}, one a line"
    return Sheet(NAMES, form, lambda places: Loaded([(numbers, ids)[x] for x in places]))
