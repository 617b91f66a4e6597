"""The other metrics, the other containers, small calls, threads and the import."""

from __future__ import annotations

import functools
import subprocess
import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import clustermetrics as cm

from .. import peers
from ..report import Rows, at_least, at_most, check, duration
from ..timing import REPEATS, Timed, best_of, capped, in_fresh_process
from ..workloads import make

HEADER = ("Job", "Time", "Beside", "Its time", "Ratio")
CONTAINERS = {
    "NumPy": lambda words: np.array(words),
    "NumPy objects": lambda words: np.array(words, object),
    "pandas": pd.Series,
    "polars": pl.Series,
    "Arrow": pa.array,
}


def slower(job: str, ours: Timed, beside: str, other: Timed, target: float) -> Sequence[str]:
    ratio = at_most(ours.seconds / other.seconds, target, " times as long")
    return job, duration(ours), beside, duration(other), ratio


def faster(job: str, ours: Timed, beside: str, other: Timed, target: float) -> Sequence[str]:
    ratio = at_least(other.seconds / ours.seconds, target, " times as fast")
    return job, duration(ours), beside, duration(other), "over " * bool(other.failure) + ratio


def _beside_default(name: str, metrics: str | list[str]) -> list[Timed]:
    evaluate = functools.partial(cm.evaluate, *make(name))
    return best_of(lambda: evaluate(metrics), evaluate)


def metrics() -> Rows:
    yield HEADER
    pair = make("noisy-1e5-1e2")
    check(cm.adjusted_mutual_info_score(*pair), capped(peers.sklearn_ami, *pair))
    ami, default = _beside_default("noisy-1e6-1e3", "ami")
    allowance = Timed(3 * default.seconds + 0.02)
    yield slower("AMI, noisy-1e6-1e3", ami, "3 `evaluate` + 20 ms", allowance, 1)
    theirs = capped(peers.sklearn_ami, *make("noisy-1e6-1e3"), seconds=30)
    check(ami.answer["ami"], theirs)
    yield faster("AMI, noisy-1e6-1e3", ami, "scikit-learn", theirs, 1000)
    ami, default = _beside_default("zipf-1e7-1e6", "ami")
    yield slower("AMI, zipf-1e7-1e6", ami, "`evaluate`", default, 5)
    every, default = _beside_default("noisy-1e7-1e5", list(cm.METRICS)[:22])
    assert default.answer.items() <= every.answer.items()
    yield slower("The first 22 metrics, noisy-1e7-1e5", every, "`evaluate`", default, 3)


def _strings(container: str, words: list[list[str]]) -> tuple[Timed, ...]:
    pair = list(map(CONTAINERS[container], words))
    ours = best_of(lambda: cm.normalized_mutual_info_score(*pair))
    return *ours, *best_of(peers.sklearn_nmi(*pair))


def labels() -> Rows:
    yield HEADER
    words = [[f"cluster_{x}" for x in side.tolist()] for side in make("noisy-1e6-1e3")]
    for name in CONTAINERS:
        # In a fork, polars would wait for the threads that an earlier suite started.
        ours, theirs = in_fresh_process(_strings, name, words)
        check(ours.answer, theirs)
        yield faster(f"NMI, 1e6 strings in {name}", ours, "scikit-learn", theirs, 20)
    for name in ("noisy-1e7-1e2", "noisy-1e7-1e5"):
        names = [f"cluster_{x}" for x in range(int(float(name.split("-")[2])))]
        columns = [pd.Series(pd.Categorical.from_codes(side, names)) for side in make(name)]
        ours, codes = best_of(
            functools.partial(cm.evaluate, *columns),
            functools.partial(cm.evaluate, *(column.array.codes for column in columns)),
        )
        assert ours.answer == codes.answer
        yield slower(f"Categoricals, {name}", ours, "their codes", codes, 1.2)


def _import_seconds() -> float:
    script = "import numpy, time; t = time.perf_counter(); import clustermetrics; "
    script += "print(time.perf_counter() - t)"
    return float(subprocess.check_output([sys.executable, "-c", script]))


def overheads() -> Rows:
    yield HEADER
    pair, calls = make("noisy-1e3-10"), 200
    ours, theirs = (
        Timed(run.seconds / calls, run.answer[0])
        for run in best_of(
            lambda: [cm.adjusted_rand_score(*pair) for _ in range(calls)],
            lambda: [job() for job in [peers.sklearn_ari(*pair)] * calls],
        )
    )
    check(ours.answer, theirs)
    yield faster("ARI, noisy-1e3-10", ours, "scikit-learn", theirs, 100)
    imported = Timed(min(_import_seconds() for _ in range(REPEATS)))
    yield "Import, after NumPy", at_most(1e3 * imported.seconds, 30, " ms"), "", "", ""
