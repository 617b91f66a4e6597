"""Input that is easily meant as something else is refused. Honest images are not."""

import pickle

import igraph
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import clustermetrics as cm
from clustermetrics import _core

RNG = np.random.default_rng(0)
LABELS = RNG.integers(10, size=(2, 500))
RARE = (np.arange(20_000) == [[5], [9]]).astype(int)
IDS = np.arange(500)


def one_hot(labels, classes=10):
    return np.eye(classes, dtype=int)[labels]


def rows(*columns):
    return [np.column_stack([*columns[:-1], side]) for side in columns[-1]]


SUSPECTS = {
    "one-hot rows": (one_hot(LABELS), "one-hot.*axis=1"),
    "one-hot floats in lists": (one_hot(LABELS).astype(float).tolist(), "one-hot"),
    "one-hot booleans": (one_hot(LABELS % 2, 2) > 0, "one-hot"),
    "one-hot signs": (2 * one_hot(LABELS) - 1, "one-hot"),
    "one-hot and sorted": (one_hot(np.sort(LABELS)), "one-hot"),
    "one-hot of a rare class": (one_hot(RARE, 2), "one-hot"),
    "one-hot columns": (one_hot(LABELS).transpose(0, 2, 1), "axis=0"),
    "one-hot channels": (np.moveaxis(one_hot(LABELS).reshape(2, 5, 10, 10, 10), -1, 2), "axis=1"),
    "one-hot beside multi-hot": ([one_hot(LABELS[0]), RNG.integers(2, size=(500, 10))], "one-hot"),
    "few one-hot rows": ([one_hot([0, 1, 2]), one_hot([0, 0, 2])], "one-hot"),
    "id and label": (rows(IDS, LABELS), r"\(id, label\).*Partition"),
    "label and id": ([x[:, ::-1] for x in rows(IDS * 7, LABELS)], r"\(id, label\)"),
    "id, batch and label": (rows(IDS, IDS % 3, LABELS), r"\(id, label\)"),
    "ids above labels": ([x.T for x in rows(IDS, LABELS)], r"\(id, label\)"),
    "items": ([dict(zip("abcd", x, strict=True)).items() for x in ("xxyy", "xyxy")], "id, label"),
    "clusters": ([[[0, 1, 2], [3, 4, 5]], [[0, 1, 3], [2, 4, 5]]], "from_clusters"),
    "two pairs": ([[(0, 1), (2, 3)], [(0, 2), (1, 3)]], "from_pairs"),
    "triangles": ([[(0, 1), (1, 2), (0, 2)], [(3, 4), (4, 5), (3, 5)]], "from_pairs"),
    "many pairs": (RNG.integers(300, size=(2, 5000, 2)), "from_pairs"),
    "pairs as two rows": (RNG.integers(300, size=(2, 2, 5000)), "from_pairs"),
    "a column of tuples": ([pd.Series([(0, 1), (2,)]), pd.Series([(0,), (1, 2)])], "from_clusters"),
    "pairs in an index": (
        [pd.MultiIndex.from_arrays([IDS, IDS + step]) for step in (1, 2)],
        "from_pairs",
    ),
    "members by name": ([{"a": (0, 1), "b": (2,)}, {"a": (0,), "b": (1, 2)}], "from_clusters"),
    "colours": (
        np.array([[0, 0, 0], [200, 10, 30], [10, 200, 30]])[
            np.repeat(LABELS[:, :40] % 3, 5).reshape(2, 10, 20)
        ],
        "colour",
    ),
    "probabilities": ([LABELS[0], RNG.random(500)], "continuous.*argmax"),
}


def in_one_batch(true, pred):
    counter = cm.Accumulator()
    counter.update(true, pred)
    return counter.table()


@pytest.mark.parametrize("name", SUSPECTS)
def test_a_likely_mistake_names_the_remedy(name):
    pair, message = SUSPECTS[name]
    for score in (cm.evaluate, in_one_batch, cm.experiments.compute_clustering_metrics):
        with pytest.raises(ValueError, match=message):
            score(*pair)


def test_each_meaning_can_be_said():
    def ari(*sides):
        return cm.evaluate(*sides, "ari")["ari"]

    assert ari(*one_hot(LABELS).argmax(axis=2)) == ari(*LABELS)
    assert ari(*(x.ravel() for x in one_hot(LABELS))) == cm.adjusted_rand_score(
        *one_hot(LABELS).reshape(2, -1)
    )
    assert ari(*map(cm.Partition.from_clusters, SUSPECTS["clusters"][0])) == -1 / 9
    assert ari(*map(cm.Partition.from_pairs, SUSPECTS["two pairs"][0])) == -0.5
    assert ari(*(cm.Partition(x[:, 1], x[:, 0]) for x in rows(IDS, LABELS))) == ari(*LABELS)
    assert ari(*(list(map(str, x)) for x in SUSPECTS["a column of tuples"][0])) == 1
    assert ari(LABELS[0], RNG.random(500).astype(str)) == 0
    assert ari(*(x @ [1, 256, 65536] for x in SUSPECTS["colours"][0])) == ari(
        *np.repeat(LABELS[:, :40] % 3, 5, 1)
    )


def test_a_few_fractions_that_repeat_are_labels():
    assert cm.evaluate(LABELS[0] + 0.5, LABELS[0], "ari") == {"ari": 1}


Y, X = np.mgrid[:40, :30]
HONEST = {
    "disc": (X - 12) ** 2 + (Y - 20) ** 2 < 80,
    "empty": X < 0,
    "one pixel": (X == 0) & (Y == 0),
    "vertical line": X == 4,
    "horizontal line": Y == 0,
    "checks": (X + Y) % 2,
    "stripes": Y,
    "tiles": Y // 2 * 30 + X // 2,
    "speckle": RNG.integers(1000, size=X.shape),
    "two columns": (Y // 3 + X)[:, :2],
    "two rows": X[:2] // 2,
    "narrow stripes": Y[:, :3],
    "volume": np.stack([X // 5, X // 5, Y // 5], axis=-1),
    "two masks": np.stack([X < 9, Y < 9]),
    "tiny": np.array([[0, 0], [1, 1]]),
    "small": np.array([[1, 1, 2], [3, 3, 2]]),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_images_stay_quiet(name):
    image = HONEST[name]
    for other in (
        image,
        image[::-1],
        np.zeros_like(image),
        np.arange(image.size).reshape(image.shape),
    ):
        assert cm.evaluate(image, other) == cm.evaluate(image.ravel(), other.ravel())


def test_a_diagonal_beside_a_mask_stays_quiet():
    assert cm.contingency(np.eye(9), np.tri(9)).total == 81


IMAGE = xr.DataArray(X[:30] // 9, {"y": range(30), "x": range(30)}, ("y", "x"))
CELLS = xr.DataArray([0, 0, 1], {"barcode": ("cell", list("abc"))}, "cell")


@pytest.mark.parametrize(
    ("true", "pred", "message"),
    [
        (IMAGE, IMAGE.T, "dimensions of.*transpose"),
        (IMAGE, IMAGE[:, ::-1], "coordinate 'x'.*align"),
        (IMAGE.chunk(10), IMAGE[::-1].chunk(10), "coordinate 'y'"),
        (CELLS, CELLS[::-1], "coordinate 'barcode'"),
        (IMAGE[0], IMAGE[0].to_series()[::-1], "another order"),
        (pd.Series([0, 1]), pd.Series([0, 1], [1, 0]), r"Partition\(series, ids=series.index\)"),
        (pd.Series([0, 1], [1, 0]), {0: 5, 1: 5}, "count as positions.*Partition"),
    ],
)
def test_containers_that_disagree_on_the_order(true, pred, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate(true, pred)
    assert cm.evaluate(np.asarray(true), pred)["acc"] > 0
    assert cm.evaluate(true, true.copy(), "ari") == {"ari": 1}


def test_weights_that_disagree_on_the_order():
    with pytest.raises(ValueError, match="sample_weight.*dimensions of"):
        cm.evaluate(IMAGE, IMAGE, sample_weight=IMAGE.T)
    true, weights = {"a": 0, "b": 1}, pd.Series({"a": 1, "b": 2})
    assert cm.contingency(true, true, sample_weight=weights).total == 3
    with pytest.raises(ValueError, match="the ids of labels_true"):
        cm.evaluate(true, true, sample_weight=weights[::-1])
    by_id = cm.Partition(weights[::-1], ids=weights.index[::-1])
    assert cm.contingency(true, true, sample_weight=by_id).true_sizes.tolist() == [1, 2]


def test_graphs_whose_vertices_come_in_another_order():
    true, pred = (
        igraph.Graph.TupleList(edges).connected_components()
        for edges in (["ab", "cd"], ["ac", "bd"])
    )
    with pytest.raises(ValueError, match="vertex names.*membership"):
        cm.evaluate(true, pred)
    assert cm.adjusted_rand_score(true, pred.membership) == 1
    joined = [cm.Partition(side, ids=side.graph.vs["name"]) for side in (true, pred)]
    assert cm.adjusted_rand_score(*joined) == -0.5


@pytest.mark.parametrize(
    ("dtype", "void", "typed"),
    [
        ("u1", 255, -1),
        ("u1", 156, -100),
        ("u2", 65535, -1),
        ("u2", 255, -1),
        ("i1", -1, 255),
        ("u8", 2**64 - 1, -1),
        ("U4", "-1.0", -1),
    ],
)
def test_an_option_that_a_cast_has_changed(dtype, void, typed):
    labels = np.array([0, 1, void], dtype)
    for options in ({"ignore": typed}, {"noise": typed}, {"ignore": [labels[0], typed]}):
        with pytest.raises(ValueError, match=f"={typed} matches no label, but .* has {void!r}"):
            cm.evaluate(labels, labels, **options)
    assert cm.contingency(labels[:2], labels[:2], ignore=typed).total == 2


def test_an_absent_label_that_the_type_can_hold_is_no_mistake():
    assert cm.contingency([0, 255], [0, 255], ignore=-1, noise=-1).total == 2


def test_the_search_for_a_repeat_reads_little_of_an_image_of_many_labels(monkeypatch):
    sizes, search = [], _core.first_repeat

    def recorded(keys, threads):
        sizes.append(keys.size)
        return search(keys, threads)

    monkeypatch.setattr(_core, "first_repeat", recorded)
    image = np.arange(10**6).reshape(1000, 1000) % 500
    assert cm.evaluate(image, image, "ari") == {"ari": 1}
    assert 500 < sum(sizes) < 10_000


CLASSES, CLUSTERS = [0, 0, 0, 1, 1, 1], [5, 5, 5, 7, 7, 7]


@pytest.mark.parametrize("counter", [range(6), range(1, 7), list("012345"), np.arange(6.0)])
@pytest.mark.parametrize("names", [[41, 7, 3, 19, 0, 28], list("uvwxyz"), [0, 1, 2] * 2, range(6)])
def test_a_row_counter_names_nothing(counter, names):
    assert cm.adjusted_rand_score(pd.Series(CLASSES, names), pd.Series(CLUSTERS, counter)) == 1


@pytest.mark.parametrize(
    "names", [list("uvwxyz"), range(6), range(1, 7), pd.date_range("2020", periods=6)]
)
@pytest.mark.parametrize(
    "kept", [lambda x: x, cm.Partition, lambda x: pickle.loads(pickle.dumps(cm.Partition(x)))]
)
def test_names_in_another_order_are_never_joined(names, kept):
    true, pred = pd.Series(CLASSES, names), pd.Series(CLUSTERS, names).iloc[[0, 3, 1, 4, 2, 5]]
    for call in (
        cm.adjusted_rand_score,
        cm.evaluate,
        lambda x, y: cm.silhouette_score(true.to_frame(), y),
    ):
        with pytest.raises(
            ValueError, match=r"ids=series.index\), or reorder one with .loc.*to_numpy"
        ):
            call(kept(true), kept(pred))
    assert cm.adjusted_rand_score(*(cm.Partition(x, ids=x.index) for x in (true, pred))) == 1
    assert cm.adjusted_rand_score(kept(true), kept(pred.loc[true.index])) == 1
    assert cm.adjusted_rand_score(kept(true), pred.to_numpy()) == -1 / 9


def test_other_names_are_refused_and_the_same_as_text_are_not():
    true = pd.Series(CLASSES, range(10, 16))
    assert cm.adjusted_rand_score(true, pd.Series(CLUSTERS, map(str, range(10, 16)))) == 1
    with pytest.raises(ValueError, match="has 10 and the index of labels_pred has 'u'"):
        cm.adjusted_rand_score(true, pd.Series(CLUSTERS, list("uvwxyz")))


def test_views_and_labels_in_two_orders():
    labels = pd.Series(CLASSES, list("uvwxyz"))
    for views in ([labels.to_frame()[::-1]], [labels.to_frame(), labels.to_frame()[::-1]]):
        with pytest.raises(ValueError, match="view .* another order"):
            cm.experiments.run({"m": print}, {"d": (views, labels)}, progress=False)
