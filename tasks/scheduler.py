"""Finding this user's central scheduler, and carrying on when it goes away."""

import json
import os
import socket
import time
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from luigi.configuration import get_config
from luigi.interface import core
from luigi.parameter import ParameterVisibility
from luigi.rpc import RequestsFetcher
from luigi.scheduler import DONE, FAILED, PENDING, UNKNOWN

from tasks.luigi_internals import SchedulerClient, command_line
from tasks.task import Task

DEFAULT_PORT = 8082
ANSWER_SECONDS = 5.0
NO_WORK: dict[str, Any] = {
    "task_id": None,
    "running_tasks": [],
    "n_pending_tasks": 0,
    "n_unique_pending": 0,
}


def port_file() -> Path:
    """Where `python -m tasks.luigid` notes the port that the user chose."""
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state) / "etcflow" / "scheduler-port"


def named_scheduler(overrides: dict[str, Any]) -> str | None:
    """The address given in an option, a configuration file or a call to `luigi.build`."""
    config = get_config()
    if not any(
        name in overrides
        or command_line().get(f"core_{name}")
        or config.has_option("core", name)
        or config.has_option("core", f"default_{name}")
        for name in ("scheduler_url", "scheduler_host", "scheduler_port")
    ):
        return None
    options = core(**overrides)
    return str(options.scheduler_url or f"http://{options.scheduler_host}:{options.scheduler_port}")


def own_scheduler() -> str | None:
    """The address of a luigid that this user runs here. A colleague's is never contacted."""
    import psutil

    try:
        port = int(port_file().read_text())
    except (OSError, ValueError, RuntimeError):  # the last is for a user with no home folder
        port = DEFAULT_PORT
    for process in psutil.process_iter():
        try:
            if process.uids().real != os.getuid():
                continue
            if not any(word.endswith("luigid") for word in process.cmdline()[:3]):
                continue
            for connection in process.net_connections("tcp4"):
                here = connection.laddr in (("127.0.0.1", port), ("0.0.0.0", port))
                if here and connection.status == psutil.CONN_LISTEN:
                    return f"http://127.0.0.1:{port}"
        except psutil.Error:  # it ended while we looked
            continue
    return None


def is_loopback(url: str) -> bool:
    """Whether the address means this machine to its caller, and so another one to a proxy."""
    try:
        found = socket.getaddrinfo(urlparse(url).hostname, None)
    except (OSError, ValueError):  # only a proxy may know the name
        return False
    addresses = [ip_address(entry[4][0]) for entry in found]
    return any(address.is_loopback or address.is_unspecified for address in addresses)


class CentralScheduler(SchedulerClient):
    """Once a call fails it hands out no more work, so that running tasks finish undisturbed."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url, self.direct = url.rstrip("/"), is_loopback(url)
        self.lost = False
        self.statuses: dict[str, str] = {}  # what we last said of each task
        self.elsewhere: list[dict[str, Any]] = []  # our tasks that other workers are running

    def answers(self, within_seconds: float = 0.0) -> bool:
        deadline = time.monotonic() + within_seconds
        while True:
            self.lost = False
            self.send("/api/is_paused", {})
            if not self.lost or time.monotonic() > deadline:
                return not self.lost
            time.sleep(0.25)

    def release(self, running: dict[str, Any]) -> None:
        """Free a task whose worker died. Luigi itself would wait for up to two minutes."""
        self.add_task(task_id=running["task_id"], worker=running["worker"], status=FAILED)

    def add_task(self, **task: Any) -> None:
        self.statuses[task["task_id"]] = task["status"]
        if task.get("params") and (ours := Task.by_id.get(task["task_id"])):
            # The scheduler's page lists only the options that differ from their defaults.
            for name, option in ours.get_params():
                if getattr(ours, name) == getattr(option, "default", False):
                    task["param_visibilities"][name] = ParameterVisibility.HIDDEN.value
        if task["status"] == PENDING and task.get("deps") is not None:
            # luigid ignores PENDING for a task that was just done, even if its files are gone.
            self.send("/api/add_task", {**task, "status": UNKNOWN})
        if task["status"] == DONE:
            task["runnable"] = True  # or luigid would not tell us of a dead worker that holds it
        self.send("/api/add_task", task)

    def get_work(self, **worker: Any) -> dict[str, Any]:
        reply: dict[str, Any] = self.send("/api/get_work", worker) or NO_WORK
        self.elsewhere = [r for r in reply["running_tasks"] if r["worker"] != worker["worker"]]
        Task.neighbours = sum(r.get("host") == worker["host"] for r in self.elsewhere)
        return reply

    def send(self, path: str, arguments: dict[str, Any]) -> Any:
        if self.lost:
            return None
        # Each call has its own session. After a fork, Luigi would renew one without our setting.
        with closing(RequestsFetcher()) as fetcher:
            fetcher.session.trust_env = not self.direct  # which is where proxies are named
            body = {"data": json.dumps(arguments)}
            try:
                return json.loads(fetcher.fetch(self.url + path, body, ANSWER_SECONDS))["response"]
            except (OSError, ValueError, KeyError, TypeError):  # no answer, or not luigid's
                self.lost = True
                return None
