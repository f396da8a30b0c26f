"""One way to run a function over items, wherever the workers are."""

import logging
import os
import reprlib
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import cloudpickle

from etcmodel.evaluation.executors.cluster import RECOUNT_SECONDS, Cluster
from etcmodel.evaluation.executors.errors import Abandoned, WorkerLost
from etcmodel.evaluation.executors.machine import one_thread
from etcmodel.evaluation.executors.pool import ProcessPool
from solvers.errors import EtcflowError

ATTEMPTS = 3
HANG_SECONDS = "ETCFLOW_HANG_SECONDS"

State = TypeVar("State")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

logger = logging.getLogger(__name__)


class Workers(Generic[State]):
    """Each worker calls `build` once, and hands what it made to every function that it runs.

    A worker that dies, or spends over ETCFLOW_HANG_SECONDS (600) on an item, is replaced and
    its item redone. Functions may come from a notebook, and scripts need no main guard.
    """

    def __init__(
        self, build: Callable[[], State], processes: int = 1, cluster: str | None = None
    ) -> None:
        if processes < 1:
            raise EtcflowError(f"processes must be at least 1, not {processes}")
        self._build, self._processes, self._cluster = build, processes, cluster
        self._seconds = _hang_seconds()
        self._dispatcher: _Dispatcher | None = None

    @property
    def size(self) -> int:
        """How many items run at once. On a cluster, it changes as workers come and go."""
        return self._started().runner.size if self._cluster else self._processes

    @cached_property
    def state(self) -> State:
        """This process's own state, which is the one used when there are no other workers."""
        with one_thread():
            return self._build()

    def map(self, function: Callable[[State, Item], Answer], items: Iterable[Item]) -> list[Answer]:
        """`function(state, item)` for each item, in order. An item's exception is raised here."""
        if self._processes == 1 and not self._cluster:
            state = self.state
            with one_thread():
                return [function(state, item) for item in items]
        try:
            return self._started().map(function, items)
        except BaseException:
            self.close()  # nothing is left running for a caller that has gone
            raise

    def close(self) -> None:
        """End the workers. A later `map` starts new ones."""
        if self._dispatcher:
            self._finalise()
            self._dispatcher = None

    def _started(self) -> "_Dispatcher":
        if not self._dispatcher:
            build = cloudpickle.dumps(self._build)
            runner = (
                Cluster(build, self._cluster, self._seconds)
                if self._cluster
                else ProcessPool(build, self._processes)
            )
            self._dispatcher = _Dispatcher(runner, self._seconds)
            self._finalise = weakref.finalize(self, self._dispatcher.close)
        return self._dispatcher

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Dispatcher:
    """A thread for each job in flight, which waits for its worker and tries again if it is lost."""

    def __init__(self, runner: ProcessPool | Cluster, seconds: float) -> None:
        self.runner, self.seconds = runner, seconds
        self.threads = ThreadPoolExecutor(runner.most_calls)
        self.closed = False

    def map(self, function: Callable, items: Iterable) -> list:
        futures: list[Future] = []
        running: set[Future] = set()
        for index, item in enumerate(items):
            # A second job waits for each worker, to hide the round trip. No more do, since the
            # wait counts towards a job's time limit. A cluster may grow in the meantime.
            while len(running) >= 2 * self.runner.size:
                done, running = wait(running, RECOUNT_SECONDS, FIRST_COMPLETED)
                for future in done:
                    future.result()  # an item's exception ends the work
            futures.append(self.threads.submit(self._do, function, index, item))
            running.add(futures[-1])
        return [future.result() for future in futures]

    def _do(self, function: Callable, index: int, item: object) -> Any:
        job = cloudpickle.dumps((function, item))
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return self.runner.call(job, self.seconds)
            except WorkerLost as lost:
                if self.closed or attempt == ATTEMPTS:
                    advice = f" for {self.seconds:g} s; {HANG_SECONDS} sets that limit"
                    raise Abandoned(
                        f"gave up on item {index}, {reprlib.repr(item)}, after {attempt} attempts: "
                        f"its worker {lost}{advice if str(lost) == 'hung' else ''}",
                        item,
                    ) from lost
                logger.warning("A worker %s: its work is being redone", lost)

    def close(self) -> None:
        self.closed = True
        self.threads.shutdown(wait=False, cancel_futures=True)
        self.runner.close()


def _hang_seconds() -> float:
    text = os.environ.get(HANG_SECONDS) or "600"
    if not (text.replace(".", "", 1).isdecimal() and 0 < float(text) < 1e9):
        raise EtcflowError(f"{HANG_SECONDS} must be a positive number of seconds, not {text!r}")
    return float(text)
