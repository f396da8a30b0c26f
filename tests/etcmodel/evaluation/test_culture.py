"""The fast path against the whole network, solved independently."""

from dataclasses import replace

import numpy as np
import pytest

from etcmodel.evaluation.culture import FASTEST, Culture
from etcmodel.evaluation.outcomes import Wants
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.simulator import Simulator
from etcmodel.network.plain import max_growth
from etcmodel.status import Status
from etcmodel.study import Condition, Medium
from solvers.problem import PROTEIN, FluxQuestion, Objective
from tests.model_files import GROWTH, load
from tests.random_networks import growth_of, optimum, random_network, simulate, study_of


def assert_steady(network, state):
    flux, use = state.fluxes(), state.enzyme_use()
    assert np.abs(network.stoichiometry @ flux).max() < 1e-7
    assert (flux >= network.lower - 1e-7).all() and (flux <= network.upper + 1e-7).all()
    assert use[network.pooled].sum() <= network.pool * (1 + 1e-7)
    assert (use <= network.caps * (1 + 1e-6) + 1e-12).all()


@pytest.mark.parametrize("seed", range(60))
def test_batch_growth_is_the_unreduced_optimum(seed):
    network = random_network(seed, limits=seed % 4 > 0)
    log_burdens = np.random.default_rng(seed).normal(0, 1, (4, 10)) * [[0], [1], [2], [3]]
    for steady, burden in zip(simulate(network, log_burdens), np.exp(log_burdens), strict=True):
        expected = optimum(network, burden, "R1", 1)
        if expected is None:
            assert steady.status is Status.INFEASIBLE
        elif expected < 1e-7:
            assert steady.status is Status.NO_GROWTH
        else:
            assert steady.state["growth"] == pytest.approx(expected, rel=1e-6, abs=1e-8)
            assert_steady(network, steady.state)


@pytest.mark.parametrize("seed", range(40))
def test_chemostat_uptake_is_the_unreduced_least(seed):
    network = random_network(seed, limits=seed % 4 > 0)
    log_burdens = np.random.default_rng(seed).normal(0, 1.5, (4, 10))
    results = simulate(network, log_burdens, dilution=0.05)
    for steady, burden in zip(results, np.exp(log_burdens), strict=True):
        expected = optimum(network, burden, "R0", -1, {"R1": (0.05, 0.05)})
        if expected is None:
            forced = optimum(network, burden, "R1", 1) is None
            assert steady.status is (Status.INFEASIBLE if forced else Status.WASHOUT)
        else:
            assert steady.state["substrate"] == pytest.approx(-expected, rel=1e-6)
            assert_steady(network, steady.state)


def test_a_bound_that_stands_for_none_holds_when_it_is_reached():
    network = replace(random_network(3, limits=False), pool=1e4).with_bounds({"R0": (0, 1000)})
    (steady,) = simulate(network, np.zeros((1, 10)))
    assert steady.state.fluxes()[0] == pytest.approx(1000)
    assert steady.state["growth"] == pytest.approx(optimum(network, np.ones(10), "R1", 1))


@pytest.mark.parametrize("log_burden", [20.0, 200.0, 5000.0])
def test_a_melted_enzyme_is_a_knock_out(log_burden):
    network = random_network(4, limits=False)
    log_burdens = np.eye(10) * log_burden
    for enzyme, steady in enumerate(simulate(network, log_burdens)):
        caps = np.where(np.arange(10) == enzyme, 0.0, np.inf)
        expected = optimum(replace(network, caps=caps), np.ones(10), "R1", 1)
        assert growth_of(steady) == pytest.approx(expected, abs=1e-4)
        assert steady.status is not Status.FAILED


@pytest.mark.parametrize("seed", range(8))
def test_an_empty_pool_leaves_only_the_routes_that_need_none(seed):
    network = replace(random_network(seed, limits=False), pool=0.0, pooled=np.arange(10) == 3)
    network = network.with_bounds({"R0": (0, 2.0)})
    (steady,) = simulate(network, np.zeros((1, 10)))
    expected = optimum(network, np.ones(10), "R1", 1)
    assert steady.status is (Status.OPTIMAL if expected > 1e-7 else Status.NO_GROWTH)
    assert growth_of(steady) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("dilution", [0.0, 0.1])
@pytest.mark.parametrize("lacking", ["protein", "reactions"])
def test_a_cell_with_nothing_does_not_grow(lacking, dilution):
    network = random_network(4, limits=False)
    closed = network.with_bounds(dict.fromkeys(network.reactions, (0, 0)))
    study = study_of(replace(network, pool=0.0) if lacking == "protein" else closed, [30], dilution)
    wants = Wants.SCORES | Wants.DERIVATIVES | Wants.PROTEIN
    outcomes = Simulator(study).run(study.prior.mean[None], wants, np.full((1, 1), 0.1))
    assert outcomes.status == (Status.WASHOUT if dilution else Status.NO_GROWTH)
    assert outcomes.predicted == 0 and outcomes.protein == np.inf


@pytest.mark.parametrize("name", ["aerobic", "chemostat"])
def test_a_lethal_temperature_leaves_nothing_behind(demo, name):
    dataset = demo.dataset(name)
    culture, particle = Culture(demo, dataset), demo.prior.mean

    def fluxes(*celsius):
        conditions = [dataset.conditions[0]._replace(celsius=t) for t in celsius]
        log_burdens = culture.log_burdens(particle, conditions)
        results = culture.simulate(conditions, log_burdens, culture.pool(particle))
        assert not any(steady.failure for steady in results)
        return [
            s.state and [s.state[row_name] for row_name in culture.named_fluxes] for s in results
        ]

    first, lethal, again, warm = fluxes(30.0, 70.0, 30.0, 37.0)
    assert first and warm and lethal is None and again == pytest.approx(first, abs=1e-7)
    backwards = fluxes(37.0, 30.0, 70.0, 30.0)
    assert backwards[0] == pytest.approx(warm, abs=1e-7) and backwards[2] is None
    assert backwards[3] == pytest.approx(first, abs=1e-7)


def test_caps_alone_limit_a_model_without_a_pool():
    network = random_network(4, limits=False)
    network = replace(network, pool=np.inf, caps=np.full(10, 0.01), pooled=np.zeros(10, bool))
    (steady,) = simulate(network, np.zeros((1, 10)))
    expected = optimum(replace(network, pool=1.0), np.ones(10), "R1", 1)
    assert steady.state["growth"] == pytest.approx(expected) and expected > 0


@pytest.mark.parametrize("pooled", [False, True])
def test_an_endless_pool_leaves_the_medium_as_the_limit_or_nothing(pooled):
    network = replace(random_network(4, limits=False), pool=np.inf, pooled=np.full(10, pooled))
    limited = network.with_bounds({"R0": (0, 5.0)})
    (steady,) = simulate(limited, np.zeros((1, 10)))
    expected = optimum(replace(limited, pool=1e3), np.ones(10), "R1", 1)
    assert steady.state["growth"] == pytest.approx(expected) and expected > 1
    (steady,) = simulate(network, np.zeros((1, 10)))
    assert steady.status is Status.FAILED and "unbounded" in str(steady.failure)


@pytest.mark.parametrize("file", GROWTH)
def test_real_models_grow_as_published_and_as_their_whole_network(data_dir, file):
    network = load(data_dir, file)
    study = study_of(network)
    culture = Culture(study, study.datasets[0])

    def growth(log_burden, pool):
        (steady,) = culture.simulate(culture.dataset.conditions, log_burden[None], pool)
        assert_steady(replace(network, pool=pool), steady.state)
        return steady.state["growth"]

    plain = np.zeros(len(network.enzymes))
    found = [growth(plain, network.pool), growth(plain, network.pool / 2)]
    assert found == pytest.approx(GROWTH[file], abs=1e-6)
    uneven = np.random.default_rng(0).uniform(-0.3, 0.1, len(plain))
    expected = max_growth(network, np.exp(uneven))
    assert growth(uneven, network.pool) == pytest.approx(expected, abs=1e-6)


def test_a_chemostat_gives_up_the_last_trace_of_thrift_when_its_enzyme_melts(yeast):
    dataset = yeast.dataset("chemostat")
    cool = dataset.conditions[:1]
    default, written = (
        Culture(yeast, dataset, Settings(engine=e)) for e in ("reduced", "as-written")
    )
    melted = default.log_burdens(yeast.prior.mean, cool)
    melted[0, [enzyme.gene for enzyme in yeast.enzymes].index("YND1")] = 60.0
    (fast,), (plain,) = (
        c.simulate(cool, melted, c.pool(yeast.prior.mean)) for c in (default, written)
    )
    assert fast.status is Status.OPTIMAL
    assert fast.state["substrate"] == pytest.approx(plain.state["substrate"], abs=1e-6)


@pytest.mark.parametrize("engine", ["reduced", "as-written", "reframed"])
@pytest.mark.parametrize("seed", range(4))
def test_each_condition_has_its_own_medium(engine, seed):
    network = random_network(seed, limits=False).with_bounds({"R0": (0, 1.0)})
    secreted = network.reactions[-1]
    media = {
        "rich": Medium({"R0": (0, np.inf)}),
        "starved": Medium({"R0": (0, 0)}),
        "leaking": Medium({"R0": (0, 0.3), secreted: (0.02, 0.05)}),
    }
    study = study_of(network)
    conditions = [Condition(t, 0.0, medium) for t in (25.0, 35.0) for medium in ("", *media)]
    culture = Culture(study, replace(study.datasets[0], media=media), Settings(engine=engine))
    log_burdens = np.random.default_rng(seed).normal(0, 0.5, (len(conditions), 10))
    steadies = culture.simulate(conditions, log_burdens, network.pool)
    for condition, log_burden, steady in zip(conditions, log_burdens, steadies, strict=True):
        bounds = media[condition.medium].bounds if condition.medium else {}
        expected = optimum(network, np.exp(log_burden), "R1", 1, bounds) or 0
        assert growth_of(steady) == pytest.approx(expected, abs=1e-6)
    (own,) = culture.problems(log_burdens[:1], network.pool)
    assert own.optimise(FASTEST, {})["growth"] == pytest.approx(steadies[0].state["growth"])


def test_protein_keeps_its_place_among_the_objectives(demo):
    culture, at = Culture(demo, demo.dataset("aerobic")), [Condition(30.0)]
    log_burdens, pool, _ = culture.demands(demo.prior.mean, at)
    question = FluxQuestion([Objective(PROTEIN), *FASTEST], {"growth": (0.1, np.inf)})
    assert culture.ask(question, at, log_burdens, pool)["growth"] == pytest.approx(0.1, rel=1e-4)


@pytest.mark.parametrize("engine", ["reduced", "as-written"])
def test_a_burden_of_nan_fails_its_own_condition_only(demo, engine):
    culture = Culture(demo, demo.dataset("aerobic"), Settings(engine=engine))
    conditions = [Condition(30.0), Condition(35.0)]
    log_burdens, pool, _ = culture.demands(demo.prior.mean, conditions)
    log_burdens[1] = np.nan
    steadies = culture.simulate(conditions, log_burdens, pool)
    assert [steady.status for steady in steadies] == [Status.OPTIMAL, Status.FAILED]
