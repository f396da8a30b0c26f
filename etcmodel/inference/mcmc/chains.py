"""Metropolis-Hastings steps, which all chains take together so that the workers share them."""

from collections.abc import Callable, Mapping

import numpy as np

from etcmodel.evaluation.outcomes import Outcomes, Wants
from etcmodel.inference.mcmc.moves import CrankNicolson, Handover, Move, Redraw
from etcmodel.inference.mcmc.point import ChainPoint
from etcmodel.likelihood import Likelihood
from etcmodel.prior import Prior
from solvers.program import Floats

SHARES: dict[type[Move], float] = {Redraw: 0.25, CrankNicolson: 0.2, Handover: 0.55}  # of steps


class Chains:
    """Chains that stand at `particles`. `tuning` is what each move has learned, by its name."""

    def __init__(
        self,
        prior: Prior,
        likelihood: Likelihood,
        evaluate: Callable[[Floats, Wants], Outcomes],
        particles: Floats,
        tuning: Mapping[str, Floats],
    ) -> None:
        self._prior, self._likelihood, self._evaluate = prior, likelihood, evaluate
        self.moves = [kind(prior, tuning.get(kind.name)) for kind in SHARES]
        self.failed: list[Floats] = []  # the particles on which the solver failed
        # A chain is missing here, and stands still, if the solver fails on its own particle.
        self.points = self._points(dict(enumerate(particles)))

    def walk(self, steps: int, rng: np.random.Generator, warming_up: bool) -> None:
        for kind in rng.choice(len(self.moves), steps, p=list(SHARES.values())):
            self.step(self.moves[kind], rng, warming_up)

    def step(self, move: Move, rng: np.random.Generator, warming_up: bool) -> None:
        """Offer each chain one move, with delayed acceptance (Christen and Fox 2005).

        Most candidates fail on their likelihood, and only the others need their derivatives.
        """
        here = dict(self.points)
        offers = {k: found for k in here if (found := move.propose(here[k], rng))}
        inside = {
            k: c.particle for k, c in offers.items() if not self._prior.violations(c.particle).any()
        }
        scored = self._solved(inside, Wants.SCORES)
        likely = {
            k: inside[k]
            for k, (_, density, _) in scored.items()
            if density - here[k].log_likelihood + offers[k].log_ratio > -rng.exponential()
        }
        for k, there in self._points(likely).items():
            if offers[k].later_log_ratio(there) > -rng.exponential():
                self.points[k] = there
        for k in offers if warming_up else ():
            predicted = scored[k][0] if k in scored else None
            move.learn(here[k], offers[k], predicted, accepted=self.points[k] is not here[k])

    def _points(self, particles: dict[int, Floats]) -> dict[int, ChainPoint]:
        solved = self._solved(particles, Wants.SCORES | Wants.DERIVATIVES)
        known = self._prior, self._likelihood
        return {k: ChainPoint(*known, particles[k], *found) for k, found in solved.items()}

    def _solved(
        self, particles: dict[int, Floats], wants: Wants
    ) -> dict[int, tuple[Floats, float, object]]:
        """By chain: the predictions, the log-likelihood and any Jacobian, unless a solve failed."""
        if not particles:
            return {}
        array = np.array(list(particles.values()))
        found = self._evaluate(array, wants)
        self.failed.extend(array[found.failed])
        densities = self._likelihood.log_density(found.predicted, found.status)
        jacobians = [None] * len(array) if found.jacobian is None else found.jacobian
        rows = zip(particles, found.failed, found.predicted, densities, jacobians, strict=True)
        return {k: (p, density, j) for k, failed, p, density, j in rows if not failed}
