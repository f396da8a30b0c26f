import os
from functools import partial

import pytest

from etcmodel.evaluation.executors import available_cores, machine


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_the_cores_are_those_of_the_affinity_mask(request):
    allowed = os.sched_getaffinity(0)
    request.addfinalizer(partial(os.sched_setaffinity, 0, allowed))
    os.sched_setaffinity(0, {min(allowed)})
    assert available_cores() == 1


V1 = "3:memory:/other\n2:cpu,cpuacct:/user/job\n1:cpuset:/other"


@pytest.mark.parametrize(
    ("own", "files", "slurm", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, "", 64),
        ("0::/", {"cpu.max": "250000 100000"}, "", 3),
        ("0::/", {"cpu.max": "1000 100000"}, "", 1),
        ("0::/user/job", {"user/job/cpu.max": "max 100", "user/cpu.max": "400 100"}, "", 4),
        ("0::/user/job", {"other/cpu.max": "400 100"}, "", 64),
        (V1, {"cpu/user/cpu.cfs_quota_us": "-1", "cpu/user/cpu.cfs_period_us": "100"}, "", 64),
        (V1, {"cpu/cpu.cfs_quota_us": "200", "cpu/cpu.cfs_period_us": "100"}, "", 2),
        ("0::/", {"cpu.max": "800 100"}, "6", 6),
        ("0::/", {"cpu.max": "800 100"}, "12", 8),
        ("", {}, "128", 64),
        ("", {}, "many", 64),
    ],
)
def test_the_tightest_limit_counts(own, files, slurm, cores, tmp_path, monkeypatch):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text and f"{text}\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)
    assert available_cores() == cores
