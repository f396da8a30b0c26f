"""Linear programs: one interface, its back ends, recovery, and the chemostat formulations."""

from solvers.backend import Tuning
from solvers.errors import EtcflowError
from solvers.program import LinearProgram, Solution, SolverFailure, Verdict
from solvers.solver import Solver

__all__ = [
    "EtcflowError",
    "LinearProgram",
    "Solution",
    "Solver",
    "SolverFailure",
    "Tuning",
    "Verdict",
]
