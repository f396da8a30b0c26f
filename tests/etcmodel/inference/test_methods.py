"""What every method promises."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from etcmodel import Evaluator
from etcmodel.evaluation.outcomes import Wants
from etcmodel.inference.choice import METHODS
from etcmodel.inference.search import infer
from etcmodel.inference.toy import OPTIONS, Toy
from etcmodel.status import Status
from tests.particles import thermal_of, with_saturation
from tests.searches import resume, searching

every_method = pytest.mark.parametrize("name", METHODS)


def small(name):
    own = {"gauss-newton": {"population": 3}, "mcmc": {"population": 3, "chains": 4, "steps": 2}}
    return own.get(name, {"population": 6, "children": 4})


class Failing(Toy):
    """The solver fails on a third of all particles, scattered everywhere."""

    def run(self, particles, wants=Wants.SCORES, targets=None):
        outcomes = super().run(particles, wants, targets)
        failed = (np.abs(particles[:, 0]) * 1e9).astype(int) % 3 == 0
        outcomes.r2[failed] = outcomes.predicted[failed] = np.nan
        outcomes.status[failed] = Status.FAILED
        return outcomes


class Linear(Toy):
    """Here the posterior is known."""

    slopes = np.array([[1.0, 0.5], [0.0, 0.1]])
    sparse, observations = sp.csr_array(slopes), Toy.observations.assign(observed=[0.3, 0.1])

    def run(self, particles, wants=Wants.SCORES, targets=None):
        jacobian = np.fromiter([self.sparse] * len(particles), object)
        outcomes = super().run(particles, wants if Wants.PROTEIN in wants else Wants.SCORES)
        return replace(outcomes, predicted=particles @ self.slopes.T, jacobian=jacobian)


@pytest.fixture(scope="module")
def cramped(demo):
    """Tm and Topt have one mean, the saturation may well be drawn negative, and dCpt is fixed."""
    prior = demo.prior
    mean, sd = np.append(prior.mean, 0.5), np.append(prior.sd, 1.0)
    thermal_of(prior, mean)[:, 1] = thermal_of(prior, mean)[:, 0]
    thermal_of(prior, sd)[:, 2] = 0
    return Evaluator(with_saturation(demo.select(["anaerobic"]), 0.5, 1.0).with_prior(mean, sd))


@every_method
def test_every_particle_is_within_the_prior(name, cramped):
    search, prior = searching(name, cramped, **small(name)), cramped.prior
    for _ in range(15):
        particles = search.advance().particles
        tm, topt, dcpt = thermal_of(prior, particles).T
        assert (tm > topt).all() and (topt > 0).all() and (particles[:, -1] > 0).all()
        np.testing.assert_allclose(dcpt.T - thermal_of(prior, prior.mean)[:, 2], 0, atol=1e-6)


@every_method
def test_a_search_resumes_from_any_state_bit_for_bit(name, demo):
    target = Evaluator(demo.select(["chemostat"]))
    whole = searching(name, target, **small(name))
    whole.advance()
    for _ in range(22):
        resumed = resume(searching(name, target, **small(name)), whole)
        last, again = whole.advance(), resumed.advance()
        np.testing.assert_array_equal(again.particles, last.particles)
        for key, value in last.state.items():
            np.testing.assert_array_equal(again.state[key], value)
        if last.finished:
            break


@every_method
def test_only_the_seed_changes_a_result(name, demo):
    target, results = Evaluator(demo.select(["anaerobic"])), []
    for seed, threads in [(1, 1), (1, 4), (2, 1)]:
        with threadpool_limits(threads):
            results.append(infer(target, name, seed, 4, **small(name)).particles)
    pd.testing.assert_frame_equal(results[0], results[1], check_exact=True)
    assert not np.array_equal(results[0], results[2])


@every_method
def test_a_failed_particle_never_enters_the_population(name):
    search, failures = searching(name, Failing(), **OPTIONS[name]), []
    while search.generation < 60 and not search.finished:
        generation = search.advance()
        failures.append(generation.row["failed"])
        assert not np.isnan(search.archive.r2(generation.population)).any()
    assert failures[0] > 0
    assert len(set(generation.population)) == 32
    assert generation.row["best"] > 0.6


@every_method
def test_the_fit_improves(name):
    history = infer(Toy(), name, 0, 200, **OPTIONS[name]).history
    assert history["r2_q50"].iloc[-1] > history["r2_q50"].iloc[0] + 0.1


@every_method
def test_a_fixed_parameter_keeps_its_exact_value(name):
    target = Toy()
    target.prior = replace(Toy.prior, mean=np.array([0.0, 0.7]), sd=np.array([0.2, 0.0]))
    assert (infer(target, name, 0, 30, **OPTIONS[name]).particles["y"] == 0.7).all()


@pytest.mark.parametrize("name", [name for name in METHODS if METHODS[name].posterior])
def test_a_linear_posterior_is_recovered(name):
    target, options = Linear(), {"chains": 8, "steps": 40} if name == "mcmc" else {}
    result = infer(target, name, population=150, **options)
    scaled = target.slopes / 0.05
    covariance = np.linalg.inv(scaled.T @ scaled + np.eye(2) / 0.2**2)
    mean = covariance @ scaled.T @ target.observations["observed"].to_numpy() / 0.05
    white = (result.particles.to_numpy() - mean) @ np.linalg.cholesky(np.linalg.inv(covariance))
    assert result.finished and len(white) == 150
    np.testing.assert_allclose(white.mean(axis=0), 0, atol=0.25)
    np.testing.assert_allclose(np.cov(white.T), np.eye(2), atol=0.3)


def test_a_search_says_whether_it_was_cut_short():
    assert not infer(Toy(), generations=2, population=2).finished
    whole = infer(Toy(), population=2)
    assert whole.finished and not whole.left_out
