"""Ids, clusters, pairs, linkages and objects: right if they are valid, and else refused."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import clustermetrics as cm
from tests import reference
from tests.robustness.test_fuzz import ARRAYS, JSON, assert_holds, layout_of, refused

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Few enough that two draws overlap. Any conversion to one type would merge some of them.
ID_POOLS = [
    list(range(-2, 6)),
    [0, 1, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1, -1, -(2**63)],
    [0, 1, 2**53 + 1, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 2, 2**64 - 1],
    ["", "1", "1.0", "01", "a", "A", "é", "a\0"],
    [1, "1", b"1", 2.5, 2.0**53, 2**53 + 1, 2**70, -1],
]
IDS = st.sampled_from(ID_POOLS).map(st.sampled_from)
CLASSES = st.integers(0, 2)
CUT_METRICS = ["ari", "pair_f1", "purity", "inverse_purity", "bcubed_f1"]


def containers_of(ids):
    """Those that hold these ids unchanged."""
    found = [ids, tuple(ids), np.array(ids, object), pd.Series(ids, dtype=object)]
    kinds = set(map(type, ids))
    if kinds == {str}:
        found += [pa.array(ids), pd.Categorical.from_codes(*codes_of(ids))]
    for dtype in ("i1", ">i8", "i8", "u8") if kinds == {int} else ():
        if np.iinfo(dtype).min <= min(ids) and max(ids) <= np.iinfo(dtype).max:
            found.append(np.array(ids, dtype))
    return st.sampled_from(found)


def codes_of(ids):
    distinct = list(dict.fromkeys(ids))
    return list(map(distinct.index, ids)), pd.Index(distinct, dtype=object)


def members_of(partition):
    return dict(zip(partition.ids.tolist(), partition.labels.tolist(), strict=True))


def draw_partition(data, members):
    form = data.draw(st.sampled_from(["mapping", "columns", "clusters"]))
    if form == "mapping":
        return members
    if form == "columns":
        return cm.Partition(list(members.values()), data.draw(containers_of(list(members))))
    clusters = {
        label: data.draw(containers_of([x for x in members if members[x] == label]))
        for label in set(members.values())
    }
    return cm.Partition.from_clusters(clusters)


def components(points, pairs):
    """For each point its component, numbered in the order of their first points."""
    first = {point: place for place, point in enumerate(points)}
    for pair in pairs:
        low, high = sorted(first[point] for point in pair)
        first = {point: low if place == high else place for point, place in first.items()}
    numbers = sorted(set(first.values()))
    return {point: numbers.index(place) for point, place in first.items()}


@given(st.data(), IDS, st.sampled_from(["raise", "drop", "noise"]))
def test_joins(data, ids, missing):
    true = data.draw(st.dictionaries(ids, CLASSES, min_size=1))
    same_ids = st.permutations(list(true))
    pred = {x: data.draw(CLASSES) for x in data.draw(same_ids | st.lists(ids, min_size=1))}
    sides = draw_partition(data, true), draw_partition(data, pred)
    shared = [x for x in true if x in pred]
    cells = reference.table_of([true[x] for x in shared], [pred[x] for x in shared])
    if not shared:
        assert "no id in common" in refused(cm.contingency, *sides, missing=missing)
    elif missing == "raise" and true.keys() != pred.keys():
        message = refused(cm.contingency, *sides)
        for name, lacking in (("pred", len(true) - len(shared)), ("true", len(pred) - len(shared))):
            assert (f"labels_{name} lacks {lacking} id" in message) == (lacking > 0)
    elif missing == "noise":
        alone = [pred.get(x, ("noise", x)) for x in true]
        assert_exact(
            cm.evaluate(*sides, CUT_METRICS, missing=missing),
            reference.table_of(list(true.values()), alone),
        )
    else:
        assert_holds(cm.contingency(*sides, missing=missing), cells)


def assert_exact(scores, cells):
    exact = reference.overlap_scores(cells) | reference.pair_scores(cells)
    assert scores == pytest.approx({name: float(exact[name]) for name in CUT_METRICS}, abs=1e-12)


@given(st.data(), IDS)
def test_ids_that_may_repeat_or_be_missing(data, ids):
    own = data.draw(st.lists(ids, max_size=4) | st.lists(ids | st.none(), max_size=4))
    arguments = list(range(len(own))), data.draw(containers_of(own))
    if None in own:
        assert f"missing id, at position {own.index(None)}" in refused(cm.Partition, *arguments)
    elif repeats := [place for place, x in enumerate(own) if x in own[:place]]:
        assert f"again at position {repeats[0]}" in refused(cm.Partition, *arguments)
    else:
        wanted = data.draw(st.lists(ids, unique=True))
        found = cm.Partition(*arguments).reindex(data.draw(containers_of(wanted)))
        assert found.ids.tolist() == wanted
        assert found.labels.tolist() == [own.index(x) if x in own else None for x in wanted]


@given(st.lists(CLASSES, min_size=1, max_size=4), st.dictionaries(st.integers(-1, 4), CLASSES))
def test_ids_as_positions(true, pred):
    if not pred.keys() <= set(range(len(true))):
        assert "positions among" in refused(cm.contingency, true, pred, missing="drop")
    elif pred:
        cells = reference.table_of([true[x] for x in pred], list(pred.values()))
        assert_holds(cm.contingency(true, pred, missing="drop"), cells)
    else:
        assert "No points are left" in refused(cm.contingency, true, pred, missing="drop")


def rows_of_ids(value):
    """The ids in each row of a JSON value, or None if it does not hold rows of ids."""
    if not isinstance(value, list | dict) or not all(isinstance(x, list | dict) for x in value):
        return None
    rows = list(map(list, value))
    ids = [x for row in rows for x in row]
    return None if any(isinstance(x, list | dict | None) or x != x for x in ids) else rows


@given(IDS.flatmap(lambda ids: st.lists(st.lists(ids, max_size=3), max_size=3)) | st.lists(JSON))
def test_clusters(clusters):
    rows = rows_of_ids(clusters)
    members = {x: place for place, row in enumerate(rows or ()) for x in row}
    if rows is None or len(members) < sum(map(len, rows)):
        refused(cm.Partition.from_clusters, clusters)
    else:
        assert list(members_of(cm.Partition.from_clusters(clusters)).items()) == [*members.items()]


def draw_pairs_container(data, pairs):
    ends = data.draw(containers_of([x for pair in pairs for x in pair]))
    if isinstance(ends, np.ndarray):
        return ends.reshape(-1, 2)
    columns = {side: pd.Series([x[side] for x in pairs], dtype=object) for side in (0, 1)}
    return data.draw(st.sampled_from([pairs, iter(pairs), pd.DataFrame(columns)]))


@given(st.data(), IDS)
def test_pairs(data, ids):
    pairs = data.draw(st.lists(st.tuples(ids, ids), max_size=6))
    paired = list(dict.fromkeys(x for pair in pairs for x in pair))
    others = data.draw(st.lists(ids, unique=True))
    points = data.draw(st.sampled_from([None, others, list(dict.fromkeys(others + paired))]))
    arguments = draw_pairs_container(data, pairs), points
    if points is not None and not set(paired) <= set(points):
        assert "not among the ids" in refused(cm.Partition.from_pairs, *arguments)
        return
    found = members_of(cm.Partition.from_pairs(*arguments))
    assert set(found) == set(paired) if points is None else list(found) == points
    assert found == components(list(found), pairs)


@given(JSON | st.lists(st.lists(JSON, min_size=2, max_size=2), max_size=2))
def test_anything_as_pairs(pairs):
    rows = rows_of_ids(pairs)
    if rows is None or any(len(row) != 2 for row in rows):
        refused(cm.Partition.from_pairs, pairs)
    else:
        found = members_of(cm.Partition.from_pairs(pairs))
        assert set(found) == {x for row in rows for x in row}
        assert found == components(list(found), rows)


def assert_cuts(cuts, level_name, true, points, links_by_level):
    """`true` has the points that are scored. The levels come in order, from the finest."""
    entries = {}
    for level, links in links_by_level.items():
        found = components(points, links)
        pred = [found[x] for x in true]
        entries.setdefault(len(set(pred)), (level, pred))
    assert cuts["n_clusters"].tolist() == list(entries)
    assert cuts[level_name].tolist() == [level for level, _ in entries.values()]
    for entry, (_, pred) in enumerate(entries.values()):
        scores = {name: cuts[name][entry] for name in CUT_METRICS}
        assert_exact(scores, reference.table_of(list(true.values()), pred))


@given(st.data(), IDS, st.sampled_from(["raise", "drop"]))
def test_thresholds(data, ids, missing):
    true = data.draw(st.dictionaries(ids, CLASSES, min_size=1))
    end = data.draw(st.sampled_from([st.sampled_from(list(true)), ids]))
    pairs = data.draw(st.lists(st.tuples(end, end), max_size=6))
    score = data.draw(
        st.sampled_from([st.integers(-2, 2), st.floats(allow_nan=False), st.floats()])
    )
    scores = [data.draw(score) for _ in pairs]
    points = list(dict.fromkeys([*true, *(x for pair in pairs for x in pair)]))
    arguments = draw_partition(data, true), draw_pairs_container(data, pairs), scores, CUT_METRICS
    if any(map(math.isnan, scores)) or set(scores) == {math.inf}:
        assert "scores holds" in refused(cm.evaluate_thresholds, *arguments, missing=missing)
    elif (missing == "raise" and len(points) > len(true)) or (
        pairs and not any(set(x) & set(true) for x in pairs)
    ):
        assert "not among the ids" in refused(cm.evaluate_thresholds, *arguments, missing=missing)
    else:
        links = {
            level: [pair for pair, x in zip(pairs, scores, strict=True) if x >= level]
            for level in sorted({math.inf, *scores}, reverse=True)
        }
        cuts = cm.evaluate_thresholds(*arguments, missing=missing)
        assert_cuts(cuts, "threshold", true, points, links)


@st.composite
def linkages(draw):
    """A tree with ties and inversions, in which an entry or two may be overwritten."""
    points = draw(st.integers(2, 7))
    roots, rows = list(range(points)), []
    while len(roots) > 1:
        children = [roots.pop(draw(st.integers(0, len(roots) - 1))) for _ in range(2)]
        roots.append(points + len(rows))
        rows.append([*children, draw(st.integers(0, 4) | st.floats(min_value=0)), 2])
    places = st.tuples(st.integers(0, points - 2), st.integers(0, 3))
    for row, column in draw(st.just([]) | st.lists(places, min_size=1, max_size=2)):
        rows[row][column] = draw(st.integers(-1, 2 * points) | st.floats())
    return draw(st.sampled_from([rows, np.array(rows), np.array(rows, ">f8", order="F")]))


def links_of(rows):
    """A point of each child, and the height, for each row. None if the rows are not a tree."""
    roots = {point: (point, 0) for point in range(len(rows) + 1)}
    links = []
    for first, second, height, _ in rows:
        if first == second or not {first, second} <= roots.keys() or not height >= 0:
            return None
        ends, heights = zip(roots.pop(first), roots.pop(second), strict=True)
        links.append((ends, max(height, *heights)))
        roots[len(rows) + len(links)] = ends[0], links[-1][1]
    return links


@given(st.data(), linkages())
def test_linkages(data, linkage):
    points = range(len(linkage) + 1)
    true = {point: data.draw(CLASSES) for point in points}
    arguments = list(true.values()), linkage, CUT_METRICS
    if (links := links_of(np.asarray(linkage).tolist())) is None:
        assert "linkage" in refused(cm.evaluate_cuts, *arguments)
        return
    levels = sorted({-math.inf, *(height for _, height in links)})
    links = {level: [ends for ends, height in links if height <= level] for level in levels}
    assert_cuts(cm.evaluate_cuts(*arguments), "height", true, points, links)


@given(ARRAYS | JSON)
def test_anything_of_another_shape_as_a_linkage_or_as_scores(value):
    points = 2 + len((layout_of(value) or [(), []])[1])  # more than it has numbers for
    with pytest.raises(ValueError, match="linkage"):
        cm.evaluate_cuts([0] * points, value)
    with pytest.raises(ValueError, match="scores"):
        cm.evaluate_thresholds([0, 0], [(0, 1)] * points, value)


@given(st.data(), npst.array_shapes(max_dims=3, max_side=3), st.booleans())
def test_objects(data, shape, strict):
    images = npst.arrays(
        npst.integer_dtypes(), shape, elements=st.integers(0, 3), fill=st.nothing()
    )
    true, pred = data.draw(images), data.draw(images)
    background = data.draw(st.sampled_from([0, 3, 9, None]))
    threshold = st.fractions(0, 1, max_denominator=10).map(float) | st.floats(0, 1)
    thresholds = data.draw(st.lists(threshold, min_size=1, max_size=3))
    found = cm.match_objects(true, pred, thresholds, background, strict=strict)
    assert found.thresholds == pytest.approx(thresholds, abs=0.51e-9, rel=0)
    cells = reference.table_of(true.ravel().tolist(), pred.ravel().tolist())
    n_true, n_pred = (len(side.keys() - {background}) for side in reference.margins(cells))
    for place, rounded in enumerate(found.thresholds.tolist()):
        tp, iou = reference.matched_objects(cells, Fraction(str(rounded)), strict, background)
        assert (found.tp[place], found.fp[place], found.fn[place]) == (tp, n_pred - tp, n_true - tp)
        assert found.sq[place] * tp == pytest.approx(float(iou))


@given(JSON | st.lists(st.floats(-1, 2), max_size=3))
def test_anything_as_thresholds(thresholds):
    shape, items = layout_of(thresholds) or ((), [])
    are_numbers = all(isinstance(x, int | float) for x in items)
    are_flags = all(isinstance(x, bool) for x in items)
    if len(shape) > 1 or are_flags or not (are_numbers and all(map(is_threshold, items))):
        refused(cm.match_objects, [1, 1], [1, 0], thresholds)
    else:
        found = cm.match_objects([1, 1], [1, 0], thresholds)
        assert found.tp.tolist() == [round(x, 9) <= 0.5 for x in items]


def is_threshold(number):
    return 0 <= round(number, 9) <= 1
