"""Proof that a matching is the best, on tables too large for any other solver."""

from __future__ import annotations

from typing import Any

import numpy as np

from clustermetrics import _core


def proven_total(core: _core.Table, result: dict[str, Any] | None = None) -> int:
    """The total of a result of `match_forced`, after checking that it is the optimum.

    By weak duality, no matching exceeds the sum of the prices and of the rows' best profits.
    """
    result = result or _core.match_forced(core, 0, "automatic", 32)
    chosen = result["columns"]
    matched = chosen[chosen >= 0]
    assert len(np.unique(matched)) == len(matched)
    is_chosen = core.columns == np.repeat(chosen, np.diff(core.row_start))
    assert np.count_nonzero(is_chosen) == len(matched)
    assert core.counts[is_chosen].sum() == result["total"]

    scale = 1 << result["scale_bits"]
    low, high = result["price_words"].reshape(-1, 2).T
    if int(core.total) * scale < 2**61:
        assert not high.any()
        prices, counts = low.astype(np.int64), core.counts
    else:
        prices = low.astype(object) + (high.astype(object) << 64)
        counts = core.counts.astype(object)
    assert prices.min() >= 0
    profits = np.maximum.reduceat(counts * scale - prices[core.columns], core.row_start[:-1])
    bound = int(prices.sum()) + int(np.maximum(profits, 0).sum())
    assert result["total"] * scale <= bound < (result["total"] + 1) * scale
    return int(result["total"])
