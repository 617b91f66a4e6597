"""What more threads gain, and what they cost."""

from __future__ import annotations

import functools
import time

import clustermetrics as cm
from clustermetrics import _core

from ..report import Rows, at_most, duration, number
from ..timing import REPEATS, best_of
from ..workloads import Pair, make
from .scores import READS

MANY = 32


def _costs(pair: Pair, threads: int) -> tuple[float, float]:
    """The CPU time, and the time outside the loops that run on several threads."""
    cpu, start, shared = time.process_time(), time.perf_counter(), _core.parallel_seconds()
    cm.evaluate(*pair, n_threads=threads)
    alone = time.perf_counter() - start - (_core.parallel_seconds() - shared)
    return time.process_time() - cpu, alone


def cores() -> Rows:
    yield (
        "Workload",
        "One thread",
        "Two ÷ one",
        f"CPU time, {MANY} ÷ one",
        "Serial share",
        "Gain predicted at 32 cores",
    )
    for name in (
        "noisy-1e6-1e4",
        "zipf-1e6-1e5",
        "noisy-1e6-1e5",
        *(x for x in READS if "1e7" in x),
    ):
        pair = make(name)
        one, two = best_of(*(functools.partial(cm.evaluate, *pair, n_threads=n) for n in (1, 2)))
        assert one.answer == two.answer
        gain = two.seconds / one.seconds
        row = [name, duration(one), at_most(gain, 0.67) if "1e6-" in name else number(gain)]
        if "1e7" not in name:
            yield *row, "", "", ""
            continue
        runs = [[_costs(pair, threads) for threads in (1, 2, MANY)] for _ in range(REPEATS)]
        base, many = (min(run[place][0] for run in runs) for place in (0, 2))
        serial = min(run[1][1] for run in runs) / base
        predicted = 1 / (serial + (many / base - serial) / MANY)
        yield *row, at_most(many / base, 1.4), at_most(100 * serial, 10, "%"), number(predicted)
