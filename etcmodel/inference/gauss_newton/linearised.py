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

    def pull(self, amounts: Floats) -> Floats:
        """The sum of the Jacobians' rows, each times its amount."""
        parts = zip(amounts.reshape(len(self.jacobians), -1), self.jacobians, strict=True)
        total = np.zeros(len(self.offset))
        for amount, matrix in parts:
            weighted = matrix.data * amount.repeat(np.diff(matrix.indptr))
            total += np.bincount(matrix.indices, weighted, len(total))
        return total

    def gradients(self) -> tuple[Indices, Indices, Floats]:
        """The residuals that have a gradient, the parameters in those, and that dense matrix.

        It ends with a column of zeros, which stands for all the other parameters.
        """
        lengths = np.concatenate([np.diff(matrix.indptr) for matrix in self.jacobians])
        wanted = (self.weights != 0) & (lengths > 0)
        kept, rows = wanted.repeat(lengths), np.flatnonzero(wanted)
        indices = np.concatenate([matrix.indices for matrix in self.jacobians], dtype=int)[kept]
        used = np.bincount(indices, minlength=len(self.offset)) > 0
        columns = np.flatnonzero(used)
        dense = np.zeros((len(rows), len(columns) + 1))
        starts = (np.arange(len(rows)) * dense.shape[1] - 1).repeat(lengths[rows])
        values = np.concatenate([matrix.data for matrix in self.jacobians])[kept]
        dense.ravel()[starts + used.cumsum()[indices]] = values
        return rows, columns, dense


def has_gradient(matrix: Any) -> NDArray[np.bool_]:
    """Which rows of a sparse Jacobian have an entry."""
    return np.diff(matrix.indptr) > 0
