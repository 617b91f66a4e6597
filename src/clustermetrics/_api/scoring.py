"""From the arguments of a score function to the sums that its formula draws on."""

from typing import Any

from .._base.options import Options
from .._base.types import Labels
from .._metrics.sums import Sums
from .._tabulate.router import tabulate_for_scores


def sums_of(
    true: Labels,
    pred: Labels,
    weights: Any,
    options: Options,
    average_method: str = "arithmetic",
    images: bool = False,
) -> Sums:
    return Sums(
        tabulate_for_scores(true, pred, weights, options, images), options.threads, average_method
    )
