"""Folders of Parquet or text parts, as Spark, Dask and Hive write them, and patterns of parts."""

from __future__ import annotations

import re
import urllib.parse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from .._scoring.errors import plural
from .delimited import open_delimited
from .layout import USUAL_NAME, Sample
from .parquet import open_parquet
from .sheet import Cells, Loaded, Reading, Sheet, Wanted, naming
from .text import cleaned, missing_markers, natural_order, plain_name, text_opener

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Delta Lake, Hudi and Spark's streams list the valid parts in these.
_LOGS = ("_delta_log", ".hoodie", "_spark_metadata")


def open_folder(source: Path, reading: Reading, wanted: Wanted) -> Sheet:
    folder = next(path for path in (source, *source.parents) if path.is_dir())
    paths = _parts(folder, source)
    partitions = [_partition_values(path.relative_to(folder)) for path in paths]
    keys = list(dict.fromkeys(key for values in partitions for key in values))
    sheets: list[Sheet] = []
    for path in paths:
        with naming(f"its part {path.relative_to(folder)}"):
            sheets.append(_open_part(path, reading, [x for x in wanted if x not in keys], sheets))
    first, width = sheets[0], len(sheets[0].names)
    names = [*first.names, *(key for key in keys if key not in first.names)]

    def place_in(sheet: Sheet, place: int) -> int:
        name, own = names[place], sheet.names
        if name not in own:
            name, own = plain_name(name), list(map(plain_name, own))
        if not name or name not in own:
            raise ValueError(f"it lacks the first part's column {names[place] or place + 1!r}")
        return own.index(name)

    def load(places: Sequence[int]) -> Loaded:
        stored = [place for place in places if place < width] or [0]  # one tells the rows
        tables, empty = [], []
        for path, sheet, values in zip(paths, sheets, partitions, strict=True):
            with naming(f"its part {path.relative_to(folder)}"):
                is_alike = sheet.names in (first.names, [""] * width)
                loaded = sheet.load(stored if is_alike else [place_in(sheet, x) for x in stored])
            columns, n_rows = dict(zip(stored, loaded.columns, strict=True)), len(loaded.columns[0])
            for place in set(places) - set(stored):
                value = cleaned(pa.array([values.get(names[place])], "large_string"), reading)
                columns[place] = pa.repeat(value[0], n_rows)
            tables.append(pa.table({str(place): columns[place] for place in places}))
            empty.append(np.zeros(n_rows, bool) if loaded.empty_rows is None else loaded.empty_rows)
        filled = [table for table in tables if len(table)] or tables[:1]
        table, mask = pa.concat_tables(filled, promote_options="permissive"), np.hstack(empty)
        return Loaded(table.columns, mask if mask.any() else None)

    def head(place: int) -> Cells:
        return first.head(place) if place < width else ()

    form = f"{plural(len(paths), 'part')}, {first.form}"
    return first._replace(names=names, form=form, load=load, head=head)


def _parts(folder: Path, source: Path) -> list[Path]:
    """Names that start with _ or a dot are their writer's bookkeeping, such as _SUCCESS."""

    def is_data(name: str) -> bool:
        return not name.startswith(("_", ".")) or (name[0] == "_" and "=" in name)

    def files_in(found: Iterable[Path]) -> Iterator[Path]:
        for path in (x for x in found if all(map(is_data, x.relative_to(folder).parts))):
            yield from files_in(path.iterdir()) if path.is_dir() else [path]

    found = [folder] if source == folder else folder.glob(str(source.relative_to(folder)))
    if not (paths := {path for path in files_in(found) if path.stat().st_size}):
        raise ValueError("it is a folder with no parts in it")
    if log := next((name for name in _LOGS if (folder / name).exists()), None):
        raise ValueError(
            f"it is a table whose {log} says which parts still count, and that is not read. Export "
            "the table to plain Parquet, or if every part counts, copy the parts to another folder"
        )
    endings = {"".join(re.findall(r"\.[a-z]+$", path.name.lower())) for path in paths}
    if len(endings - {"", ".pq"}) > 1:
        raise ValueError(f"it is a folder of several kinds of file: {', '.join(sorted(endings))}")
    return sorted(paths, key=lambda path: [(natural_order(x), x) for x in path.parts])


def _partition_values(path: Path) -> dict[str, str | None]:
    """From folders named key=value. They stay text, so 07 is not 7."""
    pairs = [map(urllib.parse.unquote, x.split("=", 1)) for x in path.parts[:-1] if "=" in x]
    return {key: None if value == _NULL_PARTITION else value for key, value in pairs}


def _open_part(path: Path, reading: Reading, wanted: list[str], earlier: list[Sheet]) -> Sheet:
    with open(path, "rb") as file:
        if file.read(4) == b"PAR1":
            return open_parquet(path, reading)
    opened = text_opener(path, reading.encoding)
    if not earlier:
        return open_delimited(opened, reading, wanted)
    # A later part is split as the first is, and may or may not repeat its header.
    names, reading = list(filter(None, earlier[0].names)), reading._replace(sep=earlier[0].sep)
    sheet = open_delimited(opened, reading._replace(header=False), ())
    if reading.header is False:
        return sheet
    cells, known = ([plain_name(x) for x in row if x] for row in (sheet.rows[0], names))
    sample = Sample([*sheet.rows, *earlier[-1].rows], 0, set(missing_markers(reading)))
    is_named = any(map(USUAL_NAME.fullmatch, cells)) or not set(known).isdisjoint(cells)
    if sorted(cells) != sorted(known) and (sample.is_like_data(0) or not (known or is_named)):
        return sheet
    if not known or not set(known) <= set(cells):
        raise ValueError(
            "its first row is neither the first part's header nor like its data. Give every part "
            "the same header, or pass header=False if none has one"
        )
    return open_delimited(opened, reading._replace(header=True), names)
