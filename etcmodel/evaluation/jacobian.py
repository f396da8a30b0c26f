"""From gradients by ln(burden) and ln(pool) to a Jacobian by a particle's parameters."""

import numpy as np
import scipy.sparse as sp

from etcmodel.prior import Prior
from solvers.program import Floats, Indices


class Jacobian:
    """Filled a row at a time. It is sparse, since an enzyme that is not in use has no effect."""

    def __init__(self, prior: Prior, particle: Floats, observations: int) -> None:
        self._shape = (observations, len(particle))
        self._saturation = particle[-1] if prior.fits_saturation else None
        self._rows: dict[int, tuple[Indices, Floats]] = {}

    def set(self, row: int, gradient: Floats, enzymes: Indices, by_thermal: Floats) -> None:
        """`enzymes` places the gradient's enzymes in `by_thermal`, d ln(burden) / d THERMAL."""
        used = np.flatnonzero(gradient[:-1])
        values = (gradient[used, None] * by_thermal[enzymes[used]]).ravel()
        columns = (3 * enzymes[used, None] + np.arange(3)).ravel()
        if self._saturation is not None:
            values = np.append(values, gradient[-1] / self._saturation)
            columns = np.append(columns, self._shape[1] - 1)
        self._rows[row] = (columns, values)

    def matrix(self) -> sp.csr_array:
        if not self._rows:
            return sp.csr_array(self._shape)
        lengths = np.zeros(self._shape[0] + 1, np.int32)
        order = sorted(self._rows)
        lengths[np.array(order) + 1] = [len(self._rows[row][0]) for row in order]
        columns, values = (np.concatenate([self._rows[row][i] for row in order]) for i in (0, 1))
        entries = (values, columns.astype(np.int32), np.cumsum(lengths, dtype=np.int32))
        matrix = sp.csr_array(entries, self._shape)
        matrix.eliminate_zeros()
        return matrix
