"""Arranging the figures of a summary in rows and columns."""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

from .._report.conventions import heading
from .._report.markup import Cell, Grid, as_csv, render
from ._statistics import TESTS, Figure, pairs_needed

Group = tuple[str, ...]  # a shown value for each key
_LISTED = 10


class Summary(NamedTuple):
    keys: list[str]
    methods: list[str]
    metrics: list[str]
    figures: dict[tuple[Group, str, str], Figure]  # by group, method and metric
    n_runs: int  # in the fullest cell
    untested: list[str]  # each a method, after its group
    too_few: list[tuple[Group, str, str]]  # figures tested on too few runs ever to reject
    deviations: bool  # whether they are shown


def summary_as(
    summary: Summary, format: str, across: str | None, digits: int, test: str | None, alpha: float
) -> str:
    if format == "csv":
        return _as_csv(summary, test)

    def cell(group: Group, method: str, metric: str) -> Cell:
        figure = summary.figures.get((group, method, metric))
        if figure is None:
            return Cell(_absent(summary, method))
        if not summary.deviations:
            figure = figure._replace(std=math.nan)
        return Cell(_text(figure, summary.n_runs, digits, alpha), figure.best)

    # A block is a group without the key that runs across, which is put back at `place`.
    place = summary.keys.index(across) if across else len(summary.keys)
    groups = _groups(summary)
    spans = list(dict.fromkeys(group[place : place + 1] for group in groups))
    columns = [(span, metric) for span in spans for metric in summary.metrics]
    blocks = []
    for block in dict.fromkeys(group[:place] + group[place + 1 :] for group in groups):
        blocks.append(
            [
                [
                    *map(Cell, (*block, method)),
                    *(cell(block[:place] + x + block[place:], method, m) for x, m in columns),
                ]
                for method in summary.methods
            ]
        )
    names = [key for key in summary.keys if key != across] + ["method"]
    grid = Grid(
        header=names + [heading(metric) for _, metric in columns],
        blocks=blocks,
        n_names=len(names),
        spans=[""] * len(names) + [span[0] for span, _ in columns] if across else (),
        notes=_notes(summary, format, test, alpha),
    )
    return render(grid, format)


def _groups(summary: Summary) -> list[Group]:
    return list(dict.fromkeys(group for group, _, _ in summary.figures))


def _absent(summary: Summary, method: str) -> str:
    has_runs = any(not x.quoted for (_, name, _), x in summary.figures.items() if name == method)
    return f"(0/{summary.n_runs} runs)" if has_runs and summary.n_runs > 1 else "-"


def _text(figure: Figure, n_runs: int, digits: int, alpha: float) -> str:
    parts = [f"{x:.{digits}f}" for x in (figure.mean, figure.std) if not math.isnan(x)]
    text = " ± ".join(parts) + ("†" if figure.p_holm < alpha else "")
    if figure.quoted:
        return f"{text} (quoted)" if text and n_runs else text or "-"
    return f"{text} ({figure.runs}/{n_runs} runs)".strip() if figure.runs < n_runs else text


def _notes(summary: Summary, format: str, test: str | None, alpha: float) -> list[str]:
    best = f"The best is {'starred' if format == 'text' else 'in bold'}."
    shown = "Mean ± sample standard deviation (ddof=1)" if summary.deviations else "Mean"
    notes = [f"{shown} over {summary.n_runs} runs. {best}" if summary.n_runs > 1 else best]
    if test:
        notes.append(
            f"† differs from the best that has runs: two-sided {TESTS[test]}, Holm's correction, "
            f"p < {alpha:g}."
        )
    if summary.too_few:
        n_tests = len({method for (_, method, _), x in summary.figures.items() if x.runs > 1}) - 1
        names = [" ".join((*group, method)) for group, method, _ in summary.too_few]
        notes.append(
            f"Too few runs for this test ever to reject, whatever the scores: "
            f"{_listed(names)}. With {pairs_needed(n_tests, alpha)} paired runs it can."
        )
    if summary.untested:
        notes.append(untested_note(summary))
    return notes


def untested_note(summary: Summary) -> str:
    return f"Not tested, for lack of two runs to pair with the best: {_listed(summary.untested)}."


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def _as_csv(summary: Summary, test: str | None) -> str:
    header = [*summary.keys, "method", "metric", *Figure._fields, "expected_runs"]
    lines: list[list[Any]] = [[*header, "too_few_runs"]]
    too_few = set(summary.too_few)
    for key in itertools.product(_groups(summary), summary.methods, summary.metrics):
        group, method, metric = key
        figure = summary.figures.get(key, Figure())
        lines.append([*group, method, metric, *figure, summary.n_runs, key in too_few])
    for line in lines:
        if test != "wilcoxon":  # a t-test can reject on any two runs
            line.pop()
        if not summary.deviations:
            line.pop(len(summary.keys) + 2 + Figure._fields.index("std"))
    return as_csv(lines)
