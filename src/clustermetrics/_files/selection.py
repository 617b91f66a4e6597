"""The columns that a name, a number or a pattern means."""

from __future__ import annotations

import fnmatch
from collections.abc import Callable, Collection

from .._base.wording import either, option, plural
from .sheet import Sheet
from .text import plain_name

_LISTED = 30
# From the strictest. AnnData keeps the columns of its points in `obs`.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    plain_name,
    lambda name: name.lstrip("/"),
    lambda name: name.removeprefix("obs/"),
    lambda name: plain_name(name).removeprefix("obs/"),
)


def select(sheet: Sheet, selector: str | None, taken: Collection[int] = ()) -> list[int]:
    """A name goes before a number, and a number before a pattern."""
    names = sheet.names
    # Beside named columns, one without a name holds row names.
    free = [x for x, name in enumerate(names) if x not in taken and (name or not any(names))]
    free = [place for place in free if place not in sheet.by_name_only] or free
    if selector is None:
        if len(free) == 1:
            return free
        how = either("with column=", "as in FILE:COLUMN")
        raise ValueError(f"name a column, {how}. {_listing(sheet)}{_advice(sheet)}")
    for spelling in _SPELLINGS:
        found = [x for x, name in enumerate(names) if spelling(name) == spelling(selector)]
        if len(found) > 1:
            raise ValueError(f"it has several columns named {selector!r}. Give the number of one")
        if found:
            return found
    if selector.isdecimal() and 1 <= int(selector) <= len(names):
        return [int(selector) - 1]
    for spelling in _SPELLINGS:
        pattern = spelling(selector)
        if found := [x for x in free if fnmatch.fnmatchcase(spelling(names[x]), pattern)]:
            return found
    raise ValueError(f"it has no column {selector!r}. {_listing(sheet)}")


def shown_name(sheet: Sheet, place: int) -> str:
    name = sheet.names[place]
    if len(sheet.names) == 1 or (name and sheet.names.count(name) == 1):
        return name
    return str(place + 1)


def _listing(sheet: Sheet) -> str:
    names = sheet.names
    has = f"It has {plural(len(names), 'column')} ({sheet.form})"
    if not any(names):
        return f"{has}, numbered from 1."
    more = ", ..." if len(names) > _LISTED else "."
    return f"{has}: {', '.join(filter(None, names[:_LISTED]))}{more}"


def _advice(sheet: Sheet) -> str:
    if sheet.sep is None or any(sheet.names):
        return ""
    return (
        f" If each line is one label, pass {option('sep', 'none')}; if it lists the ids in one "
        f"cluster, {option('clusters', True)}."
    )
