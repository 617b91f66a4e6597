"""The ids of points. They are equal as labels are: exactly, at any size, and "1" is not 1."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._base.errors import InvalidParameterError
from .._base.foreign import on_host
from .._base.limits import MAX_LINKED_POINTS, require_at_most
from .._base.pickling import _WrittenId
from .._base.scalars import plain_scalar, whole_number_text
from .._base.types import Array
from .arrays import encode_array, encode_items, encode_string_chunks
from .distinct import concatenate, decode_keys, factorized, missing_points, python_labels
from .encoded import Encoded, from_codes
from .libraries import columns_of, encode, is_stream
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

    def taken(self, positions: Array) -> Ids:
        return self._replace(encoded=self.encoded.taken(positions))

    def values(self, positions: Any = slice(None)) -> Array:
        keys: Array = self.encoded.keys[positions]
        if self.encoded.keys_are_labels:
            return keys
        return decode_keys(self.encoded, keys.astype(np.int64))[0]

    def at(self, position: int) -> Any:
        (value,) = python_labels(self.values([position]))
        is_joined = self.from_file and type(value) is str and PART_SEPARATOR in value
        return tuple(value.split(PART_SEPARATOR)) if is_joined else value

    def for_user(self) -> Array:
        """Those of several columns are tuples. Given back to `ids_of`, they are the same ids."""
        values = self.values()
        if not self.from_file or values.dtype != object:
            return values
        if _parts(self) == 1:
            return object_array(list(map(_WrittenId, values.tolist())))
        return object_array([tuple(map(_WrittenId, x.split(PART_SEPARATOR))) for x in values])


def ids_of(values: Any, name: str, *, from_file: bool = False) -> Ids:
    """A copy of the ids in any container. They may still repeat."""
    values = on_host(list(values) if is_stream(values) else values, name)
    if len(columns := columns_of(values) or ()) > 1:
        parts = (python_labels(ids_of(column, name).values()) for column in columns)
        values = list(zip(*parts, strict=True))
    is_listed = isinstance(values, Sequence | Set | Mapping) and not isinstance(values, str | bytes)
    items = list(values) if is_listed else values
    ids = as_ids(encode_items(items, name) if is_listed else encode(values, name), name)
    if ids.encoded.keys_are_labels:
        return ids._replace(from_file=from_file)
    return _as_written(ids) if from_file or _holds_written_id(items) else ids


def _holds_written_id(items: Any) -> bool:
    """Either end is looked at, as users put further ids before or after those of a file."""
    if str(getattr(items, "dtype", "")) == "object":
        items = np.asarray(items).reshape(-1)
    elif not isinstance(items, list):
        return False
    ends = (*items[:1], *items[-1:])
    return any(type(x[0] if type(x) is tuple and x else x) is _WrittenId for x in ends)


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
    if not (wanted.from_file or among.from_file) or are_integers(wanted, among):
        return _core.locate(*_comparable_keys(wanted, among, threads), threads)
    wanted, among = _as_written(wanted), _as_written(among)
    # Against a single column, the parts of an id are joined as files usually join them.
    glue = PART_SEPARATOR if _parts(wanted) == _parts(among) else "_"
    keys = _comparable_keys(_glued(wanted, glue), _glued(among, glue), threads)
    positions = _core.locate(*keys, threads)
    if (positions < 0).any() and (_may_spell_floats(wanted) or _may_spell_floats(among)):
        # pandas writes the id 7 as 7.0 if its column once had a gap, and R 100000 as 1e+05.
        def plain(text: str) -> str:
            return glue.join(map(whole_number_text, text.split(PART_SEPARATOR)))

        lost, free = np.flatnonzero(positions < 0), np.setdiff1d(np.arange(among.size), positions)
        places = dict(zip(map(plain, among.values(free).tolist()), free, strict=True))
        texts = wanted.values(lost).tolist()
        found = {text: places.pop(plain(text), -1) for text in dict.fromkeys(texts)}
        positions[lost] = [found[text] for text in texts]
    return positions


def are_integers(*lists: Ids) -> bool:
    return all(x.encoded.keys_are_labels and x.encoded.keys.dtype.kind in "iu" for x in lists)


def _may_spell_floats(ids: Ids) -> bool:
    text = ids.encoded.text[1].tobytes().lower() if ids.encoded.text else b""
    return b".0" in text or b"e+" in text


def _comparable_keys(first: Ids, second: Ids, threads: int) -> tuple[Array, Array]:
    """Integers for both lists that are equal just where the ids are."""
    ours, theirs = first.encoded, second.encoded
    is_exact = np.result_type(ours.keys, theirs.keys).kind != "f"  # uint64 beside int64 is not
    if ours.keys_are_labels and theirs.keys_are_labels and is_exact:
        return ours.keys, theirs.keys
    if ours.text and theirs.text:
        codes = encode_string_chunks([ours.text, theirs.text], threads, as_text=True).keys
        return codes[ours.keys], codes[len(ours.text[0]) - 1 :][theirs.keys]
    values = concatenate([first.values(), second.values()])
    keys = as_ids(encode_array(values, "ids", threads), "ids").encoded.keys
    return keys[: first.size], keys[first.size :]


def _parts(written: Ids) -> int:
    return int(written.values([0])[0].count(PART_SEPARATOR)) + 1 if written.size else 1


def _as_written(ids: Ids) -> Ids:
    """As the text that a file would hold."""
    if ids.encoded.text:
        return ids._replace(from_file=True)
    return _respelt(ids, str if are_integers(ids) else _text_of)


def _text_of(value: Any) -> str:
    if isinstance(value, tuple):
        return PART_SEPARATOR.join(map(_text_of, value))
    value = plain_scalar(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _glued(written: Ids, glue: str) -> Ids:
    if glue == PART_SEPARATOR or _parts(written) == 1:
        return written
    return _respelt(written, lambda text: text.replace(PART_SEPARATOR, glue))


def _respelt(ids: Ids, spell: Callable[[Any], str]) -> Ids:
    texts = [spell(x).encode(errors="surrogatepass") for x in python_labels(ids.values())]
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    data = np.frombuffer(b"".join(texts), np.uint8)
    written = Ids(encode_string_chunks([(offsets, data)], 0, as_text=True), True)
    if spell is not str and first_repeat(written) is not None:
        owners = np.empty(ids.size, np.intp)
        owners[written.encoded.keys] = np.arange(ids.size)
        twins = owners[written.encoded.keys]
        if (clashes := np.flatnonzero(ids.encoded.keys[twins] != ids.encoded.keys)).size:
            raise ValueError(
                f"The ids {ids.at(clashes[0])!r} and {ids.at(twins[clashes[0]])!r} differ, but "
                f"beside the other side both are the text {written.at(clashes[0])!r}. Give both "
                "sides ids of the same type, and of the same columns."
            )
    return written
