"""The form that every container of labels is brought to."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base.types import Array, Shape


class Encoded(NamedTuple):
    """An integer key for each point, and the way back from keys to labels.

    Only distinct keys are ever decoded, and only if the labels are needed.
    """

    keys: Array
    decode: Callable[[Array], Array]
    missing_key: int | None = None
    # False if two keys may decode to equal labels, or a key to a missing or a float label.
    is_plain: bool = True
    keys_are_labels: bool = False
    # Whether keys ascend as their labels do, and decode to them in their final dtype.
    keys_ascend: bool = False
    # For text that the core encoded: the offsets and the bytes of the strings, by key.
    text: tuple[Array, Array] | None = None
    # Whether some labels are tuples or frozensets, which may have been meant as clusters.
    has_collections: bool = False

    def reshaped(self, shape: tuple[int, ...]) -> Encoded:
        return self if shape == self.keys.shape else self._replace(keys=self.keys.reshape(shape))

    def masked(self, mask: Array) -> Encoded:
        """With a missing label wherever `mask` is set."""
        if not mask.any():
            return self
        is_code = self.missing_key == -1 and self.keys.dtype.kind == "i"
        keys = self.keys.copy() if is_code else self.keys.astype(np.int64)
        missing_key = _unused_key(keys) if self.missing_key is None else self.missing_key
        keys[mask] = missing_key
        ascend = self.keys_ascend and self.keys.dtype.str[1:] != "u8"  # whose upper half wraps
        return self._replace(
            keys=keys, missing_key=missing_key, keys_are_labels=False, keys_ascend=ascend
        )

    def taken(self, positions: Array) -> Encoded:
        """The points at these positions, with a missing label at position -1."""
        keys = self.keys if len(self.keys) else np.zeros(1, self.keys.dtype)
        return self._replace(keys=keys.take(positions, mode="wrap")).masked(positions < 0)


def from_codes(labels: Array, codes: Array) -> Encoded:
    """Each code is a place among the distinct `labels`, or -1 for a missing label."""
    return Encoded(codes, labels.__getitem__, -1)


def _unused_key(keys: Array) -> int:
    """A key beside the others, so that their range stays narrow."""
    if (highest := int(keys.max())) < np.iinfo(np.int64).max:
        return highest + 1
    distinct = np.unique(keys)
    return int(distinct[~np.isin(distinct - 1, distinct)][-1]) - 1


def flattened(shape: Shape) -> Shape:
    """A single row or column counts as 1D."""
    is_line = len(shape) == 2 and any(isinstance(size, int) and size == 1 for size in shape)
    return (shape[0] * shape[1],) if is_line else shape
