from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clustermetrics as cm
from clustermetrics import _core
from tests.helpers import cells_of

# Around the lengths at which a string stops fitting one word, and one slot.
TEXTS = st.builds(
    lambda size, tail: b"x" * size + tail,
    st.sampled_from([0, 6, 7, 8, 13, 14, 15, 16, 23, 40]),
    st.sampled_from([b"", b"\0", b"\0\0", b"a", b"b", b"ab", b"\xff"]),
)


@given(st.lists(st.lists(TEXTS, max_size=8), max_size=4), st.sampled_from([1, 50]), st.booleans())
def test_codes_stand_for_the_strings(chunks, repeats, wide):
    chunks = [chunk * repeats for chunk in chunks]
    buffers = [
        (
            np.cumsum([0, *map(len, chunk)]).astype("i8" if wide else "i4"),
            np.frombuffer(b"".join(chunk), np.uint8),
        )
        for chunk in chunks
    ]
    for threads in (1, -3):
        codes, data, offsets = _core.encode_string_chunks(buffers, threads)
        distinct = [data[a:b].tobytes() for a, b in pairwise(offsets)]
        assert len(set(distinct)) == len(distinct)
        assert repeats == 1 or distinct == sorted(distinct)
        assert [distinct[code] for code in codes] == [text for chunk in chunks for text in chunk]


@pytest.mark.parametrize("prefix", ["", "a label that is longer than a slot "])
def test_a_table_that_grows(prefix):
    numbers = np.random.default_rng(0).integers(30_000, size=100_000)
    texts = np.char.add(prefix, numbers.astype("U5"))
    codes, data, _ = _core.encode_strings(texts, -4)
    assert np.array_equal(data.view(texts.dtype)[codes], texts)
    assert codes.max() + 1 == len(np.unique(numbers))


@pytest.mark.parametrize("offsets", [[0, 5], [-1, 2], [2, 1]])
def test_offsets_outside_the_buffer(offsets):
    with pytest.raises(ValueError, match="outside the buffer"):
        _core.encode_string_chunks([(np.array(offsets, "i4"), np.zeros(4, "u1"))], 1)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
@pytest.mark.parametrize("start", [0, 3, 8, 11])
def test_slices_of_arrow_columns_with_nulls(kind, start):
    words = ["é", None, "", "long enough to need a hash", "b", None, "é"] * 5
    column = pa.chunked_array([pa.array(words, kind)[start:], pa.array([], kind)])
    table = cm.contingency(column, range(len(column)), missing="drop")
    assert cells_of(table) == {(x, i): 1 for i, x in enumerate(words[start:]) if x is not None}


@given(
    st.lists(
        st.none()
        | st.text("a\0é\U0001f600", max_size=3).flatmap(
            lambda x: st.sampled_from([x, "prefix:" * 2 + x])
        )
    )
)
def test_python_strings_are_numbered_in_order(items):
    found = _core.encode_text_objects(items)
    distinct = sorted(set(items) - {None})
    codes = [-1 if x is None else distinct.index(x) for x in items]
    assert (found and (found.distinct, found.codes.tolist())) == (
        (distinct, codes) if distinct else None
    )


@pytest.mark.parametrize("other", [1, b"a", "\ud800", np.str_("a")])
def test_anything_else_is_left_to_a_dict(other):
    assert _core.encode_text_objects(["a", other]) is None
