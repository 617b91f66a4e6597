"""Fast, exact scores for a clustering, with a truth or without.

If you have this, call that:

True and predicted labels
    evaluate(true, pred), or clustermetrics score TRUTH PRED on files
Those, and want to see the mistakes
    contingency(true, pred), then .by_class() or .worst_merges()
Points and labels, but no truth
    evaluate_internal(X, labels), or clustermetrics internal X LABELS
Those, from HDBSCAN or DBSCAN
    dbcv_score(X, labels)
Those, and want the bad clusters
    silhouette_report(X, labels).by_cluster()
Code that uses sklearn.metrics
    The same names, imported from clustermetrics
Several predictions to compare
    experiments.compare(true, predictions)
The scores of many runs, for a paper
    experiments.summarize(results), or clustermetrics table results.csv
A truth for only a sample of entities
    evaluate_sample(sample, pred, sampled_by="entity")
A tree, or scored pairs
    evaluate_cuts(true, linkage), evaluate_thresholds(true, pairs, scores)
Two segmentations
    match_objects(true, pred), or clustermetrics objects TRUTH PRED
Labels that come in batches
    Accumulator(), or torchmetrics.ClusteringScores()

>>> import clustermetrics as cm
>>> cm.evaluate(list("AAABBB"), [1, 1, 2, 2, 2, 2], metrics=["acc", "purity"])
{'acc': 0.8333333333333334, 'purity': 0.8333333333333334}
"""

import importlib as _importlib
import typing as _typing

from ._scores import clustering_accuracy, evaluate, purity_score
from ._scoring.errors import InvalidParameterError
from ._scoring.registry import FACTS as METRICS
from ._scoring.threads import follow_threadpoolctl as _follow_threadpoolctl
from ._sklearn import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    completeness_score,
    contingency_matrix,
    expected_mutual_information,
    fowlkes_mallows_score,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    mutual_info_score,
    normalized_mutual_info_score,
    pair_confusion_matrix,
    rand_score,
    v_measure_score,
)
from ._support.migrations import register_moved_modules as _register_moved_modules
from ._support.pickling import _blank as _blank
from ._support.pickling import _WrittenId as _WrittenId
from ._table.contingency import Contingency, contingency
from ._table.diagnostics import Mistake
from ._table.matching import Matching

if _typing.TYPE_CHECKING:
    from . import experiments as experiments
    from . import plot as plot
    from ._geometry.internal import (
        calinski_harabasz_score,
        davies_bouldin_score,
        dbcv_score,
        evaluate_internal,
        silhouette_samples,
        silhouette_score,
    )
    from ._geometry.report import SilhouetteReport, silhouette_report
    from ._inputs.partition import Partition
    from ._table.accumulator import Accumulator
    from ._tasks.cuts import evaluate_cuts, evaluate_thresholds
    from ._tasks.object_matches import ObjectMatches
    from ._tasks.objects import match_objects
    from ._tasks.sample import evaluate_sample

__version__ = "2.0.0"

__all__ = [
    "METRICS",
    "Accumulator",
    "Contingency",
    "InvalidParameterError",
    "Matching",
    "Mistake",
    "ObjectMatches",
    "Partition",
    "SilhouetteReport",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "clustering_accuracy",
    "completeness_score",
    "contingency",
    "contingency_matrix",
    "davies_bouldin_score",
    "dbcv_score",
    "evaluate",
    "evaluate_cuts",
    "evaluate_internal",
    "evaluate_sample",
    "evaluate_thresholds",
    "expected_mutual_information",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "match_objects",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "purity_score",
    "rand_score",
    "silhouette_report",
    "silhouette_samples",
    "silhouette_score",
    "v_measure_score",
]

# The modules that plain scoring does not need. Each is imported when first named.
_DEFERRED = {
    "Accumulator": "_table.accumulator",
    "ObjectMatches": "_tasks.object_matches",
    "Partition": "_inputs.partition",
    "SilhouetteReport": "_geometry.report",
    "calinski_harabasz_score": "_geometry.internal",
    "davies_bouldin_score": "_geometry.internal",
    "dbcv_score": "_geometry.internal",
    "evaluate_cuts": "_tasks.cuts",
    "evaluate_internal": "_geometry.internal",
    "evaluate_sample": "_tasks.sample",
    "evaluate_thresholds": "_tasks.cuts",
    "match_objects": "_tasks.objects",
    "silhouette_report": "_geometry.report",
    "silhouette_samples": "_geometry.internal",
    "silhouette_score": "_geometry.internal",
}


def _publish(name: str, thing: object) -> object:
    # A pickled scorer then names the public path. Classes keep theirs, for `inspect` to find them.
    if callable(thing) and not isinstance(thing, type):
        thing.__module__ = __name__
    globals()[name] = thing
    return thing


def __getattr__(name: str) -> _typing.Any:
    if name in _DEFERRED:
        module = _importlib.import_module(f"{__name__}.{_DEFERRED[name]}")
        return _publish(name, getattr(module, name))
    if name in ("experiments", "plot"):
        return _importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    # Without `plot`, since `help` would import it, and fail where its extra is missing.
    return sorted({*globals(), *__all__, "experiments"})


_follow_threadpoolctl()
_register_moved_modules(__name__)
for _name in globals().keys() & __all__:
    _publish(_name, globals()[_name])
