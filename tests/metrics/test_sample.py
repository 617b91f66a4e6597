"""Estimates from a sample of entities, against their definitions and against the full truth."""

import math
from collections import Counter
from fractions import Fraction
from statistics import NormalDist

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import clustermetrics as cm
from clustermetrics import _core
from tests.helpers import label_pairs

FAMILIES = ("pair", "bcubed", "cluster")
NAMES = [f"{x}_{kind}" for x in FAMILIES for kind in ("precision", "recall", "f1")]
DESIGNS = [("entity", None), ("record", 5), ("record", 9)]
BY_RECORD = {"sampled_by": "record", "n_draws": 3, "largest_entity": 5}
SPARSE = st.sampled_from([None, None, 0, 1, 2, 3, 4])
TRUE = [0, 0, None, 1, 1, 1, None, 2, None]
PRED = [5, 5, 5, 6, 6, 7, 7, 8, 9]


def terms_of(true, pred, sampled_by, n_draws):
    """For each entity and each ratio, its weighted y and x as exact fractions."""
    full, sizes, entities = Counter(pred), Counter(x for x in true if x is not None), []
    for entity, a in sizes.items():
        own = Counter(p for t, p in zip(true, pred, strict=True) if t == entity)
        cells = [(Fraction(n), full[cluster]) for cluster, n in own.items()]
        both, pairs = sum(n * (n - 1) for n, _ in cells), sum(n * (b - 1) for n, b in cells)
        exact = sum(n == a == b for n, b in cells)
        terms = {
            "pair_precision": (both, pairs),
            "pair_recall": (both, a * (a - 1)),
            "bcubed_precision": (sum(n * n / b for n, b in cells), a),
            "bcubed_recall": (sum(n * n / a for n, _ in cells), a),
            "cluster_precision": (exact, sum(n / b for n, b in cells)),
            "cluster_recall": (exact, 1),
            "partners": (pairs, a),
        }
        chance = 1 - (1 - Fraction(a, len(pred))) ** (n_draws or 1)
        w = 1 / chance if sampled_by == "record" else Fraction(1)
        entities.append({name: (w * y, w * x) for name, (y, x) in terms.items()})
    return entities


def ratios_of(entities):
    found = {}
    for name in entities[0]:
        y, x = map(sum, zip(*(entity[name] for entity in entities), strict=True))
        found[name] = y / x if x else Fraction(1)
    for family in FAMILIES:
        p, r = found[f"{family}_precision"], found[f"{family}_recall"]
        found[f"{family}_f1"] = 2 * p * r / (p + r) if p + r else Fraction(0)
    return found


def reference(true, pred, sampled_by, n_draws, confidence, largest):
    entities = terms_of(true, pred, sampled_by, n_draws)
    k, scores = len(entities), ratios_of(entities)
    without = [ratios_of(entities[:i] + entities[i + 1 :]) for i in range(k)]

    def limits(name):
        mean, z = sum(x[name] for x in without) / k, NormalDist().inv_cdf((1 + confidence) / 2)
        squares = [(x[name] - mean) ** 2 for x in without]
        p, n = scores[name], k
        if any(squares):
            n = p * (1 - p) / (sum(squares) * (k - 1) / k)
            z += (z**3 + z) / 4 * sum(x * x for x in squares) / sum(squares) ** 2
        # Wilson's limits solve n (p - q)**2 = z**2 q (1 - q).
        return np.sort(np.roots([float(n) + z * z, -float(2 * n * p) - z * z, float(n * p * p)]))

    ends = {name: limits(name) for name in NAMES}
    records = sum(x["partners"][1] for x in entities)
    if known := Fraction(sum(b * (b - 1) for b in Counter(pred).values()), len(pred)):
        seen, plain = float(scores["partners"] / known), ends["pair_precision"]
        scaled = np.clip([*plain, *plain * seen, *1 - (1 - plain) * seen], 0, 1)
        ends["pair_precision"] = np.array([scaled.min(), scaled.max()])
    pairs = float(sum(x["pair_recall"][1] for x in entities) * len(pred) / records)
    unseen = largest * (largest - 1)
    ends["pair_recall"] = (ends["pair_recall"] * pairs + [0, unseen]) / (pairs + unseen)
    precision, recall = ends["pair_precision"], ends["pair_recall"]
    ends["pair_f1"] = 2 * precision * recall / np.maximum(precision + recall, 1e-300)
    return {
        name + suffix: float(x)
        for name in NAMES
        for suffix, x in zip(("", "_low", "_high"), (scores[name], *ends[name]), strict=True)
    }


def is_sample(true):
    return len(set(true) - {None}) > 1


@pytest.mark.parametrize(("sampled_by", "n_draws"), DESIGNS)
@given(label_pairs(SPARSE, st.integers(0, 7), 2, 24), st.sampled_from([0.5, 0.95]))
def test_the_definitions(sampled_by, n_draws, labels, confidence):
    assume(is_sample(labels[0]))
    largest = len(labels[0])
    expected = reference(*labels, sampled_by, n_draws, confidence, largest)
    found = cm.evaluate_sample(
        *labels,
        sampled_by=sampled_by,
        n_draws=n_draws,
        confidence=confidence,
        largest_entity=largest,
    )
    assert list(found) == list(expected)
    assert found == pytest.approx(expected, abs=1e-10)
    assert all(0 <= found[f"{x}_low"] <= found[x] <= found[f"{x}_high"] <= 1 for x in NAMES)


@given(label_pairs(min_size=2), st.sampled_from([None, -1]))
def test_a_sample_of_everything_gives_the_scores(labels, noise):
    assume(is_sample(labels[0]))
    for true, pred in (labels, (labels[0], labels[0]), (range(len(labels[0])), labels[1])):
        found = cm.evaluate_sample(true, pred, sampled_by="entity", noise=noise, largest_entity=40)
        for name, score in cm.evaluate(true, pred, NAMES, noise=noise).items():
            assert found[name] == (score if score in (0, 1) else pytest.approx(score, rel=1e-14))


def test_entities_that_are_all_alike_have_no_variance():
    true, pred = np.arange(140) // 7, np.arange(140) // 7 * 2 + (np.arange(140) % 7 > 1)
    found = cm.evaluate_sample(true, pred, sampled_by="record", n_draws=20, largest_entity=7)
    assert found == pytest.approx(reference(true.tolist(), pred.tolist(), "record", 20, 0.95, 7))


def floats(labels):
    return np.array(labels, float)


def by_id(labels):
    return {f"r{i}": x for i, x in reversed(list(enumerate(labels))) if x is not None}


@pytest.mark.parametrize(
    ("true", "pred"),
    [
        (floats(TRUE), np.array(PRED)),
        (floats([-0.0, *TRUE[1:]]), floats([0.0, -0.0, 0.0, *PRED[3:]])),
        (np.ma.masked_array([x or 0 for x in TRUE], [x is None for x in TRUE]), PRED),
        (pd.Series(TRUE, dtype="Int64"), pd.Series(PRED, dtype="category")),
        (pl.Series(TRUE), pl.Series(map(str, PRED))),
        (pa.array([None if x is None else str(x) for x in TRUE]), pa.array(PRED)),
        ({i: x for i, x in enumerate(TRUE) if x is not None}, np.array(PRED, "u8") + 2**63),
        (dict(enumerate(TRUE)), PRED),
        (TRUE, dict(reversed(list(enumerate(PRED))))),
        (by_id(TRUE), by_id(PRED)),
        (cm.Partition(by_id(TRUE)), cm.Partition(by_id(floats(PRED)))),
        ([{0, 1}, {3, 4, 5}, {7}], [frozenset(x) for x in ({0, 1, 2}, {3, 4}, {5, 6}, {7}, {8})]),
    ],
)
def test_every_form_gives_the_same(true, pred):
    found = cm.evaluate_sample(true, pred, **BY_RECORD)
    assert found == cm.evaluate_sample(TRUE, PRED, **BY_RECORD)


@pytest.mark.parametrize("form", [list, by_id])
def test_ignore_and_noise(form):
    true = ["?" if x is None else x for x in TRUE][: None if form is list else -1]
    pred = [5, 5, 5, 6, 6, 7, 7, -1, -1]
    found = cm.evaluate_sample(form(true), form(pred), **BY_RECORD, ignore="?", noise=-1)
    assert found == cm.evaluate_sample(TRUE, PRED, **BY_RECORD)


def population(entities, mean_size):
    """Entities of unequal sizes, of which some are split and some are merged."""
    rng = np.random.default_rng(0)
    true = np.repeat(np.arange(entities), rng.geometric(1 / mean_size, entities))
    pred = np.where(rng.random(entities) < 0.2, rng.integers(entities, size=entities), -1)[true]
    pred = np.where(pred < 0, true, pred) + entities * (rng.random(len(true)) < 0.1)
    return true, pred


def share_held(true, pred, sampled_by, samples):
    """For each metric, how often its interval holds the score of all records."""
    true = np.unique(true, return_inverse=True)[1]
    full, rng, held = cm.evaluate(true, pred, NAMES), np.random.default_rng(1), []
    design = {"sampled_by": sampled_by, "largest_entity": int(np.bincount(true).max())}
    for _ in range(samples):
        if sampled_by == "entity":
            drawn, n_draws = rng.choice(true.max() + 1, 400, replace=False), None
        else:
            drawn, n_draws = rng.choice(true, 400), 400
        sample = np.ma.masked_array(true, ~np.isin(true, drawn))
        found = cm.evaluate_sample(sample, pred, n_draws=n_draws, **design)
        held.append([found[f"{x}_low"] <= full[x] <= found[f"{x}_high"] for x in NAMES])
    return np.mean(held, axis=0)


@pytest.mark.parametrize("sampled_by", ["entity", "record"])
def test_intervals_hold_the_score(sampled_by):
    assert 0.9 <= share_held(*population(8000, 2.5), sampled_by, 200).min() < 0.99


@pytest.mark.parametrize("sampled_by", ["entity", "record"])
@pytest.mark.parametrize("side", [0, 1])
def test_intervals_hold_beside_a_huge_entity_or_cluster(sampled_by, side):
    labels = population(50_000, 1.1)
    labels[side][:150] = -1  # which one sample in three misses
    assert share_held(*labels, sampled_by, 200).min() >= 0.9


@pytest.mark.parametrize("sampled_by", ["entity", "record"])
def test_coverage_on_real_data(outside_data, sampled_by):
    with np.load(outside_data / "pairs/unidic_lemma_vs_pronunciation.npz") as pair:
        assert share_held(pair["labels_true"], pair["labels_pred"], sampled_by, 100).min() >= 0.9


def test_pair_recall_has_an_interval_only_with_a_largest_entity():
    with pytest.warns(UserWarning, match="pair_recall and of pair_f1 is NaN.* Pass largest_entity"):
        found = cm.evaluate_sample(TRUE, PRED, sampled_by="entity")
    withheld = [name for name, x in found.items() if math.isnan(x)]
    assert withheld == ["pair_recall_low", "pair_recall_high", "pair_f1_low", "pair_f1_high"]
    bounded = cm.evaluate_sample(TRUE, PRED, sampled_by="entity", largest_entity=3)
    assert not any(map(math.isnan, bounded.values()))
    assert all(found[name] == bounded[name] for name in found.keys() - withheld)


@pytest.mark.parametrize(
    ("true", "pred", "options", "message"),
    [
        ({"a": 0, "b": 1}, {"a": 0, "c": 0}, {}, "lacks 1 record of labels_true, such as 'b'"),
        ([0, 1, None], {0: 0, 2: 0}, {}, "lacks 1 record of labels_true, such as 1"),
        ({0: 0, 2: 1}, [0, 0], {}, "positions among its 2 labels, counted from 0. The id 2 is"),
        ({0: 0, -1: 1}, [0, 0], {}, "The id -1 is not"),
        ({0: 0, 2**64 - 1: 1}, [0, 0], {}, "The id 18446744073709551615 is not"),
        ([0, 1, None], [0, None, 0], {}, "cluster of 1 record: the first label is missing at pos"),
        ([0, 1, None], [0, 0, np.nan], {}, "missing at position 2. It must cover every record"),
        ({"a": 0, "b": 1}, {"a": 0, "b": 0, "c": None}, {}, "missing for the id 'c'"),
        ([0, 1], [0, 1, 1], {}, "inconsistent numbers of samples"),
        ([[0, 1], [1, 1]], [[0, 1], [1, 1]], {}, "must be 1D"),
        ([0, 0, None], [0, 1, 1], {}, "only one entity. An estimate needs a sample of at least 2"),
        ([0, 1], [0, 1], {"ignore": 1}, "only one entity"),
        ([None, None], [0, 1], {}, "no entity"),
        ({}, [0, 1], {}, "no entity"),
        ([], [], {}, "no entity"),
        (TRUE, PRED, {"metrics": ["pair_f1", "ari"]}, "^ari cannot be estimated from a sample"),
        (
            TRUE,
            PRED,
            {"sampled_by": "cluster", "n_draws": None},
            "must be one of 'entity', 'record'",
        ),
        (TRUE, PRED, {"sampled_by": None, "n_draws": None}, "must be one of 'entity', 'record'"),
        (TRUE, PRED, {"sampled_by": "entity", "n_draws": 3}, 'only with sampled_by="record"'),
        (TRUE, PRED, {"n_draws": 2}, "n_draws=2 is too few for a sample of 3 entities"),
        (TRUE, PRED, {"n_draws": 3.5}, "must be an integer"),
        (TRUE, PRED, {"n_draws": None}, "needs n_draws"),
        (TRUE, PRED, {"largest_entity": 2}, "the sample has an entity of 3 records"),
        (TRUE, PRED, {"n_draws": 0}, "must be an integer"),
        (TRUE, PRED, {"confidence": 95}, "between 0 and 1"),
    ],
)
def test_bad_input(true, pred, options, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate_sample(true, pred, **BY_RECORD | options)


def assert_threshold(cuts, threshold, true, pairs, scores, **design):
    """The entry in force at this threshold has the estimates of its components."""
    entry = np.flatnonzero(cuts["threshold"] >= threshold)[-1]
    joined = np.reshape(pairs, (-1, 2)).astype(int)[np.array(scores) >= threshold]
    pred = cm.Partition.from_pairs(joined, ids=np.arange(len(true))).labels
    expected = cm.evaluate_sample(true, pred, largest_entity=len(true), **design)
    assert cuts["n_clusters"][entry] == pred.max() + 1
    for name in NAMES:
        score = expected[name]
        assert cuts[name][entry] == (score if score in (0, 1) else pytest.approx(score, rel=1e-13))


@pytest.mark.parametrize(("sampled_by", "n_draws"), DESIGNS)
@given(st.lists(SPARSE, min_size=2, max_size=16).filter(is_sample), st.data())
def test_every_threshold(sampled_by, n_draws, true, data):
    point, score = st.integers(0, len(true) - 1), st.sampled_from([-np.inf, 0, 1, 2, 3, np.inf])
    links = data.draw(st.lists(st.tuples(st.tuples(point, point), score), max_size=24))
    pairs, scores = [pair for pair, _ in links], [x for _, x in links]
    assume(set(scores) != {np.inf})
    design = {"sampled_by": sampled_by, "n_draws": n_draws}
    cuts = cm.evaluate_thresholds(true, pairs, scores, **design)
    assert list(cuts) == ["threshold", "n_clusters", *NAMES]
    assert cuts["threshold"].tolist() == sorted({*cuts["threshold"]}, reverse=True)
    assert (np.diff(cuts["n_clusters"]) < 0).all()
    for threshold in {np.inf, *scores}:
        assert_threshold(cuts, threshold, true, pairs, scores, **design)


def test_thresholds_do_not_drift():
    """The entities come whole after very many merges, and then merge at random."""
    rng, size, count = np.random.default_rng(0), 50_000, 3000
    true = np.sort(rng.integers(count, size=size))
    inside = np.flatnonzero(np.diff(true) == 0)[:, None] + [0, 1]
    pairs = np.vstack([inside, rng.integers(size, size=(size, 2))])
    scores = np.concatenate([1 + rng.random(len(inside)), rng.random(size)])
    sample = np.ma.masked_array(true, true % 3 > 0)
    cuts = cm.evaluate_thresholds(sample, pairs, scores, sampled_by="record", n_draws=2000)
    assert [cuts[name][len(inside)] for name in NAMES] == [1] * 9
    for threshold in (1.5, 0.99, 0.9, 0):
        assert_threshold(cuts, threshold, sample, pairs, scores, sampled_by="record", n_draws=2000)


def test_thresholds_by_id_and_from_a_file(tmp_path):
    pairs, scores = [(0, 1), (1, 2), (3, 4), (5, 1)], [4, 3, 2, 1]
    expected = pd.DataFrame(
        cm.evaluate_thresholds(TRUE, pairs, scores, sampled_by="record", n_draws=2000)
    )
    ids = [f"r{i}" for i in range(len(TRUE))]
    named = [(ids[first], ids[second]) for first, second in pairs]
    listed = cm.Partition(by_id(TRUE)).reindex(ids)
    (path := tmp_path / "t.txt").write_text("".join(f"{'' if x is None else x}\n" for x in TRUE))
    # The pairs reach as far as the file has labels, which must not make its gaps mere spacing.
    for true, ends in ((listed, named), (cm.Partition.read(path), pairs)):
        found = cm.evaluate_thresholds(true, ends, scores, sampled_by="record", n_draws=2000)
        assert pd.DataFrame(found).equals(expected)
    with pytest.raises(ValueError, match="names 'r2'.* it must list every record"):
        cm.evaluate_thresholds(
            by_id(TRUE), named, scores, sampled_by="record", n_draws=2000, missing="drop"
        )


@pytest.mark.parametrize(
    ("true", "options", "message"),
    [
        (TRUE, {"n_draws": 5}, 'only with sampled_by="record"'),
        (TRUE, {"sampled_by": "entity", "sample_weight": PRED}, "cannot go with sampled_by"),
        (TRUE, {"sampled_by": "entity", "metrics": "nmi"}, "nmi cannot be estimated"),
        ([0, 0, None], {"sampled_by": "entity"}, "only one entity"),
    ],
)
def test_bad_options_at_thresholds(true, options, message):
    with pytest.raises(ValueError, match=message):
        cm.evaluate_thresholds(true, [(0, 1)], [1], **options)


def test_the_core_checks_what_it_is_given():
    links, entities = (np.array([0, 1]), np.ones(1)), np.array([0, 1])
    for weights, message in (([1.0], "No such entity"), ([1, math.nan], "weight")):
        with pytest.raises(ValueError, match=message):
            _core.sweep_sampled_pairs(*links, entities, np.array(weights), 0)
    with pytest.raises(ValueError, match="a size for each column"):
        _core.entity_sums(_core.count(entities, entities, None, 0), 0, np.ones(1, np.int64))
