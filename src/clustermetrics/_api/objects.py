"""Objects in images and volumes, matched by their intersection over union."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base.errors import InvalidParameterError, warn
from .._base.extras import import_extra
from .._base.options import MissingRule, Options, option_label, parse_options
from .._base.pickling import PickledByPublicName
from .._base.types import Array, DataFrame, Labels, read_only
from .._base.wording import option, plural
from .._labels.arrays import encode_array
from .._labels.checks import mistyped
from .._labels.columns import Column, EncodedColumn, RawColumn, column_of
from .._labels.distinct import is_among, python_labels
from .._labels.libraries import is_stream
from .._labels.masks import check_listed_images, warn_of_masks
from .._labels.origins import FromFile
from .._table import display
from .._table.labelled import LabelledTable
from .._tabulate.router import tabulate
from .._tabulate.rules import require_points, resolve
from .docstrings import documented

FIGURES = ("tp", "fp", "fn", "precision", "recall", "f1", "ap", "sq", "pq")
_SUMMED = ("_n_true", "_n_pred", "_n_excused", "_tp", "_iou_sums")
# A grey level times this is the label of the same grey in an image with colours.
_GREY = 0x010101
# How far a float32 from np.arange may drift. One that was typed with six decimals lies further off.
_FLOAT32_DRIFT = 9.5e-7

# The true label, predicted label and IoU of some pairs, and a mask of them for each threshold.
_Image: TypeAlias = tuple[Array, Array, Array, Array]
# A sum refers to the images of its two terms, so that adding copies nothing.
_Images: TypeAlias = "list[_Image] | tuple[_Images, _Images]"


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
        Images or volumes of equal shape, in which each object has a label of its own. A binary
        mask, a list of images or a plane for each object gets a warning.
    thresholds : float or list of float, default 0.5
        The IoU that a match needs, from 0 to 1. Each threshold is rounded to nine decimals and then
        compared exactly.
    background : label or None, default 0
        The label that is no object, on either side. A point that is background on one side still
        counts in the size of its object on the other. With None, every label is an object.
    strict : bool, default False
        Whether the IoU must be above the threshold, as panoptic quality defines it. A predicted
        object that has no match and is more than half ignored is then no false positive.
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
    named = [] if background is None else [background]
    sides = {"labels_true": labels_true, "labels_pred": labels_pred}
    truth, prediction = images_of(sides, [*named, *options.rules.ignore], options.threads)
    if strict and options.rules.ignore:
        table, is_void = _table_and_void(truth, prediction, options)
    else:
        table, is_void = tabulate(truth, prediction, None, options, images=True), None
    row = _background_place(table.true_labels, background, truth.name)
    column = _background_place(table.pred_labels, background, prediction.name)
    n_true, n_pred = table.core.n_rows - (row >= 0), table.core.n_columns - (column >= 0)
    warn_of_masks(truth, _without(table.true_labels, row), n_pred, named)
    warn_of_masks(prediction, _without(table.pred_labels, column), n_true, named)
    found = _core.match_objects(table.core, options.threads, row, column, levels, bool(strict))
    is_matched = found.is_matched.reshape(len(levels), len(found.rows))

    result = object.__new__(ObjectMatches)
    result._levels, result._strict = levels, bool(strict)
    result._n_true, result._n_pred = n_true, n_pred
    result._tp, result._iou_sums = found.counts, found.iou_sums
    result._n_excused = np.zeros_like(found.counts)
    if is_void is not None:
        n_matched = np.count_nonzero(is_matched[:, is_void[found.columns]], axis=1)
        result._n_excused += np.count_nonzero(_without(is_void, column)) - n_matched
    true, pred = table.true_labels[found.rows], table.pred_labels[found.columns]
    result._images = [(true, pred, found.iou, is_matched)]
    return result


def images_of(sides: Mapping[str, Labels], named: Collection[Any], threads: int) -> list[Column]:
    """A column for each argument, by its name. `named` are the labels that the options name."""
    names_a_colour = any(isinstance(x, int) and x > 255 and not x % _GREY for x in named)
    columns: list[Column] = []
    for name, given in sides.items():
        labels = list(given) if is_stream(given) else given
        check_listed_images(labels, name)
        is_array = isinstance(labels, np.ndarray)  # which the other side may have cut into parts
        column = RawColumn(name, labels) if is_array else column_of(labels, name, threads)
        # A mask in colour that is all white, for want of objects, was read as grey.
        is_grey = isinstance(column.origin, FromFile) and column.origin.is_grey_rgb
        if names_a_colour and is_grey and isinstance(column, EncodedColumn):
            colours = column.labels.keys.astype(np.uint32) * _GREY
            column = column._replace(labels=encode_array(colours, name), origin=None)
        columns.append(column)
    return columns


def _table_and_void(true: Column, pred: Column, options: Options) -> tuple[LabelledTable, Array]:
    """The table without the ignored points, and which of its columns had more than half there."""
    with_all = options._replace(rules=options.rules._replace(ignore=frozenset()))
    table = tabulate(true, pred, None, with_all, images=True)
    classes = EncodedColumn(true.name, encode_array(table.true_labels, true.name))
    kept, rows, _ = resolve(classes, "truth", options)
    columns = np.arange(table.core.n_columns, dtype=np.int32)
    core = _core.regroup([(table.core, rows, columns)], options.threads)
    n_ignored = table.core.column_sums[core.column_labels] - core.column_sums
    labels = kept[core.row_labels], table.pred_labels[core.column_labels]
    table = LabelledTable(core, *labels, options.rules, table.input_total, table.had_points)
    require_points(table)
    return table, n_ignored > core.column_sums


def _without(values: Array, place: int) -> Array:
    return values if place < 0 else np.delete(values, place)


def _parse_thresholds(thresholds: Any) -> list[int]:
    values = np.atleast_1d(thresholds)
    are_numbers = values.ndim == 1 and values.size and values.dtype.kind in "iuf"
    scaled = [_as_meant(x) * _core.THRESHOLD_UNIT for x in values] if are_numbers else [-1.0]
    if not all(-0.5 < x < _core.THRESHOLD_UNIT + 0.5 for x in scaled):
        raise InvalidParameterError(
            f"{option('thresholds')} must be one number from 0 to 1, or a list of them, "
            f"not {thresholds!r}."
        )
    return list(map(round, scaled))


def _as_meant(threshold: np.generic) -> float:
    """The shortest digits of a float32 are what its user typed, unless it drifted in a range."""
    typed = float(str(threshold))
    has_drifted = (
        isinstance(threshold, np.float32) and abs(typed - round(typed, 3)) < _FLOAT32_DRIFT
    )
    return round(typed, 3) if has_drifted else typed


def _background_place(labels: Array, background: Any, name: str) -> int:
    if background is None:
        return -1
    if len(places := np.flatnonzero(is_among(labels, [background]))):
        return int(places[0])
    twins = list(mistyped(labels, [background]).values())
    if type(background) is int and 0 < background <= 255:  # the same grey in an image with colours
        twins += labels[is_among(labels, [background * _GREY])].tolist()
    elif type(background) is int and labels.dtype == np.uint8 and not background % _GREY:
        twins += labels[is_among(labels, [background // _GREY])].tolist()
    for twin in twins:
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

    __slots__ = ("_images", "_levels", "_strict", *_SUMMED)
    _levels: list[int]
    _strict: bool
    _n_true: int
    _n_pred: int
    _n_excused: Array  # predicted objects that have no match, but lie mostly in the void
    _tp: Array
    _iou_sums: Array
    _images: _Images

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
        return np.asarray(self._n_pred - self._n_excused - self._tp)

    @property
    def fn(self) -> Array:
        """The number of true objects that have no match, or false negatives."""
        return self._n_true - self._tp

    @property
    def precision(self) -> Array:
        """The share of predicted objects that have a match, `tp / (tp + fp)`."""
        return self._ratio(self._tp, self._tp + self.fp)

    @property
    def recall(self) -> Array:
        """The share of true objects that have a match, `tp / (tp + fn)`."""
        return self._ratio(self._tp, self._n_true)

    @property
    def f1(self) -> Array:
        """The harmonic mean of precision and recall."""
        return self._ratio(2 * self._tp, self._n_objects)

    @property
    def ap(self) -> Array:
        """The ratio `tp / (tp + fp + fn)`, which cell segmentation calls average precision."""
        return self._ratio(self._tp, self._n_objects - self._tp)

    @property
    def sq(self) -> Array:
        """The segmentation quality, which is the mean IoU of the matched pairs."""
        return self._ratio(self._iou_sums, self._tp)

    @property
    def pq(self) -> Array:
        """The panoptic quality, which is `sq` times `f1`."""
        return self._ratio(2 * self._iou_sums, self._n_objects)

    @property
    def _n_objects(self) -> Array:
        return self._n_true + self._n_pred - self._n_excused

    def _ratio(self, part: Array, whole: Any) -> Array:
        return np.where(self._n_objects > 0, part / np.maximum(whole, 1), 1.0)

    def _each_image(self) -> Iterator[_Image]:
        """Without recursion, since a long sum nests as deeply as it has terms."""
        waiting = [self._images]
        while waiting:
            images = waiting.pop()
            if isinstance(images, list):
                yield from images
            else:
                waiting += reversed(images)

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
        for image, (*columns, masks) in enumerate(self._each_image()):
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
        result._images = self._images, other._images
        for name in _SUMMED:
            setattr(result, name, getattr(self, name) + getattr(other, name))
        return result

    def __radd__(self, other: int) -> ObjectMatches:
        """Let `sum` start from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        state = {name: getattr(self, name) for name in self.__slots__}
        return None, state | {"_images": list(self._each_image())}

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        self._n_excused = np.zeros_like(state[1]["_tp"])  # which release 1.1.0 did not store
        for name, value in state[1].items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        title = f"ObjectMatches: {self._n_true:,} true and {self._n_pred:,} predicted objects"
        title += f" in {plural(len(list(self._each_image())), 'image')}"
        columns = [np.round(getattr(self, name), 4).tolist() for name in ("thresholds", *FIGURES)]
        rows = [list(map(str, row)) for row in zip(*columns, strict=True)]
        return display.as_text(title, [["threshold", *FIGURES], *rows])
