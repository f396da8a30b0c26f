import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from etcmodel import Evaluator
from etcmodel.evaluation.outcomes import Outcomes, Wants
from etcmodel.inference.mcmc import jumps, sampler
from etcmodel.inference.mcmc.chains import Chains
from etcmodel.inference.mcmc.convergence import Watched
from etcmodel.inference.search import infer
from etcmodel.inference.toy import Toy
from etcmodel.likelihood import Likelihood
from etcmodel.parameters.thermal import thermal_prior
from etcmodel.status import Status
from solvers.errors import EtcflowError
from tests.searches import resume, searching

SMALL = {"population": 8, "chains": 4, "steps": 3}


class Melting:
    """Any of three unlike enzymes can explain why growth halves in the heat."""

    prior = thermal_prior(
        "ABC",
        np.array([[318.0, 303, -5000], [321, 306, -5000], [320, 312, -4000]]),
        np.array([[3.0, 4, 1000], [5, 4, 1000], [4, 3, 0]]),
    )
    observations = Toy.observations.assign(
        temperature=[40.0, 42.0], observable="growth", observed=[0.8, 0.45], driver=True
    )
    masses, widths = np.array([0.3, 1.0, 0.1]), np.array([1.0, 1.5, 0.8])

    def run(self, particles, wants=Wants.SCORES, targets=None):
        tm, topt = (particles[:, None, self.prior.where(kind)] for kind in ("Tm", "Topt"))
        kelvin = np.array([[313.15], [315.15]])
        costs = self.masses * np.exp((kelvin - tm) / self.widths + (305 - topt) / 10)
        growth, jacobian = 1 / (1 + costs.sum(axis=2)), None
        if Wants.DERIVATIVES in wants:
            slopes = np.stack((costs / self.widths, costs / 10, 0 * costs), axis=-1)
            slopes = slopes.reshape(-1, 2, 9) * growth[..., None] ** 2
            jacobian = np.fromiter(map(sp.csr_array, slopes), object)
        status = np.zeros(growth.shape, np.int8)
        return Outcomes(growth[:, 0], growth[:, :1], growth, status, jacobian)


LIKELIHOOD = Likelihood(Melting.observations)
WATCHED = Watched(Melting.prior, Melting.observations, LIKELIHOOD)


@pytest.fixture(scope="module")
def exact():
    """Independent draws from Melting's posterior, by rejection."""
    rng = np.random.default_rng(0)
    draws = Melting.prior.draw(rng, 200_000)
    misfit = (LIKELIHOOD.residuals(Melting().run(draws).predicted) ** 2).sum(axis=1)
    return draws[misfit / 2 < rng.exponential(size=len(draws))]


def walked(particles, moves=()):
    """The chains' particles after these moves, and what is watched of them."""
    ends = Chains(Melting.prior, LIKELIHOOD, Melting().run).walk(
        particles, [moves] * len(particles)
    )
    return np.array([end.particle for end in ends]), WATCHED.at(ends)


@pytest.mark.parametrize("kind", sampler.SHARES)
def test_each_move_leaves_the_posterior_unchanged(kind, exact):
    """Under detailed balance, a step is as likely to raise any quantity as to lower it."""
    move = kind(Melting.prior, np.random.default_rng(1))
    if move.name == "handover":  # Any tuning must do.
        move.tuning[:4] = [[0.0, 1.5, -1.0], [0, 0, 0], [4, 0, 0], [0, 0.3, 0]]
    described = []
    for moves in ([], [move]):
        particles, watched = walked(exact[-2000:], moves)
        squares, blamed = (particles - Melting.prior.mean) ** 2, watched[:, -1:] == [0, 1, 2]
        described.append(np.column_stack((particles, squares, watched[:, :-1], blamed)))
    changes = described[1] - described[0]
    assert changes.any(axis=1).sum() > 150
    assert (np.abs(changes.sum(axis=0)) <= 3.5 * np.sqrt((changes**2).sum(axis=0))).all()
    assert not changes[:, 8].any()  # C's dCpt is fixed.


def test_chains_that_all_blame_one_enzyme_find_each_ones_probability(exact):
    rng, blamed, seen = np.random.default_rng(2), walked(exact[:1500])[1][:, -1].astype(int), []
    moves = [kind(Melting.prior, rng) for kind in sampler.SHARES]
    particles = exact[:1500][blamed == 2][:40]
    for _ in range(6):
        particles, _ = walked(particles, 2 * moves)
        moves = [type(move)(Melting.prior, rng, move.tuned(move.tally)) for move in moves]
    for _ in range(25):
        particles, watched = walked(particles, [*moves, moves[-1]])
        seen.extend(watched[:, -1].astype(int))
    np.testing.assert_allclose(np.bincount(seen) / 1000, np.bincount(blamed) / 1500, atol=0.07)


def test_offsets_are_learned_before_any_handover_succeeds(exact, monkeypatch):
    monkeypatch.setattr(jumps, "HOPELESS", np.inf)
    move = jumps.Handover(Melting.prior, np.random.default_rng(0))
    assert (walked(exact[:200], [move])[0] == exact[:200]).all()
    assert move.tuned(move.tally)[0].argmax() == Melting.masses.argmax()


def test_chains_that_blame_different_enzymes_have_not_converged():
    trace = np.random.default_rng(0).normal(size=(100, 8, 5)).astype(np.float32)
    trace[..., 2], trace[..., 4] = 7.0, trace[..., 4] > 0  # A constant prediction is no fault.
    rhat, ess = WATCHED.diagnose(trace)
    assert rhat < 1.02 and ess > 500
    trace[:, 0, 4] = 2
    assert WATCHED.diagnose(trace)[0] > 1.05
    assert np.isnan(WATCHED.diagnose(np.zeros_like(trace))).all()


@pytest.fixture
def brief(monkeypatch):
    """The warm-up ends soon, and the draws are soon thinned."""
    for name, value in {"WARM_UP": 2, "MOST_DRAWS": 16, "FEWEST_DRAWS": 2}.items():
        monkeypatch.setattr(sampler, name, value)


def sampling(target):
    search = searching("mcmc", target, **SMALL)
    while "chains" not in search.state:
        search.advance()
    return search


def test_chains_resume_bit_for_bit_and_keep_few_particles(brief, demo):
    learning = replace(demo.dataset("anaerobic"), learns_error=True)
    target = Evaluator(replace(demo, datasets=(learning,)))
    whole = sampling(target)
    for _ in range(12):
        resumed = resume(searching("mcmc", target, **SMALL), whole)
        last, again = whole.advance(), resumed.advance()
        np.testing.assert_array_equal(again.particles, last.particles)
        np.testing.assert_equal((again.ids, again.state), (last.ids, last.state))
        assert len(last.ids) == 4 < last.row["particles"] and len(last.state["live"]) <= 20
    assert last.state["stride"] == 4 and not last.finished
    history = pd.DataFrame(whole.history)
    assert history["particles"].sum() == last.row["evaluations"]
    assert last.row["evaluations"] - last.row["unstored"] == last.ids[-1] + 1


def test_chains_do_not_depend_on_the_workers(brief, demo):
    def ends(processes):
        with Evaluator(demo.select(["anaerobic"]), processes=processes) as target:
            search = searching("mcmc", target, **SMALL)
            particles = demo.prior.mean + np.arange(4)[:, None]
            state = search.method._first_state({"best": np.arange(4)})
            search.restore([{"generation": 0, "evaluations": 4}], state, particles, np.zeros(4))
            last = [search.advance() for _ in range(3)][-1]
            return last.particles, last.state, last.row

    np.testing.assert_equal(ends(1), ends(2))


def test_only_a_chain_that_fits_far_worse_is_moved():
    rng, chains = np.random.default_rng(0), np.arange(16)
    usual = 65 - np.linspace(0, 3, 16) ** 2
    assert (sampler._without_strays(chains, usual, rng) == chains).all()
    moved = sampler._without_strays(chains, np.append(usual[:-1], 46), rng)
    assert (moved[:-1] == chains[:-1]).all() and moved[-1] < 15


def test_a_failed_candidate_is_refused_and_counted(brief):
    class Failing(Toy):
        broken = False

        def run(self, particles, wants=Wants.SCORES, targets=None):
            outcomes = super().run(particles, wants, targets)
            failed = self.broken & (np.abs(particles[:, 0]) < 0.5)
            status = np.where(failed[:, None], Status.FAILED, outcomes.status)
            # A failure must count even where the numbers look perfect.
            predicted = np.where(failed[:, None], [0.0, 2.0], outcomes.predicted)
            r2 = np.where(failed, np.nan, outcomes.r2)
            return replace(outcomes, r2=r2, predicted=predicted, status=status)

    search = sampling(Failing())
    search.target.broken = True
    assert sum(search.advance().row["failed"] for _ in range(10)) > 0
    assert (np.abs(search.archive.particles(search.state["live"])[:, 0]) > 0.5).all()


def test_it_refuses_to_start_without_arviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(EtcflowError, match="install it with pip install arviz"):
        infer(Toy(), "mcmc")
