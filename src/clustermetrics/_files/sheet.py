"""What every file format is brought to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

# A NumPy array, masked where labels are missing, or an Arrow column. Text is always in Arrow.
Values: TypeAlias = Any


class Reading(NamedTuple):
    """The user's overrides. None leaves the matter to the file."""

    on: tuple[str, ...] = ()
    sep: str | None = None  # empty for whole lines
    skip: int | None = None
    header: bool | None = None
    na: tuple[str, ...] | None = None
    encoding: str | None = None


class Loaded(NamedTuple):
    columns: list[Values]
    empty_rows: Any = None  # a mask of the rows in which every cell is empty, if there is any


class Sheet(NamedTuple):
    """An opened file, none of whose labels is read yet."""

    names: Sequence[str]  # of its columns or variables; empty text for one that has no name
    form: str  # how it is read, for the user to check
    load: Callable[[Sequence[int]], Loaded]
    advice: str = ""  # for a user who named no column


def size_of(values: Values) -> int:
    return int(values.size) if isinstance(values, np.ndarray) else len(values)


def missing_mask(values: Values) -> Any:
    """A flat mask of the missing labels, or None if there is none."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind not in "fmM":
            return None
        mask = (values != values).ravel()
    elif values.null_count or values.type in ("float", "double"):
        mask = values.is_null(nan_is_null=True).to_numpy()
    else:
        return None
    return mask if mask.any() else None
