"""Which scores without a truth are asked for, and under which distance."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .._scoring.errors import InvalidParameterError, check_choice
from .._scoring.registry import INTERNAL_METRICS, parse_metrics
from .._scoring.types import Array
from .._support.libraries import chunk_shape
from . import other_distances
from .matrix import Matrix

_SYNONYMS = {
    "l2": "euclidean",
    "nan_euclidean": "euclidean",  # since NaN is refused
    "l1": "cityblock",
    "manhattan": "cityblock",
    "matching": "hamming",
}
_NORMS = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}
DISTANCES = ("euclidean", "cosine", "precomputed", *other_distances.NAMES, *_SYNONYMS)
SPARSE_DBCV = (
    "dbcv needs dense X, but X is sparse. Pass X.toarray(), or better the reduced embedding that "
    "was clustered."
)


class Request(NamedTuple):
    """How to compute the silhouette."""

    distance: Any = "euclidean"
    keywords: dict[str, Any] | None = None  # for SciPy, or for a callable
    tolerance: float | None = None
    seed: Any = 0
    progress: bool = True

    def metrics(self, asked: Any, X: Any, *, truth: bool = False) -> Sequence[str]:
        """The default and "all" pass over what X cannot give. Naming that is an error."""
        is_several = isinstance(asked, Iterable) and not isinstance(asked, str)
        asked = list(asked) if is_several else asked
        named = [str(name).lower() for name in (asked if is_several else [asked])]
        names = []
        for name in parse_metrics(asked, truth=truth, points=True):
            obstacle = self._obstacle(name, X)
            if name in named and obstacle:
                raise InvalidParameterError(obstacle)
            is_large = name == "dbcv" and (self.tolerance or chunk_shape(X))
            if name in named or not (obstacle or is_large):
                names.append(name)
        return names

    def _obstacle(self, name: str, X: Any) -> str:
        if name == "silhouette" or name not in INTERNAL_METRICS:
            return ""
        if self.distance == "precomputed":
            return (
                f"{name} cannot come from precomputed distances. Pass the coordinates, or ask for "
                '"silhouette" alone.'
            )
        if name == "dbcv" and self.distance not in ("euclidean", "sqeuclidean"):
            return (
                f"dbcv is defined for Euclidean distances, and not for {self.distance!r}. Score it "
                "in a call of its own. For cosine, first bring each row of X to length 1."
            )
        if name == "dbcv" and hasattr(X, "tocsr"):
            return SPARSE_DBCV
        return ""

    @property
    def needs_pairs(self) -> bool:
        """Whether the exact silhouette needs all of X at hand."""
        return bool(self.keywords) or self.distance not in ("sqeuclidean", "cosine", "precomputed")

    @property
    def is_of_differences(self) -> bool:
        """Whether no shift of X changes the distance."""
        return self.distance in ("euclidean", *other_distances.OF_DIFFERENCES)

    def subset(self, matrix: Matrix, rows: Array) -> Matrix:
        """The points at these rows, which ascend."""
        if self.is_of_differences:
            matrix = matrix.shifted
        elif callable(self.distance):
            matrix = matrix.as_given()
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
        power = keywords.get("p", 2)
        if distance == "minkowski" and keywords.keys() <= {"p"} and power in list(_NORMS):
            distance, keywords = _NORMS[power], {}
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
