"""Where work runs: in this process, in a pool of processes, or on a Dask cluster."""

from etcmodel.evaluation.executors.errors import Abandoned
from etcmodel.evaluation.executors.machine import available_cores, exit_with_parent, one_thread
from etcmodel.evaluation.executors.pool import reusing_workers
from etcmodel.evaluation.executors.workers import Workers

__all__ = [
    "Abandoned",
    "Workers",
    "available_cores",
    "exit_with_parent",
    "one_thread",
    "reusing_workers",
]
