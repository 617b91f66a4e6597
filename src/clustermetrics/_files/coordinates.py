"""Which columns of a file are the coordinates of its points."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .._scoring.types import Array
from .formats import open_sheet
from .keys import has_id_name
from .numbers import parse_numbers
from .reader import File, Variable, load_file
from .selectors import Source, select, select_one, shown_names
from .sheet import Cells, Reading, Sheet, naming
from .text import NUMBER, is_nested, is_text, plain_name

_ADVICE = "Name the coordinates, as in 'FILE:PC*' or FILE:east,north, and any ids in ids="
_LABEL_NAME = re.compile(
    r"(.*[_. ])?(label|cluster|class|truth|pred|prediction|target|group|type|category|community"
    r"|batch|leiden|louvain|kmeans|hdbscan)(e?s)?([_. ].*|\d*)"
)


def read_coordinates(source: Source, reading: Reading, labelings: Collection[str]) -> File:
    """Under the selector None. `labelings` name the columns of labels that this file holds too."""
    path, selector = source
    with naming(path):
        sheet = open_sheet(path, reading, [x for x in (selector, *reading.ids) if x is not None])
        ids: dict[str | None, list[int]] = {name: [select_one(sheet, name)] for name in reading.ids}
        taken = [place for (place,) in ids.values()]
        taken += [place for place, name in enumerate(shown_names(sheet)) if name in labelings]
        if len(taken) >= len(sheet.names):
            raise ValueError("it has no coordinates beside the labels and the ids")
        places = select(sheet, selector or "*", taken)
        if selector in (None, "*") and len(places) > 1:
            places = _without_ids(sheet, places, labelings)
        return load_file(path, reading, sheet, {None: places, **ids})


def _without_ids(sheet: Sheet, places: list[int], labelings: Collection[str]) -> list[int]:
    """A column that plainly holds ids or text is left out, and one that may is refused."""
    names = shown_names(sheet)
    if matrices := [place for place in places if len(sheet.shape(place)) > 1]:
        raise ValueError(
            f"it holds several variables. Name the matrix, as in FILE:{names[matrices[0]]}"
        )
    heads = {place: [cell for cell in _head(sheet, place) if cell] for place in places}
    whole = {x: _whole_numbers(cells) for x, cells in heads.items()}
    kept = [x for x in places if not _is_no_coordinate(sheet, x, heads[x], whole[x])]
    n_whole = sum(whole[place] is not None for place in kept)
    for place in kept if len(kept) > 1 else ():
        numbers, name = whole[place], plain_name(sheet.names[place])
        if numbers is None or not np.ptp(numbers):
            continue
        if len(set(numbers)) == len(numbers):
            is_counter = np.ptp(numbers) + 1 == len(numbers) > 3
            is_odd = is_counter or (place == places[0] and n_whole == 1)
        else:
            is_like_labels = _LABEL_NAME.fullmatch(name) or _family(name) in map(_family, labelings)
            is_odd = bool(is_like_labels) if name else n_whole == 1 and place in (kept[0], kept[-1])
        if is_odd:
            raise ValueError(
                f"its column {names[place]} may be a coordinate, or ids or labels. {_ADVICE}"
            )
    return kept or places


def _head(sheet: Sheet, place: int) -> Cells:
    with contextlib.suppress(pa.ArrowException):  # a column of vectors
        return sheet.head(place)
    return ()


def _is_no_coordinate(
    sheet: Sheet, place: int, cells: Sequence[str], numbers: Array | None
) -> bool:
    """Text, or whole numbers that all differ under the name of an id."""
    if not cells or is_written_vector(cells[0]):
        return False
    are_distinct = len(set(cells)) == len(cells)
    n_numbers = sum(
        bool(re.search(r"^\W*\d[\d\W]*(e[+-]?\d+)?$|^(na|nan)$", x, re.I)) for x in cells
    )
    if are_distinct and place == 0 and 2 * n_numbers < len(cells):
        return True  # among words, a few may be numbers
    return not n_numbers or (are_distinct and numbers is not None and has_id_name(sheet, place))


def _whole_numbers(cells: Sequence[str]) -> Array | None:
    if not cells or not all(NUMBER.fullmatch(cell) for cell in cells[:3]):
        return None
    with contextlib.suppress(ValueError):
        numbers = np.array(cells, float)
        return numbers if np.all(np.isfinite(numbers) & (numbers == np.floor(numbers))) else None
    return None


def _family(name: str) -> str:
    """What k_2 and k_10 have in common."""
    return re.sub(r"[\d.]+", "0", plain_name(name))


def is_written_vector(cell: str | None) -> bool:
    return cell is not None and bool(re.match(r"\s*[\[({]|\S*\d[\s,;]+[-+.]?\d.*[\s,;]", cell))


def coordinates_in(file: File) -> Any:
    """A matrix, or one column with a vector in each row."""
    variables = file.variables[None]
    first = variables[0].values
    has_vectors = is_nested(first) or (
        is_text(first) and is_written_vector(first.drop_null()[0].as_py())
    )
    if len(variables) == 1 and (has_vectors or len(getattr(first, "shape", ())) > 1):
        return file.without_empty_rows(variables[0])
    return np.column_stack([_coordinate(variable, file) for variable in variables])


def _coordinate(variable: Variable, file: File) -> Array:
    values = variable.values
    if is_nested(values) or len(getattr(values, "shape", ())) > 1:
        raise ValueError(
            f"{file.path} holds a matrix among other columns. Name it, as in {variable.title}."
        )
    if is_text(values):
        try:
            values = parse_numbers(variable, file)
        except ValueError as error:
            raise ValueError(f"{error} {_ADVICE}.") from None
    numbers = np.asarray(file.without_empty_rows(variable._replace(values=values)))
    if numbers.dtype == object:  # decimals
        numbers = numbers.astype(float)
    if numbers.dtype.kind not in "biuf":
        raise ValueError(
            f"{variable.title} must hold plain numbers, not {numbers.dtype}. {_ADVICE}."
        )
    if not np.isfinite(numbers).all():
        row = np.isfinite(numbers).argmin()
        if file.empty_rows is not None:
            row = np.flatnonzero(~file.empty_rows)[row]
        raise ValueError(
            f"{variable.title} has no finite number in row {row + 1:,}. Fill it in, or "
            "remove the row."
        )
    return numbers
