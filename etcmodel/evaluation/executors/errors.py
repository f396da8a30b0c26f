"""How work fails when its worker does."""

from typing import Any

from solvers.errors import EtcflowError


class WorkerLost(Exception):
    """A worker died or hung. The message says which."""


class Abandoned(EtcflowError):
    """Every worker that took this item was lost."""

    def __init__(self, message: str, item: Any = None) -> None:
        super().__init__(message)
        self.item = item
