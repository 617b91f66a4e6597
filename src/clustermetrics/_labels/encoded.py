"""The form that every container of labels is brought to."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .._base.types import Array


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

    def reshaped(self, shape: tuple[int, ...]) -> Encoded:
        return self if shape == self.keys.shape else self._replace(keys=self.keys.reshape(shape))
