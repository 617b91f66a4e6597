"""The public contingency table."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _core
from .._inputs.from_counts import table_from_counts
from .._inputs.tabulate import tabulate
from .._scoring.errors import plural
from .._scoring.options import (
    AverageMethod,
    MissingRule,
    NoiseRule,
    check_average_method,
    check_options,
)
from .._scoring.registry import compute_scores, parse_metrics
from .._scoring.sums import Sums
from .._scoring.table import Table, add_tables, table_shape
from .._scoring.types import Array
from .._scoring.values import python_labels
from .._support.docstrings import documented
from .._support.pickling import PickledByPublicName
from .._support.types import DataFrame, LabelsLike, read_only
from .._table import diagnostics, display, exports
from .._table.reports import report
from .._table.state import state_of, table_from_state
from .matching import Matching, matching_of


@documented
def contingency(
    labels_true: LabelsLike,
    labels_pred: LabelsLike,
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
    {labels_or_images}
    {options}

    Returns
    -------
    Contingency
        The table, which gives every score and report without reading the labels again.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2])
    Contingency: 2 x 2, 3 non-zero cells, total 6
    true \ pred  1  2
              A  2  1
              B  0  3
    """
    options = check_options(ignore, noise, noise_as, missing, n_threads)
    table = tabulate(labels_true, labels_pred, sample_weight, options, images=True)
    return contingency_of(table)


def contingency_of(table: Table) -> Contingency:
    wrapped = object.__new__(Contingency)
    wrapped._table, wrapped._known = table, {}
    return wrapped


class Contingency(PickledByPublicName):
    """An immutable sparse table of counts. Rows are true classes, columns predicted clusters.

    You get one from `contingency`, `Accumulator.table`, `from_counts` or `load`. Rows and columns
    are sorted by label, and none is empty. If each noise point is a cluster of its own, these
    singletons are the last columns, and each has the noise label.

    You can add tables with ``+`` or `sum`, which adds the counts of equal labels, and you can
    pickle them. Methods use the `n_threads` that the table was built with. A table remembers its
    sums and matchings, so asking again costs little.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> table = cm.contingency(["a", "a"], [1, 2]) + cm.contingency(["a", "b"], [1, 2])
    >>> table.to_numpy().tolist()
    [[2, 1], [0, 1]]
    >>> table.scores(["acc", "purity"])
    {'acc': 0.75, 'purity': 0.75}
    """

    __slots__ = ("__weakref__", "_known", "_table")
    _table: Table
    _known: dict[object, Any]  # the sums and matchings so far

    def __init__(self) -> None:
        raise TypeError("Make a table with contingency(...) or Contingency.from_counts(...).")

    @classmethod
    def from_counts(cls, counts: Any) -> Contingency:
        """Make a table from a matrix of counts.

        Parameters
        ----------
        counts : array-like, sparse matrix or DataFrame
            A row for each class and a column for each cluster. The counts can be whole or
            fractional, but not negative.

        Returns
        -------
        Contingency
            The table, without any empty row or column. Its labels are the positions in the matrix,
            or the index and the columns of a pandas DataFrame.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.Contingency.from_counts([[1.75, 0.75], [0.25, 2.25]]).scores("acc")
        {'acc': 0.8}
        """
        table = table_from_counts(counts, "counts")
        if not table.core.total and all(np.shape(counts)):
            raise ValueError("counts is all zeros, so no points are left to score.")
        return contingency_of(table)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Contingency:
        """Read a table from a file that `save` wrote.

        Parameters
        ----------
        path : str or path
            The file to read.

        Returns
        -------
        Contingency
            A table equal to the one that was saved.

        Raises
        ------
        ValueError
            If the file is damaged, is of another kind, or has a newer format than this version
            reads.

        Examples
        --------
        >>> import clustermetrics as cm, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cm.contingency(["a", "a"], [1, 2]).save(f"{folder}/table.cmt")
        ...     cm.Contingency.load(f"{folder}/table.cmt").scores("acc")
        {'acc': 0.5}
        """
        from . import storage

        return contingency_of(storage.load(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table, its labels and its options to a file that `load` reads.

        Parameters
        ----------
        path : str or path
            The file to write. No suffix is added. An existing file is replaced only once the new
            one is complete.

        Examples
        --------
        >>> import clustermetrics as cm, tempfile
        >>> table = cm.contingency(["a", "a"], [1, 2])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     table.save(f"{folder}/table.cmt")
        ...     cm.Contingency.load(f"{folder}/table.cmt") == table
        True
        """
        from . import storage

        storage.save(self._table, path)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of classes and the number of clusters."""
        return table_shape(self._table.core)

    @property
    def nnz(self) -> int:
        """The number of non-zero cells."""
        return self._table.core.n_cells + int(self._table.core.singleton_total)

    @property
    def total(self) -> int | float:
        """The number of points scored, or their weight. Fractional weights make it a float."""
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
        """The points in each cluster, or their weight, in the order of `pred_labels`."""
        return read_only(exports.all_pred_sizes(self._table.core))

    @documented
    def scores(
        self,
        metrics: str | Iterable[str] | None = None,
        *,
        average_method: AverageMethod = "arithmetic",
    ) -> dict[str, float]:
        """Compute scores from the table.

        Parameters
        ----------
        {metrics}
        {average_method}

        Returns
        -------
        dict of str to float
            The scores in the order asked, as `evaluate` gives them for the same labels.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(list("AABB"), [1, 2, 3, 3]).scores(["acc", "purity"])
        {'acc': 0.75, 'purity': 1.0}
        """
        return compute_scores(self._sums(average_method), parse_metrics(metrics))

    def _sums(self, average_method: AverageMethod = "arithmetic") -> Sums:
        mean = check_average_method(average_method)
        return Sums(self._table.core, self._table.options.threads, mean, self._known)

    @documented
    def standard_errors(
        self,
        metrics: str | Iterable[str] | None = None,
        *,
        average_method: AverageMethod = "arithmetic",
    ) -> dict[str, float]:
        """Estimate how much each score would vary over new samples of independent points.

        This is the exact delete-one jackknife, with the matching of ACC held fixed. It needs whole
        counts. For intervals, which must allow for bias too, use `experiments.compare`.

        Parameters
        ----------
        {metrics}
            ACC, both purities, and the pair, B-cubed and entropy scores except AMI have a standard
            error. The others are refused.
        {average_method}

        Returns
        -------
        dict of str to float
            The standard error of each score, or NaN if there are fewer than two points.

        References
        ----------
        - Efron and Stein (1981). The jackknife estimate of variance. Annals of Statistics 9.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> table = cm.Contingency.from_counts([[400, 100], [100, 400]])
        >>> round(table.standard_errors("acc")["acc"], 4)
        0.0127
        """
        from .jackknife import standard_errors

        return standard_errors(self._sums(average_method), parse_metrics(metrics))

    def match(self) -> Matching:
        """Match clusters to classes, one to one, so that most points get the right class.

        Returns
        -------
        Matching
            The matching behind ACC. It can rename predicted labels to true ones.

        References
        ----------
        - Jonker and Volgenant (1987). A shortest augmenting path algorithm for dense and sparse
          linear assignment problems. Computing 38.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2]).match().to_dict()
        {1: 'A', 2: 'B'}
        """
        return matching_of(self._table, self._sums().get(_core.match))

    def by_class(self) -> DataFrame:
        """Report how well each true class was found.

        Classes are matched to clusters as for `macro_f1`: of the matchings that reach ACC, this is
        the one with the best mean F1. The report needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each class, indexed by its label.

            - `n_points` is the size of the class.
            - `n_parts` is the number of clusters that hold its points.
            - `match` is the label of its cluster, and is missing if it has none.
            - `overlap` is the number of points that it shares with that cluster.
            - `precision`, `recall`, `f1` and `iou` rate that overlap, and are 0 without a match.
            - `vi_split` is its part of the score of that name.

            A class that is matched to a noise singleton has the noise label as its `match`.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> report = cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2]).by_class()
        >>> report["match"].tolist(), report["f1"].round(2).tolist()
        ([1, 2], [0.8, 0.86])
        """
        return self._report(by_class=True)

    def by_cluster(self) -> DataFrame:
        """Report how well each predicted cluster fits its class.

        The matching is that of `by_class`. The report needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each cluster, indexed by its label. The columns are those of `by_class` with
            the sides exchanged, so the last is `vi_merge`. All noise singletons share one last row,
            which compares them, pooled, with the classes that are matched to one of them.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> report = cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2]).by_cluster()
        >>> report["match"].tolist(), report["precision"].tolist()
        (['A', 'B'], [1.0, 0.75])
        """
        return self._report(by_class=False)

    def _report(self, *, by_class: bool) -> DataFrame:
        match = self._sums().matched("f1", counts_first=True)
        frame: DataFrame = report(self._table, match, by_class=by_class)
        return frame

    def worst_splits(self, n: int = 10, *, max_parts: int = 5) -> list[diagnostics.Mistake]:
        """List the classes that are split worst.

        Parameters
        ----------
        n : int, default 10
            The most classes to list. A class that is not split is never listed.
        max_parts : int, default 5
            The most clusters to name for each class.

        Returns
        -------
        list of Mistake
            The class with the most pairs of points in different clusters comes first.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2]).worst_splits()
        [Mistake(label='A', size=3, pairs=2, n_parts=2, parts=((1, 2), (2, 1)))]
        """
        return diagnostics.worst(self._table, n, max_parts, by_class=True)

    def worst_merges(self, n: int = 10, *, max_parts: int = 5) -> list[diagnostics.Mistake]:
        """List the clusters that mix classes worst.

        Parameters
        ----------
        n : int, default 10
            The most clusters to list. A cluster that holds only one class is never listed.
        max_parts : int, default 5
            The most classes to name for each cluster.

        Returns
        -------
        list of Mistake
            The cluster with the most pairs of points from different classes comes first.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(list("AAABBB"), [1, 1, 2, 2, 2, 2]).worst_merges()
        [Mistake(label=2, size=4, pairs=3, n_parts=2, parts=(('B', 3), ('A', 1)))]
        """
        return diagnostics.worst(self._table, n, max_parts, by_class=False)

    def to_numpy(self) -> Array:
        """Return the counts as a dense array.

        Returns
        -------
        ndarray
            Rows follow `true_labels`, and columns follow `pred_labels`.

        Raises
        ------
        ValueError
            If the array would have more than ``2**28`` cells. Use `to_scipy` for such a table.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(list("AAB"), [1, 2, 2]).to_numpy().tolist()
        [[1, 1], [0, 1]]
        """
        return exports.to_numpy(self._table.core)

    def to_scipy(self) -> Any:
        """Return the counts as a SciPy sparse array.

        Returns
        -------
        scipy.sparse.csr_array
            Rows follow `true_labels`, and columns follow `pred_labels`.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(list("AAB"), [1, 2, 2]).to_scipy().nnz
        3
        """
        return exports.to_scipy(self._table.core)

    def to_pandas(self) -> DataFrame:
        """Return the non-zero cells as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            A row for each non-zero cell, with the columns `true`, `pred` and `count`.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.contingency(list("AAB"), [1, 1, 2]).to_pandas()
          true  pred  count
        0    A     1      2
        1    B     2      1
        """
        frame: DataFrame = exports.to_pandas(self._table)
        return frame

    def __add__(self, other: Contingency) -> Contingency:
        if not isinstance(other, Contingency):
            return NotImplemented
        return contingency_of(add_tables([self._table, other._table]))

    def __radd__(self, other: int) -> Contingency:
        """Let `sum` start from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        """Tables are equal if their labels, counts, options and coverage are."""
        if not isinstance(other, Contingency):
            return NotImplemented
        ours, theirs = self._table, other._table
        return (
            (ours.options.rules, ours.input_total) == (theirs.options.rules, theirs.input_total)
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
            self._table, self._known = table_from_state(state), {}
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
