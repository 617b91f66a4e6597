"""A pair of columns scores the same through every entry point, and ids stay the same ids."""

import contextlib
import copy
import io
import json
import pickle
import tempfile
from pathlib import Path

import dask.dataframe as dd
import igraph
import narwhals
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from hypothesis import assume, given
from hypothesis import strategies as st

import clustermetrics as cm
from clustermetrics import Partition
from clustermetrics._cli import main
from clustermetrics.experiments import _noisy_truth as noisy_truth
from clustermetrics.experiments import agreement, compare
from tests import reference

ari = cm.adjusted_rand_score
METRICS = ["ari", "nmi", "purity", "bcubed_f1"]
NOISE, IGNORED = 0, 3


def written(path, text):
    Path(path).write_text(text)
    return path


def as_file(run, folder, **columns):
    path = Path(folder, f"{len(list(Path(folder).iterdir()))}.csv")
    pd.DataFrame({"id": list(run), "label": list(run.values()), **columns}).to_csv(
        path, index=False
    )
    return str(path)


def from_file(run, folder):
    """Labels from a text file are text, so these come from Parquet, with ids as text."""
    path = Path(folder, f"{len(list(Path(folder).iterdir()))}.parquet")
    pd.DataFrame({"id": list(map(str, run)), "label": list(run.values())}).to_parquet(path)
    return Partition.read(path, "label", "id")


def named_sets(run):
    return {label: {x for x in run if run[x] == label} for label in sorted(set(run.values()))}


FORMS = {
    "dict": lambda run, _: run,
    "partition": lambda run, _: Partition(np.array(list(run.values())), np.array(list(run))),
    "named sets": lambda run, _: Partition.from_clusters(named_sets(run)),
    "file": from_file,
    "pickled file": lambda run, folder: pickle.loads(pickle.dumps(from_file(run, folder))),
    "ids of a file": lambda run, x: Partition(list(run.values()), list(from_file(run, x).ids)),
}
RUN = st.dictionaries(st.integers(0, 9), st.integers(0, 3), min_size=4).map(
    lambda run: dict(sorted(run.items()))  # as sets list their ids
)
RULES = st.fixed_dictionaries(
    {"missing": st.sampled_from(["drop", "noise"])},
    optional={"ignore": st.just(IGNORED), "noise": st.just(NOISE), "noise_as": st.just("drop")},
)


def expected(true, pred, weights, rules, *, both_are_runs=False):
    """From the definitions, with a point for each unit of weight. None if no points."""

    def fate(label, point, has_noise, is_ignored):
        if label is None and not (has_noise and rules["missing"] == "noise"):
            return None
        if is_ignored and label is not None and label == rules.get("ignore"):
            return None
        if has_noise and label in (None, rules.get("noise")):
            return None if "noise_as" in rules else point
        return label

    points = [(x, copy) for x in {*true, *pred} for copy in range(weights.get(x, 0))]
    pairs = [
        (fate(true.get(x[0]), x, both_are_runs, True), fate(pred.get(x[0]), x, True, both_are_runs))
        for x in points
    ]
    pairs = [pair for pair in pairs if None not in pair]
    return reference.scores(reference.table_of(*zip(*pairs, strict=True))) if pairs else None


def assert_scores(found, right):
    assert [found[x] for x in METRICS] == pytest.approx([float(right[x]) for x in METRICS])


@given(st.lists(RUN, min_size=3, max_size=3), RULES, st.data())
def test_every_entry_point_gives_the_reference(runs, rules, data):
    true, pred, other = runs
    assume(all(set(true) & set(run) for run in runs) and set(pred) & set(other))
    weights = {x: data.draw(st.integers(1, 3)) for x in range(10)}
    groups = {x: data.draw(st.sampled_from("xy")) for x in reversed(range(10))}
    assume(all(expected(true, run, weights, rules) for run in (pred, other)))
    right, own_weights = expected(true, pred, weights, rules), [weights[x] for x in true]
    options = {"sample_weight": own_weights, **rules}
    with tempfile.TemporaryDirectory() as folder:
        forms = [FORMS[data.draw(st.sampled_from(list(FORMS)))](run, folder) for run in runs]
        assert_scores(cm.evaluate(*forms[:2], METRICS, **options), right)
        rivals = {"other": forms[2], "pred": forms[1]}
        assert_scores(compare(forms[0], rivals, METRICS, **options).loc["pred"], right)
        by_group = compare(forms[0], rivals, METRICS, groups=groups, **options).loc["pred"]
        for group, found in by_group.iterrows():
            within = {x: weights[x] for x in true if groups[x] == group}
            if right_within := expected(true, pred, within, rules):
                assert_scores(found, right_within)
            else:
                assert found[METRICS].isna().all()

        flags = [f"--{name.replace('_', '-')}={value}" for name, value in rules.items()]
        files = [
            as_file(true, folder, w=own_weights),
            as_file(other, folder),
            as_file(pred, folder),
        ]
        command = ["score", *(f"{x}:label" for x in files), "--on=id", "--weight=w", *flags]
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert main([*command, "-m", ",".join(METRICS), "--format=json"]) == 0
        assert_scores(json.loads(printed.getvalue())[1], right)

        pairs_of_runs = [(a, b) for a in runs for b in runs]
        if all(expected(*x, weights, rules, both_are_runs=True) for x in pairs_of_runs):
            everyone = {"all": dict.fromkeys(weights, 1)} | dict(enumerate(forms))
            options["sample_weight"] = list(weights.values())
            for name in METRICS:
                right = expected(pred, other, weights, rules, both_are_runs=True)[name]
                assert agreement(everyone, name, **options).loc[1, 2] == pytest.approx(float(right))


@given(RUN, RUN, st.sampled_from(list(FORMS)), st.sampled_from([{}, {"ignore": IGNORED}]))
def test_the_cuts_give_the_reference(true, pred, form, rules):
    pairs = [(a, b) for a in pred for b in pred if pred[a] == pred[b]]
    weights, rules = {x: x % 3 + 1 for x in true}, {"missing": "noise", **rules}
    alone = {x: pred.get(x, 10 + x) for x in true}
    assume(set(true) & set(pred) and (right := expected(true, alone, weights, rules)))
    with tempfile.TemporaryDirectory() as folder:
        truth, options = FORMS[form](true, folder), {"sample_weight": list(weights.values())}
        cuts = cm.evaluate_thresholds(truth, pairs, [1] * len(pairs), METRICS, **options, **rules)
    assert_scores({name: cuts[name][-1] for name in METRICS}, right)


def test_a_third_run_has_no_say(tmp_path):
    sets = [frozenset({1, 2}), frozenset({3, 4})], [frozenset({1, 3}), frozenset({2, 4})]
    runs = {"a": sets[0], "b": sets[1], "c": [{1, 2}, {3, 4}]}
    assert agreement(runs).loc["a"].tolist() == [1, -0.5, 1]
    read = Partition.read(written(tmp_path / "f", "id,c\n1,a\n2,a\n3,b\n"), "c", "id")
    runs = {"file": read, "numbers": {1: 0, 2: 0, 3: 1}, "text": {"1": 0, "2": 0, "3": 1}}
    assert agreement(dict(list(runs.items())[:2])).loc["file", "numbers"] == 1
    runs = {"a": {1: 0, 2: 0, 3: 1}, "b": {1: 0, 2: 0, 3: 1, 4: 0}, "c": {4: 0, 3: 1, 2: 0, 1: 1}}
    assert agreement(runs, missing="drop").loc["b", "c"] == ari(runs["b"], runs["c"])


def test_empty_rows_are_settled_for_each_prediction(tmp_path, capsys):
    texts = {"t": "1\n\n1\n2\n", "gap": "3\n3\n\n4\n", "none": "3\n3\n4\n"}
    files = [str(written(tmp_path / name, text)) for name, text in texts.items()]
    assert main(["score", *files, "--missing=drop", "--format=json", "--confidence=0.9"]) == 0
    assert [x["coverage"] for x in json.loads(capsys.readouterr().out)] == [0.5, 1]


@pytest.mark.parametrize("metric", sorted(noisy_truth._OF_MENDED_SUMS))
def test_heavy_noise_in_closed_form(metric, monkeypatch):
    rng = np.random.default_rng(0)
    runs, weights = dict(enumerate(rng.integers(-1, 3, size=(3, 30)))), rng.integers(5, size=30)
    listed = agreement(runs, metric, noise=-1, sample_weight=weights)
    monkeypatch.setattr(noisy_truth, "_FEW_NOISE_ROWS", 0)
    mended = agreement(runs, metric, noise=-1, sample_weight=weights)
    assert mended.to_numpy() == pytest.approx(listed.to_numpy(), abs=1e-14)


def test_a_noise_point_of_any_weight():
    runs, weights = {"a": [0, 0, 1, -1], "b": [0, 0, 1, -1]}, [2, 2, 2, 10**12]
    for metric in ("ari", "nmi", "acc"):
        assert agreement(runs, metric, noise=-1, sample_weight=weights).loc["a", "b"] == 1
    with pytest.raises(ValueError, match="for ami the limit is 268,435,456"):
        agreement(runs, "ami", noise=-1, sample_weight=weights)


def test_columns_of_one_dask_merge():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": rng.permutation(400), "label": rng.integers(4, size=400)})
    frame = frame.assign(next=frame["id"] // 2, score=rng.random(400))
    others = dd.from_pandas(pd.DataFrame({"id": rng.permutation(400)}), 3)
    merged = dd.from_pandas(frame, 4).merge(others, on="id")
    truth = dict(zip(frame["id"], frame["label"], strict=True))
    assert ari(truth, Partition(merged["label"], ids=merged["id"])) == 1
    assert agreement({"a": merged["label"], "b": merged["label"] + 1}).loc["a", "b"] == 1
    found = compare(merged["label"], {"a": -merged["label"]}, "acc", groups=merged["id"] % 2)
    assert found["acc"].tolist() == [1, 1]
    lazy, right = (
        cm.evaluate_thresholds(truth, x[["id", "next"]], x["score"]) for x in (merged, frame)
    )
    assert lazy["ari"].tolist() == right["ari"].tolist()


IDS = list("abcd")
BY_ID = Partition([0, 0, 1, 1], IDS)
SERIES = pd.Series([0, 0, 1, 1], IDS)
MOVED = pd.Series([0, 0, 1, 1], [0, 2, 1, 3])
PAIRS = pd.MultiIndex.from_tuples([(0, 1), (1, 2)])


def components(graph):
    return graph.connected_components()


def from_networkx(*edges):
    return components(igraph.Graph.from_networkx(nx.Graph(edges)))


NAMED = components(igraph.Graph.TupleList([(0, 2), (1, 3)]))
DOUBTS = {
    "two later runs": (
        lambda: agreement({"a": SERIES.to_numpy(), "b": SERIES, "c": SERIES[::-1]}),
        r"\['b'\] and predictions\['c'\].*another order",
    ),
    "groups": (
        lambda: compare(BY_ID, {"a": BY_ID}, groups=SERIES[::-1]),
        "the index of groups",
    ),
    "Dask beside ids": (
        lambda: ari(dd.from_pandas(MOVED, 2, sort=False), dict(MOVED)),
        "count as positions",
    ),
    "Dask beside pandas": (
        lambda: ari(dd.from_pandas(MOVED, 2, sort=False), MOVED.sort_index()),
        "another order",
    ),
    "names beside ids": (
        lambda: ari([{0, 2}, {1, 3}], NAMED),
        r"ids=clustering.graph.vs\[.name.\]",
    ),
    "names beside an index": (lambda: ari(MOVED.sort_index(), NAMED), "another order"),
    "networkx's names": (
        lambda: ari(from_networkx((0, 2), (1, 3)), from_networkx((1, 3), (0, 2))),
        "_nx_name",
    ),
    "labels and ids": (lambda: Partition(SERIES, SERIES.index.to_series()[::-1]), "another order"),
    "positions to select": (lambda: Partition(MOVED).reindex([1]), "count as positions"),
    "scores by pair": (
        lambda: cm.evaluate_thresholds([0, 0, 1], list(PAIRS), pd.Series([2, 1], PAIRS)[::-1]),
        "pairs and scores would be",
    ),
    "a set of pairs": (lambda: cm.evaluate_thresholds([0, 0, 1], set(PAIRS), [2, 1]), "a set"),
    "pairs of strangers": (
        lambda: cm.evaluate_thresholds({1: 0, 2: 0}, [("1", "2")], [1], missing="drop"),
        "names '1'.*such as 1",
    ),
    "an empty truth": (lambda: cm.evaluate({}, {1: 0}, missing="drop"), "no points"),
    "no input": (lambda: cm.clustering_accuracy([], []), "no points"),
    "an empty loop": (lambda: cm.Accumulator().table().scores(), "no points"),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_doubt_is_refused(name):
    call, message = DOUBTS[name]
    with pytest.raises(ValueError, match=message):
        call()


def test_ordinary_inputs_are_not():
    frame = pd.DataFrame({"id": [3, 0, 2, 1], "label": [0, 0, 1, 1], "weight": 1})
    for rows in (frame, frame[::-1]):
        true = Partition(rows["label"], rows["id"])
        found = compare(
            true, {"a": true}, "acc", sample_weight=rows["weight"], groups=rows["label"]
        )
        assert found["acc"].tolist() == [1, 1]
    assert compare(BY_ID, {"a": BY_ID}, "acc", groups=SERIES)["acc"].tolist() == [1, 1]
    lettered = components(igraph.Graph.TupleList(["ab", "cd"]))
    assert ari([{0, 1}, {2, 3}], lettered) == ari(pd.Series([0, 0, 1, 1]), lettered) == 1
    assert ari(dd.from_pandas(MOVED, 2, sort=False), MOVED) == 1
    restarting = dd.from_pandas(MOVED, 2, sort=False).reset_index(drop=True)
    assert ari(restarting, [{0, 1}, {2, 3}]) == 1
    for scores in (pd.Series([2, 1]), pd.Series([2, 1], PAIRS)):
        assert cm.evaluate_thresholds([0, 0, 1], PAIRS, scores)["ari"].tolist() == [0, 1, 0]
    assert ari([], []) == 1
    idle = cm.Accumulator()
    assert (idle.table() + cm.contingency([0, 0], [0, 1])).scores("acc") == {"acc": 0.5}


@pytest.mark.parametrize("hand_on", [lambda x: x, list, copy.deepcopy, lambda x: x[::-1]])
def test_the_ids_of_a_file_stay_its_ids(tmp_path, hand_on):
    true = Partition.read(written(tmp_path / "t", "id,c\n1,a\n2.0,a\n3e+00,b\n"), "c", "id")
    ids = pickle.loads(pickle.dumps(hand_on(true.ids)))
    assert ari({3: 0, 2: 1, 1: 1}, Partition.from_pairs([(1, 2), (2, 1)], ids)) == 1
    cuts = cm.evaluate_thresholds(true, [(1, 2), (2, 3)], [2, 1], "ari")
    assert cuts["ari"].tolist() == [0, 1, 0]


def test_ids_of_several_columns(tmp_path):
    path = written(tmp_path / "t", "table,id,c\na,0,x\nb,0.0,x\nb,1,y\n")
    true = Partition.read(path, "c", ["table", "id"])
    assert true.ids.tolist() == [("a", "0"), ("b", "0.0"), ("b", "1")]
    frame = pd.DataFrame({"table": list("bab"), "id": [1.0, 0, 0], "c": [5, 7, 7]})
    for pred in (
        {("a", 0): 1, ("b", 0): 1, ("b", 1): 2},
        Partition.read(written(tmp_path / "p", "id,c\na_0,1\nb_0,1\nb_1,2\n"), "c", "id"),
        Partition(frame["c"], frame[["table", "id"]]),
        Partition.from_pairs([(("a", 0), ("b", 0))], true.ids),
    ):
        assert ari(true, pred) == ari(pred, true) == 1
    twins = Partition.read(written(path, "a,b,c\ns_1,2,A\ns,1_2,B\n"), "c", ["a", "b"])
    with pytest.raises(ValueError, match="both are the text 's_1_2'"):
        ari(twins, Partition.read(written(path, "id,c\ns_1_2,A\n"), "c", "id"))


def test_blank_lines_beside_positions(tmp_path):
    true = Partition.read(written(tmp_path / "t", "a\n\na\nb\nb\n"), header=False)
    for pairs in ([(0, 1), (2, 3)], [(0, 2), (3, 4)]):
        assert cm.evaluate_thresholds(true, pairs, [2, 1], "ari", missing="drop")["ari"][-1] == 1
        assert ari(true, Partition.from_pairs(pairs), missing="drop") == 1
    assert cm.evaluate_cuts(true, [[0, 1, 1, 2], [2, 3, 1, 2], [4, 5, 2, 4]], "ari")["ari"][1] == 1
    with pytest.raises(ValueError, match="empty row, row 2.*write NA"):
        cm.evaluate_thresholds(true, [(0, 2)], [1], missing="drop")


@pytest.mark.parametrize("labels", [[2**64 - 1, 0, 5], [2**64 - 1, 2**62, 5]])
def test_the_largest_labels_beside_a_mask_ascend(labels):
    masked = np.ma.array(np.array([*labels, 7], "u8"), mask=[0, 0, 0, 1])
    for true in (masked, Partition(masked.data[:3]).reindex(range(4))):
        table = cm.contingency(true, [0, 1, 2, 3], missing="drop")
        assert table.true_labels.tolist() == sorted(labels)


def offering(protocols, owner):
    def method(name):
        return lambda _, *arguments, **keywords: getattr(owner, name)(*arguments, **keywords)

    return type("Foreign", (), {name: method(name) for name in protocols})()


LARGE = [2**60, 2**60 + 1, 2**60 + 1, None]


@pytest.mark.parametrize(
    "make",
    [
        lambda: narwhals.from_native(pd.Series(LARGE, dtype="Int64"), series_only=True),
        lambda: narwhals.from_native(pa.table({"a": LARGE})),
        lambda: pd.DataFrame({"a": pd.array(LARGE, "Int64")}).pipe(xr.Dataset.from_dataframe)["a"],
        lambda: offering(["__arrow_c_stream__"], pa.chunked_array([LARGE])),
        lambda: offering(["__arrow_c_stream__"], pa.table({"a": LARGE})),
        lambda: offering(["__arrow_c_array__"], pa.array(LARGE)),
    ],
)
def test_wrapped_integers_with_gaps_stay_apart(make):
    assert cm.contingency(make(), [0] * 4, missing="drop").true_labels.tolist() == LARGE[:2]


def test_an_object_that_offers_only_dlpack():
    foreign = offering(["__dlpack__", "__dlpack_device__"], np.array([1, 1, 2]))
    assert cm.contingency(foreign, foreign, sample_weight=foreign).to_numpy().tolist() == [
        [2, 0],
        [0, 2],
    ]


def test_streams_are_read_once():
    stream = offering(["__arrow_c_stream__"], pa.table({"id": list("abc")}).to_reader())
    assert ari(Partition([0, 0, 1], ids=stream), {"c": 5, "a": 7, "b": 7}) == 1
    assert ari(pa.table({"label": [0, 0, 1]}).to_reader(), [3, 3, 4]) == 1


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="it cannot ask")
def test_dlpack_on_a_device_is_asked_for_a_copy_on_the_host():
    class OnDevice:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device=None, max_version=None, **_):
            assert dl_device == (1, 0)
            return np.array([1, 1, 2]).__dlpack__(max_version=max_version)

    assert ari(OnDevice(), [0, 0, 1]) == 1


def test_the_index_of_a_subclass_of_frames_is_no_coordinate():
    frame = type("Frame", (pd.DataFrame,), {})([[0.0], [1], [4], [5]], [900, 5, 800, 7])
    assert cm.silhouette_score(frame, [0, 0, 1, 1]) == cm.silhouette_score(
        frame.to_numpy(), [0, 0, 1, 1]
    )
