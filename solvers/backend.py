"""What a solver library has to offer. Its answers are unchecked: use them through `Solver`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from solvers.program import Basis, Floats, Indices, LinearProgram, Solution


@dataclass(frozen=True)
class Tuning:
    """Primal simplex suits a series of cost changes, and dual simplex one of bound changes."""

    algorithm: Literal["primal", "dual", "barrier"] = "dual"
    presolve: bool = True
    scaling: bool = True
    tolerance: float = 1e-9
    seconds: float = 20.0  # for each solve
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Priority:
    """One of several ordered objectives. Later ones may worsen it by `absolute + relative·|best|`.

    `row` is the program's row whose activity is cost·x. The last objective needs none.
    """

    cost: Floats
    row: int | None = None
    maximise: bool = False
    absolute: float = 0.0
    relative: float = 0.0

    @property
    def minimised(self) -> Floats:
        return -self.cost if self.maximise else self.cost

    def allowance(self, best: float) -> float:
        return self.absolute + self.relative * abs(best)


class Backend(ABC):
    def __init__(self, tuning: Tuning) -> None:
        self.tuning = tuning

    def require(self, rows: int, columns: int, quadratic: bool) -> None:
        """Raise EtcflowError if the licence does not cover such a program."""
        return None

    @abstractmethod
    def load(self, program: LinearProgram, basis: Basis | None = None) -> None:
        """Forget everything, so that later answers depend on these arguments alone."""

    @abstractmethod
    def set_costs(self, cost: Floats) -> None: ...

    @abstractmethod
    def set_bounds(self, columns: Indices, lower: Floats, upper: Floats) -> None: ...

    @abstractmethod
    def set_row_bounds(self, rows: Indices, lower: Floats, upper: Floats) -> None: ...

    @abstractmethod
    def set_coefficients(self, rows: Indices, columns: Indices, values: Floats) -> None: ...

    @abstractmethod
    def solve(self) -> Solution: ...

    def solve_ordered(self, priorities: Sequence[Priority]) -> Solution | None:
        """Solve with the library's own multi-objective interface, if it has one to trust."""
        return None

    def basis(self) -> Basis | None:
        return None
