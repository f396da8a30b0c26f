"""Metabolic steps: each reaction with all its isozymes, subunits and directions."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from etcmodel.network.names import base_name, origin
from etcmodel.network.network import Enzyme, Network, entries

_COPY = re.compile(r"(?:\s*\((?:No\d+|arm|reversible)\))+$")  # GECKO adds these to a name.
_COMPARTMENT = re.compile(r"\s*\[[\w ]+\]$")
_KEGG_MAP = re.compile(r"^[a-z]{2,4}\d{5}\s+")  # the id before a pathway's name


@dataclass(frozen=True)
class Step:
    """A reaction that enzymes catalyse, as it was before the model's generator split it."""

    id: str
    name: str  # its id and equation, if the model gives no name
    reactions: tuple[str, ...]  # the model's copies of it, one for each isozyme and direction
    enzymes: tuple[str, ...]  # the ids of all its isozymes and their subunits
    pathways: tuple[str, ...]
    ec_numbers: tuple[str, ...]
    database_ids: tuple[str, ...]

    @property
    def pathway(self) -> str:
        """The one pathway that it counts for in a sum: the first listed, or "" if none is."""
        return self.pathways[0] if self.pathways else ""


def find_steps(networks: Sequence[Network], enzymes: Mapping[str, Enzyme]) -> tuple[Step, ...]:
    """The steps of these networks, in the order of their reactions. `enzymes` are by id."""
    copies: dict[str, list[tuple[Network, str]]] = {}
    catalysts: dict[str, dict[str, Enzyme]] = {}
    for network in networks:
        demand = network.demand.tocsc()
        for j, reaction in enumerate(network.reactions):
            copies.setdefault(base := base_name(reaction), []).append((network, reaction))
            for name in (network.enzymes[e].id for e in entries(demand, j)[0]):
                catalysts.setdefault(base, {})[name] = enzymes[name]
    return tuple(_step(base, copies[base], [*own.values()]) for base, own in catalysts.items())


def _step(base: str, copies: list[tuple[Network, str]], enzymes: list[Enzyme]) -> Step:
    """Where a model does not annotate the reaction, what is known of its enzymes stands in."""
    # Semicolons separate synonyms, or the names of each subunit.
    given = (_COPY.sub("", n.reaction_names.get(r, "")).partition(";")[0] for n, r in copies)
    names = _distinct(name.strip() for name in given if base_name(name) != base)
    pathways = _distinct(_KEGG_MAP.sub("", p) for n, r in copies for p in n.subsystems.get(r, ()))
    codes = _distinct(code for n, r in copies for code in n.ec_numbers.get(r, ()))
    return Step(
        id=base,
        name=names[0] if names else f"{base}: {_equation(copies)}",
        reactions=_distinct(reaction for _, reaction in copies),
        enzymes=tuple(enzyme.id for enzyme in enzymes),
        pathways=pathways or _commonest_first(p for e in enzymes for p in e.pathways),
        ec_numbers=codes or _commonest_first(code for e in enzymes for code in e.ec_numbers),
        database_ids=_distinct(link for n, r in copies for link in n.database_ids.get(r, ())),
    )


def equation_sides(copies: Iterable[tuple[Network, str]]) -> tuple[tuple[str, ...], ...]:
    """The names of a reaction's substrates and of its products, from the model's copies of it."""
    sides: tuple[list[str], list[str]] = [], []
    for network, reaction in copies:
        rows, values = entries(network.stoichiometry, network.column(reaction))
        for i, value in zip(rows, values * origin(reaction).sign, strict=True):
            name = network.metabolites[i]
            if base_name(name.removeprefix("pmet_")) != base_name(reaction):  # an arm's own row
                label = _COMPARTMENT.sub("", network.metabolite_names.get(name, name))
                sides[int(value > 0)].append(label)
    return tuple(map(_distinct, sides))


def _equation(copies: list[tuple[Network, str]]) -> str:
    """What the reaction turns into what, without coefficients and compartments."""
    sides = equation_sides(copies)
    # What stands on both sides is only carried across a membrane.
    both = set(sides[0]) & set(sides[1])
    changed = [[name for name in side if name not in both] for side in sides]
    if not any(changed):
        return f"transport of {' + '.join(sides[0])}"
    return " → ".join(" + ".join(side) for side in changed)


def _commonest_first(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(text for text, _ in Counter(texts).most_common())


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
