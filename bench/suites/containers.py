"""Labels as they come: other types and layouts, strings, ids, and volumes on disk."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import zarr

import clustermetrics as cm

from ..report import Rows, at_most, duration
from ..timing import Timed, best_of, in_child, peak_bytes
from ..workloads import make
from .others import HEADER, slower

SMALL_CALLS = 200


def _forms(name: str) -> Iterator[tuple[str, Any, Any]]:
    true, pred = make(name)
    yield "Whole floats", true.astype(float), pred.astype(float)
    yield "Nullable integers", pd.array(true, "Int64"), pd.array(pred, "Int64")
    yield "Wide ids", *make(name.replace("noisy", "ids"))
    yield "One far outlier", np.where(np.arange(len(true)) == len(true) // 2, 10**15, true), pred
    yield (
        "One C and one Fortran image",
        true.reshape(2000, -1),
        np.asfortranarray(pred.reshape(2000, -1)),
    )


def _repeated(*arguments: Any, **options: Any) -> Any:
    return lambda: [cm.adjusted_rand_score(*arguments, **options) for _ in range(SMALL_CALLS)].pop()


def integers() -> Rows:
    yield HEADER
    plain = functools.partial(cm.evaluate, *make("noisy-1e7-1e2"))
    for label, true, pred in _forms("noisy-1e7-1e2"):
        ours, theirs = best_of(functools.partial(cm.evaluate, true, pred), plain)
        assert abs(ours.answer["acc"] - theirs.answer["acc"]) < 2e-7  # the outlier's one point
        yield slower(f"{label}, noisy-1e7-1e2", ours, "int64", theirs, 3)
    true, pred = make("noisy-1e3-10")
    for label, job, expected in (
        ("Series", _repeated(pd.Series(true), pd.Series(pred)), pred),
        ("lists", _repeated(true.tolist(), pred.tolist()), pred),
        (
            "arrays with `noise=`",
            _repeated(true, pred, noise=0),
            np.where(pred, pred, -1 - np.arange(1000)),
        ),
    ):
        ours, theirs = (
            Timed(x.seconds / SMALL_CALLS, x.answer) for x in best_of(job, _repeated(true, pred))
        )
        assert ours.answer == cm.adjusted_rand_score(true, expected)
        yield slower(f"ARI of 1,000 points as {label}", ours, "arrays", theirs, 4)


def _in_batches(true: np.ndarray, pred: np.ndarray) -> cm.Contingency:
    counter = cm.Accumulator()
    for batch in zip(np.split(true, 100), np.split(pred, 100), strict=True):
        counter.update(*batch)
    return counter.table()


def _joined(as_text: bool) -> list[Timed]:
    (true, pred), rng = make("noisy-1e6-1e3"), np.random.default_rng(0)
    ids, order = rng.permutation(10**7)[: len(true)], rng.permutation(len(true))
    if as_text:
        ids = pd.array([f"id_{x}" for x in ids.tolist()], "string[pyarrow]")
    other_ids, other = ids[order], pred[order]
    ours, theirs = best_of(
        lambda: cm.evaluate(cm.Partition(true, ids), cm.Partition(other, other_ids)),
        lambda: pd.Series(other, other_ids).reindex(ids),
    )
    assert ours.answer == cm.evaluate(true, theirs.answer.to_numpy())
    return [ours, Timed(theirs.seconds)]


def _write_volumes(kind: str, folder: Path) -> None:
    shape, chunks = (256, 1024, 1024), (64, 128, 128)
    line = np.arange(shape[1] * shape[2], dtype=np.uint32).reshape(shape[1:])
    for name, divisor in (("true", 2048), ("pred", 1024)):
        values = np.broadcast_to(line // divisor, shape)
        if kind == "zarr":
            zarr.open(str(folder / name), mode="w", shape=shape, chunks=chunks, dtype="u4")[:] = (
                values
            )
        else:
            with h5py.File(folder / name, "w") as file:
                file.create_dataset("x", data=values, chunks=chunks)


def _score_volumes(kind: str, folder: Path) -> dict[str, float]:
    paths = [str(folder / name) for name in ("true", "pred")]
    return cm.evaluate(
        *(zarr.open(x, mode="r") if kind == "zarr" else h5py.File(x)["x"] for x in paths)
    )


def _timed_volumes(kind: str, folder: Path) -> Timed:
    return best_of(lambda: _score_volumes(kind, folder), enough=2)[0]


def names() -> Rows:
    yield HEADER
    pair = [
        np.array([f"entity_{x}" for x in side.tolist()], object) for side in make("noisy-1e6-63e4")
    ]
    whole, batches, theirs = best_of(
        functools.partial(cm.contingency, *pair),
        functools.partial(_in_batches, *pair),
        lambda: [len(pd.factorize(side)[1]) for side in pair],
    )
    assert whole.answer == batches.answer
    assert list(whole.answer.shape) == theirs.answer
    yield slower(
        "`contingency`, 1e6 Python strings, half distinct", whole, "`pd.factorize`", theirs, 2
    )
    yield slower("The same in 100 batches", batches, "`pd.factorize`", theirs, 4)
    for label, as_text in (("integer", False), ("Arrow string", True)):
        ours, theirs = in_child(functools.partial(_joined, as_text))
        yield slower(f"Two partitions of 1e6 shuffled {label} ids", ours, "`reindex`", theirs, 1)


def volumes() -> Rows:
    yield "Two volumes of 1 GB each", "Time", "Peak MB"
    for kind in ("HDF5", "zarr"):
        with tempfile.TemporaryDirectory() as folder:
            # A process for each step, so that the peak finds no memory left by the others.
            in_child(functools.partial(_write_volumes, kind, Path(folder)))
            peak = peak_bytes(functools.partial(_score_volumes, kind, Path(folder)))
            timed = in_child(functools.partial(_timed_volumes, kind, Path(folder)))
        assert timed.answer["acc"] == 0.5
        yield kind, duration(timed), at_most(peak / 1e6, 128)
