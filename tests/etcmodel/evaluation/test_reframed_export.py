from dataclasses import replace

import numpy as np
import pytest
import reframed
from pytest import approx
from reframed.solvers.solution import Status

import etcmodel
from etcmodel import Evaluator
from etcmodel.evaluation.reframed_export import to_reframed
from solvers import EtcflowError
from tests.random_networks import random_network, study_of


@pytest.fixture(autouse=True)
def no_solver_chosen(monkeypatch):
    monkeypatch.setattr(reframed.solvers, "default_solver", None)


def mean_of(study):
    return study.frame(study.prior.mean)


def predicted_growth(study, particle):
    predictions = Evaluator(study).evaluate(particle).predictions
    return predictions[predictions["observable"] == "growth"]


def test_fba_gives_the_evaluators_growth(demo):
    evaluator, particle = Evaluator(demo), mean_of(demo).iloc[0]
    for row in predicted_growth(demo, mean_of(demo)).itertuples():
        solution = reframed.FBA(evaluator.to_reframed(particle, row.temperature, row.dataset))
        assert (solution.fobj or 0) == approx(row.predicted, abs=1e-7)
    assert reframed.FBA(evaluator.to_reframed(particle, 95)).status is Status.INFEASIBLE


@pytest.mark.parametrize("seed", range(8))
def test_random_networks_survive_sbml(tmp_path, seed):
    network = random_network(seed)
    odd = tuple(f"{name} (é)-[c]" for name in network.metabolites)
    study = study_of(replace(network, metabolites=odd), celsius=(36.0,), saturation=0.5)
    reframed.save_cbmodel(to_reframed(study, mean_of(study), 36), str(tmp_path / "model.xml"))
    solution = reframed.FBA(reframed.load_cbmodel(str(tmp_path / "model.xml")))
    expected = predicted_growth(study, mean_of(study))["predicted"].item()
    assert (solution.fobj or 0) == approx(expected, abs=1e-6)


def test_the_saved_model_is_one_that_etcflow_reads(demo, tmp_path):
    model = to_reframed(demo, mean_of(demo), 30)
    reframed.save_cbmodel(model, str(tmp_path / "model.xml"))
    network = etcmodel.read_model(tmp_path / "model.xml")
    assert network.max_growth() == approx(reframed.FBA(model).fobj)
    assert {e.id for e in network.enzymes} == {e.id for e in demo.datasets[0].network.enzymes}


def test_reframeds_own_methods_run_on_highs(demo):
    model = to_reframed(demo, mean_of(demo), 30)
    growth, pool = model.biomass_reaction, "R_prot_pool_exchange"
    best = reframed.FBA(model, reduced_costs=True, shadow_prices=True)
    smaller = reframed.FBA(model, constraints={pool: (0, best.values[pool] - 0.01)})
    assert best.fobj - smaller.fobj == approx(0.01 * best.reduced_costs[pool])
    assert best.shadow_prices["M_prot_pool"] == approx(-best.reduced_costs[pool])
    assert reframed.pFBA(model).values[growth] == approx(best.fobj)
    ranges = reframed.FVA(model, 0.5, [growth])
    assert ranges[growth] == approx([best.fobj / 2, best.fobj])
    with pytest.raises(EtcflowError, match="unknown reaction 'nonesuch'"):
        reframed.FBA(model, "nonesuch")


def test_a_solver_that_the_user_chose_stays(demo, monkeypatch):
    monkeypatch.setattr(reframed.solvers, "default_solver", "cplex")
    to_reframed(demo, mean_of(demo), 30)
    assert reframed.solvers.default_solver == "cplex"


def test_bad_input(demo):
    for particle, celsius, message in [
        (demo.frame(np.tile(demo.prior.mean, (2, 1))), 30, "one particle"),
        (demo.prior.mean[None], 30, "DataFrame"),
        (mean_of(demo), 303.15, "°C"),
        (mean_of(demo), np.nan, "°C"),
        (mean_of(demo).iloc[0, 1:], 30, "lack the column"),
    ]:
        with pytest.raises(EtcflowError, match=message):
            to_reframed(demo, particle, celsius)


def test_yeast_grows_as_published(yeast):
    assert reframed.FBA(to_reframed(yeast, mean_of(yeast), 42)).fobj == approx(0.262096, abs=1e-5)
