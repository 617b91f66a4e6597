"""The cells and tables of the benchmark, and their places in the docs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .timing import Timed

ROOT = Path(__file__).parents[1]
MISSED = "**missed**"

Rows = Iterator[Sequence[str]]  # the header first


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def duration(timed: Timed) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if timed.seconds >= size:
            return timed.failure or f"{number(timed.seconds / size)} {unit}"
    return f"{number(timed.seconds * 1e6)} µs"


def at_most(value: float, target: float, unit: str = "") -> str:
    return f"{number(value)}{unit} (≤ {target:,.3g})" + f" {MISSED}" * (value > target)


def at_least(value: float, target: float, unit: str = "") -> str:
    return f"{number(value)}{unit} (≥ {target:,g})" + f" {MISSED}" * (value < target)


def memory(peak: int, table: Any) -> str:
    """The peak in MB, beside the bound for that table."""
    bound = 64 + (48 * table.nnz + 100 * sum(table.shape)) / 1e6
    return f"{peak / 1e6:,.0f} (≤ {bound:,.0f})" + f" {MISSED}" * (peak / 1e6 > bound)


def check(answer: float, *peers: Timed) -> None:
    """Stop unless every peer that finished agrees. Peers round, hence the tolerance."""
    for peer in peers:
        if not peer.failure and not math.isclose(answer, peer.answer, rel_tol=1e-9, abs_tol=1e-9):
            raise AssertionError(f"We answer {answer}, and a peer {peer.answer}.")


def markdown_lines(rows: Rows) -> Iterator[str]:
    for position, row in enumerate(rows):
        yield f"| {' | '.join(row)} |"
        if position == 0:
            yield "|---|" + "--:|" * (len(row) - 1)


def without_targets(table: str) -> str:
    """Targets are for those who work on the code, so the manual gets the figures alone."""
    return re.sub(rf" \([≤≥] [^)]*\)( {re.escape(MISSED)})?", "", table)


def publish(name: str, text: str) -> None:
    """Replace what stands between <!-- bench NAME --> and <!-- end -->."""
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        place = re.compile(f"(<!-- bench {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        page = place.sub(lambda found: f"{found[1]}{text}\n{found[2]}", path.read_text("utf-8"))
        path.write_text(page, "utf-8")
