"""GECKO light keeps only each reaction's cheapest isozyme; which that is depends on temperature."""

import re
from dataclasses import replace

import numpy as np

from etcmodel.network.genes import genes_of, without
from etcmodel.network.network import NO_LIMIT
from etcmodel.network.readers.raw import Isozyme, RawModel, distinct, matrix_of
from etcmodel.network.readers.structure import Pool
from solvers.errors import some

Costs = dict[str, float]  # accession to mg·h/mmol
_NUMBER = re.compile(r"^\d{3}_")


def is_light(raw: RawModel) -> bool:
    """In a light model the `ec` table calls the isozymes of a reaction 001_ID, 002_ID and so on."""
    reactions = set(raw.reactions)
    numbered = [
        i for i, *_ in raw.isozymes if i not in reactions and _NUMBER.sub("", i) in reactions
    ]
    return 2 * len(numbered) > len(raw.isozymes)


def rebuild_isozymes(raw: RawModel, pool: Pool) -> RawModel:
    """The same model in GECKO's full form, with a column for each isozyme in the `ec` table."""
    isozymes = _isozymes(raw)
    pool_id = raw.metabolites[pool.row]
    # id, stoichiometry, lower bound, upper bound, objective
    columns: list[tuple[str, dict[str, float], float, float, float]] = []
    names, rules = dict(raw.reaction_names), dict(raw.rules)
    subsystems, ec_numbers = dict(raw.subsystems), dict(raw.ec_numbers)
    database_ids = dict(raw.database_ids)
    rescaled, assumed = [], []
    for j, reaction in enumerate(raw.reactions):
        rows, values = raw.column(j)
        entries = {raw.metabolites[i]: value for i, value in zip(rows, values, strict=True)}
        low, high, objective = raw.lower[j], raw.upper[j], raw.objective[j]
        listed = isozymes.get(reaction, [])
        known = [costs for isozyme in listed if (costs := _costs(raw, isozyme))]
        for isozyme in listed:
            if codes := raw.ec_numbers.get(isozyme.reaction):
                ec_numbers[reaction] = distinct((*ec_numbers.get(reaction, ()), *codes))
        if not known or entries.get(pool_id, 0.0) >= 0:
            columns.append((reaction, entries, low, high, objective))
            continue
        # Where the table and the matrix disagree, the matrix is what the file's users solve.
        cheapest = min(sum(costs.values()) for costs in known)
        scale = -entries.pop(pool_id) / cheapest
        if abs(scale - 1) > 1e-3:
            rescaled.append(reaction)
        choices = [_costs(raw, i) or _shared(raw, i, cheapest) for i in listed]
        choices, choice_rules = _with_rules(raw, raw.rules.get(reaction, ""), choices)
        if len(choices) > len(known):
            assumed.append(reaction)
        free = high >= NO_LIMIT and (low == 0 or low <= -NO_LIMIT) and not objective
        if len(choices) > 1 and not free and (low, high) != (0, 0):
            # The bounds hold for the sum over isozymes, so an arm has to carry them.
            columns.append(
                (f"arm_{reaction}", entries | {f"pmet_{reaction}": -1}, low, high, objective)
            )
            entries, objective = {f"pmet_{reaction}": 1.0}, 0.0
            low, high = -NO_LIMIT if low < 0 else 0.0, NO_LIMIT if high > 0 else 0.0
        for k, (costs, rule) in enumerate(zip(choices, choice_rules, strict=True), start=1):
            name = f"{reaction}_EXP_{k}" if len(choices) > 1 else reaction
            needs = {f"prot_{enzyme}": -cost * scale for enzyme, cost in costs.items()}
            needs = needs or {pool_id: -cheapest * scale}
            columns.append((name, entries | needs, low, high, objective))
            names[name], rules[name] = names.get(reaction, ""), rule
            subsystems[name] = subsystems.get(reaction, ())
            ec_numbers[name] = ec_numbers.get(reaction, ())
            database_ids[name] = database_ids.get(reaction, ())
    used = {name: None for _, entries, *_ in columns for name in entries}
    unsupplied = used.keys() - set(raw.metabolites)
    for enzyme in raw.proteins:
        if f"prot_{enzyme}" in unsupplied:
            usage = {f"prot_{enzyme}": 1.0, pool_id: -1.0}
            columns.append((f"usage_prot_{enzyme}", usage, 0.0, np.inf, 0.0))
    reactions, stoichiometry, lower, upper, objectives = zip(*columns, strict=True)
    metabolites = tuple(dict.fromkeys(raw.metabolites) | used)
    notes = {
        "The cost in the matrix differs from that in the ec table, and is kept, for": rescaled,
        "An isozyme with no kcat or no molecular weight is given the matrix's cost, in": assumed,
    }
    return replace(
        raw,
        reactions=reactions,
        metabolites=metabolites,
        stoichiometry=matrix_of(reactions, metabolites, stoichiometry),
        lower=np.array(lower),
        upper=np.array(upper),
        objective=np.array(objectives),
        reaction_names=names,
        rules=rules,
        subsystems=subsystems,
        ec_numbers=ec_numbers,
        database_ids=database_ids,
        notes=(*raw.notes, *(f"{text} {some(ids)}." for text, ids in notes.items() if ids)),
    )


def light_reaction(name: str) -> str:
    """The file's reaction for an entry of its `ec` table, or for a column that was rebuilt."""
    rebuilt = re.sub(r"^arm_|_EXP_\d+$", "", name)
    return rebuilt if rebuilt != name else _NUMBER.sub("", name)


def _isozymes(raw: RawModel) -> dict[str, list[Isozyme]]:
    """Those of each reaction whose subunits the table describes."""
    isozymes: dict[str, list[Isozyme]] = {}
    for isozyme in raw.isozymes:
        subunits = {enzyme: n for enzyme, n in isozyme.subunits.items() if n > 0}
        if subunits and subunits.keys() <= raw.proteins.keys():
            reaction = _NUMBER.sub("", isozyme.reaction)
            isozymes.setdefault(reaction, []).append(isozyme._replace(subunits=subunits))
    return isozymes


def _costs(raw: RawModel, isozyme: Isozyme) -> Costs:
    """Empty if the kcat or a mass is unknown."""
    masses = {enzyme: raw.proteins[enzyme].kilodaltons or 0.0 for enzyme in isozyme.subunits}
    if not (0 < isozyme.kcat_per_s < np.inf and all(masses.values())):
        return {}
    per_hour = 3600 * isozyme.kcat_per_s
    return {enzyme: n * masses[enzyme] * 1000 / per_hour for enzyme, n in isozyme.subunits.items()}


def _shared(raw: RawModel, isozyme: Isozyme, cost: float) -> Costs:
    """A cost shared among the subunits: by mass, or by copies where a mass is unknown."""
    shares = _costs(raw, isozyme._replace(kcat_per_s=1.0)) or isozyme.subunits
    return {enzyme: cost * share / sum(shares.values()) for enzyme, share in shares.items()}


def _with_rules(raw: RawModel, rule: str, choices: list[Costs]) -> tuple[list[Costs], list[str]]:
    """The isozymes and a gene rule for each, so that knock-outs act as the reaction's rule says.

    The rule may name subunits that the table lacks, or whole isozymes. Those isozymes become one
    more choice, with no costs of its own.
    """
    genes = [[raw.proteins[e].gene for e in costs if raw.proteins[e].gene] for costs in choices]
    rules = [" and ".join(subunits) for subunits in genes]
    listed, ruled = {gene for subunits in genes for gene in subunits}, set(genes_of(rule))
    if not (all(genes) and listed < ruled):
        return choices, rules
    rest = without(rule, listed)
    for k, subunits in enumerate(genes):
        others = listed.union(genes_of(rest)).difference(subunits)
        rules[k] = without(rule, others) or rules[k]
    return ([*choices, {}], [*rules, rest]) if rest else (choices, rules)
