"""Sequential Monte Carlo approximate Bayesian calculation (Li et al. 2021, Nat Commun 12:190)."""

from dataclasses import replace

import numpy as np

from etcmodel.inference.method import Archive, Ids, Method, Proposal, State, solved
from etcmodel.inference.options import CHILDREN, POPULATION


class SmcAbc(Method):
    """Draws from independent normals fitted to the population, and keeps the best so far.

    The population narrows without limit, so its spread is no measure of uncertainty.
    """

    name = "smc-abc"
    generations = 500
    threshold = 0.9
    declared = (replace(POPULATION, default=100, least=2), replace(CHILDREN, default=128))

    def propose(self, state: State, archive: Archive, rng: np.random.Generator) -> Proposal:
        live, count = state["live"], self.options["children"]
        if len(live) < self.size:
            return Proposal(self.prior.draw(rng, max(count, self.size - len(live))))
        members = archive.particles(live)
        free = self.prior.sd > 0  # the mean of equal values rounds, so a fixed one would drift
        mean = np.where(free, members.mean(axis=0), self.prior.mean)
        fitted = replace(self.prior, mean=mean, sd=members.std(axis=0) * free)
        return Proposal(fitted.draw(rng, count))

    def update(self, state: State, ids: Ids, archive: Archive, rng: np.random.Generator) -> State:
        pool = np.concatenate([state["live"], solved(ids, archive)])
        return {"live": pool[np.argsort(-archive.r2(pool), kind="stable")[: self.size]]}
