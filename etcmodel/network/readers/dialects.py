"""Fold each dialect's encoding of enzymes into a network's demands, pool and caps."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import scipy.sparse as sp

from etcmodel.network.network import NO_LIMIT, Network
from etcmodel.network.readers.enzymes import Use, pool_uses, protein_use, row_costs
from etcmodel.network.readers.light import is_light, rebuild_isozymes
from etcmodel.network.readers.objective import find_growth
from etcmodel.network.readers.raw import RawModel
from etcmodel.network.readers.structure import Pool, ProteinRow, find_pool, find_proteins
from solvers.errors import EtcflowError, some
from solvers.program import Floats

G_PER_MG = 1e-3
NO_ENZYMES = (
    "the model has no enzyme constraint, so temperature has nothing to act on: expected a protein"
    " pool or bounds on single enzymes. Add them with GECKO, AutoPACMEN or ECMpy. (Of a GECKO 1"
    " or 2 pair, take the _batch file; of ECMpy's, the JSON file. If a pool is there under"
    " another name, call it 'prot_pool'.)"
)


class NoEnzymes(EtcflowError):
    """A sound model that has no enzyme constraint."""


def to_network(raw: RawModel, pool_name: str | None = None, growth: str | None = None) -> Network:
    pool = None if raw.budget else find_pool(raw, pool_name)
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

    direct = _direct_costs(raw, pool, supplies) * grams
    uses = pool_uses(raw, direct, [protein_use(raw, p, grams, by_mass) for p in proteins])
    if not any(use.costs.size and (use.pooled or use.cap < np.inf) for use in uses):
        raise NoEnzymes(NO_ENZYMES)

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
    return Network(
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
        notes=(*raw.notes, *growth_notes, *_assumptions(raw, uses, supplies)),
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


def _only(texts: Mapping[str, str], ids: Sequence[str]) -> dict[str, str]:
    return {name: texts[name] for name in ids if texts.get(name)}


def _assumptions(raw: RawModel, uses: list[Use], supplies: list[int]) -> Iterator[str]:
    costed = np.unique(np.concatenate([use.columns for use in uses]))
    no_kcat = [i.reaction for i in raw.isozymes if not i.kcat_per_s > 0]
    forced = [raw.reactions[j] for j in supplies if raw.lower[j] > 0 or raw.upper[j] < 0]
    if raw.budget:
        free = (raw.reactions[j] for j in np.flatnonzero(raw.budget.costs == 0))
        no_kcat = [reaction for reaction in free if reaction in raw.rules]
        forced += ["enzyme_constraint"] if raw.budget.least > 0 else []
    notes = {
        "Without a kcat, these reactions need no enzyme and ignore temperature": no_kcat,
        "These reactions run backwards, and pay for their enzyme in that direction too": [
            raw.reactions[j] for j in costed if raw.lower[j] < 0
        ],
        "These enzymes are outside the pool and have no bound, so they never limit growth": [
            use.enzyme.id for use in uses if not use.pooled and use.cap == np.inf
        ],
        "Protein may stay idle, so the least use that the file demands is dropped for": forced,
        "The file has no sequence or mass to tell the length of these enzymes, on which their"
        " unfolding depends; unless a prior table gives one, it is a typical protein's": [
            e.id for e, *_ in uses if not (e.sequence or e.kilodaltons or e.placeholder)
        ],
    }
    return (f"{text}: {some(ids)}." for text, ids in notes.items() if ids)
