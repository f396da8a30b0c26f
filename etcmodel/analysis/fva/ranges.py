"""The least and greatest value of each of many fluxes, with the pool as a row."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from etcmodel.cache import Cache
from etcmodel.evaluation.terms import terms
from etcmodel.network.cone import make_cone
from etcmodel.network.network import Flux, Network, entries
from etcmodel.network.reduction import reduce_cone
from solvers import LinearProgram, Solver, SolverFailure, Verdict
from solvers.backend import Tuning
from solvers.budgeted import Prices
from solvers.problem import Bounds
from solvers.program import Basis, Floats
from solvers.units import SLOWEST

MOST_NAMED_FLUXES = 100  # for more fluxes than this, the reduction keeps every state instead
ZERO = 1e-11


class FluxRanges:
    """Flux variability by linear programs, on a reduction of the network.

    Only costs change from one flux to the next, so each solve starts from the last one's basis.
    `named_fluxes` are the ones that conditions bound.
    """

    def __init__(
        self,
        network: Network,
        named_fluxes: Mapping[str, Flux],
        fluxes: Sequence[Flux],
        cache: Cache,
    ) -> None:
        cone = make_cone(
            network, {**named_fluxes, **{str(k): flux for k, flux in enumerate(fluxes)}}
        )
        wanted = slice(len(named_fluxes), len(cone.row_names))
        if len(fluxes) <= MOST_NAMED_FLUXES:
            self.reduction = reduce_cone(cone, cache=cache)
            readouts = self.reduction.matrix[wanted]
        else:
            self.reduction = reduce_cone(make_cone(network, named_fluxes), exact=True, cache=cache)
            readouts = cone.constraints[wanted] @ self.reduction.recipes.sums.T
        self.readouts, self.source, self.factor = _distinct(sp.csr_array(readouts))
        # Each condition only rescales this, which is far quicker than stacking it anew.
        pool_row = np.ones((1, self.reduction.matrix.shape[1]))
        self._matrix = sp.vstack((self.reduction.matrix, pool_row), format="csr").tocsc()
        # [flux, side]: whether some column lowers (side 0) or raises (side 1) the flux.
        sides = (self.readouts < 0, self.readouts > 0)
        self.movable = np.column_stack([side.sum(axis=1) > 0 for side in sides])
        cycles = self._cycles()
        in_cycle = np.column_stack([side @ cycles > 0 for side in sides])
        self.endless = in_cycle & ~in_cycle[:, ::-1]
        self.forget()

    def forget(self) -> None:
        """Start the next condition cold, so that it depends on none solved before."""
        self._basis: Basis | None = None

    def _cycles(self) -> Floats:
        """1 for the columns of cycles that need no protein and move no constraint row, else 0."""
        reduction = self.reduction
        free = np.flatnonzero(reduction.costs(np.ones((1, reduction.cone.demand.shape[0])))[0] == 0)
        found = np.zeros(reduction.matrix.shape[1])
        if len(free):
            # Each flux is a share of at most 1, which is rewarded, and a remainder.
            part, zeros = reduction.matrix[:, free], np.zeros(reduction.matrix.shape[0])
            reward = np.repeat([1.0, 0.0], len(free))
            upper = np.where(reward, 1.0, np.inf)
            matrix = sp.csc_array(sp.hstack((part, part)))
            program = LinearProgram(matrix, -reward, 0 * reward, upper, zeros, zeros)
            found[free] = Solver(program).solve().primal[: len(free)] > 0.5
        return found

    def _program(
        self, log_burdens: Floats, pool: float, bounds: Bounds, unit: float
    ) -> tuple[LinearProgram, Floats]:
        """The program, and the flux that a unit of each of its columns stands for."""
        reduction = self.reduction
        (condition,) = terms(reduction, log_burdens[None], pool)
        prices = Prices.of(condition.cost * unit, pool)
        balances = np.zeros(reduction.matrix.shape[0] - len(reduction.cone.lower))
        lower, upper = (np.append(side / unit, balances) for side in condition.limits(bounds))
        matrix = self._matrix.copy()
        matrix.data *= np.repeat(prices.units, np.diff(matrix.indptr))
        matrix.data[matrix.indptr[1:] - 1] = prices.row
        matrix.eliminate_zeros()
        zeros = np.zeros(len(prices.row))
        program = LinearProgram(
            matrix=matrix,
            cost=zeros,
            lower=zeros,
            upper=np.where(prices.closed, 0, np.inf),
            row_lower=np.append(lower, -np.inf),
            row_upper=np.append(upper, prices.budget),
        )
        return program, prices.units * unit

    def solve(self, log_burdens: Floats, pool: float, bounds: Bounds, growth: float) -> Floats:
        """Each flux's least and greatest value: infinite if unbounded, NaN if a solve failed.

        Fluxes are solved in multiples of the growth rate, so that slow growth stays exact.
        """
        unit = max(growth, SLOWEST)
        program, size = self._program(log_burdens, pool, bounds, unit)
        readouts = self.readouts.copy()
        readouts.data *= size[readouts.indices]
        solver = Solver(program, tuning=Tuning("primal", presolve=False, scaling=False))
        solver.reset(self._basis)
        ends = np.where(self.endless, [-np.inf, np.inf], np.nan)
        for side, sign in ((1, -1.0), (0, 1.0)):
            for k in range(len(ends)):
                if not np.isnan(ends[k, side]):
                    continue
                cost = np.zeros(len(size))
                columns, weights = entries(readouts, k)
                cost[columns] = sign * weights
                solver.set_costs(cost / (np.abs(cost).max() or 1))
                try:
                    solution = solver.solve()
                except SolverFailure:
                    solver.reset()
                    continue
                if solution.verdict is Verdict.INFEASIBLE:  # but the caller has seen a state
                    return np.full((len(self.source), 2), np.nan)
                if solution.verdict is Verdict.UNBOUNDED:
                    ends[k, side] = -sign * np.inf
                    continue
                values = readouts @ solution.primal
                ends[k, side] = values[k]
                # A flux seen at zero has met the bound of a side that it cannot pass.
                ends[~self.movable & (np.abs(values) < ZERO * unit)[:, None]] = 0
        self._basis = solver.backend.basis()
        scaled = ends[self.source] * self.factor[:, None]
        return np.where(self.factor[:, None] < 0, scaled[:, ::-1], scaled)


def _distinct(rows: sp.csr_array) -> tuple[sp.csr_array, NDArray[np.int_], Floats]:
    """One row for each set of proportional rows: rows[i] = factor[i] × distinct[source[i]]."""
    rows.eliminate_zeros()
    rows.sort_indices()
    seen: dict[tuple, int] = {}
    factor, first = np.ones(rows.shape[0]), np.empty(rows.shape[0], int)
    for i in range(rows.shape[0]):
        columns, values = entries(rows, i)
        if len(values):
            factor[i] = values[0]
        shape = columns.tobytes(), *(f"{v:.11e}" for v in values / factor[i])
        first[i] = seen.setdefault(shape, i)
    kept, source = np.unique(first, return_inverse=True)
    return sp.csr_array(sp.diags_array(1 / factor[kept]) @ rows[kept]), source, factor
