"""The ids of points. They are equal as labels are: exactly, at any size, and "1" is not 1."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from .. import _core
from .._scoring.errors import InvalidParameterError
from .._scoring.labels import Labels, from_array, from_items, from_strings
from .._scoring.types import Array, flattened
from .._scoring.values import concatenate, object_array, plain_scalar, python_labels
from .._support.pickling import _WrittenId
from .containers import columns_of, from_container, is_stream, require_at_most
from .foreign import on_host

# Stands between the parts of an id that a file holds in several columns.
PART_SEPARATOR = "\x1f"


class Ids:
    __slots__ = ("__weakref__", "from_file", "labels", "last_search")

    def __init__(self, labels: Labels, from_file: bool = False) -> None:
        self.labels = labels  # flat and plain, with none missing: keys are equal just where ids are
        # Text files give ids no type, so those of any file are compared as they are written.
        self.from_file = from_file
        # The columns of one file share their ids, which are then searched once for all of them.
        self.last_search: tuple[weakref.ref[Ids], Array] | None = None

    @property
    def size(self) -> int:
        return len(self.labels.keys)

    @property
    def are_integers(self) -> bool:
        return self.labels.keys_are_labels and self.labels.keys.dtype.kind in "iu"

    def take(self, positions: Array) -> Ids:
        return Ids(self.labels.take(positions), self.from_file)

    def values(self, positions: Any = slice(None)) -> Array:
        keys: Array = self.labels.keys[positions]
        if self.labels.keys_are_labels:
            return keys
        return self.labels.labels_of(keys.astype(np.int64))[0]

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

    def first_repeat(self) -> int | None:
        return _core.first_repeat(self.labels.keys, 0)


def ids_of(values: Any, name: str, *, from_file: bool = False) -> Ids:
    """A copy of the ids in any container. They may still repeat."""
    values = on_host(list(values) if is_stream(values) else values, name)
    columns = columns_of(values) or []
    if len(columns) > 1:
        parts = (python_labels(ids_of(column, name).values()) for column in columns)
        values = list(zip(*parts, strict=True))
    if isinstance(values, Sequence | Set | Mapping) and not isinstance(values, str | bytes):
        values = list(values)
        ids = as_ids(from_items(values, name))
    else:
        ids = as_ids(from_container(values, name))
    if ids.labels.keys_are_labels:
        return Ids(ids.labels, from_file)
    return _as_written(ids) if from_file or _holds_written_id(values) else ids


def _holds_written_id(items: Any) -> bool:
    """Either end is looked at, as users put further ids before or after those of a file."""
    if str(getattr(items, "dtype", "")) == "object":
        items = np.asarray(items).reshape(-1)
    elif not isinstance(items, list):
        return False
    ends = (*items[:1], *items[-1:])
    return any(type(x[0] if type(x) is tuple and x else x) is _WrittenId for x in ends)


def as_ids(labels: Labels) -> Ids:
    if len(flattened(labels.shape)) != 1:
        raise InvalidParameterError(f"{labels.name} must be 1D: shape is {labels.shape}.")
    labels = labels._replace(keys=labels.keys.flatten())
    if not labels.is_plain:
        distinct, codes = labels.factorize()
        labels = Labels(labels.name, codes, distinct.__getitem__, missing_key=-1)
    is_missing = labels.missing_points()
    if is_missing.any():
        raise ValueError(f"{labels.name} has a missing id, at position {is_missing.argmax()}.")
    return Ids(labels)


def distinct_ids(values: Any, name: str) -> Ids:
    require_at_most(_core.MAX_CLUSTERS, values, name)
    ids = ids_of(values, name)
    if (repeat := ids.first_repeat()) is not None:
        raise ValueError(
            f"{name} has a duplicate id: {ids.at(repeat)!r} comes again at position {repeat}. "
            "Each point needs an id of its own."
        )
    return ids


def locate(wanted: Ids, among: Ids, threads: int = 0) -> Array:
    """The position of each wanted id among the others, or -1. It must not be changed."""
    last = among.last_search
    if last and last[0]() is wanted:
        return last[1]
    if (wanted.from_file or among.from_file) and not (wanted.are_integers and among.are_integers):
        positions = _locate_as_written(wanted, among, threads)
    else:
        positions = _core.locate(*_comparable_keys(wanted, among, threads), threads)
    if wanted.from_file:
        among.last_search = weakref.ref(wanted), positions
    return positions


def _locate_as_written(wanted: Ids, among: Ids, threads: int) -> Array:
    are_both_files = wanted.from_file and among.from_file
    wanted, among = _as_written(wanted), _as_written(among)
    # Against a file's single column, the parts of an id are joined as files usually join them.
    glue = "_" if are_both_files and _parts(wanted) != _parts(among) else PART_SEPARATOR
    keys = _comparable_keys(_glued(wanted, glue), _glued(among, glue), threads)
    positions = _core.locate(*keys, threads)
    if (positions < 0).any() and any(may_spell_floats(x.labels) for x in (wanted, among)):

        def plain(text: str) -> str:
            return glue.join(map(whole_number_text, text.split(PART_SEPARATOR)))

        lost, free = np.flatnonzero(positions < 0), np.setdiff1d(np.arange(among.size), positions)
        places = dict(zip(map(plain, among.values(free).tolist()), free, strict=True))
        texts = wanted.values(lost).tolist()
        found = {text: places.pop(plain(text), -1) for text in dict.fromkeys(texts)}
        positions[lost] = [found[text] for text in texts]
    return positions


def may_spell_floats(labels: Labels) -> bool:
    text = labels.text[1].tobytes().lower() if labels.text else b""
    return b".0" in text or b"e+" in text


def whole_number_text(text: str) -> str:
    """pandas writes 7 as 7.0 if its column once had a gap, and R writes 100000 as 1e+05."""
    if not re.fullmatch(r"-?(0|[1-9]\d*)(\.0*|(\.\d+)?[eE]\+\d+)", text):
        return text
    number = float(text)
    return str(int(number)) if number.is_integer() and abs(number) <= 2**53 else text


def _comparable_keys(first: Ids, second: Ids, threads: int) -> tuple[Array, Array]:
    """Integers for both lists that are equal just where the ids are."""
    ours, theirs = first.labels, second.labels
    is_exact = np.result_type(ours.keys, theirs.keys).kind != "f"  # uint64 beside int64 is not
    if ours.keys_are_labels and theirs.keys_are_labels and is_exact:
        return ours.keys, theirs.keys
    if ours.text and theirs.text:
        codes = from_strings([ours.text, theirs.text], "ids", threads).keys
        return codes[ours.keys], codes[len(ours.text[0]) - 1 :][theirs.keys]
    values = concatenate([first.values(), second.values()])
    keys = as_ids(from_array(values, "ids", threads)).labels.keys
    return keys[: first.size], keys[first.size :]


def _parts(written: Ids) -> int:
    return int(written.values([0])[0].count(PART_SEPARATOR)) + 1 if written.size else 1


def _as_written(ids: Ids) -> Ids:
    """As the text that a file would hold."""
    if ids.labels.text:
        return Ids(ids.labels, from_file=True)
    return _respelt(ids, str if ids.are_integers else _text_of)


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
    written = Ids(from_strings([(offsets, data)], "ids", 0), from_file=True)
    if spell is not str and written.first_repeat() is not None:
        owners = np.empty(ids.size, np.intp)
        owners[written.labels.keys] = np.arange(ids.size)
        twins = owners[written.labels.keys]
        clashes = np.flatnonzero(ids.labels.keys[twins] != ids.labels.keys)
        if len(clashes):
            raise ValueError(
                f"The ids {ids.at(clashes[0])!r} and {ids.at(twins[clashes[0]])!r} differ, but "
                f"beside the other side both are the text {written.at(clashes[0])!r}. Give both "
                "sides ids of the same type, and of the same columns."
            )
    return written
