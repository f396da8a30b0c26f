"""The formulations on a chemostat small enough to solve by hand, on every engine and solver.

Growth takes 10 ATP and maintenance 1. Respiration makes 10 ATP from a substrate for 0.1 g of
enzyme, and fermentation 2 for 0.005 g. At D = 0.1 the cell needs 2 ATP, so with 0.02 g it respires
it all, and below 0.005 g it washes out.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from pytest import approx

from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.pooled import PooledProblem
from etcmodel.evaluation.settings import Settings
from etcmodel.network.network import Enzyme, Network
from etcmodel.status import Status
from etcmodel.thermal import Maintenance
from solvers import Tuning
from solvers.backends import make_backend
from solvers.formulations import FORMULATIONS
from solvers.formulations.targets import locked
from solvers.problem import GROWTH, MAINTENANCE, PROTEIN, SUBSTRATE
from tests.programs import needs
from tests.random_networks import study_of

WAYS = {
    "kernel": {},
    "as written": {"engine": "as-written"},
    "shuffled and cold": {"engine": "as-written", "shuffle": 3, "warm": False, "solver_seed": 2},
    "gurobi": {"solver": "gurobi"},
    "glpk": {"solver": "pyomo:glpk", "engine": "as-written"},
    "reframed": {"engine": "reframed", "shuffle": 1},
    "reframed on gurobi": {"engine": "reframed", "solver": "gurobi"},
}
everywhere = pytest.mark.parametrize("way", WAYS)


@cache
def culture(formulation, way, slack=0.0):
    network = Network(
        reactions=("R0", "respire", "ferment", "upkeep", "grow"),
        metabolites=("substrate", "atp"),
        stoichiometry=sp.csc_array(np.array([[1.0, -1, -1, 0, 0], [0, 10, 2, -1, -10]])),
        lower=np.zeros(5),
        upper=np.full(5, 1000.0),
        growth="grow",
        enzymes=(Enzyme("oxidase"), Enzyme("decarboxylase")),
        demand=sp.csr_array(np.array([[0, 0.1, 0, 0, 0], [0, 0, 0.005, 0, 0]])),
        pool=0.1,
        pooled=np.ones(2, bool),
        caps=np.full(2, np.inf),
    )
    study = study_of(network, dilution=0.1)
    dataset = replace(study.datasets[0], maintenance=Maintenance("upkeep", 1.0))
    needs(WAYS[way].get("solver", "highs"))
    return Culture(study, dataset, Settings(formulation, slack=slack, **WAYS[way]))


def solve(formulation, way, pool, log_burdens=(0.0, 0.0), slack=0.0):
    chemostat = culture(formulation, way, slack)
    return chemostat.simulate(chemostat.dataset.conditions, np.array([log_burdens]), pool)[0]


def readings(steady):
    return [steady.state[row_name] for row_name in (MAINTENANCE, GROWTH, SUBSTRATE, PROTEIN)]


@everywhere
@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_all_agree_where_the_chemostat_is_feasible(formulation, way):
    for pool, burdens, substrate, protein in [
        (0.1, (0, 0), 0.2, 0.02),
        (0.0125, (0, 0), 0.6, 0.0125),
        (0.1, (300, 0), 1.0, 0.005),
    ]:
        steady = solve(formulation, way, pool, burdens)
        assert steady.status is Status.OPTIMAL
        assert readings(steady) == approx([1, 0.1, substrate, protein], abs=1e-6)


@everywhere
@pytest.mark.parametrize("formulation", ["three-stage", "lexicographic"])
def test_hard_formulations_wash_out(formulation, way):
    assert solve(formulation, way, 0.005 * (1 + 1e-5)).status is Status.OPTIMAL
    assert solve(formulation, way, 0.005 * (1 - 1e-5)).status is Status.WASHOUT
    assert solve(formulation, way, 0.1, (300, 300)).status is Status.WASHOUT


@everywhere
def test_soft_target_gives_up_growth_then_maintenance_without_a_jump(way):
    for pool, maintenance, growth in [(0.00499, 1, 0.0996), (0.004, 1, 0.06), (0.001, 0.4, 0)]:
        steady = solve("soft-target", way, pool)
        assert steady.status is Status.SHORTFALL
        assert readings(steady) == approx([maintenance, growth, 200 * pool, pool], abs=1e-6)
    assert readings(solve("soft-target", way, 0.1, (300, 300)))[:3] == approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("formulation", FORMULATIONS)
def test_a_pool_within_rounding_of_the_edge_is_no_failure(demo, formulation):
    """Solvers may call such a program infeasible, and no ray stands out enough to prove it."""
    (dataset,) = demo.select(["chemostat"]).datasets
    default, written = (
        Culture(demo, dataset),
        Culture(demo, dataset, Settings(formulation, engine="as-written")),
    )
    for particle in demo.prior.draw(np.random.default_rng(0), 4):
        for condition in dataset.conditions:
            burdens = default.log_burdens(particle, [condition])
            (problem,) = default.problems(burdens, 1.0)
            needed = problem.least_protein(locked(0.1, default.maintenance(condition.celsius)))[
                PROTEIN
            ]
            for short in (1e-13, 1.4e-12, 3e-12):
                (steady,) = written.simulate([condition], burdens, needed * (1 - short))
                assert steady.status is not Status.FAILED


def test_slack_lets_three_stage_buy_protein_with_substrate():
    steady = solve("three-stage", "kernel", 0.1, slack=0.1)
    assert readings(steady) == approx([1, 0.1, 0.22, 0.019625])


def test_three_stage_that_loses_feasibility_has_failed_and_not_washed_out(monkeypatch):
    honest = PooledProblem.optimise

    def rounded_down(self, objectives, bounds):
        if SUBSTRATE in bounds:
            bounds = {**bounds, SUBSTRATE: (0, bounds[SUBSTRATE][1] - 1e-6)}
        return honest(self, objectives, bounds)

    monkeypatch.setattr(PooledProblem, "optimise", rounded_down)
    steady = solve("three-stage", "kernel", 0.1)
    assert steady.status is Status.FAILED and steady.failure.program is not None


def test_lexicographic_on_gurobi_uses_its_multi_objective_interface(monkeypatch):
    Gurobi = type(make_backend(needs("gurobi"), Tuning()))
    asked, honest = [], Gurobi.solve_ordered
    monkeypatch.setattr(Gurobi, "solve_ordered", lambda *a: asked.append(a[1]) or honest(*a))
    solve("lexicographic", "gurobi", 0.1)
    assert [len(priorities) for priorities in asked] == [2]
    assert not culture("lexicographic", "gurobi").counts


@everywhere
@pytest.mark.parametrize("log_burden", [0, 20, 100])
def test_least_protein_ignores_the_pool(way, log_burden):
    (problem,) = culture("three-stage", way).problems(np.full((1, 2), log_burden), 0.001)
    demands = {GROWTH: (0.1, 0.1), MAINTENANCE: (1, 1)}
    assert problem.least_protein(demands)[PROTEIN] == approx(0.005 * np.exp(log_burden))
    assert problem.least_protein({**demands, SUBSTRATE: (0, 0.19)}) is None
