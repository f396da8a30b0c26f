"""Metabolic steps: each reaction with all its isozymes, subunits and directions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from etcmodel.network.names import base_name
from etcmodel.network.network import Network, entries

# What GECKO adds to the name of a reaction's copies, and KEGG to the name of a pathway.
_COPY = re.compile(r"(?:\s*\((?:No\d+|arm|reversible)\))+$")
_KEGG_MAP = re.compile(r"^[a-z]{2,4}\d{5}\s+")


@dataclass(frozen=True)
class Step:
    """A reaction that enzymes catalyse, as it was before the model's generator split it."""

    id: str
    name: str  # the id, if the model gives no name
    reactions: tuple[str, ...]  # the model's copies of it, one for each isozyme and direction
    enzymes: tuple[str, ...]  # the ids of all its isozymes and their subunits
    pathways: tuple[str, ...]
    ec_numbers: tuple[str, ...]


def find_steps(networks: Sequence[Network]) -> tuple[Step, ...]:
    """The steps of these networks, in the order of their reactions."""
    copies: dict[str, list[tuple[Network, str]]] = {}
    enzymes: dict[str, list[str]] = {}
    # The datasets of a study mostly differ in their bounds alone, and then share their reactions.
    for network in {network.reactions: network for network in networks}.values():
        demand = network.demand.tocsc()
        for j, reaction in enumerate(network.reactions):
            copies.setdefault(base := base_name(reaction), []).append((network, reaction))
            for e in entries(demand, j)[0]:
                enzymes.setdefault(base, []).append(network.enzymes[e].id)
    return tuple(_step(base, copies[base], own) for base, own in enzymes.items())


def _step(base: str, copies: list[tuple[Network, str]], enzymes: list[str]) -> Step:
    names = _distinct(_COPY.sub("", n.reaction_names.get(r, "")).strip(" ;") for n, r in copies)
    return Step(
        id=base,
        name=names[0] if names else base,
        reactions=_distinct(reaction for _, reaction in copies),
        enzymes=_distinct(enzymes),
        pathways=_distinct(
            _KEGG_MAP.sub("", name) for n, r in copies for name in n.subsystems.get(r, ())
        ),
        ec_numbers=_distinct(code for n, r in copies for code in n.ec_numbers.get(r, ())),
    )


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
