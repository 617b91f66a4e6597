"""Standard errors, the agreement of many runs, and ranks."""

from __future__ import annotations

import functools
import warnings

import numpy as np
import pandas as pd

import clustermetrics as cm

from ..report import Rows
from ..timing import best_of
from ..workloads import make
from .others import HEADER, slower

RUNS = 100


def comparing() -> Rows:
    yield HEADER
    pair = make("zipf-1e7-1e6")
    # From the labels, since a table keeps the sums of an earlier call.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of the small clusters
        errors, default = best_of(
            lambda: cm.contingency(*pair).standard_errors(), lambda: cm.evaluate(*pair)
        )
    assert errors.answer.keys() == default.answer.keys()
    yield slower("`standard_errors`, zipf-1e7-1e6", errors, "`evaluate`", default, 3)

    integers = {seed: make("noisy-1e5-1e2", seed)[1] for seed in range(RUNS)}
    words = np.array([f"cluster_{x}" for x in range(1 + max(map(np.max, integers.values())))])
    strings = {seed: words[labels] for seed, labels in integers.items()}
    ours, theirs = best_of(
        *(functools.partial(cm.experiments.agreement, runs) for runs in (strings, integers))
    )
    assert ours.answer.equals(theirs.answer)
    yield slower(f"`agreement`, {RUNS} runs of 1e5 strings", ours, "as integers", theirs, 1.5)

    scores = np.random.default_rng(0).normal(80, 3, (13, 10))
    frames = _results(scores.round()), _results(scores)
    tied, distinct = best_of(*(functools.partial(cm.experiments.rank, x, "acc") for x in frames))
    yield slower("`rank`, 10 methods on 13 data sets, with ties", tied, "without", distinct, 1.5)


def _results(scores: np.ndarray) -> pd.DataFrame:
    rows = [(*place, score) for place, score in np.ndenumerate(scores)]
    return pd.DataFrame(rows, columns=["dataset", "method", "acc"])
