"""`ClusteringScores`, alone and on three processes."""

import copy
import doctest
import importlib
import io
import json
import math
import os
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import clustermetrics as cm
from tests.helpers import run_python

torch = pytest.importorskip("torch")
MetricCollection = pytest.importorskip("torchmetrics").MetricCollection
ClusteringScores = importlib.import_module("clustermetrics.torchmetrics").ClusteringScores
ClusteringScore = importlib.import_module("clustermetrics.torchmetrics").ClusteringScore

ROOT = Path(__file__).parents[1]
N_POINTS, N_RANKS = 1001, 3
RNG = np.random.default_rng(0)
# Sorted, so that ranks hold different classes. No float32 can tell these clusters apart.
TRUE = np.where(RNG.random(N_POINTS) < 0.1, -100, np.sort(RNG.integers(9, size=N_POINTS)))
PRED = 2**60 + np.where(RNG.random(N_POINTS) < 0.6, TRUE % 9, RNG.integers(40, size=N_POINTS))
METRICS = ["acc", "nmi", "ari", "vi"]


def floats(scores):
    return {name: score.item() for name, score in scores.items()}


def expected(rows=slice(None), metrics=METRICS, **options):
    return cm.evaluate(TRUE[rows], PRED[rows], metrics, **options)


def feed(step, rows, *, with_ids=False):
    rows = np.array(rows, int)
    for batch in (rows[start : start + 64] for start in range(0, len(rows), 64)):
        ids = {"ids": torch.tensor(batch)} if with_ids else {}
        step(torch.tensor(PRED[batch]), torch.tensor(TRUE[batch]), **ids)


@pytest.mark.parametrize("with_ids", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ignore": -100, "noise": 2**60, "average_method": "max"},
        {"ignore": [0, 1], "noise": 2**60, "noise_as": "drop", "n_threads": 1},
    ],
)
def test_equals_evaluate(options, with_ids):
    metric = ClusteringScores(cm.METRICS, **options)
    feed(metric.update, range(N_POINTS), with_ids=with_ids)
    assert floats(metric.compute()) == expected(metrics=cm.METRICS, **options)


@pytest.mark.parametrize("device", ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def test_scores_lie_on_the_device_of_the_metric(device):
    metric = ClusteringScores(METRICS).to(device)
    for _ in range(2):
        feed(lambda *batch: metric(*(x.to(device) for x in batch)), range(200))
        assert {score.device.type for score in metric.compute().values()} == {device}
    assert floats(metric.compute()) == expected([*range(200)] * 2)


def test_the_state_is_the_cells_and_shares_nothing_with_a_batch():
    metric, image = ClusteringScores("acc"), torch.arange(400).reshape(1, 20, 20) // 100
    for step in [metric, metric.update] * 50:
        step(image.float(), image)
    image.zero_()
    assert torch.cat(metric.cells).tolist() == [[x, x, 10_000] for x in range(4)]


@pytest.mark.parametrize("with_ids", [False, True])
@pytest.mark.parametrize("on_step", [False, True])
def test_a_call_scores_its_batch_and_keeps_the_rest(with_ids, on_step):
    metric, found = ClusteringScores(METRICS, dist_sync_on_step=on_step), []
    feed(lambda *x, **ids: found.append(metric(*x, **ids)), range(200), with_ids=with_ids)
    assert floats(found[-1]) == expected(slice(192, 200))
    assert floats(metric.compute()) == expected(slice(200))


def test_no_point_to_score_is_nan():
    metric = ClusteringScores("acc", ignore=-100)
    metric.update([0, 0], [0, 1])
    with pytest.warns(UserWarning, match="no point left"):
        assert math.isnan(metric([3], [-100])["acc"])
    assert metric.compute()["acc"] == 0.5
    metric.reset()
    metric.update([], [])
    with pytest.warns(UserWarning, match="no point left"):
        assert math.isnan(metric.compute()["acc"])


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ((torch.ones(2, 5), [0, 1]), r"shape \(2, 5\).*argmax"),
        (([0.2, 0.9], [0, 1]), "preds must hold integers"),
        (([0, 1], [0, math.nan]), "target must hold integers"),
        (([0, 1], np.ma.array([0, 1], mask=[0, 1])), "none missing"),
        ((np.array([0, 2**63], "u8"), [0, 1]), "fit an int64"),
        (([0, 1], [0, 1], ["a", "b"]), "ids must hold integers"),
        (([0, 1], [0, 1], [7]), "Each point needs an id"),
        (([0, 1], [0, 1], [7, 8]), "Some batches have ids"),
    ],
)
def test_a_refused_batch_changes_nothing(batch, message):
    metric = ClusteringScores("acc")
    metric.update([0, 0], [0, 1])
    for step in (metric.update, metric):
        with pytest.raises(ValueError, match=message):
            step(*batch)
    assert (metric.compute()["acc"], metric._to_sync) == (0.5, True)


@pytest.mark.parametrize("options", [{"metrics": "f"}, {"noise_as": "x"}, {"ignore_index": 0}])
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ClusteringScores(**options)


def test_an_id_with_two_predictions_or_two_classes():
    metric = ClusteringScores("acc")
    metric.update([5, 6, 6], [0, 1, 0], ids=[0, 1, 0])
    with pytest.raises(ValueError, match=r"repeats of 1 id, such as 0.* call reset\(\)"):
        metric.compute()
    metric.reset()
    metric.update([5, 6, 5], [0, 1, 0], ids=[0, 1, 0])
    assert metric.compute()["acc"] == 1
    metric.update([6], [2], ids=[1])
    with pytest.raises(ValueError, match="id 1 comes with two different targets"):
        metric.compute()


def collection():
    return MetricCollection(
        {"all": ClusteringScores("acc"), "known": ClusteringScores("nmi", ignore=-100)}
    )


def of_collection(rows):
    return expected(rows, "acc") | expected(rows, "nmi", ignore=-100)


def test_a_collection_shares_a_state_between_different_options():
    metrics = collection()
    for rows in (range(300), range(300, 700)):
        metrics.reset()
        feed(metrics.update, rows[:100])
        feed(metrics, rows[100:200])
        feed(metrics.update, rows[200:])
        assert floats(metrics.compute()) == of_collection(rows)
    assert len(metrics.compute_groups) == 1


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_state_dict_goes_on_counting(with_ids):
    first, second, file = ClusteringScores(METRICS), ClusteringScores(METRICS), io.BytesIO()
    first.persistent(True)
    feed(first.update, range(500), with_ids=with_ids)
    torch.save(first.state_dict(), file)
    saved = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    for _ in range(2):
        second.reset()
        second.update([0], [0])
        second.compute()
        second.load_state_dict(saved)
        assert floats(second.compute()) == expected(slice(500))
        feed(second.update, range(500, N_POINTS), with_ids=with_ids)
        assert floats(second.compute()) == expected()
        second.load_state_dict(saved)


def test_copies_casts_and_merges_keep_the_points():
    metric, rest = ClusteringScores(METRICS, ignore=-100), ClusteringScores()
    feed(metric.update, range(500))
    feed(rest.update, range(500, N_POINTS))
    for twin in (copy.deepcopy(metric), pickle.loads(pickle.dumps(metric))):
        twin.to(torch.float16).set_dtype(torch.float16).merge_state(rest)
        assert floats(twin.compute()) == expected(ignore=-100)


def test_one_score_is_one_tensor_for_the_wrappers():
    from torchmetrics.wrappers import MetricTracker, MinMaxMetric

    tracker, extremes = MetricTracker(ClusteringScore("vi")), MinMaxMetric(ClusteringScore("acc"))
    for pred in (TRUE, PRED):
        tracker.increment()
        tracker.update(torch.tensor(pred), torch.tensor(TRUE))
    assert tracker.best_metric(return_step=True) == (0, 0)
    extremes.update(torch.tensor(PRED), torch.tensor(TRUE))
    assert extremes.compute()["raw"].item() == expected()["acc"]
    with pytest.raises(cm.InvalidParameterError, match="For several, use ClusteringScores"):
        ClusteringScore("all")


@pytest.mark.filterwarnings("ignore:::lightning")  # its advice on workers, and its own deprecations
def test_the_docstrings_and_the_manual():
    pytest.importorskip("lightning")
    tests = doctest.DocTestFinder().find(ClusteringScores, globs={})
    assert sum(bool(test.examples) for test in tests) == 3
    assert not any(doctest.DocTestRunner().run(test).failed for test in tests)
    names = {}
    page = (ROOT / "docs/training.md").read_text("utf-8")
    exec("\n".join(re.findall(r"^```python3\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)), names)
    predicted = names["model"](names["features"]).argmax(dim=1)
    assert floats(names["scores"]) == cm.evaluate(names["labels"], predicted, ["acc", "nmi"])
    assert names["logged"]["val_acc"] == pytest.approx(names["scores"]["acc"].item())


@pytest.mark.process
def test_torch_is_imported_only_by_this_module():
    script = """
        import sys, clustermetrics, clustermetrics.experiments, clustermetrics.plot
        print("torch" in sys.modules)
        sys.modules["torchmetrics"] = None
        try:
            import clustermetrics.torchmetrics
        except ImportError as error:
            print(error)
    """
    assert re.fullmatch(r'False\n.*pip install "\.\[torchmetrics\]"', run_python(script))


def cases_of(rank):
    """What one of three processes finds in each case."""
    uneven = [range(0), range(105), range(105, N_POINTS)]
    for turn in range(N_RANKS):
        metric = ClusteringScores(METRICS, ignore=-100)
        feed(metric.update, uneven[(rank + turn) % N_RANKS])
        yield f"uneven {turn}", floats(metric.compute())
    feed(metric.update, range(50 * (rank == 0)))
    yield "more on one rank", floats(metric.compute())
    metric.reset()
    yield "nothing", math.isnan(metric.compute()["acc"])

    sampler = torch.utils.data.DistributedSampler(range(N_POINTS))
    feed(metric, list(sampler), with_ids=True)
    yield "padded", floats(metric.compute())
    metric.persistent(True)
    with metric.sync_context():
        state = metric.state_dict()
    alone = ClusteringScores(METRICS, ignore=-100, sync_on_compute=False)
    alone.load_state_dict(state)
    yield "gathered state", floats(alone.compute())

    metrics = collection()
    for with_ids in (False, True):
        metrics.reset()
        feed(metrics.update, uneven[rank], with_ids=with_ids)
        yield f"collection {with_ids}", floats(metrics.compute())

    metric = ClusteringScores(METRICS, dist_sync_on_step=True)
    yield "step", floats(metric(PRED[uneven[rank]], TRUE[uneven[rank]]))
    yield "after the step", floats(metric.compute())

    metric = ClusteringScores("acc")
    image = min(rank, 1)  # the last is repeated, with one pixel changed
    metric.update([[image, rank]], [[image, 0]], ids=[[2 * image, 2 * image + 1]])
    yield "two predictions", floats(metric.compute())
    metric.reset()
    metric.update([0], [0], ids=[0] if rank else None)
    for attempt in range(2):
        with pytest.raises(ValueError, match="Some batches have ids"):
            metric.compute()
        yield f"refused {attempt}", True


def work(rank, folder):
    store = torch.distributed.FileStore(os.path.join(folder, "store"), N_RANKS)
    torch.distributed.init_process_group("gloo", store=store, rank=rank, world_size=N_RANKS)
    Path(folder, f"{rank}.json").write_text(json.dumps(dict(cases_of(rank))))
    torch.distributed.destroy_process_group()


@pytest.mark.process
@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_three_processes(tmp_path):
    # Forked from a new interpreter, so that torch is imported once and no thread runs yet.
    script = f"""
        from tests.test_torchmetrics import N_RANKS, torch, work
        folder = {str(tmp_path)!r}
        torch.multiprocessing.start_processes(work, (folder,), N_RANKS, start_method="fork")
    """
    run_python(script, cwd=ROOT, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    whole = expected(ignore=-100)
    right = {
        **dict.fromkeys(["uneven 0", "uneven 1", "uneven 2", "padded", "gathered state"], whole),
        "more on one rank": expected([*range(N_POINTS), *range(50)], ignore=-100),
        **dict.fromkeys(["collection False", "collection True"], of_collection(slice(None))),
        **dict.fromkeys(["step", "after the step"], expected()),
        "two predictions": {"acc": 0.75},
        **dict.fromkeys(["nothing", "refused 0", "refused 1"], True),
    }
    assert [json.loads(path.read_text()) for path in tmp_path.glob("*.json")] == [right] * N_RANKS
