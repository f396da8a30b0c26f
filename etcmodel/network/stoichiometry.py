"""What a network's stoichiometry allows, whatever the protein that it would take."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from etcmodel.network.cone import make_cone
from etcmodel.network.exchanges import Exchange
from etcmodel.network.network import Network
from solvers import LinearProgram, Solver, Verdict
from solvers.program import Floats
from solvers.units import magnification

SCALE = 1e3  # Fluxes are scaled up, so that traces stand clear of the solver's tolerance.


def without_limits(network: Network) -> Network:
    """Its bounds give only directions. At a growth rate of 1, fluxes are then in mmol/gDW."""
    backward, forward = (np.where(b > 0, np.inf, 0.0) for b in (-network.lower, network.upper))
    return replace(network, lower=-backward, upper=forward)


class SteadyStates:
    """Those at one growth rate. Fluxes are vectors over the directions of the reactions."""

    def __init__(self, network: Network, growth_per_h: float = 1.0) -> None:
        network = replace(network, caps=np.full(len(network.caps), np.inf))
        self._network, self._growth = network, growth_per_h
        self._cone = make_cone(network, {"growth": {network.growth: 1.0}})

    def inflows(self, chosen: Sequence[Exchange]) -> sp.csr_array:
        """(exchange, direction) weights of the net uptakes."""
        weights = self._network.weights([exchange.uptake for exchange in chosen])
        return sp.csr_array(weights @ self._cone.directions)

    def uptakes(self, chosen: Sequence[Exchange]) -> sp.csr_array:
        return self.inflows(chosen).maximum(0)

    def secretions(self, chosen: Sequence[Exchange]) -> sp.csr_array:
        return (-self.inflows(chosen)).maximum(0)

    def cheapest(self, cost: Floats) -> Floats | None:
        """The fluxes of least cost, which is not negative. None if nothing grows at this rate."""
        return self._solve(cost, self._cone.matrix, [], [])

    def exist(self) -> bool:
        return self.cheapest(np.zeros(self._cone.directions.shape[1])) is not None

    def can_secrete(self, exchange: Exchange) -> bool:
        """Whether its net secretion can be a tenth of a mmol."""
        matrix = sp.csc_array(sp.vstack((self._cone.matrix, self.inflows([exchange]))))
        return self._solve(np.zeros(matrix.shape[1]), matrix, [-np.inf], [-0.1]) is not None

    def _solve(
        self, cost: Floats, matrix: sp.csc_array, lower: list[float], upper: list[float]
    ) -> Floats | None:
        """`lower` and `upper` are the bounds of the rows that `matrix` has beyond the cone's."""
        cone, balanced = self._cone, np.zeros(self._cone.balances.shape[0])
        scale = SCALE * magnification(self._growth or 1.0)
        program = LinearProgram(
            matrix,
            cost=cost,
            lower=np.zeros(len(cost)),
            upper=np.full(len(cost), np.inf),
            row_lower=scale * np.concatenate(([self._growth], cone.lower[1:], balanced, lower)),
            row_upper=scale * np.concatenate(([self._growth], cone.upper[1:], balanced, upper)),
        )
        solution = Solver(program).solve()
        return solution.primal / scale if solution.verdict is Verdict.OPTIMAL else None
