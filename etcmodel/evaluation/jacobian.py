"""From an engine's gradients to a Jacobian by a particle's parameters."""

import numpy as np
import scipy.sparse as sp

from etcmodel.evaluation.readout import Gradients
from etcmodel.parameters.space import ChainRule
from etcmodel.parameters.traits import Demands
from solvers.program import Floats, Indices


class Jacobian:
    """Filled a dataset at a time. It is sparse, since an unused enzyme has no effect."""

    def __init__(self, observations: int, parameters: int) -> None:
        self._shape = (observations, parameters)
        self._parts: list[tuple[Indices, Floats]] = []

    def add(
        self,
        found: Gradients,
        chain: ChainRule,
        temperatures: Indices,
        demands: Demands,
        enzymes: Indices,
    ) -> None:
        """Chain gradients, as `States.gradients` gives them, to the particle's parameters.

        `temperatures` places the conditions in the chain rule's, and `enzymes` the network's
        enzymes in the study's.
        """
        rows, conditions, gradients = found
        if not len(rows):
            return
        by_burden = np.zeros((len(rows), demands.log_burdens.shape[1]))
        by_burden[:, enzymes] = gradients[:, : len(enzymes)]
        by_pool, by_maintenance = gradients[:, len(enzymes) :].T
        if demands.maintenance is not None:
            by_maintenance = by_maintenance * demands.maintenance[conditions]
        values = chain.jacobian(temperatures[conditions], by_burden, by_pool, by_maintenance)
        self._parts.append((rows, values))

    def matrix(self) -> sp.csr_array:
        if not self._parts:
            return sp.csr_array(self._shape)
        rows, values = map(np.concatenate, zip(*self._parts, strict=True))
        order = np.argsort(rows)
        values = values[order]
        filled = values != 0
        lengths = np.zeros(self._shape[0] + 1, np.int32)
        lengths[rows[order] + 1] = filled.sum(axis=1)
        columns = (np.flatnonzero(filled) % self._shape[1]).astype(np.int32)
        entries = (values[filled], columns, np.cumsum(lengths, dtype=np.int32))
        return sp.csr_array(entries, self._shape)
