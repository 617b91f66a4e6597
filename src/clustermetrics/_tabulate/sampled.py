"""A truth that labels some whole entities, against a prediction of all records."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from .._base.options import Options
from .._base.types import Array, Labels
from .._base.wording import either, option, plural
from .._labels.align import Join, align
from .._labels.columns import EncodedColumn, column_of, encoded, own_ids
from .._labels.distinct import missing_points
from .._labels.misreads import warn_of_misreading
from .rules import count_keys, count_sizes, resolve, resolve_keys


class SampleTable(NamedTuple):
    name: str  # of the prediction
    core: _core.Table  # of the sampled records, with a row for each entity
    full_sizes: Array  # of every cluster but noise singletons; `core` labels its columns by place
    n_records: int

    @property
    def n_clusters(self) -> int:
        return len(self.full_sizes) + self.n_records - int(self.full_sizes.sum())


def count_sample(labels_true: Labels, labels_pred: Labels, options: Options) -> SampleTable:
    """No step here handles all the records, but for the core's counting."""
    options, threads = _keeping_missing(options), options.threads
    joins: list[Join] = []
    sides = [
        column_of(labels_true, "labels_true", threads),
        column_of(labels_pred, "labels_pred", threads),
    ]
    true, pred = align(sides, options, on_join=joins.append).columns
    _require_records(true, joins)
    warn_of_misreading(true, pred)
    core = count_keys(true.labels.keys, pred.labels.keys, None, threads)
    if all(join.is_complete for join in joins):
        # The records outside the sample have a row of their own, so the columns are whole.
        columns, full_sizes = _clusters(pred, core.column_labels, core.column_sums, options)
    else:
        pred = encoded(joins[0].other)
        everyone = count_sizes(pred.labels.keys, None, threads)
        clusters, full_sizes = _clusters(pred, everyone.row_labels, everyone.row_sums, options)
        columns = clusters[_core.locate(core.column_labels, everyone.row_labels, threads)]
    entities, rows = resolve_keys(true, core.row_labels, "truth", options.rules, ordered=True)
    _require_entities(true.name, len(entities))
    core = _core.regroup([(core, rows, columns)], threads)
    return SampleTable(pred.name, core, full_sizes, pred.labels.keys.size)


def resolve_sample(true: EncodedColumn, options: Options) -> tuple[Array, Array]:
    """Each record's entity, which is negative outside the sample, and each entity's size."""
    labels, entities, _ = resolve(true, "truth", _keeping_missing(options))
    _require_entities(true.name, len(labels))
    return entities, np.bincount(entities[entities >= 0])


def _keeping_missing(options: Options) -> Options:
    """Missing labels come out as DROPPED, and are not refused."""
    return options._replace(rules=options.rules._replace(missing="drop"))


def _clusters(
    pred: EncodedColumn, keys: Array, counts: Array, options: Options
) -> tuple[Array, Array]:
    """Given all the keys and their counts, the cluster of each key and the size of each cluster."""
    _, clusters = resolve_keys(pred, keys, "prediction", options.rules, ordered=False)
    if (clusters == _core.DROPPED).any():
        is_missing = missing_points(pred.labels)
        first, count = int(is_missing.argmax()), int(np.count_nonzero(is_missing))
        place = f"for the id {pred.ids.at(first)!r}" if pred.ids else f"at position {first}"
        raise ValueError(
            f"{pred.name} lacks the cluster of {plural(count, 'record')}: the "
            f"first label is missing {place}. It must cover every record, sampled or not. Give "
            f"each unmatched record a cluster of its own, or a label to pass as {option('noise')}."
        )
    is_kept = clusters != _core.SINGLETONS
    return clusters, np.bincount(clusters[is_kept], counts[is_kept]).astype(np.int64)


def _require_records(true: EncodedColumn, joins: list[Join]) -> None:
    if len(true.shape) != 1:
        raise ValueError(
            f"{true.name} must be 1D, with a label for each record: shape is {true.shape}."
            + either(" For rows of (id, label), pass Partition(labels, ids).", "")
        )
    for join in (x for x in joins if len(x.only_first)):
        raise ValueError(
            f"{join.other.name} lacks {plural(len(join.only_first), 'record')} of {true.name}, "
            f"such as {own_ids(join.first).at(join.only_first[0])!r}. It must cover every record, "
            "also those that match no other."
            + either(" Partition.from_pairs takes them all as ids.", "")
        )


def _require_entities(name: str, count: int) -> None:
    if count < 2:
        raise ValueError(
            f"{name} labels {'only one' if count else 'no'} entity. An estimate needs a sample of "
            "at least 2 entities, and a good one needs some hundreds."
        )
