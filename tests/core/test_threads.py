"""The default number of threads keeps within what the process has been given."""

import pytest
import sklearn.cluster  # noqa: F401, since it brings OpenMP, whose limit can exceed the cores
import threadpoolctl

from clustermetrics import _core

V2, V1 = "sys/fs/cgroup", "sys/fs/cgroup/cpu"


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {f"{V2}/cpu.max": "150000 100000"}, 2),
        ("0::/", {f"{V2}/cpu.max": "max 100000"}, _core.MAX_THREADS),
        ("0::/a/b", {f"{V2}/a/cpu.max": "300000 100000", f"{V2}/a/b/cpu.max": "max 100000"}, 3),
        (
            "4:cpuset:/x\n3:cpu,cpuacct:/job",
            {f"{V1}/job/cpu.cfs_quota_us": "50000", f"{V1}/job/cpu.cfs_period_us": "100000"},
            1,
        ),
        (
            "3:cpu:/",
            {f"{V1}/cpu.cfs_quota_us": "-1", f"{V1}/cpu.cfs_period_us": "100000"},
            _core.MAX_THREADS,
        ),
    ],
)
def test_a_containers_quota(tmp_path, groups, files, cores):
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert _core.cpu_quota(str(tmp_path)) == cores


def test_threadpoolctl_limits_the_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    with threadpoolctl.threadpool_limits(3):
        assert _core.default_threads() == 3
        with threadpoolctl.threadpool_limits(1):
            assert _core.default_threads() == 1
