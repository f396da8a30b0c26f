"""MOMENT (Adadi et al. 2012, PLoS Comput Biol 8:e1002575), as Heckmann et al. 2018 ran it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.network.network import NO_LIMIT
from etcmodel.turnover.fluxes.programs import open_bounds, optimum
from etcmodel.turnover.metabolism import Metabolism
from solvers.backend import Tuning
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
        self._live = live = np.flatnonzero(lower < upper)
        at = {j: k for k, j in enumerate(live.tolist())}
        self._genes = list(metabolism.proteins)
        amount: dict[tuple[str, ...], int] = {
            (gene,): len(live) + i for i, gene in enumerate(self._genes)
        }
        rows: list[dict[int, float]] = []
        for name, reaction, j, sign, _ in metabolism.enzymatic.itertuples():
            if j in at and sign * (upper if sign > 0 else lower)[j] > 0:
                per_s = MEMBRANE_PER_S if name in transport else turnover[name]
                row = {at[j]: sign / (3.6 * per_s)}
                for isozyme in filter(None, metabolism.isozymes[reaction]):
                    if isozyme not in amount:
                        amount[isozyme] = len(live) + len(amount)
                        rows += [{amount[isozyme]: 1.0, amount[gene,]: -1.0} for gene in isozyme]
                    row[amount[isozyme]] = -1.0
                rows.append(row)
        self._grams = np.array([kilodaltons[gene] for gene in self._genes]) / 1000
        rows.append({amount[g,]: mass for g, mass in zip(self._genes, self._grams, strict=True)})
        entries = [(i, j, value) for i, row in enumerate(rows) for j, value in row.items()]
        i, j, values = zip(*entries, strict=True)
        capacity = sp.csc_array((values, (i, j)), (len(rows), len(live) + len(amount)))
        balance = network.stoichiometry[:, live].tocsr()
        balance = balance[np.diff(balance.indptr) > 0]
        balance.resize(balance.shape[0], capacity.shape[1])
        cost = np.zeros(capacity.shape[1])
        self._growth = at[network.column(network.growth)]
        cost[self._growth] = -1000
        self._at = at
        program = LinearProgram(
            sp.vstack((balance, capacity), format="csc"),
            cost,
            np.append(np.maximum(lower[live], -NO_LIMIT), np.zeros(len(amount))),
            np.append(np.minimum(upper[live], NO_LIMIT), np.full(len(amount), np.inf)),
            np.append(np.zeros(balance.shape[0]), np.full(len(rows), -np.inf)),
            np.append(np.zeros(balance.shape[0] + len(rows) - 1), BUDGET),
        )
        self._solver = Solver(program, tuning=Tuning())

    def grow(self, source: str) -> Proteome:
        columns = np.array([self._at[j] for j in self._sources])
        lower = np.where(self._sources == self._network.column(source), -NO_LIMIT, 0.0)
        self._solver.set_bounds(columns, lower, np.full(len(columns), NO_LIMIT))
        primal = optimum(self._solver, f"MOMENT on {source}")
        mass = primal[len(self._live) :][: len(self._genes)] * self._grams
        return Proteome(
            float(primal[self._growth]), pd.Series(np.where(mass > NOISE, mass, 0.0), self._genes)
        )
