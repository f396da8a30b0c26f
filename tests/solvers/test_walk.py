"""The walk against a pool row, on a cell with a cheap route and a thrifty one."""

from collections import Counter

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import linprog

from solvers.backend import Tuning
from solvers.highs import Highs
from solvers.walk import Walk

GROWTH, UPTAKE = 0, 1
# Columns: uptake, ferment, respire, grow. Rows: growth, uptake, sugar, energy.
MATRIX = np.array([[0, 0, 0, 1], [1, 0, 0, 0], [1, -1, -1, -1], [0, 2, 20, -30.0]])
QUESTIONS = {
    "batch": (GROWTH, 1.0, [0, 0], [np.inf, 4]),
    "chemostat": (UPTAKE, -1.0, [0.1, 0], [0.1, 9]),
}


def answers(question, costs, counts):
    row, sign, lower, upper = QUESTIONS[question]
    tuning = Tuning("primal", presolve=False)
    walk = Walk(sp.csc_array(MATRIX), 2, GROWTH, costs[0], True, "highs", tuning, True, counts)
    walk.least(costs[0], np.array([0.1, 0]), np.array([0.1, 9]), 1.0)
    walk.restart(walk.solver.backend.basis())
    points = (
        walk.best(row, sign, c, np.array(lower, float), np.array(upper, float), 1.0) for c in costs
    )
    return [point and point.activity[row] for point in points]


def expected(question, cost):
    row, sign, lower, upper = QUESTIONS[question]
    bounds = [(lower[UPTAKE], upper[UPTAKE]), (0, None), (0, None), (lower[GROWTH], upper[GROWTH])]
    found = linprog(-sign * MATRIX[row], [cost], [1.0], MATRIX[2:], [0, 0], bounds)
    return pytest.approx(-sign * found.fun, rel=1e-7) if found.success else None


@pytest.fixture
def costs():
    return np.exp(np.random.default_rng(0).normal([-3, -2, 1, -1], 1.2, (40, 4)))


@pytest.mark.parametrize("question", QUESTIONS)
def test_it_ends_where_a_pool_row_would(question, costs):
    assert answers(question, costs, Counter()) == [expected(question, c) for c in costs]


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_wrong_direction_is_never_slid_along(question, costs, monkeypatch):
    direction = Highs.direction
    monkeypatch.setattr(Highs, "direction", lambda *args: direction(*args) + np.eye(4)[1] / 100)
    assert answers(question, costs, Counter()) == [expected(question, c) for c in costs]


def test_a_wrong_direction_is_no_derivative_even_after_no_step(monkeypatch):
    direction, cost = Highs.direction, np.array([0.0, 0, 0, 10])  # the walk starts at the answer
    walk = Walk(sp.csc_array(MATRIX), 2, GROWTH, cost, True, "highs", Tuning(), True, Counter())
    question = (GROWTH, 1.0, cost, np.zeros(2), np.full(2, np.inf), 1.0)
    assert walk.best(*question).per_protein[3] == pytest.approx(0.1)
    monkeypatch.setattr(Highs, "direction", lambda *args: 7 * direction(*args))
    assert walk.best(*question).per_protein is None


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_basis_that_is_not_optimal_is_never_slid_along(question, costs, monkeypatch):
    """The back end charges too much for fermenting. Recoveries load the true costs."""
    set_costs, counts = Highs.set_costs, Counter()
    monkeypatch.setattr(Highs, "set_costs", lambda highs, c: set_costs(highs, c * [1, 9, 1, 1]))
    assert answers(question, costs, counts) == [expected(question, c) for c in costs]
    assert counts["recovery_cold"] > 0
