"""A reduced model of metabolism and gene expression, with the couplings of Lloyd et al. 2018.

It is not iJL1678b-ME: it has no operons, per-gene mRNA, tRNA modification, folding,
translocation, membrane area or cofactor loading. Metabolites go by their BiGG ids.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.network.network import NO_LIMIT, entries
from etcmodel.turnover.features.sequences import AMINO_ACIDS, kilodaltons, standard
from etcmodel.turnover.fluxes.programs import open_bounds, optimum
from etcmodel.turnover.metabolism import Metabolism
from etcmodel.turnover.proteome.moment import MEMBRANE_PER_S, NOISE, Proteome
from solvers.errors import EtcflowError
from solvers.program import Floats, LinearProgram
from solvers.solver import Solver

RNA_FLOOR, TRANSLATION_PER_H = 0.087, 4.5  # RNA / protein = 0.087 + μ / 4.5
RESIDUE_G_PER_MMOL = 0.109
RIBOSOME = 1453 / (0.86 * RESIDUE_G_PER_MMOL)  # residues of protein per ribosome, at RNA = protein
AVERAGE_LENGTH = 300  # of the protein that serves reactions without a gene
WATER, PYROPHOSPHATE = 0.018015, 0.174951  # g/mmol
NUCLEOTIDES = {"atp_c": 0.503149, "gtp_c": 0.519149, "ctp_c": 0.479124, "utp_c": 0.480108}
# For each residue: ATP to AMP charges the tRNA, and two GTP elongate the chain.
ELONGATION = {
    "atp_c": -1,
    "amp_c": 1,
    "ppi_c": 1,
    "gtp_c": -2,
    "gdp_c": 2,
    "pi_c": 2,
    "h2o_c": -2,
    "h_c": 3,
}
HYDROLYSIS = {"atp_c": -1, "h2o_c": -1, "adp_c": 1, "pi_c": 1, "h_c": 1}
AVERAGE = "(average protein)"
FIRST_GROWTH, LONGEST_STEP, TOLERANCE, MAX_STEPS = 0.01, 0.2, 1e-9, 100


@dataclass(frozen=True)
class Expression:
    """An organism's proteins and machinery. A complex maps genes to their copies."""

    sequences: Mapping[str, str]
    complexes: Collection[Mapping[str, float]]
    membrane: Collection[str]
    ribosome: Mapping[str, float]
    polymerase: Mapping[str, float]
    factors: Collection[str]  # each acts once for every residue
    synthetases: Mapping[str, Mapping[str, float]]  # by amino acid

    @property
    def machinery(self) -> set[str]:
        charging = (gene for subunits in self.synthetases.values() for gene in subunits)
        return {*self.ribosome, *self.polymerase, *self.factors, *charging}


def _metabolite(letter: str) -> str:
    from Bio.Data.IUPACData import protein_letters_1to3

    return "gly_c" if letter == "G" else f"{protein_letters_1to3[letter].lower()}__L_c"


class MeModel:
    """At a fixed growth rate μ the model is linear, with the matrix A + μ B.

    Proteins are in mg/gDW, so that the rarest stay well above the solver's tolerance.
    """

    def __init__(
        self,
        metabolism: Metabolism,
        turnover: pd.Series,
        expression: Expression,
        sources: Collection[str],
    ) -> None:
        self._rows: dict[Hashable, int] = defaultdict(lambda: len(self._rows))
        self._columns: dict[Hashable, int] = defaultdict(lambda: len(self._columns))
        self._entries: list[tuple[int, int, float, int]] = []
        self._bounds: dict[Hashable, tuple[float, float]] = {}
        self._sources = list(sources)
        self._genes = sorted({*metabolism.proteins, *expression.machinery})
        letters = {gene: standard(expression.sequences[gene]) for gene in self._genes}
        self._kilodaltons = {gene: kilodaltons(sequence) for gene, sequence in letters.items()}
        counts: dict[str, Mapping[str, float]] = {g: Counter(s) for g, s in letters.items()}
        residues = self._split_biomass(metabolism)
        counts[AVERAGE] = {a: AVERAGE_LENGTH * n / residues.sum() for a, n in residues.items()}
        self._kilodaltons[AVERAGE] = AVERAGE_LENGTH * self._protein_grams / residues.sum()
        self._add_reactions(metabolism, turnover, expression)
        self._add_translation(counts, expression)
        row, column, value, power = map(np.array, zip(*self._entries, strict=True))
        shape = len(self._rows), len(self._columns)
        self._terms = [sp.csc_array((value * (power == p), (row, column)), shape) for p in (0, 1)]
        self._varying = self._terms[1].nonzero()
        cost = np.zeros(shape[1])
        cost[[self._columns["protein", gene] for gene in counts]] = 1.0
        cost[self._columns["rna"]] = 1000.0
        lower, upper = np.array([self._bounds.get(c, (0.0, np.inf)) for c in self._columns]).T
        balanced = np.zeros(shape[0])
        self._cost = cost
        self._solver = Solver(
            LinearProgram(self._matrix(FIRST_GROWTH), cost, lower, upper, balanced, balanced)
        )

    def _put(self, row: Hashable, column: Hashable, value: float, power: int = 0) -> None:
        self._entries.append((self._rows[row], self._columns[column], value, power))

    def _need(
        self, subunits: Mapping[str, float], column: Hashable, mmol: float, power: int = 0
    ) -> None:
        for gene, copies in subunits.items():
            self._put(
                ("protein", gene), column, 1000 * self._kilodaltons[gene] * copies * mmol, power
            )

    def _split_biomass(self, metabolism: Metabolism) -> pd.Series:
        """Take protein and RNA out of the biomass reaction; return its residues in mmol/gDW."""
        network = metabolism.network
        column = network.stoichiometry[:, [network.column(network.growth)]].toarray()[:, 0]
        rest = pd.Series(column, network.metabolites)
        residues = pd.Series({a: -rest[_metabolite(a)] for a in AMINO_ACIDS})
        bases = -rest[list(NUCLEOTIDES)]
        bases["atp_c"] -= rest["adp_c"]  # ATP that ends as ADP is energy, not part of RNA
        self._protein_grams = sum(n * (kilodaltons(a) - WATER) for a, n in residues.items())
        rna_grams = (bases * (pd.Series(NUCLEOTIDES) - PYROPHOSPHATE)).sum()
        self.budget = self._protein_grams + rna_grams
        rest[[_metabolite(a) for a in AMINO_ACIDS]] = 0.0
        rest[bases.index] += bases
        rest["ppi_c"] -= bases.sum()
        rest["h2o_c"] -= residues.sum()
        rest[list(HYDROLYSIS)] -= 4 * residues.sum() * pd.Series(HYDROLYSIS)
        self._bounds["cell"] = 1.0, 1.0
        for metabolite, value in rest[rest != 0].items():
            self._put(metabolite, "cell", value, 1)
        self._nucleotides_per_gram = bases.sum() / rna_grams
        for metabolite, value in (*(-bases).items(), ("ppi_c", bases.sum())):
            self._put(metabolite, "rna", value / rna_grams, 1)
        return residues

    def _add_reactions(
        self, metabolism: Metabolism, turnover: pd.Series, expression: Expression
    ) -> None:
        network = metabolism.network
        lower, upper = open_bounds(
            network.with_bounds(dict.fromkeys(self._sources, (-np.inf, np.inf)))
        )
        copies = {tuple(sorted(subunits)): subunits for subunits in expression.complexes}
        matrix, membrane = network.stoichiometry, set(expression.membrane)
        for name, reaction, j, sign in metabolism.directions.itertuples():
            rows, values = entries(matrix, j)
            metabolites = [network.metabolites[i] for i in rows]
            least, most = sorted((sign * lower[j], sign * upper[j]))
            if reaction == network.growth or most <= 0:
                continue
            crossing = len({metabolite.rpartition("_")[2] for metabolite in metabolites}) > 1
            free = len(metabolites) == 1 or least > 0  # exchanges and maintenance are no enzymes
            for isozyme in [()] if free else metabolism.isozymes[reaction] or [(AVERAGE,)]:
                column = reaction, sign, isozyme
                self._bounds[column] = max(least, 0.0), min(most, NO_LIMIT)
                for metabolite, value in zip(metabolites, values, strict=True):
                    self._put(metabolite, column, sign * value)
                fixed = crossing or not membrane.isdisjoint(isozyme)
                per_s = MEMBRANE_PER_S if fixed else turnover.get(name, MEMBRANE_PER_S)
                self._need(
                    copies.get(isozyme, dict.fromkeys(isozyme, 1.0)), column, 1 / (3600 * per_s)
                )

    def _add_translation(
        self, counts: Mapping[str, Mapping[str, float]], expression: Expression
    ) -> None:
        for gene, composition in counts.items():
            self._put(("protein", gene), ("protein", gene), -1.0)
            for letter, count in composition.items():
                self._put(letter, ("protein", gene), count / (1000 * self._kilodaltons[gene]))
        per_use = 1 / (3600 * MEMBRANE_PER_S)
        for letter in AMINO_ACIDS:
            self._put(letter, letter, -1.0)
            self._put("residues", letter, 1.0)
            self._put(_metabolite(letter), letter, -1.0, 1)
            self._need(expression.synthetases[letter], letter, per_use, 1)
        self._put("residues", "residues", -1.0)
        for metabolite, value in ELONGATION.items():
            self._put(metabolite, "residues", value, 1)
        self._need(dict.fromkeys(expression.factors, 1.0), "residues", per_use, 1)
        polymerases = self._nucleotides_per_gram / (3 * RIBOSOME)
        for machine in ("rna", "ribosomes", "polymerases"):  # g, µmol and µmol
            self._put(machine, machine, -1.0)
        for power, ratio in enumerate((RNA_FLOOR, 1 / TRANSLATION_PER_H)):
            self._put("rna", "residues", RESIDUE_G_PER_MMOL * ratio, power)
            self._put("ribosomes", "residues", 1000 * ratio / RIBOSOME, power)
            self._put("polymerases", "rna", 1000 * ratio * polymerases, power)
        self._need(expression.ribosome, "ribosomes", 1e-3)
        self._need(expression.polymerase, "polymerases", 1e-3)

    def _matrix(self, growth: float) -> sp.csc_array:
        return self._terms[0] + growth * self._terms[1]

    def _least_mass(self, growth: float, source: str) -> tuple[float, Floats]:
        rows, columns = self._varying
        self._solver.set_coefficients(rows, columns, self._matrix(growth)[rows, columns])
        primal = optimum(self._solver, f"the ME model on {source} at {growth:.3g} /h")
        return float(self._cost @ primal) / 1000, primal

    def grow(self, source: str) -> Proteome:
        """The growth rate at which the least protein and RNA fill the budget.

        Secant steps approach it from below: far above it the program is close to infeasible.
        """
        uptakes = np.array([self._columns[exchange, -1.0, ()] for exchange in self._sources])
        limits = np.where(np.array(self._sources) == source, NO_LIMIT, 0.0)
        self._solver.set_bounds(uptakes, np.zeros(len(uptakes)), limits)
        before, mass_before, growth = 0.0, 0.0, FIRST_GROWTH
        for _ in range(MAX_STEPS):
            mass, primal = self._least_mass(growth, source)
            if abs(mass - self.budget) < TOLERANCE:
                grams = primal[[self._columns["protein", gene] for gene in self._genes]] / 1000
                return Proteome(growth, pd.Series(np.where(grams > NOISE, grams, 0.0), self._genes))
            step = (self.budget - mass) * (growth - before) / (mass - mass_before)
            before, mass_before = growth, mass
            growth += float(np.clip(step, -growth / 2, min(growth, LONGEST_STEP)))
        raise EtcflowError(f"the ME model cannot grow on {source} with these turnover numbers")
