"""How particles are evaluated."""

from dataclasses import dataclass

from solvers.errors import EtcflowError, unknown
from solvers.formulations import FORMULATIONS

ENGINES = ("reduced", "as-written", "reframed")


@dataclass(frozen=True)
class Settings:
    formulation: str = "lexicographic"
    solver: str = "highs"
    engine: str = "reduced"
    slack: float = 0.0  # three-stage: the share by which uptake may pass its minimum
    # The rest is for comparing formulations: none of it should change an answer.
    recovery: bool = True
    warm: bool = True  # false: every solve starts cold
    solver_seed: int = 0
    shuffle: int = 0  # a seed for the order of rows and columns; zero keeps the network's

    def __post_init__(self) -> None:
        if self.formulation not in FORMULATIONS:
            raise EtcflowError(unknown("formulation", self.formulation, FORMULATIONS))
        if self.engine not in ENGINES:
            raise EtcflowError(unknown("engine", self.engine, ENGINES))
        if not 0 <= self.slack < 1:
            raise EtcflowError(f"slack is a share from 0 up to 1, not {self.slack}")
