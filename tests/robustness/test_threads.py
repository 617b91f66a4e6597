"""Other Python threads, helpful or not."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clustermetrics as cm
from bench import workloads


def test_concurrent_calls():
    pairs = [workloads.make(name) for name in ("noisy-6e5-10", "zipf-2e5-1e4", "ids-2e5-1e3")]
    expected = [cm.evaluate(*pair, "all") for pair in pairs]
    shared = cm.contingency(*pairs[1])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda pair: cm.evaluate(*pair, "all"), pairs * 3)) == expected * 3
        assert list(pool.map(shared.scores, ["all"] * 4)) == [expected[1]] * 4


@pytest.mark.parametrize("name", ["noisy-2e5-10", "noisy-2e5-1e4", "ids-2e5-1e3"])
@pytest.mark.parametrize("weight", [None, 1, 0.5])
def test_inputs_that_change_during_the_call(name, weight):
    true, pred = workloads.make(name)
    weights = weight and np.full(len(true), weight)
    original, stop = true.copy(), threading.Event()

    def scribble():
        rng = np.random.default_rng(0)
        while not stop.is_set():
            true[::3] = rng.integers(-(2**63), 2**63 - 1)
            if weight:
                weights[::5] = rng.choice([-1, 0, 2**62])
                weights[:] = weight
            true[:] = original

    with ThreadPoolExecutor(1) as pool:
        pool.submit(scribble)
        try:
            for _ in range(12):
                with contextlib.suppress(RuntimeError, ValueError):
                    scores = cm.evaluate(true, pred, ["acc", "nmi"], sample_weight=weights)
                    assert all(0 <= score <= 1 for score in scores.values())
        finally:
            stop.set()
    assert cm.evaluate(true, pred) == cm.evaluate(original, pred)


def test_a_list_that_shrinks_while_it_is_read():
    class Saboteur:
        def __hash__(self):
            labels.clear()
            return 0

    labels = [Saboteur(), "a", "b"]
    with pytest.raises(IndexError):
        cm.evaluate(labels, [0, 1, 2])
