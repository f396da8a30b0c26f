"""Running several chains side by side, so that the workers share their evaluations."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from etcmodel.evaluation.outcomes import Outcomes, Wants
from etcmodel.inference.mcmc.move import WITH_SLOPES, Asking, Move
from etcmodel.inference.mcmc.point import ChainPoint
from etcmodel.likelihood import Likelihood
from etcmodel.prior import Prior
from solvers.program import Floats


class Chains:
    def __init__(
        self, prior: Prior, likelihood: Likelihood, evaluate: Callable[[Floats, Wants], Outcomes]
    ) -> None:
        self._prior, self._likelihood, self._evaluate = prior, likelihood, evaluate
        self.failed: list[Floats] = []  # the particles on which the solver failed

    def walk(self, starts: Floats, moves: Sequence[Move]) -> list[ChainPoint | None]:
        """Where each chain is after these moves, or None if the solver failed on its start."""
        chains = [_chain(start, moves) for start in starts]
        ends: list[ChainPoint | None] = [None] * len(chains)
        asked = {k: next(chain) for k, chain in enumerate(chains)}
        while asked:
            answers, asking = dict(self._answers(asked)), list(asked)
            for k in asking:
                try:
                    asked[k] = chains[k].send(answers.get(k))
                except StopIteration as stop:
                    ends[k] = stop.value
                    del asked[k]
        return ends

    def _answers(self, asked: dict[int, tuple[Floats, Wants]]) -> Iterator[tuple[int, ChainPoint]]:
        """By chain, for the particles that are within the prior and could be solved."""
        prior, likelihood = self._prior, self._likelihood
        for wants in (Wants.SCORES, WITH_SLOPES):
            chains = [
                k for k, (p, w) in asked.items() if w == wants and not prior.violations(p).any()
            ]
            if not chains:
                continue
            particles = np.array([asked[k][0] for k in chains])
            found = self._evaluate(particles, wants)
            self.failed.extend(particles[found.failed])
            densities = likelihood.log_density(found.predicted, found.status)
            for row in np.flatnonzero(~found.failed).tolist():
                jacobian = None if found.jacobian is None else found.jacobian[row]
                known = particles[row], found.predicted[row], densities[row], jacobian
                yield chains[row], ChainPoint(prior, likelihood, *known)


def _chain(start: Floats, moves: Sequence[Move]) -> Asking[ChainPoint | None]:
    if not (here := (yield start, WITH_SLOPES)):
        return None
    for move in moves:
        here = (yield from move.step(here)) or here
    return here
