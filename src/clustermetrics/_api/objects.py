"""Objects in images and volumes, matched by their intersection over union."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._base.errors import InvalidParameterError, warn
from .._base.extras import import_extra
from .._base.options import MissingRule, option_label, parse_options
from .._base.pickling import PickledByPublicName
from .._base.types import Array, DataFrame, Labels, read_only
from .._base.wording import option, plural
from .._labels.checks import mistyped
from .._labels.distinct import is_among, python_labels
from .._table import display
from .._tabulate.router import tabulate
from .docstrings import documented

FIGURES = ("tp", "fp", "fn", "precision", "recall", "f1", "ap", "sq", "pq")


@documented
def match_objects(
    labels_true: Labels,
    labels_pred: Labels,
    thresholds: Any = 0.5,
    background: Any = 0,
    *,
    strict: bool = False,
    ignore: Any = None,
    missing: MissingRule = "raise",
    n_threads: int | None = None,
) -> ObjectMatches:
    """Match predicted objects to true ones by their overlap, one to one.

    Two objects can match if their intersection over union (IoU) reaches the threshold. As many
    pairs as possible are matched. Of equally large matchings, the one with the largest sum of IoU
    wins.

    Parameters
    ----------
    labels_true, labels_pred : array-like or Partition
        Images or volumes of equal shape, in which each object has a label of its own.
    thresholds : float or list of float, default 0.5
        The IoU that a match needs, from 0 to 1. Each threshold is rounded to nine decimals and then
        compared exactly.
    background : label or None, default 0
        The label that is no object, on either side. A point that is background on one side still
        counts in the size of its object on the other. With None, every label is an object.
    strict : bool, default False
        Whether the IoU must be above the threshold, as panoptic quality defines it.
    {ignore}
        They are taken out of the objects on both sides.
    {missing}
        Objects have no noise, so this function refuses "noise".
    {n_threads}

    Returns
    -------
    ObjectMatches
        The counts, the scores and the matched pairs at each threshold.

    References
    ----------
    - Kirillov et al. (2019). Panoptic segmentation. CVPR.
    - Schmidt, Weigert, Broaddus and Myers (2018). Cell detection with star-convex polygons. MICCAI.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> found = cm.match_objects([[1, 1, 1], [0, 2, 2]], [[5, 5, 0], [0, 0, 6]], [0.5, 0.6])
    >>> found.tp.tolist(), found.f1.tolist()
    ([2, 1], [1.0, 0.5])
    """
    levels = _parse_thresholds(thresholds)
    background = None if background is None else option_label("background", background)
    if missing == "noise":
        raise InvalidParameterError('Objects have no noise, so missing must be "raise" or "drop".')
    options = parse_options(ignore, None, "singletons", missing, n_threads)
    table = tabulate(labels_true, labels_pred, None, options, images=True)
    row = _background_place(table.true_labels, background, "labels_true")
    column = _background_place(table.pred_labels, background, "labels_pred")
    found = _core.match_objects(table.core, options.threads, row, column, levels, bool(strict))
    result = object.__new__(ObjectMatches)
    result._levels, result._strict = levels, bool(strict)
    result._n_true, result._n_pred = (
        table.core.n_rows - (row >= 0),
        table.core.n_columns - (column >= 0),
    )
    result._tp, result._iou_sums = found.counts, found.iou_sums
    true, pred = table.true_labels[found.rows], table.pred_labels[found.columns]
    result._images = [(true, pred, found.iou, found.is_matched.reshape(len(levels), len(true)))]
    return result


def _parse_thresholds(thresholds: Any) -> list[int]:
    values = np.atleast_1d(thresholds)
    # The shortest digits of a float32 are what its user typed.
    are_numbers = values.ndim == 1 and values.size and values.dtype.kind in "iuf"
    scaled = [float(str(x)) * _core.THRESHOLD_UNIT for x in values] if are_numbers else [-1.0]
    if not all(-0.5 < x < _core.THRESHOLD_UNIT + 0.5 for x in scaled):
        raise InvalidParameterError(
            f"{option('thresholds')} must be one number from 0 to 1, or a list of them, "
            f"not {thresholds!r}."
        )
    return list(map(round, scaled))


def _background_place(labels: Array, background: Any, name: str) -> int:
    if background is None:
        return -1
    if len(places := np.flatnonzero(is_among(labels, [background]))):
        return int(places[0])
    for twin in mistyped(labels, [background]).values():
        warn(
            f"{option('background', background)} matches no label, but {name} has "
            f"{twin!r}. Pass that if it was meant."
        )
    return -1


class ObjectMatches(PickledByPublicName):
    """What `match_objects` found. Each property is an array with a value for each threshold.

    To pool several images, add their results with ``+`` or `sum`. Equal labels in two images stay
    two objects. With no match every ratio is 0, unless neither side has an object: then each is 1.

    Examples
    --------
    >>> import clustermetrics as cm
    >>> pooled = cm.match_objects([1, 1, 0], [7, 7, 0]) + cm.match_objects([1, 0, 2], [0, 0, 7])
    >>> pooled.tp.tolist(), pooled.fn.tolist(), pooled.pairs()
    ([2], [1], [(0, 1, 7, 1.0), (1, 2, 7, 1.0)])
    """

    __slots__ = ("_images", "_iou_sums", "_levels", "_n_pred", "_n_true", "_strict", "_tp")
    _levels: list[int]
    _strict: bool
    _n_true: int
    _n_pred: int
    _tp: Array
    _iou_sums: Array
    # The true label, predicted label and IoU of some pairs, and a mask of them for each threshold.
    _images: list[tuple[Array, Array, Array, Array]]

    def __init__(self) -> None:
        raise TypeError("An ObjectMatches is made by match_objects(...).")

    @property
    def thresholds(self) -> Array:
        """The thresholds of IoU, in the order given."""
        return np.asarray(np.divide(self._levels, _core.THRESHOLD_UNIT))

    @property
    def tp(self) -> Array:
        """The number of matched pairs, or true positives."""
        return read_only(self._tp)

    @property
    def fp(self) -> Array:
        """The number of predicted objects that have no match, or false positives."""
        return self._n_pred - self._tp

    @property
    def fn(self) -> Array:
        """The number of true objects that have no match, or false negatives."""
        return self._n_true - self._tp

    @property
    def precision(self) -> Array:
        """The share of predicted objects that have a match, `tp / (tp + fp)`."""
        return self._ratio(self._tp, self._n_pred)

    @property
    def recall(self) -> Array:
        """The share of true objects that have a match, `tp / (tp + fn)`."""
        return self._ratio(self._tp, self._n_true)

    @property
    def f1(self) -> Array:
        """The harmonic mean of precision and recall."""
        return self._ratio(2 * self._tp, self._n_true + self._n_pred)

    @property
    def ap(self) -> Array:
        """The ratio `tp / (tp + fp + fn)`, which cell segmentation calls average precision."""
        return self._ratio(self._tp, self._n_true + self._n_pred - self._tp)

    @property
    def sq(self) -> Array:
        """The segmentation quality, which is the mean IoU of the matched pairs."""
        return self._ratio(self._iou_sums, self._tp)

    @property
    def pq(self) -> Array:
        """The panoptic quality, which is `sq` times `f1`."""
        return self._ratio(2 * self._iou_sums, self._n_true + self._n_pred)

    def _ratio(self, part: Array, whole: Any) -> Array:
        has_objects = self._n_true or self._n_pred
        return part / np.maximum(whole, 1) if has_objects else np.ones(len(self._levels))

    def pairs(self, threshold: float | None = None) -> list[tuple[int, Any, Any, float]]:
        """List the pairs that are matched at one threshold.

        Parameters
        ----------
        threshold : float, optional
            One of `thresholds`. You can leave it out if there is just one.

        Returns
        -------
        list of tuple
            Each tuple is (image, true label, predicted label, IoU). Images are numbered from 0, in
            the order in which they were added.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.match_objects([1, 1, 0, 2], [7, 0, 0, 8], [0.5, 0.75]).pairs(0.75)
        [(0, 2, 8, 1.0)]
        """
        levels = self._levels if threshold is None else _parse_thresholds(threshold)
        if len(levels) != 1 or levels[0] not in self._levels:
            raise InvalidParameterError(
                f"threshold must be one of {self.thresholds.tolist()}, not {threshold!r}."
            )
        place = self._levels.index(levels[0])
        pairs: list[Any] = []
        for image, (*columns, masks) in enumerate(self._images):
            rows = zip(*(python_labels(column[masks[place]]) for column in columns), strict=True)
            pairs += [(image, *row) for row in rows]
        return pairs

    def to_pandas(self) -> DataFrame:
        """Return the counts and the scores as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            A row for each threshold, indexed by it. The columns are `tp`, `fp`, `fn`, `precision`,
            `recall`, `f1`, `ap`, `sq` and `pq`.

        Examples
        --------
        >>> import clustermetrics as cm
        >>> cm.match_objects([1, 1, 0, 2], [7, 0, 0, 8], [0.5, 0.75]).to_pandas()["f1"].to_dict()
        {0.5: 1.0, 0.75: 0.5}
        """
        pandas = import_extra("pandas", "pandas")
        index = pandas.Index(self.thresholds, name="threshold")
        frame: DataFrame = pandas.DataFrame({name: getattr(self, name) for name in FIGURES}, index)
        return frame

    def __add__(self, other: ObjectMatches) -> ObjectMatches:
        if not isinstance(other, ObjectMatches):
            return NotImplemented
        if (self._levels, self._strict) != (other._levels, other._strict):
            raise ValueError(
                "Results add only if they have the same thresholds and the same `strict`."
            )
        result = object.__new__(ObjectMatches)
        result._levels, result._strict = self._levels, self._strict
        for name in ("_n_true", "_n_pred", "_tp", "_iou_sums", "_images"):
            setattr(result, name, getattr(self, name) + getattr(other, name))
        return result

    def __radd__(self, other: int) -> ObjectMatches:
        """Let `sum` start from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __repr__(self) -> str:
        title = f"ObjectMatches: {self._n_true:,} true and {self._n_pred:,} predicted objects"
        title += f" in {plural(len(self._images), 'image')}"
        columns = [np.round(getattr(self, name), 4).tolist() for name in ("thresholds", *FIGURES)]
        rows = [list(map(str, row)) for row in zip(*columns, strict=True)]
        return display.as_text(title, [["threshold", *FIGURES], *rows])
