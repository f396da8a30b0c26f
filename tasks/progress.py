"""Showing a search's progress, in the terminal and on the scheduler's page."""

import sys
import time
from typing import TYPE_CHECKING

from etcmodel.inference.progress import SearchBar
from tasks.task import Task, say

if TYPE_CHECKING:
    from tasks.session import Session

LOG_SECONDS = 30.0
PAGE_SECONDS = 1.0


class Progress:
    def __init__(self, session: "Session", generations: int) -> None:
        self._session, self._generations, self._told = session, generations, 0.0
        # Several workers' bars would overwrite each other on one line.
        self._redrawn = sys.stderr.isatty() and Task.concurrent_tasks == 1
        self._bar = SearchBar(
            session.search.method,
            generations,
            session.search.history,
            desc=session.folder.name,
            file=sys.stderr if self._redrawn else _Lines(),
            mininterval=0.2 if self._redrawn else LOG_SECONDS,
            maxinterval=10 * LOG_SECONDS,
            delay=0 if self._redrawn else 1e-3,  # no line until there is something to say
            dynamic_ncols=self._redrawn,
        )

    def show(self, task: Task, first: int, last: int) -> None:
        """`task` is computing generations `first` to `last`."""
        best = self._bar.show(self._session.search.history)
        generation = min(self._session.generation, self._generations)
        due = time.monotonic() > self._told + PAGE_SECONDS or not first < generation < last
        if due and task.set_status_message:
            self._told = time.monotonic()
            task.set_status_message(f"Generation {generation} of {self._generations}: {best}")
            done = (generation - first + 1) / (last - first + 1)
            task.set_progress_percentage(round(100 * min(max(done, 0), 1)))

    def close(self) -> None:
        self._bar.close(self._session.finished)


class _Lines:
    """Standard error as a log file wants it: each drawing of the bar on its own line."""

    def write(self, text: str) -> None:
        if text.strip():
            say(text.strip())

    def flush(self) -> None:
        pass
