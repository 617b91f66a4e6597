"""Methods that are named by a tuple, such as (resolution, seed), whose levels are also columns."""

from __future__ import annotations

import ast
import contextlib
import numbers
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from .._scoring.values import as_number
from ._columns import RUN_NAMES, is_companion, is_our_score

if TYPE_CHECKING:
    import pandas as pd


def level_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that repeat a part of the methods' names."""
    return list(dict.fromkeys(x for owners in _owners(frame) for x in owners.values()))


def with_short_names(frame: pd.DataFrame, keys: Collection[str]) -> pd.DataFrame:
    """Take `keys` and the run out of the names, so that the seeds of a setting are one method.

    A name is empty if nothing else was in it.
    """
    run = next((name for name in RUN_NAMES if name in frame and name not in keys), None)
    spent = {*keys, run} - {None}

    def short_name(method: Any, owners: dict[int, str]) -> Any:
        if spent.isdisjoint(owners.values()):
            return method
        return ", ".join(
            f"{owners[i]}={part}" if i in owners and isinstance(part, numbers.Number) else str(part)
            for i, part in enumerate(_parts(method))
            if owners.get(i) not in spent
        )

    if not (found := _owners(frame)):
        return frame
    return frame.assign(method=list(map(short_name, frame["method"], found)))


def _owners(frame: pd.DataFrame) -> list[dict[int, str]]:
    """For each row, the column that repeats each part of its name. Empty if no name has parts."""
    if "method" not in frame or not any(map(_parts, frame["method"].unique())):
        return []
    names = list(map(_parts, frame["method"]))
    owners: list[dict[int, str]] = [{} for _ in names]
    # A level such as k often equals the count of clusters, and has the first claim to its part.
    for column in sorted(frame.columns, key=lambda column: column == "n_clusters"):
        if column == "coverage" or is_our_score(column) or is_companion(column, frame.columns):
            continue
        values, is_set = frame[column].tolist(), frame[column].notna().tolist()
        for length in set(map(len, names)):  # sweeps of several kinds may share a frame
            rows = [row for row, name in enumerate(names) if len(name) == length and is_set[row]]
            for i in range(length):
                if all(i not in owners[x] and _same(values[x], names[x][i]) for x in rows):
                    for row in rows:
                        owners[row][i] = column
                    break
    return owners


def _parts(method: Any) -> Sequence[Any]:
    if isinstance(method, str) and method.startswith("("):  # as a CSV file holds a tuple
        with contextlib.suppress(ValueError, TypeError, SyntaxError):
            method = ast.literal_eval(method)
    return method if isinstance(method, tuple) else ()


def _same(value: Any, part: Any) -> bool:
    number = as_number(str(value))
    return str(value) == str(part) or (number is not None and number == as_number(str(part)))
