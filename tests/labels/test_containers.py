"""Labels in any container are never merged and never modified."""

import array
import datetime
import decimal
import io
import itertools
import math
import zoneinfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import clustermetrics as cm
from tests import reference
from tests.helpers import cells_of

CODES = [2, 0, 0, 1, 2, 2, 1, 0]
PRED = [0, 0, 1, 1, 2, 2, 1, 0]
WORDS = [["", "é", "b"][code] for code in CODES]
HUGE = [2**62 + code for code in CODES]
DAYS = [datetime.date(2020, 1, 1 + code) for code in CODES]


def unaligned(values):
    raw = np.zeros(8 * len(values) + 1, np.uint8)[1:].view(np.int64)
    raw[:] = values
    return raw


def chunked_dictionaries(values):
    return pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (values[:3], values[3:])]
    )


def polars_after_other_columns(values):
    other = pl.Series(["x", "b", "y"], dtype=pl.Categorical)
    return pl.concat([other, pl.Series(values, dtype=pl.Categorical)])[3:]


class OnlyInterface:
    def __init__(self, values):
        self._array = np.array(values)
        self.__array_interface__ = self._array.__array_interface__


CONTAINERS = {
    "array interface": OnlyInterface(HUGE),
    "dict values": dict(enumerate(HUGE)).values(),
    "arrow views": pa.array(WORDS, pa.string_view()),
    "arrow binary views": pa.array([word.encode() for word in WORDS], pa.binary_view()),
    "tuple": tuple(HUGE),
    "array.array": array.array("q", HUGE),
    "beyond 64 bits": [2**70 + code for code in CODES],
    "mixed signs": [[-1, 2**63 + 1, 2**63 + 2][code] for code in CODES],
    "ints beside floats": [[1.0, 2**60, 2**60 + 1][code] for code in CODES],
    "mixed types": [[1, "1", b"1"][code] for code in CODES],
    "trailing nul": ["a" + "\0" * code for code in CODES],
    "numpy scalars": list(np.array(HUGE)),
    "0d arrays": [np.array(code) for code in CODES],
    "decimals": [decimal.Decimal(code) for code in CODES],
    "dates": DAYS,
    "nested column": [[word] for word in WORDS],
    "U": np.array(WORDS),
    "wide U": np.array(["x" * 40 + word for word in WORDS]),
    "swapped strided U": np.array(WORDS, ">U3").repeat(2)[::2],
    "S": np.array([word.encode() for word in WORDS]),
    "object": np.array(WORDS, object),
    "structured": np.array([(code, 7) for code in CODES], "i4,i2"),
    "float16": np.array(CODES, np.float16) - 1,
    "swapped float": np.array(CODES, ">f8") - 1,
    "longdouble": np.array(CODES, np.longdouble),
    "signed zeros": np.array([2, 0.0, -0.0, 1, 2, 2, 1, -0.0]),
    "datetime64": np.array(CODES, "M8[ns]"),
    "timedelta64": np.array(CODES, "m8[s]"),
    "swapped": np.array(HUGE, ">u8"),
    "reversed": np.array(CODES[::-1], np.int16)[::-1],
    "unaligned": unaligned(HUGE),
    "read-only": np.frombuffer(bytes(CODES), np.uint8),
    "column": np.array(CODES)[:, None],
    "row": np.array(CODES)[None, :],
    "unmasked": np.ma.masked_array(CODES),
    "pandas": pd.Series(HUGE),
    "pandas index": pd.Index(WORDS),
    "pandas multi-index": pd.MultiIndex.from_arrays([CODES, WORDS]),
    "pandas frame": pd.DataFrame({"label": WORDS}),
    "pandas python strings": pd.Series(WORDS, dtype="string[python]"),
    "pandas arrow strings": pd.Series(WORDS, dtype="string[pyarrow]"),
    "pandas nullable": pd.Series(HUGE, dtype="UInt64"),
    "pandas nullable floats": pd.Series(CODES, dtype="Float32"),
    "pandas arrow": pd.Series(HUGE, dtype="int64[pyarrow]"),
    "pandas categorical": pd.Categorical(WORDS, ["unused", "é", "b", ""]),
    "pandas time zone": pd.Series(pd.to_datetime(CODES, utc=True)),
    "pandas intervals": pd.cut(CODES, 3),
    "pandas sparse": pd.arrays.SparseArray(CODES),
    "polars": pl.Series(HUGE),
    "polars strings": pl.Series(WORDS),
    "polars bytes": pl.Series([word.encode() for word in WORDS]),
    "polars categorical": polars_after_other_columns(WORDS),
    "polars enum": pl.Series(WORDS, dtype=pl.Enum(["b", "unused", "é", ""])),
    "polars dates": pl.Series(DAYS),
    "polars nanoseconds": pl.Series(CODES).cast(pl.Time),
    "polars frame": pl.DataFrame({"label": CODES}),
    "arrow": pa.chunked_array([HUGE[:3], HUGE[3:]]),
    "arrow strings": pa.chunked_array([WORDS[:3], [], WORDS[3:]], pa.large_string()),
    "arrow slice": pa.array(["x", *WORDS])[1:],
    "arrow dictionaries": chunked_dictionaries(WORDS),
    "arrow repeated entries": pa.DictionaryArray.from_arrays(
        [2, 0, 3, 1, 2, 2, 1, 3], list("abca")
    ),
    "arrow dates": pa.array(DAYS),
    "arrow nanoseconds": pa.array(CODES, pa.time64("ns")),
    "arrow table": pa.table({"label": WORDS}),
}
if hasattr(pl, "Int128"):
    CONTAINERS["polars 128 bits"] = pl.Series([2**100 + code for code in CODES], dtype=pl.Int128)
if hasattr(np, "dtypes") and hasattr(np.dtypes, "StringDType"):
    CONTAINERS["StringDType"] = np.array(WORDS, np.dtypes.StringDType())


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(name):
    labels = CONTAINERS[name]
    before = repr(labels)
    assert cm.evaluate(labels, PRED, "all") == cm.evaluate(CODES, PRED, "all")
    table = cm.contingency(PRED, labels)
    assert table.scores("all") == cm.evaluate(PRED, CODES, "all")
    assert cm.rand_score(table.match().relabel(labels), CODES) == 1
    assert (table + table).shape == (3, 3)
    assert repr(labels) == before


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, labels in CONTAINERS.items()
        if "é" in str(labels) and "multi" not in name and name != "wide U"
    ],
)
def test_text_comes_back_as_it_went_in(name):
    table = cm.contingency(CONTAINERS[name], PRED)
    assert cells_of(table) == reference.table_of(WORDS, PRED)
    assert table.true_labels.tolist() == ["", "b", "é"]


HOLED = [None if position in (2, 5) else 2**62 + code for position, code in enumerate(CODES)]
HOLED_WORDS = [None if label is None else str(label) for label in HOLED]
HOLES = [label is None for label in HOLED]
WITH_MISSING = {
    "None": HOLED,
    "NA and NaT": [*HOLED[:2], pd.NA, *HOLED[3:5], pd.NaT, *HOLED[6:]],
    "two NaNs": np.array([2, 0, math.nan, 1, 2, -math.nan, 1, 0]),
    "NaT": np.where(HOLES, np.datetime64("NaT", "D"), np.array(CODES, "M8[D]")),
    "masked": np.ma.masked_array(HUGE, HOLES),
    "masked at the limit": np.ma.masked_array(2**63 - 1 - np.array(CODES), HOLES),
    "masked text": np.ma.masked_array(WORDS, HOLES),
    "masked items": list(np.ma.masked_array(CODES, HOLES)),
    "pandas nullable": pd.array(HOLED, "Int64"),
    "pandas strings": pd.Series(HOLED_WORDS, dtype="string[python]"),
    "pandas categorical": pd.Categorical(HOLED_WORDS),
    "polars": pl.Series(HOLED),
    "polars strings": pl.Series(HOLED_WORDS),
    "arrow": pa.array(HOLED),
    "arrow strings": pa.array(HOLED_WORDS),
    "arrow dictionaries": chunked_dictionaries(HOLED_WORDS),
    "arrow null entry": pa.array(HOLED_WORDS).dictionary_encode(null_encoding="encode"),
}


@pytest.mark.parametrize("name", WITH_MISSING)
def test_missing_labels(name):
    labels = WITH_MISSING[name]
    with pytest.raises(
        ValueError, match="labels_pred has 2 missing values, the first at position 2"
    ):
        cm.evaluate(PRED, labels)
    kept = ~np.array(HOLES)
    expected = cm.evaluate(np.array(CODES)[kept], np.array(PRED)[kept], "all")
    assert cm.evaluate(labels, PRED, "all", missing="drop") == expected
    assert cm.contingency(labels, PRED, missing="drop").coverage == 0.75


@pytest.mark.parametrize(
    "empty",
    [
        np.array([], "U1"),
        pd.Series([], dtype="category"),
        pl.Series([], dtype=pl.String),
        pa.chunked_array([], pa.string()),
        pa.chunked_array([], pa.dictionary(pa.int8(), pa.string())),
    ],
)
def test_empty_containers(empty):
    assert cm.contingency(empty, []).shape == (0, 0)


def test_a_generator_but_no_open_file():
    assert cm.contingency((x for x in WORDS), map(int, PRED)) == cm.contingency(WORDS, PRED)
    with pytest.raises(ValueError, match="Partition.read"):
        cm.evaluate(io.StringIO("a\na"), [0, 0])


def test_many_distinct_strings():
    codes = np.random.default_rng(0).integers(5000, size=20_000)
    assert cm.contingency(codes.astype(str), codes).nnz == len(set(codes.tolist()))
    assert cm.rand_score(codes.astype("S4"), codes) == 1


def test_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(CODES)
    for labels in (tensor, tensor.bfloat16(), tensor.float().requires_grad_(), list(tensor)):
        assert cells_of(cm.contingency(labels, PRED)) == reference.table_of(CODES, PRED)
    with pytest.raises(ValueError, match=r"labels_true.cpu\(\)"):
        cm.evaluate(tensor.to("meta"), PRED)


@pytest.mark.parametrize("dtype", ["u1", "i8", "f4", "U1"])
def test_images_in_any_memory_order(dtype):
    true, pred, weights = np.random.default_rng(0).integers(4, size=(3, 7, 30, 11))
    expected = cm.evaluate(true.ravel(), pred.ravel(), sample_weight=weights.ravel())
    orders = [np.ascontiguousarray, np.asfortranarray, lambda x: x[::-1].copy()[::-1], list]
    for first in orders:
        for second in orders:
            images = first(true.astype(dtype)), second(pred)
            assert cm.evaluate(*images, sample_weight=second(weights)) == expected


@pytest.mark.parametrize(
    ("true", "pred", "message"),
    [
        (np.zeros((2, 3)), np.zeros((3, 2)), r"shape \(2, 3\) and labels_pred has shape \(3, 2\)"),
        (np.zeros((2, 3)), np.zeros(6), "same shape"),
        ([[0, 1], [0]], [0, 1], "labels_true has no regular shape"),
        ([0, [1]], [0, 1], "labels_true must hold single, hashable labels"),
        ([0], np.array(0), "labels_pred must be 1D"),
        ({0, 1}, [0, 1], "labels_true must be a list, array or column of labels, not set"),
        ([0, 1], "labels.csv", "labels_pred must be a list.*Partition.read"),
        (np.array([1j]), [0], "complex"),
        ([0, "a"], [math.inf, "a"], "labels_pred contains infinity"),
        (pd.DataFrame({"a": [0], "b": [1]}), [0], "Pass one column"),
        (np.array([[0, 1], [np.nan, 2]]), np.eye(2), r"first at position \(1, 0\)"),
    ],
)
def test_bad_labels(true, pred, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate(true, pred)


def test_single_scores_refuse_images():
    with pytest.raises(ValueError, match="argmax"):
        cm.clustering_accuracy(np.eye(3), np.eye(3))


def test_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="continuous values for labels_pred") as caught:
        cm.rand_score(pd.Series([0, 1]), [0.5, 1])
    assert caught[0].filename == __file__


PARIS = zoneinfo.ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    "labels",
    [
        [datetime.date(2020, 1, day) for day in (1, 2)],
        [datetime.datetime(2020, 1, 1, hour) for hour in (1, 2)],
        [datetime.datetime(2020, 1, 1, hour, tzinfo=PARIS) for hour in (1, 2)],
        [datetime.time(hour) for hour in (1, 2)],
        [datetime.timedelta(days) for days in (1, 2)],
    ],
    ids=["date", "datetime", "zoned", "time", "timedelta"],
)
def test_a_time_is_one_label_in_every_container(labels):
    forms = [form(labels) for form in (list, pd.Series, pl.Series, pa.array)]
    for first, second in itertools.product(forms, repeat=2):
        table = cm.contingency(first, first) + cm.contingency(second, second)
        assert table.to_numpy().tolist() == [[2, 0], [0, 2]]
        assert cm.contingency([5, 6], first).match().relabel(second).tolist() == [5, 6]
        assert cm.contingency(first, second, ignore=labels[0]).total == 1


def test_a_tuple_with_nan_is_missing():
    labels = pd.MultiIndex.from_tuples([(1, 1.0), (2, np.nan), (2, np.nan)])
    assert cm.contingency(labels, [0, 1, 2], missing="drop").total == 1


@pytest.mark.parametrize("prefix", ["", "é", "a prefix of more than sixteen bytes "])
@pytest.mark.parametrize("container", [pa.array, pl.Series])
def test_more_strings_than_stay_in_cache(monkeypatch, container, prefix):
    monkeypatch.setattr("clustermetrics._inputs.containers._JOINED_BYTES", 10_000)
    numbers = np.random.default_rng(0).integers(20_000, size=700_000)
    words = [f"{prefix}{x}" if x else None for x in numbers.tolist()]
    cells = cm.contingency(container(words), numbers, missing="drop").to_pandas()
    assert cells["true"].tolist() == sorted(set(words) - {None})
    assert cells["true"].tolist() == [f"{prefix}{x}" for x in cells["pred"]]
    assert cells["count"].sum() == np.count_nonzero(numbers)


@pytest.mark.parametrize(
    "span", [2**bits + step for bits in (7, 8, 15, 16, 31, 32) for step in (-1, 0)]
)
def test_masked_integers_at_each_width_of_code(span):
    labels = np.ma.masked_array([-3, span - 3, -3, 0], [False, False, False, True])
    table = cm.contingency(labels, [0] * 4, missing="drop")
    assert (table.true_labels.tolist(), table.true_sizes.tolist()) == ([-3, span - 3], [2, 1])
