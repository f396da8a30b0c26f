"""Gather what is wrong with a study, so that its user hears of it all at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from solvers.errors import EtcflowError

MAX_SHOWN = 40


class StudyErrors:
    def __init__(self) -> None:
        self.messages: dict[str, None] = {}  # datasets that share a setting share its fault

    def add(self, message: str) -> None:
        self.messages[message] = None

    @contextmanager
    def at(self, place: str = "") -> Iterator[None]:
        """Record an error in the block, and carry on after it."""
        try:
            yield
        except EtcflowError as error:
            for line in str(error).splitlines():
                self.add(f"{place}: {line}" if place else line)

    def error(self) -> EtcflowError:
        lines = list(self.messages)
        if len(lines) > MAX_SHOWN:
            lines[MAX_SHOWN:] = [f"and {len(lines) - MAX_SHOWN} more problems"]
        return EtcflowError("\n".join(lines))

    def raise_any(self) -> None:
        if self.messages:
            raise self.error()
