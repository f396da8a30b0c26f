"""MOMENT (Adadi et al. 2012, PLoS Comput Biol 8:e1002575), as Heckmann et al. 2018 ran it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.network.network import NO_LIMIT
from etcmodel.turnover.fluxes.programs import balances, open_bounds, optimum
from etcmodel.turnover.metabolism import Metabolism
from solvers.program import LinearProgram
from solvers.solver import Solver

BUDGET = 0.32  # g of metabolic enzyme in a gDW
MEMBRANE_PER_S = 65.0
NOISE = 1e-14  # g/gDW; a smaller amount is the solver's rounding


class Proteome(NamedTuple):
    growth: float  # 1/h
    mass: pd.Series  # g/gDW of each gene's protein


class Moment:
    """Fastest growth on one carbon source at a time, within a budget of protein.

    Amounts are in µmol/gDW. A gene pays once, for its most demanding use: demands are not summed.
    """

    def __init__(
        self,
        metabolism: Metabolism,
        turnover: pd.Series,
        kilodaltons: Mapping[str, float],
        transport: Collection[str],
        sources: Collection[str],
    ) -> None:
        """`turnover` is in 1/s by direction. `sources` are the exchanges that `grow` may open."""
        network = self._network = metabolism.network
        self._sources = np.array([network.column(source) for source in sources])
        lower, upper = open_bounds(network.with_bounds(dict.fromkeys(sources, (-np.inf, np.inf))))
        live = np.flatnonzero((lower < upper) | (lower != 0))
        self._at = {j: k for k, j in enumerate(live.tolist())}
        self._genes = list(metabolism.proteins)
        self._grams = np.array([kilodaltons[gene] for gene in self._genes]) / 1000
        per_s = {
            name: MEMBRANE_PER_S if name in transport else turnover[name]
            for name, _, j, sign, _ in metabolism.enzymatic.itertuples()
            if j in self._at and sign * (upper if sign > 0 else lower)[j] > 0
        }
        capacity, balance = self._capacities(metabolism, per_s), balances(network, live)
        rows, columns = capacity.shape
        balance.resize(balance.shape[0], columns)
        cost = np.zeros(columns)
        self._growth = self._at[network.column(network.growth)]
        cost[self._growth] = -1000
        program = LinearProgram(
            sp.vstack((balance, capacity), format="csc"),
            cost,
            np.append(np.maximum(lower[live], -NO_LIMIT), np.zeros(columns - len(live))),
            np.append(np.minimum(upper[live], NO_LIMIT), np.full(columns - len(live), np.inf)),
            np.append(np.zeros(balance.shape[0]), np.full(rows, -np.inf)),
            np.append(np.zeros(balance.shape[0] + rows - 1), BUDGET),
        )
        self._solver = Solver(program)

    def _capacities(self, metabolism: Metabolism, per_s: Mapping[str, float]) -> sp.csc_array:
        """Columns are fluxes, then genes and complexes. The last row weighs the protein."""
        fluxes = len(self._at)
        amount: dict[tuple[str, ...], int] = {(g,): fluxes + k for k, g in enumerate(self._genes)}
        rows: list[dict[int, float]] = []
        for name, reaction, j, sign, _ in metabolism.enzymatic.loc[list(per_s)].itertuples():
            row = {self._at[j]: sign / (3.6 * per_s[name])}
            for isozyme in filter(None, metabolism.isozymes[reaction]):
                if isozyme not in amount:
                    amount[isozyme] = fluxes + len(amount)
                    rows += [{amount[isozyme]: 1.0, amount[gene,]: -1.0} for gene in isozyme]
                row[amount[isozyme]] = -1.0
            rows.append(row)
        rows.append(dict(enumerate(self._grams, start=fluxes)))
        entries = [(i, j, value) for i, row in enumerate(rows) for j, value in row.items()]
        i, j, values = zip(*entries, strict=True)
        return sp.csc_array((values, (i, j)), (len(rows), fluxes + len(amount)))

    def grow(self, source: str) -> Proteome:
        columns = np.array([self._at[j] for j in self._sources])
        lower = np.where(self._sources == self._network.column(source), -NO_LIMIT, 0.0)
        self._solver.set_bounds(columns, lower, np.full(len(columns), NO_LIMIT))
        primal = optimum(self._solver, f"MOMENT on {source}")
        mass = primal[len(self._at) :][: len(self._genes)] * self._grams
        return Proteome(
            float(primal[self._growth]), pd.Series(np.where(mass > NOISE, mass, 0.0), self._genes)
        )
