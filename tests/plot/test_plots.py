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


def test_classes_in_their_own_order_and_row_shares(ax):
    table = cm.contingency(list("aaabcccc"), [9, 9, 5, 7, 7, 7, 7, 9])
    cm.plot.contingency(table, ax=ax, order="label", shares=True)
    assert (texts(ax.get_yticklabels()), texts(ax.get_xticklabels())) == (list("abc"), list("975"))
    assert image(ax).tolist() == [[2 / 3, 0, 1 / 3], [0, 1, 0], [1 / 4, 3 / 4, 0]]
    assert [patch.get_xy() for patch in ax.patches] == [(-0.5, -0.5), (0.5, 1.5)]
    with pytest.raises(ValueError, match="order must"):
        cm.plot.contingency(table, ax=ax, order="name")


def test_colour_is_linear_in_a_small_table_and_darker_for_more(ax):
    cm.plot.contingency(cm.contingency([0, 0, 1], [0, 1, 1], sample_weight=[4000, 400, 9]), ax=ax)
    drawn = ax.images[0]
    assert drawn.norm(400) == pytest.approx(0.1)
    assert sum(drawn.to_rgba(4000)) < sum(drawn.to_rgba(400)) < sum(drawn.to_rgba(9))


def test_noise_is_never_marked_as_a_match(ax):
    cm.plot.contingency(cm.contingency([0, 0, 0, 1], [3, 3, 4, -1], noise=-1), ax=ax)
    assert texts(ax.get_xticklabels()) == ["3", "4", "-1"]
    assert [patch.get_xy() for patch in ax.patches] == [(-0.5, -0.5)]


def test_matches_of_a_large_table_are_dotted(ax):
    cm.plot.contingency(cm.contingency(np.arange(300), np.arange(300)[::-1]), ax=ax)
    assert ax.collections[0].get_offsets().tolist() == [[x + 0.5] * 2 for x in range(0, 300, 2)]


def rings(ax):
    return ax.collections[-1].get_offsets().tolist()


def test_one_axes_for_each_metric():
    axes = Figure().subplots(1, 2)
    results = RESULTS.assign(vi=RESULTS["acc"])
    assert cm.plot.scores(results, ax=axes) is axes
    assert [ax.get_ylabel() for ax in axes] == ["ACC", "VI"]
    assert [rings(ax) for ax in axes] == [[[0.1, 90], [0.5, 86]], [[0.1, 50], [0.5, 46]]]
    assert [ax.get_legend() is not None for ax in axes] == [False, True]
    with pytest.raises(ValueError, match="holds 2 Axes"):
        cm.plot.scores(results, "acc", ax=axes)
    with pytest.raises(ValueError, match="ax must be"):
        cm.plot.scores(results, ax=Figure())


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_the_legend_lies_beside_the_data_and_within_the_figure(layout):
    ax = Figure(layout=layout).subplots()
    cm.plot.scores(RESULTS.replace({"_a": "a method with a long name"}), ax=ax)
    ax.figure.draw_without_rendering()
    box = ax.get_legend().get_window_extent()
    assert ax.bbox.x1 <= box.x0 < box.x1 <= ax.figure.bbox.x1


def test_numbers_in_names_ascend(ax):
    names = ["ward", "k10", "eps0.5", "k2", "eps0.25", "auto"]
    cm.plot.scores({"method": names, "acc": range(6)}, ax=ax)
    assert texts(ax.get_xticklabels()) == ["ward", "k2", "k10", "eps0.25", "eps0.5", "auto"]
    assert ax.lines[0].get_ydata().tolist() == [0, 3, 1, 4, 2, 5]


def test_a_hundred_runs_name_few_ticks_and_the_best(ax):
    cm.plot.scores([{"method": f"k{k}", "acc": 99 - abs(k - 13)} for k in range(100)], ax=ax)
    assert len(ax.get_xticks()) == 20
    assert (rings(ax), texts(ax.texts)) == ([[13, 99]], ["○ best: 99 at k13"])


def test_a_hundred_methods_name_the_best_ten(ax):
    rows = [{"method": f"m{k}", "noise": x, "acc": k} for k in range(100) for x in (0.1, 0.2)]
    cm.plot.scores(rows, ax=ax)
    assert texts(ax.get_legend().get_texts()) == [*(f"m{k}" for k in range(90, 100)), "90 others"]


def test_a_metric_without_any_score_has_no_best(ax):
    assert not cm.plot.scores(RESULTS.assign(acc=np.nan), "acc", ax=ax).texts


@pytest.mark.parametrize("container", [dict, pd.DataFrame])
@pytest.mark.parametrize(("level", "sign"), [("height", 1), ("threshold", -1)])
def test_cuts_are_steps_without_the_infinite_level(ax, container, level, sign):
    cuts = {level: sign * np.array([-np.inf, 1, 2, 5]), "n_clusters": np.array([4, 3, 2, 1])}
    cm.plot.scores(container(cuts | {"ari": np.array([0, 0.5, 0.9, 0.1])}), ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[sign, 0.5], [2 * sign, 0.9], [5 * sign, 0.1]]
    assert (ax.lines[0].get_drawstyle(), ax.get_xlabel()) == ("steps-post", level)
    assert rings(ax) == [[2 * sign, 0.9]]


def test_a_million_cuts_make_a_small_file_and_keep_the_peak(ax, tmp_path):
    n_clusters = np.arange(10**6, 0, -1)
    ari = np.where(n_clusters == 777_777, 0.9, 0.5 / n_clusters)
    cuts = {"height": 1 / n_clusters, "n_clusters": n_clusters, "ari": ari}
    cm.plot.scores(cuts, x="n_clusters", ax=ax).figure.savefig(tmp_path / "cuts.svg")
    assert (tmp_path / "cuts.svg").stat().st_size < 100_000
    assert (ax.get_xscale(), texts(ax.texts)) == ("log", ["○ best: 0.9 at 777,777"])
    with pytest.raises(ValueError, match="no column 'nmi'"):
        cm.plot.scores(cuts, "nmi", ax=ax)


def ranking(alike, friedman_p=0.001, n_datasets=20):
    """Four methods at the ranks 1 to 4, of which only the pairs in `alike` do not differ."""
    frame = pd.DataFrame({"mean_rank": [1, 2, 3, 4]}, list("abc$"))
    for a in frame.index:
        frame[f"p_{a}"] = [0.5 if {a + b, b + a} & set(alike) else 0.01 for b in frame.index]
    return frame.assign(n_datasets=n_datasets, friedman_p=friedman_p)


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (ranking([]), []),
        (ranking(["ab", "bc"]), [("-", 1, 2), ("-", 2, 3)]),
        (ranking(["ab", "bc", "ac", "c$"]), [("-", 1, 3), ("-", 3, 4)]),
        (ranking(["ac", "c$"]), [("-", 3, 4), (":", 1, 3)]),
        (ranking([], friedman_p=0.2), [("-", 1, 4)]),
    ],
)
def test_ranks_join_just_the_methods_that_do_not_differ(ax, frame, expected):
    assert cm.plot.ranks(frame, ax=ax) is ax
    joins = [line for line in ax.lines if line.get_marker() == "o"]
    assert [(line.get_linestyle(), *line.get_xdata()) for line in joins] == expected
    assert texts(ax.texts) == ["a (1.00)", "b (2.00)", "c (3.00)", r"\$ (4.00)"]


def test_ranks_say_when_data_sets_are_too_few(ax):
    assert "5 data sets are too few" in cm.plot.ranks(ranking([], n_datasets=5), ax=ax).get_xlabel()
    with pytest.raises(ValueError, match="no column 'mean_rank'"):
        cm.plot.ranks(RESULTS, ax=ax)


def test_long_names_keep_both_ends(ax):
    cm.plot.scores(
        {"method": [f"results/of/a/long/sweep/k{k}.npy" for k in (2, 3)], "acc": 1}, ax=ax
    )
    assert texts(ax.get_xticklabels()) == ["results/of...eep/k2.npy", "results/of...eep/k3.npy"]


@pytest.mark.parametrize(
    "labels",
    [
        [f"CD4-positive, {kind} alpha-beta T cell" for kind in ("naive", "central", "effector")],
        [f"{'x' * 20}{a}{'y' * 30}{b}{'z' * 20}" for a in "12" for b in "12"],
        ["a" * size for size in (23, 25, 26, 40, 41)],
        [1, "1", "a b", "a\nb"],
    ],
)
def test_labels_that_differ_are_drawn_differently(labels):
    first, second, third = Figure().subplots(3)
    cm.plot.contingency(cm.contingency(labels, labels), ax=first)
    shown = [first.get_xticklabels(), first.get_yticklabels()]
    if isinstance(labels[0], str):
        shown.append(cm.plot.scores({"method": labels, "acc": 1}, ax=second).get_xticklabels())
        rows = {"method": labels, "acc": 1, "noise": 0}
        shown.append(cm.plot.scores(rows, ax=third).get_legend().get_texts())
    assert {len(set(texts(x))) for x in shown} == {len(labels)}


def test_a_cut_label_keeps_the_word_that_differs(ax):
    labels = [f"CD4-positive, {kind} alpha-beta T cell" for kind in ("central", "cytotoxic")]
    cm.plot.contingency(cm.contingency(labels, [0, 1]), ax=ax)
    assert texts(ax.get_yticklabels())[0] == "CD4-positi...central...eta T cell"


def band(ax):
    return set(ax.collections[0].get_paths()[0].vertices[:, 1])


@pytest.mark.parametrize(
    "along",
    [
        {"method": ["k2", "k3"], "ari_p": [np.nan, 0.1]},
        {"threshold": np.array([2.0, 1.0]), "n_clusters": [3, 2]},
    ],
)
def test_an_interval_is_a_band_and_no_line(ax, along):
    ends = {"ari": [0.5, 0.8], "ari_low": [0.4, 0.79], "ari_high": [0.7, 0.83]}
    cm.plot.scores(along | ends, ax=ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[0.5, 0.8]]
    assert band(ax) == {0.4, 0.7, 0.79, 0.83}


@pytest.mark.parametrize(("column", "best"), [("fp", ["○ best: 1 at a"]), ("n_clusters", [])])
def test_a_count_has_the_lowest_best_or_none(ax, column, best):
    assert (
        texts(cm.plot.scores({"method": ["a", "b"], column: [1, 2]}, column, ax=ax).texts) == best
    )


def test_a_sweep_with_seeds(ax):
    runs = {(2, 0): [0, 0, 1, 1], (2, 1): [0, 1, 0, 1], (1, 0): [0] * 4, (1, 1): [0] * 4}
    runs = pd.DataFrame(runs).rename_axis(columns=["k", "seed"])
    cm.plot.scores(cm.experiments.compare([0, 0, 1, 1], runs, "acc"), x="k", ax=ax)
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 0.5], [2, 0.75]]]
    assert max(band(ax)) == pytest.approx(0.75 + np.std([1, 0.5], ddof=1))


def test_a_rate_keeps_its_name(ax):
    assert cm.plot.scores(RESULTS.rename(columns={"noise": "rate"}), ax=ax).get_xlabel() == "rate"
    with pytest.raises(ValueError, match="x must be the name of one column"):
        cm.plot.scores(RESULTS, x=["noise", "run"], ax=ax)


FOUND = cm.match_objects([1, 1, 1, 0, 2, 2], [5, 5, 0, 7, 0, 6], [0.6, 0.9, 0.5])


def test_objects_against_the_threshold(ax):
    assert cm.plot.scores(FOUND, ax=ax) is ax
    assert texts(ax.get_legend().get_texts()) == ["precision", "recall", "F1", "AP", "SQ", "PQ"]
    assert ax.lines[2].get_xydata().tolist() == [[0.5, 0.8], [0.6, 0.4], [0.9, 0]]
    assert (ax.get_xlabel(), len(ax.collections), len(ax.texts)) == ("IoU threshold", 0, 0)


def test_metrics_pick_among_the_figures_of_objects():
    axes = cm.plot.scores(FOUND, ["FP", "ap"], ax=Figure().subplots(1, 2))
    assert [x.lines[0].get_ydata().tolist() for x in axes] == [[1, 2, 3], [2 / 3, 0.25, 0]]
    with pytest.raises(ValueError, match="no column 'ari'"):
        cm.plot.scores(FOUND, "ari", ax=axes[0])
