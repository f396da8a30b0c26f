"""From the control of enzymes to that of the steps which they catalyse."""

import numpy as np

from etcmodel.network.naming import Naming
from etcmodel.network.network import Network
from solvers.program import Floats


class StepShares:
    """Shares each enzyme's control out among its steps.

    A gram of an enzyme has one price, whichever reaction uses it. So the enzyme's control divides
    exactly as its mass does, and no further solve is needed.
    """

    def __init__(self, naming: Naming, network: Network) -> None:
        self.count, self._step_of = len(naming.steps), naming.step_of_reactions(network)

    def of(self, control: Floats, network: Network, fluxes: Floats) -> Floats:
        """Each step's control, given that of the network's enzymes at these fluxes."""
        sizes = np.abs(fluxes)
        mass = network.demand @ sizes
        price = np.divide(control, mass, out=np.zeros(len(mass)), where=mass > 0)
        sums = np.bincount(self._step_of, (price @ network.demand) * sizes, self.count + 1)
        return np.asarray(sums[:-1], float)
