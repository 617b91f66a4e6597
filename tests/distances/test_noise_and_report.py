"""Noise without a truth, and `silhouette_report`."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist

import clustermetrics as cm
from clustermetrics.experiments import compare

RNG = np.random.default_rng(0)
LABELS = RNG.integers(-1, 5, size=400)
X = RNG.normal(size=(400, 3)) + LABELS[:, None] + 5
KEPT = LABELS >= 0
SILHOUETTE = cm.silhouette_score(X[KEPT], LABELS[KEPT])


def by_compare(labels, **options):
    return compare(np.arange(400) % 2, {"m": labels}, ["ari", "silhouette"], X=X, **options).loc[
        "m"
    ]


CALLS = [
    lambda labels, **options: cm.evaluate_internal(X, labels, **options)["silhouette"],
    lambda labels, **options: cm.silhouette_report(X, labels, **options).score,
    lambda labels, **options: by_compare(labels, **options)["silhouette"],
    lambda labels, **options: cm.plot.silhouette(X, labels, **options).lines[0].get_xdata()[0],
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("labels", "noise"), [(LABELS, -1), (LABELS.astype(str), "-1")])
def test_minus_one_is_refused_until_it_is_named(call, labels, noise):
    with pytest.raises(ValueError, match=f"pass noise={noise!r}.* pass noise=None"):
        call(labels)
    assert call(labels, noise=noise) == pytest.approx(SILHOUETTE)
    assert call(labels, noise=None) == pytest.approx(cm.silhouette_score(X, LABELS))


def test_coverage_comes_wherever_points_are_left_out():
    assert "coverage" not in cm.evaluate_internal(X, LABELS, noise=None)
    for option in ("noise", "ignore"):
        assert cm.evaluate_internal(X, LABELS, **{option: -1})["coverage"] == KEPT.mean()
    found = by_compare(LABELS, noise=-1)
    assert found["coverage"] == KEPT.mean()
    assert found["ari"] == cm.adjusted_rand_score(np.arange(400) % 2, LABELS, noise=-1)


@pytest.mark.parametrize("noise_as", ["singletons", "drop"])
def test_dbcv_in_compare(noise_as):
    runs = {"found": LABELS, "gave up": np.full(400, -1)}
    with pytest.warns(UserWarning, match="gets NaN for silhouette[.]"):
        found = compare(None, runs, ["dbcv", "silhouette"], X=X, noise=-1, noise_as=noise_as)
    assert found["dbcv"].tolist() == [cm.dbcv_score(X, LABELS), 0]
    assert found["coverage"].tolist() == [KEPT.mean(), 0]


@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    "distance", ["euclidean", "cosine", "cityblock", "canberra", "precomputed"]
)
@pytest.mark.parametrize("size", [100, 400])
def test_each_point_has_its_nearest_cluster(container, distance, size):
    points, labels = X[:size], LABELS[:size]
    between = cdist(points, points, distance.replace("precomputed", "euclidean"))
    means = np.column_stack([between[:, labels == x].mean(axis=1) for x in range(5)])
    means[np.arange(size), labels] = np.inf
    given = container(between if distance == "precomputed" else points)
    report = cm.silhouette_report(given, labels * 10, distance=distance, noise=-10)
    assert report.nearest.tolist() == np.where(labels < 0, -10, 10 * means.argmin(axis=1)).tolist()
    right = cm.silhouette_samples(given, labels, metric=distance, ignore=-1)
    np.testing.assert_array_equal(report.samples, right)
    assert (report.score, report.coverage) == pytest.approx(
        (np.nanmean(right), np.mean(labels >= 0))
    )


def test_by_cluster():
    labels = np.array([None, *"edcba"])[LABELS + 1]
    report = cm.silhouette_report(X, labels, missing="drop")
    assert report.nearest[~KEPT].tolist() == [None] * np.count_nonzero(~KEPT)
    points = pd.DataFrame({"cluster": labels, "score": report.samples, "nearest": report.nearest})
    table = report.by_cluster()
    assert table.index.tolist() == list("abcde")
    for name, own in points.groupby("cluster"):
        shares = own["nearest"].value_counts(normalize=True)
        right = [
            len(own),
            own["score"].mean(),
            (own["score"] < 0).mean(),
            shares.index[0],
            shares.iloc[0],
        ]
        assert table.loc[name].tolist() == pytest.approx(right)


def test_the_plot_of_a_report_fits_its_blades():
    report = cm.silhouette_report(X, LABELS, noise=-1)
    ax = cm.plot.silhouette(report)
    assert ax.get_xlim() == pytest.approx(
        (np.nanmin(report.samples), np.nanmax(report.samples)), abs=0.06
    )
    assert f"coverage {int(100 * KEPT.mean())}." in ax.get_xlabel()
    with pytest.raises(ValueError, match="drawn as it is"):
        cm.plot.silhouette(report, noise=-1)
