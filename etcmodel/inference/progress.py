"""A search's progress bar."""

from collections.abc import Mapping, Sequence
from typing import Any

from tqdm import tqdm

from etcmodel.inference.method import Method

BAR = "{desc} {percentage:3.0f}%|{bar}| {n}/{total}{postfix} [{rate_noinv_fmt}, {remaining} left]"
History = Sequence[Mapping[str, Any]]


class SearchBar:
    """Follows a search from `history` to at most `generations`. Further keywords are tqdm's."""

    def __init__(self, method: Method, generations: int, history: History, **look: Any) -> None:
        self._method, self._generations, self._shown = method, generations, False
        done, total, unit = self._position(history)
        self._bar = tqdm(initial=done, total=total, unit=unit, bar_format=BAR, miniters=0, **look)

    def _position(self, history: History) -> tuple[int, int, str]:
        row = history[-1] if history else {"generation": 0, "particles": 1, "evaluations": 0}
        generation = min(row["generation"], self._generations)
        # Where generations shrink and end early, their count says nothing of the time left.
        if (left := self._method.evaluations_left(generation, row["particles"])) is None:
            return generation, self._generations, " generations"
        left = min(left, (self._generations - generation) * row["particles"])
        return row["evaluations"], row["evaluations"] + left, " evaluations"

    def show(self, history: History) -> str:
        """Call it after each generation. Returns the best score so far, in words."""
        best, self._shown = f"best R² {history[-1]['best']:.4f}", True
        done, self._bar.total, _ = self._position(history)
        self._bar.set_postfix_str(best, refresh=False)
        self._bar.update(done - self._bar.n)
        return best

    def close(self, finished: bool) -> None:
        if finished:  # The method needed fewer generations than it was given.
            self._bar.total = self._bar.n
        if self._shown:
            self._bar.delay = 0
        self._bar.close()
