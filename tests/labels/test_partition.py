"""Clusterings in every form give the table of their aligned labels."""

import copy
import datetime
import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import clustermetrics as cm
from clustermetrics import Partition
from tests import reference
from tests.helpers import cells_of

FIRST, SECOND = [[0, 1, 2], [3, 4, 5]], [[0, 1, 3], [2, 4, 5]]
TRUE, PRED = [0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1]
FORMS = {
    "sets": lambda clusters: list(map(set, clusters)),
    "frozensets": lambda clusters: list(map(frozenset, clusters)),
    "tuple of sets": lambda clusters: tuple(map(set, clusters)),
    "generator": lambda clusters: (set(x) for x in clusters),
    "set of frozensets": lambda clusters: set(map(frozenset, clusters)),
    "values": lambda clusters: dict(enumerate(map(set, clusters))).values(),
    "mapping": lambda clusters: {x: str(ids) for ids in clusters[::-1] for x in ids},
    "lists": Partition.from_clusters,
    "matrix": lambda clusters: Partition.from_clusters(np.array(clusters)),
    "named": lambda clusters: Partition.from_clusters(dict(zip("ab", clusters, strict=True))),
    "pairs": lambda clusters: Partition.from_pairs([(x[0], y) for x in clusters for y in x]),
    "labels": lambda clusters: [int(x in clusters[1]) for x in range(6)],
    "igraph": lambda clusters: igraph.Clustering([int(x in clusters[1]) for x in range(6)]),
}


@pytest.mark.parametrize("first", FORMS)
def test_any_form_against_any_other(first):
    for second in FORMS.values():
        assert cm.evaluate(FORMS[first](FIRST), second(SECOND), "all") == cm.evaluate(
            TRUE, PRED, "all"
        )
    assert cm.adjusted_rand_score(FORMS[first](FIRST), FORMS[first](SECOND)) == -1 / 9


@pytest.mark.parametrize("form", FORMS)
def test_every_entry_point(form):
    def pair():
        return FORMS[form](FIRST), FORMS[form](SECOND)

    counter = cm.Accumulator()
    counter.update(*pair())
    assert counter.table().scores() == cm.evaluate(TRUE, PRED)
    assert cm.clustering_accuracy(*pair()) == 4 / 6
    assert cm.pair_confusion_matrix(*pair()).tolist() == [[10, 8], [8, 4]]
    frame = cm.experiments.compare(pair()[0], {"a": pair()[1], "b": pair()[0]}, "acc")
    assert frame["acc"].tolist() == [4 / 6, 1]


def test_relabel_follows_the_ids():
    pred = Partition({"c": 7, "a": 5, "b": 5, "z": None})
    match = cm.contingency({"a": "x", "b": "x", "c": "y"}, pred, missing="drop").match()
    assert match.relabel(pred, "?").tolist() == ["y", "x", "x", "?"]


def test_communities_as_the_libraries_find_them():
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"n{node}")
    clubs = nx.get_node_attributes(graph, "club")
    algorithms = nx.community
    for find in (
        algorithms.greedy_modularity_communities,
        algorithms.label_propagation_communities,
        lambda graph: algorithms.louvain_communities(graph, seed=0),
        lambda graph: algorithms.asyn_lpa_communities(graph, seed=0),
        lambda graph: next(algorithms.girvan_newman(graph)),
    ):
        found = {node: number for number, part in enumerate(find(graph)) for node in part}
        expected = cm.evaluate(list(clubs.values()), [found[node] for node in clubs])
        assert cm.evaluate(clubs, find(graph)) == expected
    clustering = igraph.Graph.Famous("Zachary").community_fastgreedy().as_clustering()
    labels = list(clubs.values())
    assert cm.evaluate(labels, clustering) == cm.evaluate(labels, clustering.membership)


def test_frozensets_are_labels_only_in_an_array():
    true = [frozenset("ab"), frozenset("ab"), frozenset("c")]
    with pytest.raises(ValueError, match=r"in two clusters.*np.array\(labels, object\)"):
        cm.contingency(true, true)
    labels = np.array(true, object)
    assert cells_of(cm.contingency(labels, labels)) == reference.table_of(true, true)


ID = st.sampled_from([0, 1, -1, "1", b"1", 2**53, 2**53 + 1, 2**63, 2**70, (0, 1), "", "é"])
SIDE = st.dictionaries(ID, st.integers(0, 2) | st.none(), min_size=1)


@given(SIDE, SIDE, st.sampled_from(["drop", "noise"]), st.data())
def test_a_join_is_a_lookup(true, pred, missing, data):
    weights = [data.draw(st.integers(1, 3)) for _ in true]
    assume(any(true[x] is not None and pred.get(x) is not None for x in true))
    options = {"sample_weight": weights, "missing": missing}
    expected = cm.contingency(list(true.values()), [pred.get(x) for x in true], **options)
    assert cm.contingency(true, pred, **options) == expected
    copies = [pickle.loads(pickle.dumps(Partition(side))) for side in (true, pred)]
    assert cm.contingency(*copies, **options) == expected
    assert Partition(pred).reindex(list(true)).labels.tolist() == [pred.get(x) for x in true]


NUMBERS = [list, np.array, pd.Index, pa.array, pl.Series, iter, lambda x: np.array(x, object)]
NUMBERS += [lambda x: np.array(x, "u8"), lambda x: np.array(x, ">i8"), pd.Categorical]
TEXTS = [list, np.array, pd.Series, pa.array, pl.Series, pd.Categorical]


@pytest.mark.parametrize(
    ("ids", "containers"),
    [
        ([2**62 + step for step in range(4)], NUMBERS),
        ([3, 2**40, 0, 2**20], [*NUMBERS, lambda x: np.array(x, float)]),
        (["a", "é", "", "a long id, of more than sixteen bytes"], TEXTS),
        ([datetime.date(2020, 1, day) for day in range(1, 5)], [list, pa.array, pl.Series]),
    ],
)
def test_ids_are_equal_across_containers(ids, containers):
    for first in containers:
        for second in containers:
            true, pred = Partition(range(4), first(ids)), Partition(range(3), second(ids[:0:-1]))
            table = cm.contingency(true, pred, missing="drop")
            assert cells_of(table) == reference.table_of([3, 2, 1], [0, 1, 2])
            assert table.coverage == 0.75


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.array([-1, 5]), np.array([2**64 - 1, 5], "u8")),
        (np.array([2**53 + 1, 5]), np.array([2.0**53, 5])),
        (np.array([1, 5]), ["1", 5]),
        (pa.array(["a", "5"]), np.array([b"a", "5"], object)),
    ],
)
def test_ids_that_only_look_equal(first, second):
    table = cm.contingency(Partition([0, 1], first), Partition([0, 1], second), missing="drop")
    assert cells_of(table) == {(1, 1): 1}


def test_unmatched_ids():
    true, pred = {"a": 0, "b": 0, "c": 1, "d": 1}, {"a": 0, "b": 0, "z": 1}
    message = r"pred lacks 2 ids of labels_true \(such as 'c'\).*lacks 1 id of .*'z'.*missing="
    with pytest.raises(ValueError, match=message):
        cm.evaluate(true, pred)
    with pytest.raises(ValueError, match="labels_true lacks 1 id"):
        cm.evaluate(true, true | pred)
    dropped, noise = (cm.contingency(true, pred, missing=x) for x in ("drop", "noise"))
    assert (dropped.shape, dropped.coverage, noise.shape, noise.coverage) == (
        (1, 1),
        0.5,
        (2, 3),
        1,
    )
    assert cm.contingency(true, Partition.from_pairs([]), missing="noise").shape == (2, 4)
    with pytest.raises(ValueError, match="no id in common.*start with 1.*'1'"):
        cm.evaluate({1: 0}, {"1": 0}, missing="noise")


def test_ids_beside_labels_are_positions():
    assert cm.contingency(TRUE, {5: "x", 0: "y"}, missing="drop").coverage == 2 / 6
    assert cells_of(cm.contingency({5: "x", 0: "y"}, TRUE, missing="drop")) == {
        ("x", 1): 1,
        ("y", 0): 1,
    }
    for stray in (6, -1, "0", 0.5):
        for pair in ((TRUE, {1: 0, stray: 0}), ({1: 0, stray: 0}, TRUE)):
            with pytest.raises(ValueError, match=f"must be integers.*The id {stray!r} is not"):
                cm.evaluate(*pair, missing="drop")


def test_weights_follow_the_order_of_the_truth():
    listed = Partition.from_clusters([[2, 0], [1]])
    assert listed.ids.tolist() == [2, 0, 1]
    assert cm.contingency(listed, range(3), sample_weight=[1, 2, 4]).to_numpy().tolist() == [
        [2, 0, 1],
        [0, 4, 0],
    ]
    assert Partition([{"c", "a"}, {"b"}]).ids.tolist() == ["a", "b", "c"]


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=1))
def test_pairs_give_connected_components(pairs):
    graph = nx.Graph(pairs)
    expected = list(nx.connected_components(graph))
    frame = pd.DataFrame(pairs)
    for form in (pairs, set(pairs), np.array(pairs), frame, pd.MultiIndex.from_frame(frame)):
        assert cm.rand_score(Partition.from_pairs(form), expected) == 1
    graph.add_nodes_from(range(13))
    whole = Partition.from_pairs(graph.edges, ids=range(12, -1, -1))
    assert cm.rand_score(whole, nx.connected_components(graph)) == 1
    assert whole.labels[0] == 0


def test_pairs_of_text_in_a_table():
    pairs = pl.DataFrame({"left": ["c", "a"], "right": ["d", "d"]})
    partition = Partition.from_pairs(pairs, ids=pa.array(list("abcd")))
    assert partition.labels.tolist() == [0, 1, 0, 0]


def test_pairs_with_none_in_common():
    true, pred = map(Partition.from_pairs, ([(0, 1), (2, 3)], [(0, 2), (1, 3)]))
    assert cm.evaluate(true, pred, "pair_f1") == {"pair_f1": 0}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Partition([0, 1, 2], ["a", "b", "a"]), "duplicate id: 'a'.*position 2"),
        (lambda: Partition([0, 1], np.array([0.0, -0.0])), "duplicate id"),
        (lambda: Partition([0, 1], [1, True]), "duplicate id"),
        (lambda: Partition([0, 1], [1, None]), "missing id, at position 1"),
        (lambda: Partition([0, 1], pa.array([None, "a"])), "missing id, at position 0"),
        (lambda: Partition([0, 1], [1]), "labels has 2 and ids has 1"),
        (lambda: Partition([0, 1], {"a", "b"}), "ids is a set"),
        (lambda: Partition([0] * 4, np.eye(2)), "ids must be 1D"),
        (lambda: Partition({1: 0}, [1]), "has ids already"),
        (lambda: Partition(5), "not int"),
        (lambda: Partition({"a": [0, 1]}), "Partition.from_clusters"),
        (lambda: Partition([{0, 1}, {1, 2}]), "id 1 in two clusters"),
        (lambda: Partition.from_clusters([[0, 0]]), "id 0 twice"),
        (lambda: Partition.from_clusters(["ab", "c"]), "of type str"),
        (lambda: Partition.from_clusters([0, 1]), "of type int"),
        (lambda: Partition.from_pairs([(0, 1, 0.5)]), "two ids, not 3"),
        (lambda: Partition.from_pairs(np.zeros((2, 5), int)), r"shape is \(2, 5\)"),
        (lambda: Partition.from_pairs([(0, 1), (0, 7)], [0, 1]), "Pair 1 names 7"),
        (lambda: Partition([0]).reindex([0, 0]), "duplicate id"),
        (lambda: cm.evaluate({0: 0}, np.eye(2)), "must be 1D to be joined"),
        (lambda: cm.evaluate({"a": None}, {"a": 0}), "the first for the id 'a'"),
        (lambda: cm.evaluate([[0, 1], [2]], [0, 1]), "Partition.from_clusters"),
        (lambda: cm.evaluate({(0, 1)}, [0]), "Partition.from_pairs"),
        (lambda: cm.evaluate(pd.Series([{0}, {1}]), [0, 1]), "Partition.from_clusters"),
    ],
)
def test_errors(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_partition_is_encoded_once():
    class Label:
        hashed = 0

        def __hash__(self):
            Label.hashed += 1
            return 0

    labels = [Label()] * 50
    partition, before = Partition(labels), Label.hashed
    for _ in range(5):
        assert cm.rand_score(partition, partition) == 1
    assert Label.hashed - before < 50 <= before


def test_a_partition_does_not_change():
    labels, ids = np.array([0, 0, 1]), np.array([7, 8, 9])
    partition = Partition(labels, ids)
    labels[:] = ids[:] = 0
    for kept in (partition, copy.deepcopy(partition)):
        assert (kept.labels.tolist(), kept.ids.tolist(), len(kept)) == ([0, 0, 1], [7, 8, 9], 3)
    for array in (partition.labels, partition.ids):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    assert Partition(labels).ids is None


@pytest.mark.parametrize("dtype", ["u1", "u8", "f4", "U1", bool])
def test_reindex_keeps_the_labels(dtype):
    labels = np.array([0, 1], dtype)
    found = Partition(labels).reindex([1, 5, 0]).labels
    assert (found.tolist(), found.dtype) == ([labels[1].item(), None, labels[0].item()], dtype)
    assert Partition(labels[:0]).reindex([1]).labels.tolist() == [None]


def test_the_protocol_takes_partitions():
    labels = np.arange(10) % 2
    datasets = {"toy": ([labels[:, None]], Partition(labels[::-1], range(9, -1, -1)))}
    methods = {"sets": lambda *_: [set(range(0, 10, 2)), set(range(1, 10, 2))]}
    results = cm.experiments.run(methods, datasets, noise_rates=[0], n_runs=1, progress=False)
    assert results["acc"].tolist() == [100]
