"""A minimal medium from a model file's own, in which only the carbon source gives energy.

Files leave many uptakes unlimited. With protein as its only cost, a model then lives on whatever is
cheapest: it burns vitamins, or oxidises copper. The rules here go by chemical formulas and by what
growth needs, so they hold for any model.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from etcmodel.network.byproducts import distinct_media
from etcmodel.network.exchanges import CARBONATE, Exchange, exchanges
from etcmodel.network.medium import with_medium
from etcmodel.network.network import Network
from etcmodel.network.stoichiometry import SteadyStates, without_limits
from solvers.units import MIN_GROWTH

TRACE = 0.01  # mmol/gDW: more than a vitamin's need, and no source of carbon
BULK = 10.0  # mmol/gDW: so much of an organic compound weighs about as much as the cells
MARGIN = 3.0  # a needed supplement is limited to this many times its need at the fastest growth
CELL_CARBON = 40.0  # mmol/gDW
_NEEDED = 1e-9  # mmol/gDW
_AMMONIUM = ("H4N", "H3N", "NH4", "NH3")
_SOLVENT = ("H", "H2O", "O2", *CARBONATE)  # with its ions and gases


class Change(NamedTuple):
    exchange: Exchange
    limit: float  # on uptake, in mmol/gDW/h
    reason: str


class MinimalMedium(NamedTuple):
    uptakes: list[Change]
    retained: list[Exchange]  # minerals that may not be secreted
    bulk: list[Exchange]  # supplements of which growth needs more than cells can hold


def minimal_medium(
    media: Sequence[Network], exempt: Collection[str], growth_per_h: float
) -> MinimalMedium:
    """What to change in `media[0]`, so that growth stays possible on all of them.

    `exempt` are the ids of the exchanges to leave alone, with the carbon sources among them.

    - An unlimited organic supplement is closed, or limited to a few times what growth needs.
    - A mineral comes in one form, as in a medium of salts, unless growth needs another.
    - It cannot leave in another form, so that it neither gives nor takes electrons.
    """
    known = exchanges(media[0]).values()
    own = {element for e in known if e.id in exempt for element in _minerals(e)}
    free = [e for e in known if e.id not in exempt and not own & _minerals(e)]
    supplements = [e for e in free if e.limit == math.inf and _is_supplement(e)]
    salts = [e for e in free if e.limit and _minerals(e)]
    forms = _other_forms(salts)
    supplied = {element for e in salts for element in _minerals(e)}
    # Where two forms of an element come in, neither may leave.
    several = {element for e in forms for element in _minerals(e)}
    outlets = [e for e in free if _minerals(e) & (several if e.limit else supplied)]
    taken, secreted = _needs(_with_anaerobic(media), [*supplements, *forms], outlets)
    changes = [_limited(e, taken[e.id], growth_per_h) for e in supplements]
    changes += [
        Change(e, 0.0, "another salt gives this element") for e in forms if taken[e.id] <= _NEEDED
    ]
    closed = {change.exchange.id: change.limit for change in changes}
    optional = [e for e in outlets if secreted[e.id] <= _NEEDED]
    retained = _secretable(with_medium(media[0], closed), optional)
    return MinimalMedium(changes, retained, [e for e in supplements if taken[e.id] > BULK])


def main_substrate(
    sources: Sequence[Exchange], named: Collection[str], growth_per_h: float
) -> Sequence[Exchange]:
    """The carbon source to keep, if there is any. `sources` are led by the one that gives most.

    A rich medium's file may limit glucose to a measured rate, and leave amino acids and
    nucleosides free. The model then burns those, but glucose is what the cells were given.
    """
    if sources and sources[0].id not in named:
        for source in sources:
            if source.common_name == "glucose" and 6 * source.limit >= CELL_CARBON * growth_per_h:
                return [source]
    return sources[:1]


def _minerals(exchange: Exchange) -> set[str]:
    """The elements of an inorganic compound, other than those of water and carbon."""
    elements = set(re.findall("[A-Z][a-z]?", exchange.formula))
    return set() if exchange.organic else elements - {"C", "H", "O"}


def _is_supplement(exchange: Exchange) -> bool:
    """An organic compound, or a fuel such as hydrogen."""
    inorganic = exchange.formula and not _minerals(exchange) and exchange.formula not in _SOLVENT
    return exchange.organic or bool(inorganic)


def _other_forms(salts: Sequence[Exchange]) -> list[Exchange]:
    """All but the usual salt of each element: ammonium, or else the most oxidised."""

    def rank(e: Exchange) -> tuple[bool, int, bool]:
        oxygens = sum(int(n or 1) for n in re.findall(r"O(?![a-z])(\d*)", e.formula))
        # Formulas omit the charge. Metals are added as their doubly charged ions.
        return e.formula in _AMMONIUM, oxygens, any("2" in word for word in e.words)

    by_element = defaultdict(list)
    for salt in salts:
        for element in _minerals(salt):
            by_element[element].append(salt)
    usual = {max(own, key=rank).id for own in by_element.values()}
    return [salt for salt in salts if salt.id not in usual]


def _with_anaerobic(media: Sequence[Network]) -> list[Network]:
    """The distinct media, and the first without oxygen, which a later question may take away."""
    air = {e.id: 0.0 for e in exchanges(media[0]).values() if e.is_oxygen}
    return distinct_media([*media, with_medium(media[0], air)])


def _needs(
    media: Sequence[Network], inputs: Sequence[Exchange], outputs: Sequence[Exchange]
) -> tuple[dict[str, float], dict[str, float]]:
    """The mmol/gDW of each that growth cannot avoid taking up, and secreting, on some medium."""
    taken, secreted = defaultdict[str, float](float), defaultdict[str, float](float)
    for medium in media if inputs or outputs else ():
        states = SteadyStates(without_limits(medium))
        weights = np.array([e.carbons or 1.0 for e in inputs])
        # Carbon sources cost nothing here, so no supplement is taken only to spare them.
        flux = states.cheapest(weights @ states.uptakes(inputs) + states.secretions(outputs).sum(0))
        if flux is not None:
            for found, chosen, rates in (
                (taken, inputs, states.uptakes(inputs) @ flux),
                (secreted, outputs, states.secretions(outputs) @ flux),
            ):
                for exchange, rate in zip(chosen, rates.tolist(), strict=True):
                    found[exchange.id] = max(found[exchange.id], rate)
    return taken, secreted


def _secretable(network: Network, candidates: Sequence[Exchange]) -> list[Exchange]:
    """Those that some steady state secretes. To close the others would change nothing."""
    states = SteadyStates(without_limits(network))
    return [e for e in candidates if states.can_secrete(e)]


def _limited(supplement: Exchange, need: float, growth_per_h: float) -> Change:
    """The limit follows the growth rate, since a trace for E. coli would feed a slow cell."""
    if need <= _NEEDED:
        return Change(supplement, 0.0, "growth does not need it")
    limit = _round_up(max(MARGIN * need, TRACE) * max(growth_per_h, MIN_GROWTH))
    amount = f"{need:.2g} mmol/gDW" if need > TRACE else "a trace"
    return Change(supplement, limit, f"growth needs {amount}")


def _round_up(limit: float) -> float:
    """To one significant digit."""
    unit = 10.0 ** math.floor(math.log10(limit))
    return float(f"{math.ceil(limit / unit - 1e-9) * unit:.1g}")
