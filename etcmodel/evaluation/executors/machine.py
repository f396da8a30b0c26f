"""A process's share of its machine."""

import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path

from threadpoolctl import ThreadpoolController

WATCH_SECONDS = 0.2
CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def available_cores() -> int:
    """The cores that this process may use, under taskset, SLURM and a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")  # not every site sets an affinity mask
    limits = [cores, int(granted) if granted.isdecimal() else None, *_cgroup_quotas()]
    return min(filter(None, limits), default=1)


def _cgroup_quotas() -> Iterator[int]:
    """The CPU quota, in cores, of each control group that holds this process.

    joblib and Dask look at one group only, but systemd puts a user's quota on a parent group.
    """
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # cgroup v2
            top, files = CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = CGROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # the group is hidden, or its quota is "max"
                text = " ".join((top / folder / file).read_text() for file in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)


def one_thread() -> AbstractContextManager:
    """Pin BLAS to one thread, since the last bits of its sums depend on how many it has."""
    return _libraries(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _libraries(modules_imported: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def exit_with_parent(parent_pid: int) -> None:
    """End this process when its parent ends, even by `kill -9`."""

    def watch() -> None:
        while os.getppid() == parent_pid:
            time.sleep(WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
