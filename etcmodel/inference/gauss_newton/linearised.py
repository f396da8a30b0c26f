"""A member's residuals at one point, with their derivatives."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.program import Floats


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

    @property
    def cost(self) -> float:
        return float((self.counted(self.residuals) ** 2).sum() + self.offset @ self.offset)

    def change(self, move: Floats) -> Floats:
        """Of the residuals, to first order."""
        return self.weights * np.concatenate([matrix @ move for matrix in self.jacobians])

    def pull(self, amounts: Floats) -> Floats:
        """The sum of the Jacobians' rows, each times its amount."""
        predicted, protein = np.split(amounts, 2)
        return self.jacobians[0].T @ predicted + self.jacobians[1].T @ protein

    def rows(self) -> tuple[NDArray, Floats]:
        """The residuals that have a gradient, and those gradients as a dense matrix."""
        used = np.split(self.weights != 0, 2)
        found = [
            np.flatnonzero(u & has_gradient(m)) for u, m in zip(used, self.jacobians, strict=True)
        ]
        dense = np.vstack(
            [m[rows].toarray() for m, rows in zip(self.jacobians, found, strict=True)]
        )
        rows = np.concatenate([found[0], found[1] + len(used[0])])
        return rows, dense * self.weights[rows, None]


def has_gradient(matrix: Any) -> NDArray[np.bool_]:
    """Which rows of a sparse Jacobian have an entry."""
    return np.diff(matrix.indptr) > 0
