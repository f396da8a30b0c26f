"""What a particle's burdens make of a reduced network: its columns' costs and its rows' bounds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from etcmodel.network.reduction import Reduction
from solvers.problem import Bounds, ByCondition, ConditionBounds
from solvers.program import Floats, Indices

LOG_BURDEN_RANGE = 600.0  # This keeps sums of burdens finite.
ONE_MEDIUM = np.zeros((1, 0, 2))  # It sets no bounds.


@dataclass(slots=True, eq=False)
class Terms:
    """The arrays have a row for each condition. Indexing picks conditions as NumPy would, so
    `terms[k]` holds one condition's vectors."""

    reduction: Reduction
    burden: Floats  # of each enzyme
    cost: Floats  # of each column, in g/gDW for a unit of flux
    choices: NDArray[np.bool_]  # as for Reduction
    pool: Floats
    particle: Indices  # No condition's answer may depend on those of another particle.
    medium: Indices  # each condition's place in `media`
    media: Floats  # (medium, row, [lower, upper]) for the last of the named rows, which they set

    def __len__(self) -> int:
        return len(self.burden)

    def __getitem__(self, at: int | slice | Indices | None) -> "Terms":
        own = (self.burden[at], self.cost[at], self.choices[at], self.pool[at])
        return Terms(self.reduction, *own, self.particle[at], self.medium[at], self.media)

    def __iter__(self) -> Iterator["Terms"]:
        return map(self.__getitem__, range(len(self)))

    def limits(self, bounds: ConditionBounds) -> tuple[Floats, Floats]:
        """The lower and upper bounds of the constraint rows, with `bounds` on those it names."""
        cone = self.reduction.cone
        lower, upper = np.empty((2, *self.burden.shape[:-1], len(cone.lower)))
        lower[...], upper[...] = cone.lower, cone.upper
        if len(cone.capped):
            upper[..., -len(cone.capped) :] /= self.burden[..., cone.capped]
        if count := self.media.shape[1]:
            rows = slice(len(cone.row_names) - count, len(cone.row_names))
            lower[..., rows], upper[..., rows] = np.moveaxis(self.media[self.medium], -1, 0)
        for name, pair in bounds.items():
            row = cone.row_names.index(name)
            lower[..., row], upper[..., row] = pair
        return lower, upper

    def medium_bounds(self) -> Bounds:
        """Those that one condition's medium sets, by the rows' names."""
        names = self.reduction.cone.row_names
        sides = map(tuple, self.media[self.medium].tolist())
        return dict(zip(names[len(names) - self.media.shape[1] :], sides, strict=True))


def alike_media(media: Floats) -> Indices:
    """A number for each medium, the same for those that differ only in amounts."""
    directions = np.sign(media).reshape(len(media), -1)
    return np.unique(directions, axis=0, return_inverse=True)[1].ravel()


def terms(
    reduction: Reduction,
    log_burdens: Floats,
    pool: ByCondition,
    medium: Indices | int = 0,
    media: Floats = ONE_MEDIUM,
    particle: Indices | int = 0,
) -> Terms:
    """`log_burdens` is (condition, enzyme), in the network's order of enzymes."""
    burdens = np.clip(log_burdens, -LOG_BURDEN_RANGE, LOG_BURDEN_RANGE, dtype=float)
    np.exp(burdens, out=burdens)
    each = np.zeros(len(burdens), np.int64)
    pools, (cost, choices) = each + np.asarray(pool, float), reduction.costs(burdens)
    return Terms(reduction, burdens, cost, choices, pools, each + particle, each + medium, media)
