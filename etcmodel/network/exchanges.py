"""What a network can take from its surroundings, whether exchanges are split or reversible."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from etcmodel.network.names import base_name, origin
from etcmodel.network.network import NO_LIMIT, Flux, Network
from solvers.errors import EtcflowError, unknown

_COMPARTMENT = re.compile(r"(_[a-z]\d?)?( ?\[[^\[\]]*\])?$")
_WHEREABOUTS = re.compile(r" ?\[[^\[\]]*\]$|, extracellular$")
_ISOMER = re.compile(r"^(\([rs]\)|[dl])-|__?[dlrs]$")
CARBONATE = ("CO2", "CHO3", "HCO3", "CH2O3")  # the formulas of carbon that is not organic
# For files without formulas: BiGG ids and common names.
_INORGANIC = re.compile(
    r"o2|oxygen|h2o|water|h|h\+.*|protons?|h2|n2|nh[34]\+?|ammoni(a|um)|no[23]|nitr[ai]te|pi"
    r"|(ortho)?phosphate|so[34]|sul(f|ph)[ai]te|h2s|co2|carbon dioxide|hco3|bicarbonate|photons?"
    r"|(fe|iron|k|potassium|na|sodium|mg|ca|cl|chloride|zn|mn|cu|ni|cobalt|mobd)[\d()+-]*"
)


@dataclass(frozen=True)
class Exchange:
    id: str  # the base id of its columns
    metabolite: str
    name: str  # the metabolite's
    formula: str
    uptake: Flux  # net, and positive inwards
    limit: float  # the most that it can take up in mmol/gDW/h; inf for no limit
    words: frozenset[str]  # see `plain_words`

    @property
    def carbons(self) -> int | None:
        """Carbon atoms in the metabolite; None if the file gives no formula."""
        counts = re.findall(r"C(?![a-z])(\d*)", self.formula)
        return sum(int(count or 1) for count in counts) if self.formula else None

    @property
    def organic(self) -> bool:
        if any(_INORGANIC.fullmatch(word) for word in self.words):
            return False
        return self.carbons != 0 and self.formula not in CARBONATE

    @cached_property
    def common_name(self) -> str:
        """As a biologist says it: "glucose" for "D-Glucose [extracellular]"."""
        if self.is_oxygen or self.formula == "CO2":
            return "oxygen" if self.is_oxygen else "CO2"
        name = _WHEREABOUTS.sub("", self.name).removesuffix(f" {self.formula}").removeprefix("D-")
        return re.sub(r"\b[A-Z](?=[a-z]{3})", lambda letter: letter[0].lower(), name)

    @cached_property
    def is_oxygen(self) -> bool:
        superoxide = any("superoxide" in word or word == "o2s" for word in self.words)
        return bool(self.words & {"o2", "oxygen"}) or (self.formula == "O2" and not superoxide)


@lru_cache(maxsize=8)  # a medium looks up each of its nutrients
def exchanges(network: Network) -> Mapping[str, Exchange]:
    """One for each metabolite that a reaction makes from nothing or turns into nothing."""
    matrix = network.stoichiometry
    uptakes: dict[int, dict[str, float]] = {}
    for j in np.flatnonzero(np.diff(matrix.indptr) == 1):
        reaction, k = network.reactions[j], matrix.indptr[j]
        if reaction != network.growth and not origin(reaction).arm:
            uptakes.setdefault(matrix.indices[k], {})[reaction] = float(matrix.data[k])
    found: dict[str, Exchange] = {}
    for i, uptake in uptakes.items():
        metabolite, first = network.metabolites[i], next(iter(uptake))
        limit = sum(max(uptake_range(network, r, w)[1], 0.0) for r, w in uptake.items())
        name = first if base_name(first) in found else base_name(first)
        formula = network.formulas.get(metabolite, "")
        found[name] = Exchange(
            name,
            metabolite,
            # Some of BiGG's names end in the formula, as "O2 O2" does.
            network.metabolite_names.get(metabolite, metabolite).removesuffix(f" {formula}"),
            formula,
            uptake,
            np.inf if limit >= NO_LIMIT else limit,
            plain_words(network, i),
        )
    return found


def plain_words(network: Network, row: int) -> frozenset[str]:
    """A metabolite's id and name, in lower case and without the compartment."""
    metabolite = network.metabolites[row]
    texts = metabolite, network.metabolite_names.get(metabolite, metabolite)
    return frozenset(_COMPARTMENT.sub("", text).casefold() for text in texts)


def uptake_range(network: Network, reaction: str, weight: float) -> tuple[float, float]:
    """The least and most that one column brings in, given its metabolite's coefficient."""
    j = network.column(reaction)
    ends = float(weight * network.lower[j]), float(weight * network.upper[j])
    return min(ends), max(ends)


def matching_exchanges(network: Network, text: str) -> list[Exchange]:
    """Those that an id or a name may mean. A loose spelling counts only if no exact one does."""
    text = text.strip()
    known, folded = exchanges(network).values(), text.casefold()
    return (
        [e for e in known if text == e.id or text in e.uptake]
        or [e for e in known if text == e.metabolite]
        or [e for e in known if folded in {e.name.casefold(), *e.words}]
        or [e for e in known if f"d-{folded}" in e.words]
        or [e for e in known if folded in ("o2", "oxygen") and e.is_oxygen]
        or [e for e in known if folded == e.id.casefold()]
        or [e for e in known if _loosely(text) == _loosely(e.common_name)]
        or [e for e in known if _loosely(text) in _spellings(e.common_name, e.words)]
    )


@lru_cache(maxsize=8192)
def _loosely(name: str) -> str:
    """One spelling for "Acetic acid" and "acetate", or "sulphate" and "sulfate"."""
    name = name.casefold().replace("_", " ").replace("sulph", "sulf").replace("ic acid", "ate")
    name = re.sub(r"^\((r|s)\)-(?=lactate)", lambda m: "d-" if m[1] == "r" else "l-", name)
    return name.replace("carbon dioxide", "co2").removeprefix("d-")


def _spellings(name: str, words: frozenset[str]) -> set[str]:
    return {_loosely(_ISOMER.sub("", word)) for word in (name.casefold(), *words)}


def find_exchange(network: Network, text: str) -> Exchange:
    """By the id of the exchange or of either half, or by its metabolite's id or name."""
    text, found = text.strip(), matching_exchanges(network, text)
    if len(found) == 1:
        return found[0]
    if found:
        choices = ", ".join(f"{exchange.id} ({exchange.name})" for exchange in found)
        raise EtcflowError(f"{text!r} could be any of the exchanges {choices}: give one id")
    if network.has(text):
        raise EtcflowError(f"{text!r} is a reaction inside the network: expected an exchange")
    known = exchanges(network).values()
    names = dict.fromkeys(name for e in known for name in (e.id, e.metabolite, e.name))
    raise EtcflowError(unknown("exchange", text, names))
