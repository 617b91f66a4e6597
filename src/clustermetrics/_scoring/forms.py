"""Input that can be read as labels, but has the form of something else.

It has two readings, so it is refused. The checks look at a few lines of an image, and an honest
image fails the first of them.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from .. import _core
from .labels import Labels
from .options import Options
from .types import Array

_SAMPLED_LINES = 64
_GOLDEN_RATIO = (1 + 5**0.5) / 2
# A table of a name, a label and a few more columns. No image is both so narrow and twice as long.
_WIDEST_TABLE = 8
# A list of pairs may hold a few repeats, and a few pairs of a point with itself.
_USUAL_SHARE = 0.9
# Colours that are meant to be seen have a channel this bright. A small volume has no such label.
_BRIGHT, _BRIGHTEST = 64, 255
_AS_MEMBERS = (
    "If each lists the members of one cluster, call Partition.from_clusters. If they are matched "
    "pairs, call Partition.from_pairs. If they are (id, label), pass Partition(labels, ids)."
)


def check_forms(true: Labels, pred: Labels, options: Options) -> None:
    if true.keys.ndim > 1 and true.keys.size:
        if doubt := _doubt_about_images(true, pred, options.are_images):
            raise ValueError(
                f"{true.name} and {pred.name} have shape {true.shape}, and {doubt} If each entry "
                "is the label of a point, pass them flat, with .ravel()."
            )
    elif _may_list_clusters(true, pred):
        raise ValueError(
            f"{true.name} and {pred.name} hold tuples or sets that all differ. {_AS_MEMBERS} If "
            "each is the label of a point, pass them as text, with list(map(str, labels))."
        )


def _may_list_clusters(true: Labels, pred: Labels) -> bool:
    if not (true.has_collections and pred.has_collections and _all_differ(true, pred)):
        return False
    # Two equal lists score the same under either reading.
    return bool(true.to_array().tolist() != pred.to_array().tolist())


def _doubt_about_images(true: Labels, pred: Labels, are_images: bool) -> str | None:
    images = true.keys, pred.keys
    axes = [] if are_images else list(enumerate(true.shape))
    for axis, length in reversed(axes):
        # A diagonal line in a square mask is one-hot too, but then the other side is not.
        is_long = true.keys.size > length**2
        are_one_hot = (_is_one_hot(keys, axis) for keys in images)
        if any(are_one_hot) if is_long else all(are_one_hot):
            return f"look one-hot along axis {axis}. Take the argmax(axis={axis}) first."
    if _is_colour(true) or _is_colour(pred):
        return (
            "look like colours on the last axis. Give each colour one number first, as in "
            "rgb[..., :3] @ [1, 256, 65536]."
        )
    if are_images or true.keys.ndim > 2:
        return None
    height, width = true.shape
    form = _form_of_rows(images)
    if width >= 2 * height:
        form = form or _form_of_rows([keys.T for keys in images])
    if form:
        return f"look like {form}. {_AS_MEMBERS}"
    if _all_differ(true, pred):
        return f"their entries all differ. {_AS_MEMBERS} Of probabilities, take the argmax."
    return None


def _form_of_rows(tables: Sequence[Array]) -> str | None:
    length, width = tables[0].shape
    if width > _WIDEST_TABLE:
        return None
    samples = [table[:: max(1, length // _SAMPLED_LINES)] for table in tables]
    if length >= 2 * width and all(map(_has_column_of_names, samples)):
        return "rows of (id, label)"
    if width == 2 and length > 1 and all(map(_are_pairs, samples)):
        return "pairs"
    return None


def _all_differ(*sides: Labels) -> bool:
    return not any(_has_repeat(side.keys) for side in sides)


def _has_repeat(keys: Array) -> bool:
    """Ever longer starts are tried, so that the cost follows the place of the first repeat."""
    if not 2 <= keys.size <= _core.MAX_CLUSTERS:
        return True
    length = _SAMPLED_LINES
    while length < keys.size:
        if _core.first_repeat(keys.flat[:length], 0) is not None:
            return True
        length *= 16
    return _core.first_repeat(keys, 0) is not None


def _is_colour(side: Labels) -> bool:
    """A volume of three or four planes has its objects in several, where colours differ."""
    if len(side.shape) != 3 or side.shape[2] not in (3, 4) or min(side.shape[:2]) < 4:
        return False
    step = max(1, side.shape[0] // _SAMPLED_LINES)
    sample = side._replace(keys=side.keys[::step]).to_array()
    if sample.dtype.kind not in "iuf" or np.ma.is_masked(sample):
        return False
    if sample.dtype.kind == "f" and sample.max() <= 1:  # as matplotlib reads an image
        sample = sample * _BRIGHTEST
    is_flat = (sample[:, 1:] == sample[:, :-1]).all(axis=2).mean() > 1 / 4
    if not (is_flat and sample.min() >= 0 and _BRIGHT <= sample.max() <= _BRIGHTEST):
        return False
    if side.shape[2] == 4 and (sample[..., 3] == _BRIGHTEST).all():  # opaque
        return True
    colours = sample[..., :3].reshape(-1, 3)
    is_grey = np.ptp(colours, axis=1) == 0
    is_grey_object = is_grey & (colours[:, 0] > 0) & (colours[:, 0] < _BRIGHTEST)
    return bool(np.count_nonzero(is_grey_object) < np.count_nonzero(~is_grey) / 2)


def _is_one_hot(keys: Array, axis: int) -> bool:
    """Whether two values make up the lines along this axis, and one comes once in each line."""
    classes = keys.shape[axis]
    if classes < 2 or keys.size < 3 * classes:
        return False
    lines = np.moveaxis(keys, axis, -1)
    count = keys.size // classes
    values, places = set(), set()
    for number in _spread(count):
        line = lines[np.unravel_index(number, lines.shape[:-1])]
        # With two classes either value will do for the hot one.
        place = _odd_one_out(line) if classes > 2 else int(line[1] > line[0])
        values.add((line[place].item(), line[place - 1].item()))
        places.add(place)
        if place < 0 or line[place] == line[place - 1] or len(values) > 1:
            return False
    # A straight line in a mask has just one place. So may the sample, if one class dominates.
    return len(places) > 1 or bool((lines[..., place] != line[place]).any())


def _spread(count: int) -> Iterable[int]:
    """Positions at steps of the golden ratio, which follow no order or period of the input."""
    if count <= _SAMPLED_LINES:
        return range(count)
    return (int(count * (step * _GOLDEN_RATIO % 1)) for step in range(_SAMPLED_LINES))


def _odd_one_out(line: Array) -> int:
    """The place of the one value that differs from all the others, which are equal; or -1."""
    usual = line[0] if line[0] in (line[1], line[2]) else line[1]
    others = np.flatnonzero(line != usual)
    return int(others[0]) if len(others) == 1 else -1


def _has_column_of_names(rows: Array) -> bool:
    """Whether one column never repeats itself, and another often does."""
    counts = [len(set(column)) for column in rows.T.tolist()]
    return max(counts) == len(rows) and min(counts) < _USUAL_SHARE * len(rows)


def _are_pairs(rows: Array) -> bool:
    pairs = {(first, second) for first, second in rows.tolist() if first != second}
    return len(pairs) >= _USUAL_SHARE * len(rows) and len(set(itertools.chain(*pairs))) > 2
