"""From an argument in any form to a Column, and from there into memory."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from .._scoring.labels import Labels
from .._support.libraries import chunk_shape, is_instance, is_on_dask
from .._support.types import LabelsLike
from . import members
from .column import Column, HoldsColumn, Inputs
from .containers import from_container, is_stream
from .foreign import unwrapped
from .names import names_in
from .numeric import as_weights


def column_of(labels: LabelsLike, name: str, threads: int = 0) -> Column:
    """An array, and all that is read in parts, is not encoded yet: see `load_labels`."""
    if isinstance(labels, np.ndarray):
        return Column(name, labels)
    if isinstance(labels, HoldsColumn):
        labels = labels._column
    if isinstance(labels, Column):
        return labels if labels.name else labels._replace(name=name)
    if isinstance(labels, Mapping):
        return Column(name, *members.from_mapping(labels, name))
    labels = unwrapped(labels)
    labels = list(labels) if is_stream(labels) else labels
    if _are_sets(labels):
        try:
            return Column(name, *members.from_clusters(labels, name))
        except ValueError as error:
            advice = "If each frozenset is the label of a point, pass np.array(labels, object)."
            raise type(error)(f"{error} {advice}") from None
    values = labels if is_read_in_parts(labels) else from_container(labels, name, threads)
    return Column(name, values, names=names_in(labels))


def weights_of(weights: Any) -> Column | None:
    name = "sample_weight"
    if weights is None:
        return None
    if type(weights) is np.ndarray:
        return Column(name, as_weights(weights, name))
    if isinstance(weights, HoldsColumn | Column):
        column = column_of(weights, name)
        values = column.values.to_array() if isinstance(column.values, Labels) else column.values
        if isinstance(values, np.ndarray):  # whose gaps may yet turn out to be no points
            numbers = as_weights(np.ma.getdata(values), column.name)
            values = np.ma.masked_array(numbers, np.ma.getmask(values))
        return column._replace(values=values)
    weights = unwrapped(weights)
    values = weights if is_read_in_parts(weights) else as_weights(weights, name)
    return Column(name, values, names=names_in(weights))


def _are_sets(labels: Any) -> bool:
    if not isinstance(labels, list | tuple | Set) or not labels:
        return False
    return all(isinstance(item, Set) for item in labels)


def is_read_in_parts(values: Any) -> bool:
    if isinstance(values, (np.ndarray, Labels)):
        return False
    if is_instance(values, "pandas", "Series", "DataFrame"):
        return False
    return is_on_dask(values) or bool(chunk_shape(values))


def compute_dask(columns: Sequence[Column]) -> list[Column]:
    """Compute the Dask collections among these columns, all together. Others stay as they are."""
    result = list(columns)
    places = [place for place, column in enumerate(columns) if is_on_dask(column.values)]
    if places:
        from .dask_order import compute_together  # here, since few programs need it

        computed = compute_together([columns[place] for place in places])
        for place, column in zip(places, computed, strict=True):
            result[place] = column
    return result


def load_labels(column: Column, threads: int = 0) -> Column:
    """With Labels for its values, for the steps that need every point at once."""
    if isinstance(column.values, Labels):
        return column
    if is_on_dask(column.values):
        (column,) = compute_dask([column])
    name, values, ids, names, file = column
    return Column(name, from_container(values, name, threads), ids, names, file)


def load(inputs: Inputs, threads: int) -> Inputs:
    """With Labels for the labelings and the groups, and an array for the weights."""
    if "dask" in sys.modules:
        inputs = inputs.with_columns(compute_dask(inputs.columns))
    labelings, weights, groups = inputs
    if weights is not None and not isinstance(weights.values, np.ndarray):
        weights = weights._replace(values=as_weights(weights.values, weights.name))
    return Inputs(
        [load_labels(column, threads) for column in labelings],
        weights,
        None if groups is None else load_labels(groups, threads),
    )
