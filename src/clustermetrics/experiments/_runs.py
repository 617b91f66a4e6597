"""Several runs as integer codes of the same points, so that any two can be counted at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.options import Rules
from .._base.types import Array
from .._labels.checks import check_floats, missing_error, warn_of_mistyped
from .._labels.distinct import concatenate, factorized, is_among
from .._labels.ids import ids_of, locate
from .._labels.join import own_ids, reindexed
from .._labels.sides import Side


class Run(NamedTuple):
    """Both sides of a pair have noise, so here the options act on points. None masks no point."""

    codes: Array  # flat, and negative for noise
    dropped: Array | None  # left out of every pair
    absent: Array | None  # left out if the other run lacks them too

    def repeated(self, repeats: Array) -> Run:
        dropped, absent = (None if x is None else x.repeat(repeats) for x in self[1:])
        return Run(self.codes.repeat(repeats), dropped, absent)

    def left_out_with(self, other: Run) -> Array | None:
        masks = [x for x in (self.dropped, other.dropped) if x is not None]
        if self.absent is not None and other.absent is not None:
            masks.append(self.absent & other.absent)
        return np.logical_or.reduce(masks) if masks else None


def over_all_ids(sides: Sequence[Side], threads: int) -> list[Side]:
    """Each side over the ids that any has, with a missing label for those that it lacks."""
    ids = own_ids(sides[0])
    for side in sides[1:]:
        own = own_ids(side)
        if len(new := np.flatnonzero(locate(own, ids, threads) < 0)):
            more = ids_of(concatenate([ids.values(), own.values(new)]), side.name)
            ids = more._replace(from_file=ids.from_file)
    return [reindexed(side, ids, threads) for side in sides]


def run_of(side: Side, rules: Rules) -> Run:
    labels, codes = factorized(side.labels)
    codes = codes.reshape(-1)
    check_floats(side.name, labels)
    is_missing = codes < 0
    if rules.missing == "raise" and is_missing.any():
        raise missing_error(side)

    def having(name: str, values: frozenset[object]) -> Array:
        if not values:
            return np.zeros(len(codes), bool)
        warn_of_mistyped(name, values, side, labels)
        mask: Array = np.append(is_among(labels, values), False)[codes]  # the last is for code -1
        return mask

    dropped = having("ignore", rules.ignore)
    is_noise = having("noise", frozenset({rules.noise} - {None}))
    if rules.missing == "noise":
        is_noise |= is_missing
    else:
        dropped |= is_missing
    if rules.noise_as == "drop":
        dropped |= is_noise
    codes[is_noise] = -1
    codes[dropped] = 0
    return Run(codes, dropped if dropped.any() else None, is_missing if is_missing.any() else None)


def with_singletons(runs: list[Run], weights: Array | None) -> tuple[list[Run], Array | None]:
    """Give each noise point a code of its own. One of weight w stands for w such points."""
    is_noise = np.zeros(len(runs[0].codes), bool)
    for run in runs:
        is_noise |= run.codes < 0
    if not is_noise.any():
        return runs, weights
    if weights is not None:
        if (weights % 1).any():
            raise ValueError(
                "Noise singletons need whole weights, but these are fractional. Pass "
                'noise_as="drop".'
            )
        repeats = np.where(is_noise, weights, 1).astype(np.int64)
        runs = [run.repeated(repeats) for run in runs]
        weights = np.where(is_noise, 1, weights).repeat(repeats)
    for run in runs:
        noise = np.flatnonzero(run.codes < 0)
        run.codes[noise] = run.codes.max(initial=-1) + 1 + np.arange(len(noise))
    return runs, weights
