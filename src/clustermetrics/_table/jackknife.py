"""Standard errors by the delete-one jackknife."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .. import _core
from .._scoring.checks import empty_error
from .._scoring.errors import warn
from .._scoring.registry import compute_scores, require_among
from .._scoring.sums import Sums
from .._scoring.types import Array

OF_MAXIMA = {"acc", "purity", "inverse_purity"}
OF_PAIRS = {"ari", "ri", "fmi", "afmi", "pair_precision", "pair_recall", "pair_f1", "pair_jaccard"}
OF_ENTROPIES = {"nmi", "mi", "homogeneity", "completeness", "v_measure"}
OF_ENTROPIES |= {"vi", "vi_split", "vi_merge"}
_OF_BCUBED = {"bcubed_precision", "bcubed_recall", "bcubed_f1"}
_SUPPORTED = OF_MAXIMA | OF_PAIRS | OF_ENTROPIES | _OF_BCUBED

# In standard errors. At this bias a plain 95% interval covers 92%, and beyond it quickly less.
_MAX_PLAIN_BIAS = 0.5
# The usual rule for a normal interval around a proportion: ten points of either kind.
_MIN_SUPPORT = 10


class Spread(NamedTuple):
    standard_error: float
    bias: float  # an estimate of how far the score lies above that of the population
    support: float  # the number of points that the standard error rests on

    @property
    def is_sparse(self) -> bool:
        return self.support < _MIN_SUPPORT

    @property
    def is_biased(self) -> bool:
        return abs(self.bias) > _MAX_PLAIN_BIAS * self.standard_error > 0


def standard_errors(sums: Sums, names: Sequence[str]) -> dict[str, float]:
    if not sums.total:
        raise empty_error()
    found = spreads(sums, names)
    if doubtful := [name for name, x in found.items() if x.is_biased or x.is_sparse]:
        warn(
            f"For {', '.join(doubtful)} the bias is over half a standard error, or the error rests "
            f"on fewer than {_MIN_SUPPORT} points, so it makes no interval. For one that holds its "
            "level, call experiments.compare with a confidence."
        )
    return {name: spread.standard_error for name, spread in found.items()}


def spreads(sums: Sums, names: Sequence[str]) -> dict[str, Spread]:
    """One point has no spread, so there each figure is NaN."""
    require_supported(names)
    require_whole_weights(sums.total)
    if sums.total < 2:
        return dict.fromkeys(names, Spread(math.nan, math.nan, 0))
    values, known = _arguments(sums, names)
    found = _core.jackknife(sums.table, sums.threads, values, known)
    by_name = dict(zip(values, found, strict=True))
    return {name: Spread(*by_name[_core_name(name, sums)]) for name in names}


def changes(sums: Sums, name: str) -> Array:
    """How the score moves without one point of each cell, and then of each row's singletons."""
    values, known = _arguments(sums, [name])
    return _core.jackknife_changes(sums.table, sums.threads, values, known)


def require_supported(names: Iterable[str]) -> None:
    require_among(names, _SUPPORTED, "There is no standard error for {}.")


def require_whole_weights(total: float) -> None:
    if isinstance(total, float):
        raise ValueError(
            "Standard errors leave out one point at a time, so they need whole counts, but the "
            "weights or counts are fractional. Use whole ones, each a number of independent points."
        )


def _core_name(name: str, sums: Sums) -> str:
    return {"nmi": f"nmi_{sums.average_method}", "v_measure": "nmi_arithmetic"}.get(name, name)


def _arguments(sums: Sums, names: Sequence[str]) -> tuple[dict[str, float], dict[str, Any]]:
    """The scores by the core's names, and the sums that their changes draw on."""
    values = {_core_name(name, sums): x for name, x in compute_scores(sums, names).items()}
    known: dict[str, Any] = {}
    if "acc" in names:
        match = sums.get(_core.match)
        known.update(columns=match.columns, counts=match.counts)
    if not OF_PAIRS.isdisjoint(names):
        pairs = sums.get(_core.pair_counts)
        known.update(
            both=pairs.both,
            only_true=pairs.true - pairs.both,
            only_pred=pairs.pred - pairs.both,
            neither=pairs.all - pairs.true - pairs.pred + pairs.both,
        )
    if not OF_ENTROPIES.isdisjoint(names):
        h = sums.get(_core.entropies)
        known.update(true=h.true, pred=h.pred, merge=h.merge, split=h.split, mutual=h.mutual)
    if "bcubed_f1" in names:
        bcubed = sums.get(_core.bcubed_sums)
        known.update(precision=bcubed.precision / sums.total, recall=bcubed.recall / sums.total)
    return values, known
