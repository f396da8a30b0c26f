"""Least squares over a polytope, by linear programs alone (Wolfe 1976, Math Program 11:128).

HiGHS's active-set method stalls on a genome-scale network, whose vertices are highly degenerate.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from etcmodel.turnover.fluxes.programs import optimum
from solvers.program import Floats, SolverFailure
from solvers.solver import Solver

GAP, RELATIVE_GAP = 1e-5, 1e-7  # on the sum of squares
MAX_VERTICES = 5000


def nearest_to_zero(solver: Solver, counted: NDArray[np.bool_], what: str) -> Floats:
    """The feasible point with the least sum of squares over the `counted` columns.

    Each solve gives the vertex that lowers the sum fastest, and with it a bound on what is left
    to gain. The point moves to the best mixture of the vertices so far.
    """
    point = optimum(solver, what)
    vertices, columns, program = point[None], np.flatnonzero(counted), solver.program
    radius = np.inf
    for _ in range(MAX_VERTICES):
        slope = np.where(counted, point, 0.0)
        # The answer is no farther from zero than this point, so the bounds may shrink to that
        # distance. The vertices then lie nearer the answer, and fewer are needed.
        if (distance := np.linalg.norm(slope) + GAP) < radius / 1.5:
            radius = distance
            box = np.maximum(program.lower, -radius), np.minimum(program.upper, radius)
            solver.set_bounds(columns, box[0][columns], box[1][columns])
        solver.set_costs(slope / max(abs(slope).max(), GAP))
        vertex = optimum(solver, what)
        if slope @ (point - vertex) <= GAP + RELATIVE_GAP * (slope @ point):
            return point
        vertices = np.vstack((vertices, vertex))
        varying = counted & (np.ptp(vertices, axis=0) > 0)
        system = np.vstack((vertices[:, varying].T, np.ones(len(vertices))))
        weights = nnls(system, np.eye(len(system))[-1], maxiter=50 * len(vertices))[0]
        vertices, weights = vertices[weights > 0], weights[weights > 0]
        point = weights @ vertices / weights.sum()
    raise SolverFailure(f"{what} did not converge", solver.program)
