"""GECKO light keeps only each reaction's cheapest isozyme; which that is depends on temperature."""

import re
from dataclasses import replace

import numpy as np

from etcmodel.network.network import NO_LIMIT
from etcmodel.network.readers.raw import RawModel, matrix_of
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
    isozymes, massless = _isozyme_costs(raw)
    pool_id = raw.metabolites[pool.row]
    # id, stoichiometry, lower bound, upper bound, objective
    columns: list[tuple[str, dict[str, float], float, float, float]] = []
    names, rules = dict(raw.reaction_names), dict(raw.rules)
    rescaled = []
    for j, reaction in enumerate(raw.reactions):
        rows, values = raw.column(j)
        entries = {raw.metabolites[i]: value for i, value in zip(rows, values, strict=True)}
        low, high, objective = raw.lower[j], raw.upper[j], raw.objective[j]
        choices = isozymes.get(reaction, [])
        if not choices or entries.get(pool_id, 0.0) >= 0:
            columns.append((reaction, entries, low, high, objective))
            continue
        # Where the table and the matrix disagree, the matrix is what the file's users solve.
        scale = -entries.pop(pool_id) / min(sum(costs.values()) for costs in choices)
        if abs(scale - 1) > 1e-3:
            rescaled.append(reaction)
        free = high >= NO_LIMIT and (low == 0 or low <= -NO_LIMIT) and not objective
        if len(choices) > 1 and not free and (low, high) != (0, 0):
            # The bounds hold for the sum over isozymes, so an arm has to carry them.
            columns.append(
                (f"arm_{reaction}", entries | {f"pmet_{reaction}": -1}, low, high, objective)
            )
            entries, objective = {f"pmet_{reaction}": 1.0}, 0.0
            low, high = -NO_LIMIT if low < 0 else 0.0, NO_LIMIT if high > 0 else 0.0
        for k, costs in enumerate(choices, start=1):
            name = f"{reaction}_EXP_{k}" if len(choices) > 1 else reaction
            needs = {f"prot_{enzyme}": -cost * scale for enzyme, cost in costs.items()}
            columns.append((name, entries | needs, low, high, objective))
            names[name] = names.get(reaction, "")
            rules[name] = " and ".join(filter(None, (raw.proteins[e].gene for e in costs)))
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
        "Isozymes are left out that need an enzyme with no molecular weight:": massless,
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
        notes=tuple(f"{text} {some(ids)}." for text, ids in notes.items() if ids),
    )


def _isozyme_costs(raw: RawModel) -> tuple[dict[str, list[Costs]], list[str]]:
    masses = {name: enzyme.kilodaltons or 0.0 for name, enzyme in raw.proteins.items()}
    isozymes: dict[str, list[Costs]] = {}
    massless: set[str] = set()
    for reaction, kcat_per_s, subunits in raw.isozymes:
        blank = {enzyme for enzyme in subunits if not masses.get(enzyme)}
        massless |= blank
        costs = {
            enzyme: copies * masses[enzyme] * 1000 / (3600 * kcat_per_s)
            for enzyme, copies in subunits.items()
            if copies > 0 and 0 < kcat_per_s < np.inf and not blank
        }
        if costs:
            isozymes.setdefault(_NUMBER.sub("", reaction), []).append(costs)
    return isozymes, sorted(massless)
