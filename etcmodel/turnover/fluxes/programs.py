"""What the flux programs here share."""

import numpy as np
import scipy.sparse as sp

from etcmodel.network.network import Network
from solvers.errors import EtcflowError
from solvers.program import Floats, Indices, Verdict
from solvers.solver import Solver

NO_FLUX = 1e-9  # mmol/gDW/h: the solver's tolerance


def optimum(solver: Solver, what: str) -> Floats:
    solution = solver.solve()
    if solution.verdict is not Verdict.OPTIMAL:
        raise EtcflowError(f"{what} is {solution.verdict}: check the model's bounds")
    return solution.primal


def balances(network: Network, columns: Indices) -> sp.csr_array:
    """The stoichiometry of these columns, without the metabolites that none of them has."""
    matrix = network.stoichiometry[:, columns].tocsr()
    return matrix[np.diff(matrix.indptr) > 0]


def open_bounds(network: Network) -> tuple[Floats, Floats]:
    """The bounds, without the directions that make or need a dead-end metabolite."""
    lower, upper = network.lower.copy(), network.upper.copy()
    made, used = (1.0 * (network.stoichiometry * sign > 0) for sign in (1, -1))
    while True:
        forward, backward = 1.0 * (upper > 0), 1.0 * (lower < 0)
        makers, users = made @ forward + used @ backward, used @ forward + made @ backward
        alone = (made + used) @ np.maximum(forward, backward) == 1
        stuck, lacking = 1.0 * ((users == 0) | alone), 1.0 * ((makers == 0) | alone)
        no_forward = (stuck @ made + lacking @ used > 0) & (upper > 0) & (lower <= 0)
        no_backward = (stuck @ used + lacking @ made > 0) & (lower < 0) & (upper >= 0)
        if not (no_forward.any() or no_backward.any()):
            return lower, upper
        upper[no_forward], lower[no_backward] = 0.0, 0.0
