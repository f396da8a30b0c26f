"""Small linear programs with known answers, and the back ends that are installed."""

import numpy as np
import pytest
import scipy.sparse as sp

from solvers import LinearProgram
from solvers.backends import obstacle

INF = np.inf


def needs(backend):
    if reason := obstacle(backend):
        pytest.skip(reason)
    return backend


def arrays(*values):
    return [np.array(value) for value in values]


def program(matrix, cost, lower, upper, row_lower, row_upper, curvature=None):
    vectors = (np.array(v, float) for v in (cost, lower, upper, row_lower, row_upper))
    bent = None if curvature is None else np.array(curvature, float)
    return LinearProgram(sp.csc_array(np.array(matrix, float)), *vectors, bent)


def diet():
    """Rows of every kind. The optimum is (3, 1, 2) at a cost of 9, with duals (3, -1, 0, 0, 0)."""
    matrix = [[1, 1, 0], [1, 0, 0], [1, -1, -1], [0, 1, 1], [1, 2, 3]]
    return program(
        matrix, [2, 3, 0], [0, 0, -INF], [INF] * 3, [4, 1, 0, -INF, -INF], [INF, 3, 0, 50, INF]
    )


def random_program(seed, rows=8, columns=14):
    """Feasible and bounded, by construction."""
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(rows, columns)) * (random.random((rows, columns)) < 0.5)
    point = random.uniform(0, 5, columns)
    below, above = random.choice([0, 0, 1, INF], (2, rows))
    activity = matrix @ point
    cost = random.normal(size=columns)
    upper = np.where(cost > 0, INF, 10)
    return program(matrix, cost, 0 * point, upper, activity - below, activity + above)
