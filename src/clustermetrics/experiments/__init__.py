"""Comparing methods: from predictions, or from the methods themselves, to the table in a paper.

`compute_clustering_metrics` and `add_noise` need NumPy alone. The rest need the extra
`experiments`.
"""

from ._compare import agreement, compare, compute_clustering_metrics
from ._noise import add_noise
from ._protocol import run
from ._rank import rank
from ._summary import summarize

__all__ = [
    "add_noise",
    "agreement",
    "compare",
    "compute_clustering_metrics",
    "rank",
    "run",
    "summarize",
]
