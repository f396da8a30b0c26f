"""Any model, with or without enzyme constraints, as plain reactions with their isozymes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.network.names import origin
from etcmodel.network.network import NO_LIMIT, Enzyme, Network, entries
from etcmodel.network.readers.dialects import NoEnzymes, to_network
from etcmodel.network.readers.objective import find_growth
from etcmodel.network.readers.raw import RawModel
from etcmodel.turnover.directions import Directions, direction
from etcmodel.turnover.rules import Isozymes, genes, isozymes

Groups = dict[str, list[tuple[int, float, int | None]]]  # each reaction's (column, sign, arm)
WHOLE_COMPLEXES = ("sMOMENT", "ECMpy")  # dialects whose masses are of complexes, not of chains


@dataclass(frozen=True, eq=False)
class Metabolism:
    """`network` has one signed column a reaction, and no enzyme constraint.

    `columns` says where the file keeps each direction: a split model has a column an isozyme.
    """

    network: Network
    isozymes: Mapping[str, Isozymes]  # by reaction
    proteins: Mapping[str, Enzyme]  # by gene
    columns: pd.DataFrame  # direction, reaction (the file's id), backward (in that column)

    @cached_property
    def directions(self) -> pd.DataFrame:
        """The directions that the file has or the bounds allow: reaction, column and sign."""
        network, listed = self.network, set(self.columns["direction"])
        rows = {
            direction(reaction, sign): (reaction, j, sign)
            for j, reaction in enumerate(network.reactions)
            for sign, reach in ((1.0, network.upper[j]), (-1.0, -network.lower[j]))
            if reach > 0 or direction(reaction, sign) in listed
        }
        return pd.DataFrame(rows.values(), pd.Index(rows), ["reaction", "column", "sign"])

    @cached_property
    def enzymatic(self) -> pd.DataFrame:
        """The directions that have a gene, with a name for their set of genes."""
        names = {reaction: " ".join(genes(rule)) for reaction, rule in self.isozymes.items()}
        table = self.directions.assign(enzyme=self.directions["reaction"].map(names))
        return table[table["enzyme"] != ""]

    @cached_property
    def lookup(self) -> Directions:
        rows = self.columns[~self.columns["backward"]]
        return Directions(
            self.network.reactions, dict(zip(rows["reaction"], rows["direction"], strict=True))
        )

    @cached_property
    def gene_of(self) -> dict[str, str]:
        """Each gene, by its own id or its protein's, in lower case."""
        accessions = {protein.id.casefold(): gene for gene, protein in self.proteins.items()}
        return accessions | {gene.casefold(): gene for gene in self.proteins}

    def by_direction(self, fluxes: np.ndarray) -> pd.Series:
        """Signed fluxes, as the non-negative flux of each direction."""
        table = self.directions
        return pd.Series(
            np.maximum(fluxes[table["column"]] * table["sign"].to_numpy(), 0), table.index
        )

    def with_sequences(self, sequences: Mapping[str, str]) -> "Metabolism":
        proteins = {
            g: replace(p, sequence=sequences.get(g, p.sequence)) for g, p in self.proteins.items()
        }
        return replace(self, proteins=proteins)


def from_raw(raw: RawModel, growth: str | None = None) -> Metabolism:
    try:
        network = to_network(raw, growth=growth)
    except NoEnzymes:
        network = Network(
            raw.reactions,
            raw.metabolites,
            raw.stoichiometry,
            raw.lower,
            raw.upper,
            find_growth(raw, range(len(raw.reactions)), growth)[0],
            metabolite_names=raw.metabolite_names,
            reaction_names=raw.reaction_names,
            formulas=raw.formulas,
            **_no_enzymes(len(raw.reactions)),
        )
    model = from_network(network, raw.rules)
    proteins = {
        gene: replace(protein, id=raw.accessions.get(gene, gene)) if protein.id == gene else protein
        for gene, protein in model.proteins.items()
    }
    return replace(model, proteins=proteins)


def _no_enzymes(width: int) -> dict:
    empty = {"pooled": np.empty(0, bool), "caps": np.empty(0), "demand": sp.csr_array((0, width))}
    return {"enzymes": (), "pool": np.inf, **empty}


def from_network(network: Network, rules: Mapping[str, str]) -> Metabolism:
    """Join the columns that a generator split by direction and isozyme."""
    groups, demand = _groups(network), network.demand.tocsc()
    gene_of = [enzyme.gene or enzyme.id for enzyme in network.enzymes]
    found, columns = {}, []
    for name, members in groups.items():
        routes: list[tuple[str, ...]] = []
        for j, sign, _ in members:
            used, _ = entries(demand, j)
            named = tuple(sorted(gene_of[e] for e in used if not network.enzymes[e].placeholder))
            routes += isozymes(rules.get(network.reactions[j], "")) or ([named] if named else [])
            columns.append((direction(name, sign), network.reactions[j], False))
            if network.lower[j] < 0:
                columns.append((direction(name, -sign), network.reactions[j], True))
        found[name] = tuple(dict.fromkeys(routes))
    whole = network.dialect in WHOLE_COMPLEXES
    known = {} if whole else dict(zip(gene_of, network.enzymes, strict=True))
    proteins = {g: known.get(g, Enzyme(g, g)) for rule in found.values() for g in genes(rule)}
    table = pd.DataFrame(columns, columns=["direction", "reaction", "backward"])
    return Metabolism(_joined(network, groups), found, proteins, table)


def _joined(network: Network, groups: Groups) -> Network:
    """A column for each group, bounded by the sum of its members' bounds."""
    lower, upper = (
        np.where(abs(b) < NO_LIMIT, b, np.copysign(np.inf, b))
        for b in (network.lower, network.upper)
    )
    picks, bounds = [], []
    for k, members in enumerate(groups.values()):
        first, sign, arm = members[0]
        picks += [(j, k, sign) for j in (first, arm) if j is not None]
        ends = [
            np.sort([s * lower[j], s * (upper[j] if a is None else min(upper[j], upper[a]))])
            for j, s, a in members
        ]
        bounds.append(np.sum(ends, axis=0))
    rows, at, signs = zip(*picks, strict=True)
    matrix = network.stoichiometry @ sp.csc_array((signs, (rows, at)), (len(lower), len(groups)))
    matrix.eliminate_zeros()
    growth = network.column(network.growth)
    low, high = np.array(bounds).T
    return replace(
        network,
        reactions=tuple(groups),
        stoichiometry=matrix.tocsc(),
        lower=low,
        upper=high,
        growth=next(name for name, members in groups.items() for j, *_ in members if j == growth),
        **_no_enzymes(len(groups)),
    )


def _groups(network: Network) -> Groups:
    """Columns that only look related by name stay apart."""
    origins = [origin(reaction) for reaction in network.reactions]
    arms = {(base, sign): j for j, (base, sign, arm) in enumerate(origins) if arm}
    named: Groups = {}
    for j, (base, sign, arm) in enumerate(origins):
        if not arm:
            named.setdefault(base, []).append((j, sign, arms.get((base, sign))))
    groups = {}
    for base, members in named.items():
        if len({_equation(network.stoichiometry, *member) for member in members}) == 1:
            groups[base] = members
        else:
            groups |= {network.reactions[j]: [(j, 1.0, arm)] for j, _, arm in members}
    used = {arm for members in groups.values() for _, _, arm in members}
    return groups | {network.reactions[j]: [(j, 1.0, None)] for j in arms.values() if j not in used}


def _equation(matrix: sp.csc_array, column: int, sign: float, arm: int | None) -> frozenset:
    terms: dict[int, float] = {}
    for j in (column, arm) if arm is not None else (column,):
        rows, values = entries(matrix, j)
        for row, value in zip(rows.tolist(), values.tolist(), strict=True):
            terms[row] = terms.get(row, 0.0) + sign * value
    return frozenset(term for term in terms.items() if term[1])
