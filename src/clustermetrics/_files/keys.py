"""Which columns that no one asked for name the rows. The first rows decide."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from .sheet import PEEKED_ROWS, Cells, Sheet
from .text import NUMBER, plain_name

ID_NAME = re.compile(r"(.*[/_. ])?(id|key|index|idx|barcode|name|node|vertex|cell|sample)s?")
FRACTION = re.compile(r"[+-]?(\d*[.,]\d*[1-9]\d*([eE](-\d+|\+?0+))?|\d+[eE]-\d+)")
# Beyond so many columns, only those with the name of an id are looked at.
_SEEN_COLUMNS = 32
# Each is read whole. One that agrees with the other file settles the matter.
_MOST_KEYS = 3
_COLUMNS_FOR_PAIRS = 6


class Key(NamedTuple):
    places: tuple[int, ...]  # of one column, or two
    is_sure: bool  # False for numbers or texts that may just happen to differ


def find_keys(sheet: Sheet, taken: Collection[int]) -> list[Key]:
    """Beside the columns that are `taken`, the first of which tells how many rows there are."""
    heads = dict(_candidates(sheet, taken))
    singles = [
        Key((x,), _is_sure(sheet, x, cells)) for x, cells in heads.items() if _all_differ(cells)
    ]
    if not singles:
        for first, second in itertools.combinations(list(heads)[:_COLUMNS_FOR_PAIRS], 2):
            if _all_differ(list(zip(heads[first], heads[second], strict=False))):
                return [Key((first, second), is_sure=False)]
        return []
    keys = sorted(singles, key=lambda key: not key.is_sure)[:_MOST_KEYS]
    # Ids may start again in each table or batch, of which the first rows show only one.
    constant = next((place for place, cells in heads.items() if len(set(cells)) == 1), None)
    if constant is not None and len(heads[constant]) > PEEKED_ROWS // 2:
        keys.append(Key((constant, *keys[0].places), is_sure=False))
    return keys


def has_id_name(sheet: Sheet, place: int) -> bool:
    return place in sheet.indexes or bool(ID_NAME.fullmatch(plain_name(sheet.names[place])))


def _candidates(sheet: Sheet, taken: Collection[int]) -> Iterator[tuple[int, Cells]]:
    rows = sheet.shape(next(iter(taken)))[:1]
    others = (place for place in range(len(sheet.names)) if place not in taken)
    for number, place in enumerate(others):
        if number >= _SEEN_COLUMNS and not has_id_name(sheet, place):
            continue
        try:
            cells = sheet.head(place) if sheet.shape(place) == rows else ()
        except Exception:  # a column that no one asked for must not fail a read
            continue
        if len(cells) > 1 and all(cells) and not any(FRACTION.fullmatch(x or "") for x in cells):
            yield place, cells


def _all_differ(cells: Sequence[Any]) -> bool:
    return len(set(cells)) == len(cells)


def _is_sure(sheet: Sheet, place: int, cells: Cells) -> bool:
    is_first_of_table = place == 0 and not (sheet.shape(0) and sheet.names[0])
    are_words = not any(" " in cell or NUMBER.fullmatch(cell) for cell in filter(None, cells))
    return is_first_of_table or are_words or has_id_name(sheet, place)
