"""Shapes that differ, labels that are missing or are no labels, and options that miss."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .errors import InvalidParameterError, plural, warn
from .labels import Labels
from .options import Options
from .table import Table
from .types import Array, Shape, flattened
from .values import as_number, is_among, python_labels

# Fewer distinct fractions than this show nothing, whether they repeat or not.
_LEAST_PROBABILITIES = 3


def common_shape(named_shapes: Sequence[tuple[str, Shape]]) -> Shape:
    """The shape of the points, in which a single row or column counts as 1D."""
    for name, shape in named_shapes[:2]:
        if not shape:
            raise InvalidParameterError(f"{name} must be 1D: shape is (). It is a single value.")
    first_name, first = named_shapes[0]
    shape = flattened(first)
    for name, other in named_shapes[1:]:
        if flattened(other) == shape:
            continue
        if len(shape) == len(flattened(other)) == 1:
            sizes = [shape[0], math.prod(other)]
            raise ValueError(
                f"Found input variables with inconsistent numbers of samples: {sizes}. "
                f"{first_name} has {sizes[0]} and {name} has {sizes[1]}; they must be equally long."
            )
        raise ValueError(
            f"{first_name} has shape {first} and {name} has shape {other}. They must be 1D and "
            "equally long, or have the same shape. If each row lists the members of one cluster, "
            "call Partition.from_clusters. If the rows are matched pairs, call "
            "Partition.from_pairs."
        )
    return shape


def missing_error(side: Labels) -> ValueError:
    is_missing = side.missing_points()
    return ValueError(
        f"{side.name} has {plural(int(is_missing.sum()), 'missing value')}, the first "
        f'{where_in(side, int(is_missing.argmax()))}. Pass missing="drop" to leave out points '
        "whose label contains NaN, None or a null."
    )


def where_in(side: Labels, position: int) -> str:
    if side.whereabouts:
        return side.whereabouts(position)
    indices = tuple(map(int, np.unravel_index(position, side.shape)))
    return f"at position {indices if len(indices) > 1 else position}"


def bad_weight_error(weights: Array) -> ValueError:
    flat = weights.reshape(-1)
    position = int(np.argmin(np.isfinite(flat) & (flat >= 0)))
    return ValueError(
        f"sample_weight must be finite and not negative, but holds {flat[position]} at position "
        f"{position}."
    )


def require_points(total: float, input_points: int, options: Options) -> None:
    """Refuse an input that the options emptied."""
    if total or not input_points:
        return
    causes = ["has weight 0"]
    if options.ignore:
        causes.append("is ignored")
    if options.noise is not None and options.noise_as == "drop":
        causes.append("is dropped as noise")
    if options.missing != "raise":
        causes.append("has a missing label")
    raise ValueError(f"No points are left to score: every point {' or '.join(causes)}.")


def empty_error() -> ValueError:
    return ValueError("There are no points to score: the input is empty.")


def check_table(table: Table, true_name: str, pred_name: str) -> None:
    """The checks that one part of the input cannot decide, as other parts may follow."""
    core = table.core
    require_points(core.total, table.input_points, table.options)
    for name, labels, side in (
        (true_name, table.true_labels, "row_sums"),
        (pred_name, table.pred_labels, "column_sums"),
    ):
        if may_hold_floats(labels):
            sizes = getattr(core, side) / table.input_total * table.input_points
            check_floats(name, labels, sizes, table.options)


def may_hold_floats(labels: Array) -> bool:
    """Among objects in order, the numbers come first."""
    if labels.dtype == object:
        return len(labels) > 0 and isinstance(labels[0], numbers.Real)
    return labels.dtype.kind == "f"


def check_floats(name: str, labels: Array, sizes: Array, options: Options) -> None:
    """Fractions that seldom repeat are no labels. `sizes` has the points of each distinct label."""
    if labels.dtype == object:
        labels = np.array([x if isinstance(x, float | np.floating) else 0.0 for x in labels])
    if np.isinf(labels).any():
        raise ValueError(f"{name} contains infinity, which is not a label.")
    is_fraction = labels != np.floor(labels)
    n_fractions = np.count_nonzero(is_fraction)
    if not n_fractions:
        return
    example = labels[is_fraction.argmax()]
    if options.is_drop_in:
        warn(
            "Clustering metrics expects discrete values but received continuous values for "
            f"{name}, such as {example}. Each distinct value counts as one cluster."
        )
    elif n_fractions >= _LEAST_PROBABILITIES and 2 * n_fractions > round(sizes[is_fraction].sum()):
        raise ValueError(
            f"{name} looks continuous: it holds fractions that seldom repeat, such as {example}. "
            "If they are probabilities, take the argmax or apply a threshold first. If each value "
            "is a label, pass them as text, with .astype(str)."
        )


def refuse_near_twins(option: str, values: Collection[Any], name: str, labels: Array) -> None:
    """Refuse a value that matches none of these distinct labels, but nearly matches one.

    A value that matches nothing at all is fine, as when a method made no noise.
    """
    is_named = is_among(labels, values)
    twins = {value: _twins(value, labels.dtype) for value in values}
    # One pass over the labels leaves the few that can matter.
    is_near = is_among(labels, list(itertools.chain(*twins.values())))
    texts = set(map(_folded, values))
    if labels.dtype.kind in "OU":
        is_near |= np.fromiter((_folded(x) in texts for x in labels.tolist()), bool, len(labels))
    for label in python_labels(labels[is_near & ~is_named]):
        for value in values:
            is_twin = label in twins[value] or _folded(label) == _folded(value)
            if is_twin and not is_among(labels[is_named], [value]).any():
                raise twin_error(option, value, name, label)


def twin_error(option: str, value: Any, name: str, twin: Any) -> ValueError:
    otherwise = "background=None" if option == "background" else "leave it out"
    return ValueError(
        f"{option}={value!r} matches no label, but {name} has {twin!r}. Pass {option}={twin!r} if "
        f"that was meant, and otherwise {otherwise}."
    )


def _folded(label: Any) -> Any:
    """Text without its letter case, or as the number that it spells."""
    if not isinstance(label, str):
        return label
    text = label.strip().casefold()
    number = as_number(text) if text[:1] in "+-.0123456789" else None
    return text if number is None else number


def _twins(value: Any, dtype: np.dtype[Any]) -> list[Any]:
    """Such as -1 for "-1", "-1.0" for -1, and among bytes 255 for -1."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    twins = [text, text.encode(errors="replace"), *(value if isinstance(value, tuple) else ())]
    number = as_number(text)
    if number is None or not abs(number) < 2**64:
        return twins
    twins += [number, f"{number:.20g}", str(float(number)), f"{number:.18e}"]
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
        # A cast has wrapped the label around, perhaps in a narrower type than it has now.
        spans = [2**bits for bits in (8, 16, 32, 64) if -(2 ** (bits - 1)) <= number < 2**bits]
        twins += [number + span if number < 0 else number - span for span in spans]
    return twins
