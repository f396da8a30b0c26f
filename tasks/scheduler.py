"""Finding this user's central scheduler, and carrying on when it goes away."""

import os
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from luigi.cmdline_parser import CmdlineParser
from luigi.configuration import get_config
from luigi.interface import core
from luigi.rpc import RemoteScheduler, RPCError
from luigi.scheduler import DONE, FAILED, PENDING, UNKNOWN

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
    parser, config = CmdlineParser.get_instance(), get_config()
    if not any(
        name in overrides
        or (parser and getattr(parser.known_args, f"core_{name}"))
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
    except (OSError, ValueError):
        port = DEFAULT_PORT
    for process in psutil.process_iter():
        try:
            if process.uids().real != os.getuid():
                continue
            if not any(word.endswith("luigid") for word in process.cmdline()[:3]):
                continue
            for socket in process.net_connections("tcp4"):
                here = socket.laddr in (("127.0.0.1", port), ("0.0.0.0", port))
                if here and socket.status == psutil.CONN_LISTEN:
                    return f"http://127.0.0.1:{port}"
        except psutil.Error:  # it ended while we looked
            continue
    return None


class CentralScheduler(RemoteScheduler):
    """Once a call fails it hands out no more work, so that running tasks finish undisturbed."""

    def __init__(self, url: str) -> None:
        super().__init__(url, connect_timeout=ANSWER_SECONDS)
        self._rpc_retry_attempts, self._rpc_log_retries = 1, False
        if urlparse(url).hostname in ("127.0.0.1", "localhost"):
            self._fetcher.session.trust_env = False  # a site's http_proxy cannot reach loopback
        self.lost = False
        self.elsewhere: list[dict[str, Any]] = []  # our tasks that other workers are running

    def answers(self, within_seconds: float = 0.0) -> bool:
        deadline = time.monotonic() + within_seconds
        while True:
            self.lost = False
            self._request("/api/is_paused", {})
            if not self.lost or time.monotonic() > deadline:
                return not self.lost
            time.sleep(0.25)

    def release(self, running: dict[str, Any]) -> None:
        """Free a task whose worker died. Luigi itself would wait for up to two minutes."""
        self.add_task(task_id=running["task_id"], worker=running["worker"], status=FAILED)

    def add_task(self, **task: Any) -> None:
        if task["status"] == PENDING and task.get("deps") is not None:
            # luigid ignores PENDING for a task that was just done, even if its files are gone.
            self._request("/api/add_task", {**task, "status": UNKNOWN})
        if task["status"] == DONE:
            task["runnable"] = True  # or luigid would not tell us of a dead worker that holds it
        self._request("/api/add_task", task)

    def get_work(self, **worker: Any) -> dict[str, Any]:
        reply: dict[str, Any] = self._request("/api/get_work", worker) or NO_WORK
        self.elsewhere = [r for r in reply["running_tasks"] if r["worker"] != worker["worker"]]
        Task.neighbours = sum(r.get("host") == worker["host"] for r in self.elsewhere)
        return reply

    def _request(self, *args: Any, **kwargs: Any) -> Any:
        if not self.lost:
            try:
                return super()._request(*args, **kwargs)
            except (RPCError, ValueError, KeyError):  # no answer, or not luigid's
                self.lost = True
        return None
