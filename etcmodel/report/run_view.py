"""What a report knows of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from etcmodel.analysis.selection import Selection
from etcmodel.prior import Prior
from etcmodel.study import Study
from solvers.program import Floats


@dataclass(frozen=True, eq=False)
class RunView:
    label: str
    folder: str
    settings: Mapping[str, Any]  # by option, the method's own included
    study: Study | None  # None for the toy problem
    prior: Prior
    history: pd.DataFrame
    ended: bool  # more generations would change nothing
    scores: pd.DataFrame  # of the final population
    population: pd.DataFrame
    selection: Selection
    sample: Floats  # of the selected particles
    warnings: Sequence[str]
    versions: Mapping[str, str]
    inputs: Mapping[str, str]  # file to SHA-256

    @property
    def generations(self) -> int:
        return int(self.history["generation"].iloc[-1])

    @property
    def evaluations(self) -> int:
        return int(self.history["evaluations"].iloc[-1])

    def replicates(self, other: "RunView") -> bool:
        """Whether the two differ in their seed and in nothing else."""
        ignored = dict.fromkeys(("seed", "study"))
        same = {**self.settings, **ignored} == {**other.settings, **ignored}
        return (
            same and self.inputs == other.inputs and self.settings["seed"] != other.settings["seed"]
        )
