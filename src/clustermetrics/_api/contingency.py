"""The public contingency table."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _core
from .._base.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    check_average_method,
    parse_options,
    takes_options,
)
from .._base.pickling import PickledByPublicName
from .._base.types import Array, DataFrame, Labels, read_only
from .._base.wording import plural
from .._labels.distinct import python_labels
from .._metrics.jackknife import standard_errors
from .._metrics.registry import compute_scores, parse_metrics
from .._metrics.sums import Sums
from .._table import diagnostics, display, exports
from .._table.labelled import LabelledTable, add_tables, table_shape
from .._table.reports import report
from .._table.state import state_of, table_from_state
from .._tabulate.from_counts import table_from_counts
from .._tabulate.router import tabulate
from .matching import Matching, matching_of


@takes_options
def contingency(
    labels_true: Labels,
    labels_pred: Labels,
    *,
    sample_weight: Any = None,
    ignore: Any = None,
    noise: Any = None,
    noise_as: NoiseRule = "singletons",
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> Contingency:
    r"""Count the points in each pair of a true class and a predicted cluster.

    Parameters
    ----------
    labels_true, labels_pred : array-like, mapping or Partition
        Lists, arrays, columns or Dask collections of equal length, or images of equal shape.
        Mappings from id to label, lists of sets and partitions with ids are joined by id.

    Returns
    -------
    Contingency

    {options}

    Examples
    --------
    >>> import clustermetrics as cm
    >>> cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2])
    Contingency: 2 x 2, 3 non-zero cells, total 6
    true \ pred  1  2
              A  2  1
              B  0  3
    """
    options = parse_options(ignore, noise, noise_as, missing, n_threads)
    table = tabulate(labels_true, labels_pred, sample_weight, options, images=True)
    return wrap(table, options.threads)


def wrap(table: LabelledTable, threads: int = 0) -> Contingency:
    wrapped = object.__new__(Contingency)
    wrapped._table, wrapped._threads, wrapped._known = table, threads, {}
    return wrapped


class Contingency(PickledByPublicName):
    """An immutable sparse table of counts. Rows are true classes, columns predicted clusters.

    Made by `contingency`, `Accumulator.table`, `from_counts` or `load`. Rows and columns ascend by
    label and none is empty. Noise singletons are the last columns, each under the noise label.

    Tables add by label, with ``+`` or `sum`, and can be pickled. Methods use the `n_threads` that
    the table was built with. A table keeps its sums and matchings, so nothing is solved twice.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> table = cm.contingency(["a", "a"], [1, 2]) + cm.contingency(["a", "b"], [1, 2])
    >>> table.to_numpy().tolist()
    [[2, 1], [0, 1]]
    >>> table.scores(["acc", "purity"])
    {'acc': 0.75, 'purity': 0.75}
    """

    __slots__ = ("__weakref__", "_known", "_table", "_threads")
    _table: LabelledTable
    _threads: int
    _known: dict[object, Any]  # the sums and matchings so far

    def __init__(self) -> None:
        raise TypeError("Make a table with contingency(...) or Contingency.from_counts(...).")

    @classmethod
    def from_counts(cls, counts: Any) -> Contingency:
        """Make a table from a dense or a SciPy sparse matrix, whole or fractional.

        Rows and columns are labelled by their position, or by the index and the columns of a
        pandas DataFrame. Empty ones are left out.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.Contingency.from_counts([[1.75, 0.75], [0.25, 2.25]]).scores("acc")
        {'acc': 0.8}
        """
        table = table_from_counts(counts, "counts")
        if not table.core.total and all(np.shape(counts)):
            raise ValueError("counts is all zeros, so no points are left to score.")
        return wrap(table)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Contingency:
        """Read a file written by `save`. A damaged, foreign or newer file raises ValueError."""
        from .._table import storage

        return wrap(storage.load(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table, its labels and its options to exactly this path, atomically."""
        from .._table import storage

        storage.save(self._table, path)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of classes and of clusters."""
        return table_shape(self._table.core)

    @property
    def nnz(self) -> int:
        """The number of non-zero cells."""
        return self._table.core.n_cells + int(self._table.core.singleton_total)

    @property
    def total(self) -> int | float:
        """The points scored, or their weight. It is a float under fractional weights."""
        return self._table.core.total

    @property
    def coverage(self) -> float:
        """The share of the input, by weight, that was scored."""
        return min(1.0, self.total / self._table.input_total) if self._table.input_total else 1.0

    @property
    def true_labels(self) -> Array:
        """The label of each row."""
        return read_only(self._table.true_labels)

    @property
    def pred_labels(self) -> Array:
        """The label of each column."""
        return read_only(exports.all_pred_labels(self._table))

    @property
    def true_sizes(self) -> Array:
        """The points in each class, or their weight, in the order of `true_labels`."""
        return self._table.core.row_sums

    @property
    def pred_sizes(self) -> Array:
        """The same for each cluster, in the order of `pred_labels`."""
        return read_only(exports.all_pred_sizes(self._table.core))

    def scores(
        self,
        metrics: str | Iterable[str] | None = None,
        *,
        average_method: AverageMethod = "arithmetic",
    ) -> dict[str, float]:
        """Compute scores from the table. The arguments and the result are those of `evaluate`."""
        return compute_scores(self._sums(average_method), parse_metrics(metrics))

    def _sums(self, average_method: AverageMethod = "arithmetic") -> Sums:
        mean = check_average_method(average_method)
        return Sums(self._table.core, self._threads, mean, self._known)

    def standard_errors(
        self,
        metrics: str | Iterable[str] | None = None,
        *,
        average_method: AverageMethod = "arithmetic",
    ) -> dict[str, float]:
        """Estimate how much each score would vary over new samples of independent points.

        This is the exact delete-one jackknife, with the matching of ACC held fixed. It needs whole
        counts, and warns where an interval around the score would cover too rarely.

        Parameters
        ----------
        metrics, average_method
            As for `evaluate`. ACC, the purities, the pair scores, the B-cubed scores and the
            entropy scores except AMI have a standard error. The others are refused.

        Returns
        -------
        dict
            The standard error of each metric, or NaN with fewer than two points.

        References
        ----------
        Efron and Stein (1981), "The jackknife estimate of variance".

        Examples
        --------
        >>> import clustermetrics as cm
        >>> table = cm.Contingency.from_counts([[400, 100], [100, 400]])
        >>> round(table.standard_errors("acc")["acc"], 4)
        0.0127
        """
        return standard_errors(self._sums(average_method), parse_metrics(metrics))

    def match(self) -> Matching:
        """Find the one-to-one map between classes and clusters that matches most points."""
        return matching_of(self._table, self._sums().get(_core.match))

    def by_class(self) -> DataFrame:
        """Return a DataFrame with a row for each true class, indexed by its label.

        The matching is that of `macro_f1`: of those that reach ACC, the one with the best F1.

        Returns
        -------
        DataFrame
            `n_points` and `n_parts` are the class's size and the clusters that it meets. `match`
            is its cluster, the noise label for a noise singleton, or missing. `overlap` is the
            points that they share, and `precision`, `recall`, `f1` and `iou` follow from that;
            all are 0 without a match. `vi_split` adds up to the score of that name.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> report = cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2]).by_class()
        >>> report["match"].tolist(), report["f1"].round(2).tolist()
        ([1, 2], [0.8, 0.86])
        """
        return self._report(by_class=True)

    def by_cluster(self) -> DataFrame:
        """Return a DataFrame with a row for each predicted cluster, as `by_class` does.

        Its last column is `vi_merge`. Noise singletons share one last row, which pools them
        against the classes that are matched to one.
        """
        return self._report(by_class=False)

    def _report(self, *, by_class: bool) -> DataFrame:
        match = self._sums().matched("f1", counts_first=True)
        frame: DataFrame = report(self._table, match, self._threads, by_class=by_class)
        return frame

    def worst_splits(self, n: int = 10, *, max_parts: int = 5) -> list[diagnostics.Mistake]:
        """List up to `n` classes, those first that lose most pairs of points to splitting.

        Returns
        -------
        list of named tuples
            Each has the class's `label` and `size`, the `pairs` of its points that lie in
            different clusters, the number of those clusters `n_parts`, and in `parts` the largest
            `max_parts` of them as (predicted label, count).

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2]).worst_splits()
        [Mistake(label='A', size=3, pairs=2, n_parts=2, parts=((1, 2), (2, 1)))]
        """
        return diagnostics.worst(self._table, n, max_parts, self._threads, by_class=True)

    def worst_merges(self, n: int = 10, *, max_parts: int = 5) -> list[diagnostics.Mistake]:
        """List up to `n` clusters, those first that join most pairs from different classes.

        The result is as for `worst_splits`, with the sides exchanged.
        """
        return diagnostics.worst(self._table, n, max_parts, self._threads, by_class=False)

    def to_numpy(self) -> Array:
        """Return the counts as a dense array. Above 2**28 cells it refuses: use `to_scipy`."""
        return exports.to_numpy(self._table.core)

    def to_scipy(self) -> Any:
        """Return the counts as a `scipy.sparse.csr_array`."""
        return exports.to_scipy(self._table.core)

    def to_pandas(self) -> DataFrame:
        """Return a DataFrame with a row for each non-zero cell: `true`, `pred` and `count`."""
        frame: DataFrame = exports.to_pandas(self._table)
        return frame

    def __add__(self, other: Contingency) -> Contingency:
        if not isinstance(other, Contingency):
            return NotImplemented
        return wrap(add_tables([self._table, other._table], self._threads), self._threads)

    def __radd__(self, other: int) -> Contingency:
        """Let `sum` start from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        """Tables are equal if their labels, counts, options and coverage are."""
        if not isinstance(other, Contingency):
            return NotImplemented
        ours, theirs = self._table, other._table
        return (
            (ours.rules, ours.input_total) == (theirs.rules, theirs.input_total)
            and all(
                np.array_equal(getattr(ours.core, name), getattr(theirs.core, name))
                for name in ("row_start", "columns", "counts", "singletons")
            )
            and python_labels(ours.true_labels) == python_labels(theirs.true_labels)
            and python_labels(ours.pred_labels) == python_labels(theirs.pred_labels)
        )

    def __hash__(self) -> int:
        return hash((self.shape, self.nnz, self.total))

    def __getstate__(self) -> dict[str, Any]:
        return state_of(self._table)

    def __setstate__(self, state: dict[str, Any]) -> None:
        try:
            self._table, self._threads, self._known = table_from_state(state), 0, {}
        except ValueError as error:
            raise ValueError(f"Cannot unpickle the table: {error}.") from None

    def _preview(self) -> tuple[str, display.Preview]:
        title = (
            f"Contingency: {self.shape[0]:,} x {self.shape[1]:,}, "
            f"{plural(self.nnz, 'non-zero cell')}, total {self.total:,}"
        )
        if self.coverage < 1:
            title += f", coverage {self.coverage:.2%}"
        return title, display.table_corner(self._table)

    def __repr__(self) -> str:
        return display.as_text(*self._preview())

    def _repr_html_(self) -> str:
        return display.as_html(*self._preview())
