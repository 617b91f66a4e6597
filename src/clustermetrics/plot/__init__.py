"""Plots on matplotlib Axes. They need the extra `plot`."""

from ._ranks import ranks
from ._scores import scores
from ._table import contingency

__all__ = ["contingency", "ranks", "scores"]
