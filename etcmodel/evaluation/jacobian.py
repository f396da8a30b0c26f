"""From an engine's gradients to a Jacobian by a particle's parameters."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.evaluation.readout import Gradients
from etcmodel.evaluation.state import BY_BURDEN, BY_MAINTENANCE, BY_POOL
from etcmodel.parameters.space import ChainRule
from etcmodel.parameters.traits import Demands
from solvers.program import Indices


class Jacobian:
    """Filled a dataset at a time. It is sparse, since an unused enzyme has no effect."""

    def __init__(self, observations: int, parameters: int) -> None:
        self._shape = (observations, parameters)
        self._parts: dict[ChainRule, list[tuple[NDArray, ...]]] = {}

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
        by_burden = gradients[:, BY_BURDEN]
        if not np.array_equal(enzymes, np.arange(demands.log_burdens.shape[1])):
            by_burden = np.zeros((len(rows), demands.log_burdens.shape[1]))
            by_burden[:, enzymes] = gradients[:, BY_BURDEN]
        by_maintenance = gradients[:, BY_MAINTENANCE]
        if demands.maintenance is not None:
            by_maintenance = by_maintenance * demands.maintenance[conditions]
        part = (rows, temperatures[conditions], by_burden, gradients[:, BY_POOL], by_maintenance)
        self._parts.setdefault(chain, []).append(part)

    def matrix(self) -> sp.csr_array:
        """Datasets with the same chain rule go through it together."""
        matrices = [self._chained(chain, parts) for chain, parts in self._parts.items()]
        return sum(matrices[1:], matrices[0]) if matrices else sp.csr_array(self._shape)

    def _chained(self, chain: ChainRule, parts: list[tuple[NDArray, ...]]) -> sp.csr_array:
        rows, *gradients = map(np.concatenate, zip(*parts, strict=True))
        order, height, width = np.argsort(rows), self._shape[0], len(chain.columns)
        values = chain.jacobian(*(array[order] for array in gradients)).ravel()
        filled = np.flatnonzero(values != 0)
        starts = np.arange(len(rows) + 1) * width
        lengths = np.zeros(height + 1, np.int32)
        lengths[rows[order] + 1] = counts = np.diff(np.searchsorted(filled, starts))
        columns = chain.columns.take(filled - np.repeat(starts[:-1], counts)).astype(np.int32)
        entries = (values.take(filled), columns, np.cumsum(lengths, dtype=np.int32))
        return sp.csr_array(entries, self._shape)
