"""The best one-to-one map from clusters to classes."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._base.errors import warn
from .._base.pickling import PickledByPublicName
from .._base.scalars import plain_scalar
from .._base.types import Array, Labels, read_only
from .._base.wording import plural
from .._labels.distinct import (
    concatenate,
    factorized,
    is_among,
    python_labels,
    unify,
)
from .._labels.objects import narrowest_array
from .._labels.sides import loaded, side_of
from .._table import display
from .._table.exports import labels_with_noise
from .._table.labelled import LabelledTable

# With this many pairs for each label, a search for the labels is quicker than a sort of the pairs.
_FEW = 64


class Matching(PickledByPublicName):
    """The one-to-one map between classes and clusters that puts most points in their class.

    Made by `Contingency.match`. Only pairs that share a point are listed, in the order of their
    true labels. Of equally good maps, one table always gives the same.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> match = cm.contingency(["oak", "oak", "elm", "elm", "elm"], [2, 2, 0, 0, 1]).match()
    >>> match.to_dict()
    {0: 'elm', 2: 'oak'}
    >>> match.relabel([2, 0, 1], unmatched="?").tolist()
    ['oak', 'elm', '?']
    """

    __slots__ = ("_counts", "_is_cluster", "_pred_labels", "_total", "_true_labels")
    _true_labels: Array
    _pred_labels: Array
    _counts: Array
    _is_cluster: Array  # False where a class is matched to a noise singleton
    _total: int | float

    def __init__(self) -> None:
        raise TypeError("A Matching is made by Contingency.match().")

    @property
    def true_labels(self) -> Array:
        """The matched classes."""
        return read_only(self._true_labels)

    @property
    def pred_labels(self) -> Array:
        """The cluster of each matched class, or the noise label for a noise singleton."""
        return read_only(self._pred_labels)

    @property
    def counts(self) -> Array:
        """The points that each pair shares. Their sum over the table's total is ACC."""
        return read_only(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def to_dict(self) -> dict[Any, Any]:
        """Map each matched predicted label to its true label. Noise is left out."""
        pred, true = self._pred_labels[self._is_cluster], self._true_labels[self._is_cluster]
        return dict(zip(python_labels(pred), python_labels(true), strict=True))

    def relabel(self, labels_pred: Labels, unmatched: Any = -1) -> Array:
        """Rename predicted labels to the true labels that they are matched to.

        Parameters
        ----------
        labels_pred : array-like or Partition
            Predicted labels of any shape, not necessarily those that were scored.
        unmatched : label, default -1
            What spare clusters, unknown labels, noise and missing labels become.

        Returns
        -------
        ndarray
            Of the same shape, or in the order of the partition's `ids`. Its dtype is object if no
            other holds both the true labels and `unmatched`.
        """
        labels, codes = factorized(loaded(side_of(labels_pred, "labels_pred", 0)).labels)
        pairs = self._pairs_for(labels)
        known = self._pred_labels[pairs]
        joined, places = unify(concatenate([known, labels]))
        target_of = np.full(len(joined), len(known))
        target_of[places[: len(known)]] = np.arange(len(known))
        # The last target is that of code -1, a missing label.
        targets = np.append(target_of[places[len(known) :]], len(known))

        classes = self._true_labels[pairs]
        unmatched = plain_scalar(unmatched)
        is_used = len(known) in targets[:-1] or codes.min(initial=0) < 0
        if unmatched == -1 and is_used and is_among(self._true_labels, [-1]).any():
            warn(
                "Unmatched points become -1, which is also a true label. Pass another `unmatched`."
            )
        names = concatenate([classes, narrowest_array([unmatched])])[targets]
        renamed: Array = names[codes]
        return renamed

    def _pairs_for(self, labels: Array) -> Array:
        """For a few labels, just their pairs and the outermost, whose classes fix the dtype."""
        pairs = np.flatnonzero(self._is_cluster)
        if len(labels) * _FEW >= len(pairs) or labels.dtype.kind in "mM":
            return pairs
        is_needed = is_among(self._pred_labels, python_labels(labels))[pairs]
        is_needed[[0, -1]] = True
        needed: Array = pairs[is_needed]
        return needed

    def _preview(self) -> tuple[str, display.Preview]:
        matched = display.cell_text(self._counts.sum().item())
        title = (
            f"Matching: {plural(len(self), 'pair')}, "
            f"{matched} of {display.cell_text(self._total)} points"
        )
        arrays = (self._true_labels, self._pred_labels, self._counts)
        rows = zip(*(python_labels(array[: display.SHOWN]) for array in arrays), strict=True)
        grid = [["true", "pred", "count"], *(list(map(display.cell_text, row)) for row in rows)]
        return title, grid + [["..."] * 3] * (len(self) > display.SHOWN)

    def __repr__(self) -> str:
        return display.as_text(*self._preview())

    def _repr_html_(self) -> str:
        return display.as_html(*self._preview())


def match_table(table: LabelledTable, threads: int) -> Matching:
    match = _core.match(table.core, threads)
    rows = np.flatnonzero(match.counts)
    matching = object.__new__(Matching)
    matching._is_cluster = match.columns[rows] >= 0
    # Column -1, for a singleton, is then the noise label at the end.
    names = table.pred_labels if matching._is_cluster.all() else labels_with_noise(table)
    matching._true_labels = table.true_labels[rows]
    matching._pred_labels = names[match.columns[rows]]
    matching._counts = match.counts[rows]
    matching._total = table.core.total
    return matching
