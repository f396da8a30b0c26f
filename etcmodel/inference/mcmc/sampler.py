"""The method: an ensemble, then a warm-up, then draws until the chains have converged."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from etcmodel.evaluation.outcomes import Evaluate
from etcmodel.inference.gauss_newton import GaussNewton
from etcmodel.inference.mcmc.chains import Chains
from etcmodel.inference.mcmc.convergence import (
    FEWEST_DRAWS,
    LEAST_ESS,
    MOST_RHAT,
    Watched,
    require_arviz,
)
from etcmodel.inference.mcmc.jumps import Handover, Reshape
from etcmodel.inference.mcmc.move import Move
from etcmodel.inference.mcmc.moves import CrankNicolson, Redraw
from etcmodel.inference.method import NO_PARENT, Archive, Ids, Method, Proposal, State
from etcmodel.inference.options import CHAINS, POPULATION, STEPS
from etcmodel.likelihood import Likelihood
from etcmodel.prior import Prior
from solvers.program import Floats

# The share of a chain's steps that each move takes.
SHARES: dict[type[Move], float] = {
    Redraw: 0.25,
    CrankNicolson: 0.2,
    Reshape: 0.1,
    Handover: 0.45,
}
WARM_UP = 20  # generations in which the moves are tuned, and no draw is kept
JUDGED_EVERY = 5  # generations
MOST_DRAWS = 3200  # over all chains. Beyond that, every other one is dropped.
# A stray chain's log-likelihood is below the median by so many interquartile ranges, and at
# least by the second number.
STRAY_RANGES, STRAY_LEAST = 2.5, 6.0


class _Walk(NamedTuple):
    """What one chain did in a generation."""

    end: Floats
    watched: np.ndarray | None  # None if the solver failed on its start
    tallies: list[Floats]  # of each move
    failed: list[Floats]  # the particles on which the solver failed


class Mcmc(Method):
    """Chains that start from the members of a gauss-newton ensemble, and sample the posterior.

    A generation is `steps` steps of every chain, and only where each one ends is stored. Until the
    ensemble is complete, the state is gauss-newton's. After that it holds:

    - `chains`: the id at which each chain stands; `age`: the generations since they started;
    - `draws`: (draw, chain) ids from every `stride`-th generation; `trace`: what is `Watched`;
    - `diagnosis`: R-hat and the effective size; and each move's tuning, under its name.
    """

    name = "mcmc"
    generations = 2000
    posterior = True
    declared = (POPULATION, CHAINS, STEPS)

    def __init__(
        self, prior: Prior, observations: pd.DataFrame, seed: int, options: Mapping[str, Any]
    ) -> None:
        require_arviz()
        super().__init__(prior, observations, seed, options)
        self._ensemble = GaussNewton(prior, observations, seed, {"population": options["chains"]})
        self._likelihood = Likelihood(observations)
        self._watched = Watched(prior, observations, self._likelihood)

    def start(self) -> State:
        return self._ensemble.start()

    def population(self, state: State) -> Ids:
        """Draws that are evenly spaced along the chains, or where these stand if there are none."""
        if "chains" not in state:
            return self._ensemble.population(state)
        ids = state["draws"].T.ravel() if state["draws"].size else np.unique(state["chains"])
        return ids[np.linspace(0, len(ids) - 1, min(self.size, len(ids))).round().astype(int)]

    def finished(self, state: State) -> bool:
        if "chains" not in state:
            return False
        (rhat, ess), draws = state["diagnosis"], state["draws"]
        enough = len(draws) >= FEWEST_DRAWS and draws.size >= self.size
        return bool(enough and rhat < MOST_RHAT and ess >= LEAST_ESS)

    def figures(self, state: State) -> dict[str, float]:
        rhat, ess = state.get("diagnosis", np.full(2, np.nan)).tolist()
        return {"rhat": rhat, "ess": ess}

    def propose(self, state: State, archive: Archive, rng: np.random.Generator) -> Proposal:
        if "chains" not in state:
            return self._ensemble.propose(state, archive, rng)
        ids, particles = state["chains"], archive.particles(state["chains"])
        moves = [kind(self.prior, rng, state.get(kind.name)) for kind in SHARES]
        how = self._likelihood, self._watched, self.options["steps"], moves
        starts = list(zip(particles, rng.integers(2**63, size=len(ids)), strict=True))
        walks = archive.try_out(partial(_walk, *how), starts)
        watched = np.array([walk.watched for walk in walks if walk.watched is not None])
        if len(watched) == len(walks):
            particles = np.array([walk.end for walk in walks])
        learned = {"newest": watched}
        if state["age"] < WARM_UP:
            for k, move in enumerate(moves):
                learned[move.name] = move.tuned(np.sum([walk.tallies[k] for walk in walks], axis=0))
        # Particles on which the solver failed are stored too, so that they are counted and saved.
        failed = [particle for walk in walks for particle in walk.failed]
        parents = np.append(ids, np.full(len(failed), NO_PARENT))
        return Proposal(np.vstack((particles, *failed)), parents, state={**state, **learned})

    def update(self, state: State, ids: Ids, archive: Archive, rng: np.random.Generator) -> State:
        if "chains" not in state:
            state = self._ensemble.update(state, ids, archive, rng)
            return self._first_state(state) if self._ensemble.finished(state) else state
        new, ends = dict(state), ids[: self.options["chains"]]
        newest = new.pop("newest")
        # If the solver failed on a chain's own particle, the generation gives no draw.
        if len(newest) == len(ends) and not np.isnan(archive.r2(ends)).any():
            new["chains"], new["age"] = ends, state["age"] + 1
            if new["age"] > WARM_UP:
                self._record(new, newest)
            elif new["age"] in (WARM_UP // 4, WARM_UP // 2):
                new["chains"] = _without_strays(ends, newest[:, 0], rng)
        return {**new, "live": np.union1d(new["chains"], new["draws"])}

    def _first_state(self, ensemble: State) -> State:
        members, count = self._ensemble.population(ensemble), self.options["chains"]
        return {
            "chains": np.resize(members, count),  # A member that was left out starts no chain.
            "age": np.array(0),
            "draws": np.empty((0, count), np.int64),
            "stride": np.array(1),
            "diagnosis": np.full(2, np.nan),
            "live": np.unique(members),
        }

    def _record(self, state: dict[str, Any], newest: np.ndarray) -> None:
        """Keep the chains' particles as draws, if it is their turn."""
        sampled = state["age"] - WARM_UP
        if sampled % state["stride"]:
            return
        draws = np.vstack((state["draws"], state["chains"]))
        trace = np.array([*state.get("trace", ()), newest])
        room = max(MOST_DRAWS, 2 * self.size, 2 * FEWEST_DRAWS * len(newest))
        if draws.size >= room and len(draws) % 2 == 0:
            draws, trace, state["stride"] = draws[1::2], trace[1::2], 2 * state["stride"]
        state |= {"draws": draws, "trace": trace}
        if sampled % JUDGED_EVERY == 0:
            state["diagnosis"] = np.array(self._watched.diagnose(trace))


def _walk(
    likelihood: Likelihood,
    watched: Watched,
    steps: int,
    moves: list[Move],
    evaluate: Evaluate,
    starts: Sequence[tuple[Floats, int]],
) -> list[_Walk]:
    """A generation of some chains, each from its particle and with its own seed."""
    prior, (particles, seeds) = moves[0].prior, zip(*starts, strict=True)
    own, orders = [], []
    for rng in map(np.random.default_rng, seeds):
        own.append([type(move)(prior, rng, move.tuning) for move in moves])
        orders.append([own[-1][k] for k in rng.choice(len(moves), steps, p=[*SHARES.values()])])
    chains = Chains(prior, likelihood, evaluate)
    return [
        _Walk(
            end.particle if end else particles[k],
            watched.at([end])[0] if end else None,
            [move.tally for move in own[k]],
            chains.failed.get(k, []),
        )
        for k, end in enumerate(chains.walk(np.array(particles), orders))
    ]


def _without_strays(chains: Ids, log_likelihoods: Floats, rng: np.random.Generator) -> Ids:
    """Each chain that fits far worse than the rest moves to where another stands.

    A member of the ensemble can end in a local optimum that has next to no probability. A chain
    may never leave it, and would then keep all the others from converging.
    """
    low, median, high = np.quantile(log_likelihoods, [0.25, 0.5, 0.75])
    stray = log_likelihoods < median - max(STRAY_RANGES * (high - low), STRAY_LEAST)
    return np.where(stray, rng.choice(chains[~stray], len(chains)), chains)
