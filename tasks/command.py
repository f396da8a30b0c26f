"""How a command runs: on which scheduler, until when, and what it says as it ends.

`install` wraps the function that the `luigi` command and `luigi.build` both call. Other projects'
tasks pass straight through it.
"""

import gc
import logging
import multiprocessing
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from luigi.configuration import get_config
from luigi.execution_summary import LuigiRunResult
from luigi.interface import core
from luigi.scheduler import DONE, Scheduler
from luigi.worker import Worker

from solvers.errors import EtcflowError
from tasks.luigi_internals import command_line, shorten_messages, was_told_to_stop, wrap_runs
from tasks.parameters import explain, refuse, refusing
from tasks.scheduler import CentralScheduler, named_scheduler, own_scheduler
from tasks.task import Task, say

RESTART_SECONDS = 10.0  # how long to wait for a scheduler that stopped answering
ROUND_SECONDS = 1.0

# What must hold wherever the package is installed. The user's luigi.cfg wins.
DEFAULTS = {
    # Luigi's lock is on the command's text, in a folder that only its first user can enter.
    "core": {"log_level": "WARNING", "no_lock": "true"},
    "retcode": dict.fromkeys(
        ("task_failed", "missing_data", "already_running", "scheduling_error", "not_run"), "1"
    ),
}

LuigiRun = Callable[..., LuigiRunResult]


def install() -> None:
    config = get_config()
    for section, options in DEFAULTS.items():
        for name, value in options.items():
            if not config.has_option(section, name):
                config.set(section, name, value)
    wrap_runs(_run_command)
    shorten_messages(Task)


def _is_unexplained(record: logging.LogRecord) -> bool:
    """`Task.on_failure` has a message for these errors, so Luigi's traceback is dropped."""
    return not (record.exc_info and record.exc_info[1] and explain(record.exc_info[1]))


@dataclass
class _Factory:
    """Luigi's `worker_scheduler_factory`, with the scheduler that the command has chosen."""

    central: CentralScheduler | None

    def create_local_scheduler(self) -> Scheduler:
        return Scheduler(prune_on_get_work=True, record_task_history=False)

    def create_remote_scheduler(self, url: str) -> Any:
        return self.central or self.create_local_scheduler()

    create_worker = Worker


def _run_command(
    run: LuigiRun, tasks: Any, worker_scheduler_factory: Any = None, override_defaults: Any = None
) -> LuigiRunResult:
    tasks, overrides = list(tasks), override_defaults or {}
    if worker_scheduler_factory or not all(isinstance(task, Task) for task in tasks):
        return run(tasks, worker_scheduler_factory, overrides)
    with _stopping_on_signals(), ExitStack() as claims:
        logger = logging.getLogger("luigi-interface")
        logger.addFilter(_is_unexplained)
        claims.callback(logger.removeFilter, _is_unexplained)
        try:
            Task.concurrent_tasks = max(1, core(**overrides).workers)
        except ValueError as error:  # one of Luigi's own options
            refuse(f"{str(error).rpartition(': ')[2]}: {error.__cause__}")
        if Task.concurrent_tasks > 1:  # only a fork shares the command's locks; macOS would spawn
            multiprocessing.set_start_method("fork", force=True)
        with refusing():
            Task.neighbours = 0
            for task in tasks:
                task.has_run = False  # Luigi hands out one instance for the same options
            with _importing_libraries():
                pending = [task for task in tasks if not task.complete()]
            for task in pending:
                if task.exclusive:
                    claims.enter_context(task.entry.claimed())
            if pending and Task.concurrent_tasks == 1:  # a forked task's workers end with it
                from etcmodel.evaluation.executors import reusing_workers

                claims.enter_context(reusing_workers())
            central = _find_scheduler(overrides) if pending else None
            result = _run_to_end(run, tasks, central, overrides)
            if result.scheduling_succeeded:
                for summary in filter(None, (task.summary() for task in tasks)):
                    print(summary)
        return result


def _find_scheduler(overrides: dict[str, Any]) -> CentralScheduler | None:
    if core(**overrides).local_scheduler:
        return None
    named = named_scheduler(overrides)
    url = named or own_scheduler()
    if url and (central := CentralScheduler(url)).answers():
        say(f"Scheduler: {url}")
        return central
    if named:
        raise EtcflowError(
            f"no Luigi scheduler answers at {named}: start it, or pass --local-scheduler"
        )
    say("Scheduler: local, since you have no central one running")
    return None


def _run_to_end(
    run: LuigiRun, tasks: list[Task], central: CentralScheduler | None, overrides: dict[str, Any]
) -> LuigiRunResult:
    """Luigi stops when it is given no work. Go on until the tasks are done or one has failed."""
    suspects: set[str] = set()
    while True:
        if central:
            central.statuses.clear()
        result = run(tasks, _Factory(central), overrides)
        stopped = not result.scheduling_succeeded or was_told_to_stop(result.worker)
        # Luigi's exit status is zero only if it saw every task end, whoever ran it.
        if central is None or stopped or set(central.statuses.values()) == {DONE}:
            return result
        if central.lost:
            if not central.answers(RESTART_SECONDS):
                say("The central scheduler has gone: going on with a local one")
                central = None
            continue
        # A task whose lock is free has lost its worker, or is just starting or ending. So it is
        # released only if the lock is still free in the next round.
        unlocked = {
            running["task_id"]: running
            for running in central.elsewhere
            if (task := Task.by_id.get(running["task_id"])) and not task.entry.busy()
        }
        for task_id in suspects & unlocked.keys():
            central.release(unlocked[task_id])
        if suspects.isdisjoint(unlocked):
            time.sleep(ROUND_SECONDS)
        suspects = unlocked.keys() - suspects


@contextmanager
def _importing_libraries() -> Iterator[None]:
    """Keep the garbage collector off what imports make, which lasts as long as the command.

    Searching it again and again would take a third of the time of a finished run's rerun.
    """
    if not command_line():  # The process is someone else's.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """Ctrl-C and SIGTERM unwind the command, which ends its workers."""
    if not command_line() or threading.current_thread() != threading.main_thread():
        yield
        return

    def stop(number: int, frame: object) -> None:
        raise KeyboardInterrupt(number)

    usual = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except KeyboardInterrupt as interrupt:
        command = shlex.join(sys.orig_argv)
        say(f"\nStopped. What was finished is saved. To resume, run:\n  {command}")
        raise SystemExit(128 + (interrupt.args or [signal.SIGINT])[0]) from None
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
