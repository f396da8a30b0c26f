"""A search's progress bar."""

from typing import TYPE_CHECKING, Any

from tqdm import tqdm

if TYPE_CHECKING:
    from etcmodel.inference.search import Search

BAR = "{desc} {percentage:3.0f}%|{bar}| {n}/{total}{postfix} [{rate_noinv_fmt}, {remaining} left]"


class SearchBar:
    """Follows a search that may go as far as `generations`. Further keywords are tqdm's."""

    def __init__(self, search: "Search", generations: int, **look: Any) -> None:
        self._search, self._generations, self._shown = search, generations, False
        done, total, unit = self._position()
        self._bar = tqdm(initial=done, total=total, unit=unit, bar_format=BAR, miniters=0, **look)

    def _position(self) -> tuple[int, int, str]:
        search = self._search
        row = search.history[-1] if search.history else {"particles": 0, "evaluations": 0}
        generation = min(max(search.generation, 0), self._generations)
        # Where generations shrink and end early, their count says nothing of the time left.
        if (left := search.method.evaluations_left(search.generation, row["particles"])) is None:
            return generation, self._generations, " generations"
        if search.history:
            left = min(left, (self._generations - generation) * row["particles"])
        return row["evaluations"], row["evaluations"] + left, " evaluations"

    def show(self) -> str:
        """Call it after each generation. Returns the best score so far, in words."""
        best, self._shown = f"best R² {self._search.history[-1]['best']:.4f}", True
        done, self._bar.total, _ = self._position()
        self._bar.set_postfix_str(best, refresh=False)
        self._bar.update(done - self._bar.n)
        return best

    def close(self) -> None:
        if self._search.finished:  # The method needed fewer generations than it was given.
            self._bar.total = self._bar.n
        if self._shown:
            self._bar.delay = 0
        self._bar.close()
