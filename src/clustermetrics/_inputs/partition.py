"""The public partition."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._scoring.errors import InvalidParameterError, plural
from .._scoring.labels import Labels, from_array
from .._scoring.types import Array
from .._support.libraries import is_on_dask
from .._support.migrations import check_version, migrate_partition
from .._support.pickling import PickledByPublicName
from .._support.types import LabelsLike, read_only
from . import members
from .arguments import column_of, compute_dask, is_read_in_parts, load_labels
from .column import Column, FileFacts, HoldsColumn, Inputs, Names, placeholder
from .foreign import unwrapped
from .ids import Ids, distinct_ids, ids_of, locate
from .join import prepare, shape_of
from .names import names_in, plain_names, require_positions_meant


class Partition(HoldsColumn, PickledByPublicName):
    """A clustering, encoded once and accepted wherever labels are.

    Two partitions with ids are joined by id. An id that one of them lacks counts as a missing label
    there, so the option `missing` decides about it. If only one side has ids, they are positions in
    the other. Weights follow the order of the truth's `ids`. `len` gives the number of points.

    A partition keeps the names that its labels came with, such as the index of a Series. They are
    never joined, but a comparison by position is refused if the other side's names differ.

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

    def __init__(self, labels: LabelsLike, ids: Any = None) -> None:
        column = column_of(labels, "labels")
        if ids is not None:
            column = _with_ids(column, ids)
        if not is_read_in_parts(column.values):
            column = load_labels(column)
            if not isinstance(labels, np.memmap | Partition):
                column = column._replace(
                    values=column.values._replace(keys=column.values.keys.copy("K"))
                )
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
        return partition_of(Column("", *members.from_clusters(clusters, "clusters")))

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
        return partition_of(Column("", *members.from_pairs(pairs, points, tables)))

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
        as_written: bool = False,
        by_position: bool = False,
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
            The texts that mark a missing label, in place of NA, NaN, null, None and a
            spreadsheet's errors. An empty cell is always missing.
        encoding : str, default "utf-8"
            The encoding of a text file.
        sheet : str, optional
            The name of the sheet to read from a workbook.
        as_written : bool, default False
            Whether to take the labels as they are. Otherwise `0.0` beside `0` is the same label,
            comment lines and repeats of the header are left out, and `T cell` beside `t cell` is
            refused.
        by_position : bool, default False
            Whether to pass over a column that looks like ids. Otherwise it is read too, and a
            comparison with points that are named in another order is refused.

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
        from .._files.sheet import checked_reading  # here, since few programs need the readers
        from .from_files import read_column

        reading = checked_reading(
            ids=ids,
            sep=sep,
            skip=skip,
            header=header,
            na=na,
            encoding=encoding,
            clusters=clusters,
            sheet=sheet,
            as_written=as_written,
            by_position=by_position,
        )
        name = os.fsdecode(path)
        if not os.path.exists(name):
            raise FileNotFoundError(f"There is no file '{name}'.")
        return partition_of(read_column(name, None if column is None else str(column), reading))

    @property
    def ids(self) -> Array | None:
        """The id of each point, or None if they go by position. Several columns give tuples."""
        return read_only(self._column.ids.for_user()) if self._column.ids else None

    @property
    def labels(self) -> Array:
        """The label of each point, as a masked array if any is missing."""
        return read_only(self._loaded().values.to_array())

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
        if column.ids is None:
            require_positions_meant(column, wanted, "reindex")
        labels = column.values.reshape((column.size,)).take(locate(wanted, column.own_ids()))
        return partition_of(Column(self._column.name, labels, wanted))

    def _loaded(self) -> Column:
        return load_labels(column_of(self, "The partition"))

    def __len__(self) -> int:
        """The number of points."""
        return (self._loaded() if is_on_dask(self._column.values) else self._column).size

    def __repr__(self) -> str:
        column = self._column
        if not isinstance(column.values, Labels):
            return f"Partition: the labels in a {type(column.values).__name__}, read in parts"
        return f"Partition: {plural(len(self), 'point')}, by {'id' if column.ids else 'position'}"

    def __copy__(self) -> Partition:
        return self  # which is immutable

    def __getstate__(self) -> dict[str, Any]:
        column = self._loaded()
        labels, codes = column.values.factorize()
        return {
            "version": 1,
            "labels": labels,
            "codes": codes,
            "ids": column.ids.values() if column.ids else None,
            "ids_from_file": bool(column.ids and column.ids.from_file),
            "filled_rows": column.filled_rows,
            "names": [tuple(x._replace(values=plain_names(x.values))) for x in column.names],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        try:
            check_version(state["version"])
        except ValueError as error:
            raise ValueError(f"Cannot unpickle the partition: {error}.") from None
        state = migrate_partition(state)
        ids, filled_rows = state["ids"], state["filled_rows"]
        self._column = Column(
            "",
            from_array(state["labels"], "labels").take(state["codes"]),
            None if ids is None else ids_of(ids, "ids", from_file=state["ids_from_file"]),
            tuple(Names(*fields) for fields in state["names"]),
            None if filled_rows is None else FileFacts(filled_rows=filled_rows),
        )


def partition_of(column: Column) -> Partition:
    partition = object.__new__(Partition)
    partition._column = column
    return partition


def _with_ids(labels: Column, ids: Any) -> Column:
    if labels.ids:
        raise InvalidParameterError("labels has ids already, so ids must be None.")
    if isinstance(ids, set | frozenset):
        raise InvalidParameterError("ids is a set, which has no order to match the labels.")
    ids = unwrapped(ids)
    labels, given = compute_dask([labels, Column("ids", ids, names=names_in(ids))])
    own = distinct_ids(given.values, "ids")
    points = placeholder("ids", own.size, names=given.names)
    labels, _ = prepare(Inputs([labels, points]), 0).labelings
    return labels._replace(values=labels.values.reshape(shape_of([labels, points])), ids=own)


def _ids(ids: Any) -> Ids:
    return ids._loaded().own_ids() if isinstance(ids, Partition) else distinct_ids(ids, "ids")
