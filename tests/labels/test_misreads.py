"""Input that is easily meant as something else gets a warning. Honest images get none."""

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
    "frozensets beside labels": ([[frozenset({0}), frozenset({1})], [0, 0]], "from_clusters"),
}


@pytest.mark.parametrize("name", SUSPECTS)
def test_a_likely_mistake_names_the_remedy(name):
    pair, message = SUSPECTS[name]
    for score in (cm.evaluate, cm.Accumulator().update, cm.experiments.compute_clustering_metrics):
        with pytest.warns(UserWarning, match=message) as caught:
            score(*pair)
        assert [warning.filename for warning in caught] == [__file__]


def test_the_released_reading_stays():
    with pytest.warns(UserWarning, match="one-hot"):
        assert cm.evaluate(*one_hot(LABELS)) == cm.evaluate(*one_hot(LABELS).reshape(2, -1))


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
        (IMAGE, IMAGE.T, r"dimensions differ.*transpose"),
        (IMAGE, IMAGE[:, ::-1], "coordinates 'x' differ.*align"),
        (IMAGE.chunk(10), IMAGE[::-1].chunk(10), "coordinates 'y' differ"),
        (CELLS, CELLS[::-1], "coordinates 'barcode' differ"),
        (IMAGE[0], IMAGE[0].to_series()[::-1], "indexes differ"),
        (pd.Series([0, 1]), pd.Series([0, 1], [1, 0]), r"Partition\(series, ids=series.index\)"),
        (pd.Series([0, 1], [1, 0]), {0: 5, 1: 5}, "goes by position.*Partition"),
    ],
)
def test_containers_that_disagree_on_the_order(true, pred, message):
    with pytest.warns(UserWarning, match=message) as caught:
        cm.evaluate(true, pred)
    assert "reindex" not in str(caught[0].message)
    assert cm.evaluate(true, true.copy(), "ari") == {"ari": 1}


def test_weights_that_disagree_on_the_order():
    with pytest.warns(UserWarning, match="sample_weight.*dimensions differ"):
        cm.evaluate(IMAGE, IMAGE, sample_weight=IMAGE.T)
    true, weights = {"a": 0, "b": 1}, pd.Series({"a": 1, "b": 2})
    assert cm.contingency(true, true, sample_weight=weights).total == 3
    with pytest.warns(UserWarning, match="its index is not those ids"):
        cm.evaluate(true, true, sample_weight=weights[::-1])


def test_graphs_whose_vertices_come_in_another_order():
    true, pred = (
        igraph.Graph.TupleList(edges).connected_components()
        for edges in (["ab", "cd"], ["ac", "bd"])
    )
    with pytest.warns(UserWarning, match="names of their vertices"):
        cm.evaluate(true, pred)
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
        with pytest.warns(UserWarning, match=f"={typed} matches no label, but .* has {void!r}"):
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
