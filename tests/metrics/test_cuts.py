"""Every cut at once agrees with `evaluate` on each cut."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import clustermetrics as cm
from clustermetrics import _core
from clustermetrics._scoring.registry import METRICS
from clustermetrics._tasks.cut_scores import CUT_METRICS

WITHOUT_PAIRS = [name for name in CUT_METRICS if not METRICS[name].needs_whole_counts]
TREE = [[0, 1, 0.5, 2], [2, 3, 1.0, 2], [4, 5, 4.0, 4]]
WEIGHTS = {
    "none": None,
    "whole": st.integers(0, 4),
    "large": st.sampled_from([1, 3, 10**6, 10**13 + 1]),
    "fractional": st.sampled_from([0, 0.1, 0.25, 1.5, 7.3]),
    "tiny": st.sampled_from([1e-280, 3e-281, 7e-283]),
    "huge": st.sampled_from([1e290, 3e291, 7e288]),
}


def components(size, pairs):
    ends = np.reshape(pairs, (-1, 2)).astype(np.int32).T
    return connected_components(coo_array((np.ones(len(pairs)), ends), (size, size)))[1]


def assert_entry(cuts, entry, true, pred, names, **options):
    weights = [x for x in options.get("sample_weight", [1]) if x]
    may_round_to_one = max(weights) > 1e6 * min(weights)
    for name, score in cm.evaluate(true, pred, names, **options).items():
        is_limit = (score == 0 or (score == 1 and not may_round_to_one)) and name != "afmi"
        expected = score if is_limit else pytest.approx(score, rel=1e-12, abs=1e-15)
        assert cuts[name][entry] == expected, (name, entry)


def assert_equal(ours, theirs):
    assert list(ours) == list(theirs)
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], name)


def assert_sweep(cuts, level, partitions, true, names, scored, options):
    """`partitions` has the labels at each level, from the finest."""
    entries = {}
    for value, pred in partitions.items():
        entries.setdefault(len(set(pred[scored])), (value, pred))
    assert list(cuts) == [level, "n_clusters", *names]
    assert cuts["n_clusters"].tolist() == list(entries)
    assert cuts[level].tolist() == [value for value, _ in entries.values()]
    for entry, (_, pred) in enumerate(entries.values()):
        assert_entry(cuts, entry, true, pred, names, **options)


def draw_truth(data, kind):
    labels = st.sampled_from([0, 1, 2, 3, 4, 5, None][: data.draw(st.integers(1, 7))])
    size = data.draw(st.integers(2, 24))
    true = data.draw(st.lists(labels, min_size=size, max_size=size))
    options = {
        "ignore": data.draw(st.sampled_from([None, 1])),
        "missing": "drop",
        "average_method": data.draw(st.sampled_from(["arithmetic", "geometric", "min", "max"])),
    }
    scored = np.array([x not in (None, options["ignore"]) for x in true])
    if kind != "none":
        options["sample_weight"] = data.draw(st.lists(WEIGHTS[kind], min_size=size, max_size=size))
        scored &= np.array(options["sample_weight"]) > 0
    assume(scored.any())
    names = CUT_METRICS if kind in ("none", "whole", "large") else WITHOUT_PAIRS
    return true, names, scored, options


@pytest.mark.parametrize("kind", WEIGHTS)
@given(data=st.data())
def test_trees_with_ties_and_inversions(kind, data):
    true, names, scored, options = draw_truth(data, kind)
    sizes, rows = dict.fromkeys(range(len(true)), 1), []
    while len(sizes) > 1:
        children = data.draw(st.permutations(list(sizes)))[:2]
        sizes[len(true) + len(rows)] = size = sum(map(sizes.pop, children))
        rows.append([*children, data.draw(st.integers(0, 12)) / 2, size])
    tree = np.array(rows, float)
    partitions = {-np.inf: np.arange(len(true))}
    partitions |= {x: hierarchy.fcluster(tree, x, "distance") for x in np.unique(tree[:, 2])}
    cuts = cm.evaluate_cuts(true, tree, names, **options)
    assert_sweep(cuts, "height", partitions, true, names, scored, options)


@pytest.mark.parametrize("kind", WEIGHTS)
@given(data=st.data())
def test_scored_pairs(kind, data):
    true, names, scored, options = draw_truth(data, kind)
    point = st.integers(0, len(true) - 1)
    score = st.sampled_from([-np.inf, -2, -0.0, 0.0, 0.1, 0.5, 1, 2, 3, 1e300])
    links = data.draw(st.lists(st.tuples(st.tuples(point, point), score), max_size=50))
    pairs, scores = [pair for pair, _ in links], [value for _, value in links]
    partitions = {
        x: components(len(true), [pair for pair, value in links if value >= x])
        for x in [np.inf, *sorted(set(scores), reverse=True)]
    }
    cuts = cm.evaluate_thresholds(true, pairs, scores, names, **options)
    assert_sweep(cuts, "threshold", partitions, true, names, scored, options)


def test_certain_matches_are_joined_at_every_threshold():
    pairs, scores = [(0, 1), (2, 3), (1, 2)], [np.inf, 1.5, np.inf]
    cuts = cm.evaluate_thresholds([0, 0, 0, 1], pairs, scores, "pair_f1")
    found = {name: column.tolist() for name, column in cuts.items()}
    assert found == {"threshold": [np.inf, 1.5], "n_clusters": [2, 1], "pair_f1": [1, 2 / 3]}
    with pytest.raises(ValueError, match="no threshold to choose: score Partition.from_pairs"):
        cm.evaluate_thresholds([0, 0, 0, 1], pairs, [np.inf] * 3)
    with pytest.raises(ValueError, match="holds nan at position 2"):
        cm.evaluate_thresholds([0, 0, 0, 1], pairs, [np.inf, 1, np.nan])


@pytest.mark.parametrize("weighted", [False, True])
def test_no_drift(weighted):
    """The classes come whole after very many merges, and then merge at random."""
    rng, size, classes = np.random.default_rng(0), 200_000, 5000
    true = np.arange(size) % classes
    inside = np.column_stack([np.arange(size - classes), np.arange(classes, size)])
    pairs = np.vstack([inside, rng.integers(size, size=(size, 2))])
    scores = np.concatenate([1 + rng.random(len(inside)), rng.random(size)])
    options = {"sample_weight": rng.random(size)} if weighted else {}
    names = WITHOUT_PAIRS if weighted else CUT_METRICS
    cuts = cm.evaluate_thresholds(true, pairs, scores, names, **options)
    assert cuts["nmi"][len(inside)] == cuts["bcubed_f1"][len(inside)] == 1
    for entry in (1, size // 2, len(inside) - 1, len(inside), len(inside) + 1, -1000, -2, -1):
        pred = components(size, pairs[scores >= cuts["threshold"][entry]])
        assert_entry(cuts, entry, true, pred, names, **options)


def test_independent_sides_share_nothing():
    true, pairs = np.arange(7000) % 7, [(i, i + 1) for i in range(6999) if i % 70 != 69]
    cuts = cm.evaluate_thresholds(true, pairs, np.arange(len(pairs)), ["mi", "v_measure"])
    assert cuts["mi"][-1] == cuts["v_measure"][-1] == 0


def test_no_merges():
    with pytest.raises(ValueError, match="no points"):
        cm.evaluate_cuts([], [])
    true = ["a"]
    for cuts in (
        cm.evaluate_cuts(true, [], CUT_METRICS),
        cm.evaluate_thresholds(true, [], [], CUT_METRICS),
    ):
        assert cuts["n_clusters"].tolist() == [len(true)]
        assert_entry(cuts, 0, true, true, CUT_METRICS)


def test_weights_too_far_apart():
    with pytest.raises(ValueError, match="nmi would be inexact"):
        cm.evaluate_cuts([0, 0, 1, 1], TREE, "nmi", sample_weight=[1, 1, 1e-200, 1e-40])


def test_ids():
    true = {"a": 0, "b": 0, "c": 1}
    frame = pd.DataFrame({"left": ["a", "x", "c"], "right": ["x", "b", "y"], "score": [3, 2, 1]})
    arguments = true, frame[["left", "right"]], frame["score"]
    with pytest.raises(ValueError, match="Pair 0 names 'x', which is not among the ids"):
        cm.evaluate_thresholds(*arguments)
    cuts = cm.evaluate_thresholds(*arguments, missing="drop", sample_weight=[1, 2, 3])
    assert list(cuts) == ["threshold", "n_clusters", "nmi", "ari", "purity", "pair_f1", "bcubed_f1"]
    assert (cuts["threshold"].tolist(), cuts["ari"][-1]) == ([np.inf, 2], 1)


def test_ids_are_leaves():
    true = {3: "b", 0: "a", 1: "b"}
    with pytest.raises(ValueError, match="lacks 1 of the 4 points"):
        cm.evaluate_cuts(true, TREE)
    assert_equal(
        cm.evaluate_cuts(true, TREE, missing="drop", sample_weight=[4, 1, 2]),
        cm.evaluate_cuts(["a", "b", None, "b"], TREE, missing="drop", sample_weight=[1, 2, 3, 4]),
    )
    with pytest.raises(ValueError, match="The id 'a' is not"):
        cm.evaluate_cuts(dict.fromkeys("abcd", 0), TREE)


def test_layouts_and_read_only_inputs():
    true, pairs, scores = [0, 0, 1, 1], [[0, 1], [1, 2], [3, 2]], [3, 1, 2]
    arrays = np.array(true, "u1"), np.array(pairs, ">i2", order="F"), np.array(scores, "f2")
    for array in (*arrays, tree := np.array(TREE, ">f4", order="F")):
        array.flags.writeable = False
    assert_equal(cm.evaluate_thresholds(*arrays), cm.evaluate_thresholds(true, pairs, scores))
    assert_equal(cm.evaluate_cuts(arrays[0], tree), cm.evaluate_cuts(true, TREE))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([2, 5, 1, 2], "Row 1 of linkage merges 5, but the clusters by then are 0 to 4"),
        ([2, -1, 1, 2], "merges -1,"),
        ([2, 2.5, 1, 2], "merges 2.5,"),
        ([2, np.nan, 1, 2], "merges nan,"),
        ([2, 1, 1, 2], "cluster 1 twice, in rows 0 and 1"),
        ([2, 2, 1, 2], "cluster 2 with itself"),
        ([2, 3, np.nan, 2], "height nan"),
        ([2, 3, -1, 2], "height -1"),
        ([2, 3, 1], "array of numbers"),
        ([2, 3, "1", 2], "must hold numbers"),
    ],
)
def test_malformed_trees(row, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate_cuts([0, 0, 1, 1], [TREE[0], row, TREE[2]])


@pytest.mark.parametrize(
    ("pairs", "scores", "message"),
    [
        ([(0, 1)], [np.nan], "holds nan at position 0"),
        ([(0, 1)], [None], "holds nan"),
        ([(0, 1)], np.ma.masked_array([1], [True]), "holds nan"),
        ([(0, 1)], [np.inf], "holds inf"),
        ([(0, 1)], [2**60], "beyond 2"),
        ([(0, 1)], [1, 2], "one number for each of the 1 pair"),
        ([(0, 1), (0, 3)], [1, 2], "Pair 1 names 3, which is not a position"),
        ([(-1, 1)], [1], "names -1"),
        ([("a", "b")], [1], "pass the truth as Partition"),
    ],
)
def test_bad_pairs(pairs, scores, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate_thresholds([0, 0, 1], pairs, scores)


@pytest.mark.parametrize(
    ("true", "options", "message"),
    [
        ([0, 0, 1], {}, "a tree of 4 points, but labels_true has 3"),
        ([[0, 0], [1, 1]], {}, "must be 1D"),
        ([0, 0, 1, None], {}, "1 missing value"),
        ([0, 0, 0, 0], {"ignore": 0}, "No points are left"),
        ([0, 0, 1, 1], {"sample_weight": [1, 1, -1, 1]}, "not negative"),
        ([0, 0, 1, 1], {"sample_weight": [0.5] * 4}, "ari, pair_f1 are defined only for whole"),
        ([0, 0, 1, 1], {"metrics": ["acc", "nmi", "ami"]}, "acc, ami cannot be scored"),
    ],
)
def test_bad_options(true, options, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate_cuts(true, TREE, **options)


def test_the_core_checks_what_may_have_changed():
    rest = np.zeros(2, int), None, True, True, 0
    for row in ([0, 2, 1, 2], [0, np.nan, 1, 2], [0, 1, np.nan, 2], [0, 1]):
        with pytest.raises(ValueError, match=r"row|NaN"):
            _core.sweep_linkage(np.array([row]), *rest)
    ends, scores = np.array([0, 1]), np.ones(1)
    with pytest.raises(ValueError, match="names no point"):
        _core.sweep_pairs(ends + 1, scores, *rest)
    with pytest.raises(ValueError, match="weight"):
        _core.sweep_pairs(ends, scores, rest[0], np.array([1, np.nan]), False, True, 0)


TRUTH = pd.Series(list("AAB"))
LINKS = pd.DataFrame({"a": [0, 1], "b": [1, 2], "score": [0.9, 0.1]})


@pytest.mark.parametrize(
    ("true", "scores", "weights", "message"),
    [
        (TRUTH[::-1], LINKS["score"], None, "count as positions in labels_true"),
        (TRUTH, LINKS["score"][::-1], None, "pairs and scores would be"),
        (TRUTH, LINKS["score"], pd.Series([1, 2, 3])[::-1], "the index of sample_weight"),
        (dict(TRUTH), LINKS["score"], pd.Series([1, 2, 3])[::-1], "the ids of labels_true"),
    ],
)
def test_indexes_that_say_another_order_are_refused(true, scores, weights, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate_thresholds(true, LINKS[["a", "b"]], scores, sample_weight=weights)


def test_indexes_that_agree_are_quiet():
    links, points = LINKS[::-1], pd.DataFrame({"true": TRUTH, "weight": 1})[::-1]
    found = cm.evaluate_thresholds(TRUTH, links[["a", "b"]], links["score"], "ari")
    assert found["ari"].tolist() == [0, 1, 0]
    tree = [[1, 2, 0.1, 2], [0, 3, 0.9, 3]]
    found = cm.evaluate_cuts(points["true"], tree, "ari", sample_weight=points["weight"])
    assert found["ari"].tolist() == [0, 1, 0]
