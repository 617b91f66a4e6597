import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import clustermetrics as cm
from clustermetrics.experiments import compare, compute_clustering_metrics

TRUE = list("AAABBB")
PREDICTIONS = {"close": [1, 1, 2, 2, 2, 2], "noisy": [1, 1, -1, 2, 2, -1]}


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_row_for_each_prediction(container):
    frame = compare(TRUE, container(PREDICTIONS))
    assert list(frame.index) == ["close", "noisy"]
    assert list(frame.columns) == ["acc", "nmi", "ari", "purity", "n_clusters", "coverage"]
    assert frame.loc["close"].to_dict() == cm.evaluate(TRUE, PREDICTIONS["close"]) | {
        "n_clusters": 2,
        "coverage": 1,
    }


@pytest.mark.parametrize(
    ("noise_as", "row"), [("singletons", [4 / 6, 4, 1]), ("drop", [1, 2, 4 / 6])]
)
def test_options_reach_the_clusters_and_the_coverage(noise_as, row):
    frame = compare(TRUE, PREDICTIONS, "acc", noise=-1, noise_as=noise_as)
    assert frame.loc["noisy"].tolist() == row


def test_average_method():
    frame = compare(TRUE, {"fine": [1, 2, 3, 4, 5, 6]}, "nmi", average_method="min")
    assert frame["nmi"].item() == 1


@pytest.mark.parametrize(
    ("predictions", "message"),
    [({"short": [1]}, "'short'.*inconsistent"), ({}, "empty"), ([[1] * 6], "mapping")],
)
def test_errors(predictions, message):
    with pytest.raises(ValueError, match=message):
        compare(TRUE, predictions)


@pytest.mark.parametrize("pred", [[1, 2, 3, 3], [-1, 7, 0, 0]])
def test_the_helper_takes_the_prediction_first_and_returns_purity(pred):
    assert compute_clustering_metrics(pred, [1, 1, 2, 2]) == pytest.approx((75, 80, 100))
