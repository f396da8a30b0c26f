"""A process's share of its machine."""

import os
import sys
import threading
import time
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

WATCH_SECONDS = 0.2


def available_cores() -> int:
    """The cores that this process may use: under SLURM or taskset, fewer than the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
