"""What `plot.scores` gives a panel of its own."""

import pandas as pd
import pytest

import clustermetrics as cm

RESULTS = pd.DataFrame(
    {"dataset": name, "noise": rate, "method": method, "run": run}
    | {"acc": base - 10 * rate + run, "nmi": base - 20 * rate, "vi": rate}
    for name in "xy"
    for method, base in (("a", 90), ("b", 50))
    for rate in (0.1, 0.35, 0.9)
    for run in range(2)
)


def test_each_data_set_has_a_row_and_each_scale_a_panel():
    panels = cm.plot.scores(RESULTS, ["acc", "vi"])
    assert [[ax.get_title() for ax in row] for row in panels] == [["x", "x"], ["y", "y"]]
    assert panels[0, 0].get_ylim()[0] > 10 > panels[0, 1].get_ylim()[1]
    assert cm.plot.scores(RESULTS, ["acc", "nmi"], dataset="x").figure.axes[1:] == []


def test_ticks_stand_at_the_noise_rates():
    assert cm.plot.scores(RESULTS, "acc", dataset="x").get_xticks().tolist() == [0.1, 0.35, 0.9]


def test_different_methods_are_never_averaged():
    results = {"method": ["kmeans", "ward", "leiden"], "k": [2, 2, 3], "ari": [0.2, 0.8, 0.4]}
    ax = cm.plot.scores(pd.DataFrame(results), "ari", x="k")
    assert {y for line in ax.lines for y in line.get_ydata()} == {0.2, 0.8, 0.4}


def test_settings_are_never_averaged():
    results = {"method": "a", "k": [2, 2, 3, 3], "alpha": [1, 2, 1, 2], "ari": [0.1, 0.2, 0.3, 0.4]}
    with pytest.raises(ValueError, match="differ in alpha"):
        cm.plot.scores(pd.DataFrame(results), "ari", x="k")
