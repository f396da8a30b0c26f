from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import linprog

from catalog.storage.cache import DiskCache
from catalog.turnover import ecoli as published
from etcmodel.turnover.features import log_flux
from etcmodel.turnover.fluxes import environments
from etcmodel.turnover.fluxes.environments import EnvironmentSolver, Sampler, mean_flux
from solvers import EtcflowError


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
    rng, seen = np.random.default_rng(1), set()
    while len(seen) < 2:
        environment = sampler.draw(rng)
        solver = EnvironmentSolver(sampler.program, sampler.growth)
        if (reduced := solver.fluxes(environment)) is not None:
            seen.add(environment.aerobic)
            limits = zip(sampler.exchanges, environment.limits, strict=True)
            network = ecoli.network.with_bounds({e.id: (-limit, 1000) for e, limit in limits})
            assert (sampler.growth @ reduced, sampler.total @ reduced) == pytest.approx(
                two_stages(network), rel=1e-4
            )


def test_shadow_prices_rule_out_only_environments_that_cannot_grow(sampler):
    rng = np.random.default_rng(0)
    anaerobic = [e for e in (sampler.draw(rng) for _ in range(200)) if not e.aerobic]
    screening, plain = (EnvironmentSolver(sampler.program, sampler.growth) for _ in range(2))
    starved = 0
    for environment in anaerobic:
        plain._starved.clear()
        expected = plain.fluxes(environment) is None
        assert (screening.fluxes(environment) is None) == expected
        starved += expected
    assert 5 * len(screening._starved) < starved < len(anaerobic)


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

    monkeypatch.setattr(environments, "BATCH", 20)
    whole = mean_flux(sampler, 50)
    mean_flux(sampler, 20, cache=DiskCache(tmp_path))
    assert whole.equals(mean_flux(sampler, 50, mapper=backwards, cache=DiskCache(tmp_path)))
    assert len(list(tmp_path.iterdir())) == 3
    labelled = published.labels().query("target == 'kappmax'")["direction"]
    theirs = published.features()["log10_flux"][labelled]
    assert theirs.corr(whole[whole > 0], "spearman") > 0.85


def test_the_mean_does_not_depend_on_the_order_of_the_model(sampler, ecoli, monkeypatch):
    monkeypatch.setattr(environments, "BATCH", 10)
    network = ecoli.network
    rows, columns = map(np.random.default_rng(0).permutation, network.stoichiometry.shape)
    shuffled = replace(
        network,
        reactions=tuple(network.reactions[j] for j in columns),
        metabolites=tuple(network.metabolites[i] for i in rows),
        stoichiometry=sp.csc_array(network.stoichiometry[rows][:, columns]),
        lower=network.lower[columns],
        upper=network.upper[columns],
    )
    usual, other = (log_flux(mean_flux(s, 20)).sort_index() for s in (sampler, Sampler(shuffled)))
    np.testing.assert_allclose(usual, other, atol=1e-5)


def test_routes_that_tie_share_the_flux(small):
    network = small.network
    j = network.column("GLY")
    twinned = replace(
        network,
        reactions=(*network.reactions, "twin"),
        stoichiometry=sp.hstack((network.stoichiometry, network.stoichiometry[:, [j]]), "csc"),
        lower=np.append(network.lower, network.lower[j]),
        upper=np.append(network.upper, network.upper[j]),
    )
    flux = mean_flux(Sampler(twinned), 2 * environments.BATCH)
    assert flux["twin"] > 0 and flux["twin"] == pytest.approx(flux["GLY"], rel=0.1)


def test_a_model_that_cannot_grow_is_refused(small):
    with pytest.raises(EtcflowError, match="does not grow on glc"):
        Sampler(small.network.with_bounds({"GLY": (0, 0)}))
