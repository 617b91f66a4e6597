"""Lining up the rows of several files with those of the truth, by position or by id."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.extras import import_extra
from .._base.wording import plural
from .reader import Column, File
from .sheet import Values, missing_mask, size_of
from .text import as_text


def without_empty_rows(files: Sequence[File]) -> list[File]:
    """Tell empty rows that only space a file out from those that stand for missing labels."""
    if all(file.empty_rows is None for file in files):
        return list(files)
    if files[0].ids or len(files) == 1:
        return [_kept(file, _filled(file)) for file in files]
    # Empty rows at the end are padding, as far as no other file has a label there.
    length = max(int(np.flatnonzero(_filled(file)).max(initial=-1)) + 1 for file in files)
    if all(file.n_rows >= length for file in files):
        keep = np.logical_or.reduce([_filled(file)[:length] for file in files])
        return [_kept(file, np.pad(keep, (0, file.n_rows - length))) for file in files]
    # Gaps can be spacing only if some file, which has none, shows how many points there are.
    counts = {int(_filled(file).sum()) for file in files}
    if len(counts) == 1 and any(_filled(file)[: min(counts)].all() for file in files):
        return [_kept(file, _filled(file)) for file in files]
    return list(files)


def _filled(file: File) -> Any:
    return np.ones(file.n_rows, bool) if file.empty_rows is None else ~file.empty_rows


def _kept(file: File, keep: Any) -> File:
    if keep.all():
        return file

    def kept(columns: list[Column]) -> list[Column]:
        return [
            x._replace(
                values=x.values[keep] if isinstance(x.values, np.ndarray) else x.values.filter(keep)
            )
            for x in columns
        ]

    columns = {selector: kept(found) for selector, found in file.columns.items()}
    return file._replace(columns=columns, ids=kept(file.ids), empty_rows=None)


def require_equal_rows(truth: File, other: File) -> None:
    if truth.n_rows != other.n_rows:
        sizes = [
            f"{file.path} has {plural(file.n_rows, 'row')} ({file.form}"
            + ("" if file.empty_rows is None else f", {file.empty_rows.sum():,} of them empty")
            + ")"
            for file in (truth, other)
        ]
        raise ValueError(
            f"{' but '.join(sizes)}. To join them by id pass --on; to correct the reading, "
            "--header, --no-header or --skip."
        )


def rows_by_id(truth: File, other: File) -> Any:
    """For each row of the truth, the row of `other` with its id, or null."""
    compute = import_extra("pyarrow.compute", "files")
    # Against a single column, the parts of a key are joined as files usually join them.
    glue = "\x1f" if len(truth.ids) == len(other.ids) else "_"
    ours, theirs = unique_ids(truth, glue), unique_ids(other, glue)
    rows = compute.index_in(ours, theirs)
    if rows.null_count == len(rows):
        first = [ids[:1].to_pylist() for ids in (ours, theirs)]
        raise ValueError(
            f"{truth.path} and {other.path} have no id in common: they start with {first[0]} and "
            f"{first[1]}. Ids are compared as text."
        )
    return rows


def unique_ids(file: File, glue: str = "\x1f") -> Any:
    arrow, compute = (import_extra(name, "files") for name in ("pyarrow", "pyarrow.compute"))
    for column in file.ids:
        if size_of(column.values) != file.n_rows:
            raise ValueError(f"{column.title} does not hold one id for each label.")
        if (missing := missing_mask(column.values)) is not None:
            raise ValueError(f"{column.title} has no id in row {missing.argmax() + 1:,}.")
    parts = [as_text(column.values) for column in file.ids]
    ids = compute.binary_join_element_wise(*parts, arrow.scalar(glue, arrow.large_string()))
    counts = compute.value_counts(ids)
    if len(counts) < len(ids):
        repeated = counts.filter(compute.greater(counts.field("counts"), 1))
        first = repeated[0]["values"].as_py().replace("\x1f", ", ")
        raise ValueError(
            f"{file.path} has {plural(len(repeated), 'duplicate id')}, such as {first!r}. If "
            "several columns make the key, pass them all: --on A,B."
        )
    return ids


def taken(values: Values, rows: Any) -> Values:
    """The values in those rows, missing where the row is null."""
    if not isinstance(values, np.ndarray):
        return values.take(rows)
    return np.ma.masked_array(
        values.ravel()[rows.fill_null(0).to_numpy()], rows.is_null().to_numpy()
    )
