"""The table of a truth that labels some whole entities, against a prediction of all records."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from .._inputs.join import Join, join, labels_in, prepare, shape_of
from .._inputs.tabulate import inputs_of
from .._scoring.checks import check_floats, may_hold_floats, where_in
from .._scoring.count import code_points, count_keys, count_sizes
from .._scoring.errors import plural
from .._scoring.fates import fates_of
from .._scoring.forms import check_forms
from .._scoring.labels import Labels
from .._scoring.options import Options
from .._scoring.types import Array, flattened
from .._support.types import LabelsLike


class SampleTable(NamedTuple):
    core: _core.Table  # of the sampled records, with a row for each entity
    full_sizes: Array  # of every cluster but noise singletons; `core` labels its columns by place
    n_records: int


def count_sample(labels_true: LabelsLike, labels_pred: LabelsLike, options: Options) -> SampleTable:
    """No step here handles all the records, but for the core's counting."""
    options, threads = options._replace(missing="drop"), options.threads
    sides = prepare(inputs_of(labels_true, labels_pred, None, options), threads).labelings
    true, everyone = (labels_in(side).reshape(flattened(side.shape)) for side in sides)
    if len(true.shape) != 1:
        raise ValueError(
            f"{true.name} must be 1D, with a label for each record: shape is {true.shape}. For "
            "rows of (id, label), pass Partition(labels, ids)."
        )
    if sides[0].ids is sides[1].ids:
        shape_of(sides)
        check_forms(true, everyone, options)
        core = count_keys(true.keys, everyone.keys, None, threads)
        # The records outside the sample have a row of their own, so the columns are whole.
        columns, full_sizes = _clusters(everyone, core.column_labels, core.column_sums, options)
    else:
        rows = _rows_of_sample(join(sides[0], sides[1], threads))
        core = count_keys(true.keys, everyone.keys[rows], None, threads)
        sizes = count_sizes(everyone.keys, None, threads)
        clusters, full_sizes = _clusters(everyone, sizes.row_labels, sizes.row_sums, options)
        columns = clusters[_core.locate(core.column_labels, sizes.row_labels, threads)]
    entities, rows = fates_of(true, core.row_labels, "truth", options)
    _require_entities(true.name, len(entities))
    core = _core.regroup([(core, rows, columns)], threads)
    return SampleTable(core, full_sizes, everyone.keys.size)


def code_entities(true: Labels, options: Options) -> tuple[Array, Array]:
    """Each record's entity, which is negative outside the sample, and each entity's size."""
    labels, entities, _ = code_points(true, "truth", options._replace(missing="drop"))
    _require_entities(true.name, len(labels))
    return entities, np.bincount(entities[entities >= 0])


def _rows_of_sample(found: Join) -> Array:
    if len(found.only_first):
        raise ValueError(
            f"{found.other.name} lacks {plural(len(found.only_first), 'record')} of "
            f"{found.first.name}, such as {found.first.own_ids().at(found.only_first[0])!r}. It "
            "must cover every record, also those that match no other. Partition.from_pairs takes "
            "them all as ids."
        )
    return found.rows


def _clusters(pred: Labels, keys: Array, counts: Array, options: Options) -> tuple[Array, Array]:
    """Given all the keys and their counts, the cluster of each key and the size of each cluster."""
    labels, clusters = fates_of(pred, keys, "prediction", options, ordered=False)
    if (clusters == _core.DROPPED).any():
        is_missing = pred.missing_points()
        raise ValueError(
            f"{pred.name} lacks the cluster of {plural(int(is_missing.sum()), 'record')}: the "
            f"first label is missing {where_in(pred, int(is_missing.argmax()))}. It must cover "
            "every record, sampled or not. Give each unmatched record a cluster of its own, or a "
            "label to pass as noise=."
        )
    is_kept = clusters != _core.SINGLETONS
    sizes = np.bincount(clusters[is_kept], counts[is_kept]).astype(np.int64)
    if may_hold_floats(labels):
        check_floats(pred.name, labels, sizes, options)
    return clusters, sizes


def _require_entities(name: str, count: int) -> None:
    if count < 2:
        raise ValueError(
            f"{name} labels {'only one' if count else 'no'} entity. An estimate needs a sample of "
            "at least 2 entities, and a good one needs some hundreds."
        )
