"""Standard errors, against leaving out each point in turn and against new samples."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pytest

import clustermetrics as cm
from clustermetrics._scoring.registry import METRICS
from clustermetrics._scoring.sums import Sums
from clustermetrics._table import jackknife

SUPPORTED = [name for name in METRICS if name in jackknife._SUPPORTED]
EXACT = [name for name in SUPPORTED if name != "acc"]
quiet = pytest.mark.filterwarnings("ignore:.*makes no interval")


def spread(values):
    return math.sqrt((len(values) - 1) * np.var(values))


@quiet
@pytest.mark.parametrize("average_method", ["arithmetic", "geometric", "min", "max"])
@pytest.mark.parametrize("noise", [None, 0])
def test_equals_leaving_out_each_point(average_method, noise):
    rng = np.random.default_rng(0)
    options = {"average_method": average_method, "noise": noise}
    # Most samples are tiny, so that leaving out a point reaches every limit case.
    for size in [*rng.integers(2, 8, 120), 30, 60]:
        true, pred = (rng.integers(rng.integers(1, 7), size=size) for _ in range(2))
        left = [
            cm.evaluate(np.delete(true, i), np.delete(pred, i), EXACT, **options)
            for i in range(size)
        ]
        table = cm.contingency(true, pred, noise=noise)
        expected = {name: spread([scores[name] for scores in left]) for name in EXACT}
        found = table.standard_errors(EXACT, average_method=average_method)
        assert found == pytest.approx(expected, abs=1e-11), (true, pred)


@quiet
def test_accuracy_keeps_its_matching():
    table = cm.Contingency.from_counts([[5, 5, 1], [5, 5, 0]])
    assert table.standard_errors("acc")["acc"] == pytest.approx(math.sqrt(10 * 11 / 21**2 / 20))
    # The first class is matched to its only singleton.
    table = cm.contingency([0, 1, 1, 1], [-1, 3, 3, 4], noise=-1)
    assert table.standard_errors("acc")["acc"] == pytest.approx(spread([2 / 3] * 3 + [1]))


@quiet
def test_weights_are_repeats():
    true, pred, weights = np.random.default_rng(1).integers(4, size=(3, 50))
    weighted = cm.contingency(true, pred, sample_weight=weights, noise=0, ignore=3)
    repeated = cm.contingency(true.repeat(weights), pred.repeat(weights), noise=0, ignore=3)
    assert weighted.standard_errors(SUPPORTED) == repeated.standard_errors(SUPPORTED)


def test_huge_counts_lose_no_digits():
    counts = np.array([[40, 7, 2], [5, 30, 9]])
    scaled = []
    for scale in (10**10, 10**16):
        errors = cm.Contingency.from_counts(counts * scale).standard_errors(SUPPORTED)
        scaled.append({name: x * math.sqrt(scale) for name, x in errors.items()})
    assert scaled[1] == pytest.approx(scaled[0], rel=1e-9)
    share, total = Fraction(70, 93), 93 * 10**16
    assert errors["acc"] == pytest.approx(math.sqrt(share * (1 - share) / (total - 1)), rel=1e-13)


def test_threads_do_not_show():
    true, pred = np.random.default_rng(2).integers(90, size=(2, 20_000))
    core = cm.contingency(true, pred, noise=0)._table.core
    one, *others = (jackknife.spreads(Sums(core, x), SUPPORTED) for x in (1, -2, -5))
    assert others == [one, one]


def test_intervals_cover():
    shares = (np.eye(4) * 12 + 1) * np.array([[1], [2], [3], [4]])
    shares /= shares.sum()
    population = cm.Contingency.from_counts((shares * 1e15).astype(int)).scores(SUPPORTED)
    rng, hits = np.random.default_rng(3), []
    for _ in range(600):
        table = cm.Contingency.from_counts(rng.multinomial(2000, shares.ravel()).reshape(4, 4))
        scores, errors = table.scores(SUPPORTED), table.standard_errors(SUPPORTED)
        hits.append([abs(scores[x] - population[x]) < 1.96 * errors[x] for x in SUPPORTED])
    assert np.mean(hits, axis=0) == pytest.approx(0.95, abs=0.03)


def test_warns_where_intervals_fail():
    rng = np.random.default_rng(4)
    true = rng.integers(100, size=2000)
    thin = cm.contingency(true, np.where(rng.random(2000) < 0.7, true, rng.permutation(true)))
    with pytest.warns(UserWarning, match="For nmi the bias"):
        thin.standard_errors(["nmi", "ari"])
    with pytest.warns(UserWarning, match="For acc, purity the bias"):
        cm.contingency(true % 10, rng.integers(10, size=2000)).standard_errors(["acc", "purity"])
    with pytest.warns(UserWarning, match="For acc .* rests on fewer than 10 points"):
        cm.Contingency.from_counts([[500, 2], [1, 500]]).standard_errors("acc")


def test_refusals():
    with pytest.raises(cm.InvalidParameterError, match="no standard error for ami, nca"):
        cm.contingency([0, 1], [0, 1]).standard_errors(["ami", "ari", "nca"])
    with pytest.raises(ValueError, match=r"Standard errors .* fractional"):
        cm.Contingency.from_counts([[1.5, 2], [3, 4]]).standard_errors("acc")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert math.isnan(cm.contingency([0], [0]).standard_errors("ari")["ari"])


@pytest.mark.filterwarnings("ignore:.*interval")
def test_another_noise_point_takes_the_place_of_a_matched_one():
    table = cm.contingency([0, 0, 0, 1, 1, 1], [-1, -1, -1, 5, 5, 5], noise=-1)
    left_out = np.array([4, 4, 4, 3, 3, 3]) / 5
    assert table.standard_errors("acc")["acc"] == pytest.approx(np.sqrt(5 * left_out.var()))
