"""What earlier releases stored, brought to the form that this one writes.

Each function takes any stored state of its kind. tests/data holds a sample of each version.
"""

from __future__ import annotations

import math
import sys
from types import ModuleType
from typing import Any

import numpy as np

from .._scoring.values import object_array, unique

State = dict[str, Any]

# A pickle of a class, an error or a named tuple holds the module that it had. Those that are public
# are now in the package itself, and `Mistake` is still in its own.
_MOVED_MODULES = {
    **dict.fromkeys(("_api", "_base", "_base.errors", "_metrics"), ""),
    **{f"_api.{x}": "" for x in ("accumulator", "contingency", "matching", "objects", "partition")},
    "_metrics.registry": "._scoring.registry",  # MetricFacts
}


class _MovedModule(ModuleType):
    moved_to = ""

    def __getattr__(self, name: str) -> Any:
        if not name[0].isupper():  # so that a search through all modules imports nothing
            raise AttributeError(name)
        return getattr(sys.modules[self.moved_to], name)


def register_moved_modules(package: str) -> None:
    for old, new in _MOVED_MODULES.items():
        module = sys.modules[f"{package}.{old}"] = _MovedModule(f"{package}.{old}")
        module.moved_to = package + new


def check_version(version: object, newest: int = 1) -> None:
    if type(version) is not int or version < 1:
        raise ValueError("its format version is not a positive integer")
    if version > newest:
        raise ValueError(
            f"it has format version {version}, which is newer than version {newest}, the "
            "last that this release reads. Upgrade clustermetrics"
        )


def migrate_partition(state: State) -> State:
    """1.1 and 1.2 kept no names, and left open whether distinct frozensets were clusters."""
    state = {"names": [], **state}
    if not state.get("are_distinct_sets"):
        return state
    clusters = state["labels"][state["codes"]].tolist()
    owners = {member: place for place, cluster in enumerate(clusters) for member in cluster}
    if len(owners) < sum(map(len, clusters)):  # they overlap, and so can only be labels
        return state
    ids, _ = unique(object_array(list(owners)))
    codes = np.array([owners[member] for member in ids], np.int32)
    return state | {"labels": np.arange(len(clusters)), "codes": codes, "ids": ids}


def migrate_accumulator(state: State, input_total: float) -> State:
    """Until 1.2 it kept only whether it had any points."""
    if "had_points" not in state:
        return state
    return state | {"input_points": max(math.ceil(input_total), int(state["had_points"]))}


def migrate_matching(state: State) -> State:
    """1.0 kept only the matched pairs."""
    return {"_classes": state["_true_labels"], "_ignored": frozenset(), "_spare": None, **state}


def migrate_object_matches(state: State) -> State:
    """1.1 excused no object."""
    return {"_n_excused": np.zeros_like(state["_tp"]), **state}
