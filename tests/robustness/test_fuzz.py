"""Outside structure gives a valid table or a clear error. `.ci/fuzz` runs these for longer."""

import contextlib
import warnings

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
from clustermetrics import _core
from tests import reference
from tests.table.test_storage import DATA, rewritten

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


@contextlib.contextmanager
def valid_or_refused():
    with warnings.catch_warnings(), contextlib.suppress(ValueError, TypeError):
        warnings.simplefilter("ignore", UserWarning)
        yield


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
    with contextlib.suppress(ValueError):
        assert cm.Contingency.load(path) == cm.Contingency.load(DATA / "table-v1.cmt")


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


@given(ARRAYS | JSON | npst.arrays(float, (3, 3), elements=st.floats(0, 1e305)))
def test_from_counts(counts):
    with valid_or_refused():
        assert_valid(cm.Contingency.from_counts(counts))


@given(st.sampled_from(["indices", "indptr"]), st.integers(0, 3), st.integers(-5, 10**6))
def test_malformed_sparse_matrices(part, position, value):
    matrix = scipy.sparse.csr_array(np.ones((3, 3)))
    getattr(matrix, part)[position] = value
    with valid_or_refused():
        assert_valid(cm.Contingency.from_counts(matrix))


@given(ARRAYS | JSON, st.none() | ARRAYS | JSON, JSON)
def test_any_arguments(labels, weights, ignore):
    for options in ({}, {"sample_weight": weights}, {"ignore": ignore, "noise": ignore}):
        with valid_or_refused():
            assert_valid(cm.contingency(labels, labels, missing="noise", **options))


@given(st.lists(LABELS.filter(lambda x: x not in (np.inf, -np.inf)), max_size=12))
def test_python_labels_follow_python_equality(labels):
    present = [label for label in labels if label is not None and label == label]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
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


@given(st.data())
def test_the_extensions_entry_points(data):
    offsets = st.lists(st.integers(-2, 40)).map(lambda x: np.array(x, np.int32))
    text = st.binary(max_size=40).map(lambda x: np.frombuffer(x, np.uint8))
    table = _core.count(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2]), None, 1)
    targets = npst.arrays(
        np.int32, st.integers(2, 3), elements=st.integers(-3, 4) | st.just(2**31 - 1)
    )
    anything = ARRAYS | SMALL_ARRAYS | JSON | st.just(table)
    threads = st.integers(-3, 3)
    calls = [
        (_core.count, anything, anything, st.none() | anything, threads),
        (_core.count_real, SMALL_ARRAYS, SMALL_ARRAYS, ARRAYS | SMALL_ARRAYS, threads),
        (
            _core.regroup,
            st.lists(st.tuples(st.just(table) | JSON, targets, targets), max_size=3),
            threads,
        ),
        (_core.encode_strings, anything, threads),
        (_core.encode_string_chunks, st.lists(st.tuples(offsets | ARRAYS, text | ARRAYS)), threads),
        (_core.strings_of, text, offsets.map(np.int64), offsets.map(np.int64), st.booleans()),
        (_core.encode_objects, anything),
        (_core.integers_of, anything),
        (_core.match, anything, threads),
        (_core.pair_counts, anything, threads),
    ]
    function, *arguments = data.draw(st.sampled_from(calls))
    with valid_or_refused():
        result = function(*[data.draw(argument) for argument in arguments])
        if isinstance(result, _core.Table):
            assert 0 <= _core.match(result, 1)[0] <= result.total
            assert min(_core.entropies(result, 1)) >= 0
