"""Batches, a billion points on disk, Dask, and the command line."""

from __future__ import annotations

import contextlib
import functools
import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import dask.array as da
import numpy as np
import pyarrow as pa
from dask import delayed
from distributed import Client, LocalCluster
from pyarrow import csv

import clustermetrics as cm
from clustermetrics._cli import main

from ..report import Rows, duration, memory, number
from ..timing import Timed, best_of, in_child, peak_bytes
from ..workloads import Pair, make
from .others import HEADER, slower

CHUNK, CHUNKS = 10**7, 100


def _accumulated(batches: Iterable[Pair], n_threads: int | None = None) -> dict[str, float]:
    counter = cm.Accumulator(n_threads=n_threads)
    for true, pred in batches:
        counter.update(true, pred)
    return counter.table().scores()


def batches() -> Rows:
    yield HEADER
    pair = make("noisy-1e7-1e5")
    parts = list(zip(*(np.split(side, 1000) for side in pair), strict=True))
    ours, single = best_of(lambda: _accumulated(parts), lambda: cm.evaluate(*pair))
    assert ours.answer == single.answer
    yield slower("1,000 batches, noisy-1e7-1e5", ours, "one call", single, 5)


def _write_billion(folder: Path) -> list[Path]:
    """100,000 classes, a fifth of whose points stray into the next eight clusters."""
    paths = [folder / "true.bin", folder / "pred.bin"]
    rng = np.random.default_rng(0)
    with paths[0].open("wb") as true_file, paths[1].open("wb") as pred_file:
        for _ in range(CHUNKS):
            true = rng.integers(10**5, size=CHUNK, dtype=np.int32)
            true.tofile(true_file)
            (true + rng.integers(-31, 9, size=CHUNK, dtype=np.int8).clip(0)).tofile(pred_file)
    return paths


def _chunk(path: Path, position: int) -> np.ndarray:
    return np.memmap(path, np.int32, "r", 4 * CHUNK * position, CHUNK)


def _on_dask(paths: list[Path]) -> list[Timed]:
    lazy = [
        da.concatenate(
            [da.from_delayed(delayed(_chunk)(path, i), (CHUNK,), np.int32) for i in range(CHUNKS)]
        )
        for path in paths
    ]
    cluster = LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        return best_of(
            lambda: cm.evaluate(*lazy),
            lambda: _accumulated((_chunk(paths[0], i), _chunk(paths[1], i)) for i in range(CHUNKS)),
            enough=20,
        )


def billion() -> Rows:
    yield "1e9 int32 points", "Time", "ns a point", "Note"
    with tempfile.TemporaryDirectory() as folder:
        paths = _write_billion(Path(folder))
        pair = [np.memmap(path, np.int32, "r") for path in paths]
        read, single = best_of(lambda: [x.max() for x in pair], lambda: cm.evaluate(*pair))
        yield "read", duration(read), number(read.seconds), ""
        # The pages of the files are input, so they are mapped before the peak is reset.
        peak = peak_bytes(lambda: cm.evaluate(*pair), warm_up=lambda: [x.max() for x in pair])
        bound = f"{memory(peak, cm.contingency(*pair))} MB at the peak"
        yield "`np.memmap`, one call", duration(single), number(single.seconds), bound
        ours, loop = _on_dask(paths)
    assert ours.answer == loop.answer == single.answer
    yield "`Accumulator`, 100 chunks", duration(loop), number(loop.seconds), ""
    ratio = slower("", ours, "", loop, 2)[-1]
    yield "Dask, two workers, the same chunks", duration(ours), number(ours.seconds), ratio


def _on_csv(path: Path, pair: Pair) -> list[Timed]:
    csv.write_csv(pa.table({"true": pair[0], "pred": pair[1]}), path)
    arguments = ["score", f"{path}:true", f"{path}:pred", "--format", "json"]

    def in_process() -> str:
        output = io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(io.StringIO()):
            main(arguments)
        return output.getvalue()

    def python(*words: str) -> bytes:
        return subprocess.check_output([sys.executable, *words], stderr=subprocess.DEVNULL)

    return best_of(
        lambda: python("-m", "clustermetrics", *arguments),
        lambda: python("-c", f"from pyarrow import csv; csv.read_csv({str(path)!r})"),
        in_process,
        lambda: csv.read_csv(path).num_rows,
    )


def files() -> Rows:
    yield HEADER
    for name in ("noisy-1e7-1e2", "noisy-1e7-1e5"):
        pair = make(name)
        with tempfile.TemporaryDirectory() as folder:
            timed = in_child(functools.partial(_on_csv, Path(folder) / "labels.csv", pair))
        for label, ours, parse in (("whole process", *timed[:2]), ("after imports", *timed[2:])):
            assert cm.evaluate(*pair).items() <= json.loads(ours.answer)[0].items()
            yield slower(f"`score`, {name}, {label}", ours, "pyarrow's parse", parse, 1.5)
