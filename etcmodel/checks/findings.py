"""One problem with a study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    error: bool  # an error stops a run; a warning goes in its report
    place: str  # a key of the study file, and a table's row where there is one
    message: str

    def __str__(self) -> str:
        return f"{'error' if self.error else 'warning'}: {self.place}: {self.message}"


def place_of(dataset: str, origin: str = "") -> str:
    return f"datasets.{dataset}" + (f" ({origin})" if origin else "")
