"""The limits of the core's 32-bit positions, checked before anything is copied."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core

MAX_LINKED_POINTS = _core.MAX_CLUSTERS  # each may be a cluster of its own
MAX_SCORED_PAIRS = _core.MAX_SCORED_PAIRS


def require_at_most(limit: int, items: Any, name: str) -> None:
    """Other containers, whose length may be costly or unknown, are refused later by the core."""
    is_sized = isinstance(items, range) or (isinstance(items, np.ndarray) and items.ndim > 0)
    if is_sized and len(items) > limit:
        raise ValueError(f"{name} has {len(items):,} entries, above the limit of {limit:,}.")
