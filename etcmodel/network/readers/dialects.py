"""Fold each dialect's encoding of enzymes into a network's demands, pool and caps."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from etcmodel.network.network import NO_LIMIT, Enzyme, Network
from etcmodel.network.readers.raw import RawModel
from etcmodel.network.readers.structure import Pool, ProteinRow, find_pool, find_proteins
from solvers.program import Floats

G_PER_MG = 1e-3


class Use(NamedTuple):
    """What one enzyme is needed for, in the units of `Network`."""

    enzyme: Enzyme
    columns: np.ndarray
    costs: Floats
    pooled: bool = True
    cap: float = np.inf


def to_network(raw: RawModel, pool_name: str | None = None, growth: str | None = None) -> Network:
    pool = find_pool(raw, pool_name)
    proteins = find_proteins(raw, pool)
    draws = [protein.draw for protein in proteins if protein.draw]
    by_mass = bool(draws) and all(draw == 1 for draw in draws)
    unit = G_PER_MG if by_mass else 1.0
    uses = [_protein_use(raw, protein, unit, by_mass) for protein in proteins]
    parts: list[Pool | ProteinRow] = [*proteins, *([pool] if pool else [])]
    rows = np.setdiff1d(np.arange(len(raw.metabolites)), [part.row for part in parts])
    columns = np.setdiff1d(np.arange(len(raw.reactions)), [part.supply for part in parts])
    reactions = tuple(raw.reactions[j] for j in columns)
    demand = sp.csr_array(
        (
            np.concatenate([use.costs for use in uses]),
            np.concatenate([use.columns for use in uses]),
            np.cumsum([0, *(len(use.columns) for use in uses)]),
        ),
        shape=(len(uses), len(raw.reactions)),
    )
    return Network(
        reactions=reactions,
        metabolites=tuple(raw.metabolites[i] for i in rows),
        stoichiometry=raw.stoichiometry[:, columns][rows].tocsc(),
        lower=raw.lower[columns],
        upper=raw.upper[columns],
        growth=growth or raw.reactions[np.flatnonzero(raw.objective)[0]],
        enzymes=tuple(use.enzyme for use in uses),
        demand=demand[:, columns],
        pool=pool.size * unit if pool else np.inf,
        pooled=np.array([use.pooled for use in uses]),
        caps=np.array([use.cap for use in uses]),
        dialect="GECKO 3" if by_mass else "GECKO 1/2",
        reaction_names=raw.reaction_names,
        metabolite_names=raw.metabolite_names,
        formulas=raw.formulas,
    )


def _protein_use(raw: RawModel, protein: ProteinRow, unit: float, by_mass: bool) -> Use:
    enzyme = raw.proteins.get(protein.id, Enzyme(protein.id))
    grams = unit * (protein.draw or (1.0 if by_mass else enzyme.kilodaltons or 1.0))
    columns, values = raw.row(protein.row)
    users = columns != protein.supply
    cap = raw.most_supplied(protein.supply, protein.coefficient)
    cap = np.inf if cap >= NO_LIMIT * abs(protein.coefficient) else cap * grams
    return Use(enzyme, columns[users], abs(values[users]) * grams, bool(protein.draw), cap)
