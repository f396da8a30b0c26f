"""Who the enzymes are, and how much of each every column needs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from etcmodel.network.genes import genes_of, has_alternatives
from etcmodel.network.names import base_name
from etcmodel.network.network import NO_LIMIT, Enzyme
from etcmodel.network.readers.raw import RawModel
from etcmodel.network.readers.structure import ProteinRow
from solvers.errors import EtcflowError, some
from solvers.program import Floats

PLACEHOLDER = "standard"  # GECKO 3's enzyme for reactions without a gene


class Use(NamedTuple):
    """What one enzyme is needed for, in the units of `Network`."""

    enzyme: Enzyme
    columns: np.ndarray
    costs: Floats
    pooled: bool = True
    cap: float = np.inf


def row_costs(raw: RawModel, columns: np.ndarray, values: Floats) -> Floats:
    """The entries of a protein row as costs of a unit of flux in either direction."""
    refunds = raw.refunds(columns, values)
    if refunds.size:
        raise EtcflowError(
            f"protein is produced by {some(raw.reactions[j] for j in refunds)}: a reaction can"
            " only use it, so expected a negative coefficient"
        )
    return abs(values)


def protein_use(raw: RawModel, protein: ProteinRow, pool_grams: float, by_mass: bool) -> Use:
    """The use of a protein with a row of its own, counted by mass (GECKO 3) or in mmol."""
    enzyme = raw.proteins.get(protein.id, Enzyme(protein.id))
    drawn = protein.draw * pool_grams
    genes = genes_of(raw.rules.get(raw.reactions[protein.supply], ""))
    columns, values = raw.row(protein.row)
    # AutoPACMEN names a protein after its gene.
    if not genes and any(
        protein.id in genes_of(raw.rules.get(raw.reactions[j], "")) for j in columns[:3]
    ):
        genes = [protein.id] if protein.id != PLACEHOLDER else []
    enzyme = replace(
        enzyme,
        gene=enzyme.gene or (genes[0] if len(genes) == 1 else ""),
        kilodaltons=enzyme.kilodaltons or (drawn if drawn and not by_mass else None),
        placeholder=enzyme.id == PLACEHOLDER,
    )
    grams = drawn or (pool_grams if by_mass else enzyme.kilodaltons or 1.0)
    users = columns != protein.supply
    cap = raw.most_supplied(protein.supply, protein.coefficient)
    return Use(
        enzyme,
        columns[users],
        row_costs(raw, columns[users], values[users]) * grams,
        pooled=bool(protein.draw),
        cap=np.inf if cap >= NO_LIMIT * abs(protein.coefficient) else cap * grams,
    )


def pool_uses(raw: RawModel, costs: Floats, measured: list[Use]) -> list[Use]:
    """Share out among enzymes what each column pays straight into the pool.

    Returns the `measured` proteins too, since AutoPACMEN's pay into the pool as well.
    """
    costs = costs.copy()
    uses = [_claim_share(raw, use, costs) for use in measured]
    taken = {use.enzyme.id for use in uses}
    groups: dict[str, list[tuple[int, Enzyme]]] = {}
    for j in np.flatnonzero(costs).tolist():
        enzyme = _enzyme_of(raw, raw.reactions[j], taken)
        groups.setdefault(enzyme.id, []).append((j, enzyme))
    for members in groups.values():
        columns = np.array([j for j, _ in members])
        genes = {(enzyme.gene, enzyme.subunits) for _, enzyme in members}
        gene, subunits = genes.pop() if len(genes) == 1 else ("", ())
        enzyme = replace(members[0][1], gene=gene, subunits=subunits)
        uses.append(Use(enzyme, columns, costs[columns]))
    return uses


def _claim_share(raw: RawModel, use: Use, costs: Floats) -> Use:
    """Move a measured protein's part of `costs` to it, if a reaction of its own gives its mass."""
    name, paid = use.enzyme.id, costs[use.columns]
    rules = [genes_of(raw.rules.get(raw.reactions[j], "")) for j in use.columns]
    if use.pooled or not any(name in genes for genes in rules):
        return use
    enzyme = replace(use.enzyme, gene=name)
    if [name] not in rules or not paid.all():
        return use._replace(enzyme=enzyme)
    kilodaltons = float((paid / use.costs).min())
    left = paid - use.costs * kilodaltons
    costs[use.columns] = np.where(left > 1e-9 * paid, left, 0.0)
    enzyme = replace(enzyme, kilodaltons=kilodaltons)
    return Use(enzyme, use.columns, use.costs * kilodaltons, True, use.cap * kilodaltons)


def _enzyme_of(raw: RawModel, reaction: str, taken: set[str]) -> Enzyme:
    """The file's label; else the gene or complex, if the rule leaves no choice; else unnamed."""
    rule = raw.rules.get(reaction, "")
    genes = [] if has_alternatives(rule) else genes_of(rule)
    gene, subunits = (genes[0], ()) if len(genes) == 1 else ("", tuple(genes))
    if reaction in raw.labels:
        return replace(raw.labels[reaction], gene=gene, subunits=subunits)
    name = "+".join(raw.accessions.get(subunit, subunit) for subunit in genes)
    if name and name not in taken:
        return Enzyme(name, gene, placeholder=name == PLACEHOLDER, subunits=subunits)
    return Enzyme(f"{base_name(reaction)}_enzyme")
