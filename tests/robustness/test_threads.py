"""Other Python threads, helpful or not."""

import contextlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clustermetrics as cm
from bench import workloads


@contextlib.contextmanager
def repeating(action):
    """Another thread does this over and over."""
    started, stop = threading.Event(), threading.Event()

    def repeat():
        started.set()
        while not stop.is_set():
            action()

    with ThreadPoolExecutor(1) as pool:
        repeated = pool.submit(repeat)
        try:
            started.wait()
            yield
        finally:
            stop.set()
        repeated.result()


def test_concurrent_calls():
    pairs = [workloads.make(name) for name in ("noisy-6e5-10", "zipf-2e5-1e4", "ids-2e5-1e3")]
    expected = [cm.evaluate(*pair, "all") for pair in pairs]
    shared = cm.contingency(*pairs[1])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda pair: cm.evaluate(*pair, "all"), pairs * 3)) == expected * 3
        assert list(pool.map(shared.scores, ["all"] * 4)) == [expected[1]] * 4


@pytest.mark.parametrize("name", ["noisy-2e5-10", "noisy-2e5-1e4", "ids-2e5-1e3"])
@pytest.mark.parametrize("weight", [None, 1, 0.5])
def test_inputs_that_change_to_other_valid_values(name, weight):
    """Labels move among the same classes, so nearly every call can score a mixture."""
    true, pred = workloads.make(name)
    weights = weight and np.full(len(true), weight)
    original, total = true.copy(), len(true) * (weight or 1)
    expected = cm.contingency(true, pred, sample_weight=weights)
    # One point of each class stays, so that no mixture lacks a class.
    moving = np.setdiff1d(np.arange(0, len(true), 3), np.unique(true, return_index=True)[1])

    def scribble():
        true[moving] = original[moving[::-1]]
        true[moving] = original[moving]

    with repeating(scribble):
        tables = [cm.contingency(true, pred, sample_weight=weights) for _ in range(6)]
    for table in tables:
        assert table.total == total
        assert np.array_equal(table.true_labels, expected.true_labels)
        assert np.array_equal(table.pred_sizes, expected.pred_sizes)
    assert cm.contingency(true, pred, sample_weight=weights) == expected


@pytest.mark.parametrize("name", ["noisy-2e5-10", "noisy-2e5-1e4", "ids-2e5-1e3"])
@pytest.mark.parametrize("weight", [None, 1, 0.5])
def test_inputs_that_change_during_the_call(name, weight):
    """Any call may fail here, but only for what was written, and none spoils a later call."""
    true, pred = workloads.make(name)
    weights = weight and np.full(len(true), weight)
    original, rng = true.copy(), np.random.default_rng(0)
    expected = cm.evaluate(true, pred, ["acc", "nmi"], sample_weight=weights)

    def scribble():
        true[::3] = rng.integers(-(2**63), 2**63 - 1)
        if weight:
            weights[::5] = rng.choice([-1, 0, 2**62])
            weights[:] = weight
        true[:] = original

    messages = []
    with repeating(scribble):
        for _ in range(12):
            try:
                scores = cm.evaluate(true, pred, ["acc", "nmi"], sample_weight=weights)
            except (RuntimeError, ValueError) as error:
                messages.append(str(error))
            else:
                assert all(0 <= score <= 1 for score in scores.values())
    causes = "labels changed|weight|2\\*\\*63" if weight else "labels changed"
    assert [message for message in messages if not re.search(causes, message)] == []
    assert cm.evaluate(true, pred, ["acc", "nmi"], sample_weight=weights) == expected


def test_a_list_that_shrinks_while_it_is_read():
    class Saboteur:
        def __hash__(self):
            labels.clear()
            return 0

    labels = [Saboteur(), "a", "b"]
    with pytest.raises(IndexError):
        cm.evaluate(labels, [0, 1, 2])
