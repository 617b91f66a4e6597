"""How long Ctrl-C may have to wait."""

from __future__ import annotations

import functools
import signal
import time
from collections.abc import Iterator

import numpy as np

import clustermetrics as cm

from .. import points
from ..report import Rows, at_most, duration
from ..timing import Job, Timed
from ..workloads import make

TICK_SECONDS = 0.002


def _waits(job: Job) -> tuple[float, float]:
    """The longest time in which no signal's handler could run, and the time of the whole job."""
    moments = [time.perf_counter()]
    previous = signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    try:
        job()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    moments.append(time.perf_counter())
    return float(np.diff(moments).max()), moments[-1] - moments[0]


def _jobs() -> Iterator[tuple[str, Job]]:
    for name in ("ids-1e7-1e5", "singletons-1e7-1e5", "indep-1e7-1e6"):
        yield f"`evaluate`, {name}", functools.partial(cm.evaluate, *make(name))
    pair = make("skew-1e6-1e5")
    yield "All 41 metrics, skew-1e6-1e5", lambda: cm.evaluate(*pair, cm.METRICS)
    words = [[f"entity_{x}" for x in side.tolist()] for side in make("noisy-1e6-63e4")]
    yield "`contingency`, 1e6 Python strings, half distinct", lambda: cm.contingency(*words)
    rng = np.random.default_rng(0)
    links, scores = rng.integers(10**6, size=(3 * 10**6, 2)), rng.random(3 * 10**6)
    yield "`evaluate_thresholds`, 3e6 pairs", lambda: cm.evaluate_thresholds(pair[0], links, scores)
    runs = {seed: make("noisy-1e6-1e5", seed)[1] for seed in range(8)}
    yield "`agreement`, 8 runs of 1e6 points", lambda: cm.experiments.agreement(runs, "acc")
    X, labels = points.make("mixture-2e5-50-30")
    yield "`evaluate_internal`, 2e5 x 50 points", lambda: cm.evaluate_internal(X, labels)
    ids = rng.permutation(10**7) * 1001
    yield "Joining 1e7 ids", lambda: cm.Partition(ids, ids).reindex(ids[::-1])


def interrupts() -> Rows:
    yield "Job", "Time", "Longest wait"
    for label, job in _jobs():
        wait, seconds = min(_waits(job) for _ in range(3))
        yield label, duration(Timed(seconds)), at_most(1e3 * wait, 200, " ms")
