"""Worker processes on this machine, each with a connection of its own.

Pools whose workers share a queue stall when one is killed while it holds the queue's lock, and
they import the user's script again in each worker. Here a death is the end of one socket.
"""

import os
import pickle
import queue
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

import cloudpickle

from etcmodel.evaluation.executors.errors import WorkerLost
from etcmodel.evaluation.executors.machine import exit_with_parent

ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class ProcessPool:
    """`call` is safe from `size` threads at once. Workers start when they are first needed."""

    spare: ClassVar["list[_Worker] | None"] = None  # a list inside `reusing_workers`

    def __init__(self, build: bytes, size: int) -> None:
        self.size = self.most_calls = size
        self._build = build
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        self._all: set[_Worker] = set()
        self._starting = threading.Lock()
        self._closed = False

    def call(self, job: bytes, seconds: float) -> Any:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            with self._starting:
                if self._closed:
                    raise WorkerLost("was stopped") from None
                worker = ProcessPool.spare.pop() if ProcessPool.spare else _Worker()
                worker.unsent = self._build
                self._all.add(worker)
        try:
            succeeded, value = worker.ask(job, seconds)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._all.discard(worker)
            code = worker.end()
            hung = isinstance(error, TimeoutError)
            raise WorkerLost("hung" if hung else f"died (exit status {code})") from error
        self._idle.put(worker)
        if not succeeded:
            raise value
        return value

    def close(self) -> None:
        with self._starting:
            self._closed = True
        with suppress(queue.Empty):
            while ProcessPool.spare is not None:
                ProcessPool.spare.append(worker := self._idle.get_nowait())
                self._all.discard(worker)
        for worker in list(self._all):
            worker.end()


@contextmanager
def reusing_workers() -> Iterator[None]:
    """In this block a closed pool leaves its idle workers, with their imports made, to the next."""
    outer, spare = ProcessPool.spare, list[_Worker]()
    ProcessPool.spare = spare
    try:
        yield
    finally:
        ProcessPool.spare = outer
        for worker in spare:
            worker.end()


class _Worker:
    def __init__(self) -> None:
        self.unsent = b""  # how to build its state, which goes with the next job
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile("rb")
        program = f"from {__name__} import serve; serve({theirs.fileno()}, {os.getpid()})"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                start_new_session=True,  # Ctrl-C goes to the parent alone, which ends its workers
            )

    def ask(self, job: bytes, seconds: float) -> tuple[bool, Any]:
        self._socket.settimeout(seconds)
        self._socket.sendall(pickle.dumps((self.unsent, job)))
        self.unsent = b""
        return pickle.load(self._replies)

    def end(self) -> int:
        self._process.kill()
        code = self._process.wait()
        self._replies.close()
        self._socket.close()
        return code


def serve(descriptor: int, parent_pid: int) -> None:
    """A worker's life: build the state at a pool's first job, then answer jobs one by one."""
    exit_with_parent(parent_pid)
    connection = socket.socket(fileno=descriptor)
    jobs = connection.makefile("rb")
    build, state = b"", None
    try:
        while True:
            sent, job = pickle.load(jobs)
            build = sent or build
            try:
                if build:
                    state = None  # an earlier pool's
                    state, build = pickle.loads(build)(), b""
                function, item = pickle.loads(job)
                reply = cloudpickle.dumps((True, function(state, item)))
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                reply = cloudpickle.dumps((False, error))
            connection.sendall(reply)
    except (OSError, EOFError, pickle.UnpicklingError):  # the parent has gone
        os._exit(1)
