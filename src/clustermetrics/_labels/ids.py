"""The ids of points. They are equal as labels are: exactly, at any size, and "1" is not 1."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.errors import InvalidParameterError
from .._base.limits import MAX_LINKED_POINTS, require_at_most
from .._base.scalars import whole_number_text
from .._base.tensors import on_host
from .._base.types import Array
from .arrays import encode_array, encode_items, encode_string_chunks
from .distinct import concatenate, decode_keys, factorized, missing_points, python_labels
from .encoded import Encoded, from_codes
from .libraries import encode, is_stream
from .objects import object_array

# Stands between the parts of an id that a file holds in several columns.
PART_SEPARATOR = "\x1f"


class Ids(NamedTuple):
    encoded: Encoded  # flat and plain, with none missing: keys are equal just where ids are
    # Text files give ids no type, so those of any file are compared as they are written.
    from_file: bool = False

    @property
    def size(self) -> int:
        return len(self.encoded.keys)

    def values(self, positions: Any = slice(None)) -> Array:
        keys: Array = self.encoded.keys[positions]
        if self.encoded.keys_are_labels:
            return keys
        return decode_keys(self.encoded, keys.astype(np.int64))[0]

    def at(self, position: int) -> Any:
        (value,) = python_labels(self.values([position]))
        return (
            value.replace(PART_SEPARATOR, ", ") if self.from_file and type(value) is str else value
        )


def ids_of(values: Any, name: str) -> Ids:
    """A copy of the ids in any container. They may still repeat."""
    values = on_host(list(values) if is_stream(values) else values, name)
    if isinstance(values, Sequence | Set | Mapping) and not isinstance(values, str | bytes):
        return as_ids(encode_items(list(values), name), name)
    return as_ids(encode(values, name), name)


def as_ids(encoded: Encoded, name: str) -> Ids:
    shape = encoded.keys.shape
    if len(shape) != 1 and not (len(shape) == 2 and 1 in shape):
        raise InvalidParameterError(f"{name} must be 1D: shape is {shape}.")
    encoded = encoded._replace(keys=encoded.keys.flatten())
    if not encoded.is_plain:
        encoded = from_codes(*factorized(encoded))
    if (missing := missing_points(encoded)).any():
        raise ValueError(f"{name} has a missing id, at position {missing.argmax()}.")
    return Ids(encoded)


def distinct_ids(values: Any, name: str) -> Ids:
    require_at_most(MAX_LINKED_POINTS, values, name)
    ids = ids_of(values, name)
    if (repeat := first_repeat(ids)) is not None:
        raise ValueError(
            f"{name} has a duplicate id: {ids.at(repeat)!r} comes again at position {repeat}. "
            "Each point needs an id of its own."
        )
    return ids


def first_repeat(ids: Ids) -> int | None:
    return _core.first_repeat(ids.encoded.keys, 0)


def positions_as_ids(count: int) -> Ids:
    return Ids(encode_array(np.arange(count), "positions"))


def locate(wanted: Ids, among: Ids, threads: int = 0) -> Array:
    """The position of each wanted id among the others, or -1."""
    positions = _core.locate(*_comparable_keys(wanted, among, threads), threads)
    if (positions < 0).any() and (_may_spell_floats(wanted) or _may_spell_floats(among)):
        # pandas writes the id 7 as 7.0 if its column once had a gap, and R 100000 as 1e+05.
        lost, free = np.flatnonzero(positions < 0), np.setdiff1d(np.arange(among.size), positions)
        places = dict(zip(map(whole_number_text, among.values(free).tolist()), free, strict=True))
        positions[lost] = [
            places.pop(whole_number_text(x), -1) for x in wanted.values(lost).tolist()
        ]
    return positions


def _may_spell_floats(ids: Ids) -> bool:
    text = ids.encoded.text[1].tobytes().lower() if ids.from_file and ids.encoded.text else b""
    return b".0" in text or b"e+" in text


def _comparable_keys(first: Ids, second: Ids, threads: int) -> tuple[Array, Array]:
    """Integers for both lists that are equal just where the ids are."""
    ours, theirs = first.encoded, second.encoded
    is_exact = np.result_type(ours.keys, theirs.keys).kind != "f"  # uint64 beside int64 is not
    if ours.keys_are_labels and theirs.keys_are_labels and is_exact:
        return ours.keys, theirs.keys
    is_respelt = (first.from_file or second.from_file) and _form(first) != _form(second)
    if ours.text and theirs.text and not is_respelt:
        codes = encode_string_chunks([ours.text, theirs.text], threads, as_text=True).keys
        return codes[ours.keys], codes[len(ours.text[0]) - 1 :][theirs.keys]
    values = [_as_written(x.values()) if is_respelt else x.values() for x in (first, second)]
    keys = as_ids(encode_array(concatenate(values), "ids", threads), "ids").encoded.keys
    return keys[: first.size], keys[first.size :]


def _form(ids: Ids) -> int:
    """The parts of an id that is text, or 0 for any other."""
    first = ids.values(slice(1)).tolist()
    return first[0].count(PART_SEPARATOR) + 1 if first and isinstance(first[0], str) else 0


def _as_written(values: Array) -> Array:
    """Against a single column, the parts of an id are joined as files usually join them."""
    if values.dtype.kind in "iu":
        return object_array(list(map(str, values.tolist())))
    items = python_labels(values)
    return object_array([x.replace(PART_SEPARATOR, "_") if type(x) is str else x for x in items])
