"""Arrays and their shapes."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Shape: TypeAlias = tuple[int, ...]


def flattened(shape: Shape) -> Shape:
    """A single row or column counts as 1D."""
    is_line = len(shape) == 2 and any(isinstance(size, int) and size == 1 for size in shape)
    return (shape[0] * shape[1],) if is_line else shape
