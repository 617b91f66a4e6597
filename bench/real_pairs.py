"""Other people's clusterings, from a folder beside the checkout if it is there."""

from __future__ import annotations

import functools
import os
from pathlib import Path

import numpy as np

from .report import ROOT
from .workloads import Pair

FOLDER = Path(os.environ.get("CLUSTERMETRICS_DATA", ROOT.parent / "shared/data")) / "pairs"


@functools.cache
def real_pairs() -> dict[str, Pair]:
    """Those of integers, made flat, int64 and not negative, as the sort recipe needs them."""
    found = {}
    for path in sorted(FOLDER.glob("*.npz")):
        with np.load(path) as arrays:
            pair = [arrays[name].ravel() for name in ("labels_true", "labels_pred")]
        if all(side.dtype.kind in "iu" for side in pair):
            true, pred = (side.astype(np.int64) - min(0, int(side.min())) for side in pair)
            found[path.stem] = true, pred
    return found
