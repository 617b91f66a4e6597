"""Input that is read as labels, but was more likely meant as something else.

Nothing is read anew on a guess: these only warn. Those of images look at a few lines, and an
honest image fails the first of them.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

import numpy as np

from .. import _core
from .._base.errors import warn
from .._base.types import Array
from .._base.wording import either, option
from .columns import EncodedColumn
from .distinct import decoded
from .encoded import Encoded
from .origins import FromFile

_SAMPLED_LINES = 64
_GOLDEN_RATIO = (1 + 5**0.5) / 2
# A table of an id, a label and a few more columns. No image is both so narrow and twice as long.
_WIDEST_TABLE = 8
# A list of pairs may hold a few repeats, and a few pairs of a point with itself.
_USUAL_SHARE = 0.9
# Such as #DIV/0!, #NAME? and #BEZUG!, LibreOffice's Err:502, and a cell that was too narrow.
_SPREADSHEET_ERROR = re.compile(r"#[^\sa-z]{3,}[!?]|#NV|#N/D|Err:\d{3}|#{3,}")


def warn_of_false_labels(labels: Encoded, name: str) -> None:
    """For the text of a file. Only labels with the right first byte are decoded."""
    if labels.text is None or not len(labels.text[1]):
        return
    offsets, data = labels.text
    initials = data.take(offsets[:-1], mode="clip")
    are_all_numbered = bool((initials == ord("#")).all())  # such as "# 1" and "# 2"
    for label in labels.decode(np.flatnonzero(np.isin(initials, list(b"#E")))).tolist():
        if _SPREADSHEET_ERROR.fullmatch(label):
            kind = "a spreadsheet's error"
        elif label.startswith("# ") and not are_all_numbered:
            kind = "a comment"
        else:
            continue
        warn(
            f"{name} has {label[:40]!r}, which looks like {kind}, but counts as a cluster. Mend "
            f"the file, or list all marks of a missing label in {option('na')} and pass "
            f"{option('missing', 'drop')}."
        )
        return


def warn_of_misreading(true: EncodedColumn, pred: EncodedColumn) -> None:
    ours, theirs = true.labels.keys, pred.labels.keys
    if not ours.size:
        return
    if ours.ndim > 1:
        doubt = _doubt_about_images(ours, theirs)
    elif true.labels.has_collections and pred.labels.has_collections:
        # Two equal lists score the same under either reading.
        is_suspect = _all_differ(ours) and _all_differ(theirs)
        is_equal = is_suspect and decoded(true.labels).tolist() == decoded(pred.labels).tolist()
        doubt = _all_distinct_advice() if is_suspect and not is_equal else None
    else:
        are_files = isinstance(true.origin, FromFile) and isinstance(pred.origin, FromFile)
        if are_files and _all_differ(ours) and _all_differ(theirs):
            warn(
                f"Every label differs from all others, in {true.name} and in {pred.name}. If each "
                f"line lists the ids in one cluster, pass {option('clusters', True)}."
            )
        return
    if doubt:
        each = "entry" if ours.ndim > 1 else "tuple or frozenset"
        warn(f"Each {each} of {true.name} and {pred.name} is read as the label of a point, {doubt}")


def _doubt_about_images(true: Array, pred: Array) -> str | None:
    for axis in reversed(range(true.ndim)):
        # A diagonal line in a square mask is one-hot too, but then the other side is not.
        is_long = true.size > true.shape[axis] ** 2
        if (any if is_long else all)(_is_one_hot(keys, axis) for keys in (true, pred)):
            return f"but they look one-hot along axis {axis}. Take the argmax(axis={axis}) first."
    for tables in ((true, pred), (true.T, pred.T)) if true.ndim == 2 else ():
        length, width = tables[0].shape
        if width > _WIDEST_TABLE or (length < 2 * width and tables[0] is not true):
            continue
        samples = [table[:: max(1, length // _SAMPLED_LINES)] for table in tables]
        if length >= 2 * width and all(map(_has_id_column, samples)):
            return "but they look like rows of (id, label). " + either(
                "Pass Partition(labels, ids), or for matched pairs call Partition.from_pairs.",
                "Name the columns, as in FILE:2 --on 1.",
            )
        if width == 2 and length > 1 and all(map(_are_pairs, samples)):
            return "but they look like pairs. " + either(
                "For matched pairs call Partition.from_pairs, for clusters of two "
                "Partition.from_clusters, and for rows of (id, label) Partition(labels, ids).",
                "If they are rows of (id, label), name the columns, as in FILE:2 --on 1.",
            )
    return _all_distinct_advice() if _all_differ(true) and _all_differ(pred) else None


def _all_distinct_advice() -> str:
    return "and on both sides they all differ. " + either(
        "If they list ids, call Partition.from_clusters or Partition.from_pairs; for rows of (id, "
        "label) pass Partition(labels, ids); for probabilities take the argmax first.",
        "If each row lists the ids in one cluster, pass --clusters.",
    )


def _all_differ(keys: Array) -> bool:
    """Ever longer starts are tried, so that the cost follows the place of the first repeat."""
    if not 2 <= keys.size <= _core.MAX_CLUSTERS:
        return False
    length = _SAMPLED_LINES
    while length < keys.size:
        if _core.first_repeat(keys.flat[:length], 0) is not None:
            return False
        length *= 16
    return _core.first_repeat(keys, 0) is None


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


def _has_id_column(rows: Array) -> bool:
    """Whether one column never repeats itself, and another often does."""
    counts = [len(set(column)) for column in rows.T.tolist()]
    return max(counts) == len(rows) and min(counts) < _USUAL_SHARE * len(rows)


def _are_pairs(rows: Array) -> bool:
    pairs = {(first, second) for first, second in rows.tolist() if first != second}
    return len(pairs) >= _USUAL_SHARE * len(rows) and len(set(itertools.chain(*pairs))) > 2
