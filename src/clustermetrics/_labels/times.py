"""Times, which libraries hold in different forms, as labels that are equal between them."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.types import Array
from .encoded import Encoded
from .objects import object_array


def as_instants(encoded: Encoded) -> Encoded:
    """For a column with a time zone, which NumPy was given as UTC."""
    return _as_objects(encoded, lambda moment: moment.replace(tzinfo=datetime.timezone.utc))


def as_times_of_day(encoded: Encoded) -> Encoded:
    """For times of day, which NumPy was given as the time since midnight."""
    return _as_objects(encoded, lambda elapsed: (datetime.datetime.min + elapsed).time())


def _as_objects(encoded: Encoded, convert: Callable[[Any], Any]) -> Encoded:
    def decode(keys: Array) -> Array:
        labels = encoded.decode(keys)
        coarse = labels.astype(f"{labels.dtype.kind}8[us]")
        # Python's types have no nanoseconds and few years. Such a label stays NumPy's.
        fitting = zip(coarse.tolist(), coarse == labels, labels, strict=True)
        return object_array(
            [convert(x) if fits and not isinstance(x, int) else own for x, fits, own in fitting]
        )

    return encoded._replace(decode=decode)


def as_numpy_time(label: Any) -> Any:
    """A date, a duration or a datetime without a zone in NumPy's form, which hashes differently."""
    is_moment = isinstance(label, datetime.date) and getattr(label, "tzinfo", None) is None
    if not (is_moment or isinstance(label, datetime.timedelta)):
        return label
    if hasattr(label, "to_numpy"):  # pandas keeps nanoseconds
        return label.to_numpy()
    return np.datetime64(label) if is_moment else np.timedelta64(label)
