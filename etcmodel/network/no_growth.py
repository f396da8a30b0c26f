"""Why a network cannot grow: the biomass components that it cannot make, and what is closed."""

import re
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from etcmodel.network.exchanges import exchanges
from etcmodel.network.names import base_name
from etcmodel.network.network import Network, entries
from solvers import LinearProgram, Solver, SolverFailure, Verdict
from solvers.backend import Tuning
from solvers.errors import some
from solvers.program import Floats

LEVELS = 5  # of lumped reactions below growth: biomass, lipid, its chains and so on
SLIGHT = 0.05  # a reaction that lacks less than this share of one reactant is merely unbalanced
ELEMENTS = {"C": "carbon", "N": "nitrogen", "P": "phosphorus", "S": "sulfur"}
NOISE = 1e-7
TUNING = Tuning(tolerance=1e-8, seconds=10.0)


class Shortfall(NamedTuple):
    column: int
    row: int
    amount: float  # that the column makes of the row for a unit of growth; negative if it uses it
    share: float  # of that amount, which the rest of the network cannot balance


def what_blocks_growth(network: Network) -> str | None:
    """In words. None if only amounts, and not the network's structure, stand in the way."""
    if network.upper[network.column(network.growth)] <= 0:
        return f"the growth reaction {network.growth} is closed"
    try:
        return _Search(network).words()
    except SolverFailure:  # the caller has its finding, and this would only have added to it
        return None


class _Search:
    """Programs at a unit of growth in which only the directions of fluxes are limited."""

    def __init__(self, network: Network) -> None:
        self.network, self.growth = network, network.column(network.growth)
        absent = (network.caps == 0) | (network.pooled & (network.pool == 0))
        working = network.demand.T @ absent == 0
        self.lower = np.where((network.lower < 0) & working, -np.inf, 0.0)
        self.upper = np.where((network.upper > 0) & working, np.inf, 0.0)
        self.lower[self.growth] = self.upper[self.growth] = 1.0
        self.by_row = network.stoichiometry.tocsr()

    def words(self) -> str | None:
        found = self._shortfalls()
        if not found:
            return None
        parts = []
        for j in dict.fromkeys(s.column for s in found):
            own, reaction = [s for s in found if s.column == j], self.network.reactions[j]
            if max(s.share for s in found) < SLIGHT:
                gaps = (f"{100 * s.share:.2g}% of its {self._name(s.row)}" for s in own)
                parts.append(f"the reaction {reaction} is unbalanced by {some(gaps, 3)}")
                continue
            if lacking := [self._name(s.row) for s in own if s.amount < 0]:
                parts.append(f"it cannot make {some(lacking, 5)}, which {reaction} needs")
            else:
                left = some((self._name(s.row) for s in own), 5)
                parts.append(f"nothing consumes {left}, which {reaction} makes")
        if closed := self._to_open():
            remedy = [f"opening {some(closed, 5)} would restore growth"]
        else:
            remedy = [f"no open uptake has {element}" for element in self._absent_elements()]
        return "; ".join([*parts[:3], *remedy])

    def _name(self, row: int) -> str:
        metabolite = self.network.metabolites[row]
        name = self.network.metabolite_names.get(metabolite, metabolite)
        return metabolite if name == metabolite else f"{name} ({metabolite})"

    def _shortfalls(self) -> list[Shortfall]:
        """Let growth do without any share of its components, and find the least that it must.

        Where a lumped reaction is a missing component's only source, ask the same of that reaction.
        """
        parts, seen, found = self._parts(self.growth, 1.0), {self.growth}, list[Shortfall]()
        for _ in range(LEVELS):
            _, rows, amounts = (np.array(side) for side in zip(*parts, strict=True))
            shape = len(self.network.metabolites), len(parts)
            relief = sp.csc_array((-amounts, (rows, np.arange(len(parts)))), shape)
            # Doing without the ATP of growth would make its ADP a nutrient, so large terms go last.
            shares = self._least(relief, np.clip(abs(amounts), 1, 100) ** 3, 1.0)
            if shares is None:
                break
            found = [Shortfall(*p, s) for p, s in zip(parts, shares, strict=True) if s > NOISE]
            sources = {(s.column, s.row): self._lumped_source(s) for s in found}
            deeper = {key: s for key, s in sources.items() if s and s[0] not in seen}
            if not deeper:
                break
            parts = [part for part in parts if part[:2] not in deeper]
            for (_, row), (j, flux) in deeper.items():
                seen.add(j)
                parts += [part for part in self._parts(j, flux) if part[1] != row]
        return found

    def _parts(self, j: int, flux: float) -> list[tuple[int, int, float]]:
        rows, values = entries(self.network.stoichiometry, j)
        return [(j, int(i), float(flux * value)) for i, value in zip(rows, values, strict=True)]

    def _lumped_source(self, shortfall: Shortfall) -> tuple[int, float] | None:
        """The one column that makes a component, if no gene catalyses it, and the flux needed."""
        columns, values = entries(self.by_row, shortfall.row)
        making = np.where(values > 0, self.upper[columns] > 0, self.lower[columns] < 0)
        if shortfall.amount > 0 or making.sum() != 1:
            return None
        j = int(columns[making][0])
        alone = len(entries(self.network.stoichiometry, j)[0]) == 1
        if alone or self.network.reactions[j] in self.network.rules:
            return None
        return j, -shortfall.amount / values[making][0]

    def _to_open(self) -> list[str]:
        """Closed reactions with which the network could grow."""
        matrix = self.network.stoichiometry
        shut = (self.lower == 0) & (self.upper == 0) & (np.diff(matrix.indptr) > 1)
        closed = np.flatnonzero(shut)
        flux = self._least(matrix[:, closed], np.ones(len(closed)), np.inf) if shut.any() else None
        used = closed[:0] if flux is None else closed[flux > NOISE]
        return list(dict.fromkeys(base_name(self.network.reactions[j]) for j in used))

    def _absent_elements(self) -> list[str]:
        """Those that the model's nutrients may have, but that none of the open ones has."""
        known = exchanges(self.network).values()
        if not all(e.formula for e in known if e.limit):
            return []
        anywhere, supplied = (
            set(re.findall("[A-Z][a-z]?", " ".join(e.formula for e in some_of)))
            for some_of in (known, [e for e in known if e.limit])
        )
        return [name for symbol, name in ELEMENTS.items() if symbol in anywhere - supplied]

    def _least(self, extra: sp.csc_array, costs: Floats, most: float) -> Floats | None:
        """The cheapest fluxes of some extra columns with which the network grows, if any do."""
        count, balanced = extra.shape[1], np.zeros(extra.shape[0])
        program = LinearProgram(
            matrix=sp.csc_array(sp.hstack((self.network.stoichiometry, extra))),
            cost=np.append(np.zeros(len(self.lower)), costs),
            lower=np.append(self.lower, np.zeros(count)),
            upper=np.append(self.upper, np.full(count, most)),
            row_lower=balanced,
            row_upper=balanced,
        )
        solver = Solver(program, tuning=TUNING, recovery=False)
        # That no opening helps is never reported, so it needs no proof.
        if (claim := solver.claim()).verdict is not Verdict.OPTIMAL:
            return None
        return solver.prove(claim).primal[len(self.lower) :]
