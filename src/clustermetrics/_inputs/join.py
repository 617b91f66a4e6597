"""The one join: columns that belong to the same points, brought to the order of the first.

Columns with ids are joined by id, and beside them a column without ids is known by its positions.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from .._scoring.checks import common_shape
from .._scoring.count import Codes
from .._scoring.errors import plural
from .._scoring.labels import Labels
from .._scoring.options import Options
from .._scoring.types import Array, Shape, flattened
from .._scoring.values import python_labels
from .arguments import load
from .column import Column, FileFacts, Inputs
from .empty_rows import settle_empty_rows
from .ids import Ids, locate
from .names import require_positions_meant, require_same_order

_IF_NA_IS_A_LABEL = ' (if NA or None is a label there, pass na="")'


class Aligned(NamedTuple):
    """Values in memory, all of one shape and in one order."""

    labelings: Sequence[Labels]
    weights: Array | None = None
    groups: Labels | None = None


class Join(NamedTuple):
    """How the ids of a column meet those of the first. The arrays hold positions."""

    first: Column
    other: Column
    rows: Array  # in `other`, for each point of `first`, or -1
    only_first: Array

    @property
    def n_shared(self) -> int:
        return len(self.rows) - len(self.only_first)

    @property
    def is_complete(self) -> bool:
        return self.n_shared == len(self.rows) == self.other.size

    @property
    def only_other(self) -> Array:
        """Found only if asked for, since a small sample may meet millions of points."""
        if self.n_shared == self.other.size:
            return self.only_first[:0]
        is_found = np.zeros(self.other.size + 1, bool)  # the last is for row -1
        is_found[self.rows] = True
        return np.flatnonzero(~is_found[:-1])

    def refuse_unmatched(self, missing: str) -> None:
        if missing == "raise" and not self.is_complete:
            raise ValueError(
                f'{self._unmatched()} Pass missing="drop" to score the shared ids. Pass '
                'missing="noise" to score the other ids of the first as noise. If the truth is a '
                "sample of whole entities, call evaluate_sample."
            )

    def refuse_disjoint(self) -> None:
        if self.first.size and self.other.size and not self.n_shared:
            ours, theirs = (column.own_ids().at(0) for column in (self.first, self.other))
            raise ValueError(
                f"{self.first.name} and {self.other.name} have no id in common: they start with "
                f"{ours!r} and {theirs!r}. Give both the same ids, of the same type."
            )

    def _unmatched(self) -> str:
        sides = (self.other, self.first, self.only_first), (self.first, self.other, self.only_other)
        lacks = (
            f"{column.name} lacks {plural(len(rows), 'id')} of {owner.name} "
            f"(such as {owner.own_ids().at(rows[0])!r})"
            for column, owner, rows in sides
            if len(rows)
        )
        return f"{', and '.join(lacks)}."


def join(first: Column, other: Column, threads: int) -> Join:
    """A column without ids must have a position for each id of the other."""
    rows = rows_of(first.own_ids(), other, threads)
    found = Join(first, other, rows, np.flatnonzero(rows < 0))
    if other.ids is None:
        _require_positions(first, other, found.only_first)
    if first.ids is None:
        _require_positions(other, first, found.only_other)
    return found


def rows_of(wanted: Ids, column: Column, threads: int = 0) -> Array:
    """The row of each id in the column, or -1. Integers are positions with no need of a search."""
    if column.ids is None and len(flattened(column.shape)) == 1 and wanted.are_integers:
        rows = wanted.labels.keys.astype(np.int64)  # the upper half of uint64 turns negative
        rows[(rows < 0) | (rows >= column.size)] = -1
        return rows
    return locate(wanted, column.own_ids(), threads)


def _require_positions(column: Column, by_position: Column, strays: Array) -> None:
    if len(strays):
        raise ValueError(
            f"{by_position.name} has no ids, so those of {column.name} must be integers that are "
            f"positions among its {plural(by_position.size, 'label')}, counted from 0. The id "
            f"{column.own_ids().at(strays[0])!r} is not. Give both sides ids, with "
            "Partition(labels, ids)."
        )
    require_positions_meant(by_position, column.own_ids(), column.name)


def require_one_order(inputs: Inputs) -> None:
    """Check the names of the columns that go by position."""
    pairs: Iterable[tuple[Column, Column]]
    if all(column.ids is None for column in inputs.labelings):
        named = [column for column in inputs.columns if column.names and column.ids is None]
        pairs = itertools.combinations(named, 2)
    else:
        pairs = ((inputs.labelings[0], x) for x in inputs.followers if x.ids is None)
    for first, second in pairs:
        require_same_order(first, second)


def prepare(inputs: Inputs, threads: int) -> Inputs:
    """In memory, with the meaning of empty rows settled, and with no names in conflict."""
    inputs = load(inputs, threads)
    if any(column.names or column.file for column in inputs.columns):
        inputs = inputs.with_columns(settle_empty_rows(inputs.columns))
        require_one_order(inputs)
    return inputs


def align(inputs: Inputs, options: Options) -> Aligned:
    """An id that a column lacks gets a missing label there."""
    inputs = prepare(inputs, options.threads)
    if any(column.ids for column in inputs.columns):
        inputs = _join_all(inputs, options)
    labelings, weights, groups = inputs
    shape = shape_of([*labelings, weights] if weights else labelings)
    return Aligned(
        [labels_in(column).reshape(shape) for column in labelings],
        None if weights is None else _complete_weights(weights).reshape(shape),
        None if groups is None else _spread_groups(groups, labelings[0], shape),
    )


def _join_all(inputs: Inputs, options: Options) -> Inputs:
    first = inputs.labelings[0]

    def in_order(column: Column, *, is_follower: bool) -> Column:
        if column.ids is first.ids or (is_follower and column.ids is None):
            return column
        found = join(first, column, options.threads)
        found.refuse_disjoint()
        if not is_follower:  # further weights and groups do no harm, and a lack is a missing value
            found.refuse_unmatched(options.missing)
        flat = column._replace(values=column.values.reshape((column.size,)))
        return flat.take(found.rows)._replace(ids=first.ids)

    labelings = [in_order(column, is_follower=False) for column in inputs.labelings]
    followers = [in_order(column, is_follower=True) for column in inputs.followers]
    return inputs.with_columns([*labelings, *followers])


def shape_of(columns: Sequence[Column]) -> Shape:
    """As `common_shape`. Files may differ in length by how they were read."""
    first = columns[0]
    for other in columns[1:] if first.file else ():
        if other.file and other.size != first.size and len(flattened(other.shape)) == 1:
            sizes = (
                f"{x.name} has {plural(x.size, 'row')} ({cast(FileFacts, x.file).form})"
                for x in (first, other)
            )
            raise ValueError(
                f"{' but '.join(sizes)}. To join them by id, pass ids=; to correct the reading, "
                "header=True, header=False or skip=; if each line lists one cluster, clusters=True."
            )
    return common_shape([(column.name, column.shape) for column in columns])


def labels_in(column: Column) -> Labels:
    """Of a loaded column. Messages then point to an id or a row, where there is one."""
    labels: Labels = column.values
    whereabouts: Callable[[int], str] | None = None
    if column.ids is not None:
        whereabouts = functools.partial(_at_id, column.ids)
    elif column.file and len(column.shape) == 1:
        whereabouts = _in_row
    if whereabouts is None and labels.name == column.name:
        return labels
    return labels._replace(name=column.name, whereabouts=whereabouts)


def _at_id(ids: Ids, position: int) -> str:
    return f"for the id {ids.at(position)!r}{_IF_NA_IS_A_LABEL if ids.from_file else ''}"


def _in_row(position: int) -> str:
    return f"in row {position + 1:,}{_IF_NA_IS_A_LABEL}"


def _complete_weights(weights: Column) -> Array:
    if hasattr(weights.values, "mask") and np.ma.is_masked(weights.values):
        raise ValueError(
            f"{weights.name} must hold a weight for every point, but some are missing."
        )
    return np.asarray(weights.values)


def _spread_groups(groups: Column, first: Column, shape: Shape) -> Labels:
    labels = labels_in(groups)
    if len(shape) > 1 and flattened(groups.shape) == shape[:1]:  # one for each image of a stack
        return labels._replace(keys=np.repeat(labels.keys, math.prod(shape[1:])).reshape(shape))
    return labels.reshape(shape_of([first, groups]))


def rows_by_group(groups: Codes, name: str) -> dict[Any, Array]:
    """The points of each group, both in ascending order."""
    count = len(groups.labels)
    if not count:
        raise ValueError(f"{name} gives no point a group.")
    # NumPy sorts 16-bit integers in linear time.
    codes = groups.codes.astype(np.int16 if count < 2**15 else np.int32)
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(count, dtype=codes.dtype))
    return dict(zip(python_labels(groups.labels), np.split(order, starts)[1:], strict=True))
