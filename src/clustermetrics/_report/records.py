"""A prediction as one row of a comparison."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import Contingency
from .._base.options import AverageMethod

Record = dict[str, Any]


def record_of(table: Contingency, metrics: Sequence[str], average_method: AverageMethod) -> Record:
    scores = table.scores(metrics, average_method=average_method)
    return {**scores, "n_clusters": table.shape[1], "coverage": table.coverage}
