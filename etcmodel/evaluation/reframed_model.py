"""A network as a full-size ReFramed model, with a row for each enzyme."""

import re
from dataclasses import dataclass

import scipy.sparse as sp
from reframed import CBModel, CBReaction, Compartment, Metabolite

from etcmodel.network.network import Network, entries
from solvers.program import Floats

MG = 1e3  # protein is in mg/gDW, as in GECKO 3: in g, solvers would drop the smallest entries
POOL, POOL_EXCHANGE = "M_prot_pool", "R_prot_pool_exchange"


@dataclass(frozen=True, eq=False)
class FullModel:
    model: CBModel
    columns: list[dict[str, float]]  # for each of the network's reactions: ±1 for the model's
    proteins: list[str]  # each enzyme's row
    draws: list[str]  # the reaction that supplies it


def sbml_id(prefix: str, name: str) -> str:
    """SBML allows only letters, digits and underscores. Others are escaped as COBRApy does."""
    return prefix + re.sub(r"[^A-Za-z0-9_]", lambda found: f"__{ord(found[0])}__", name)


def full_model(network: Network, burden: Floats, pool: float, name: str = "model") -> FullModel:
    """A reaction that needs enzyme and runs both ways is split, so that both directions pay."""
    model = CBModel(sbml_id("", f"etc_{name}"))
    model.add_compartment(Compartment("cell"))

    def add_row(row: str, label: str | None = None) -> str:
        while row in model.metabolites:
            row += "_"
        model.add_metabolite(Metabolite(row, label, "cell"))
        return row

    def add_column(
        column: str, label: str | None, entries: dict[str, float], lower: float, upper: float
    ) -> str:
        while column in model.reactions:
            column += "_"
        bounds = {"lb": float(lower), "ub": float(upper)}
        model.add_reaction(CBReaction(column, label, bool(lower < 0), entries, **bounds))
        return column

    add_row(POOL, "protein pool")
    add_column(POOL_EXCHANGE, "protein pool", {POOL: 1.0}, 0.0, MG * pool)
    rows = [add_row(sbml_id("M_", m), network.metabolite_names.get(m)) for m in network.metabolites]
    proteins = [add_row(sbml_id("M_prot_", enzyme.id)) for enzyme in network.enzymes]
    needs = sp.csc_array(sp.diags_array(MG * burden) @ network.demand)
    taken, columns = set(network.reactions), []
    for j, reaction in enumerate(network.reactions):
        balance, need = _column(network.stoichiometry, j, rows), _column(needs, j, proteins)
        lower, upper = network.lower[j], network.upper[j]
        ways = {1.0: (lower, upper)}
        if need and lower < 0:
            ways = {1.0: (0.0, max(upper, 0.0)), -1.0: (max(-upper, 0.0), -lower)}
        parts = {}
        for sign, bounds in ways.items():
            entries = {row: sign * value for row, value in balance.items()}
            entries |= {row: -value for row, value in need.items()}
            backward = "_REV_" if f"{reaction}_REV" in taken else "_REV"
            column = sbml_id("R_", reaction + (backward if sign < 0 else ""))
            parts[add_column(column, network.reaction_names.get(reaction), entries, *bounds)] = sign
        columns.append(parts)
    draws = [
        add_column(f"R_draw_{row[2:]}", None, {row: 1.0} | ({POOL: -1.0} if pooled else {}), 0, cap)
        for row, pooled, cap in zip(proteins, network.pooled, MG * network.caps, strict=True)
    ]
    model.set_objective(columns[network.column(network.growth)])
    model.biomass_reaction = next(iter(model.get_objective()))
    return FullModel(model, columns, proteins, draws)


def _column(matrix: sp.csc_array, j: int, rows: list[str]) -> dict[str, float]:
    return {rows[i]: float(value) for i, value in zip(*entries(matrix, j), strict=True) if value}
