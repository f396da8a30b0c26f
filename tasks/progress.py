"""Showing a search's progress, in the terminal and on the scheduler's page."""

import sys
import time
from typing import TYPE_CHECKING

from tqdm import tqdm

from tasks.task import Task, say

if TYPE_CHECKING:
    from tasks.session import Session

BAR = "{desc} {percentage:3.0f}%|{bar}| {n}/{total}{postfix} [{rate_noinv_fmt}, {remaining} left]"
LOG_SECONDS = 30.0
PAGE_SECONDS = 1.0


class Progress:
    def __init__(self, session: "Session", generations: int) -> None:
        self._session, self._generations, self._told = session, generations, 0.0
        self._shown = False
        # Where generations shrink and end early, their count says nothing of the time left.
        unit = "generation" if session.evaluations_left is None else "evaluations"
        # Several workers' bars would overwrite each other on one line.
        self._redrawn = sys.stderr.isatty() and Task.concurrent_tasks == 1
        self._bar = tqdm(
            desc=session.folder.name,
            total=generations,
            initial=(session.row or {}).get(unit, 0),
            unit=" generations" if unit == "generation" else " evaluations",
            bar_format=BAR,
            file=sys.stderr if self._redrawn else _Lines(),
            mininterval=0.2 if self._redrawn else LOG_SECONDS,
            maxinterval=10 * LOG_SECONDS,
            miniters=0,
            delay=0 if self._redrawn else 1e-3,  # no line until there is something to say
            dynamic_ncols=self._redrawn,
        )

    def show(self, task: Task, first: int, last: int) -> None:
        """`task` is computing generations `first` to `last`."""
        row, self._shown = self._session.row or {}, True
        generation = min(row["generation"], self._generations)
        best = f"best R² {row['best']:.4f}"
        self._bar.set_postfix_str(best, refresh=False)
        if (left := self._session.evaluations_left) is None:
            self._bar.update(generation - self._bar.n)
        else:
            allowed = (self._generations - generation) * row["particles"]
            self._bar.total = row["evaluations"] + min(left, allowed)
            self._bar.update(row["evaluations"] - self._bar.n)
        due = time.monotonic() > self._told + PAGE_SECONDS or not first < generation < last
        if due and task.set_status_message:
            self._told = time.monotonic()
            task.set_status_message(f"Generation {generation} of {self._generations}: {best}")
            done = (generation - first + 1) / (last - first + 1)
            task.set_progress_percentage(round(100 * min(max(done, 0), 1)))

    def close(self) -> None:
        if self._session.finished:  # the method needed fewer generations than it was given
            self._bar.total = self._bar.n
        if self._shown:
            self._bar.delay = 0
        self._bar.close()


class _Lines:
    """Standard error as a log file wants it: each drawing of the bar on its own line."""

    def write(self, text: str) -> None:
        if text.strip():
            say(text.strip())

    def flush(self) -> None:
        pass
