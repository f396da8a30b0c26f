"""A network as a cone: non-negative columns, with every other bound written as a row."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from solvers.program import Floats, Indices


class FluxModel(Protocol):
    """The part of a `Network` that a linear program is built from."""

    @property
    def stoichiometry(self) -> sp.csc_array: ...
    @property
    def lower(self) -> Floats: ...
    @property
    def upper(self) -> Floats: ...
    @property
    def growth(self) -> str: ...
    @property
    def demand(self) -> sp.csr_array: ...
    @property
    def pool(self) -> float: ...
    @property
    def pooled(self) -> NDArray[np.bool_]: ...
    @property
    def caps(self) -> Floats: ...
    def column(self, reaction: str) -> int: ...
    def weights(self, fluxes: Sequence[Mapping[str, float]]) -> sp.csr_array: ...
    def real_bounds(self, strict: Collection[int] = ()) -> tuple[Floats, Floats]: ...


@dataclass(frozen=True, eq=False)
class Cone:
    """A column is one direction of a reaction.

    The rows of `constraints` are the named fluxes, then the reactions with bounds, then the capped
    enzymes. Only their bounds and the columns' costs ever change.
    """

    balances: sp.csc_array
    constraints: sp.csc_array
    lower: Floats  # of the constraints; a capped enzyme's upper bound is that at a burden of 1
    upper: Floats
    row_names: tuple[str, ...]  # of the named fluxes
    capped: Indices  # enzymes
    directions: sp.csc_array  # (reaction, column): ±1
    demand: sp.csc_array  # (enzyme, column)
    pooled: NDArray[np.bool_]  # enzymes

    @property
    def matrix(self) -> sp.csc_array:
        """The constraints, then the balances."""
        return sp.csc_array(sp.vstack((self.constraints, self.balances))).sorted_indices()

    @property
    def free(self) -> NDArray[np.bool_]:
        """The columns that need no protein from the pool."""
        return self.demand.T @ self.pooled == 0


def make_cone(
    network: FluxModel,
    named_fluxes: Mapping[str, Mapping[str, float]],
    strict: Collection[int] = (),
) -> Cone:
    """`named_fluxes` are weighted sums of reactions. `strict` is as for `Network.real_bounds`."""
    count = len(network.lower)
    lower, upper = network.real_bounds(strict)
    reaction = np.concatenate((np.flatnonzero(upper > 0), np.flatnonzero(lower < 0)))
    sign = np.where(np.arange(len(reaction)) < (upper > 0).sum(), 1.0, -1.0)
    directions = sp.csc_array((sign, (reaction, np.arange(len(sign)))), (count, len(sign)))
    demand = sp.csr_array(network.demand @ abs(directions))

    weights = network.weights(list(named_fluxes.values()))
    bounded = np.flatnonzero(~np.isin(lower, (0, -np.inf)) | ~np.isin(upper, (0, np.inf)))
    # An enzyme's row is scaled to a flux, so that the solver's tolerance means the same there.
    largest = demand.max(axis=1).toarray().ravel() if demand.nnz else np.zeros(demand.shape[0])
    capped = np.flatnonzero(np.isfinite(network.caps) & (largest > 0))
    caps = sp.diags_array(1 / largest[capped]) @ demand[capped]
    free = np.full(len(named_fluxes), np.inf)
    return Cone(
        balances=sp.csc_array(network.stoichiometry @ directions),
        constraints=sp.csc_array(sp.vstack((weights @ directions, directions[bounded], caps))),
        lower=np.concatenate((-free, lower[bounded], np.full(len(capped), -np.inf))),
        upper=np.concatenate((free, upper[bounded], network.caps[capped] / largest[capped])),
        row_names=tuple(named_fluxes),
        capped=capped,
        directions=directions,
        demand=sp.csc_array(demand),
        pooled=network.pooled,
    )
