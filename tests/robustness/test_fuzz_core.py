"""The extension checks its own arguments: right if they are valid, and else refused."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from clustermetrics import _core
from clustermetrics._geometry.points import Centroids, Points
from tests import reference
from tests.helpers import label_pairs, rows_of
from tests.robustness.test_fuzz import ARRAYS, JSON, SMALL_ARRAYS, weights_in
from tests.robustness.test_fuzz_members import components, linkages, links_of

THREADS = st.integers(-3, 3)
INTEGER_TYPES = npst.integer_dtypes() | npst.unsigned_integer_dtypes()
WHOLE = _core.count(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2]), None, 1)


def integers(size):
    return npst.arrays(INTEGER_TYPES, size)


def are_integers(*values):
    return all(isinstance(x, np.ndarray) and x.dtype.kind in "biu" for x in values)


def assert_refused(function, *arguments):
    with pytest.raises((ValueError, TypeError)):
        function(*arguments)


def words(array):
    """The core compares integers as signed words of 64 bits."""
    return array.astype(np.int64).ravel().tolist()


def cells_in(table):
    labels = table.row_labels[rows_of(table)], table.column_labels[table.columns]
    return dict(zip(zip(*map(words, labels), strict=True), table.counts.tolist(), strict=True))


@given(st.data(), st.sampled_from([_core.count, _core.count_real]), THREADS)
def test_count(data, count, threads):
    size = data.draw(st.integers(0, 5))
    rows, columns = data.draw(integers(size)), data.draw(integers(size))
    weights = data.draw(npst.arrays(float, size, elements=st.sampled_from([0, 0.5, 1, 3])))
    arguments = [rows, columns, weights]
    expected = reference.table_of(words(rows), words(columns), weights.tolist())
    assert cells_in(count(*arguments, threads)) == expected

    place = data.draw(st.integers(0, 2))
    arguments[place] = other = data.draw(ARRAYS | JSON.filter(lambda x: x is not None))
    is_readable = isinstance(other, np.ndarray) and other.size == size
    if place < 2:
        is_readable = is_readable and are_integers(other)
    else:
        is_readable = is_readable and other.dtype.kind in "biuf" and other.dtype.char != "e"
        is_readable = is_readable and bool(np.all(other >= 0))
    if not is_readable:
        assert_refused(count, *arguments, threads)
    elif place < 2 or weights_in(other):
        cells = reference.table_of(*map(words, arguments[:2]), arguments[2].ravel().tolist())
        expected = {cell: float(x) for cell, x in cells.items()}
        assert cells_in(count(*arguments, threads)) == pytest.approx(expected)


@given(st.data(), THREADS)
def test_regroup(data, threads):
    valid = npst.arrays(np.int32, 3, elements=st.sampled_from([0, 1, 2**18, _core.DROPPED]))
    parts = data.draw(st.lists(st.tuples(st.just(WHOLE), valid, valid), min_size=1, max_size=3))
    points = [
        (rows[row], columns[column])
        for _, rows, columns in parts
        for row, column in cells_in(WHOLE)
        if _core.DROPPED not in (rows[row], columns[column])
    ]
    expected = reference.table_of([x for x, _ in points], [x for _, x in points])
    assert cells_in(_core.regroup(parts, threads)) == expected

    wrong = st.sampled_from([[0, 1], [0, 1, 2, 3], [0, 1, -3]])
    part, place = list(parts[0]), data.draw(st.integers(0, 2))
    part[place] = data.draw(JSON | wrong.map(lambda x: np.array(x, np.int32)))
    assert_refused(_core.regroup, [*parts, tuple(part)], threads)


def test_regroup_to_the_highest_label():
    """Too slow to draw often, since memory follows the range of the new labels."""
    labels = np.full(3, 2**31 - 1, np.int32)
    expected = {(2**31 - 1, 2**31 - 1): len(cells_in(WHOLE))}
    assert cells_in(_core.regroup([(WHOLE, labels, labels)], 1)) == expected


def strings_in(found):
    return _core.strings_of(found.data, found.offsets, found.codes.astype(np.int64), False)


@given(ARRAYS | JSON | npst.arrays(npst.byte_string_dtypes(), st.integers(0, 5)), THREADS)
def test_strings_of_one_width(array, threads):
    if not isinstance(array, np.ndarray) or array.ndim != 1 or array.dtype.kind not in "SU":
        assert_refused(_core.encode_strings, array, threads)
        return
    found = _core.encode_strings(array, threads)
    assert b"".join(strings_in(found)) == array.tobytes()
    assert len(found.offsets) - 1 == len(set(array.tolist()))


OFFSETS = st.lists(st.integers(-1, 9), max_size=5)


@given(st.binary(min_size=6, max_size=9), OFFSETS | OFFSETS.map(sorted), THREADS)
def test_strings_by_offsets(text, offsets, threads):
    data, bounds = np.frombuffer(text, np.uint8), [0, *offsets, len(text)]
    chunks = [(np.array(offsets, np.int32), data)]
    every = data, np.array(offsets, np.int64), np.arange(len(offsets) - 1, dtype=np.int64), False
    if not offsets or (len(offsets) > 1 and bounds != sorted(bounds)):
        assert_refused(_core.encode_string_chunks, chunks, threads)
        assert_refused(_core.strings_of, *every)
        return
    expected = [text[start:end] for start, end in itertools.pairwise(offsets)]
    assert strings_in(_core.encode_string_chunks(chunks, threads)) == expected
    assert _core.strings_of(*every) == expected
    assert_refused(_core.strings_of, *every[:2], np.array([len(expected)], np.int64), False)


@given(st.lists(JSON, max_size=4) | st.lists(st.integers()) | st.lists(st.text() | st.none()))
def test_objects(items):
    fit = all(type(x) is int and -(2**63) <= x < 2**63 for x in items)
    found = _core.integers_of(items)
    assert found.tolist() == items if fit else found is None

    texts = sorted({x for x in items if isinstance(x, str)})
    are_texts = texts and all(x in texts or x is None or x != x for x in items)
    found = _core.encode_text_objects(items)
    if are_texts:
        assert found.distinct == texts
        assert found.codes.tolist() == [texts.index(x) if x in texts else -1 for x in items]
    else:
        assert found is None

    if any(isinstance(x, list | dict) for x in items):
        assert_refused(_core.encode_objects, items)
    else:
        codes, distinct = _core.encode_objects(items)
        assert distinct == list(dict.fromkeys(items))
        assert [distinct[code] for code in codes] == items


@given(integers(4) | ARRAYS | JSON, npst.arrays(bool, 4) | ARRAYS, THREADS)
def test_masked_integers(labels, mask, threads):
    if not are_integers(labels) or mask.dtype != bool or mask.size != labels.size:
        assert_refused(_core.encode_masked, labels, mask, threads)
        return
    found, values = _core.encode_masked(labels, mask, threads), labels.ravel().tolist()
    if values and max(values) - min(values) >= 2**31:
        assert found is None
    elif values:
        assert found.lowest == min(values) % 2**64
        codes = [x - min(values) for x in values]
        assert found.codes.tolist() == np.where(mask.ravel(), -1, codes).tolist()


@given(*[SMALL_ARRAYS | integers(st.integers(1, 5)) | ARRAYS.filter(np.size) | JSON] * 2, THREADS)
def test_positions(wanted, ids, threads):
    if not are_integers(ids):
        assert_refused(_core.first_repeat, ids, threads)
    if not are_integers(wanted, ids):
        assert_refused(_core.locate, wanted, ids, threads)
        return
    own = words(ids)
    repeats = (place for place, x in enumerate(own) if x in own[:place])
    assert _core.first_repeat(ids, threads) == next(repeats, None)
    expected = [own.index(x) if x in own else -1 for x in words(wanted)]
    assert _core.locate(wanted, ids, threads).tolist() == expected


ENDS = npst.arrays(INTEGER_TYPES, st.sampled_from([0, 2, (3, 2), 3]), elements=st.integers(0, 5))


def pairs_in(ends, points):
    """None unless these are pairs of positions."""
    if not are_integers(ends) or ends.size % 2 or not set(words(ends)) <= set(range(points)):
        return None
    return np.reshape(words(ends), (-1, 2)).tolist()


@given(ENDS | SMALL_ARRAYS | ARRAYS | JSON, st.sampled_from([6, 5, 0, -1]), THREADS)
def test_components(ends, points, threads):
    if points < 0 or (pairs := pairs_in(ends, points)) is None:
        assert_refused(_core.connected_components, ends, points, threads)
    else:
        expected = components(range(points), pairs)
        assert _core.connected_components(ends, points, threads).tolist() == [*expected.values()]


@given(st.data(), ENDS | SMALL_ARRAYS, st.booleans(), st.booleans(), THREADS)
def test_sweep_of_pairs(data, ends, whole, with_entropies, threads):
    def numbers(size, usual):
        arrays = npst.arrays(float, size, elements=st.sampled_from(usual))
        return data.draw(st.one_of(arrays, arrays, npst.arrays(float, st.integers(size, size + 1))))

    scores, weights = numbers(ends.size // 2, [-1, 0, 1]), numbers(6, [0, 1, 2])
    arguments = ends, scores, np.arange(6) % 3, weights, whole, with_entropies, threads
    pairs = pairs_in(ends, 6)
    fit = all(x == 0 or (1 <= x <= 2**63 if whole else 0 < x < math.inf) for x in weights.tolist())
    is_valid = pairs is not None and len(scores) == len(pairs) and len(weights) == 6 and fit
    if not is_valid or np.isnan(scores).any():
        assert_refused(_core.sweep_pairs, *arguments)
        return
    found, scored = components(range(6), pairs), np.flatnonzero(weights).tolist()
    sums = _core.sweep_pairs(*arguments)
    assert sums.clusters[[0, -1]].tolist() == [len(scored), len({found[x] for x in scored})]


@given(linkages().map(np.asarray), st.booleans(), THREADS)
def test_sweep_of_a_linkage(linkage, with_entropies, threads):
    """The core needs each row to name clusters that exist. The rest is for its caller to check."""
    rows, points = linkage.tolist(), len(linkage) + 1
    arguments = linkage, np.arange(points) % 3, None, True, with_entropies, threads
    exist = all(0 <= x < points + place for place, row in enumerate(rows) for x in row[:2])
    if not exist or np.isnan(linkage[:, 2]).any():
        assert_refused(_core.sweep_linkage, *arguments)
        return
    sums = _core.sweep_linkage(*arguments)
    assert sums.clusters[0] == points
    if links := links_of(rows):
        assert sums.levels[1:].tolist() == sorted({height for _, height in links})
        assert sums.clusters[-1] == 1


@given(label_pairs(max_size=12), st.data(), THREADS)
def test_figures_of_a_table(pair, data, threads):
    table, cells = _core.count(*map(np.array, pair), None, threads), reference.table_of(*pair)
    exact, (rows, columns) = reference.set_scores(cells), reference.margins(cells)
    sums = _core.set_sums(table, threads)
    assert sums.covered / table.total == pytest.approx(exact["covering"])
    assert sums.similar / table.total == pytest.approx(exact["ecs"])
    sizes = (sorted(side.values(), reverse=True) for side in (rows, columns))
    assert _core.sum_of_paired_sizes(table, threads) == sum(map(min, *sizes))
    found = _core.match_ratios(table, threads, "iou", True)
    assert found.ratio_sum / len(rows) == pytest.approx(exact["miou"])
    assert found.counts.sum() == reference.best_matching(cells)
    fit = _core.fit(table, threads, True, found.columns, found.counts)
    assert fit.iou.sum() == pytest.approx(found.ratio_sum)
    assert _core.spread(table, threads, False).parts.sum() == len(cells)

    # A matching that is not this table's must not lead outside the table.
    chosen = data.draw(npst.arrays(np.int32, len(rows)))
    counts = data.draw(npst.arrays(np.int64, len(rows), elements=st.integers(-1, 20)))
    fit = _core.fit(table, threads, data.draw(st.booleans()), chosen, counts)
    assert set(fit.overlap.tolist()) <= {0, *counts.tolist()}
    assert_refused(_core.fit, table, threads, True, chosen[1:], counts[1:])
    assert_refused(_core.jackknife, table, threads, {"acc": 1}, {"columns": [], "counts": []})


@given(label_pairs(min_size=2, max_size=8), THREADS)
def test_jackknife(pair, threads):
    def purity(true, pred):
        return float(reference.overlap_scores(reference.table_of(true, pred))["purity"])

    (true, pred), whole = pair, purity(*pair)
    table = _core.count(np.array(true), np.array(pred), None, threads)
    without = [purity(true[:i] + true[i + 1 :], pred[:i] + pred[i + 1 :]) for i in range(len(true))]
    ((error, _, _),) = _core.jackknife(table, threads, {"purity": whole}, {})
    assert error == pytest.approx(np.std(without) * math.sqrt(len(true) - 1), abs=1e-12)
    changes = _core.jackknife_changes(table, threads, {"purity": whole}, {})
    expected = dict(zip(zip(true, pred, strict=True), np.subtract(without, whole), strict=True))
    assert changes.tolist() == pytest.approx([expected[cell] for cell in cells_in(table)])


@given(*[st.integers(-3, 4)] * 2, st.lists(st.integers(-1, 11), max_size=3), THREADS)
def test_objects_of_a_table(row, column, tenths, threads):
    arguments = threads, row, column, [x * _core.THRESHOLD_UNIT // 10 for x in tenths], False
    if not tenths or not set(tenths) <= set(range(11)):
        assert_refused(_core.match_objects, WHOLE, *arguments)
        return
    # Each cell of the diagonal is a match of its own, and the other cell has an IoU of a third.
    diagonal = {0: 5, 1: 5, 2: 10}
    is_free = {x: x not in (row, column) for x in diagonal}
    other = row != 0 and column != 1 and not (is_free[0] or is_free[1])
    expected = [
        sum(is_free[x] and iou >= tenth for x, iou in diagonal.items()) + (other and tenth <= 3)
        for tenth in tenths
    ]
    assert _core.match_objects(WHOLE, *arguments).counts.tolist() == expected


@given(ARRAYS | JSON, st.data())
def test_only_a_table_is_measured(value, data):
    function, *rest = data.draw(
        st.sampled_from(
            [
                (_core.match,),
                (_core.pair_counts,),
                (_core.set_sums,),
                (_core.spread, True),
                (_core.match_ratios, "f1", True),
                (_core.jackknife, {"purity": 0.75}, {}),
                (_core.match_objects, -1, -1, [0], False),
            ]
        )
    )
    assert function(WHOLE, 1, *rest)
    assert_refused(function, value, 1, *rest)


@given(st.data(), THREADS)
def test_distances(data, threads):
    """One of the arrays is replaced by any other. That is refused, or gives a mean for each row."""
    X, codes = np.arange(12.0).reshape(6, 2), np.int32([0, 1, 0, 2, -1, 1])
    arrays = [X, codes, np.int32([0, 5]), *_core.moments(Points(X, 1.0, False, False), codes, 3, 1)]
    place = data.draw(st.integers(0, len(arrays) - 1))
    alike = npst.arrays(arrays[place].dtype, arrays[place].shape, elements=st.integers(-2, 7))
    arrays[place] = data.draw(alike | SMALL_ARRAYS)
    points, (codes, rows, *moments) = Points(arrays[0], 1.0, False, False), arrays[1:]
    stage = data.draw(st.sampled_from(["automatic", "axes", "factor", "members", "none"]))
    try:
        own, *_ = _core.mean_distances(
            points, codes, Centroids(points, *moments), rows, None, threads, stage
        )
    except (ValueError, TypeError):
        return
    assert len(own) == rows.size
