"""The solves with which the checks probe one dataset."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from etcmodel.checks.values import CLEAR
from etcmodel.evaluation.culture import FASTEST, Culture
from etcmodel.evaluation.engine import Problem
from etcmodel.evaluation.state import State
from etcmodel.network.exchanges import exchanges
from etcmodel.study import Condition, Dataset, Observation, Study
from solvers.errors import some
from solvers.problem import GROWTH, MAINTENANCE, PROTEIN
from solvers.program import Floats
from solvers.units import MIN_GROWTH

AT_LIMIT = 1 - 1e-6


class Trial:
    """A dataset's culture, to be solved without a particle.

    Unless burdens are given, every enzyme has the model's kcat, as it does at its optimum.
    """

    def __init__(self, study: Study, dataset: Dataset) -> None:
        self.study, self.dataset, self.culture = study, dataset, Culture(study, dataset)
        self.network = self.culture.network

    def problem(
        self, condition: Condition, pool: float, log_burdens: Floats | None = None
    ) -> Problem:
        """The protein problem in the condition's medium. Its temperature has no effect."""
        burdens = np.zeros(len(self.study.enzymes)) if log_burdens is None else log_burdens
        return next(self.culture.problems(burdens[None], pool, [condition]))

    @cached_property
    def least_burdens(self) -> Floats:
        """The log burdens with the highest kcats that the prior allows."""
        prior = self.study.prior
        traits = self.study.space.traits(prior.mean + CLEAR * prior.sd, dataset=self.dataset.name)
        return np.zeros(len(self.study.enzymes)) - traits.log_kcat

    @cached_property
    def _fits_maintenance(self) -> bool:
        return self.study.space.scales_maintenance(self.dataset.name)

    def least_maintenance(self, celsius: float) -> float | None:
        """The lowest maintenance flux that the prior allows."""
        if not self._fits_maintenance:
            return self.culture.maintenance(celsius)
        prior, at = self.study.prior, np.zeros(1, int)
        chain = self.study.space.linearised(prior.mean, np.array([celsius]), self.dataset.name)
        slopes = chain.jacobian(at, np.zeros((1, len(self.study.enzymes))), np.zeros(1), np.ones(1))
        log_sd = np.linalg.norm(slopes * prior.sd[chain.columns])
        usual = chain.traits.demands(self.dataset).maintenance
        return None if usual is None else float(usual[0] * np.exp(-CLEAR * log_sd))

    def bounds(self, condition: Condition, growth: float = 0.0) -> dict[str, tuple[float, float]]:
        upkeep = self.least_maintenance(condition.celsius)
        bounds = {GROWTH: (max(growth, MIN_GROWTH), np.inf)}
        return bounds if upkeep is None else {**bounds, MAINTENANCE: (upkeep, upkeep)}

    def fastest(self, condition: Condition, pool: float) -> State | None:
        return self.problem(condition, pool).optimise(FASTEST, self.bounds(condition))

    def rates(self) -> dict[Condition, Observation]:
        """The growth rate seen in each condition: in a chemostat, the dilution rate."""
        seen = self.dataset.observations
        if self.culture.chemostat:
            return {
                o.condition: Observation(o.condition, GROWTH, o.condition.dilution, 0.0, o.origin)
                for o in reversed(seen)
            }
        return {o.condition: o for o in seen if o.observable == GROWTH and np.isfinite(o.value)}

    def saturation_needed(self) -> float:
        """The least factor on the pool that allows every rate seen; inf if none does."""
        states = [
            self.problem(c, self.network.pool).least_protein(self.bounds(c, o.value))
            for c, o in self.rates().items()
        ]
        return max(state[PROTEIN] / self.network.pool if state else np.inf for state in states)

    def full_enzymes(self, state: State) -> list[int]:
        """The enzymes that are at their caps, by position in the network."""
        use = state.enzyme_use()
        return np.flatnonzero((use > 0) & (use >= self.network.caps * AT_LIMIT)).tolist()

    def limits(self, condition: Condition, state: State) -> str:
        """The bounds, other than the pool, that a state has reached."""
        network = self.network.with_bounds(self.dataset.bounds_in(condition.medium))
        flux = state.fluxes()
        bound = np.where(flux > 0, network.upper, network.lower)
        reached = (flux != 0) & (np.abs(flux) >= np.abs(bound) * AT_LIMIT) & (bound != 0)
        labels = {r: f"{e.name} ({r})" for e in exchanges(network).values() for r in e.uptake}
        parts = [
            f"the bound of {bound[j]:g} on {labels.get(reaction, reaction)}"
            for j, reaction in enumerate(network.reactions)
            if reached[j] and network.lower[j] < network.upper[j]
        ]
        if full := self.full_enzymes(state):
            parts.append(f"the caps on {self.names(full)}")
        return some(parts, 5)

    def names(self, positions: Iterable[int]) -> str:
        enzymes = [self.study.enzymes[self.culture.enzymes[e]] for e in positions]
        symbols = {enzyme.id: self.study.naming.symbol(enzyme.id) for enzyme in enzymes}
        return some((e if symbol == e else f"{e} ({symbol})" for e, symbol in symbols.items()), 3)
