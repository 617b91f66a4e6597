"""Python labels as JSON, keeping their types.

Text, integers, booleans and None stand for themselves. Any other label is [type, value].
"""

from __future__ import annotations

import datetime
import decimal
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np

from .._support.libraries import import_extra, is_instance


def _time_parts(label: Any) -> list[Any]:
    return [label.dtype.str[1:], int(label.astype(np.int64))]


def _numpy_time(parts: list[Any]) -> Any:
    dtype, ticks = parts
    if dtype[:2] not in ("M8", "m8"):
        raise ValueError(f"{dtype!r} is not a type of time")
    return np.array(ticks, np.int64).view(dtype)[()]


def _zoned_datetime(parts: list[Any]) -> datetime.datetime:
    import zoneinfo  # which reads the interpreter's build settings

    text, zone, fold = parts
    return datetime.datetime.fromisoformat(text).replace(tzinfo=zoneinfo.ZoneInfo(zone), fold=fold)


def _timestamp(parts: list[Any]) -> Any:
    text, zone = parts
    stamp = import_extra("pandas", "pandas").Timestamp(text)
    return stamp if zone is None else stamp.tz_convert(zone)


def _timestamp_parts(label: Any) -> list[Any]:
    return [label.isoformat(), getattr(label.tz, "key", None) or getattr(label.tz, "zone", None)]


_WRITERS: dict[type, tuple[str, Callable[[Any], Any]]] = {
    int: ("int", hex),
    float: ("float", float.hex),
    bytes: ("bytes", bytes.hex),
    decimal.Decimal: ("decimal", str),
    uuid.UUID: ("uuid", str),
    datetime.date: ("date", datetime.date.isoformat),
    datetime.time: ("time", datetime.time.isoformat),
    datetime.datetime: ("datetime", datetime.datetime.isoformat),
    datetime.timedelta: ("timedelta", lambda x: [x.days, x.seconds, x.microseconds]),
    np.datetime64: ("numpy_time", _time_parts),
    np.timedelta64: ("numpy_time", _time_parts),
}

_READERS: dict[str, Callable[[Any], Any]] = {
    "int": lambda text: int(text, 16),
    "float": float.fromhex,
    "bytes": bytes.fromhex,
    "tuple": lambda items: tuple(map(from_json, items)),
    "frozenset": lambda items: frozenset(map(from_json, items)),
    "decimal": decimal.Decimal,
    "uuid": uuid.UUID,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda parts: datetime.timedelta(*parts),
    "numpy_time": _numpy_time,
    "zoned_datetime": _zoned_datetime,
    "timestamp": _timestamp,
    "pandas_timedelta": lambda x: import_extra("pandas", "pandas").Timedelta(_numpy_time(x)),
}


def to_json(label: Any, *, with_sets: bool = False) -> Any:
    """The format of a table has no frozensets, and that of a prediction has."""
    kind = type(label)
    if label is None or kind in (str, bool) or (kind is int and abs(label) < 2**53):
        return label
    if kind is datetime.datetime and getattr(label.tzinfo, "key", None):
        return ["zoned_datetime", [label.isoformat(), label.tzinfo.key, label.fold]]
    if kind is tuple or (kind is frozenset and with_sets):
        return [kind.__name__, [to_json(item, with_sets=with_sets) for item in label]]
    if kind in _WRITERS:
        tag, write = _WRITERS[kind]
        return [tag, write(label)]
    if is_instance(label, "pandas", "Timestamp"):
        return ["timestamp", _timestamp_parts(label)]
    if is_instance(label, "pandas", "Timedelta"):
        return ["pandas_timedelta", _time_parts(label.to_numpy())]
    if isinstance(label, np.generic) and not isinstance(label.item(), np.generic):
        return to_json(label.item())
    other_way = "" if with_sets else ", or pickle the table"
    raise TypeError(
        f"A label of type {kind.__name__} cannot be saved: {label!r}. Use Python's numbers, text, "
        f"bytes, times or tuples of those as labels{other_way}."
    )


def from_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    tag, payload = value
    return _READERS[tag](payload)
