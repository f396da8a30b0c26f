"""What a report knows of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from etcmodel.analysis.claims import Claims
from etcmodel.analysis.selection import Selection
from etcmodel.prior import Prior
from etcmodel.study import Study
from solvers.program import Floats


@dataclass(frozen=True)
class Commands:
    """What a reader can type next. Whoever made the run knows that, and may leave any out."""

    repeat: str = ""  # makes the same run
    compare: str = ""  # compares it with other seeds, after running one if there is none
    rescue: str = ""
    export: str = ""
    validate: str = ""


@dataclass(frozen=True, eq=False)
class RunView:
    label: str
    settings: Mapping[str, Any]  # by option, the method's own included
    study: Study | None  # None for the toy problem
    prior: Prior
    history: pd.DataFrame
    claims: Claims
    observations: pd.DataFrame
    misfit: pd.DataFrame  # from `misfit_table`; empty for the toy problem
    scores: pd.DataFrame  # of the final population
    population: pd.DataFrame
    selection: Selection
    sample: Floats  # of the selected particles
    warnings: Sequence[str]
    versions: Mapping[str, str]
    inputs: Mapping[str, str]  # file to SHA-256
    credits: Mapping[str, str]  # of the inputs that are public files, by SHA-256
    commands: Commands = Commands()

    @property
    def generations(self) -> int:
        return int(self.history["generation"].iloc[-1])

    @property
    def evaluations(self) -> int:
        return int(self.history["evaluations"].iloc[-1])

    @property
    def chains(self) -> str:
        """How well its Markov chains agree, in words. It is empty for a method that has none."""
        if "rhat" not in self.history:
            return ""
        rhat, ess = self.history[["rhat", "ess"]].iloc[-1]
        return f"R-hat is at most {rhat:.3f}, and the effective size at least {ess:,.0f}"

    def same_data(self, other: "RunView") -> bool:
        """Whether the two fitted the same measurements of the same cultures, under any names."""
        mine, theirs = (run.observations.drop(columns="dataset") for run in (self, other))
        shared = list(mine.columns.intersection(theirs.columns))
        return mine[shared].equals(theirs[shared]) and self._cultures() == other._cultures()

    def _cultures(self) -> list[tuple[str, str]]:
        return [(d.kind, d.network.checksum) for d in self.study.datasets] if self.study else []

    def replicates(self, other: "RunView") -> bool:
        """Whether the two differ in their seed and in nothing else."""
        ignored = dict.fromkeys(("seed", "study"))
        same = {**self.settings, **ignored} == {**other.settings, **ignored}
        return (
            same and self.inputs == other.inputs and self.settings["seed"] != other.settings["seed"]
        )
