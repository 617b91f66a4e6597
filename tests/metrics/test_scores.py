"""Every score against the exact reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clustermetrics as cm
from bench import workloads
from clustermetrics import _core
from clustermetrics._scoring.registry import METRICS
from tests import reference
from tests.helpers import label_pairs

MEANS = ["arithmetic", "geometric", "min", "max"]
UNBOUNDED = {"mi", "vi", "vi_split", "vi_merge"}
SIGNED = {"ari", "ami", "nca"}


def assert_in_range(scores):
    for name, score in scores.items():
        assert type(score) is float
        assert name in SIGNED or score >= 0
        assert name in UNBOUNDED or score <= 1


@given(label_pairs(), st.sampled_from(MEANS))
def test_all_scores(pair, mean):
    scores = cm.evaluate(*pair, reference.GENERAL, average_method=mean)
    assert scores == pytest.approx(reference.scores(reference.table_of(*pair), mean), abs=1e-14)
    assert_in_range(scores)
    assert cm.contingency(*pair).scores(reference.GENERAL, average_method=mean) == scores


@given(label_pairs(), st.sampled_from(MEANS), st.sampled_from([1e-200, 1, 1e200]), st.data())
def test_fractional_weights(pair, mean, scale, data):
    size = len(pair[0])
    weights = data.draw(st.lists(st.floats(1e-12, 0.9), min_size=size, max_size=size))
    weights = [weight * scale for weight in weights]
    expected = reference.scores(reference.table_of(*pair, weights), mean)
    scores = cm.evaluate(*pair, list(expected), average_method=mean, sample_weight=weights)
    assert scores == pytest.approx(expected, abs=1e-13)
    assert_in_range(scores)


@given(label_pairs(), st.permutations(range(6)), st.permutations(range(6)))
def test_renaming_changes_no_bit(pair, rows, columns):
    renamed = [rows[label] for label in pair[0]], [columns[label] for label in pair[1]]
    assert cm.evaluate(*renamed, "all") == cm.evaluate(*pair, "all")


@given(label_pairs(max_size=200), st.sampled_from([None, 0.1]))
def test_a_refinement_is_exactly_homogeneous(pair, weight):
    true, finer = pair[0], [10 * t + p for t, p in zip(*pair, strict=True)]
    weights = weight and [weight] * len(true)
    scores = cm.evaluate(true, finer, ["homogeneity", "vi_merge"], sample_weight=weights)
    assert scores == {"homogeneity": 1, "vi_merge": 0}


@pytest.mark.parametrize("mean", MEANS)
@pytest.mark.parametrize(
    "counts",
    [
        [[10**12, 1], [1, 2]],
        [[10**12, 0], [3, 1]],
        [[2**62, 5, 0], [7, 1, 2]],
        [[9000, 8000], [7900, 9100]],
        [[8100, 8200], [8150, 8190]],
        [[3 * 10**6, 2000, 10], [2500, 700, 3], [10**5, 1, 4000]],
        [[10**9, 2 * 10**6], [2 * 10**6, 4100]],
        [[6, 12], [2, 4]],
    ],
)
def test_large_and_lopsided_counts(counts, mean):
    cells = {(i, j): n for i, row in enumerate(counts) for j, n in enumerate(row) if n}
    scores = cm.Contingency.from_counts(counts).scores(reference.GENERAL, average_method=mean)
    assert scores == pytest.approx(reference.scores(cells, mean), abs=1e-13)


@pytest.mark.parametrize("mean", MEANS)
@pytest.mark.parametrize("merged", [1, 30])
def test_ami_near_singletons(mean, merged):
    true, pred = np.arange(5000), np.arange(5000)
    true[: 2 * merged] //= 2
    pred[merged : 4 * merged] = merged + np.arange(3 * merged) // 3
    cells = reference.table_of(true.tolist(), pred.tolist())
    expected = float(reference.information_scores(cells, mean)["ami"])
    actual = cm.adjusted_mutual_info_score(true, pred, average_method=mean)
    assert actual == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("counts", [[[4200, 4100], [4000, 4300]], [[3000, 27000], [37000, 330000]]])
def test_the_expansion_in_moments_has_full_precision(counts):
    rows, columns = np.sum(counts, axis=1).tolist(), np.sum(counts, axis=0).tolist()
    expected = float(reference.expected_mutual_information(rows, columns))
    assert cm.expected_mutual_information(counts, sum(rows)) == pytest.approx(expected, abs=4e-16)


def test_independent_sides_share_exactly_no_information():
    for scale in (1, 0.1, 10**9):
        table = cm.Contingency.from_counts(np.outer([3, 5, 7], [11, 13]) * scale)
        assert table.scores(["mi", "nmi", "v_measure"]) == {"mi": 0, "nmi": 0, "v_measure": 0}


def test_worked_examples():
    true = list("AAABBB")
    assert cm.purity_score(true, [1, 1, 2, 2, 2, 2]) == 5 / 6
    assert cm.clustering_accuracy(true, [1, 1, 2, 2, 2, 2]) == 5 / 6
    expected = {"acc": 1 / 3, "nmi": pytest.approx(0.5579, abs=5e-5), "ari": 0, "purity": 1}
    assert cm.evaluate(true, range(6)) == expected


@pytest.mark.parametrize(
    ("true", "pred", "expected"),
    [
        ([4], [9], {"fmi": 0, "mi": 0, "vi": 0, "vi_split": 0, "vi_merge": 0}),
        ([4, 4], [9, 9], {"mi": 0, "vi": 0, "vi_split": 0, "vi_merge": 0}),
    ],
)
def test_trivial_equal_partitions_are_perfect(true, pred, expected):
    scores = cm.evaluate(true, pred, "all")
    assert scores == dict.fromkeys(scores, 1) | expected


def test_zero_over_zero():
    names = ["pair_precision", "pair_recall", "pair_f1", "nca", "ami"]
    assert list(cm.evaluate([0, 0], [0, 1], names).values()) == [1, 0, 0, 0, 0]
    assert list(cm.evaluate([0, 1], [0, 0], names).values()) == [0, 1, 0, 0, 0]
    assert list(cm.evaluate([0, 1], [0, 1], names).values()) == [1, 1, 1, 1, 1]
    assert cm.v_measure_score([0, 0], [0, 1], beta=0) == 1


@pytest.mark.parametrize("weighted", [False, True])
def test_no_thread_count_changes_a_bit(weighted):
    true, pred = workloads.make("zipf-3e4-3e3")
    weights = np.random.default_rng(0).random(len(true)) if weighted else None
    functions = [
        _core.entropies,
        _core.bcubed_sums,
        lambda *given: _core.match_ratios(*given, "recall", False).ratio_sum,
    ]
    functions += [_core.sum_of_row_maxima, _core.sum_of_column_maxima]
    functions += [] if weighted else [_core.pair_counts, _core.expected_entropies]
    results = [
        [function(_core.count(true, pred, weights, threads), threads) for function in functions]
        for threads in (1, -2, -7)
    ]
    assert results[0] == results[1] == results[2]


def test_only_the_needed_sums_are_computed(monkeypatch):
    for name in ("match", "entropies", "sum_of_column_maxima", "expected_entropies"):
        monkeypatch.delattr(_core, name)
    assert cm.evaluate([0, 0, 1], [1, 1, 0], ["ri", "ari"]) == {"ri": 1, "ari": 1}


def test_scores_come_in_the_order_asked():
    assert list(cm.evaluate([0], [0])) == ["acc", "nmi", "ari", "purity"]
    assert list(cm.evaluate([0], [0], ("vi", "acc"))) == ["vi", "acc"]
    assert list(cm.evaluate([0], [0], "vi")) == ["vi"]


@pytest.mark.parametrize("metrics", ["accuracy", ["acc", "N.M.I."], [], 3, [None]])
def test_bad_metric_names(metrics):
    with pytest.raises(ValueError, match="metrics"):
        cm.evaluate([0], [0], metrics)


@pytest.mark.parametrize(
    "name", ["ari", "ri", "fmi", "ami", "pair_precision", "pair_recall", "pair_f1"]
)
def test_whole_count_scores_refuse_fractions(name):
    with pytest.raises(ValueError, match=f"^{name} is defined only for whole counts"):
        cm.evaluate([0, 1], [0, 1], ["acc", name], sample_weight=[0.5, 1])


def test_rounding_never_lifts_a_nearly_perfect_score_above_1():
    rng, true, pred = np.random.default_rng(0), [0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 2, 0]
    names = ["acc", "purity", "bcubed_precision", "bcubed_recall", "homogeneity", "nmi"]
    for _ in range(200):
        for weights in ([*rng.random(5), 1e-30], [*rng.integers(2**56, 2**57, size=5), 1]):
            for mean in MEANS:
                scores = cm.evaluate(true, pred, names, sample_weight=weights, average_method=mean)
                assert 1 - 1e-12 < min(scores.values()) <= max(scores.values()) <= 1


@given(label_pairs(), st.sampled_from(["arithmetic", "min"]))
def test_the_registry_knows_each_range_and_direction(pair, mean):
    perfect = cm.evaluate(pair[0] * 2, pair[0] * 2, "all")
    for name, score in cm.evaluate(*pair, "all", average_method=mean).items():
        lowest, highest = METRICS[name].range
        assert lowest <= score <= highest
        if name != "mi":
            assert perfect[name] == (highest if METRICS[name].higher_is_better else lowest)
