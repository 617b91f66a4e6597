"""Plots on matplotlib Axes. They need the extra `plot`."""

from .._support.libraries import needing_extra as _needing_extra

with _needing_extra("plot"):
    from ._objects import objects
    from ._ranks import ranks
    from ._scores import scores
    from ._silhouette import silhouette
    from ._table import contingency

__all__ = ["contingency", "objects", "ranks", "scores", "silhouette"]
