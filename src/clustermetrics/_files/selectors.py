"""From FILE:COLUMN to the columns that it means."""

from __future__ import annotations

import fnmatch
import functools
import glob
import itertools
import ntpath
import os
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from .._scoring.errors import plural
from .sheet import Sheet
from .text import plain_name

_LISTED = 30


def _without_anndata_group(name: str) -> str:
    return name.removeprefix("obs/").removeprefix("obsm/")


# From the strictest.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda name: name.lstrip("/"),
    _without_anndata_group,
    plain_name,
    lambda name: _without_anndata_group(plain_name(name)),
)


class Source(NamedTuple):
    path: str
    selector: str | None


def parse_source(text: str) -> Source:
    """Both a path and a column's name may hold colons, so the file system decides."""
    drive = len(ntpath.splitdrive(text)[0]) if text[2:3] in ("\\", "/") else 0
    colons = [place for place in reversed(range(drive, len(text))) if text[place] == ":"]
    for exists in (os.path.exists, functools.partial(glob.glob, recursive=True)):
        for end in (len(text), *colons):
            if exists(text[:end]):
                return Source(text[:end], text[end + 1 :] or None)
    raise FileNotFoundError(f"There is no file '{text[: colons[0]] if colons else text}'.")


def select(sheet: Sheet, selector: str | None, taken: Collection[int] = ()) -> list[int]:
    """A name goes before a number, a number before a pattern, and a pattern before a list."""
    names, has_names = sheet.names, any(sheet.names)
    # Beside named columns, one without a name holds row names.
    free = [x for x, name in enumerate(names) if x not in taken and (name or not has_names)]
    free = [place for place in free if place not in sheet.by_name_only] or free
    if selector is None:
        if len(free) == 1:
            return free
        advice = f"name a column, with column=. {_listing(sheet)}"
        if sheet.sep is not None and not has_names:
            advice += ' If each line is one label, pass sep="none". If it lists the ids in one '
            advice += "cluster, pass clusters=True."
        raise ValueError(advice)
    for spelling in _SPELLINGS:
        found = [x for x, name in enumerate(names) if spelling(name) == spelling(selector)]
        if len(found) > 1:
            raise ValueError(f"it has several columns named {selector!r}. Give the number of one")
        if found:
            return found
    # Where names are numbers too, one column would answer to two of them.
    place = int(selector) - 1 if selector.isdecimal() else -1
    if 0 <= place < len(names):
        is_named_as_a_place = names[place].isdecimal() and int(names[place]) <= len(names)
        if not is_named_as_a_place:
            return [place]
    for spelling in _SPELLINGS:
        pattern = spelling(selector)
        if found := [x for x in free if fnmatch.fnmatchcase(spelling(names[x]), pattern)]:
            return found
    if "," in selector:
        listed = (select(sheet, part.strip(), taken) for part in selector.split(","))
        return list(dict.fromkeys(itertools.chain(*listed)))
    raise ValueError(f"it has no column {selector!r}. {_listing(sheet)}")


def select_one(sheet: Sheet, selector: str) -> int:
    first, *others = select(sheet, selector)
    if others:
        raise ValueError(f"{selector!r} matches several columns, where one is needed")
    return first


def shown_names(sheet: Sheet) -> list[str]:
    """A number stands for a name that is empty or repeated, unless there is no other column."""
    counts, is_alone = Counter(filter(None, sheet.names)), len(sheet.names) == 1
    return [x if is_alone or counts[x] == 1 else str(i) for i, x in enumerate(sheet.names, 1)]


def _listing(sheet: Sheet) -> str:
    names = sheet.names
    has = f"It has {plural(len(names), 'column')} ({sheet.form})"
    if not any(names):
        return f"{has}, numbered from 1."
    more = ", ..." if len(names) > _LISTED else "."
    return f"{has}: {', '.join(filter(None, names[:_LISTED]))}{more}"
