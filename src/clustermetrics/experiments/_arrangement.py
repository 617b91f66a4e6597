"""Arranging the figures of a summary in rows and columns."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ._columns import COUNTS, plain_name
from ._conventions import heading, interval_text, shown_coverage
from ._markup import MARK_NAMES, Cell, Grid, as_csv, render
from ._statistics import TESTS, Figure, Outcome, count_tests, pairs_needed

Group = tuple[str, ...]  # a shown value for each key
Place = tuple[Group, str, str]  # a group, a method and a metric
_LISTED = 10


class Style(NamedTuple):
    """The arguments of `summarize` that say how figures are compared and shown."""

    format: str
    digits: int
    test: str | None
    alpha: float
    deviations: bool
    against: str | None
    second_best: bool


class Summary(NamedTuple):
    keys: list[str]
    rival: str  # the heading of the methods
    methods: list[str]
    metrics: list[str]
    figures: dict[Place, Figure]
    n_runs: int  # in the fullest cell
    outcomes: dict[Place, Outcome]
    unranked: list[str]  # the metrics whose direction is not known


def summary_as(
    summary: Summary, style: Style, across: list[str], latex_names: Mapping[str, str]
) -> str:
    if style.format == "csv":
        return _as_csv(summary, style)
    down = [key for key in summary.keys if key not in across]

    def values(group: Group, keys: list[str]) -> Group:
        return tuple(group[summary.keys.index(key)] for key in keys)

    groups = {(values(x, down), values(x, across)): x for x in _groups(summary)}

    def cell(block: Group, method: str, span: Group, metric: str) -> Cell:
        group = groups.get((block, span))
        figure = None if group is None else summary.figures.get((group, method, metric))
        if figure is None:
            return Cell(_absent(summary, method), is_figure=True)
        text = _text(figure, metric, summary.n_runs, style)
        return Cell(text, figure.best, figure.second_best, is_figure=True)

    columns = list(itertools.product(_nested([span for _, span in groups]), summary.metrics))
    blocks = [
        [
            [*map(Cell, (*block, method)), *(cell(block, method, *column) for column in columns)]
            for method in summary.methods
        ]
        for block in dict.fromkeys(block for block, _ in groups)
    ]
    names = [*down, summary.rival]
    grid = Grid(
        header=names + [heading(metric) for _, metric in columns],
        blocks=blocks,
        n_names=len(names),
        spans=[[""] * len(names) + [x[depth] for x, _ in columns] for depth in range(len(across))],
        notes=_notes(summary, style),
        latex_names=latex_names,
    )
    return render(grid, style.format)


def _groups(summary: Summary) -> list[Group]:
    return list(dict.fromkeys(group for group, _, _ in summary.figures))


def _nested(spans: list[Group]) -> list[Group]:
    """Each once, in the order they came in, but with those that start alike together."""
    starts = {span: [span[: depth + 1] for depth in range(len(span))] for span in spans}
    places = {x: i for i, x in enumerate(dict.fromkeys(itertools.chain(*starts.values())))}
    return sorted(starts, key=lambda span: [places[start] for start in starts[span]])


def _absent(summary: Summary, method: str) -> str:
    has_runs = any(not x.quoted for (_, name, _), x in summary.figures.items() if name == method)
    return f"(0/{summary.n_runs} runs)" if has_runs and summary.n_runs > 1 else "-"


def _has_interval(figure: Figure) -> bool:
    return not math.isnan(figure.low + figure.high)


def _shows_intervals(summary: Summary, style: Style) -> bool:
    return style.deviations and any(map(_has_interval, summary.figures.values()))


def _text(figure: Figure, metric: str, n_runs: int, style: Style) -> str:
    mean = shown_coverage(figure.mean, style.digits) if metric == "coverage" else figure.mean
    numbers = (mean, figure.std) if style.deviations else (mean,)
    text = " ± ".join(f"{x:.{style.digits}f}" for x in numbers if not math.isnan(x))
    if _is_whole_count(figure, metric):
        text = f"{mean:.0f}"
    if style.deviations and _has_interval(figure):
        text += " " + interval_text(figure.low, figure.high, style.digits)
    if figure.p_holm < style.alpha:
        text += "†"
    if figure.quoted:
        return f"{text} (quoted)" if text and n_runs else text or "-"
    return f"{text} ({figure.runs}/{n_runs} runs)".strip() if figure.runs < n_runs else text


def _is_whole_count(figure: Figure, metric: str) -> bool:
    return plain_name(metric) in COUNTS and figure.mean.is_integer() and not figure.std > 0


def _notes(summary: Summary, style: Style) -> list[str]:
    best, second = MARK_NAMES[style.format]
    note = f"The best {best}."
    if style.second_best:
        note = f"The best {best}, and the second {second}."
    if summary.n_runs > 1:
        shown = "Mean ± sample standard deviation (ddof=1)" if style.deviations else "Mean"
        note = f"{shown} over {summary.n_runs} runs. {note}"
    notes = [note]
    if summary.unranked:
        notes.append(
            f"No best is known for {', '.join(summary.unranked)}: give its direction, as higher or "
            "lower is better."
        )
    if _shows_intervals(summary, style):
        notes.append("Brackets hold the interval of a single score.")
    if style.test:
        reference = "the best that has runs" if style.against is None else style.against
        over = " over all pairs" if style.against is None else ""
        notes.append(
            f"† differs from {reference}: two-sided {TESTS[style.test]}, Holm's correction{over}, "
            f"p < {style.alpha:g}."
        )
    if too_few := _too_few(summary, style):
        methods = {method for (_, method, _), x in summary.figures.items() if x.runs > 1}
        n_tests = count_tests(len(methods), against_best=style.against is None)
        notes.append(
            f"Too few runs for this test ever to reject, whatever the scores: "
            f"{_listed(too_few)}. With {pairs_needed(n_tests, style.alpha)} paired runs it can."
        )
    return notes + untested_notes(summary, style)


def _too_few(summary: Summary, style: Style) -> list[Place]:
    """Figures that were tested on too few runs ever to reject."""
    outcomes = summary.outcomes.items()
    return [place for place, x in outcomes if min(x.lowest, x.p_holm) >= style.alpha]


def untested_notes(summary: Summary, style: Style) -> list[str]:
    reference = "the best" if style.against is None else style.against
    untested = {place: x for place, x in summary.outcomes.items() if math.isnan(x.p_holm)}
    notes = []
    if unpaired := [place for place, x in untested.items() if not x.lacks_variance]:
        notes.append(
            f"Not tested, for lack of two runs to pair with {reference}: {_listed(unpaired)}."
        )
    if constant := [place for place, x in untested.items() if x.lacks_variance]:
        metrics = ", ".join(dict.fromkeys(heading(metric) for _, _, metric in constant))
        notes.append(
            f"Not tested on {metrics}, for lack of variance, since every run differs from "
            f"{reference} by the same amount: {_listed(constant)}."
        )
    return notes


def _listed(places: Iterable[Place]) -> str:
    names = list(dict.fromkeys(" ".join((*group, method)) for group, method, _ in places))
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def _as_csv(summary: Summary, style: Style) -> str:
    has_intervals = _shows_intervals(summary, style)
    is_shown = {
        "mean": True,
        "std": style.deviations,
        **dict.fromkeys(("runs", "quoted", "best", "p_holm", "expected_runs"), True),
        "low": has_intervals,
        "high": has_intervals,
        "second_best": style.second_best,
        "too_few_runs": style.test == "wilcoxon",  # a t-test can reject on any two runs
    }
    columns = [name for name in is_shown if is_shown[name]]
    lines: list[list[Any]] = [[*summary.keys, summary.rival, "metric", *columns]]
    too_few = set(_too_few(summary, style))
    for place in itertools.product(_groups(summary), summary.methods, summary.metrics):
        group, method, metric = place
        figure = summary.figures.get(place, Figure())
        cells = figure._asdict()
        if _is_whole_count(figure, metric):
            cells["mean"] = int(figure.mean)
        cells |= {"expected_runs": summary.n_runs, "too_few_runs": place in too_few}
        lines.append([*group, method, metric, *(cells[name] for name in columns)])
    return as_csv(lines)
