"""Valid labels, weights and counts give the right table, and all others a clear error.

`.ci/fuzz` runs this file and the other `test_fuzz_*.py` for longer.
"""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import clustermetrics as cm
from tests import reference
from tests.helpers import cells_of
from tests.table.test_storage import DATA, rewritten

# Random input often looks like a mistake, such as continuous labels.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHAPES = npst.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4)
ARRAYS = npst.arrays(
    npst.scalar_dtypes() | npst.byte_string_dtypes() | npst.unicode_string_dtypes(), SHAPES
)
SMALL_ARRAYS = npst.arrays(npst.integer_dtypes(), st.integers(3, 5), elements=st.integers(-3, 6))
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2)
JSON = st.recursive(
    SCALARS, lambda x: st.lists(x, max_size=5) | st.dictionaries(st.text(max_size=2), x)
)
LABELS = (
    SCALARS | st.binary(max_size=2) | st.dates() | st.decimals(allow_nan=False) | st.timedeltas()
)
GRIDS = npst.array_shapes(min_dims=1, max_dims=2, max_side=4)
NUMBER_ARRAYS = st.one_of(
    npst.arrays(npst.integer_dtypes() | npst.unsigned_integer_dtypes(), GRIDS),
    npst.arrays(npst.floating_dtypes(), GRIDS, elements=st.sampled_from([0, 0.25, 1, 7])),
    npst.arrays(float, GRIDS, elements=st.floats(0, 1e305)),
    npst.arrays(object, GRIDS, elements=st.integers(0, 9) | st.integers(0, 2**63)),
)
NUMBERS = NUMBER_ARRAYS | NUMBER_ARRAYS.map(lambda array: array.tolist())


def refused(call, *arguments, **options):
    """The message of a refusal, which must be a sentence of ours and no accident."""
    with pytest.raises(ValueError, match=r"[.?]$") as caught:
        call(*arguments, **options)
    return str(caught.value)


def layout_of(value):
    """The shape and the items of an array or of nested lists. None if they are ragged."""
    if isinstance(value, np.ndarray):
        return value.shape, value.ravel().tolist()
    if not isinstance(value, list):
        return (), [value]
    rows = [layout_of(row) for row in value]
    if None in rows or len({shape for shape, _ in rows}) > 1:
        return None
    return (len(rows), *(rows[0][0] if rows else ())), [x for _, items in rows for x in items]


def weights_in(value):
    """The shape and the exact weights in an argument, or None if they are not valid."""
    if isinstance(value, np.ndarray) and value.dtype.kind not in "biufO":
        return None
    if not (layout := layout_of(value)):
        return None
    shape, items = layout
    if not all(isinstance(x, int | float) and 0 <= x < math.inf for x in items):
        return None
    if any(isinstance(x, int) and x >= 2**63 for x in items):
        return None
    if all(isinstance(x, int) or (x.is_integer() and x <= 2**53) for x in items):
        whole = list(map(int, items))
        return (shape, whole) if sum(whole) < 2**63 else None
    exact = list(map(Fraction, items))
    return (shape, exact) if sum(exact) <= 1e300 else None


def assert_holds(table, cells):
    """The table has just these cells, and their scores."""
    assert cells_of(table) == {
        cell: count if isinstance(count, int) else pytest.approx(float(count), rel=1e-15, abs=0)
        for cell, count in cells.items()
    }
    if sum(cells.values()) < 1e-290:  # such a table can still be added to others
        refused(table.scores, "acc")
    else:
        assert_scores(table, cells)


def assert_scores(table, cells):
    assert_valid(table)
    if cells:
        exact = reference.overlap_scores(cells)
        for name, score in table.scores(["acc", "purity", "bcubed_f1"]).items():
            assert score == pytest.approx(float(exact[name]), rel=1e-12), name


def assert_valid(table):
    scores = table.scores(["acc", "nmi", "purity", "bcubed_f1"])
    assert all(0 <= score <= 1 for score in scores.values())
    assert scores["acc"] <= scores["purity"] + 1e-15
    assert repr(table)


@given(st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 255)), min_size=1, max_size=4))
def test_damaged_bytes(tmp_path_factory, edits):
    content = bytearray((DATA / "table-v1.cmt").read_bytes())
    for position, value in edits:
        content[position % len(content)] = value
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    try:
        table = cm.Contingency.load(path)
    except ValueError as error:
        assert str(error).startswith("Cannot load")  # noqa: PT017
        assert content != (DATA / "table-v1.cmt").read_bytes()
    else:
        assert table == cm.Contingency.load(DATA / "table-v1.cmt")


@given(
    st.dictionaries(
        st.sampled_from(["rows", "columns", "counts", "singletons", "pred_labels"]),
        ARRAYS | SMALL_ARRAYS,
        max_size=2,
    ),
    st.dictionaries(
        st.sampled_from(["version", "input_total", "options", "true_labels"]), JSON, max_size=1
    ),
)
def test_forged_files(tmp_path_factory, arrays, fields):
    path = rewritten(tmp_path_factory.getbasetemp() / "forged", arrays | fields)
    try:
        table = cm.Contingency.load(path)
    except ValueError as error:
        assert str(error).startswith("Cannot load")  # noqa: PT017
    else:
        assert_valid(table)


@given(NUMBERS | NUMBER_ARRAYS.map(lambda row: [row]) | ARRAYS | JSON)
def test_from_counts(counts):
    shape, weights = weights_in(counts) or ((), [])
    if len(shape) != 2 or (weights and not any(weights)):
        refused(cm.Contingency.from_counts, counts)
        return
    cells = {divmod(place, shape[1]): count for place, count in enumerate(weights) if count}
    assert_holds(cm.Contingency.from_counts(counts), cells)


@given(
    st.sampled_from(["indices", "indptr"]),
    st.integers(0, 3),
    st.integers(-1, 10) | st.integers(-5, 10**6),
)
def test_sparse_matrices_with_a_changed_index(part, position, value):
    matrix = scipy.sparse.csr_array(np.arange(1, 10).reshape(3, 3))
    getattr(matrix, part)[position] = value
    starts, columns = matrix.indptr.tolist(), matrix.indices.tolist()
    starts_fit = starts == sorted(starts) and starts[0] == 0 and starts[-1] <= 9
    if not (starts_fit and set(columns) <= {0, 1, 2}):
        with pytest.raises(ValueError, match=r"ind(ex|ices|ptr)"):
            cm.Contingency.from_counts(matrix)
        return
    rows = np.repeat(range(3), np.diff(starts)).tolist()
    cells = reference.table_of(rows, columns[: len(rows)], range(1, len(rows) + 1))
    assert_holds(cm.Contingency.from_counts(matrix), cells)


def labels_in(value):
    """The shape and the labels in an argument, or None if they are not valid."""
    is_mapping = isinstance(value, dict)
    layout = ((len(value),), list(value.values())) if is_mapping else layout_of(value)
    if not layout or not layout[0] or getattr(value, "dtype", np.dtype(int)).kind == "c":
        return None
    is_wrong = (isinstance(x, list | dict) or x in (math.inf, -math.inf) for x in layout[1])
    return None if any(is_wrong) else layout


@given(ARRAYS | JSON | st.lists(SCALARS, max_size=6) | NUMBERS)
def test_any_labels(labels):
    if not (layout := labels_in(labels)):
        refused(cm.contingency, labels, labels, missing="drop")
        return
    shape, items = layout
    pred = np.arange(len(items)) % 5 % 2  # since a plain checkerboard would be one-hot
    points = [(x, place % 5 % 2) for place, x in enumerate(items) if x is not None and x == x]
    pred = dict(zip(labels, pred, strict=True)) if isinstance(labels, dict) else pred.reshape(shape)
    if items and not points:
        assert "No points are left" in refused(cm.contingency, labels, pred, missing="drop")
        return
    cells = reference.table_of([x for x, _ in points], [x for _, x in points])
    try:
        table = cm.contingency(labels, pred, missing="drop")
    except ValueError as error:
        has_fractions = any(isinstance(x, float | np.floating) and x % 1 for x, _ in points)
        if not (has_fractions and "looks continuous" in str(error)):
            raise
    else:
        assert_holds(table, cells)


@given(NUMBERS | ARRAYS | JSON.filter(lambda value: value is not None))
def test_any_weights(weights):
    shape = (layout_of(weights) or [()])[0] or (1,)
    true, pred = (np.arange(math.prod(shape)).reshape(shape) % 5 % clusters for clusters in (3, 2))
    own_shape, exact = weights_in(weights) or ((), [])
    if own_shape != shape or (exact and not any(exact)):
        refused(cm.contingency, true, pred, sample_weight=weights)
        return
    cells = reference.table_of(true.ravel().tolist(), pred.ravel().tolist(), exact)
    assert_holds(cm.contingency(true, pred, sample_weight=weights), cells)


def is_label(value):
    return not isinstance(value, list | dict | None) and value == value


@given(st.data())
def test_any_labels_to_ignore_or_for_noise(data):
    true, pred = [0, 1, "1", "", 2**70, 1, 0, b"kept"], [1, "1", 0, 0, 2**70, "", 1, b"kept"]
    present = st.sampled_from([*true[:5], 1.0, False])
    ignore, noise = data.draw(present | st.lists(present) | JSON), data.draw(present | JSON)
    options = {"ignore": ignore, "noise": noise, "noise_as": "drop"}
    ignored = [] if ignore is None else ignore if isinstance(ignore, list | dict) else [ignore]
    if not all(map(is_label, ignored)) or not (noise is None or is_label(noise)):
        refused(cm.contingency, true, pred, **options)
        return
    kept = [(t, p) for t, p in zip(true, pred, strict=True) if t not in ignored and p != noise]
    cells = reference.table_of(*zip(*kept, strict=True))
    assert_holds(cm.contingency(true, pred, **options), cells)


@given(st.lists(LABELS.filter(lambda x: x not in (np.inf, -np.inf)), max_size=12))
def test_python_labels_follow_python_equality(labels):
    present = [label for label in labels if label is not None and label == label]
    table = cm.contingency([*labels, "end"], [0] * (len(labels) + 1), missing="drop")
    counted = dict(zip(table.true_labels.tolist(), table.to_numpy()[:, 0].tolist(), strict=True))
    assert (
        counted
        == reference.margins(reference.table_of([*present, "end"], [0] * (len(present) + 1)))[0]
    )


@pytest.mark.parametrize(
    "convert",
    [
        pa.array,
        pl.Series,
        pd.array,
        pd.Categorical,
        lambda x: pa.chunked_array([pa.array(x)[i : i + 3].dictionary_encode() for i in (0, 3, 6)]),
    ],
)
@given(data=st.data())
def test_columns_agree_with_lists(convert, data):
    kind = data.draw(
        st.sampled_from(
            [st.integers(-(2**63), 2**63 - 1), st.text("abé", max_size=2), st.booleans()]
        )
    )
    labels = [data.draw(kind), *data.draw(st.lists(kind | st.none(), max_size=8))]
    pred = list(range(len(labels)))
    assert cm.contingency(convert(labels), pred, missing="drop") == cm.contingency(
        labels, pred, missing="drop"
    )
