"""The CSV file in which `run` saves each result, and from which it resumes.

docs/protocol.md specifies it. Rows are appended, so an interruption can tear only the last.
"""

from __future__ import annotations

import csv
import math
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._support.libraries import import_extra
from .._support.writing import replacing
from ._markup import as_csv, from_csv_cell

Row = dict[str, Any]


class Trial(NamedTuple):
    dataset: str
    noise: float
    run: int
    method: str


def columns_of(figures: Sequence[str]) -> list[str]:
    return [*Trial._fields, "seed", *figures, "error"]


class ResultsFile:
    """A context, which one job at a time can enter. Its rows also have a `fingerprint`."""

    def __init__(
        self, path: str | os.PathLike[str], figures: Sequence[str], digests: Mapping[str, str]
    ) -> None:
        """`digests` has, by data set, one of all that its results depend on but the method."""
        self._path, self.figures, self._digests = Path(path), list(figures), digests
        self._filelock = import_extra("filelock", "experiments")
        self._lock = self._filelock.FileLock(f"{self._path.resolve()}.lock", timeout=0)

    def __enter__(self) -> ResultsFile:
        self._path.resolve().parent.stat()  # or the lock would make the folder
        try:
            self._lock.acquire()
        except self._filelock.Timeout:
            raise ValueError(
                f"Another job is using {str(self._path)!r}. Wait for it, or give each job a "
                "results_file of its own."
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    @property
    def _columns(self) -> list[str]:
        return [*columns_of(self.figures), "settings"]

    def resume(
        self, planned: Collection[Trial], is_usable: Callable[[str, str], bool]
    ) -> dict[Trial, Row]:
        """Return the rows that need not run again, and leave just those in the file.

        `is_usable` is given a method and the fingerprint of one of its results.
        """
        rows = {}
        for row in self._read():
            trial = Trial(*(row[name] for name in Trial._fields))
            if row["digest"] != self._digests.get(trial.dataset, row["digest"]):
                raise self._refusal(
                    f"its results for {trial.dataset!r} come from other data, or from another "
                    "seed, kind of noise or option"
                )
            if row["error"]:
                stays = trial not in planned
            else:
                stays = is_usable(trial.method, row["fingerprint"])
            if stays:
                rows[trial] = row
        with replacing(self._path) as file:
            file.write(as_csv([self._columns, *map(self._cells, rows.values())]).encode())
        return rows

    def append(self, row: Row) -> None:
        line = as_csv([self._cells(row | {"digest": self._digests[row["dataset"]]})])
        with open(self._path, "ab") as file:
            file.write(line.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())

    def _cells(self, row: Row) -> list[Any]:
        # The version of the row, which had no fingerprint in 1. The full stop marks a whole row.
        digest, fingerprint = row["digest"], row["fingerprint"]
        settings = f"v2-{digest}-{fingerprint}." if fingerprint else f"v1-{digest}."
        return [*(row[name] for name in columns_of(self.figures)), settings]

    def _read(self) -> list[Row]:
        if not self._path.exists():
            return []
        text = self._path.read_text(encoding="utf-8-sig", errors="replace")
        try:
            lines = [line for line in csv.reader(text.splitlines()) if any(line)]
        except csv.Error as error:
            raise self._refusal(str(error)) from None
        if lines:
            self._adopt_header(lines[0])
        # The digest comes last and ends in a full stop, so only a whole row has one there.
        if len(lines) > 1 and not text.endswith("\n") and not self._is_whole(lines[-1]):
            lines.pop()
        return [self._parse(line, number) for number, line in enumerate(lines[1:], 1)]

    def _adopt_header(self, header: list[str]) -> None:
        if "coverage" not in header:  # which 1.x did not store
            self.figures = [name for name in self.figures if name != "coverage"]
        if header == self._columns:
            return
        stored = header[len(Trial._fields) + 1 : -2]
        if header != [*columns_of(stored), "settings"]:
            raise self._refusal(f"its first line is not {','.join(self._columns)}")
        metrics = [name for name in stored if name != "coverage"]
        if metrics == self.figures:
            raise self._refusal("its results come from another option")
        raise self._refusal(f"it holds other metrics. To resume it, pass metrics={metrics}")

    def _is_whole(self, line: list[str]) -> bool:
        return len(line) == len(self._columns) and line[-1].endswith(".")

    def _parse(self, line: list[str], number: int) -> Row:
        try:
            row: Row = dict(zip(self._columns, map(from_csv_cell, line), strict=True))
            row |= {"noise": float(row["noise"]), "run": int(row["run"]), "seed": int(row["seed"])}
            row |= {name: float(row[name] or math.nan) for name in self.figures}
        except ValueError:
            raise self._refusal(f"its row {number} is damaged") from None
        settings = re.fullmatch(r"v1-(\w+)\.|v2-(\w+)-(\w+)\.", row["settings"])
        if settings is None:
            raise self._refusal(f"its row {number} is damaged, or comes from a later release")
        digests = {"digest": settings[1] or settings[2], "fingerprint": settings[3] or ""}
        return row | digests | {"error": row["error"] or None}

    def _refusal(self, problem: str) -> ValueError:
        return ValueError(
            f"Cannot resume from {str(self._path)!r}: {problem}. To start anew, pass another "
            "results_file."
        )
