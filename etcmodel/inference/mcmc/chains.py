"""Running several chains side by side, so that their particles are evaluated together."""

from collections.abc import Iterator, Sequence

import numpy as np

from etcmodel.evaluation.outcomes import Evaluate, Wants
from etcmodel.inference.mcmc.move import WITH_SLOPES, Asking, Move
from etcmodel.inference.mcmc.point import ChainPoint
from etcmodel.likelihood import Likelihood
from etcmodel.prior import Prior
from solvers.program import Floats


class Chains:
    def __init__(self, prior: Prior, likelihood: Likelihood, evaluate: Evaluate) -> None:
        self._prior, self._likelihood, self._evaluate = prior, likelihood, evaluate
        self.failed: dict[int, list[Floats]] = {}  # by chain, the particles whose solve failed

    def walk(self, starts: Floats, moves: Sequence[Sequence[Move]]) -> list[ChainPoint | None]:
        """Where each chain is after its own moves, or None if the solver failed on its start."""
        chains = [_chain(*own) for own in zip(starts, moves, strict=True)]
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
        """Evaluates each chain's particle. Those outside the prior, or unsolved, are left out."""
        prior, likelihood = self._prior, self._likelihood
        for wants in (Wants.SCORES, WITH_SLOPES):
            chains = [
                k for k, (p, w) in asked.items() if w == wants and not prior.violations(p).any()
            ]
            if not chains:
                continue
            particles = np.array([asked[k][0] for k in chains])
            found = self._evaluate(particles, wants)
            for row in np.flatnonzero(found.failed).tolist():
                self.failed.setdefault(chains[row], []).append(particles[row])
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
