import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from clustermetrics.experiments import rank

SCORES = np.random.default_rng(0).normal([70, 74, 71, 78], 2, (15, 4))


def frame(scores, metric="acc"):
    return pd.DataFrame(
        {"dataset": f"d{row}", "method": "abcd"[column], metric: score}
        for (row, column), score in np.ndenumerate(np.asarray(scores))
    )


def test_against_scipy():
    found = rank(frame(SCORES).sample(frac=1, random_state=0), "ACC")
    assert found["mean_rank"].is_monotonic_increasing
    expected = stats.rankdata(-SCORES, axis=1).mean(axis=0)
    assert found["mean_rank"].sort_index().tolist() == pytest.approx(expected)
    assert found["n_datasets"].tolist() == [15] * 4
    assert found["friedman_p"].tolist() == pytest.approx(
        [stats.friedmanchisquare(*SCORES.T)[1]] * 4
    )
    columns = dict(zip("abcd", SCORES.T, strict=True))
    raw = {
        (a, b): stats.wilcoxon(columns[a], columns[b]).pvalue
        for a, b in itertools.combinations("abcd", 2)
    }
    for (a, b), p in raw.items():
        holm = max(q * sum(x >= q for x in raw.values()) for q in raw.values() if q <= p)
        assert found.loc[a, f"p_{b}"] == found.loc[b, f"p_{a}"] == pytest.approx(min(holm, 1))


def test_costs_rank_upwards():
    expected = rank(frame(-SCORES), "acc")
    assert rank(frame(SCORES, "vi"), "vi").equals(expected)
    assert rank(frame(SCORES, "cost"), "cost", lower_is_better=["cost"]).equals(expected)


def test_runs_and_noise_rates_are_no_further_data_sets():
    parts = [(0.1, 0, SCORES + SCORES[::-1]), (0.1, 1, SCORES - SCORES[::-1]), (0.5, 0, 3 * SCORES)]
    results = pd.concat(frame(x).assign(noise=noise, run=run) for noise, run, x in parts)
    pd.testing.assert_frame_equal(rank(results, "acc"), rank(frame(2 * SCORES), "acc"))
    assert rank(results, "acc", by=["dataset", "noise"])["n_datasets"].iloc[0] == 30


def test_equal_methods_share_their_ranks():
    found = rank(frame([[0.3, 0.1 + 0.2, 0.3]] * 8), "acc")
    assert found.loc["a"].dropna().tolist() == [2, 8, 1, 1, 1]


@pytest.mark.parametrize(("n_methods", "needed"), [(2, 6), (3, 7), (4, 8)])
def test_too_few_data_sets_warn(n_methods, needed):
    scores = np.outer(np.arange(1, needed + 1), np.arange(n_methods))
    found = rank(frame(scores), "acc")
    assert found["p_a"].iloc[0] < 0.05
    assert found["friedman_p"].isna().all() == (n_methods == 2)
    with pytest.warns(UserWarning, match=f"too few .* takes {needed}"):
        assert rank(frame(scores[1:]), "acc")["p_a"].min() >= 0.05


@pytest.mark.parametrize(
    ("results", "arguments", "message"),
    [
        (frame(SCORES).drop(index=6), {}, "no acc for the method 'c' at dataset d1"),
        (frame(SCORES).assign(acc=None), {}, "no acc for the method 'a' at dataset d0"),
        (frame(SCORES).replace({"d1": None}), {}, "Row 5 of results has no dataset"),
        (frame(SCORES[:1]), {}, "at least two data sets"),
        (frame(SCORES[:, :1]), {}, "two methods"),
        (frame(SCORES).drop(columns="dataset"), {}, "no column 'dataset'"),
        (pd.concat([frame(SCORES).assign(run=0)] * 2), {}, "run 0 twice"),
        (frame(SCORES), {"metric": ["acc"]}, "one column"),
        (frame(SCORES), {"by": "method"}, "by must name"),
        (frame(SCORES), {"alpha": 5}, "alpha must"),
    ],
)
def test_errors(results, arguments, message):
    with pytest.raises(ValueError, match=message):
        rank(results, **{"metric": "acc"} | arguments)


@pytest.mark.filterwarnings("ignore:.*too few")
@pytest.mark.parametrize("size", [2, 5, 9, 13])
def test_tied_differences_against_every_pattern_of_signs(size):
    for gaps in np.random.default_rng(size).integers(-2, 4, (5, size)):
        ranks = stats.rankdata(np.abs(gaps[gaps != 0]))
        sums = np.array(list(itertools.product([-1, 1], repeat=len(ranks)))) @ ranks
        expected = np.mean(np.abs(sums) >= abs(np.sign(gaps[gaps != 0]) @ ranks))
        found = rank(frame(np.column_stack([0.7 + gaps / 10, np.full(size, 0.7)])), "acc")
        assert found.loc["a", "p_b"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "stored",
    [
        lambda x: (x / 150).astype("f4"),
        lambda x: (x / 150).astype("f4").astype("f8"),
        lambda x: np.where([True, False, True], (x / 150).astype("f4"), x / 150),
        lambda x: (x / 100).astype("f2"),
        lambda x: x * 1e-15,
        lambda x: x * 1e9 / 7,
        lambda x: x + 2.0**23,
    ],
)
def test_ties_do_not_depend_on_the_type_or_the_scale(stored):
    rng = np.random.default_rng(0)
    counts = rng.integers(80, 140, (12, 1)) + rng.integers([0, 0, 1], 4, (12, 3))
    scores = stored(counts)
    found = rank(frame(scores).astype({"acc": scores.dtype}), "acc")
    pd.testing.assert_frame_equal(found, rank(frame(counts), "acc"))


def test_tied_data_sets_leave_wilcoxons_test_exact(tmp_path):
    gaps = [1, 2, 3, 4] + [0] * 10
    results = pd.DataFrame(
        {"dataset": f"d{i}", "method": method, "acc": 50 + sign * gap}
        for i, gap in enumerate(gaps)
        for method, sign in (("a", 1), ("b", 0))
    )
    results.to_csv(path := tmp_path / "results.csv", index=False)
    assert rank(results, "acc").loc["b", "p_a"] == 2 / 2**4
    assert rank(path, "acc").equals(rank(results, "acc"))
