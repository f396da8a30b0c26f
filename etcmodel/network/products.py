"""A product that a user names, and the reaction by which it leaves the network."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from etcmodel.network.exchanges import (
    Exchange,
    exchanges,
    find_exchange,
    matching_exchanges,
    plain_words,
    uptake_range,
)
from etcmodel.network.network import NO_LIMIT, Flux, Network
from solvers.errors import EtcflowError, unknown

ATOMIC_MASS = {"C": 12.011, "H": 1.008, "N": 14.007, "O": 15.999, "P": 30.974, "S": 32.06}


def with_outlet(
    network: Network, name: str, open_bounds: Mapping[str, tuple[float, float]] | None = None
) -> tuple[Network, Exchange]:
    """A network that can secrete this exchange or metabolite, and the exchange that does so.

    An exchange that is closed is opened, and so is one that a study holds small: `open_bounds` has
    those. A metabolite with no way out gets a demand reaction, which needs no enzyme.
    """
    if matching_exchanges(network, name):
        metabolite = find_exchange(network, name).metabolite
    else:
        metabolite = _inner_metabolite(network, name.strip())
    known = _exchange_of(network, metabolite)
    outlets = [r for r, weight in known.uptake.items() if weight < 0] if known else []
    if known and _secretes(network, known) and known.uptake.keys().isdisjoint(open_bounds or ()):
        return network, known
    if outlets:
        lower = float(network.lower[network.column(outlets[0])])
        network = network.with_bounds({outlets[0]: (lower, np.inf)})
    else:
        network = _with_demand(network, metabolite)
    opened = _exchange_of(network, metabolite)
    assert opened
    return network, opened


def with_secretion(network: Network, exchange: Exchange, least: float) -> Network:
    """Force an exchange that can secrete to do so at `least` mmol/gDW/h or faster."""
    room = {r: -uptake_range(network, r, weight)[0] for r, weight in exchange.uptake.items()}
    outlet, bounds = max(room, key=room.__getitem__), {}
    for reaction, weight in exchange.uptake.items():
        # Nothing may come back in by another column, or the net secretion would be less.
        most = room[reaction] if room[reaction] < NO_LIMIT else np.inf
        forced = least if reaction == outlet else 0.0
        ends = np.array([forced, max(most, forced)]) / -weight
        bounds[reaction] = float(ends.min()) + 0.0, float(ends.max()) + 0.0
    return network.with_bounds(bounds)


def secretion(exchange: Exchange) -> Flux:
    """Its net flux outwards."""
    return {reaction: -weight for reaction, weight in exchange.uptake.items()}


def molar_mass(formula: str) -> float:
    """In g/mol, or NaN unless the formula is a plain one of C, H, N, O, P and S."""
    if not re.fullmatch(r"([CHNOPS]\d*)+", formula):
        return np.nan
    return sum(ATOMIC_MASS[atom] * int(n or 1) for atom, n in re.findall(r"(\D)(\d*)", formula))


def _secretes(network: Network, exchange: Exchange) -> bool:
    return any(uptake_range(network, r, weight)[0] < 0 for r, weight in exchange.uptake.items())


def _exchange_of(network: Network, metabolite: str) -> Exchange | None:
    return next((e for e in exchanges(network).values() if e.metabolite == metabolite), None)


def _inner_metabolite(network: Network, name: str) -> str:
    """A name that several compartments share means the one where it is in most reactions."""
    if name in network.metabolites:
        return name
    names, folded = network.metabolite_names, name.casefold()
    spelt = [
        {metabolite.casefold(), names.get(metabolite, "").casefold(), *plain_words(network, i)}
        for i, metabolite in enumerate(network.metabolites)
    ]
    for wanted in (folded, f"l-{folded}", f"d-{folded}"):
        if folded and (rows := [i for i, words in enumerate(spelt) if wanted in words]):
            reactions = np.bincount(network.stoichiometry.indices, minlength=len(spelt))
            return network.metabolites[max(rows, key=reactions.__getitem__)]
    if network.has(name):
        raise EtcflowError(f"{name!r} is a reaction: expected an exchange or a metabolite")
    outer = (text for e in exchanges(network).values() for text in (e.id, e.common_name))
    known = dict.fromkeys([*network.metabolites, *names.values(), *outer])
    raise EtcflowError(unknown("product", name, known))


def _with_demand(network: Network, metabolite: str) -> Network:
    reaction = f"DM_{metabolite}"
    while network.has(reaction):
        reaction += "_"
    row, rows = network.metabolites.index(metabolite), len(network.metabolites)
    drain = sp.csc_array(([-1.0], ([row], [0])), (rows, 1))
    no_enzyme = sp.csr_array((len(network.enzymes), 1))
    return replace(
        network,
        reactions=(*network.reactions, reaction),
        stoichiometry=sp.csc_array(sp.hstack((network.stoichiometry, drain))),
        demand=sp.csr_array(sp.hstack((network.demand, no_enzyme))),
        lower=np.append(network.lower, 0.0),
        upper=np.append(network.upper, np.inf),
    )
