"""Columns that can carry no flux."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.network.columns import CANCELLED
from solvers import LinearProgram, Solver, SolverFailure


def blocked(balances: sp.csc_array) -> NDArray[np.bool_]:
    """Find row weights that no column lowers: a column that raises them is blocked.

    Where that is in doubt there are none, since keeping a blocked column costs only time.
    """
    weighed = sp.csr_array(balances.T)
    columns, rows = weighed.shape
    none = np.zeros(columns, bool)
    if not weighed.nnz:
        return none
    zeros, ones, free = np.zeros(columns), np.ones(columns), np.full(rows, np.inf)
    program = LinearProgram(
        matrix=sp.csc_array(sp.hstack((weighed, -sp.eye_array(columns)))),
        cost=np.concatenate((np.zeros(rows), -ones)),
        lower=np.concatenate((-free, zeros)),
        upper=np.concatenate((free, ones)),
        row_lower=zeros,
        row_upper=np.full(columns, np.inf),
    )
    try:
        weights = Solver(program).solve().primal[:rows]
    except SolverFailure:
        return none
    rise = weighed @ weights
    return none if (rise < -CANCELLED * (1 + abs(weighed) @ np.abs(weights))).any() else rise > 0.5
