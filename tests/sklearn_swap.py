"""A pytest plugin that runs scikit-learn's own installed tests against clustermetrics.

    pytest -p tests.sklearn_swap --pyargs sklearn.metrics.cluster.tests.test_supervised

Only scikit-learn's public namespaces are patched.
"""

import functools
import importlib
from collections import Counter

import pytest

import clustermetrics

NAMES = [
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "completeness_score",
    "contingency_matrix",
    "expected_mutual_information",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "rand_score",
    "v_measure_score",
]
WITHOUT_TRUTH = [
    "calinski_harabasz_score",
    "davies_bouldin_score",
    "silhouette_samples",
    "silhouette_score",
]

# These exercise only sklearn's own internals.
UNRELATED_TESTS = {
    "test_generalized_average",
    "test_entropy",
    "test_entropy_array_api",
    "test_public_entropy_deprecation",
    "test_check_clustering_error",
    "test_array_api_compliance",
    "test_symmetric_non_symmetric_union",
    "test_silhouette_reduce",
}

calls = Counter()
patch = pytest.MonkeyPatch()


def _counted(name, func):
    @functools.wraps(func)
    def wrapper(*args, **kwargs):
        calls[name] += 1
        return func(*args, **kwargs)

    calls[name] = 0
    return wrapper


def pytest_configure(config):
    spaces = [importlib.import_module(m) for m in ("sklearn.metrics", "sklearn.metrics.cluster")]
    for name in NAMES + WITHOUT_TRUTH:
        function = _counted(name, getattr(clustermetrics, name))
        for space in spaces:
            if hasattr(space, name):
                patch.setattr(space, name, function)


def pytest_unconfigure(config):
    patch.undo()


def pytest_collection_modifyitems(config, items):
    keep, drop = [], []
    for item in items:
        (drop if item.name.partition("[")[0] in UNRELATED_TESTS else keep).append(item)
    config.hook.pytest_deselected(items=drop)
    items[:] = keep


def pytest_terminal_summary(terminalreporter):
    # A green run that never reached the replacement proves nothing.
    unused = [name for name, count in calls.items() if not count]
    terminalreporter.write_line(f"{calls.total()} calls; never called: {unused or 'none'}")
