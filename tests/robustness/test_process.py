"""Signals, threads, forks and memory: each in an interpreter of its own."""

import sys
from textwrap import dedent

import pytest

from tests.helpers import run_python

pytestmark = [
    pytest.mark.process,
    pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and /proc"),
]

PRELUDE = """
import os, resource, signal, sys, threading, time
import numpy as np
import clustermetrics as cm
from bench import hostile, workloads

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it

def status(field):
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) << 10 for line in lines if line.startswith(field))
"""


def run(script):
    return run_python(PRELUDE + dedent(script))


LONG_JOBS = {
    "sparse counting": """
        labels = np.broadcast_to(np.arange(10**6), (10**7, 10**6))
        job = lambda: cm.evaluate(labels, labels)""",
    "dense counting": """
        labels = np.broadcast_to(np.int8(0), 10**13)
        job = lambda: cm.evaluate(labels, labels)""",
    "matching": """
        rows, columns, counts = hostile.war_sums(10**6, np.random.default_rng(0))
        job = cm.contingency(rows, columns, sample_weight=counts).match""",
    "expected information": """
        n = np.arange(10**5)
        table = cm.contingency(n, n, sample_weight=n * 1000 + 1) + cm.contingency([0], [1])
        job = lambda: table.scores("ami")""",
    "silhouette": """
        X = np.random.default_rng(0).random((10**6, 2))
        job = lambda: cm.silhouette_score(X, np.arange(10**6) % 3)""",
    "DBCV": """
        X = np.random.default_rng(0).random((10**6, 3))
        job = lambda: cm.dbcv_score(X, np.arange(10**6) % 2)""",
    "Manhattan": """
        X = np.random.default_rng(0).random((10**6, 8))
        job = lambda: cm.silhouette_score(X, np.arange(10**6) % 20_000, metric="manhattan")""",
    "nearest centroids": """
        X = np.random.default_rng(0).random((2 * 10**6, 2))
        job = lambda: cm.davies_bouldin_score(X, np.arange(len(X)) // 2)""",
}


@pytest.mark.parametrize("job", LONG_JOBS)
def test_ctrl_c_stops_a_job_that_would_run_for_minutes(job):
    script = f"""{LONG_JOBS[job]}
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            job()
        except KeyboardInterrupt:
            print("stopped", cm.purity_score([0], [0]), len(os.listdir("/proc/self/task")) < 8)
    """
    assert run(script) == "stopped 1.0 True"


def test_a_forked_child_can_score():
    script = """
        pair = workloads.make("zipf-1e6-1e5")
        expected = cm.evaluate(*pair, "all")
        threading.Thread(target=lambda: [cm.evaluate(*pair) for _ in range(20)]).start()
        for _ in range(5):
            if not (child := os.fork()):
                os._exit(cm.evaluate(*pair, "all") != expected)
            print(os.waitpid(child, 0)[1])
    """
    assert run(script).split() == ["0"] * 5


def test_an_accumulator_that_is_busy_at_a_fork():
    script = """
        counter, (inside, forked) = cm.Accumulator(), (threading.Event() for _ in range(2))
        counter.update(["a"], ["a"])

        class Slow:
            def __hash__(self):
                if counter._lock.locked() and os.getpid() == parent:
                    inside.set()
                    forked.wait()
                return 0

        def work():
            counter.update([Slow()], ["a"])
            counter.table()

        parent = os.getpid()
        threading.Thread(target=work).start()
        assert inside.wait(20)
        if not (child := os.fork()):
            signal.alarm(20)
            counter.update(["b"], ["b"])
            os._exit(counter.table().total)
        forked.set()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert run(script) == "3"


def test_exit_while_a_daemon_thread_is_scoring():
    script = """
        pair = workloads.make("noisy-1e5-1e3")
        def score():
            while True:
                cm.evaluate(*pair)
        for _ in range(3):
            threading.Thread(target=score, daemon=True).start()
        time.sleep(0.2)
        print("done")
    """
    assert run(script) == "done"


def test_running_out_of_memory_at_any_point():
    script = """
        true, pred = workloads.make("ids-2e6-1e6")
        expected = cm.evaluate(true, pred, n_threads=4)
        outcomes = set()
        for spare in range(0, 400, 13):
            resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + (spare << 20), -1))
            try:
                outcomes.add(cm.evaluate(true, pred, n_threads=4) == expected)
            except MemoryError:
                outcomes.add("refused")
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(sorted(map(str, outcomes)), cm.evaluate(true, pred) == expected)
    """
    assert run(script) == "['True', 'refused'] True"


@pytest.mark.parametrize(
    ("name", "threads"),
    [("noisy-2e7-1e2", 2), ("noisy-1e7-2e3", 32), ("indep-4e6-1e6", 2)]
    + [("ids-5e6-1e5", threads) for threads in (3, 8, 32)],
)
def test_peak_memory(name, threads):
    script = f"""
        true, pred = workloads.make("{name}")
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
        before = status("VmRSS")
        cm.evaluate(true, pred, n_threads={threads})
        used = status("VmHWM") - before
        table = cm.contingency(true, pred)
        print(used / (64e6 + 48 * table.nnz + 100 * sum(table.shape)))
    """
    assert float(run(script)) <= 1


def test_little_is_kept_between_calls():
    script = """
        pair = workloads.make("indep-1e7-1e6")
        before = status("VmRSS")
        cm.evaluate(*pair)
        print((status("VmRSS") - before) >> 20)
    """
    assert int(run(script)) <= 32 + 8  # the allocator keeps small blocks too


def test_nothing_leaks():
    script = """
        small, large = workloads.make("noisy-20-3"), workloads.make("zipf-2e5-2e4")
        words = ["a", "b", None] * 5

        def work(scale):
            for _ in range(1000 * scale):
                cm.adjusted_rand_score(*small)
            for _ in range(scale):
                cm.evaluate(*large)
                for _ in range(10):
                    cm.contingency(words, np.array(words, str), missing="drop").match().counts

        work(30)
        before = status("VmRSS"), sys.getrefcount(small[0]), sys.getrefcount(words[0])
        work(500)
        after = status("VmRSS"), sys.getrefcount(small[0]), sys.getrefcount(words[0])
        print(after[0] - before[0] < 6 << 20, after[1:] == before[1:])
    """
    assert run(script) == "True True"


def test_the_import_needs_numpy_alone():
    script = """
        import sys, numpy
        before = set(sys.modules)
        import clustermetrics as cm
        cm.contingency(["a"], [1.0], ignore=0).match().relabel([1])
        cm.experiments.compute_clustering_metrics([0], [0])
        loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(sorted(loaded - set(sys.stdlib_module_names) - {"numpy"}))
    """
    assert run_python(script) == "['clustermetrics']"


def test_every_public_name_is_listed_and_pickles_by_it_from_the_start():
    script = """
        import pickle
        listed = set(cm.__all__) <= set(dir(cm))
        functions = [getattr(cm, name) for name in cm.__all__ if name.islower()]
        print(listed, any(b"_api" in pickle.dumps(function) for function in functions))
    """
    assert run(script) == "True False"


def test_omp_num_threads_limits_the_threads():
    script = """
        labels = np.broadcast_to(np.arange(1000, dtype="i2"), (100_000, 1000))
        for setting in ("1", "3"):
            os.environ["OMP_NUM_THREADS"] = setting
            caller = threading.Thread(target=cm.evaluate, args=(labels, labels))
            before = most = len(os.listdir("/proc/self/task"))
            caller.start()
            while caller.is_alive():
                most = max(most, len(os.listdir("/proc/self/task")))
                time.sleep(0.001)
            print(most - before)
            time.sleep(0.1)
    """
    assert run(script).split() == ["1", "3"]


def test_many_threads_under_a_tight_limit():
    script = """
        pair = workloads.make("zipf-1e7-1e5")
        expected, outcomes = cm.evaluate(*pair), set()
        for spare in range(1, 700, 13):
            if not (child := os.fork()):
                resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + (spare << 20), -1))
                try:
                    os._exit(cm.evaluate(*pair, n_threads=64) != expected)
                except MemoryError:
                    os._exit(2)
            outcomes.add(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        print(sorted(outcomes))
    """
    assert run(script) == "[0, 2]"


@pytest.mark.parametrize(
    ("labels", "bytes_each"),
    [
        ("np.array(list('abc'), object)[codes]", 4),
        ("np.array([1, 'b', 2.5j], object)[codes]", 4),
        ("np.array(['oak', 'elm', 'ash'], 'T' if np.__version__ >= '2' else 'U')[codes]", 4),
        ("np.ma.masked_array(codes, codes == 1)", 4),
        ("np.ma.masked_array(codes << 40, codes == 1)", 9),
        ("__import__('polars').Series(['oak', 'elm', 'ash']).gather(codes)", 3 + 28),
        ("np.where(np.arange(len(codes)) == 5, 2**26 - 9, codes)", 0),
        ("np.where(np.arange(len(codes)) == 5, 2**27 - 9, np.arange(len(codes)) % 9999)", 0),
    ],
)
def test_peak_memory_of_other_labels(labels, bytes_each):
    script = f"""
        codes = np.arange(10**7) % 3
        labels = {labels}
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
        before = status("VmRSS")
        cm.evaluate(labels, labels, missing="drop", n_threads=16)
        print((status("VmHWM") - before) / (64e6 + 2 * {bytes_each} * len(codes)))
    """
    assert float(run(script)) <= 1
