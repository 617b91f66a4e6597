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
from .._scoring.registry import parse_metrics
from .._scoring.types import Array
from .._table.intervals import TIE, wilson_interval
from .cut_scores import harmonic_mean, ratio
from .sample_table import SampleTable

SampledBy = Literal["entity", "record"]
DEFAULT_CONFIDENCE = 0.95
_FAMILIES = ("pair", "bcubed", "cluster")
SAMPLE_METRICS = tuple(f"{x}_{kind}" for x in _FAMILIES for kind in ("precision", "recall", "f1"))
# A sample that misses nothing falls this many standard errors short about once in forty times.
_SUSPECT_ERRORS = 2


class Design(NamedTuple):
    """How the sample was drawn."""

    sampled_by: str
    n_draws: int | None

    def weights(self, sizes: Array, n_records: int) -> Array:
        if self.sampled_by == "entity":
            return np.ones(len(sizes))
        draws = self.n_draws or len(sizes)
        if draws < len(sizes):
            raise ValueError(
                f"n_draws={draws} is too few for a sample of {len(sizes):,} entities, "
                "since a draw finds one entity. Pass the number of records that were drawn."
            )
        chances: Array = -np.expm1(draws * np.log1p(-sizes / n_records))
        return 1 / chances


def parse_design(sampled_by: object, n_draws: object) -> Design:
    if n_draws is not None and not (isinstance(sampled_by, str) and sampled_by == "record"):
        raise InvalidParameterError(
            'n_draws counts the records that were drawn, so it goes only with sampled_by="record".'
        )
    sampled_by = check_choice("sampled_by", sampled_by, get_args(SampledBy))
    if n_draws is None:
        return Design(sampled_by, None)
    if not isinstance(n_draws, numbers.Integral) or not 0 < int(n_draws) <= _core.MAX_TOTAL:
        raise InvalidParameterError(
            f"n_draws must be an integer from 1 to 2**63 - 1, not {n_draws!r}."
        )
    return Design(sampled_by, int(n_draws))


def parse_sample_metrics(metrics: str | Iterable[str] | None) -> Sequence[str]:
    names = SAMPLE_METRICS if metrics is None else parse_metrics(metrics)
    if refused := [name for name in names if name not in SAMPLE_METRICS]:
        raise InvalidParameterError(
            f"{', '.join(refused)} cannot be estimated from a sample: there is no estimator. "
            f"Choose metrics among {', '.join(SAMPLE_METRICS)}."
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
    records, exact = total(sizes), total(sums.exact)
    scores = _with_f1(
        pair_precision=ratio(both_pairs, pred_pairs),
        pair_recall=ratio(both_pairs, total(sizes * (sizes - 1))),
        bcubed_precision=ratio(total(sums.precision), records),
        bcubed_recall=ratio(total(sums.both_pairs / sizes + 1), records),
        cluster_precision=ratio(exact, total(sums.clusters)),
        cluster_recall=ratio(exact, total(1)),
    )
    _warn_of_missed_clusters(table, pred_pairs / records)
    found: dict[str, float] = {}
    for name in names:
        score, variance = float(scores[name][0]), _variance(scores[name][1:])
        trials = score * (1 - score) / variance if variance else len(sizes)
        low, high = wilson_interval(score, trials, quantile)
        found |= {name: score, f"{name}_low": low, f"{name}_high": high}
    return found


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


def _variance(without_each: Array) -> float:
    """The jackknife's. Values that differ only by rounding have none."""
    if np.ptp(without_each) < TIE * without_each.max():
        return 0.0
    return (len(without_each) - 1) * float(without_each.var())


def _warn_of_missed_clusters(table: SampleTable, partners: Array) -> None:
    """`partners` estimates how many others share a record's cluster. That is also known."""
    known = float((table.full_sizes * (table.full_sizes - 1.0)).sum()) / table.n_records
    margin = _SUSPECT_ERRORS * math.sqrt(_variance(partners[1:]))
    if known - partners[0] > margin + TIE * known:
        warn(
            f"The sample seems to miss the largest clusters of {table.name}: a record shares its "
            f"cluster with {known:.3g} others on average, but the sample suggests "
            f"{partners[0]:.3g}. So precision may be too high, and the intervals too narrow. "
            "Inspect those clusters, and label more entities."
        )
