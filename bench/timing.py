"""Timing a job, here or in a capped child process. The latter needs Linux."""

from __future__ import annotations

import ctypes
import itertools
import math
import multiprocessing
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Job = Callable[[], Any]

REPEATS = 5
# Quick jobs are repeated for this long, since the best of five would still be noisy.
LEAST_SECONDS = 0.5
# A job whose runs have taken this long is not repeated: noise is small beside it.
ENOUGH_SECONDS = 8
PEER_SECONDS = 20
PEER_BYTES = 8 << 30


class Timed(NamedTuple):
    seconds: float
    answer: Any = None
    failure: str = ""  # why there is no answer; `seconds` is then the cap, or infinite


def best_of(*jobs: Job, enough: float = ENOUGH_SECONDS, least_runs: int = 1) -> list[Timed]:
    """The jobs take turns, so that a slow spell of the machine touches them all."""
    best, spent = [Timed(math.inf) for _ in jobs], [0.0 for _ in jobs]
    for turn in itertools.count():
        limit = enough if turn >= least_runs else math.inf
        if min(spent) >= limit or (turn >= REPEATS and sum(spent) > LEAST_SECONDS):
            break
        for place, job in enumerate(jobs):
            if spent[place] < limit:
                start = time.perf_counter()
                answer = job()
                seconds = time.perf_counter() - start
                spent[place] += seconds
                if seconds < best[place].seconds:
                    best[place] = Timed(seconds, answer)
    return best


def in_child(job: Job, seconds: float | None = None) -> Any:
    """The result of a job in a fork of this process, which shares its arrays."""
    ours, theirs = multiprocessing.Pipe()

    def serve() -> None:
        try:
            theirs.send(job())
        except Exception as error:
            theirs.send(error)

    child = multiprocessing.get_context("fork").Process(target=serve)
    child.start()
    theirs.close()
    try:
        if not ours.poll(seconds):
            raise TimeoutError
        result = ours.recv()
    finally:
        child.kill()
        child.join()
    if isinstance(result, Exception):
        raise result
    return result


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """For a peer whose threads would stay behind, and hang in the forks that follow."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def capped(prepare: Callable[..., Job], *inputs: Any, seconds: float = PEER_SECONDS) -> Timed:
    """Time a peer under the caps. `prepare` brings the inputs to the form it likes, untimed."""

    def measure() -> Timed:
        limit = _status("VmSize") + PEER_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        return best_of(prepare(*inputs), enough=min(ENOUGH_SECONDS, seconds / 3))[0]

    try:
        return in_child(measure, seconds)
    except TimeoutError:
        return Timed(seconds, failure=f"over {seconds:g} s")
    except MemoryError:
        return Timed(math.inf, failure=f"over {PEER_BYTES >> 30} GB")
    except (EOFError, ValueError, OverflowError, RuntimeError):
        return Timed(math.inf, failure="fails")


def peak_bytes(job: Job, warm_up: Job = lambda: None) -> int:
    """The memory that a job takes beyond its input."""

    def measure() -> int:
        warm_up()
        ctypes.CDLL(None).malloc_trim(0)  # or the job could reuse freed pages unseen
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = _status("VmRSS")
        job()
        return _status("VmHWM") - before

    return in_child(measure)


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) << 10 for line in lines if line.startswith(field))
