"""Fast, exact scores for comparing a clustering with the true classes.

>>> import clustermetrics as cm
>>> cm.evaluate(list("AAABBB"), [1, 1, 2, 2, 2, 2], metrics=["acc", "purity"])
{'acc': 0.8333333333333334, 'purity': 0.8333333333333334}
"""

import importlib as _importlib
import typing as _typing

from ._api.contingency import Contingency, contingency
from ._api.evaluate import clustering_accuracy, evaluate, purity_score
from ._api.matching import Matching
from ._api.sklearn_scores import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    completeness_score,
    fowlkes_mallows_score,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    mutual_info_score,
    normalized_mutual_info_score,
    rand_score,
    v_measure_score,
)
from ._api.sklearn_tables import (
    contingency_matrix,
    expected_mutual_information,
    pair_confusion_matrix,
)
from ._base.errors import InvalidParameterError
from ._base.pickling import _blank as _blank
from ._base.pickling import _WrittenId as _WrittenId
from ._base.threads import follow_threadpoolctl as _follow_threadpoolctl
from ._metrics.registry import FACTS as _FACTS
from ._table.diagnostics import Mistake

if _typing.TYPE_CHECKING:
    from . import experiments as experiments
    from . import plot as plot
    from ._api.accumulator import Accumulator
    from ._api.cuts import evaluate_cuts, evaluate_thresholds
    from ._api.internal import (
        calinski_harabasz_score,
        davies_bouldin_score,
        evaluate_internal,
        silhouette_samples,
        silhouette_score,
    )
    from ._api.objects import ObjectMatches, match_objects
    from ._api.partition import Partition
    from ._api.sample import evaluate_sample

    METRICS = _FACTS

__version__ = "1.2.0"

__all__ = [
    "Accumulator",
    "Contingency",
    "InvalidParameterError",
    "Matching",
    "Mistake",
    "ObjectMatches",
    "Partition",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "clustering_accuracy",
    "completeness_score",
    "contingency",
    "contingency_matrix",
    "davies_bouldin_score",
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
    "silhouette_samples",
    "silhouette_score",
    "v_measure_score",
]

# The modules of `_api` that plain scoring does not need. Each is imported when first named.
_DEFERRED = {
    "Accumulator": "accumulator",
    "ObjectMatches": "objects",
    "Partition": "partition",
    "calinski_harabasz_score": "internal",
    "davies_bouldin_score": "internal",
    "evaluate_cuts": "cuts",
    "evaluate_internal": "internal",
    "evaluate_sample": "sample",
    "evaluate_thresholds": "cuts",
    "match_objects": "objects",
    "silhouette_samples": "internal",
    "silhouette_score": "internal",
}


def _publish(name: str, thing: object) -> object:
    # A pickled scorer then names the public path. Classes keep theirs, for `inspect` to find them.
    if not isinstance(thing, type):
        thing.__module__ = __name__
    globals()[name] = thing
    return thing


def __getattr__(name: str) -> _typing.Any:
    if name in _DEFERRED:
        module = _importlib.import_module(f"{__name__}._api.{_DEFERRED[name]}")
        return _publish(name, getattr(module, name))
    if name == "METRICS":  # `__all__` holds only classes and functions, as programs may expect
        return _FACTS
    if name in ("experiments", "plot"):
        return _importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "METRICS", "experiments", "plot"})


_follow_threadpoolctl()
for _name in globals().keys() & __all__:
    _publish(_name, globals()[_name])
