"""The contract that every back end meets, with recovery off so that no other stands in for it."""

from dataclasses import replace

import highspy
import numpy as np
import pytest
from pytest import approx

from solvers import EtcflowError, Solver, Tuning, Verdict, backends
from solvers.backend import Priority
from solvers.backends import require_backend
from solvers.proofs import separates
from solvers.staged import solve_staged
from tests.programs import INF, arrays, diet, needs, program, random_program


@pytest.fixture(params=backends.USUAL)
def backend(request):
    return needs(request.param)


@pytest.mark.parametrize("algorithm", ["primal", "dual", "barrier"])
def test_optimum_and_duals(backend, algorithm):
    solution = Solver(diet(), backend, Tuning(algorithm), recovery=False).solve()
    assert solution.primal == approx([3, 1, 2])
    assert solution.duals == approx([3, -1, 0, 0, 0], abs=1e-8)


def test_changes_apply_and_reset_undoes_them(backend):
    solver = Solver(diet(), backend, recovery=False)
    solver.solve()
    solver.set_costs(np.array([3.0, 2.0, 0.0]))
    assert solver.solve().primal == approx([1, 3, -2])
    solver.set_bounds(*arrays([1], [0.0], [2.5]))
    assert solver.solve().primal == approx([1.5, 2.5, -1])
    solver.set_row_bounds(*arrays([0, 2], [5.0, 1.0], [5.0, 1.0]))
    assert solver.solve().primal == approx([2.5, 2.5, -1])
    solver.set_coefficients(*arrays([0], [1], [1.6]))
    assert solver.solve().primal == approx([1, 2.5, -2.5])
    solver.reset()
    assert solver.solve().primal == approx([3, 1, 2])


def test_an_equation_can_become_a_range_and_back(backend):
    solver = Solver(replace(diet(), cost=np.array([2.0, 3.0, 0.1])), backend, recovery=False)
    for lower, upper, third in [(1.0, 1.0, 1), (-1.0, 4.0, -2), (2.0, 2.0, 0)]:
        solver.set_row_bounds(*arrays([2], [lower], [upper]))
        assert solver.solve().primal == approx([3, 1, third], abs=1e-8)


@pytest.mark.parametrize("presolve", [True, False])
def test_infeasibility_comes_with_a_ray(backend, presolve):
    solver = Solver(diet(), backend, Tuning(presolve=presolve), recovery=False)
    solver.set_bounds(*arrays([1], [0.0], [0.5]))
    solution = solver.solve()
    assert solution.verdict is Verdict.INFEASIBLE
    assert separates(solver.program, solution.ray)
    solver.set_bounds(*arrays([1], [0.0], [INF]))
    assert solver.solve().primal == approx([3, 1, 2])


def test_crossed_bounds_and_empty_rows(backend):
    def verdict(*sides):
        return Solver(program([[1, 0], [0, 0]], [1, 0], *sides), backend).solve().verdict

    assert verdict([0, 1], [9, 2], [1, -1], [2, 1]) is Verdict.OPTIMAL
    assert verdict([3, 1], [2, 2], [1, -1], [9, 1]) is Verdict.INFEASIBLE
    assert verdict([0, 1], [9, 2], [1, 1], [2, 2]) is Verdict.INFEASIBLE


def test_unbounded(backend):
    endless = program([[1, -1]], [-1, 0], [0, 0], [INF, INF], [1], [1])
    assert Solver(endless, backend, recovery=False).solve().verdict is Verdict.UNBOUNDED


@pytest.mark.parametrize("seed", range(5))
def test_random_programs_agree(backend, seed):
    lp = random_program(seed)
    found = Solver(lp, backend, recovery=False).solve().primal
    assert lp.cost @ found == approx(lp.cost @ Solver(lp).solve().primal, abs=1e-5)


def test_ordered_objectives(backend):
    lp = program([*np.eye(3), [1, 1, 1]], [0] * 3, [0] * 3, [4] * 3, [0] * 4, [9, 9, 9, 6])
    x, y, z = np.eye(3)
    priorities = [Priority(y, 1, True, 1e-8), Priority(z, 2, True, 1e-8), Priority(x, None, True)]
    solver = Solver(lp, backend, recovery=False)
    assert solve_staged(solver, priorities).primal == approx([0, 4, 2], abs=1e-6)
    solver.reset()
    solver.set_row_bounds(*arrays([3], [13.0], [14.0]))
    assert solve_staged(solver, priorities).verdict is Verdict.INFEASIBLE


@pytest.mark.parametrize("name", ["highs", "gurobi"])
def test_quadratic_objective(name):
    bowl = program([[1, 1]], [0, 0], [0, 0], [INF, INF], [3], [3], curvature=[2, 4])
    assert Solver(bowl, needs(name), recovery=False).solve().primal == approx([2, 1], abs=1e-6)


@pytest.mark.parametrize("source", ["highs", "gurobi"])
@pytest.mark.parametrize("target", ["highs", "gurobi"])
def test_a_basis_carries_over(source, target):
    """With no objective every vertex is optimal, so the solver stays where the basis puts it."""
    lp = random_program(1)
    first = Solver(lp, needs(source))
    vertex = first.solve().primal
    second = Solver(replace(lp, cost=0 * lp.cost), needs(target), Tuning(presolve=False))
    second.reset(first.backend.basis())
    assert second.solve().primal == approx(vertex)


def test_gurobi_orders_objectives_itself():
    lp = program([[1, 1]], [0, 0], [0, 0], [4, 4], [0], [6])
    priorities = [Priority(cost, maximise=True) for cost in np.eye(2)[::-1]]
    assert Solver(lp, needs("gurobi")).backend.solve_ordered(priorities).primal == approx([2, 4])


@pytest.mark.parametrize("name", ["cplex", "pyomo", "pyomo:", "highs:ipm", ""])
def test_unknown_solver(name):
    with pytest.raises(EtcflowError, match="choose from highs, gurobi, pyomo:NAME"):
        require_backend(name)


def test_missing_solver_is_one_message(monkeypatch, capfd):
    needs("pyomo:glpk")
    with pytest.raises(EtcflowError, match="Pyomo finds no solver 'nonesuch'"):
        require_backend("pyomo:nonesuch")
    assert capfd.readouterr() == ("", "")
    monkeypatch.setattr(backends, "find_spec", lambda package: None)
    with pytest.raises(EtcflowError, match="pip install gurobipy"):
        require_backend("gurobi")


def test_licence_limit_is_one_message(capfd):
    require_backend(needs("gurobi"), 300, 1500)
    message = backends.obstacle("gurobi", 3389, 6743)
    if message is None:
        pytest.skip("this is a full licence")
    assert "3,389 rows and 6,743 columns" in message and "--solver highs" in message
    assert capfd.readouterr() == ("", "")


def test_highs_after_other_code_used_it_with_more_threads():
    highspy.Highs.resetGlobalScheduler(True)
    other = highspy.Highs()
    other.silent()
    other.setOptionValue("threads", 2)
    other.run()
    try:
        assert Solver(diet(), recovery=False).solve().primal == approx([3, 1, 2])
    finally:
        highspy.Highs.resetGlobalScheduler(True)
