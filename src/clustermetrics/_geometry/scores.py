"""The three scores without a truth: their last formulas, their limit cases, and the estimate."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import math
import numbers
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._scoring.errors import InvalidParameterError, check_choice
from .._scoring.registry import INTERNAL_METRICS, parse_metrics
from .._scoring.types import Array
from .._support.libraries import import_extra
from . import other_distances
from .clusters import DenseClusters, Means, Report, SparseClusters, clusters_of
from .matrix import Matrix

_FROM_CENTROIDS = ("sqeuclidean", "cosine")
_SYNONYMS = {
    "l2": "euclidean",
    "nan_euclidean": "euclidean",  # since NaN is refused
    "l1": "cityblock",
    "manhattan": "cityblock",
    "matching": "hamming",
}
DISTANCES = ("euclidean", *_FROM_CENTROIDS, "precomputed", *other_distances.NAMES, *_SYNONYMS)
# Unit rows closer than this, in squares, point the same way but for rounding.
_PARALLEL = 1e-28
_NORMAL_QUANTILE = 1.959963984540054
# A sample of 3 / p misses a share p of the points one time in twenty.
_POINTS_PER_TOLERANCE, _SMALLEST_SAMPLE = 3, 200
_SECONDS_BEFORE_BAR = 2


class Request(NamedTuple):
    """How to compute the silhouette."""

    distance: Any = "euclidean"
    keywords: dict[str, Any] | None = None  # for SciPy, or for a callable
    tolerance: float | None = None
    seed: Any = 0
    progress: bool = True

    def metrics(self, asked: Any, *, truth: bool = False) -> Sequence[str]:
        names = parse_metrics(asked, truth=truth, points=True)
        ratios = [name for name in names if name in INTERNAL_METRICS and name != "silhouette"]
        if self.distance != "precomputed" or not ratios:
            return names
        if asked is None:
            return [name for name in names if name not in ratios]
        raise InvalidParameterError(
            f"{' and '.join(ratios)} cannot come from precomputed distances. Pass the "
            'coordinates, or ask for "silhouette" alone.'
        )

    @property
    def needs_pairs(self) -> bool:
        """Whether the silhouette has to measure pairs of points."""
        return self.distance not in (*_FROM_CENTROIDS, "precomputed")

    def subset(self, matrix: Matrix, rows: Array) -> Matrix:
        """The points at these rows, which ascend."""
        if self.distance in ("euclidean", "sqeuclidean", *other_distances.OF_DIFFERENCES):
            matrix = matrix.shifted
        return matrix.subset(rows, is_square=self.distance == "precomputed")

    def columns(self, names: Sequence[str]) -> list[str]:
        """The keys of the scores of these names."""
        ends = ("", "_low", "_high") if self.tolerance else ("",)
        return [name + end for name in names for end in (ends if name == "silhouette" else ("",))]


def parse_request(
    name: str,
    distance: Any,
    keywords: dict[str, Any] | None = None,
    tolerance: Any = None,
    seed: Any = 0,
    progress: bool = True,
) -> Request:
    """`name` is what the caller calls the distance."""
    # These steer scikit-learn's own loop.
    keywords = {k: x for k, x in (keywords or {}).items() if k not in ("n_jobs", "working_memory")}
    if not callable(distance):
        distance = _SYNONYMS.get(check_choice(name, distance, DISTANCES), distance)
        if distance == "euclidean" and keywords.pop("squared", False):
            distance = "sqeuclidean"
        if distance == "minkowski" and keywords in ({}, {"p": 2}):
            distance, keywords = "euclidean", {}
        if keywords and (distance not in other_distances.NAMES or distance == "haversine"):
            raise InvalidParameterError(
                f"Got an unexpected keyword argument {next(iter(keywords))!r}: the distance "
                f"{distance!r} takes none."
            )
    is_number = isinstance(tolerance, numbers.Real) and not isinstance(tolerance, bool)
    if tolerance is not None and not (is_number and 0 < tolerance < 1):
        raise InvalidParameterError(
            f"tolerance must lie between 0 and 1, such as 0.001, not {tolerance!r}."
        )
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InvalidParameterError(f"seed must be an integer from 0, not {seed!r}.")
    return Request(distance, keywords, tolerance and float(tolerance), seed, progress)


def has_scores(count: int, size: int) -> bool:
    return 1 < count < size


class Scorer:
    """One labeling of X. Its codes are 0 to count - 1, or -1 for a point that is left out."""

    def __init__(self, matrix: Matrix, codes: Array, count: int, request: Request) -> None:
        self._size = int(np.count_nonzero(codes >= 0))
        if not has_scores(count, self._size):
            raise ValueError(
                f"Number of labels is {count}. Valid values are 2 to n_samples - 1 (inclusive): "
                f"the number of clusters must be from 2 to N - 1, and N is {self._size:,}."
            )
        self._matrix, self._codes, self._count, self._request = matrix, codes, count, request

    def scores(self, names: Sequence[str]) -> dict[str, float]:
        if "silhouette" in names and self._request.tolerance is None:
            self._load_for_pairs()
        found: dict[str, float] = {}
        for name in names:
            found |= self._silhouette() if name == "silhouette" else {name: getattr(self, name)()}
        return found

    @functools.cached_property
    def _clusters(self) -> DenseClusters | SparseClusters:
        return clusters_of(self._matrix, self._codes, self._count)

    @functools.cached_property
    def _sizes(self) -> Array:
        return np.bincount(self._codes + 1, minlength=self._count + 1)[1:]

    def calinski_harabasz(self) -> float:
        within = math.fsum((self._clusters.variances * self._sizes).tolist())
        if not within:  # scikit-learn's value for clusters with no spread
            return 1.0
        between = self._clusters.squares_between()
        return between / within * ((self._size - self._count) / (self._count - 1))

    def davies_bouldin(self) -> float:
        return float(self._clusters.worst_ratios().mean())

    def silhouettes(self) -> Array:
        """Of every point, exactly. It is NaN for one that is left out."""
        self._load_for_pairs()
        return self._silhouettes_at(None)

    def _load_for_pairs(self) -> None:
        if self._request.needs_pairs and self._matrix.is_stored:
            self._matrix = self._matrix.in_memory()
            vars(self).pop("_clusters", None)

    def _silhouette(self) -> dict[str, float]:
        tolerance = self._request.tolerance
        if tolerance is not None and self._request.needs_pairs:
            score, margin = self._estimate(tolerance)
        else:
            score, margin = float(self.silhouettes()[self._codes >= 0].mean()), 0.0
        if tolerance is None:
            return {"silhouette": score}
        low, score, high = np.clip([score - margin, score, score + margin], -1, 1).tolist()
        return {"silhouette": score, "silhouette_low": low, "silhouette_high": high}

    def _silhouettes_at(self, rows: Array | None) -> Array:
        matrix, codes, (distance, keywords, *_) = self._matrix, self._codes, self._request
        with _progress_bar(self._request.progress) as report:
            if distance == "euclidean":
                means = self._clusters.mean_distances(rows, report)
            elif distance == "sqeuclidean":
                means = self._clusters.mean_squares()
            elif distance == "cosine":
                means = clusters_of(matrix, codes, self._count, unit=True).mean_squares()
            elif distance == "precomputed":
                means = other_distances.from_matrix(matrix, codes, self._sizes)
            else:
                arguments = distance, keywords or {}, rows, report
                means = other_distances.measured(matrix, codes, self._sizes, *arguments)
        own_codes = codes if rows is None else codes[rows]
        return self._from_means(means, own_codes, _PARALLEL if distance == "cosine" else 0)

    def _from_means(self, means: Means, codes: Array, zero: float = 0) -> Array:
        """A singleton's silhouette is 0, and so is that of a point at distance 0 from both."""
        own, scores = means
        larger = np.maximum(own, scores)
        scores -= own
        is_zero = larger <= zero
        if (is_single := self._sizes == 1).any():
            is_zero |= np.append(is_single, False)[codes]
        larger[is_zero], scores[is_zero] = 1, 0
        scores /= larger
        return scores

    def _estimate(self, tolerance: float) -> tuple[float, float]:
        """Points are drawn, and each is scored against all. A rough silhouette of every point, from
        root mean squares, is the control variate: only its error has to be estimated."""
        rows = np.flatnonzero(self._codes >= 0).astype(np.int32)
        size, drawn = len(rows), 0
        wanted = max(_SMALLEST_SAMPLE, math.ceil(_POINTS_PER_TOLERANCE / tolerance))
        if self._request.distance == "euclidean" and 2 * wanted < size:
            own, nearest = (np.sqrt(x, out=x) for x in self._clusters.mean_squares())
            rough = self._from_means((own, nearest), self._codes)
        else:
            rough = np.zeros(len(self._codes))
        level = rough[rows].mean()
        rows, errors = np.random.default_rng(self._request.seed).permutation(rows), np.zeros(0)
        # Half of the points cost as much as all, whose distances serve both ends.
        while 2 * wanted < size:
            more = np.sort(rows[drawn:wanted])
            errors, drawn = np.append(errors, self._silhouettes_at(more) - rough[more]), wanted
            # One further error of 1 stands for the rare large ones that the sample has not met.
            needed = (errors.var(ddof=1) + 1 / drawn) * (_NORMAL_QUANTILE / tolerance) ** 2
            if drawn >= (needed := needed / (1 + needed / size)):
                return float(level + errors.mean()), tolerance
            wanted = math.ceil(1.1 * needed)
        rest = np.sort(rows) if self._matrix.is_stored else None
        return float(np.nanmean(self._silhouettes_at(rest))), 0.0


@contextlib.contextmanager
def _progress_bar(wanted: bool) -> Iterator[Report]:
    is_terminal = getattr(sys.stderr, "isatty", bool)()
    if not (wanted and is_terminal and importlib.util.find_spec("tqdm")):
        yield None
        return
    shape = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    tqdm: Callable[..., Any] = import_extra("tqdm", "experiments").tqdm
    with tqdm(
        desc="silhouette", total=1, delay=_SECONDS_BEFORE_BAR, leave=False, bar_format=shape
    ) as bar:
        yield lambda done, expected: bar.update(
            max(0, min(1, done / (expected or math.inf)) - bar.n)
        )
