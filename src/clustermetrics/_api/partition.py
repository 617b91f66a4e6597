"""The public partition."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._base.errors import InvalidParameterError
from .._base.foreign import unwrapped
from .._base.pickling import PickledByPublicName
from .._base.types import Array, Labels, read_only
from .._base.wording import plural
from .._labels import members
from .._labels.align import common_shape, with_gaps_settled
from .._labels.arrays import encode_array
from .._labels.columns import (
    Column,
    EncodedColumn,
    HoldsColumn,
    RawColumn,
    column_of,
    computed,
    encoded,
    is_on_dask,
    own_ids,
)
from .._labels.distinct import decoded, factorized
from .._labels.encoded import flattened
from .._labels.ids import Ids, distinct_ids, ids_of, locate
from .._labels.origins import (
    DistinctSets,
    FromFile,
    Indexed,
    filled_rows,
    origin_of,
    warn_of_other_orders,
)
from .._table.state import FORMAT_VERSION, check_version


class Partition(HoldsColumn, PickledByPublicName):
    """A clustering, encoded once and accepted wherever labels are.

    Two partitions with ids are joined by id. An id that one of them lacks counts as a missing label
    there, so the option `missing` decides about it. If only one side has ids, they are positions in
    the other. Weights follow the order of the truth's `ids`. `len` gives the number of points.

    Parameters
    ----------
    labels : array-like or mapping
        Labels in any form that `evaluate` takes, such as a mapping from id to label. They are
        copied, unless they are a memory map, a chunked array or a Dask collection.
    ids : array-like, optional
        The id of each point, or a table whose rows are the ids. No two may be equal.
        Ids are compared as labels are, so "1" is not 1.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> true = cm.Partition(["oak", "oak", "elm"], ids=["a", "b", "c"])
    >>> cm.adjusted_rand_score(true, cm.Partition({"c": 0, "a": 1, "b": 1}))
    1.0
    """

    __slots__ = ()

    def __init__(self, labels: Labels, ids: Any = None) -> None:
        column = column_of(labels, "labels", 0)
        if ids is not None:
            column = _with_ids(column, ids)
        if isinstance(column, EncodedColumn) and not isinstance(labels, np.memmap | Partition):
            keys = column.labels.keys.copy("K")
            column = column._replace(labels=column.labels._replace(keys=keys))
        self._column = column._replace(name="") if column.name == "labels" else column

    @classmethod
    def from_clusters(cls, clusters: Any) -> Partition:
        """Make a partition from the ids in each cluster.

        Parameters
        ----------
        clusters : iterable of collections, or mapping
            The ids in each cluster. An id in two clusters is an error.

        Returns
        -------
        Partition
            Each cluster is labelled by its position, or by its key in a mapping. The `ids` keep the
            order given. If the clusters are sets, which have no order, the ids are sorted.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.Partition.from_clusters([["a", "b"], ["c"]]).labels.tolist()
        [0, 0, 1]
        """
        return wrap(EncodedColumn("", *members.from_clusters(clusters, "clusters")))

    @classmethod
    def from_pairs(
        cls, pairs: Any, ids: Any = None, *, tables: Sequence[str | int] | None = None
    ) -> Partition:
        """Make a partition from matched pairs. Points that a chain of pairs links share a cluster.

        Parameters
        ----------
        pairs : iterable of pairs, array of shape (n, 2), or table of two columns
            The two ids of each pair. Repeats, and pairs of a point with itself, do no harm.
        ids : array-like, optional
            The id of every point, also of those that are in no pair. The default is the ids in the
            pairs, sorted.
        tables : pair of str or int, optional
            The names of two tables that each have ids of their own. The first id of a pair is then
            of the first table, and the second of the other. Ids become (table, id), also in `ids`.

        Returns
        -------
        Partition
            Its clusters are the connected components, numbered from 0.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.Partition.from_pairs([("a", "b"), ("d", "b")], ids=list("abcd")).labels.tolist()
        [0, 0, 1, 0]
        >>> cm.Partition.from_pairs([(7, 7)], tables=("left", "right")).ids.tolist()
        [('left', 7), ('right', 7)]
        """
        points = None if ids is None else _ids(ids)
        return wrap(EncodedColumn("", *members.from_pairs(pairs, points, tables)))

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        column: str | int | None = None,
        ids: str | int | Sequence[str | int] | None = None,
        clusters: bool = False,
        *,
        sep: str | None = None,
        skip: int | None = None,
        header: bool | None = None,
        na: str | Sequence[str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> Partition:
        """Read a partition from any file or folder that the command line reads.

        This needs the extra `files`. The layout of a file is detected, and the arguments from `sep`
        on override what is found. Volumes in HDF5 and zarr are read by blocks each time they are
        scored.

        Parameters
        ----------
        path : str or path
            The file or folder.
        column : str or int, optional
            The column or variable that holds the labels, by name or by its number from 1. You can
            leave it out if there is no other.
        ids : str or int, or a list of them, optional
            The column of ids, or the columns that together make an id.
        clusters : bool, default False
            Whether each line lists the ids in one cluster.
        sep : str, optional
            The character between columns, or "none" if each line is one label.
        skip : int, optional
            The number of lines above the header, or above the data if there is no header.
        header : bool, optional
            Whether the first row is a header.
        na : str or list of str, optional
            The texts that mark a missing label, in place of NA, NaN and null. An empty cell is
            always missing.
        encoding : str, default "utf-8"
            The encoding of a text file.
        sheet : str, optional
            The name of the sheet to read from a workbook.

        Returns
        -------
        Partition
            The labels, with their ids if there are any. Those from a text file stay text.

        Examples
        --------
        >>> import clustermetrics as cm, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "cells.csv")
        ...     _ = path.write_text("id,type\\nc1,T\\nc2,B\\n")
        ...     cm.Partition.read(path, "type", ids="id")
        Partition: 2 points, by id
        """
        from .._files.inputs import read_column  # here, since few programs need the readers
        from .._files.sheet import checked_reading

        reading = checked_reading(ids, sep, skip, header, na, encoding, clusters, sheet)
        if not os.path.exists(name := os.fsdecode(path)):
            raise FileNotFoundError(f"There is no file '{name}'.")
        return wrap(read_column(name, None if column is None else str(column), reading))

    @property
    def ids(self) -> Array | None:
        """The id of each point, or None if they go by position. Several columns give tuples."""
        return read_only(self._column.ids.for_user()) if self._column.ids else None

    @property
    def labels(self) -> Array:
        """The label of each point, as a masked array if any is missing."""
        return read_only(decoded(self._loaded().labels))

    def reindex(self, ids: Any) -> Partition:
        """Select points by id, and put them in that order.

        Parameters
        ----------
        ids : array-like or Partition
            The ids to select, or a partition whose ids are meant. If this partition has no ids,
            they are positions in it.

        Returns
        -------
        Partition
            A new partition with just these ids. An id that this one lacks gets a missing label.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.Partition({"a": 5, "b": 6}).reindex(["b", "z"]).labels.tolist()
        [6, None]
        """
        column, wanted = self._loaded(), _ids(ids)
        warn_of_other_orders([column, RawColumn("ids", None, wanted)])
        rows = locate(wanted, own_ids(column))
        labels = column.reshaped(flattened(column.shape)).labels.taken(rows)
        return wrap(EncodedColumn(self._column.name, labels, wanted))

    def _loaded(self) -> EncodedColumn:
        return encoded(column_of(self, "The partition", 0))

    def __len__(self) -> int:
        """The number of points."""
        side = self._column
        if isinstance(side, RawColumn) and not is_on_dask(side.values):
            return int(math.prod(side.shape))
        return self._loaded().labels.keys.size

    def __repr__(self) -> str:
        side = self._column
        if isinstance(side, RawColumn):
            return f"Partition: the labels in a {type(side.values).__name__}, read in parts"
        return f"Partition: {plural(len(self), 'point')}, by {'id' if side.ids else 'position'}"

    def __copy__(self) -> Partition:
        return self  # which is immutable, and knows more of its origin than a pickle keeps

    def __getstate__(self) -> dict[str, Any]:
        side = self._loaded()
        labels, codes = factorized(side.labels)
        return {
            "version": FORMAT_VERSION,
            "labels": labels,
            "codes": codes,
            "ids": side.ids.values() if side.ids else None,
            "ids_from_file": bool(side.ids and side.ids.from_file),
            "are_distinct_sets": isinstance(side.origin, DistinctSets),
            "filled_rows": filled_rows(side.origin),
        }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        try:
            check_version(state["version"])
        except ValueError as error:
            raise ValueError(f"Cannot unpickle the partition: {error}.") from None
        labels = encode_array(state["labels"], "labels").taken(state["codes"])
        values, from_file = state["ids"], state["ids_from_file"]
        ids = None if values is None else ids_of(values, "ids", from_file=from_file)
        filled = state["filled_rows"]
        origin = None if filled is None else FromFile("", (), filled)
        self._column = EncodedColumn(
            "", labels, ids, DistinctSets() if state["are_distinct_sets"] else origin
        )


def wrap(side: Column) -> Partition:
    partition = object.__new__(Partition)
    partition._column = side
    return partition


def _with_ids(labels: Column, ids: Any) -> EncodedColumn:
    if labels.ids:
        raise InvalidParameterError("labels has ids already, so ids must be None.")
    if isinstance(ids, set | frozenset):
        raise InvalidParameterError("ids is a set, which has no order to match the labels.")
    labels, given = computed([labels, RawColumn("ids", ids, None, origin_of(unwrapped(ids)))])
    named = RawColumn("ids", np.broadcast_to(0, (own := distinct_ids(given.values, "ids")).size))
    column: EncodedColumn = with_gaps_settled([encoded(labels), named])[0]
    shape = common_shape([("labels", column.shape), ("ids", named.shape)])
    warn_of_other_orders([column, given])
    origin = column.origin if isinstance(column.origin, Indexed) else None
    return column.reshaped(shape)._replace(ids=own, origin=origin)


def _ids(ids: Any) -> Ids:
    return own_ids(ids._loaded()) if isinstance(ids, Partition) else distinct_ids(ids, "ids")
