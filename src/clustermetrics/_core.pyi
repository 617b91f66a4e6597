"""The C++ core. `threads` is 0 for the default, or negative to start that many on any input."""

from collections.abc import Callable, Sequence
from typing import Any, Final, Literal, NamedTuple, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

DROPPED: Final[int]
SINGLETONS: Final[int]
MAX_TOTAL: Final[int]
MAX_REAL_TOTAL: Final[float]
MAX_CLUSTERS: Final[int]
MAX_SCORED_PAIRS: Final[int]
MAX_THREADS: Final[int]
TOTAL_TOO_LARGE: Final[str]

class BadWeightError(ValueError): ...

@final
class Table:
    """Compressed rows. Counts are int64, or float64 under fractional weights."""

    @property
    def n_rows(self) -> int: ...
    @property
    def n_columns(self) -> int: ...
    @property
    def n_cells(self) -> int: ...
    @property
    def total(self) -> int | float: ...
    @property
    def singleton_total(self) -> int | float: ...
    @property
    def row_labels(self) -> NDArray[np.int64]: ...
    @property
    def column_labels(self) -> NDArray[np.int64]: ...
    @property
    def row_start(self) -> NDArray[np.int64]: ...
    @property
    def columns(self) -> NDArray[np.int32]: ...
    @property
    def counts(self) -> NDArray[Any]: ...
    @property
    def singletons(self) -> NDArray[Any]:
        """Per row, the points that are each a cluster and have no cell; empty if none."""
    @property
    def row_sums(self) -> NDArray[Any]: ...
    @property
    def column_sums(self) -> NDArray[Any]: ...

# Threads

def set_thread_limit(limit: Callable[[], int], /) -> None: ...
def default_threads() -> int: ...
def cpu_quota(root: str, /) -> int: ...

# Making tables

def count(
    rows: NDArray[Any], columns: NDArray[Any], weights: NDArray[Any] | None, threads: int, /
) -> Table: ...
def count_if_plain(rows: object, columns: object, threads: int, /) -> Table | None:
    """None unless both are 1D ndarrays of integers, of one length and of no subclass."""

def count_real(
    rows: NDArray[Any], columns: NDArray[Any], weights: NDArray[Any], threads: int, /
) -> Table: ...
def regroup(
    parts: Sequence[tuple[Table, NDArray[np.int32], NDArray[np.int32]]], threads: int, /
) -> Table:
    """Add tables, given a new index, DROPPED or SINGLETONS for each row and column."""

# Sums over a table

class PairCounts(NamedTuple):
    """Ordered pairs of points that each side joins."""

    both: int
    true: int
    pred: int
    all: int

class Entropies(NamedTuple):
    true: float
    pred: float
    merge: float  # H(true | pred)
    split: float  # H(pred | true)
    mutual: float

class ExpectedEntropies(NamedTuple):
    """The means under shuffling."""

    merge: float
    split: float

class BCubedSums(NamedTuple):
    precision: float
    recall: float

class Match(NamedTuple):
    total: int | float
    columns: NDArray[np.int32]  # for each row, or -1
    counts: NDArray[Any]

class RatioMatch(NamedTuple):
    ratio_sum: float
    columns: NDArray[np.int32]
    counts: NDArray[Any]
    visits: int  # the solver's work

Ratio: TypeAlias = Literal["recall", "precision", "f1", "iou", "of_larger"]

def pair_counts(table: Table, threads: int, /) -> PairCounts: ...
def entropies(table: Table, threads: int, /) -> Entropies: ...
def expected_entropies(table: Table, threads: int, /) -> ExpectedEntropies: ...
def sum_of_column_maxima(table: Table, threads: int, /) -> int | float: ...
def sum_of_row_maxima(table: Table, threads: int, /) -> int | float: ...
def bcubed_sums(table: Table, threads: int, /) -> BCubedSums: ...
def match(table: Table, threads: int, /) -> Match: ...
def match_ratios(
    table: Table, threads: int, ratio: Ratio, counts_first: bool, solving: _Solving = ...
) -> RatioMatch:
    """The largest sum of ratios; with `counts_first`, among the matchings that reach ACC."""

# Classes, clusters and objects

THRESHOLD_UNIT: Final[int]

class SetSums(NamedTuple):
    covered: float
    similar: float
    equal_cells: int

class Spread(NamedTuple):
    parts: NDArray[np.int64]
    entropy: NDArray[np.float64]
    lost_pairs: NDArray[np.float64]

class Fit(NamedTuple):
    match: NDArray[np.int32]  # -1 for none, and n_columns for a singleton
    overlap: NDArray[Any]
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]
    f1: NDArray[np.float64]
    iou: NDArray[np.float64]

class ObjectMatches(NamedTuple):
    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    iou: NDArray[np.float64]
    is_matched: NDArray[np.bool_]  # for each threshold in turn
    counts: NDArray[np.int64]
    iou_sums: NDArray[np.float64]

def set_sums(table: Table, threads: int, /) -> SetSums: ...
def sum_of_paired_sizes(table: Table, threads: int, /) -> int | float: ...
def spread(table: Table, threads: int, by_row: bool, /) -> Spread: ...
def fit(
    table: Table, threads: int, by_row: bool, columns: NDArray[np.int32], counts: NDArray[Any], /
) -> Fit: ...
def match_objects(
    table: Table, threads: int, row: int, column: int, thresholds: list[int], strict: bool, /
) -> ObjectMatches:
    """`row` and `column` are the background's, or -1. Thresholds count in 1 / THRESHOLD_UNIT."""

# The jackknife, given the scores by name and the fields of the sums that they draw on

def jackknife(
    table: Table, threads: int, scores: dict[str, float], sums: dict[str, Any], /
) -> list[tuple[float, float, float]]:
    """For each score its standard error, its bias, and the points that the error rests on."""

def jackknife_changes(
    table: Table, threads: int, scores: dict[str, float], sums: dict[str, Any], /
) -> NDArray[np.float64]:
    """For each score in turn, its change without a point of each cell and each row's singletons."""

# Labels

def integers_of(items: list[Any] | NDArray[Any], /) -> NDArray[np.int64] | None:
    """The items as an array, if all are plain ints that fit."""

class Objects(NamedTuple):
    codes: NDArray[np.int32]
    distinct: list[Any]

class Strings(NamedTuple):
    codes: NDArray[np.int32]
    data: NDArray[np.uint8]  # the distinct strings, end to end
    offsets: NDArray[np.int64]

class MaskedCodes(NamedTuple):
    codes: NDArray[Any]  # flat, and -1 where masked
    lowest: int  # the label with code 0, modulo 2**64

def encode_masked(labels: NDArray[Any], mask: NDArray[Any], threads: int, /) -> MaskedCodes | None:
    """None if the labels span more than 31 bits."""

def encode_objects(items: list[Any] | NDArray[Any], /) -> Objects: ...
def encode_text_objects(items: list[Any] | NDArray[Any], /) -> Objects | None:
    """In ascending order, with -1 for None and NaN. None unless the other items are all str."""

def encode_strings(array: NDArray[Any], threads: int, /) -> Strings: ...
def encode_string_chunks(
    offsets_and_bytes: Sequence[tuple[NDArray[Any], NDArray[np.uint8]]], threads: int, /
) -> Strings: ...
def strings_of(
    data: NDArray[np.uint8], offsets: NDArray[np.int64], codes: NDArray[np.int64], as_text: bool, /
) -> list[Any]: ...

# Ids, which are compared as 64-bit words

def first_repeat(ids: NDArray[Any], threads: int, /) -> int | None: ...
def locate(wanted: NDArray[Any], ids: NDArray[Any], threads: int, /) -> NDArray[np.int32]:
    """The position of each wanted id among `ids`, or -1, as a flat array."""

def connected_components(ends: NDArray[Any], points: int, threads: int, /) -> NDArray[np.int32]:
    """The component of each point, given the two positions of each pair in turn."""

# Every cut at once. A point of a negative class is not scored.

class CutSums(NamedTuple):
    """An entry for the singletons, and one for each level at which scored clusters merge."""

    levels: NDArray[np.float64]  # the first is for the caller to set
    clusters: NDArray[np.int64]
    # Ordered pairs, by the sides that join them. Empty unless the weights are whole.
    both: NDArray[np.float64]
    only_true: NDArray[np.float64]
    only_pred: NDArray[np.float64]
    neither: NDArray[np.float64]
    above_chance: NDArray[np.float64]  # both * neither - only_true * only_pred
    # As in Entropies. Empty unless asked for.
    true: float
    pred: NDArray[np.float64]
    merge: NDArray[np.float64]
    split: NDArray[np.float64]
    mutual: NDArray[np.float64]
    # Shares of the total weight.
    purity: NDArray[np.float64]
    inverse_purity: NDArray[np.float64]
    bcubed_precision: NDArray[np.float64]
    bcubed_recall: NDArray[np.float64]

def sweep_linkage(
    linkage: NDArray[Any],
    classes: NDArray[Any],
    weights: NDArray[Any] | None,
    whole: bool,
    with_entropies: bool,
    threads: int,
    /,
) -> CutSums: ...
def sweep_pairs(
    ends: NDArray[Any],
    scores: NDArray[Any],
    classes: NDArray[Any],
    weights: NDArray[Any] | None,
    whole: bool,
    with_entropies: bool,
    threads: int,
    /,
) -> CutSums: ...

# A truth that covers a sample. An entity has n records in a cluster whose full size is b.

class EntitySums(NamedTuple):
    """For each row, sums over its clusters."""

    both_pairs: NDArray[np.float64]  # of n (n - 1)
    pred_pairs: NDArray[np.float64]  # of n (b - 1)
    precision: NDArray[np.float64]  # of n n / b
    clusters: NDArray[np.float64]  # of n / b
    exact: NDArray[np.float64]  # 1 if the entity is a cluster

class SampleSums(NamedTuple):
    """An entry for the singletons, and one for each level at which any clusters merge."""

    levels: NDArray[np.float64]  # the first is for the caller to set
    clusters: NDArray[np.int64]
    # Weighted sums over the entities.
    both_pairs: NDArray[np.float64]
    pred_pairs: NDArray[np.float64]
    true_pairs: float
    # Ratios of such sums.
    bcubed_precision: NDArray[np.float64]
    bcubed_recall: NDArray[np.float64]
    cluster_precision: NDArray[np.float64]
    cluster_recall: NDArray[np.float64]

def entity_sums(table: Table, threads: int, full_sizes: NDArray[np.int64], /) -> EntitySums: ...
def sweep_sampled_pairs(
    ends: NDArray[Any],
    scores: NDArray[Any],
    entities: NDArray[Any],
    weights: NDArray[Any],
    threads: int,
    /,
) -> SampleSums:
    """`entities` has each record's place among `weights`, or a negative number if it has none."""

# Points with coordinates. Codes give each point's cluster, or -1, and lengths follow the scale.

# The named tuples of _geometry/points.py, which are read by their fields.
_Points: TypeAlias = tuple[NDArray[Any], float, bool, bool]
_SparsePoints: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any], float, bool]
_Centroids: TypeAlias = tuple[
    _Points, NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]
]
# To the rest of each point's own cluster and to the nearest other, and which that is.
_Means: TypeAlias = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int32]]
_Sweeping: TypeAlias = Literal["automatic", "always"]
_Report: TypeAlias = Callable[[int, int], None] | None

def magnitudes(values: NDArray[Any], threads: int, /) -> tuple[float, float]:
    """The smallest but for zeros, and the largest."""

def loaded(points: _Points, /) -> NDArray[np.float64]:
    """Flat, and scaled or brought to length 1."""

def moments(
    points: _Points, codes: NDArray[Any], clusters: int, threads: int, /
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The fields of the centroids after their anchors, which are the points."""

def distances_to_centroids(
    points: _Points, codes: NDArray[Any], centroids: _Centroids, threads: int, /
) -> NDArray[np.float64]: ...
def squares_between(centroids: _Centroids, threads: int, /) -> float: ...
def worst_ratios(centroids: _Centroids, spreads: Any, threads: int, /) -> NDArray[np.float64]: ...
def mean_squares(
    points: _Points, codes: NDArray[Any], centroids: _Centroids, threads: int, /
) -> _Means: ...
def mean_distances(
    points: _Points,
    codes: NDArray[Any],
    centroids: _Centroids,
    rows: NDArray[Any] | None,
    report: _Report,
    threads: int,
    skipping: Literal[
        "automatic", "centroids", "axes", "factor", "members", "none", "blocks"
    ] = ...,
) -> _Means: ...
def means_of_all_pairs(
    points: _Points, codes: NDArray[Any], clusters: int, norm: str, report: _Report, threads: int, /
) -> _Means: ...
def manhattan_means(
    points: _Points,
    codes: NDArray[Any],
    clusters: int,
    report: _Report,
    threads: int,
    sweeping: _Sweeping = ...,
) -> _Means: ...
def density(
    points: _Points, codes: NDArray[Any], clusters: int, report: _Report, threads: int, /
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The sparseness and the separation of each cluster."""

def visits_within(
    points: _Points, codes: NDArray[Any], centroids: _Centroids, limits: Any, threads: int, /
) -> NDArray[np.int32]:
    """A cluster and a point in turn, for each other centroid that may be within a point's limit."""

def sum_visits(
    points: _Points,
    codes: NDArray[Any],
    centroids: _Centroids,
    queries: _Points,
    visits: NDArray[Any],
    threads: int,
    /,
) -> NDArray[np.float64]: ...
def add_by_cluster(distances: NDArray[Any], codes: NDArray[Any], sums: NDArray[Any], /) -> None: ...

@final
class MeansOfBlocks:
    def __init__(self, codes: NDArray[Any], clusters: int, /) -> None: ...
    def order(self) -> NDArray[np.int32]: ...
    def add(self, first_row: int, first_column: int, distances: NDArray[Any], /) -> None:
        """By places in that order. Each point must meet the others in it, and each pair once."""

    def means(self) -> _Means: ...

@final
class SparseClusters:
    def __init__(
        self, points: _SparsePoints, codes: NDArray[Any], clusters: int, threads: int, /
    ) -> None: ...
    def variances(self) -> NDArray[np.float64]: ...
    def squares_between(self) -> float: ...
    def worst_ratios(self) -> NDArray[np.float64]: ...
    def mean_squares(self) -> _Means: ...
    def manhattan_means(self, report: _Report, sweeping: _Sweeping = ...) -> _Means: ...
    def mean_distances(self, rows: NDArray[Any] | None, report: _Report, /) -> _Means: ...

# For tests: each strategy by name, with the dual prices and the work done

_Solving: TypeAlias = Literal["automatic", "paths", "bidding", "scaling", "two_ended"]

def count_forced(
    rows: NDArray[Any],
    columns: NDArray[Any],
    weights: NDArray[Any] | None,
    threads: int,
    counting: Literal["automatic", "dense", "cached", "sorted", "placed"],
    coding: Literal["automatic", "dictionary"],
    /,
) -> Table: ...
def match_forced(
    table: Table, threads: int, solving: _Solving, price_bits: int, /
) -> dict[str, Any]: ...
def limit_vectors(level: Literal["baseline", "avx2", "avx512"], /) -> None: ...
