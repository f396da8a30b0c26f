"""Workers on a Dask cluster. All that they need travels with the jobs: they share no disk."""

import logging
import pickle
import threading
import time
import traceback
import uuid
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from etcmodel.evaluation.executors.errors import WorkerLost
from etcmodel.evaluation.executors.machine import one_thread
from solvers.errors import EtcflowError

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 0.5  # how long a count of the workers stays good
STATES_KEPT = 4  # by each thread: several runs may share a cluster, and a killed one never says so

logger = logging.getLogger(__name__)
_thread = threading.local()


@dataclass(frozen=True)
class _Unbuilt:
    """The answer of a worker that has yet to build the state."""

    address: str


@dataclass(frozen=True)
class _Raised:
    """A job's own exception. It travels as a value, so that any other is known to be Dask's."""

    error: Exception


def _work(version: str, token: str, build: bytes | None, job: bytes) -> Any:
    try:
        # Each worker is checked before its first job, since it may have joined at any time.
        if build and (theirs := metadata.version("etcflow")) != version:
            raise EtcflowError(f"a Dask worker needs etcflow {version}, and has {theirs}")
        return _answer(token, build, job)
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return _Raised(error)


def _answer(token: str, build: bytes | None, job: bytes) -> Any:
    from distributed import get_worker

    states = _thread.__dict__.setdefault("states", {})  # solvers cannot be shared by threads
    if token in states:
        states[token] = states.pop(token)
    elif build is None:
        return _Unbuilt(get_worker().address)
    else:
        make = pickle.loads(build)
        with one_thread():
            states[token] = make()
        if len(states) > STATES_KEPT:
            del states[next(iter(states))]
    function, item = pickle.loads(job)
    one_thread()  # for good: another thread's job may still be running when this one ends
    return function(states[token], item)


class Cluster:
    """Dask itself redoes the job of a worker that dies. One that hangs gets no more jobs."""

    most_calls = 4096  # each has a thread, which starts only when it is needed

    def __init__(self, build: bytes, address: str, seconds: float) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise EtcflowError("--cluster needs Dask: pip install distributed") from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EtcflowError(f"no Dask scheduler answers at {address}: {error}") from error
        self._build, self._address, self._token = build, address, uuid.uuid4().hex
        self._hung: set[str] = set()
        self._version, self._size, self._recount_at = metadata.version("etcflow"), 1, 0.0
        try:
            self._require_worker(seconds)
        except BaseException:
            self.close()
            raise

    @property
    def size(self) -> int:
        """The threads of the healthy workers that the cluster has now."""
        if time.monotonic() >= self._recount_at:
            with suppress(Exception):  # if the scheduler is lost, the next job says so
                threads = self._client.nthreads()
                self._size = max(1, sum(threads[name] for name in threads.keys() - self._hung))
            self._recount_at = time.monotonic() + RECOUNT_SECONDS
        return self._size

    def _require_worker(self, seconds: float) -> None:
        if not self._client.nthreads():
            logger.warning("Waiting for a worker to join %s", self._address)
        ours = self._version
        try:
            theirs = self._client.submit(metadata.version, "etcflow", pure=False).result(seconds)
        except TimeoutError as error:
            raise EtcflowError(f"no worker of {self._address} was free in {seconds:g} s") from error
        except metadata.PackageNotFoundError:
            theirs = "none"
        if theirs != ours:
            raise EtcflowError(
                f"the workers of {self._address} need etcflow {ours}, and have {theirs}: install it"
            )

    def call(self, job: bytes, seconds: float) -> Any:
        healthy = set(self._client.nthreads()) - self._hung if self._hung else None
        answer = self._ask(None, job, seconds, healthy)
        if isinstance(answer, _Unbuilt):
            answer = self._ask(self._build, job, seconds, {answer.address})
        if isinstance(answer, _Raised):
            raise answer.error
        return answer

    def _ask(self, build: bytes | None, job: bytes, seconds: float, on: set[str] | None) -> Any:
        from distributed import KilledWorker

        where = {"workers": sorted(on), "allow_other_workers": not self._hung} if on else {}
        try:
            future = self._client.submit(
                _work, self._version, self._token, build, job, pure=False, **where
            )
            return future.result(timeout=seconds)
        except KilledWorker as error:
            raise WorkerLost("died") from error
        except TimeoutError as error:
            self._hung |= {w for w, keys in self._client.processing().items() if future.key in keys}
            future.cancel()
            raise WorkerLost("hung") from error
        except ImportError as error:
            raise EtcflowError(f"a Dask worker needs etcflow {self._version}: {error}") from error
        except Exception as error:  # Dask has a different kind for each moment of the loss
            raise EtcflowError(f"lost the Dask scheduler at {self._address}: {error}") from error

    def close(self) -> None:
        # A client that is trying to reconnect logs a traceback when it is told to stop.
        chatter = logging.getLogger("distributed.client")
        was_disabled, chatter.disabled = chatter.disabled, True
        try:
            self._client.close()
        finally:
            chatter.disabled = was_disabled
