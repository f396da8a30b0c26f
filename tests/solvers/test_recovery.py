"""Faults injected into real back ends: each is caught, and none becomes an answer."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from solvers import Solution, Solver, SolverFailure, Tuning, Verdict, recovery
from solvers.backend import Priority
from solvers.highs import Highs
from solvers.proofs import elastic, separates
from solvers.scaling import Rescaled
from solvers.staged import solve_staged
from tests.programs import INF, arrays, diet, needs, program, random_program

NOTHING = np.empty(0)
FAULTS = {
    "false infeasible": lambda s: Solution(Verdict.INFEASIBLE, NOTHING),
    "false ray": lambda s: Solution(Verdict.INFEASIBLE, NOTHING, ray=np.array([1.0, -1, 0, 0, 0])),
    "false unbounded": lambda s: Solution(Verdict.UNBOUNDED, NOTHING),
    "not the best": lambda s: replace(s, primal=np.array([1.0, 3.0, -2.0])),
    "out of bounds": lambda s: replace(s, primal=s.primal * 0.9999),
    "nan primal": lambda s: replace(s, primal=s.primal * np.nan),
    "nan duals": lambda s: replace(s, duals=s.duals * np.nan),
    "no duals": lambda s: replace(s, duals=None),
    "time-out": lambda s: Solution(Verdict.UNKNOWN, NOTHING),
    "exception": lambda s: 1 / 0,
}


@pytest.fixture
def inject(monkeypatch):
    def spoil(fault, times):
        honest, left = Highs.solve, iter(range(times))

        def solve(self):
            return honest(self) if next(left, None) is None else FAULTS[fault](honest(self))

        monkeypatch.setattr(Highs, "solve", solve)

    return spoil


@pytest.mark.parametrize("fault", FAULTS)
def test_one_fault_costs_a_cold_start(inject, fault):
    inject(fault, 1)
    solver = Solver(diet())
    assert solver.solve().primal == approx([3, 1, 2])
    assert solver.counts == {"recovery_cold": 1}
    solver.set_costs(np.array([3.0, 2.0, 0.0]))
    assert solver.solve().primal == approx([1, 3, -2])
    assert solver.counts == {"recovery_cold": 1} and solver.backend.tuning == Tuning()


@pytest.mark.parametrize("fault", FAULTS)
def test_without_recovery_a_fault_is_a_failure_with_its_program(inject, fault):
    inject(fault, 1)
    solver = Solver(diet(), recovery=False)
    with pytest.raises(SolverFailure) as failure:
        solver.solve()
    assert Solver(failure.value.program).solve().primal == approx([3, 1, 2])
    assert solver.solve().primal == approx([3, 1, 2])


@pytest.mark.parametrize(("times", "steps"), [(2, 2), (3, 3), (6, 3), (7, 4)])
def test_steps_come_in_order(inject, times, steps):
    needs("gurobi")
    inject("out of bounds", times)
    solver = Solver(diet())
    assert solver.solve().primal == approx([3, 1, 2])
    assert solver.counts == {f"recovery_{step}": 1 for step in recovery.STEPS[:steps]}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_back_end_that_always_lies_is_never_believed(inject, monkeypatch, fault):
    inject(fault, 1000)
    monkeypatch.setattr(recovery, "second_opinion", lambda name, program: None)
    with pytest.raises(SolverFailure, match="no recovery helped"):
        Solver(diet()).solve()


def test_a_false_optimum_of_an_infeasible_program(monkeypatch):
    solver = Solver(diet())
    stale = solver.solve()
    solver.set_bounds(*arrays([1], [0.0], [0.5]))
    monkeypatch.setattr(solver.backend, "solve", lambda: stale)
    assert solver.solve().verdict is Verdict.INFEASIBLE


@pytest.mark.parametrize("name", ["highs", "gurobi"])
def test_a_real_time_limit(name):
    solver = Solver(random_program(0, 150, 250), needs(name), Tuning(seconds=1e-6), recovery=False)
    with pytest.raises(SolverFailure, match="no verdict within its limits"):
        solver.solve()


@pytest.mark.parametrize("bad", [np.nan, INF])
def test_bad_numbers_never_reach_the_back_end(bad):
    solver = Solver(diet(), recovery=False)
    for change in (
        lambda: solver.set_costs(np.array([bad, 0, 0])),
        lambda: solver.set_bounds(*arrays([0, 1], [-INF, bad], [INF, INF])),
        lambda: solver.set_row_bounds(*arrays([0], [-INF], [-bad])),
        lambda: solver.set_coefficients(*arrays([0], [0], [bad])),
        lambda: solver.load(program([[bad]], [1], [0], [1], [0], [1])),
        lambda: solver.load(program([[1]], [1], [bad], [INF], [0], [1])),
    ):
        with pytest.raises(SolverFailure, match="NaN"):
            change()
    assert solver.solve().primal == approx([3, 1, 2])


def test_a_coefficient_that_highs_refuses_is_rescaled():
    solver = Solver(program([[1.0, 1.0]], [-1, -1], [0, 0], [1, 1], [0], [2]))
    solver.set_coefficients(*arrays([0], [0], [1e16]))
    assert solver.solve().primal == approx([0, 1], abs=1e-12)
    assert solver.counts == {"recovery_cold": 1, "recovery_rescale": 1}


@pytest.mark.parametrize("seed", range(20))
def test_no_ray_separates_a_feasible_program(seed):
    lp, random = random_program(seed), np.random.default_rng(seed)
    rays = [*random.normal(size=(20, 8)), Solver(lp).solve().duals, np.zeros(8)]
    assert not any(separates(lp, ray) for ray in [*rays, Solver(elastic(lp)).solve().duals])


@pytest.mark.parametrize("margin", [1e-2, 1e-5, 1e-8, 1e-10, 1e-13, 0, -1e-13, -1e-8, -1e-2])
@pytest.mark.parametrize("seed", range(5))
def test_the_edge_of_feasibility_always_has_a_verdict(seed, margin):
    lp = random_program(seed)
    best = lp.cost @ Solver(lp).solve().primal
    matrix = np.vstack([lp.matrix.toarray(), lp.cost])
    sides = np.append(lp.row_lower, -INF), np.append(lp.row_upper, best + margin)
    verdict = Solver(program(matrix, -lp.cost, lp.lower, lp.upper, *sides)).solve().verdict
    if abs(margin) > 1e-6 or margin >= 0:
        assert verdict is (Verdict.OPTIMAL if margin >= 0 else Verdict.INFEASIBLE)


def test_rescaling_keeps_the_answer():
    lp = program([[1e-6, 1e-3], [1e4, 0]], [2e-3, 3], [0, 0], [INF, INF], [4e-3, 0], [INF, 3e7])
    scaled = Rescaled(lp)
    solution = scaled.restore(Solver(scaled.program).solve())
    assert solution.primal == approx([3000, 1])
    assert solution.duals == approx([3000, -1e-7])
    assert np.ptp(np.log2(scaled.program.matrix.data)) < 3


@pytest.mark.parametrize(
    "wrong",
    [
        Solution(Verdict.OPTIMAL, np.array([4.0, 2.0])),
        Solution(Verdict.OPTIMAL, np.array([np.nan, 4.0])),
        Solution(Verdict.INFEASIBLE, NOTHING),
    ],
)
def test_a_wrong_multi_objective_answer(monkeypatch, wrong):
    monkeypatch.setattr(Highs, "solve_ordered", lambda self, priorities: wrong)
    lp = program([[1, 1], [0, 1]], [0, 0], [0, 0], [4, 4], [0, 0], [6, INF])
    priorities = [Priority(np.array([0, 1.0]), 1, True), Priority(np.array([1.0, 0]), None, True)]
    solver = Solver(lp)
    assert solve_staged(solver, priorities).primal == approx([2, 4])
    assert solver.counts == {"recovery_stages": 1}
    with pytest.raises(SolverFailure, match="multi-objective"):
        solve_staged(Solver(lp, recovery=False), priorities)


def test_a_later_objective_survives_a_residual_in_the_one_before(monkeypatch):
    """The first answer breaks a bound within tolerance, and a steep row makes much of that."""
    lp = program([[1e4, -1], [0, 1]], [0, 0], [0, 0], [1, INF], [0, 0], [0, INF])
    solver = Solver(lp, recovery=False)
    lucky = [Solution(Verdict.OPTIMAL, np.array([1, 1e4]) * (1 + 5e-8), np.array([1.0, 0]))]
    honest = solver.backend.solve
    monkeypatch.setattr(solver.backend, "solve", lambda: lucky.pop() if lucky else honest())
    priorities = [Priority(np.array([0, 1.0]), 1, True), Priority(np.array([1.0, 0]))]
    assert solve_staged(solver, priorities).primal == approx([1, 1e4])


def test_a_large_entry_cannot_magnify_a_small_excess(monkeypatch):
    solver = Solver(program([[1, 1e8]], [-1, 0], [0, 0], [2, INF], [-INF], [1]))
    refunded = Solution(Verdict.OPTIMAL, np.array([2, -1e-8]), np.zeros(1))
    monkeypatch.setattr(solver.backend, "solve", lambda: refunded)
    assert solver.solve().primal == approx([1, 0])


def test_an_infinite_value_is_not_within_a_bound(monkeypatch):
    solver = Solver(program([[1.0]], [-1], [0], [2], [-INF], [5]))
    endless = Solution(Verdict.OPTIMAL, np.array([INF]), np.zeros(1))
    monkeypatch.setattr(solver.backend, "solve", lambda: endless)
    assert solver.solve().primal == approx([2])


def test_infeasibility_can_be_proved_where_the_solver_reaches_no_verdict(inject):
    solver = Solver(diet())
    solver.set_bounds(*arrays([1], [0.0], [0.5]))
    inject("time-out", 2)
    assert solver.solve().verdict is Verdict.INFEASIBLE
    assert solver.counts == {"recovery_cold": 1}
