"""A member's residuals at one point, with their derivatives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.program import Floats, Indices


@dataclass(frozen=True, eq=False)
class Linearised:
    """Residuals at a point: one for each observation's prediction, then one for each one's protein.

    A residual is `weights` times a quantity whose derivatives are that row of `jacobians`. It
    counts only while it has the sign of its entry in `sides`, or always if that is zero.
    """

    offset: Floats  # from the member's own prior draw, in prior standard deviations
    residuals: Floats
    weights: Floats
    sides: Floats
    jacobians: tuple[Any, Any]  # sparse, each (observation, parameter)

    def counted(self, values: Floats) -> Floats:
        return np.where(values * self.sides < 0, 0.0, values)

    @cached_property
    def cost(self) -> float:
        return float((self.counted(self.residuals) ** 2).sum() + self.offset @ self.offset)

    def change(self, move: Floats) -> Floats:
        """Of the residuals, to first order."""
        return self.weights * np.concatenate([matrix @ move for matrix in self.jacobians])

    @cached_property
    def _rows(self) -> Any:
        """The Jacobians as the compiled passes take them."""
        return tuple(
            (np.asarray(m.indptr, np.int32), np.asarray(m.indices, np.int32), m.data)
            for m in self.jacobians
        )

    def pull(self, amounts: Floats) -> Floats:
        """The sum of the Jacobians' rows, each times its amount."""
        from etcmodel.inference.gauss_newton.rows import weighted_sum

        return weighted_sum(self._rows, amounts, len(self.offset))

    def gradients(self, scales: Floats) -> tuple[Indices, Indices, Floats]:
        """The residuals that have a gradient, each parameter's column, and that dense matrix.

        Parameters are in units of `scales`. Those that no residual depends on share the last
        column, which holds zeros.
        """
        from etcmodel.inference.gauss_newton.rows import gathered

        return gathered(self._rows, self.weights, np.array(scales))


def has_gradient(matrix: Any) -> NDArray[np.bool_]:
    """Which rows of a sparse Jacobian have an entry."""
    return np.diff(matrix.indptr) > 0
