"""The best one-to-one map from clusters to classes."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from .. import _core
from .._inputs.arguments import column_of, load_labels
from .._scoring.errors import InvalidParameterError, plural
from .._scoring.options import Default
from .._scoring.table import Table
from .._scoring.types import Array
from .._scoring.values import (
    concatenate,
    is_among,
    narrowest_array,
    plain_scalar,
    python_labels,
    unique,
)
from .._support.migrations import migrate_matching
from .._support.pickling import PickledByPublicName
from .._support.types import LabelsLike, read_only
from .._table import display
from .._table.exports import labels_with_noise

# With this many pairs for each label, a search for the labels is quicker than a sort of the pairs.
_FEW = 64
_UNMATCHED = Default(-1)


class Matching(PickledByPublicName):
    """The one-to-one map between classes and clusters that gets most points right.

    You get one from `Contingency.match`. It lists only pairs of a class and a cluster that share a
    point, sorted by true label, and `len` gives their number. If several maps are equally good, the
    same table always gives the same one.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> match = cm.contingency(["oak", "oak", "elm", "elm", "elm"], [2, 2, 0, 0, 1]).match()
    >>> match.to_dict()
    {0: 'elm', 2: 'oak'}
    >>> match.relabel([2, 0, 1], unmatched="?").tolist()
    ['oak', 'elm', '?']
    """

    __slots__ = (
        "_classes",
        "_counts",
        "_ignored",
        "_is_cluster",
        "_pred_labels",
        "_spare",
        "_total",
        "_true_labels",
    )
    _true_labels: Array
    _pred_labels: Array
    _counts: Array
    _is_cluster: Array  # False where a class is matched to a noise singleton
    _total: int | float
    _classes: Array  # the unmatched ones too
    _ignored: frozenset[Any]
    _spare: Array | None  # the clusters that have no class, which 1.0 did not store

    def __init__(self) -> None:
        raise TypeError("A Matching is made by Contingency.match().")

    @property
    def true_labels(self) -> Array:
        """The label of each matched class."""
        return read_only(self._true_labels)

    @property
    def pred_labels(self) -> Array:
        """The cluster of each matched class, or the noise label for a noise singleton."""
        return read_only(self._pred_labels)

    @property
    def counts(self) -> Array:
        """The points that each pair shares. Their sum, divided by the table's total, is ACC."""
        return read_only(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def to_dict(self) -> dict[Any, Any]:
        """Return the matching as a dictionary.

        Returns
        -------
        dict
            The true label for each matched predicted label. Noise is left out.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(["oak", "oak", "elm"], [2, 2, 0]).match().to_dict()
        {0: 'elm', 2: 'oak'}
        """
        pred, true = self._pred_labels[self._is_cluster], self._true_labels[self._is_cluster]
        return dict(zip(python_labels(pred), python_labels(true), strict=True))

    def relabel(
        self,
        labels_pred: LabelsLike,
        unmatched: Any = _UNMATCHED,
        *,
        keep_spare: bool = False,
        dtype: Any = None,
    ) -> Array:
        """Rename predicted labels to the true labels that they are matched to.

        Parameters
        ----------
        labels_pred : array-like or Partition
            Predicted labels of any shape. They need not be those that were scored.
        unmatched : label, default -1
            The new name for noise, for missing and unknown labels, and for spare clusters, which
            are those that have no class. The default is refused if it would join a class.
        keep_spare : bool, default False
            Whether to give each spare cluster a new label of its own instead. If the classes are
            numbers, these count on from the highest class. Otherwise they are text, such as "spare
            7" for the cluster 7.
        dtype : dtype, optional
            The type of the result, such as `str`. A type that would merge labels is refused.

        Returns
        -------
        ndarray
            The new labels, in the shape of `labels_pred` or in the order of its `ids`. By default
            the dtype is object if no other holds both the true labels and `unmatched`.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> match = cm.contingency(["oak", "oak", "oak", "elm"], [2, 2, 7, 0]).match()
        >>> match.relabel([0, 2, 7], keep_spare=True).tolist()
        ['elm', 'oak', 'spare 7']
        """
        labels, codes = load_labels(column_of(labels_pred, "labels_pred")).values.factorize()
        is_default = isinstance(unmatched, Default)
        pairs, unmatched = self._pairs_for(labels), -1 if is_default else plain_scalar(unmatched)
        known, classes = self._pred_labels[pairs], self._true_labels[pairs]
        if keep_spare:
            spare = self._spare_clusters()
            known = concatenate([known, spare])
            classes = concatenate([classes, self._spare_names(spare, unmatched)])
        joined, places = unique(concatenate([known, labels]))
        target_of = np.full(len(joined), len(known))
        target_of[places[: len(known)]] = np.arange(len(known))
        # The last target is that of code -1, a missing label.
        targets = np.append(target_of[places[len(known) :]], len(known))

        is_used = len(known) in targets[:-1] or codes.min(initial=0) < 0
        if is_default and is_used and is_among(self._classes, [-1]).any():
            raise ValueError(
                "Unmatched points would become -1, which is also a true label. Pass another label "
                "as unmatched, or unmatched=-1 if they are to join that class."
            )
        names = concatenate([classes, narrowest_array([unmatched])])
        if dtype is not None and len(classes) and not is_used:  # then `unmatched` need not fit
            names = concatenate([classes, classes[:1]])
        renamed: Array = (names if dtype is None else _converted(names, dtype))[targets][codes]
        return renamed

    def _spare_clusters(self) -> Array:
        if self._spare is None:
            raise ValueError(
                "This matching was stored by 1.0, which kept no spare clusters. Match again."
            )
        return self._spare

    def _spare_names(self, spare: Array, unmatched: Any) -> Array:
        if self._classes.dtype.kind in "iubf" and len(self._classes):
            first = max(int(self._classes.max()), -1) + 1
            free = (x for x in itertools.count(first) if x != unmatched and x not in self._ignored)
            return narrowest_array(list(itertools.islice(free, len(spare))))
        names = [f"spare {label}" for label in python_labels(spare)]
        reserved = {unmatched, *self._ignored}
        while is_among(self._classes, names).any() or not reserved.isdisjoint(names):
            names = [f"spare {name}" for name in names]
        if len(set(names)) < len(names):  # as for 1 and "1"
            names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
        return narrowest_array(names)

    def _pairs_for(self, labels: Array) -> Array:
        """For a few labels, just their pairs and the outermost, whose classes fix the dtype."""
        pairs = np.flatnonzero(self._is_cluster)
        if len(labels) * _FEW >= len(pairs) or labels.dtype.kind in "mM":
            return pairs
        is_needed = is_among(self._pred_labels, python_labels(labels))[pairs]
        is_needed[[0, -1]] = True
        needed: Array = pairs[is_needed]
        return needed

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        for name, value in migrate_matching(state[1]).items():
            setattr(self, name, value)

    def _preview(self) -> tuple[str, display.Preview]:
        matched = display.cell_text(self._counts.sum().item())
        title = (
            f"Matching: {plural(len(self), 'pair')}, "
            f"{matched} of {display.cell_text(self._total)} points"
        )
        arrays = (self._true_labels, self._pred_labels, self._counts)
        rows = zip(*(python_labels(array[: display.SHOWN]) for array in arrays), strict=True)
        grid = [["true", "pred", "count"], *(list(map(display.cell_text, row)) for row in rows)]
        if len(self) > display.SHOWN:
            grid.append(["..."] * 3)
        return title, grid

    def __repr__(self) -> str:
        return display.as_text(*self._preview())

    def _repr_html_(self) -> str:
        return display.as_html(*self._preview())


def _converted(names: Array, dtype: Any) -> Array:
    try:
        converted = names.astype(dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidParameterError(f"The labels do not fit dtype={dtype!r}: {error}.") from None
    is_changed = (
        converted.dtype.kind in "iubf"
        and names.dtype.kind in "iubf"
        and converted.tolist() != names.tolist()
    )
    is_cut = converted.dtype.kind == "U" and converted.tolist() != names.astype(str).tolist()
    if is_changed or is_cut or len(unique(converted)[0]) < len(unique(names)[0]):
        raise InvalidParameterError(
            f"dtype={dtype!r} would change or merge some labels, or `unmatched`."
        )
    return converted


def matching_of(table: Table, match: _core.Match) -> Matching:
    rows = np.flatnonzero(match.counts)
    matching = object.__new__(Matching)
    matching._is_cluster = match.columns[rows] >= 0
    # Column -1, for a singleton, is then the noise label at the end.
    names = table.pred_labels if matching._is_cluster.all() else labels_with_noise(table)
    matching._true_labels = table.true_labels[rows]
    matching._pred_labels = names[match.columns[rows]]
    matching._counts = match.counts[rows]
    matching._total, matching._ignored = table.core.total, table.options.ignore
    is_spare = np.ones(table.core.n_columns + 1, bool)  # the last is for column -1
    is_spare[match.columns] = False
    matching._classes, matching._spare = table.true_labels, table.pred_labels[is_spare[:-1]]
    return matching
