"""The one aligner: columns that belong to the same points, brought to the order of the first.

Columns with ids are joined by id, and beside them a column without ids is known by its positions.
Weights and groups without ids follow the first column. Ids that a column merely carries, such as
a pandas index, decide nothing, but get a warning if they would give another order.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import InvalidParameterError, warn
from .._base.options import Options
from .._base.types import Array, Labels, Shape
from .._base.wording import either, option, plural
from .columns import (
    Column,
    EncodedColumn,
    RawColumn,
    as_clusters,
    column_of,
    computed,
    encoded,
    own_ids,
    weights_of,
)
from .encoded import flattened
from .ids import Ids, are_integers, locate
from .misreads import warn_of_misreading
from .numeric import as_weights
from .origins import DistinctSets, FromFile, filled_length, filled_rows, warn_of_other_orders

_ROWS_ADVICE = " For rows of ids, call Partition.from_clusters or Partition.from_pairs."


class Aligned(NamedTuple):
    """Columns in memory, all of one shape and in one order."""

    columns: Sequence[EncodedColumn]
    weights: Array | None = None
    groups: EncodedColumn | None = None


class LazyPair(NamedTuple):
    """Columns that go by position, of which some are read in parts. Each part is then aligned."""

    true: Column
    pred: Column
    weights: RawColumn | None


class Join(NamedTuple):
    """How the ids of a column meet those of the first. The arrays hold positions."""

    first: Column
    other: Column
    rows: Array  # in `other`, for each point of `first`, or -1
    only_first: Array

    @property
    def is_complete(self) -> bool:
        return not len(self.only_first) and len(self.rows) == _size(self.other)

    @property
    def only_other(self) -> Array:
        """Found only if asked for, since a small sample may meet millions of points."""
        if len(self.rows) - len(self.only_first) == _size(self.other):
            return self.only_first[:0]
        is_found = np.zeros(_size(self.other) + 1, bool)  # the last is for row -1
        is_found[self.rows] = True
        return np.flatnonzero(~is_found[:-1])

    def describe(self) -> str:
        def lack(column: Column, owner: Column, rows: Array) -> str:
            example = f" (such as {own_ids(owner).at(rows[0])!r})" if len(rows) else ""
            return f"{column.name} lacks {plural(len(rows), 'id')} of {owner.name}{example}"

        first, other = self.first, self.other
        return f"{lack(other, first, self.only_first)}, and {lack(first, other, self.only_other)}."


def pair_up(
    labels_true: Labels, labels_pred: Labels, weights: Any, options: Options, *, images: bool = True
) -> Aligned | LazyPair:
    """For a table, which can be counted in parts."""
    weighted = weights_of(weights)
    true, pred = (
        # An array waits to be encoded, since the other side may have it cut into parts.
        RawColumn(name, x) if isinstance(x, np.ndarray) else column_of(x, name, options.threads)
        for name, x in (("labels_true", labels_true), ("labels_pred", labels_pred))
    )
    if goes_by_position(true) and goes_by_position(pred):
        # The refusal is scikit-learn's contract, which says nothing of images read from files.
        if not (images or isinstance(true.origin, FromFile) or isinstance(pred.origin, FromFile)):
            _require_flat(true)
            _require_flat(pred)
        pair = LazyPair(true, pred, weighted)
        if any(type(x) is RawColumn and not isinstance(x.values, np.ndarray) for x in pair):
            warn_of_other_orders([x for x in pair if x])
            return pair
    aligned = align([true, pred], options, weighted)
    warn_of_misreading(*aligned.columns)
    return aligned


def goes_by_position(column: Column) -> bool:
    """Whether a column's points are the same, whichever column it meets."""
    is_settled = filled_rows(column.origin) is None and not isinstance(column.origin, DistinctSets)
    return column.ids is None and is_settled


def align(
    columns: Sequence[Column],
    options: Options,
    weights: RawColumn | None = None,
    groups: Column | None = None,
    *,
    on_join: Callable[[Join], None] | None = None,
) -> Aligned:
    """An id that a column lacks gets a missing label there.

    `on_join` is shown each join, and may refuse it, in place of the option `missing`.
    """
    *columns, weights, groups = computed([*columns, weights, groups])
    lead = [encoded(column, options.threads) for column in columns]
    if weights and not isinstance(weights.values, np.ndarray):
        weights = weights._replace(values=as_weights(weights.values, weights.name))
    groups = groups and encoded(groups, options.threads)
    everything: list[Any] = [*lead, weights, groups]
    if any(x and (x.origin or x.ids) for x in everything):
        everything = settled(lead, weights, groups)
        if any(x and x.ids for x in everything):
            check = on_join or (lambda join: check_unmatched(join, options.rules.missing))
            everything = _joined(everything, options.threads, check)
    *lead, weights, groups = everything
    shape = common_shape([(x.name, x.shape) for x in (*lead, weights) if x])
    return Aligned(
        [column.reshaped(shape) for column in lead],
        weights and complete_weights(weights).reshape(shape),
        groups and _spread_groups(groups, lead[0].name, shape),
    )


def settled(
    columns: list[EncodedColumn],
    weights: RawColumn | None = None,
    groups: EncodedColumn | None = None,
) -> list[Any]:
    """All of these, once frozensets and empty rows have the meaning that the others give them."""
    columns = _sets_settled(columns)
    if groups and isinstance(groups.origin, DistinctSets):
        groups = _sets_settled([columns[0], groups])[1]
    everything = with_gaps_settled([*columns, weights, groups])
    warn_of_other_orders(everything[:-2], [x for x in everything[-2:] if x])
    return everything


def join_of(first: Column, other: Column, threads: int) -> Join:
    """A column without ids must have a position for each id of the other."""
    rows = rows_of(own_ids(first), other, threads)
    join = Join(first, other, rows, np.flatnonzero(rows < 0))
    if other.ids is None:
        _refuse_strays(first, other, join.only_first)
    if first.ids is None:
        _refuse_strays(other, first, join.only_other)
    return join


def rows_of(wanted: Ids, column: Column, threads: int = 0) -> Array:
    """The row of each id in the column, or -1. Integers are positions with no need of a search."""
    if column.ids is None and len(flattened(column.shape)) == 1 and are_integers(wanted):
        rows = wanted.encoded.keys.astype(np.int64)  # the upper half of uint64 turns negative
        rows[(rows < 0) | (rows >= _size(column))] = -1
        return rows
    return locate(wanted, own_ids(column), threads)


def _refuse_strays(column: Column, by_position: Column, strays: Array) -> None:
    if len(strays):
        raise ValueError(
            f"{by_position.name} has no ids, so those of {column.name} must be integers that are "
            f"positions among its {plural(_size(by_position), 'label')}, counted from "
            f"0. The id {own_ids(column).at(strays[0])!r} is not. Give both sides ids, with "
            f"{either('Partition(labels, ids)', '--on')}."
        )


def _size(column: Column) -> int:
    return math.prod(column.shape) if column.ids is None else column.ids.size


def _joined(columns: list[Any], threads: int, check: Callable[[Join], None]) -> list[Any]:
    """The last two are the weights and the groups."""
    columns = [x and x.reshaped(flattened(x.shape)) for x in columns]
    first = columns[0]
    rows: dict[int, Array] = {}  # the columns of one file share their ids
    for place, column in enumerate(columns):
        follows = place >= len(columns) - 2
        if not column or column.ids is first.ids or (follows and column.ids is None):
            continue
        if column.ids is None or id(column.ids) not in rows:
            join = join_of(first, column, threads)
            rows[id(column.ids)] = join.rows
            check(join)
        columns[place] = column.taken(rows[id(column.ids)])._replace(ids=first.ids, origin=None)
    return columns


def check_unmatched(join: Join, missing: str) -> None:
    if join.is_complete:
        return
    if missing == "raise":
        raise ValueError(
            f"{join.describe()} Pass {option('missing', 'drop')} to score the shared ids, or "
            f"{option('missing', 'noise')} to score the truth's other ids as noise."
        )
    if not len(join.rows):
        warn(f"{join.first.name} is empty, so no point is left to score: {join.describe()}")
    elif missing == "noise" and len(join.only_other) and len(join.only_first) == len(join.rows):
        warn(f"The sides have no id in common, so every point is noise: {join.describe()}")


def complete_weights(weights: RawColumn) -> Array:
    if type(weights.values) is not np.ndarray and np.ma.is_masked(weights.values):
        raise ValueError(
            f"{weights.name} must hold a weight for every point, but some are missing."
        )
    return np.asarray(weights.values)


def _spread_groups(groups: EncodedColumn, first: str, shape: Shape) -> EncodedColumn:
    if len(shape) > 1 and flattened(groups.shape) == shape[:1]:  # one for each image of a stack
        keys = np.repeat(groups.labels.keys, math.prod(shape[1:]))
        groups = groups._replace(labels=groups.labels._replace(keys=keys.reshape(shape)))
    return groups.reshaped(common_shape([(first, shape), (groups.name, groups.shape)]))


def _sets_settled(columns: list[EncodedColumn]) -> list[EncodedColumn]:
    """Distinct frozensets are clusters, unless another column has one plain label for each."""
    plain = [x for x in columns if x.ids is None and not isinstance(x.origin, DistinctSets)]
    result = []
    for column in columns:
        size = column.labels.keys.size
        if not any(other.labels.keys.size == size for other in plain):
            column = as_clusters(column)
        elif isinstance(column.origin, DistinctSets) and size > 1:
            warn(
                f"Each frozenset of {column.name} is read as the label of one point, and all of "
                "them differ. If they are clusters of ids, call Partition.from_clusters."
            )
        result.append(column)
    return result


def with_gaps_settled(columns: Sequence[Any]) -> list[Any]:
    """Decide whether the empty rows of files are points with a missing label, or mere spacing."""
    gaps = [column and filled_rows(column.origin) for column in columns]
    if all(mask is None for mask in gaps):
        return list(columns)
    by_position = [(x, mask) for x, mask in zip(columns, gaps, strict=True) if x and not x.ids]
    masks = [np.ones(math.prod(x.shape), bool) if mask is None else mask for x, mask in by_position]
    if len(masks) == 1 and (named := next((x for x in columns if x and x.ids), None)):
        kept = iter([rows_named_by(named.ids, by_position[0][0])])
    else:
        kept = itertools.compress(_rows_to_keep(masks), (x is not None for _, x in by_position))
    return [
        column if mask is None else with_rows(column, next(kept))
        for column, mask in zip(columns, gaps, strict=True)
    ]


def with_rows(column: Any, keep: Array) -> Any:
    """A column from a file ends at its last label, so empty rows after that may have to return."""
    rows = np.flatnonzero(keep)
    rows[rows >= column.shape[0]] = -1
    return column.taken(rows)._replace(origin=column.origin._replace(filled_rows=None))


def _rows_to_keep(filled: Sequence[Array]) -> list[Array]:
    """Given a mask of the rows that are not empty in each file, a mask of those that are points."""
    # Empty rows at the end are padding, as far as no other file has a label there.
    length = max(filled_length(mask) for mask in filled)
    if all(len(mask) >= length for mask in filled):
        keep = np.logical_or.reduce([mask[:length] for mask in filled])
        return [np.pad(keep, (0, len(mask) - length)) for mask in filled]
    # Gaps can be spacing only if some file, which has none, shows how many points there are.
    counts = {int(np.count_nonzero(mask)) for mask in filled}
    if len(counts) == 1 and any(mask[: min(counts)].all() for mask in filled):
        return list(filled)
    return [np.ones(len(mask), bool) for mask in filled]


def rows_named_by(positions: Ids, column: Column) -> Array:
    """As `_rows_to_keep`, where only the highest position shows how many points there are."""
    filled = filled_rows(column.origin)
    assert filled is not None
    rows = rows_of(positions, RawColumn("", filled))
    count, reach = int(np.count_nonzero(filled)), int(rows.max(initial=-1)) + 1
    if reach == count:
        return filled
    if reach < count and not filled[:reach].all():
        warn(
            f"Each empty row of {column.name} counts as a point with no label, and so takes up a "
            "position. If the rows are mere spacing, remove them."
        )
    return np.arange(len(filled)) < max(reach, filled_length(filled))


def _require_flat(column: Column) -> None:
    labels = column.labels.keys if isinstance(column, EncodedColumn) else column.values
    if getattr(labels, "ndim", 1) > 1 and len(flattened(column.shape)) > 1:
        raise ValueError(
            f"{column.name} must be 1D: shape is {labels.shape}. For images and volumes use "
            "evaluate or contingency; for one-hot rows or probabilities take the argmax first."
        )


def common_shape(named_shapes: Sequence[tuple[str, Shape]]) -> Shape:
    """The shape of the points, in which a single row or column counts as 1D."""
    for name, shape in named_shapes[:2]:
        if not shape:
            raise InvalidParameterError(f"{name} must be 1D: shape is (). It is a single value.")
    first_name, first = named_shapes[0]
    shape = flattened(first)
    for name, other in named_shapes[1:]:
        if flattened(other) == shape:
            continue
        if len(shape) == len(flattened(other)) == 1:
            sizes = [shape[0], math.prod(other)]
            raise ValueError(
                f"Found input variables with inconsistent numbers of samples: {sizes}. "
                f"{first_name} has {sizes[0]} and {name} has {sizes[1]}; they must be equally long."
            )
        raise ValueError(
            f"{first_name} has shape {first} and {name} has shape {other}. "
            "They must be 1D and equally long, or have the same shape." + either(_ROWS_ADVICE, "")
        )
    return shape
