import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import clustermetrics as cm
from bench import workloads

RESULTS = pd.DataFrame(
    {"dataset": "d", "noise": noise, "method": method, "run": run, "acc": base - 10 * noise + run}
    for method, base in (("_a", 90), ("$b^$", 50))
    for noise in (0.5, 0.1)
    for run in range(3)
)


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def texts(labels):
    return [label.get_text() for label in labels]


def image(ax):
    return ax.images[0].get_array().filled(0)


def test_matched_pairs_lie_on_the_diagonal_largest_first(ax):
    table = cm.contingency(list("aaabbbbc"), [9, 9, 5, 7, 7, 7, 9, 7])
    assert cm.plot.contingency(table, ax=ax) is ax
    assert image(ax).tolist() == [[3, 1, 0], [0, 2, 1], [1, 0, 0]]
    assert (texts(ax.get_yticklabels()), texts(ax.get_xticklabels())) == (list("bac"), list("795"))


@pytest.mark.parametrize(
    ("pred", "expected"), [([3, 3, -1, -1, -1], [[2, 1], [0, 2]]), ([-1] * 5, [[3], [2]])]
)
def test_noise_shares_one_column(ax, pred, expected):
    cm.plot.contingency(cm.contingency(["$^$"] * 3 + [0] * 2, pred, noise=-1), ax=ax)
    assert sorted(image(ax).tolist(), reverse=True) == expected


def test_a_large_table_loses_no_point(ax):
    cm.plot.contingency(cm.contingency(*workloads.make("noisy-1e5-5e3")), ax=ax)
    assert max(image(ax).shape) <= 150
    assert image(ax).sum() == 1e5
    assert np.trace(image(ax)) > 0.79e5


def test_a_line_and_a_band_for_each_method(ax):
    assert cm.plot.scores(RESULTS, ax=ax) is ax
    assert [line.get_xydata().tolist() for line in ax.lines] == [
        [[0.1, 90], [0.5, 86]],
        [[0.1, 50], [0.5, 46]],
    ]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {85, 87, 89, 91}
    assert texts(ax.get_legend().get_texts()) == ["_a", r"\$b^\$"]


def test_a_sweep(ax):
    sweep = {f"k={k}": np.arange(12) % k for k in (4, 2, 6)}
    cm.plot.scores(cm.experiments.compare(sweep["k=4"], sweep), "acc", x="n_clusters", ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[2, 0.5], [4, 1], [6, 1 / 3]]


def test_data_sets_are_never_averaged(ax):
    results = pd.concat([RESULTS, RESULTS.assign(dataset="e", acc=1)])
    with pytest.raises(ValueError, match="dataset="):
        cm.plot.scores(results, ax=ax)
    assert cm.plot.scores(results, dataset="e", ax=ax).lines[0].get_ydata().tolist() == [1, 1]


def test_other_settings_are_never_averaged(ax):
    with pytest.raises(ValueError, match="several rows"):
        cm.plot.scores(pd.concat([RESULTS.assign(k=2), RESULTS.assign(k=3)]), ax=ax)


def test_quoted_deviations_get_a_band(ax):
    cm.plot.scores({"method": "a", "noise": [0.1, 0.2], "acc": 50, "acc_std": 2}, ax=ax)
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {48, 52}
