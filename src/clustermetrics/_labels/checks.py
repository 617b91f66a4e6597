"""Labels that are missing, mistyped or no labels at all."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.scalars import as_number
from .._base.types import Array
from .._base.wording import option, plural
from .distinct import is_among, missing_points
from .sides import Side


def missing_error(side: Side) -> ValueError:
    mask = missing_points(side.labels)
    first = tuple(int(index) for index in np.unravel_index(np.argmax(mask), mask.shape))
    place = f"at position {first[0] if len(first) == 1 else first}"
    if side.ids:
        place = f"for the id {side.ids.at(first[0])!r}"
    return ValueError(
        f"{side.name} has {plural(int(np.count_nonzero(mask)), 'missing value')}, the first "
        f"{place}. Pass {option('missing', 'drop')} to leave out points whose label contains NaN, "
        "None or a null."
    )


def find_twin(labels: Array, value: Any) -> Any:
    """The label that an option which matched nothing may have meant: -1 for "-1", and the like."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    twins = [text, text.encode(errors="replace"), *(value if isinstance(value, tuple) else ())]
    if (number := as_number(text)) is not None and abs(number) < 2**64:
        twins += [number, f"{number:.20g}", str(float(number)), f"{number:.18e}"]
    found = labels[is_among(labels, twins)]
    return found[:1].tolist()[0] if len(found) else None


def check_floats(name: str, labels: Array) -> None:
    if labels.dtype == object:
        labels = np.array([x for x in labels.tolist() if isinstance(x, float | np.floating)])
    if labels.dtype.kind != "f":
        return
    if np.isinf(labels).any():
        raise ValueError(f"{name} contains infinity, which is not a label.")
    fractional = labels[labels != np.floor(labels)]
    if len(fractional):
        warn(
            f"Clustering metrics expects discrete values but received continuous values for "
            f"{name}, such as {fractional[0]}. The labels look continuous; each distinct value "
            "counts as one cluster."
        )
