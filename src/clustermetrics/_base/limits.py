"""The limits of the core's 32-bit positions, checked before anything is copied."""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import Any

from .. import _core

MAX_LINKED_POINTS = _core.MAX_CLUSTERS  # each may be a cluster of its own
MAX_SCORED_PAIRS = _core.MAX_SCORED_PAIRS


def require_at_most(limit: int, items: Any, name: str) -> None:
    if (length := _known_length(items)) > limit:
        raise ValueError(f"{name} has {length:,} entries, above the limit of {limit:,}.")


def _known_length(items: Any) -> int:
    """0 where it would take a computation, as for a Dask Series. The core refuses those later."""
    if isinstance(items, range):  # which may be too long for `len`
        return (items[-1] - items[0]) // items.step + 1 if items else 0
    if isinstance(items, Sequence | Set):
        return len(items)
    if not hasattr(type(items), "__array__"):
        return 0
    if not hasattr(items, "shape"):  # Arrow's columns
        return len(items) if hasattr(items, "__len__") else 0
    return max((size for size in items.shape if isinstance(size, int)), default=0)
