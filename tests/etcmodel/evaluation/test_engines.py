"""The engines that solve as written, against a plain program, the kernel and known answers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from etcmodel import Evaluator
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.outcomes import Wants
from etcmodel.evaluation.settings import Settings
from solvers import EtcflowError
from solvers.backends import obstacle
from tests.processes import modules_after
from tests.programs import needs
from tests.random_networks import growth_of, optimum, random_network, study_of

ENGINES = pytest.mark.parametrize("engine", ["as-written", "reframed"])


@ENGINES
@pytest.mark.parametrize("seed", range(20))
def test_random_networks_with_caps_limits_and_forced_fluxes(engine, seed):
    network = random_network(seed)
    study = study_of(network, celsius=(20.0, 30.0, 40.0))
    (dataset,) = study.datasets
    culture = Culture(study, dataset, Settings(engine=engine, shuffle=seed % 2))
    log_burdens = np.random.default_rng(seed).normal(0, 1.5, (3, len(network.enzymes)))
    steadies = culture.simulate(dataset.conditions, log_burdens, network.pool)
    for steady, log_burden in zip(steadies, log_burdens, strict=True):
        expected = optimum(network, np.exp(log_burden), network.growth, 1) or 0
        assert growth_of(steady) == approx(expected, abs=1e-6)
        if steady.state:
            assert network.stoichiometry @ steady.state.fluxes() == approx(0, abs=1e-7)
            use = steady.state.enzyme_use()
            assert use[network.pooled].sum() <= network.pool * (1 + 1e-6)
            assert (use <= network.caps * (1 + 1e-6)).all()


@ENGINES
def test_predictions_protein_and_derivatives_are_the_kernels(demo, engine):
    particles = np.vstack([demo.prior.mean, demo.prior.draw(np.random.default_rng(1), 2)])
    wants = Wants.SCORES | Wants.PROTEIN | Wants.DERIVATIVES
    default = Evaluator(demo).run(particles, wants)
    written = Evaluator(demo, engine=engine).run(particles, wants)
    assert written.predicted == approx(default.predicted, abs=1e-5)
    assert written.protein == approx(default.protein, abs=1e-5, nan_ok=True)
    for ours, theirs in zip(written.jacobian, default.jacobian, strict=True):
        assert ours.toarray() == approx(theirs.toarray(), rel=1e-3, abs=1e-5)


@ENGINES
def test_a_result_does_not_depend_on_what_came_before(demo, engine):
    particles = demo.prior.draw(np.random.default_rng(2), 3)
    evaluator = Evaluator(demo, "three-stage", engine=engine)
    forward, backward = evaluator.run(particles), evaluator.run(particles[::-1])
    assert np.array_equal(forward.predicted, backward.predicted[::-1])


def test_the_papers_setting_on_the_demo(demo):
    """Three stages on ReFramed and Gurobi, in a process pool."""
    particles = np.vstack([demo.prior.mean, demo.prior.draw(np.random.default_rng(3), 3)])
    with Evaluator(demo, "three-stage", needs("gurobi"), "reframed", processes=2) as evaluator:
        found = evaluator.run(particles)
    assert found.predicted == approx(Evaluator(demo).run(particles).predicted, abs=1e-5)


def test_the_reduced_engine_never_imports_reframed():
    code = (
        "import sys, catalog, etcmodel; study = catalog.load_study('demo');"
        "etcmodel.Evaluator(study, 'three-stage').run(study.prior.mean[None])"
    )
    assert not {"reframed", "pyomo", "gurobipy"} & modules_after(code)


def test_what_cannot_run_is_refused_when_built(yeast):
    with pytest.raises(EtcflowError, match="reframed engine runs on highs or gurobi"):
        Evaluator(yeast, solver="pyomo:glpk", engine="reframed")
    if obstacle(needs("gurobi"), 3000, 3000):
        with pytest.raises(EtcflowError, match="licence cannot solve a model of 3,3"):
            Evaluator(yeast, solver="gurobi", engine="reframed")


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({"formulation": "three-stage"}, ["mean", "prior0", "narrow1", "near0"]),
        ({"formulation": "soft-target", "engine": "as-written"}, ["mean", "wide0", "near0"]),
        ({"solver": "gurobi"}, ["mean", "prior0", "near0"]),
        ({"engine": "reframed"}, ["near0"]),
    ],
)
def test_yeast_reference(yeast, shared_dir, settings, names):
    needs(settings.get("solver", "highs"))
    particles = pd.read_parquet(shared_dir / "reference/particles.parquet").loc[names]
    found = Evaluator(yeast, **settings).evaluate(particles).predictions
    known = pd.read_csv(shared_dir / "reference/predictions.csv")
    both = found.merge(known, on=["particle", "dataset", "temperature", "observable"])
    predicted = both["predicted_x"].where(both["status"] != "shortfall", 0)
    assert len(both) == len(found)
    assert predicted.to_numpy() == approx(both["predicted_y"].to_numpy(), abs=1e-5)
