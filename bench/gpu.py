"""Time the silhouette of CUDA tensors beside the torch recipe on the GPU: python -m bench.gpu."""

from __future__ import annotations

import functools
import os

import numpy as np
import torch

import clustermetrics as cm

from .points import make
from .report import Rows, duration, markdown_lines, number
from .suites.internal import check_some, torch_silhouettes
from .timing import best_of

POINTS = (
    "mixture-15e3-50-30",
    "mixture-7e4-50-30",
    "mixture-7e4-784-10",
    "shuffled-3e4-50-10",
    "tiny-3e4-20-1e4",
    "pixels3:16",
    "mixture-1e6-50-100",
)
# The recipe is given the quickest of these blocks.
BLOCKS = (256, 1024, 4096)


def silhouette() -> Rows:
    yield "Points", "Our time", "torch on the GPU", "torch ÷ ours", "torch's worst error"
    for name in POINTS:
        X, labels = make(name)
        tensors = [torch.as_tensor(x, device="cuda") for x in (X, labels.astype(np.int64))]
        torch_silhouettes(*(x[:1000] for x in tensors))  # which loads its kernels
        ours, *recipes = best_of(
            functools.partial(cm.silhouette_samples, *tensors),
            *(functools.partial(torch_silhouettes, *tensors, block) for block in BLOCKS),
        )
        recipe = min(recipes, key=lambda timed: timed.seconds)
        check_some(ours.answer, X, labels, "euclidean")
        assert abs(ours.answer.mean() - recipe.answer.mean()) < 1e-3
        error = np.abs(ours.answer - recipe.answer).max()
        ratio = number(recipe.seconds / ours.seconds)
        yield name, duration(ours), duration(recipe), ratio, f"{error:.0e}"


if __name__ == "__main__":
    cores = len(os.sched_getaffinity(0))
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, and {cores} cores.")
    for line in markdown_lines(silhouette()):
        print(line, flush=True)
