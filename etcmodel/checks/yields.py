"""Whether a culture's measured uptake has the carbon for its growth and products."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from etcmodel.cache import Arrays, Cache
from etcmodel.checks.findings import Finding, place_of
from etcmodel.checks.values import CLEAR
from etcmodel.network.exchanges import Exchange, exchanges
from etcmodel.network.network import Network
from etcmodel.network.stoichiometry import SteadyStates, without_limits
from etcmodel.study import Condition, Dataset, Observation

LEAST_CARBON = 33.0  # mmol/gDW: cells are over 40% carbon by dry weight


def check_yields(dataset: Dataset, cache: Cache) -> Iterator[Finding]:
    """Checks the carbon balance on each labelled medium, without the uncertain maintenance."""
    cultures = defaultdict(list)
    for seen in (*dataset.observations, *dataset.held_out):
        if seen.condition.medium and seen.relation == "=":
            cultures[seen.condition].append(seen)
    for condition, seen_there in cultures.items():
        if message := _lack_of_carbon(dataset, condition, seen_there, cache):
            yield Finding(True, place_of(dataset.name, seen_there[0].origin), message)


def _lack_of_carbon(
    dataset: Dataset, condition: Condition, seen: Sequence[Observation], cache: Cache
) -> str:
    network = dataset.network.with_bounds(dataset.bounds_in(condition.medium))
    known = exchanges(network).values()
    sources = [e for e in known if e.organic and e.limit]
    flows = {  # inwards, with their deviations
        e.id: (sign * o.value, o.sd)
        for o in seen
        for e in known
        for sign in (1, -1)
        if e.carbons and dataset.observables.get(o.observable) == _signed(e, sign)
    }
    supplies = [e.carbons * np.array(flows.get(e.id, (e.limit, 0.0))) for e in sources if e.carbons]
    if not sources or len(supplies) < len(sources) or not np.isfinite(supplies).all():
        return ""
    products = [
        -(e.carbons or 0) * np.array(flows[e.id])
        for e in known
        if e.id in flows and e not in sources
    ]
    rates = [(o.value, o.sd) for o in seen if o.observable == "growth"]
    growth = np.array(rates[0] if rates else (condition.dilution, 0.0))

    def lacks(uses: list[np.ndarray]) -> bool:
        deviation = np.linalg.norm([sd for _, sd in (*uses, *supplies)])
        return bool(sum(value for value, _ in uses) - supplied > CLEAR * deviation)

    supplied = sum(value for value, _ in supplies)
    main = sources[int(np.argmax([value for value, _ in supplies]))]
    carbons = main.carbons or 1
    uptake = f"an uptake of {supplied / carbons:.3g} mmol/gDW/h of {main.common_name}"
    advice = "Check the row's numbers, units and carbon source"
    least = _least_carbon(network, sources, cache)
    if lacks([least * growth]):
        return (
            f"the yield is impossible: {uptake} cannot give growth of {growth[0]:.3g} 1/h, which "
            f"takes at least {least * growth[0] / carbons:.3g}. {advice}"
        )
    if lacks(uses := [min(least, LEAST_CARBON) * growth, *products]):
        return (
            f"the yield is impossible: {uptake} brings {supplied:.3g} mmol of carbon, but growth "
            f"and products hold {sum(value for value, _ in uses):.3g} or more. {advice}"
        )
    return ""


def _signed(exchange: Exchange, sign: int) -> dict[str, float]:
    return {reaction: sign * weight for reaction, weight in exchange.uptake.items()}


def _least_carbon(network: Network, sources: Sequence[Exchange], cache: Cache) -> float:
    """The mmol of organic carbon that a gram of cells takes; 0 if none can grow."""
    unlimited = without_limits(network)  # so that media which differ in amounts share the answer

    def solve() -> Arrays:
        states = SteadyStates(unlimited)
        cost = np.array([e.carbons for e in sources]) @ states.uptakes(sources)
        flux = states.cheapest(cost)
        return {"carbon": np.array(0.0 if flux is None else cost @ flux)}

    return float(cache(f"least-carbon-{unlimited.checksum}", solve)["carbon"])
