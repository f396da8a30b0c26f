"""The method: an ensemble, then a warm-up, then draws until the chains have converged."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from etcmodel.inference.gauss_newton import GaussNewton
from etcmodel.inference.mcmc.chains import Chains
from etcmodel.inference.mcmc.convergence import (
    FEWEST_DRAWS,
    LEAST_ESS,
    MOST_RHAT,
    Watched,
    require_arviz,
)
from etcmodel.inference.mcmc.move import Move
from etcmodel.inference.mcmc.moves import CrankNicolson, Handover, Redraw
from etcmodel.inference.method import NO_PARENT, Archive, Ids, Method, Proposal, State
from etcmodel.inference.options import CHAINS, POPULATION, STEPS
from etcmodel.likelihood import Likelihood
from etcmodel.prior import Prior

SHARES: dict[type[Move], float] = {Redraw: 0.35, CrankNicolson: 0.15, Handover: 0.5}  # of steps
WARM_UP = 20  # generations in which the moves are tuned, and no draw is kept
JUDGED_EVERY = 5  # generations
MOST_DRAWS = 3200  # over all chains. Beyond that, every other one is dropped.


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
        learning = bool(state["age"] < WARM_UP)
        moves = [kind(self.prior, rng, state.get(kind.name), learning) for kind in SHARES]
        order = rng.choice(len(moves), self.options["steps"], p=list(SHARES.values()))
        chains = Chains(self.prior, self._likelihood, archive.try_out)
        ends = chains.walk(particles, [moves[k] for k in order])
        if len(points := [end for end in ends if end]) == len(ends):
            particles = np.array([point.particle for point in points])
        learned = {move.name: move.tuning for move in moves} | {"newest": self._watched.at(points)}
        # Particles on which the solver failed are stored too, so that they are counted and saved.
        parents = np.append(ids, np.full(len(chains.failed), NO_PARENT))
        return Proposal(np.vstack((particles, *chains.failed)), parents, state={**state, **learned})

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
