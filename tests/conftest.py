import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "fuzz", settings.get_profile("quick"), derandomize=False, max_examples=3000
)
settings.register_profile("slow_build", settings.get_profile("quick"), max_examples=20)
settings.load_profile("quick")
os.environ.setdefault("MPLBACKEND", "Agg")

ABSENT_DATA = "the outside data sets are absent"


def pytest_addoption(parser):
    parser.addoption("--write-figures", action="store_true", help="redraw the manual's figures")
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


def pytest_configure():
    gc.set_threshold(50_000)  # Hypothesis and the imports make objects by the million


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks all of torch, pandas and Dask


def _fail_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips") and ABSENT_DATA not in report.longreprtext:
        report.outcome, report.longrepr = "failed", f"Skipped: {report.longreprtext}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.fixture(scope="session")
def outside_data():
    """Other people's data sets, which are kept beside the checkout and not in it."""
    folder = Path(os.environ.get("CLUSTERMETRICS_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip(ABSENT_DATA)
    return folder


@pytest.fixture(autouse=True)
def _no_figure_stays_open():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
