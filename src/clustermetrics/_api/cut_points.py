"""From the truth, the weights and the options of a call to the points that a sweep scores."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._base.limits import MAX_LINKED_POINTS, require_at_most
from .._base.options import Options
from .._base.types import Array, Labels
from .._labels.alignment import warn_of_disagreement, warn_of_weights_in_other_order
from .._labels.arrays import encode_array
from .._labels.distinct import factorized, is_among
from .._labels.origins import DistinctSets
from .._labels.points import as_line, by_position
from .._labels.sides import Side, as_clusters, loaded, loaded_weights, side_of, weights_of
from .._tabulate.in_memory import count_in_memory
from .._tabulate.rules import require_points


class CutPoints(NamedTuple):
    classes: Array  # -1 for a point that is not scored
    weights: Array | None
    are_whole: bool

    def placed(self, positions: Array | slice, size: int) -> CutPoints:
        """At these positions among more points, of which the others are not scored."""

        def spread(values: Array, filler: int) -> Array:
            result = np.full(size, filler, values.dtype)
            result[positions] = values
            return result

        weights = None if self.weights is None else spread(self.weights, 0)
        return CutPoints(spread(self.classes, -1), weights, self.are_whole)


def truth_of(labels: Labels, threads: int) -> Side:
    true = as_line(loaded(side_of(labels, "labels_true", threads), threads))
    if true.labels.keys.ndim != 1:
        raise ValueError(
            f"{true.name} must be 1D: shape is {true.labels.keys.shape}. Flatten an image in the "
            "order in which its pixels are numbered."
        )
    require_at_most(MAX_LINKED_POINTS, true.labels.keys, true.name)
    return as_clusters(true) if isinstance(true.origin, DistinctSets) else true


def points_of(true: Side, sample_weight: Any, options: Options) -> CutPoints:
    if weights := weights_of(sample_weight):
        if true.ids:
            warn_of_weights_in_other_order(true, weights)
        else:
            warn_of_disagreement(true, weights)
        weights = loaded_weights(weights)
    # Counting against one cluster checks the labels and the weights just as `evaluate` does.
    together = Side("", encode_array(np.zeros(true.labels.keys.size, np.int8), ""))
    points = by_position(true, together, weights)
    table = count_in_memory(points, options, labelled=False)
    require_points(table)
    labels, classes = factorized(true.labels, options.threads)
    if options.rules.ignore:
        is_ignored = np.append(is_among(labels, options.rules.ignore), False)  # last for class -1
        classes[is_ignored[classes]] = -1
    return CutPoints(classes, points.weights, isinstance(table.core.total, int))
