"""The points of each group."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._base.options import Options
from .._base.types import Array
from .._labels.alignment import warn_of_disagreement
from .._labels.checks import check_floats, missing_error
from .._labels.distinct import factorized, python_labels
from .._labels.join import own_ids, reindexed
from .._labels.points import as_line, common_shape
from .._labels.sides import Side


class Groups(NamedTuple):
    labels: list[Any]  # ascending
    positions: list[Array]  # of each group's points, in the flattened truth


def split_into_groups(truth: Side, groups: Side, options: Options) -> Groups:
    """A point without a group is refused, or is in none, as `missing` says."""
    if groups.ids:
        groups = reindexed(groups, own_ids(truth), options.threads)
    else:
        warn_of_disagreement(truth, groups)
    labels, codes = factorized(as_line(groups).labels)
    check_floats(groups.name, labels)
    if options.rules.missing == "raise" and (codes < 0).any():
        raise missing_error(groups)
    if not len(labels):
        raise ValueError(f"{groups.name} gives no point a group.")

    shape = truth.labels.keys.shape
    if len(shape) > 1 and codes.shape == shape[:1]:  # one group for each image of a stack
        codes = np.repeat(codes, np.prod(shape[1:]))
    else:
        common_shape([(truth.name, shape), (groups.name, codes.shape)])
    # NumPy sorts 16-bit integers in linear time.
    codes = codes.reshape(-1).astype(np.int16 if len(labels) < 2**15 else np.int32)
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(len(labels), dtype=codes.dtype))
    return Groups(python_labels(labels), np.split(order, starts)[1:])
