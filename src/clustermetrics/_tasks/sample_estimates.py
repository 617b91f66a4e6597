"""Estimates of the scores of all records, from a sample of whole entities.

Each precision and recall is a ratio of two sums over the entities, in which an entity weighs the
inverse of its chance to be drawn.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from .. import _core
from .._scoring.errors import InvalidParameterError, check_choice, warn
from .._scoring.registry import parse_metrics, require_among
from .._scoring.types import Array
from .._table.intervals import TIE, wilson_interval
from .cut_scores import harmonic_mean, ratio
from .sample_table import SampleTable

SampledBy = Literal["entity", "record"]
DEFAULT_CONFIDENCE = 0.95
_FAMILIES = ("pair", "bcubed", "cluster")
SAMPLE_METRICS = tuple(f"{x}_{kind}" for x in _FAMILIES for kind in ("precision", "recall", "f1"))


class Design(NamedTuple):
    """How the sample was drawn."""

    sampled_by: str
    n_draws: int  # of records, or 0
    largest_entity: int | None = None

    def weights(self, sizes: Array, n_records: int) -> Array:
        if self.sampled_by == "entity":
            return np.ones(len(sizes))
        draws = self.n_draws
        if draws < len(sizes):
            raise ValueError(
                f"n_draws={draws} is too few for a sample of {len(sizes):,} entities, "
                "since a draw finds one entity. Pass the number of records that were drawn."
            )
        chances: Array = -np.expm1(draws * np.log1p(-sizes / n_records))
        return 1 / chances


def parse_design(sampled_by: object, n_draws: object, largest_entity: object = None) -> Design:
    is_by_record = isinstance(sampled_by, str) and sampled_by == "record"
    if n_draws is not None and not is_by_record:
        raise InvalidParameterError(
            'n_draws counts the records that were drawn, so it goes only with sampled_by="record".'
        )
    sampled_by = check_choice("sampled_by", sampled_by, get_args(SampledBy))
    if is_by_record and n_draws is None:
        raise InvalidParameterError(
            'sampled_by="record" needs n_draws, the number of records that were drawn. Count those '
            "too whose entity had been drawn before."
        )
    return Design(
        sampled_by, _count("n_draws", n_draws) or 0, _count("largest_entity", largest_entity)
    )


def _count(name: str, value: object) -> int | None:
    if value is None:
        return None
    if not isinstance(value, numbers.Integral) or not 0 < int(value) <= _core.MAX_TOTAL:
        raise InvalidParameterError(
            f"{name} must be an integer from 1 to 2**63 - 1, not {value!r}."
        )
    return int(value)


def parse_sample_metrics(metrics: str | Iterable[str] | None) -> Sequence[str]:
    names = SAMPLE_METRICS if metrics is None else parse_metrics(metrics)
    require_among(
        names, SAMPLE_METRICS, "{} cannot be estimated from a sample: there is no estimator."
    )
    return names


def estimates(
    table: SampleTable, design: Design, names: Sequence[str], quantile: float, threads: int
) -> dict[str, float]:
    """Each name also gets its interval, as `_low` and `_high`."""
    sums = _core.entity_sums(table.core, threads, table.full_sizes[table.core.column_labels])
    sizes = table.core.row_sums.astype(np.float64)
    weights = design.weights(sizes, table.n_records)

    def total(terms: Array | int) -> Array:
        """The sum over all the entities, and then without each in turn."""
        weighted = weights * terms
        totals: Array = weighted.sum() - np.append(0, weighted)
        return totals

    both_pairs, pred_pairs = total(sums.both_pairs), total(sums.pred_pairs)
    records, exact, true_pairs = total(sizes), total(sums.exact), total(sizes * (sizes - 1))
    scores = _with_f1(
        pair_precision=ratio(both_pairs, pred_pairs),
        pair_recall=ratio(both_pairs, true_pairs),
        bcubed_precision=ratio(total(sums.precision), records),
        bcubed_recall=ratio(total(sums.both_pairs / sizes + 1), records),
        cluster_precision=ratio(exact, total(sums.clusters)),
        cluster_recall=ratio(exact, total(1)),
    )
    ends = {name: _interval(x, len(sizes), quantile) for name, x in scores.items()}
    known_pairs = float((table.full_sizes * (table.full_sizes - 1.0)).sum())
    scale = table.n_records / records[0]  # from the sample to all records
    if known_pairs:
        seen = scale * pred_pairs[0] / known_pairs
        ends["pair_precision"] = _allow_for_unseen_clusters(ends["pair_precision"], seen)
    if design.largest_entity is None:
        ends["pair_recall"] = ends["pair_f1"] = np.full(2, math.nan)
        if withheld := [name for name in names if name in ("pair_recall", "pair_f1")]:
            warn(
                f"The interval of {' and of '.join(withheld)} is NaN, since no sample can show a "
                "huge entity that it missed. Pass largest_entity, the most records that one can "
                "have."
            )
    else:
        _require_bound(design.largest_entity, int(sizes.max()))
        largest = min(design.largest_entity, table.n_records)
        unseen = largest * (largest - 1.0)
        share = unseen / (unseen + scale * true_pairs[0]) if unseen else 0.0
        # One more entity, which is wholly split at the low end and whole at the high end.
        ends["pair_recall"] = ends["pair_recall"] * (1 - share) + [0, share]
        ends["pair_f1"] = harmonic_mean(ends["pair_precision"], ends["pair_recall"])
    found: dict[str, float] = {}
    for name in names:
        low, high = ends[name].tolist()
        found |= {name: float(scores[name][0]), f"{name}_low": low, f"{name}_high": high}
    return found


def _interval(estimates: Array, n_entities: int, quantile: float) -> Array:
    """Wilson's, for as many trials as would give the variance of the jackknife."""
    score, without_each = float(estimates[0]), estimates[1:]
    if np.ptp(without_each) <= TIE * without_each.max():  # they differ only by rounding
        return np.array(wilson_interval(score, n_entities, quantile))
    squares = (without_each - without_each.mean()) ** 2
    variance = (n_entities - 1) * float(squares.mean())
    # A few large entities may make most of the variance. Student's quantile, to its first term,
    # allows for resting on so few.
    support = float(squares.sum() ** 2 / (squares**2).sum())
    quantile += (quantile**3 + quantile) / (4 * support)
    return np.array(wilson_interval(score, score * (1 - score) / variance, quantile))


def _allow_for_unseen_clusters(ends: Array, seen: float) -> Array:
    """`seen` is the estimate of the predicted pairs over their known number.

    Those that the sample misses, or has too often, may be all false or all true.
    """
    candidates = np.clip([ends, ends * seen, 1 - (1 - ends) * seen], 0, 1)
    return np.array([candidates.min(), candidates.max()])


def _require_bound(largest_entity: int, largest_seen: int) -> None:
    if largest_entity < largest_seen:
        raise ValueError(
            f"largest_entity={largest_entity} is too low, since the sample has an entity of "
            f"{largest_seen:,} records. Pass the most records that any entity can have."
        )


def estimates_at_cuts(sums: _core.SampleSums, names: Sequence[str]) -> dict[str, Array]:
    scores = _with_f1(
        pair_precision=ratio(sums.both_pairs, sums.pred_pairs),
        pair_recall=ratio(sums.both_pairs, sums.true_pairs),
        bcubed_precision=sums.bcubed_precision,
        bcubed_recall=sums.bcubed_recall,
        cluster_precision=sums.cluster_precision,
        cluster_recall=sums.cluster_recall,
    )
    return {name: scores[name] for name in names}


def _with_f1(**scores: Array) -> dict[str, Array]:
    return scores | {
        f"{x}_f1": harmonic_mean(scores[f"{x}_precision"], scores[f"{x}_recall"]) for x in _FAMILIES
    }
