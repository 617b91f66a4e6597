"""Labels that are missing, mistyped, alike or no labels at all."""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.scalars import as_number
from .._base.types import Array
from .._base.wording import option, plural
from .columns import EncodedColumn
from .distinct import is_among, missing_points
from .origins import FromFile


def missing_error(side: EncodedColumn) -> ValueError:
    mask = missing_points(side.labels)
    count = plural(int(np.count_nonzero(mask)), "missing value")
    if isinstance(side.origin, FromFile):
        return ValueError(
            f"{side.name} has {count} (empty or NA), the first in row {mask.argmax() + 1:,}. Pass "
            f"{option('missing', 'drop')} or {option('missing', 'noise')}, or {option('na', '')} "
            "if NA is a label."
        )
    first = tuple(int(index) for index in np.unravel_index(np.argmax(mask), mask.shape))
    place = f"at position {first[0] if len(first) == 1 else first}"
    if side.ids:
        place = f"for the id {side.ids.at(first[0])!r}"
    return ValueError(
        f"{side.name} has {count}, the first {place}. Pass {option('missing', 'drop')} to leave "
        "out points whose label contains NaN, None or a null."
    )


def warn_of_mistyped(
    name: str, values: Collection[Any], side: EncodedColumn, labels: Array
) -> None:
    """`values` are those of the option `name`, and `labels` the distinct ones of the side."""
    for value, twin in mistyped(labels, values).items():
        warn(
            f"{option(name, value)} matches no label, but {side.name} has {twin!r}. Pass that if "
            "it was meant."
        )


def mistyped(labels: Array, values: Collection[Any]) -> dict[Any, Any]:
    """For each value of an option that matches no label, the label that it may have meant."""
    twins = {value: _twins(value, labels.dtype) for value in values}
    # One pass over the labels leaves the few that can matter.
    near = labels[is_among(labels, [*values, *itertools.chain(*twins.values())])]
    meant = {}
    for value in values if len(near) else ():
        if not is_among(near, [value]).any() and len(found := near[is_among(near, twins[value])]):
            meant[value] = found[:1].tolist()[0]
    return meant


def _twins(value: Any, dtype: np.dtype[Any]) -> list[Any]:
    """Such as -1 for "-1", "-1.0" for -1, and among bytes 255 for -1."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    twins = [text, text.encode(errors="replace"), *(value if isinstance(value, tuple) else ())]
    number = as_number(text)
    if number is None or not abs(number) < 2**64:
        return twins
    twins += [number, f"{number:.20g}", str(float(number)), f"{number:.18e}"]
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
        # A cast has wrapped the label around, perhaps in a narrower type than it has now.
        spans = [2**bits for bits in (8, 16, 32, 64) if -(2 ** (bits - 1)) <= number < 2**bits]
        twins += [number + span if number < 0 else number - span for span in spans]
    return twins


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


def warn_of_lookalikes(texts: Iterable[str], owner: str, kind: str) -> None:
    """Text is taken as written, but "Oak" beside "oak", or "1" beside "1.0", is often a slip."""
    seen: dict[object, str] = {}
    for text in texts:
        plain = unicodedata.normalize("NFKC", text).casefold().strip()
        number = as_number(plain)
        if (other := seen.setdefault(plain if number is None else number, text)) != text:
            warn(f"{owner} has both {other!a} and {text!a}, which count as two {kind}.")
            return
