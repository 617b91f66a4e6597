"""The formulas again, on arrays with an entry for each cut. Limit cases are those of one table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .. import _core
from .._scoring.registry import METRICS, parse_metrics, require_among
from .._scoring.types import Array

_Formula = Callable[["_core.CutSums"], Array]
DEFAULT_CUT_METRICS = ("nmi", "ari", "purity", "pair_f1", "bcubed_f1")
_RATIOS_OF_ENTROPIES = ("nmi", "homogeneity", "completeness", "v_measure")
# Entropies here are good to about 1e-30. Whole weights never give one as small as this.
_LEAST_SURE_ENTROPY = 1e-20


def ratio(part: Array, whole: Array | float, otherwise: float = 1.0) -> Array:
    """With nothing to get wrong, a score is usually perfect."""
    shares: Array = np.divide(part, whole, out=np.full(len(part), otherwise), where=whole != 0)
    return np.minimum(shares, 1.0, out=shares)


def harmonic_mean(first: Array, second: Array) -> Array:
    return ratio(2 * first * second, first + second, 0.0)


def _perfect_if_equal(scores: Array, sums: _core.CutSums) -> Array:
    return np.where((sums.only_true == 0) & (sums.only_pred == 0), 1.0, scores)


def _adjusted_rand(sums: _core.CutSums) -> Array:
    # In this form nothing cancels, so doubles lose no digits.
    true, pred = sums.both + sums.only_true, sums.both + sums.only_pred
    possible = true * (sums.only_true + sums.neither) + pred * (sums.only_pred + sums.neither)
    return _perfect_if_equal(ratio(2 * sums.above_chance, possible), sums)


def _rand(sums: _core.CutSums) -> Array:
    right = sums.both + sums.neither
    return ratio(right, right + sums.only_true + sums.only_pred)


def _fowlkes_mallows(sums: _core.CutSums) -> Array:
    product = (sums.both + sums.only_true) * (sums.both + sums.only_pred)
    scores: Array = np.sqrt(ratio(sums.both**2, product, 0.0))
    return scores


def _adjusted_fowlkes_mallows(sums: _core.CutSums) -> Array:
    true, pred = sums.both + sums.only_true, sums.both + sums.only_pred
    not_true, not_pred = sums.only_pred + sums.neither, sums.only_true + sums.neither
    every, mean = true + not_true, np.sqrt(true * pred)
    # The denominator is mean * (every - mean), here multiplied out so that nothing cancels.
    possible = mean * (every * not_true + true * not_pred)
    return _perfect_if_equal(ratio(sums.above_chance * (every + mean), possible, 0.0), sums)


def _homogeneity(sums: _core.CutSums) -> Array:
    return ratio(sums.mutual, sums.true)


def _completeness(sums: _core.CutSums) -> Array:
    return ratio(sums.mutual, sums.pred)


def _normalized_mutual_information(sums: _core.CutSums, average_method: str) -> Array:
    means: dict[str, Callable[[float, Array], Array]] = {
        "arithmetic": lambda true, pred: (true + pred) / 2,
        "geometric": lambda true, pred: np.sqrt(true) * np.sqrt(pred),
        "min": np.minimum,
        "max": np.maximum,
    }
    scores = ratio(sums.mutual, means[average_method](sums.true, sums.pred), 0.0)
    return np.where((sums.merge == 0) & (sums.split == 0), 1.0, scores)


_OF_COUNTS: dict[str, _Formula] = {
    "ari": _adjusted_rand,
    "ri": _rand,
    "fmi": _fowlkes_mallows,
    "afmi": _adjusted_fowlkes_mallows,
    "pair_precision": lambda sums: ratio(sums.both, sums.both + sums.only_pred),
    "pair_recall": lambda sums: ratio(sums.both, sums.both + sums.only_true),
    "pair_f1": lambda sums: ratio(2 * sums.both, 2 * sums.both + sums.only_true + sums.only_pred),
    "pair_jaccard": lambda sums: ratio(sums.both, sums.both + sums.only_true + sums.only_pred),
    "purity": lambda sums: sums.purity,
    "inverse_purity": lambda sums: sums.inverse_purity,
    "bcubed_precision": lambda sums: sums.bcubed_precision,
    "bcubed_recall": lambda sums: sums.bcubed_recall,
    "bcubed_f1": lambda sums: harmonic_mean(sums.bcubed_precision, sums.bcubed_recall),
}
_OF_ENTROPIES: dict[str, _Formula] = {
    "mi": lambda sums: sums.mutual,
    "homogeneity": _homogeneity,
    "completeness": _completeness,
    "v_measure": lambda sums: harmonic_mean(_homogeneity(sums), _completeness(sums)),
    "vi": lambda sums: sums.split + sums.merge,
    "vi_split": lambda sums: sums.split,
    "vi_merge": lambda sums: sums.merge,
}
_FORMULAS = _OF_COUNTS | _OF_ENTROPIES
CUT_METRICS = tuple(name for name in METRICS if name == "nmi" or name in _FORMULAS)


def parse_cut_metrics(metrics: str | Iterable[str] | None) -> Sequence[str]:
    names = DEFAULT_CUT_METRICS if metrics is None else parse_metrics(metrics)
    problem = "{} cannot be scored at every cut, but evaluate can score the cuts that matter."
    require_among(names, CUT_METRICS, problem)
    return names


def need_entropies(names: Sequence[str]) -> bool:
    return any(name not in _OF_COUNTS for name in names)


def _refuse_minute_entropies(sums: _core.CutSums, names: Sequence[str]) -> None:
    if not (ratios := [name for name in names if name in _RATIOS_OF_ENTROPIES]):
        return
    least = np.min(sums.pred, where=sums.pred > 0, initial=sums.true or np.inf)
    if least < _LEAST_SURE_ENTROPY:
        raise ValueError(
            f"The weights are so far apart that an entropy is below {_LEAST_SURE_ENTROPY}, so "
            f"{', '.join(ratios)} would be inexact at some cuts. Set the negligible weights to 0, "
            "or call evaluate on the cuts that matter."
        )


def compute_cut_scores(
    sums: _core.CutSums, names: Sequence[str], average_method: str
) -> dict[str, Array]:
    _refuse_minute_entropies(sums, names)
    formulas = _FORMULAS | {"nmi": lambda x: _normalized_mutual_information(x, average_method)}
    return {name: formulas[name](sums) for name in names}
