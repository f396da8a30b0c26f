"""The user's model that a network was read from, which an export writes the fit back into."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class ModelSource:
    """`pool` and `growth` are as `read_model` takes them."""

    file: Path | bytes = field(repr=False)  # A model in memory is kept as compressed COBRA JSON.
    sha256: str = ""  # of the file at that path
    pool: str | None = None
    growth: str | None = None
