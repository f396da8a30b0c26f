"""Sequential Monte Carlo approximate Bayesian calculation (Li et al. 2021, Nat Commun 12:190)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from etcmodel.inference.method import Archive, Ids, Method, Proposal, State, solved


class SmcAbc(Method):
    """Draws from independent normals fitted to the population, and keeps the best so far.

    The population narrows without limit, so its spread is no measure of uncertainty.
    """

    name = "smc-abc"
    generations = 500
    threshold = 0.9
    defaults: ClassVar[Mapping[str, Any]] = {"population": 100, "children": 128}
    least_population = 2

    def propose(self, state: State, archive: Archive, rng: np.random.Generator) -> Proposal:
        live, children = state["live"], self.options["children"]
        if len(live) < self.size:
            return Proposal(self.prior.draw(rng, max(children, self.size - len(live))))
        members = archive.particles(live)
        free = self.prior.sd > 0  # the mean of equal values rounds, so a fixed one would drift
        mean = np.where(free, members.mean(axis=0), self.prior.mean)
        fitted = replace(self.prior, mean=mean, sd=members.std(axis=0) * free)
        return Proposal(fitted.draw(rng, children))

    def update(self, state: State, ids: Ids, archive: Archive, rng: np.random.Generator) -> State:
        pool = np.concatenate([state["live"], solved(ids, archive)])
        return {"live": pool[np.argsort(-archive.r2(pool), kind="stable")[: self.size]]}
