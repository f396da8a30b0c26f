"""Fold each dialect's encoding of enzymes into a network's demands, pool and caps."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from etcmodel.network.names import base_name
from etcmodel.network.network import NO_LIMIT, Network
from etcmodel.network.readers.enzymes import Use, pool_uses, protein_use, row_costs
from etcmodel.network.readers.light import is_light, rebuild_isozymes
from etcmodel.network.readers.objective import find_growth
from etcmodel.network.readers.raw import RawModel, Value
from etcmodel.network.readers.structure import (
    POOL_NAME,
    Pool,
    ProteinRow,
    check_other_limits,
    find_pool,
    find_proteins,
)
from solvers.errors import EtcflowError, some
from solvers.program import Floats

G_PER_MG = 1e-3
NO_ENZYMES = "the model has no enzyme constraint, so temperature has nothing to act on"


class NoEnzymes(EtcflowError):
    """A sound model that has no enzyme constraint."""


class Encoding(NamedTuple):
    """Where a file states what the network holds as demands, pool and caps.

    An enzyme's demand is in its row, if it has one. A pooled enzyme that is not drawn from the pool
    by its row's supply is paid for in the pool's row, or in the budget.
    """

    pool: Pool | None
    proteins: Mapping[str, ProteinRow]  # by enzyme
    grams: float  # in a unit of the pool's row


def to_network(raw: RawModel, pool_name: str | None = None, growth: str | None = None) -> Network:
    return decode(raw, pool_name, growth)[0]


def decode(
    raw: RawModel, pool_name: str | None = None, growth: str | None = None
) -> tuple[Network, Encoding]:
    """The network, and how the file encodes its enzymes."""
    if raw.budget and (second := [m for m in raw.metabolites if POOL_NAME.fullmatch(m)]):
        raise EtcflowError(
            f"the model has two protein pools, enzyme_constraint and {second[0]!r}: keep one"
        )
    pool = own_pool = None if raw.budget else find_pool(raw, pool_name)
    light = bool(pool) and is_light(raw)
    if pool and light:
        raw = rebuild_isozymes(raw, pool)
        pool = find_pool(raw, raw.metabolites[pool.row])
    proteins = find_proteins(raw, pool)
    draws = {protein.draw for protein in proteins} - {0.0}
    usage = any(raw.reactions[protein.supply].startswith("usage_") for protein in proteins)
    by_mass = draws == {1.0} if draws else usage or light
    # No cell holds more than a gram of protein in a gram.
    grams = G_PER_MG if by_mass or (pool and 1 < pool.size < NO_LIMIT) else 1.0
    parts: list[Pool | ProteinRow] = [*proteins, *([pool] if pool else [])]
    supplies = [part.supply for part in parts]

    other_limits = check_other_limits(raw, [part.row for part in parts], pool)

    direct = _direct_costs(raw, pool, supplies) * grams
    uses = pool_uses(raw, direct, [protein_use(raw, p, grams, by_mass) for p in proteins])
    if not any(use.costs.size and (use.pooled or use.cap < np.inf) for use in uses):
        raise NoEnzymes(f"{NO_ENZYMES}: {_what_is_missing(raw)}")
    if pool and pool.size < NO_LIMIT and not any(use.pooled for use in uses):
        _require_all_capped(raw.metabolites[pool.row], uses)

    if raw.budget:
        dialect = "ECMpy"
    elif light or (not draws and direct.any()):
        dialect = "GECKO 3/4 light" if light or grams == G_PER_MG else "sMOMENT"
    else:
        dialect = "GECKO 3/4 full" if by_mass else "GECKO 1/2"

    rows = np.setdiff1d(np.arange(len(raw.metabolites)), [part.row for part in parts])
    columns = np.setdiff1d(np.arange(len(raw.reactions)), supplies)
    reactions = tuple(raw.reactions[j] for j in columns)
    metabolites = tuple(raw.metabolites[i] for i in rows)
    growth, growth_notes = find_growth(raw, columns.tolist(), growth)
    network = Network(
        reactions=reactions,
        metabolites=metabolites,
        stoichiometry=raw.stoichiometry[:, columns][rows].tocsc(),
        lower=raw.lower[columns],
        upper=raw.upper[columns],
        growth=growth,
        enzymes=tuple(use.enzyme for use in uses),
        demand=_demand(uses, len(raw.reactions))[:, columns],
        pool=raw.budget.most if raw.budget else pool.size * grams if pool else np.inf,
        pooled=np.array([use.pooled for use in uses]),
        caps=np.array([use.cap for use in uses]),
        dialect=dialect,
        reaction_names=_only(raw.reaction_names, reactions),
        metabolite_names=_only(raw.metabolite_names, metabolites),
        formulas=_only(raw.formulas, metabolites),
        rules=_only(raw.rules, reactions),
        notes=(*raw.notes, *growth_notes, *_assumptions(raw, uses, supplies, light), *other_limits),
        gene_symbols={g: name for g, name in raw.genes.items() if name not in ("", g, f"G_{g}")},
        subsystems=_only(raw.subsystems, reactions),
        ec_numbers=_only(raw.ec_numbers, reactions),
        database_ids=_only(raw.database_ids, reactions),
    )
    # A light model's rows of proteins were rebuilt above, and are not the file's.
    return network, Encoding(own_pool, {} if light else {p.id: p for p in proteins}, grams)


def _what_is_missing(raw: RawModel) -> str:
    """Tools drop the parts of a file that they do not know, and the names show which those were."""
    if not raw.budget and any(re.search(r"_num\d+$", reaction) for reaction in raw.reactions):
        return (
            "its reactions are named as ECMpy's are, but it lacks the section enzyme_constraint."
            " COBRApy and ReFramed lose that, and each kcat_MW, when they load a model: take the"
            " JSON file that ECMpy wrote"
        )
    if raw.budget:
        return "it has an enzyme_constraint, but no reaction has a kcat_MW"
    if any(metabolite.startswith("prot_") for metabolite in raw.metabolites):
        return (
            "it has proteins, but no pool or bound limits them. Of a GECKO 1 or 2 pair, take the"
            " _batch file. geckopy keeps its bounds as each species' initialAmount, which COBRApy"
            " and ReFramed lose: take the SBML file that geckopy wrote"
        )
    return (
        "expected a protein pool or bounds on single enzymes. Add them with GECKO, AutoPACMEN or"
        " ECMpy, of whose files only the JSON keeps them. If a pool is there under another name,"
        " call it 'prot_pool'"
    )


def _require_all_capped(pool: str, uses: list[Use]) -> None:
    if free := [use.enzyme.id for use in uses if use.costs.size and use.cap == np.inf]:
        raise EtcflowError(
            f"nothing draws on the pool {pool!r}, and the proteins {some(free)} have no bound:"
            " the file has lost the reactions between them, with their molecular weights"
        )


def _direct_costs(raw: RawModel, pool: Pool | None, supplies: list[int]) -> Floats:
    """What each reaction takes from the pool with no protein row between."""
    if raw.budget:
        if not raw.budget.most >= 0:
            raise EtcflowError(f"the enzyme constraint's upperbound is {raw.budget.most}")
        return row_costs(raw, np.arange(len(raw.reactions)), -raw.budget.costs)
    costs = np.zeros(len(raw.reactions))
    if pool:
        columns, values = raw.row(pool.row)
        direct = ~np.isin(columns, supplies)
        costs[columns[direct]] = row_costs(raw, columns[direct], values[direct])
    return costs


def _demand(uses: list[Use], width: int) -> sp.csr_array:
    costs = np.concatenate([use.costs for use in uses])
    columns = np.concatenate([use.columns for use in uses])
    starts = np.cumsum([0, *(len(use.columns) for use in uses)])
    return sp.csr_array((costs, columns, starts), shape=(len(uses), width))


def _only(texts: Mapping[str, Value], ids: Sequence[str]) -> dict[str, Value]:
    return {name: texts[name] for name in ids if texts.get(name)}


def _assumptions(raw: RawModel, uses: list[Use], supplies: list[int], light: bool) -> Iterator[str]:
    costed = np.unique(np.concatenate([use.columns for use in uses]))
    paying = {name for j in costed for name in (raw.reactions[j], base_name(raw.reactions[j]))}
    unknown = (i.reaction for i in raw.isozymes if not i.kcat_per_s > 0)
    no_kcat = [r for r in unknown if not (light and r.partition("_")[2] in paying)]
    forced = [raw.reactions[j] for j in supplies if raw.lower[j] > 0 or raw.upper[j] < 0]
    if raw.budget:
        free = (raw.reactions[j] for j in np.flatnonzero(raw.budget.costs == 0))
        no_kcat = [reaction for reaction in free if reaction in raw.rules]
        forced += ["enzyme_constraint"] if raw.budget.least > 0 else []
    measured = set(raw.measured)
    notes = {
        "Without a kcat, these reactions need no enzyme and ignore temperature": no_kcat,
        "These reactions run backwards, and pay for their enzyme in that direction too": [
            raw.reactions[j] for j in costed if raw.lower[j] < 0
        ],
        "These enzymes are outside the pool and have no bound, so they never limit growth": [
            use.enzyme.id for use in uses if not use.pooled and use.cap == np.inf
        ],
        "The file lists a concentration for these enzymes, but no bound enforces it": [
            use.enzyme.id for use in uses if use.enzyme.id in measured and use.cap == np.inf
        ],
        "Protein may stay idle, so the least use that the file demands is dropped for": forced,
        "The file has no sequence or mass to tell the length of these enzymes, on which their"
        " unfolding depends; unless a prior table gives one, it is a typical protein's": [
            e.id for e, *_ in uses if not (e.sequence or e.kilodaltons or e.placeholder)
        ],
    }
    return (f"{text}: {some(ids)}." for text, ids in notes.items() if ids)
