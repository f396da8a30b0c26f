import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import lsq_linear

from etcmodel.turnover.fluxes.nearest import nearest_to_zero
from solvers import LinearProgram, Solver


@pytest.mark.parametrize("seed", range(5))
def test_least_squares_by_linear_programs(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(8, 5)), 3 * rng.normal(size=8)
    counted = np.arange(13) >= 5
    reach = np.where(counted, np.inf, 0.5)
    program = LinearProgram(sp.csc_array(np.c_[a, -np.eye(8)]), np.zeros(13), -reach, reach, b, b)
    found = nearest_to_zero(Solver(program), counted, "a test")
    np.testing.assert_allclose(found[:5], lsq_linear(a, b, (-0.5, 0.5), "bvls").x, atol=5e-3)
