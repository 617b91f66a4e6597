"""A row of figures for each class, or for each cluster."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._scoring.table import Table
from .._scoring.types import Array
from .._scoring.values import object_array, python_labels
from .._support.libraries import import_extra
from .exports import labels_with_noise


def report(table: Table, match: _core.RatioMatch, *, by_class: bool) -> Any:
    pandas, core, threads = import_extra("pandas", "pandas"), table.core, table.options.threads
    spread = _core.spread(core, threads, by_class)
    fit = _core.fit(core, threads, by_class, match.columns, match.counts)
    clusters = labels_with_noise(table) if core.singleton_total else table.pred_labels
    own, others = (table.true_labels, clusters) if by_class else (clusters, table.true_labels)
    sizes, parts, entropy = core.row_sums if by_class else core.column_sums, *spread[:2]
    if core.singleton_total and not by_class:
        sizes = np.append(sizes, core.singleton_total)
        parts, entropy = np.append(parts, np.count_nonzero(core.singletons)), np.append(entropy, 0)
    columns = {
        "n_points": sizes.copy(),
        "n_parts": parts,
        "match": _labels_at(pandas, others, fit.match),
        **{name: getattr(fit, name) for name in ("overlap", "precision", "recall", "f1", "iou")},
        "vi_split" if by_class else "vi_merge": entropy,
    }
    frame = pandas.DataFrame(columns, copy=False)
    frame.index = pandas.Index(
        _for_pandas(own), name="true" if by_class else "pred", copy=True, tupleize_cols=False
    )
    return frame


def _for_pandas(labels: Array) -> Array:
    """An index takes no halves, long doubles or fixed-width bytes."""
    is_foreign = labels.dtype.kind == "S" or labels.dtype.char in "eg"
    return object_array(list(labels.tolist())) if is_foreign else labels


def _labels_at(pandas: Any, labels: Array, places: Array) -> Any:
    """Missing at place -1, without turning integers into floats."""
    if labels.dtype.kind in "iu" and len(labels):
        return pandas.arrays.IntegerArray(labels[places], places < 0)
    return pandas.Series(object_array([*python_labels(labels), None])[places], dtype=object)
