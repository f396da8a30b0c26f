import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import linprog, lsq_linear

from catalog.cache import DiskCache
from catalog.turnover import ecoli as published
from etcmodel.turnover.fluxes import environments
from etcmodel.turnover.fluxes.environments import TUNING, Sampler, mean_flux
from etcmodel.turnover.fluxes.fit import Measurement, fit_fluxes
from etcmodel.turnover.fluxes.nearest import nearest_to_zero
from solvers import EtcflowError, LinearProgram, Solver


@pytest.fixture(scope="module")
def sampler(ecoli):
    return Sampler(ecoli.network)


def two_stages(network):
    """Growth and total flux by parsimonious FBA as written, on the whole network."""
    matrix = sp.hstack((network.stoichiometry, -network.stoichiometry))
    lower, upper = (
        np.clip(np.append(a, -b), 0, 1000)
        for a, b in ((network.lower, network.upper), (network.upper, network.lower))
    )
    j = network.column(network.growth)

    def solve(cost):
        return linprog(
            cost, A_eq=matrix, b_eq=np.zeros(matrix.shape[0]), bounds=np.c_[lower, upper]
        ).fun

    lower[j] = growth = -solve(-1.0 * (np.arange(len(lower)) == j)) * (1 - 1e-9)
    return growth, solve(np.ones(len(lower)))


def test_one_reduced_program_is_parsimonious_fba(sampler, ecoli):
    rng, solver, seen = np.random.default_rng(1), Solver(sampler.program, tuning=TUNING), set()
    while len(seen) < 2:
        environment = sampler.draw(rng)
        if (reduced := sampler.solve(solver, environment)) is not None:
            seen.add(environment.aerobic)
            limits = zip(sampler.exchanges, environment.limits, strict=True)
            network = ecoli.network.with_bounds({e.id: (-limit, 1000) for e, limit in limits})
            flux = sampler.expand(reduced)
            assert (flux[network.growth], flux.sum()) == pytest.approx(
                two_stages(network), rel=1e-4
            )


def test_every_environment_offers_the_same_carbon(sampler):
    rng, carbons = (
        np.random.default_rng(0),
        np.array([e.organic * e.carbons for e in sampler.exchanges]),
    )
    drawn = [sampler.draw(rng) for _ in range(200)]
    assert all(e.limits[carbons > 0] @ carbons[carbons > 0] == pytest.approx(60) for e in drawn)
    assert 0.4 < np.mean([e.aerobic for e in drawn]) < 0.6


def test_the_mean_is_the_same_in_any_order_and_after_a_stop(sampler, tmp_path, monkeypatch):
    def backwards(function, items):
        return [function(item) for item in list(items)[::-1]][::-1]

    monkeypatch.setattr(environments, "CHUNK", 20)
    whole = mean_flux(sampler, 50)
    mean_flux(sampler, 20, cache=DiskCache(tmp_path))
    assert whole.equals(mean_flux(sampler, 50, mapper=backwards, cache=DiskCache(tmp_path)))
    assert len(list(tmp_path.iterdir())) == 3
    labelled = published.labels().query("target == 'kappmax'")["direction"]
    theirs = published.features()["log10_flux"][labelled]
    assert theirs.corr(whole[whole > 0], "spearman") > 0.85


def test_a_model_that_cannot_grow_is_refused(small):
    with pytest.raises(EtcflowError, match="does not grow on glc"):
        Sampler(small.network.with_bounds({"GLY": (0, 0)}))


@pytest.mark.parametrize("seed", range(5))
def test_least_squares_by_linear_programs(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(8, 5)), 3 * rng.normal(size=8)
    counted = np.arange(13) >= 5
    reach = np.where(counted, np.inf, 0.5)
    program = LinearProgram(sp.csc_array(np.c_[a, -np.eye(8)]), np.zeros(13), -reach, reach, b, b)
    found = nearest_to_zero(Solver(program), counted, "a test")
    np.testing.assert_allclose(found[:5], lsq_linear(a, b, (-0.5, 0.5), "bvls").x, atol=5e-3)


def test_the_fit_meets_the_data_then_spends_the_rest_on_atp(small):
    measured = [Measurement({"EX_glc": 1}, -4.0), Measurement({"BIOMASS": 1}, 0.25)]
    fluxes = dict(
        zip(small.network.reactions, fit_fluxes(small.network, measured).fluxes, strict=True)
    )
    # 8 pyruvate: 3 for biomass and 5 respired. ATP is 8 + 60, less 15 for growth.
    assert [fluxes[r] for r in ("RESP", "FERM", "ATPM")] == pytest.approx([5, 0, 53], abs=0.05)


def test_carbon_13_fluxes_fit_as_in_the_paper(ecoli):
    measured = published.carbon13_fluxes()["glucose"]
    fit = fit_fluxes(ecoli.network, measured)
    assert np.corrcoef(fit.fitted, [m.value for m in measured])[0, 1] > 0.99
    assert fit.fluxes[ecoli.network.column(ecoli.network.growth)] == pytest.approx(0.65, abs=0.02)
    for absent in ("EX_gal_e", "EX_glyc_e", "EX_succ_e"):
        assert fit.fluxes[ecoli.network.column(absent)] >= 0
    assert abs(ecoli.network.stoichiometry @ fit.fluxes).max() < 1e-6
