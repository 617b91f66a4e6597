"""A grid of cells as text, Markdown, LaTeX or CSV. Whatever a cell holds stays text."""

from __future__ import annotations

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

FORMATS = ("text", "markdown", "latex", "csv")

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    # At the start of a row these would be read as arguments of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
}
# pdflatex knows Greek only in formulas, and not the letters that look Latin.
_LATEX |= {
    letter: rf"$\{spell(unicodedata.name(letter).split()[-1]).replace('amda', 'ambda')}$"
    for letters, spell in (("αβγδεζηθικλμνξπρστυφχψω", str.lower), ("ΓΔΘΛΞΠΣΦΨΩ", str.title))
    for letter in letters
}
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")

# How a note calls the marks of the best and of the second best.
MARK_NAMES = {
    "text": ("is starred", "has a ^"),
    "markdown": ("is in bold", "is in italics"),
    "latex": ("is in bold", "is underlined"),
}


class Cell(NamedTuple):
    text: str
    bold: bool = False
    second: bool = False  # marked as the second best
    is_figure: bool = False  # our own text, whose brackets need no escape


class Grid(NamedTuple):
    """A header above blocks of rows. The first `n_names` columns name the row."""

    header: Sequence[str]
    blocks: Sequence[Sequence[Sequence[Cell]]]
    n_names: int = 1
    spans: Sequence[Sequence[str]] = ()  # rows above the header; equal neighbours share a heading
    notes: Sequence[str] = ()
    latex_names: Mapping[str, str] = MappingProxyType({})  # the only text that is not escaped


def render(grid: Grid, format: str) -> str:
    grid = grid._replace(notes=list(map(one_line, grid.notes)))
    return {"text": _as_text, "markdown": _as_markdown, "latex": _as_latex}[format](grid)


def one_line(text: str) -> str:
    """Replace line breaks and control characters, which would break a row or drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return lines.getvalue()


def from_csv_cell(text: str) -> str:
    """Undo what `as_csv` did to a cell."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{one_line(value)}" if _FORMULA.match(value) else one_line(value)
    return None if value != value else value


def _full_header(grid: Grid) -> list[str]:
    return [" ".join(filter(None, x)).strip() for x in zip(*grid.spans, grid.header, strict=True)]


def _with_notes(lines: list[str], notes: Sequence[str]) -> str:
    return "\n".join([*lines, "", *notes] if notes else lines) + "\n"


def _text(cell: Cell) -> str:
    return "*" * cell.bold + "^" * cell.second + one_line(cell.text)


def _as_text(grid: Grid) -> str:
    header = list(map(one_line, _full_header(grid)))
    blocks = [[list(map(_text, row)) for row in block] for block in grid.blocks]
    widths = [
        max(map(len, column)) for column in zip(header, *itertools.chain(*blocks), strict=True)
    ]

    def line(row: Sequence[str]) -> str:
        return "  ".join(
            text.ljust(width) if place < grid.n_names else text.rjust(width)
            for place, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()

    lines = [line(header)]
    for block in blocks:
        lines += [line(["-" * width for width in widths]), *map(line, block)]
    return _with_notes(lines, grid.notes)


def _markdown(cell: Cell) -> str:
    text = one_line(cell.text)
    if not cell.is_figure:
        text = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)
    if cell.bold:
        return f"**{text}**"
    return f"*{text}*" if cell.second else text


def _as_markdown(grid: Grid) -> str:
    rows = [
        [_markdown(Cell(name)) for name in _full_header(grid)],
        ["---" if place < grid.n_names else "--:" for place in range(len(grid.header))],
        *(list(map(_markdown, row)) for row in itertools.chain(*grid.blocks)),
    ]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    # Notes name methods. Before a space, as in "p < 0.05", the sign starts no tag.
    return _with_notes(lines, [_markdown(Cell(x)).replace(r"\< ", "< ") for x in grid.notes])


def _latex(cell: Cell, names: Mapping[str, str]) -> str:
    text = re.sub("-(?=-)", "-{}", one_line(cell.text).translate(str.maketrans(_LATEX)))
    text = text.replace(_LATEX["["], "[") if cell.is_figure else names.get(cell.text, text)
    if cell.bold:
        return rf"\textbf{{{text}}}"
    return rf"\underline{{{text}}}" if cell.second else text


def _as_latex(grid: Grid) -> str:
    def line(row: Iterable[Cell]) -> str:
        return " & ".join(_latex(cell, grid.latex_names) for cell in row) + r" \\"

    columns = "l" * grid.n_names + "r" * (len(grid.header) - grid.n_names)
    lines = [f"% {note}" for note in grid.notes] + [rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    for depth in range(1, len(grid.spans) + 1):
        headings, rules, end = [], [], 0
        # A heading ends where one above it does.
        for (*_, span), group in itertools.groupby(zip(*grid.spans[:depth], strict=True)):
            start, end = end + 1, end + len(list(group))
            text = _latex(Cell(span), grid.latex_names)
            headings.append(rf"\multicolumn{{{end - start + 1}}}{{c}}{{{text}}}")
            if span:
                rules.append(rf"\cmidrule(lr){{{start}-{end}}}")
        lines += [" & ".join(headings) + r" \\", " ".join(rules)]
    lines.append(line(map(Cell, grid.header)))
    for block in grid.blocks:
        lines += [r"\midrule", *map(line, block)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"]) + "\n"
