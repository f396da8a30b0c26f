"""The engine of Pettersen and Almaas 2023: one full-size ReFramed model, updated in place.

Its programs owe nothing to the reduction, so it is the independent check on the reduced engine.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from etcmodel.evaluation.engine import EngineSpec
from etcmodel.evaluation.pooled import AsWritten, Posed
from etcmodel.evaluation.terms import Terms
from etcmodel.network.reduction import unreduced
from solvers.backends import require_backend
from solvers.budgeted import Prices
from solvers.errors import EtcflowError
from solvers.problem import PROTEIN
from solvers.program import Floats, Indices, LinearProgram


@dataclass(frozen=True, eq=False)
class FullProgram:
    """The model's program at burdens of 1, and where a particle changes it."""

    program: LinearProgram
    rows: dict[str, int]
    fluxes: sp.csr_array  # (the cone's column, the program's)
    draws: Indices  # each enzyme's column
    supplied: Indices  # where in matrix.data that column meets the enzyme's row
    drawn: Indices  # and the pool's, for the pooled enzymes
    unit: Floats  # the amount of each enzyme that its row counts as 1


class ReframedEngine(AsWritten):
    presolve = True

    def __init__(self, spec: EngineSpec) -> None:
        network, settings = spec.network, spec.settings
        if settings.solver.startswith("pyomo"):
            raise EtcflowError(
                f"the reframed engine runs on highs or gurobi, not {settings.solver}: "
                "Pyomo would write out the whole model for every solve. Use --engine reduced"
            )
        super().__init__(spec)
        self.reduction = unreduced(spec.cone())
        lower, upper = network.real_bounds(spec.strict)
        self._network, self._named_fluxes = (
            replace(network, lower=lower, upper=upper),
            spec.named_fluxes,
        )
        rows, columns = np.add(self.reduction.matrix.shape, len(network.enzymes) + 2)
        require_backend(settings.solver, rows, columns)

    @cached_property
    def _layout(self) -> FullProgram:
        from etcmodel.evaluation.reframed_model import MG, POOL, POOL_EXCHANGE, full_model
        from solvers.reframed import CheckedSolver

        network = self._network
        full = full_model(network, np.ones(len(network.enzymes)), np.inf)
        interface = CheckedSolver(full.model)
        for row_name, flux in self._named_fluxes.items():
            parts = ((weight, full.columns[network.column(r)]) for r, weight in flux.items())
            weights = {name: w * sign for w, columns in parts for name, sign in columns.items()}
            interface.add_constraint(row_name, weights, "<", np.inf)
        interface.add_constraint(PROTEIN, {POOL_EXCHANGE: 1.0}, "<", np.inf)
        program = interface.program()

        seed, (height, width) = self._settings.shuffle, program.matrix.shape
        order = np.random.default_rng(seed).permutation if seed else np.arange
        rows, columns = order(height), order(width)
        row = {interface.constraints[i]: at for at, i in enumerate(rows)}
        column = {interface.variables[j]: at for at, j in enumerate(columns)}
        proteins = np.array([row[name] for name in full.proteins], int)
        draws = np.array([column[name] for name in full.draws], int)

        # An enzyme's row is scaled to a flux, so that the solver's tolerance means the same there.
        unit = network.demand.min(axis=1, explicit=True).toarray().ravel()
        unit[unit == 0] = 1.0
        factors = np.ones(height)
        factors[proteins] = 1 / (MG * unit)
        matrix = sp.csc_array(sp.diags_array(factors) @ program.matrix[rows][:, columns])
        matrix.sort_indices()
        places = sp.csc_array((np.arange(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
        pooled = draws[network.pooled]
        fluxes = sp.lil_array((len(network.reactions), width))
        for j, parts_of_one in enumerate(full.columns):
            for name, sign in parts_of_one.items():
                fluxes[j, column[name]] = sign
        sides = (program.lower[columns], program.upper[columns])
        return FullProgram(
            LinearProgram(
                matrix, program.cost, *sides, program.row_lower[rows], program.row_upper[rows]
            ),
            {row_name: row[row_name] for row_name in (*self._named_fluxes, PROTEIN)},
            sp.csr_array(self.reduction.cone.directions.T @ fluxes),
            draws,
            supplied=places[proteins, draws],
            drawn=places[np.full(len(pooled), row[POOL]), pooled] if len(pooled) else pooled,
            unit=unit,
        )

    def pose(self, terms: Terms, pool: float) -> Posed:
        """Temperature acts on the reaction that draws an enzyme, so few entries change."""
        layout, network = self._layout, self._network
        program, amount = layout.program, terms.burden * layout.unit
        prices = Prices.of(amount * network.pooled, pool)
        matrix, upper = program.matrix.copy(), program.upper.copy()
        row_upper = program.row_upper.copy()
        matrix.data[layout.supplied] = prices.units
        matrix.data[layout.drawn] = -prices.row[network.pooled]
        upper[layout.draws] = np.where(prices.closed, 0.0, network.caps / (amount * prices.units))
        row_upper[layout.rows[PROTEIN]] = prices.budget
        posed = replace(program, matrix=matrix, upper=upper, row_upper=row_upper)
        return Posed(posed, layout.rows, layout.fluxes.dot)
