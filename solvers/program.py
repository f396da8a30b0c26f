"""Linear programs and their solutions, as values."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from solvers.errors import EtcflowError

Floats = NDArray[np.float64]
Indices = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class LinearProgram:
    """Minimise cost·x + ½ Σ curvature x², with x and matrix @ x between their bounds."""

    matrix: sp.csc_array
    cost: Floats
    lower: Floats
    upper: Floats
    row_lower: Floats
    row_upper: Floats
    curvature: Floats | None = None


class Verdict(StrEnum):
    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"
    UNBOUNDED = "unbounded"
    UNKNOWN = "unknown"  # only from a back end: a Solver recovers or raises


@dataclass(slots=True, eq=False)
class Solution:
    """`duals` are d objective / d row bound. `ray` is the row weights that prove infeasibility."""

    verdict: Verdict
    primal: Floats
    duals: Floats | None = None
    ray: Floats | None = None
    activity: Floats | None = None  # matrix @ primal, set when the answer is checked


@dataclass(frozen=True, eq=False)
class Basis:
    """The state of each column, then of each row."""

    LOWER, BASIC, UPPER, FREE = 0, 1, 2, 3

    columns: NDArray[np.int8]
    rows: NDArray[np.int8]


class SolverFailure(EtcflowError):
    """No back end gave an answer that passed the checks. Carries the program that shows it."""

    def __init__(self, reason: str, program: LinearProgram | None = None) -> None:
        super().__init__(reason)
        self.program = program
