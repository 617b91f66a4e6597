"""Clusterings that list their members: mappings, clusters of ids, and pairs of ids."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Set
from numbers import Integral
from typing import Any

import numpy as np

from .. import _core
from .._scoring.errors import InvalidParameterError
from .._scoring.labels import Labels, from_array, from_items
from .._scoring.types import Array
from .._scoring.values import concatenate, object_array, plain_scalar, python_labels
from .containers import columns_of, from_container
from .foreign import on_host
from .ids import Ids, as_ids, distinct_ids, ids_of, locate


def from_mapping(mapping: Mapping[Any, Any], name: str) -> tuple[Labels, Ids]:
    return from_items(list(mapping.values()), name), distinct_ids(list(mapping), name)


def from_clusters(clusters: Any, name: str) -> tuple[Labels, Ids]:
    """A cluster is labelled by its position, or by its key in a mapping."""
    is_named = isinstance(clusters, Mapping)
    items: list[Any] = []
    sizes, is_ordered = [], not isinstance(clusters, Set)
    for cluster in clusters.values() if is_named else _members(clusters, name, "clusters"):
        members = _members(cluster, name, "clusters")
        items += members
        sizes.append(len(members))
        is_ordered &= not isinstance(cluster, Set)
    labels = from_array(np.arange(len(sizes)), name)
    if is_named:
        labels = from_items(list(clusters), name)
    ids, owners = ids_of(items, name), np.repeat(np.arange(len(sizes)), sizes)
    require_one_cluster_each(ids, owners, f"{name} has the id", "cluster")
    if not is_ordered:  # an order that no hash decides, for weights and results to follow
        order = np.argsort(ids.labels.factorize()[1])
        ids, owners = ids.take(order), owners[order]
    return labels.take(owners), ids


def require_one_cluster_each(ids: Ids, owners: Array, subject: str, unit: str) -> None:
    if (repeat := ids.first_repeat()) is None:
        return
    first, second = owners[np.argmax(ids.labels.keys == ids.labels.keys[repeat])], owners[repeat]
    where = f"in two clusters, {unit}s {first} and" if first != second else f"twice in {unit}"
    raise ValueError(
        f"{subject} {ids.at(repeat)!r} {where} {second}. A point can be in one cluster only. "
        "If these are matched pairs, call Partition.from_pairs."
    )


def from_pairs(pairs: Any, ids: Ids | None, tables: Any = None) -> tuple[Labels, Ids]:
    """Clusters are numbered in the order of their first points."""
    ends = ends_of(pairs) if tables is None else _ends_in_tables(pairs, _table_names(tables))
    if ids is None:
        values, positions = ends.labels.factorize()
        ids = ids_of(values, "pairs", from_file=ends.from_file)
    else:
        positions = locate(ends, ids)
        if (unknown := np.flatnonzero(positions < 0)).size:
            raise ValueError(
                f"Pair {unknown[0] // 2} names {ends.at(unknown[0])!r}, which is not among the "
                f"ids. They must list every point{'' if tables is None else ', as (table, id)'}."
            )
    return from_array(_core.connected_components(positions, ids.size, 0), "pairs"), ids


def _table_names(tables: Any) -> list[Hashable]:
    names = list(tables) if isinstance(tables, tuple | list) else []
    if len(names) != 2 or not all(isinstance(x, str | Integral) for x in names):
        raise InvalidParameterError(
            f'tables must be two strings or integers, such as ("left", "right"), not {tables!r}.'
        )
    if names[0] == names[1]:
        raise InvalidParameterError(
            f"tables names {names[0]!r} twice. For pairs within one table, leave it out."
        )
    return list(map(plain_scalar, names))


def _ends_in_tables(pairs: Any, tables: list[Hashable]) -> Ids:
    """As `ends_of`, with (table, id) for each id. Only distinct ones ever become tuples."""
    ends = ends_of(pairs, ordered=True)
    values, places = ends.labels.factorize()
    keys = 2 * places.astype(np.int64)
    keys[1::2] += 1

    def decode(keys: Array) -> Array:
        names = (tables[side] for side in (keys % 2).tolist())
        return object_array(list(zip(names, python_labels(values[keys // 2]), strict=True)))

    return Ids(Labels("pairs", keys, decode), ends.from_file)


def ends_of(pairs: Any, *, ordered: bool = False) -> Ids:
    """The two ids of each pair in turn. With `ordered`, it matters which comes first."""
    if (columns := columns_of(pairs)) is not None:
        _require_two_columns((len(pairs), len(columns)))
        joined = concatenate([ids_of(column, "pairs").for_user() for column in columns])
        return ids_of(joined.reshape(2, -1).T.ravel(), "pairs")
    if getattr(pairs, "ndim", 1) > 1 and not hasattr(pairs, "tocoo"):
        if isinstance(pairs, np.ndarray) and pairs.dtype == object:
            _require_two_columns(pairs.shape)
            return ids_of(pairs.reshape(-1), "pairs")
        ends = from_container(pairs, "pairs")
        _require_two_columns(ends.shape)
        return as_ids(ends.reshape((ends.keys.size,)))
    items: list[Any] = []
    for pair in _members(pairs, "pairs", "pairs"):
        if len(members := _members(pair, "pairs", "pairs")) != 2:
            raise ValueError(f"Pair {len(items) // 2} must hold two ids, not {len(members)}.")
        if ordered and isinstance(pair, Set):
            raise InvalidParameterError(
                f"Pair {len(items) // 2} is a set, which does not say which id is of which table. "
                "Pass each pair as a tuple."
            )
        items += members
    return ids_of(items, "pairs")


def _require_two_columns(shape: tuple[int, ...]) -> None:
    if shape[1:] != (2,):
        raise ValueError(f"pairs must have a row of two ids for each pair: shape is {shape}.")


def _members(collection: Any, name: str, kind: str) -> list[Any]:
    if type(collection) in (tuple, list, set, frozenset):
        return list(collection)
    is_table = columns_of(collection) is not None or hasattr(collection, "tocoo")
    is_single = isinstance(collection, str | bytes) or getattr(collection, "ndim", 1) == 0
    if is_table or is_single or not isinstance(collection, Iterable):
        raise InvalidParameterError(
            f"{name} must be a list of {kind}, each a collection of ids, but is or holds a value "
            f"of type {type(collection).__name__}."
        )
    collection = on_host(collection, name)
    if isinstance(collection, np.ndarray) and collection.ndim == 1:
        return python_labels(collection)
    return list(collection)
