"""One side of a comparison, in the one form that all later steps know."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from .._base.extras import is_instance
from .._base.types import Labels
from .encoded import Encoded
from .libraries import encode


class Side(NamedTuple):
    name: str  # for messages
    labels: Encoded
    index: Any = None  # that of a pandas container


class Unread(NamedTuple):
    """A side that is read a part at a time, and never as a whole."""

    name: str
    labels: Any
    index: Any = None


def is_on_dask(value: object) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and dask.is_dask_collection(value)


def side_of(labels: Labels, name: str, threads: int, *, in_parts: bool = False) -> Side | Unread:
    """`in_parts` leaves a NumPy array unread too, for a call that will cut it up anyway."""
    if isinstance(labels, Side | Unread):
        return labels
    if in_parts if isinstance(labels, np.ndarray) else is_on_dask(labels):
        return Unread(name, labels)
    return Side(name, encode(labels, name, threads), index_of(labels))


def index_of(labels: Labels) -> Any:
    return labels.index if is_instance(labels, "pandas", "Series", "DataFrame") else None
