"""Several clusterings of the same points: `compare(X=)`, and the plot."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import clustermetrics as cm
from clustermetrics import _core
from clustermetrics.experiments import compare, summarize
from tests import brute_force

RNG = np.random.default_rng(0)
TRUE = RNG.integers(3, size=90)
X = RNG.normal(size=(90, 4)) + 3 * TRUE[:, None]
FOUND = {"right": TRUE, "fine": 2 * TRUE + (X[:, 0] > X[:, 1]), "chance": RNG.integers(3, size=90)}
NAMES = ["silhouette", "calinski_harabasz", "davies_bouldin"]


def right(points, labels, metric="euclidean"):
    silhouette = brute_force.silhouettes(points, labels, metric).mean()
    return pytest.approx([silhouette, *brute_force.ratios(points, labels).values()])


@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_with_no_truth(distance):
    found = compare(None, FOUND, X=X, distance=distance)
    assert list(found) == [*NAMES, "n_clusters", "coverage"]
    assert list(found["n_clusters"]) == [3, 6, 3]
    for name, labels in FOUND.items():
        assert list(found.loc[name, NAMES]) == right(X, labels, distance)


def test_both_kinds_come_in_the_order_asked_for():
    streams = {name: iter(labels.tolist()) for name, labels in FOUND.items()}
    found = compare(iter(TRUE.tolist()), streams, ["Davies_Bouldin", "ari", "silhouette"], X=X)
    assert list(found)[:3] == ["davies_bouldin", "ari", "silhouette"]
    assert found["ari"].equals(compare(TRUE, FOUND)["ari"])
    assert found["silhouette"].equals(compare(None, FOUND, X=X)["silhouette"])
    assert list(compare(TRUE, FOUND, X=X))[:7] == ["acc", "nmi", "ari", "purity", *NAMES]
    assert "chance" not in [x for x in summarize(found).splitlines() if "*" in x]


def test_the_points_are_checked_once(monkeypatch):
    calls, check = [], _core.magnitudes
    monkeypatch.setattr(_core, "magnitudes", lambda *x: calls.append(1) or check(*x))
    compare(None, FOUND, X=np.asfortranarray(X))
    assert calls == [1]


def test_the_rules():
    noisy, kept = np.where(np.arange(90) % 9, TRUE, -1), np.arange(90) % 9 > 0
    for options in ({"ignore": -1}, {"noise": -1, "noise_as": "drop"}):
        found = compare(None, {"a": noisy}, X=X, **options).loc["a"]
        assert list(found[NAMES]) == right(X[kept], TRUE[kept])
        assert (found["n_clusters"], found["coverage"]) == (3, 80 / 90)
    found = compare(TRUE, {"a": noisy}, X=X, noise=-1, ignore=2).loc["a"]
    assert list(found[NAMES]) == right(X[kept], TRUE[kept])


def test_groups_follow_the_ids_of_the_truth():
    order, groups = RNG.permutation(90), np.arange(90) % 2
    by_id = dict(zip(order.tolist(), TRUE[order], strict=True))
    for true, given in ((None, groups), (TRUE, groups), (by_id, groups[order])):
        found = compare(true, FOUND, X=X, groups=given)
        for (name, group), row in found.iterrows():
            assert list(row[NAMES]) == right(X[groups == group], FOUND[name][groups == group])
    assert list(found.loc["right", "ari"]) == [1, 1]


def test_an_estimate_and_a_clustering_that_has_no_score():
    with pytest.warns(UserWarning, match="'one' has 1 cluster of 90 points, and gets NaN"):
        found = compare(None, {"one": [0] * 90, **FOUND}, "silhouette", X=X, tolerance=0.01)
    assert list(found)[:3] == ["silhouette", "silhouette_low", "silhouette_high"]
    assert list(found.isna().sum(axis=1)) == [3, 0, 0, 0]


@pytest.mark.parametrize(
    ("true", "options", "message"),
    [
        (TRUE, {"metrics": "silhouette"}, "needs the coordinates .* X="),
        (None, {"X": X, "metrics": "ari"}, "'ari'. It needs a truth"),
        (TRUE, {"X": X, "sample_weight": TRUE + 1}, "silhouette takes no sample_weight"),
        (TRUE, {"X": X, "confidence": 0.9}, "no confidence"),
        (None, {"X": X[1:]}, "'right'.* X has 89"),
    ],
)
def test_refusals(true, options, message):
    with pytest.raises(ValueError, match=message):
        compare(true, FOUND, **options)


def blades(points, labels, **options):
    ax = cm.plot.silhouette(points, labels, ax=Figure().add_subplot(), **options)
    return ax, [path.vertices for path in ax.collections[0].get_paths()]


def test_a_blade_shows_each_silhouette_of_its_cluster():
    labels = np.array(["$a$", "b", "noise"])[TRUE]
    ax, drawn = blades(pd.DataFrame(X), labels, ignore="noise")
    scores = brute_force.silhouettes(X[TRUE < 2], TRUE[TRUE < 2])
    assert [x.get_text() for x in ax.get_yticklabels()] == [r"\$a\$", "b"]
    assert ax.lines[0].get_xdata()[0] == pytest.approx(scores.mean())
    for cluster, corners in enumerate(drawn):
        own = np.sort(scores[TRUE[TRUE < 2] == cluster])[::-1]
        assert corners[1:-2:2, 0] == pytest.approx(own)
        assert np.ptp(corners[:, 1]) == pytest.approx(len(own))


@pytest.mark.parametrize("count", [3, 10_000])
def test_the_picture_does_not_grow_with_the_points(count):
    points = RNG.normal(size=(30_000, 2))
    _, drawn = blades(points, np.arange(30_000) % count, distance="sqeuclidean")
    assert 4000 < sum(map(len, drawn)) < 15_000
