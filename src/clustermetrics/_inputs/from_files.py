"""The columns of a file as labels, weights and coordinates, with their ids or names."""

from __future__ import annotations

import math
import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from .._files.coordinates import coordinates_in
from .._files.numbers import parse_numbers, refuse_thousands
from .._files.reader import File, Variable, read_file
from .._files.sheet import Reading, Values, size_of
from .._files.text import as_id_column, is_nested, is_text, joined_text
from .._scoring.errors import plural
from .._scoring.labels import Labels
from .._scoring.table import keeps_places
from .._scoring.types import Array
from .._scoring.values import lookalikes, object_array, python_labels
from .arguments import is_read_in_parts, load_labels
from .column import Column, FileFacts, Names
from .containers import from_container
from .empty_rows import filled_length
from .ids import PART_SEPARATOR, Ids, may_spell_floats, whole_number_text
from .members import require_one_cluster_each
from .numeric import as_weights
from .vectors import matrix_of

# With more labels than this they are ids that no one typed.
_MAX_LOOKALIKES = 10_000
# Such as #DIV/0!, #NAME? and #BEZUG!, LibreOffice's Err:502, and a cell that was too narrow.
_SPREADSHEET_ERROR = re.compile(r"#[^\sa-z]{3,}[!?]|#NV|#N/D|Err:\d{3}|#{3,}")


def read_column(path: str, selector: str | None, reading: Reading) -> Column:
    file = FileColumns(read_file(path, [selector], reading))
    return file.labels(file.only(selector, "A partition"))


class FileColumns:
    """All columns of one file share their ids and their names."""

    def __init__(self, file: File, threads: int = 0) -> None:
        self.file, self._threads = file, threads
        self._ids = _ids_in(file, threads) if file.ids else None
        self._names = tuple(_names_in(file, *key) for key in file.keys)
        is_unsettled = file.empty_rows is not None and not file.ids
        stamp: tuple[Any, ...] = ()
        if os.path.isfile(file.path):
            stamp = os.path.realpath(file.path), os.stat(file.path).st_mtime_ns, file.sheet.form
        filled_rows = ~cast(Array, file.empty_rows) if is_unsettled else None
        self._facts = FileFacts(file.sheet.form, filled_rows, file.sheet.colours, stamp)

    def only(self, selector: str | None, role: str) -> Variable:
        first, *others = self.file.variables[selector]
        if others:
            raise ValueError(f"{role} must be one column, not {first.title} and {others[0].title}.")
        return first

    def labels(self, variable: Variable) -> Column:
        values = self._rows_of(variable)
        if is_nested(values) or hasattr(values, "tocsr"):
            raise ValueError(f"{variable.title} does not hold single labels, but vectors.")
        if is_read_in_parts(values) and self._ids is None:
            return self._column(variable.title, values)
        labels = from_container(values, variable.title, self._threads)
        if labels.text is not None and not self.file.reading.as_written:
            labels = _mend_text(labels, errors_are_missing=self.file.reading.na is None)
        if self._ids is not None:
            labels = labels.reshape((labels.keys.size,))
        return self._column(variable.title, labels)

    def weights(self, variable: Variable) -> Column:
        """Masked where a cell is empty."""
        if is_text(variable.values):
            refuse_thousands(variable, self.file)
            variable = variable._replace(values=parse_numbers(variable, self.file))
        values = self._rows_of(variable)
        if not hasattr(values, "shape"):
            is_empty = values.is_null().to_numpy()
            numbers = Column(variable.title, as_weights(values.drop_null(), variable.title))
            rows = np.where(is_empty, -1, np.cumsum(~is_empty, dtype=np.int64) - 1)
            values = numbers.take(rows).values
        return self._column(variable.title, values)

    def points(self, name: str) -> Column:
        values = matrix_of(coordinates_in(self.file), name, first_row=1)
        if self._ids is not None and self._ids.size != values.shape[0]:
            raise ValueError(
                f"{self.file.ids[0].title} does not hold one id for each row of {name}."
            )
        return Column(name, values, self._ids, self._names, self._facts._replace(filled_rows=None))

    def _column(self, name: str, values: Any) -> Column:
        if self._ids is not None and self._ids.size != math.prod(values.shape):
            raise ValueError(f"{self.file.ids[0].title} does not hold one id for each label.")
        return Column(name, values, self._ids, self._names, self._facts)

    def _rows_of(self, variable: Variable) -> Values:
        """Whether empty rows before the last label are points is settled beside other columns."""
        values = self.file.without_empty_rows(variable) if self._ids else variable.values
        if self._facts.filled_rows is not None:
            values = values[: filled_length(self._facts.filled_rows)]
        if not size_of(values):
            raise ValueError(f"{self.file.path} has no rows ({self._facts.form}).")
        return values


def _ids_in(file: File, threads: int) -> Ids:
    parts = [as_id_column(file.without_empty_rows(variable)) for variable in file.ids]
    for variable, part in zip(file.ids, parts, strict=True):
        if len(part) != len(parts[0]):
            raise ValueError(f"{variable.title} does not hold one id for each label.")
        if part.null_count:
            row = part.is_null().to_numpy().argmax() + 1
            raise ValueError(
                f'{variable.title} has no id in row {row:,}. If NA is an id, pass na="".'
            )
    whole = parts[0] if len(parts) == 1 else joined_text(parts, PART_SEPARATOR)
    ids = Ids(from_container(whole, file.path, threads), from_file=True)
    if file.reading.clusters:
        lines = next(iter(file.variables.values()))[0].values
        require_one_cluster_each(ids, lines, f"{file.path} has the id", "line")
    elif (repeat := ids.first_repeat()) is not None:
        repeated = np.count_nonzero(np.unique(ids.labels.keys, return_counts=True)[1] > 1)
        raise ValueError(
            f"{file.path} has {plural(int(repeated), 'duplicate id')}, such as "
            f"{str(ids.at(repeat))!r}. If several columns make the key, pass them all: ids=['A', "
            "'B']."
        )
    return ids


def _names_in(file: File, key: Sequence[Variable], is_sure: bool) -> Names:
    key = sorted(key, key=lambda variable: variable.name.casefold())  # as the other file has them
    parts = [as_id_column(file.without_empty_rows(variable)) for variable in key]
    values = parts[0] if len(parts) == 1 else joined_text(parts, ", ")
    return Names("column", ",".join(variable.name for variable in key), values, is_sure)


def _mend_text(labels: Labels, *, errors_are_missing: bool) -> Labels:
    """0.0 beside 0 is one label, as is é in two encodings. A spreadsheet's error is none."""
    offsets, data = cast(tuple[Array, Array], labels.text)
    count = len(offsets) - 1
    targets = np.append(np.arange(count, dtype=np.int32), np.int32(-1))  # the last is for key -1
    if errors_are_missing and len(data):
        suspects = np.flatnonzero(np.isin(data.take(offsets[:-1], mode="clip"), list(b"#E")))
        is_error = [bool(_SPREADSHEET_ERROR.fullmatch(x)) for x in labels.decode(suspects).tolist()]
        targets[suspects[np.array(is_error, bool)]] = -1
    if may_spell_floats(labels) or (count <= _MAX_LOOKALIKES and len(data)):
        texts = labels.decode(np.arange(count)).tolist()
        plain = [unicodedata.normalize("NFC", whole_number_text(text)) for text in texts]
        # The plain spelling, where there is one, stands for the others.
        owners = {x: key for key, x in enumerate(plain)} | {x: key for key, x in enumerate(texts)}
        targets[:-1] = targets[[owners[text] for text in plain]]
    if count <= _MAX_LOOKALIKES:
        kept = np.flatnonzero(targets[:-1] == np.arange(count))
        if twins := lookalikes(labels.decode(kept).tolist()):
            raise ValueError(
                f"{labels.name} has both {twins[0]!a} and {twins[1]!a}. If they are one label, "
                "mend the file. If they are two, pass as_written=True."
            )
    return labels if keeps_places(targets[:-1]) else labels._replace(keys=targets[labels.keys])


def with_text_labels(column: Column) -> Column:
    """As a text file would hold them, so that one option can name a label of any file."""
    labels, codes = load_labels(column).values.factorize()
    texts = object_array([whole_number_text(str(label)) for label in python_labels(labels)])
    return column._replace(values=Labels(column.name, codes, texts.__getitem__, missing_key=-1))
