"""The CSV file in which `run` saves each result, and from which it resumes.

docs/protocol.md specifies it. Rows are appended, so an interruption can tear only the last.
"""

from __future__ import annotations

import csv
import math
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._support.writing import replacing
from ._markup import as_csv, from_csv_cell

Row = dict[str, Any]


class Trial(NamedTuple):
    dataset: str
    noise: float
    run: int
    method: str


def columns_of(metrics: Sequence[str]) -> list[str]:
    return [*Trial._fields, "seed", *metrics, "error"]


class ResultsFile:
    def __init__(
        self, path: str | os.PathLike[str], metrics: Sequence[str], settings: Mapping[str, str]
    ) -> None:
        """`settings` holds for each data set a digest of all that its results depend on."""
        self._path, self._metrics, self._settings = Path(path), metrics, settings
        self._columns = [*columns_of(metrics), "settings"]

    def resume(self, planned: Collection[Trial]) -> dict[Trial, Row]:
        """Return the rows that need not run again, and leave just those in the file."""
        rows = {}
        for row in self._read():
            trial = Trial(*(row[name] for name in Trial._fields))
            if row["settings"] != self._settings.get(trial.dataset, row["settings"]):
                raise self._refusal(
                    f"its results for {trial.dataset!r} come from other data, or from another "
                    "seed, kind of noise or option"
                )
            if not (row["error"] and trial in planned):
                rows[trial] = row
        with replacing(self._path) as file:
            file.write(as_csv([self._columns, *map(self._cells, rows.values())]).encode())
        return rows

    def append(self, row: Row) -> None:
        line = as_csv([self._cells(row | {"settings": self._settings[row["dataset"]]})])
        with open(self._path, "ab") as file:
            file.write(line.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())

    def _cells(self, row: Row) -> list[Any]:
        return [row[name] for name in self._columns]

    def _read(self) -> list[Row]:
        if not self._path.exists():
            return []
        text = self._path.read_text(encoding="utf-8-sig", errors="replace")
        try:
            lines = [line for line in csv.reader(text.splitlines()) if any(line)]
        except csv.Error as error:
            raise self._refusal(str(error)) from None
        if lines and lines[0] != self._columns:
            stored = lines[0][len(Trial._fields) + 1 : -2]
            if lines[0] == [*columns_of(stored), "settings"]:
                raise self._refusal(f"it holds other metrics. To resume it, pass metrics={stored}")
            raise self._refusal(f"its first line is not {','.join(self._columns)}")
        # The digest comes last and ends in a full stop, so only a whole row has one there.
        if len(lines) > 1 and not text.endswith("\n") and not self._is_whole(lines[-1]):
            lines.pop()
        return [self._parse(line, number) for number, line in enumerate(lines[1:], 1)]

    def _is_whole(self, line: list[str]) -> bool:
        return len(line) == len(self._columns) and line[-1].endswith(".")

    def _parse(self, line: list[str], number: int) -> Row:
        try:
            row: Row = dict(zip(self._columns, map(from_csv_cell, line), strict=True))
            row |= {"noise": float(row["noise"]), "run": int(row["run"]), "seed": int(row["seed"])}
            row |= {name: float(row[name] or math.nan) for name in self._metrics}
        except ValueError:
            raise self._refusal(f"its row {number} is damaged") from None
        return row | {"error": row["error"] or None}

    def _refusal(self, problem: str) -> ValueError:
        return ValueError(
            f"Cannot resume from {str(self._path)!r}: {problem}. To start anew, pass another "
            "results_file."
        )
