"""Tensors give the table of their values, whole or in lists, on the CPU or on a GPU."""

import numpy as np
import pytest
from sklearn import metrics

import clustermetrics as cm
from tests import brute_force

torch = pytest.importorskip("torch")
TRUE, PRED, WEIGHTS = [2, 0, 0, 1, 2, 2], [0, 0, 1, 1, 2, 2], [1, 2, 3, 1, 2, 3]
EXPECTED = cm.contingency(TRUE, PRED, sample_weight=WEIGHTS, ignore=1)
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
FORMS = {
    "whole": lambda x: x,
    "half": lambda x: x.half(),
    "bfloat16": lambda x: x.bfloat16(),
    "float8": lambda x: x.float().to(torch.float8_e4m3fn),
    "with gradients": lambda x: x.float().requires_grad_(),
    "scalars": list,
    "scalars with gradients": lambda x: tuple(x.bfloat16().requires_grad_()),
    "generator": iter,
    "rows of one": lambda x: list(x.bfloat16().requires_grad_().split(1)),
    "mixed": lambda x: [x[0].float().requires_grad_(), *x[1:-1], x[-1].item()],
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("form", FORMS)
def test_labels_and_weights(form, device):
    true, pred, weights = (
        FORMS[form](torch.tensor(x, device=device)) for x in (TRUE, PRED, WEIGHTS)
    )
    ignore = torch.tensor([1], device=device)
    assert cm.contingency(true, pred, sample_weight=weights, ignore=ignore) == EXPECTED


@pytest.mark.parametrize("device", DEVICES)
def test_images_batches_ids_clusters_and_pairs(device):
    true, pred = (torch.tensor(x, device=device) for x in (TRUE, PRED))
    expected, ids = cm.evaluate(TRUE, PRED), torch.arange(6, device=device)
    assert cm.evaluate(list(true.view(2, 3)), pred.view(2, 3)) == expected
    counter = cm.Accumulator()
    for batch in zip(true.split(4), pred.split(4), strict=True):
        counter.update(*batch)
    assert counter.table().scores() == expected
    assert (
        counter.table().match().relabel(pred).tolist()
        == counter.table().match().relabel(PRED).tolist()
    )
    for partition in (
        cm.Partition(pred.flip(0), ids.flip(0)),
        cm.Partition.from_clusters(ids.split(2)),
        cm.Partition.from_pairs(ids.view(3, 2)),
    ):
        assert cm.evaluate(true, partition) == expected


def test_unlike_types_in_a_list_are_not_rounded():
    labels = [torch.tensor(0.0), torch.tensor(2**40), torch.tensor(2**40 + 1)]
    assert cm.contingency(labels, np.zeros(3)).shape == (3, 1)


def test_batches_of_unequal_length_say_what_to_do():
    with pytest.raises(ValueError, match="concatenate them or use an Accumulator"):
        cm.evaluate(list(torch.tensor(TRUE).split(4)), PRED)


if "cuda" in DEVICES:

    def test_cupy():
        cupy = pytest.importorskip("cupy")
        true, pred, weights = map(cupy.array, (TRUE, PRED, WEIGHTS))
        assert cm.contingency(true, list(pred), sample_weight=weights, ignore=true[3]) == EXPECTED


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("form", ["whole", "half", "bfloat16", "with gradients"])
def test_points(form, device):
    rows = list(zip(PRED, WEIGHTS, strict=True))
    points, labels = (torch.tensor(x, device=device) for x in (rows, TRUE))
    found = cm.evaluate_internal(FORMS[form](points), labels)
    assert found == pytest.approx(cm.evaluate_internal(rows, TRUE), abs=1e-6)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("width", [3, 50, 300])
def test_every_score_of_an_embedding(device, dtype, width):
    labels = torch.arange(700) % 5
    points = torch.randn(700, width, generator=torch.Generator().manual_seed(0)) + labels[:, None]
    given = points.to(device, dtype), labels.to(device)
    X, labels = points.double().numpy(), labels.numpy()
    for distance in ("euclidean", "cosine", "manhattan", "chebyshev"):
        report = cm.silhouette_report(*given, distance=distance)
        expected = metrics.silhouette_samples(X, labels, metric=distance)
        assert report.samples == pytest.approx(expected, abs=1e-5)
    for name in ("calinski_harabasz_score", "davies_bouldin_score"):
        assert getattr(cm, name)(*given) == pytest.approx(getattr(metrics, name)(X, labels))
    assert cm.dbcv_score(*given) == pytest.approx(brute_force.dbcv(X, labels))
