"""What `ignore`, `noise` and `missing` make of each label.

They act on distinct labels, and so alike on the rows and columns of a counted table, and on the
points for callers that need those.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Literal

import numpy as np

from .. import _core
from .checks import missing_error, refuse_near_twins
from .labels import Labels
from .options import Options
from .types import Array
from .values import is_among

# A run is compared with other runs, and so is a truth and a prediction at once.
Role = Literal["truth", "prediction", "run", "group"]


def fates_of(
    side: Labels, keys: Array, role: Role, options: Options, *, ordered: bool = True
) -> tuple[Array, Array]:
    """The labels that stay, and for each key its place among them, DROPPED or SINGLETONS."""
    has_noise = role in ("prediction", "run")
    noise_fate = _core.SINGLETONS if options.noise_as == "singletons" else _core.DROPPED
    labels, stays = side.labels_of(keys)
    fates = np.empty(len(keys), np.int32)
    if not stays.all():
        if options.missing == "raise":
            raise missing_error(side)
        fates[~stays] = noise_fate if has_noise and options.missing == "noise" else _core.DROPPED
    named: list[tuple[str, Collection[Any], int]] = []
    if options.ignore and role in ("truth", "run"):
        named.append(("ignore", options.ignore, _core.DROPPED))
    if options.noise is not None and has_noise:
        named.append(("noise", [options.noise], noise_fate))
    for option, values, fate in named:
        is_named = is_among(labels, values)
        if np.count_nonzero(is_named) < len(values):
            refuse_near_twins(option, values, side.name, labels)
        fates[stays] = fate
        stays[stays] = ~is_named
        labels = labels[~is_named]
    if ordered or not side.is_plain:
        labels, fates[stays] = side.in_order(labels)
    else:
        fates[stays] = np.arange(len(labels))
    return labels, fates
