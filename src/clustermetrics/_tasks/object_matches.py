"""What `match_objects` found: counts, scores and pairs at each threshold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._scoring.errors import InvalidParameterError, plural
from .._scoring.types import Array
from .._scoring.values import python_labels
from .._support.libraries import import_extra
from .._support.migrations import migrate_object_matches
from .._support.pickling import PickledByPublicName
from .._support.types import DataFrame, read_only
from .._table import display

FIGURES = ("tp", "fp", "fn", "precision", "recall", "f1", "ap", "sq", "pq")
_SUMMED = ("_n_true", "_n_pred", "_n_excused", "_tp", "_iou_sums")
# How far a float32 from np.arange may drift. One that was typed with six decimals lies further off.
_FLOAT32_DRIFT = 9.5e-7
# The true label, predicted label and IoU of some pairs, and a mask of them for each threshold.
_Image: TypeAlias = tuple[Array, Array, Array, Array]
# A sum refers to the images of its two terms, so that adding copies nothing.
_Images: TypeAlias = "list[_Image] | tuple[_Images, _Images]"


def parse_thresholds(thresholds: Any) -> list[int]:
    values = np.atleast_1d(thresholds)
    are_numbers = values.ndim == 1 and values.size and values.dtype.kind in "iuf"
    scaled = [_as_meant(x) * _core.THRESHOLD_UNIT for x in values] if are_numbers else [-1.0]
    if not all(-0.5 < x < _core.THRESHOLD_UNIT + 0.5 for x in scaled):
        raise InvalidParameterError(
            f"thresholds must be one number from 0 to 1, or a list of them, not {thresholds!r}."
        )
    return list(map(round, scaled))


def _as_meant(threshold: np.generic) -> float:
    """The shortest digits of a float32 are what its user typed, unless it drifted in a range."""
    typed = float(str(threshold))
    has_drifted = (
        isinstance(threshold, np.float32) and abs(typed - round(typed, 3)) < _FLOAT32_DRIFT
    )
    return round(typed, 3) if has_drifted else typed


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
        levels = self._levels if threshold is None else parse_thresholds(threshold)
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
        for name, value in migrate_object_matches(state[1]).items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        title = f"ObjectMatches: {self._n_true:,} true and {self._n_pred:,} predicted objects"
        title += f" in {plural(len(list(self._each_image())), 'image')}"
        columns = [np.round(getattr(self, name), 4).tolist() for name in ("thresholds", *FIGURES)]
        rows = [list(map(str, row)) for row in zip(*columns, strict=True)]
        return display.as_text(title, [["threshold", *FIGURES], *rows])
