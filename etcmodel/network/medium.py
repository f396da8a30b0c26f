"""The experiment that a network's bounds describe: its medium, maintenance and forced fluxes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from etcmodel.cache import Arrays, Cache, no_cache
from etcmodel.network.cone import make_cone
from etcmodel.network.exchanges import Exchange, exchanges, find_exchange, plain_words, uptake_range
from etcmodel.network.genes import with_knockouts as with_knockouts  # users look for it here
from etcmodel.network.names import MAINTENANCE_NAME
from etcmodel.network.network import NO_LIMIT, Flux, Network, entries
from etcmodel.network.plain import growth_program, solve_growth
from solvers import Verdict
from solvers.errors import EtcflowError, some

CARBON_PRICE = 1e-5  # gDW/mmol C: far below any yield, but it stops idle uptake
_WITH_GROWTH = re.compile(r"\bGAM\b|(?i:(?<!non.)(?<!non)growth.associated)")


class Upkeep(NamedTuple):
    reaction: str
    flux: float  # its lower bound, in mmol ATP/gDW/h


@dataclass(frozen=True)
class Setting:
    carbon_sources: tuple[Exchange, ...]  # the main one first
    oxygen: Exchange | None
    limited: tuple[Exchange, ...]  # other nutrients that are open but not free
    forced: Mapping[str, tuple[float, float]]  # bounds that exclude zero, maintenance apart
    growth_cap: float  # 1/h; inf for none
    maintenance: str

    def lines(self) -> list[str]:
        oxygen = _supply(self.oxygen) if self.oxygen else "no exchange for it in the model"
        forced = [
            f"{reaction} ≥ {low:.4g}" if high >= NO_LIMIT else f"{reaction} {low:.4g} to {high:.4g}"
            for reaction, (low, high) in self.forced.items()
        ]
        carbon = list(map(_supply, self.carbon_sources))
        others = f". Also open: {_some(carbon[1:])}" if carbon[1:] else ""
        return [
            f"Carbon source: {_some(carbon[:1])}{others}",
            f"Oxygen: {oxygen}",
            f"Other limited uptakes: {_some(list(map(_supply, self.limited)))}",
            f"Forced fluxes: {_some(forced)}",
            f"Growth cap: {'none' if self.growth_cap == np.inf else f'{self.growth_cap:.4g} 1/h'}",
            f"Maintenance: {self.maintenance}",
        ]


def _supply(exchange: Exchange) -> str:
    limit = exchange.limit
    amount = "closed" if not limit else f"at most {limit:.4g} mmol/gDW/h"
    return f"{exchange.name} ({exchange.id}) {'unlimited' if limit == np.inf else amount}"


def _some(parts: list[str]) -> str:
    return some(parts, 12, "; ") or "none"


def describe(network: Network, maintenance: str | None = None, cache: Cache = no_cache) -> Setting:
    """`maintenance` says what a study puts in place of the file's constant, if anything."""
    known = exchanges(network).values()
    oxygen = max((e for e in known if e.is_oxygen), key=lambda e: e.limit, default=None)
    upkeep = find_maintenance(network)
    if maintenance is None:
        maintenance = "no such reaction in the model"
        if upkeep:
            maintenance = f"{upkeep.flux:.4g} mmol ATP/gDW/h ({upkeep.reaction})"
    cap = float(network.upper[network.column(network.growth)])
    return Setting(
        carbon_sources=carbon_sources(network, cache),
        oxygen=oxygen,
        limited=tuple(e for e in known if 0 < e.limit < np.inf and not (e.organic or e.is_oxygen)),
        forced={
            network.reactions[j]: (float(network.lower[j]), float(network.upper[j]))
            for j in np.flatnonzero((network.lower > 0) | (network.upper < 0))
            if not upkeep or network.reactions[j] != upkeep.reaction
        },
        growth_cap=cap if cap < NO_LIMIT else np.inf,
        maintenance=maintenance,
    )


def with_medium(network: Network, limits: Mapping[str, float]) -> Network:
    """Limit the net uptake of these exchanges or metabolites (mmol/gDW/h); others stay as they are.

    A least uptake that the network forces is kept, unless it is above the new limit.
    """
    bounds: dict[str, tuple[float, float]] = {}
    given: dict[str, str] = {}
    for name, limit in limits.items():
        exchange = find_exchange(network, name)
        if not limit >= 0:
            raise EtcflowError(
                f"the uptake limit for {name!r} is {limit}: expected 0 or more (uptake is positive"
                " here, whatever its sign in the model file)"
            )
        if given.setdefault(exchange.id, name) != name:
            raise EtcflowError(f"{given[exchange.id]!r} and {name!r} are one exchange: keep one")
        ranges = {r: uptake_range(network, r, weight) for r, weight in exchange.uptake.items()}
        # The column that takes it up now; if none does, the one written for uptake.
        inlet = max(ranges, key=lambda r: (ranges[r][1] > 0, exchange.uptake[r] > 0))
        for reaction, (least, most) in ranges.items():
            most = limit if reaction == inlet and limit else min(most, 0.0)
            ends = np.array([least if least <= most else 0.0, most]) / exchange.uptake[reaction]
            bounds[reaction] = ends.min() + 0.0, ends.max() + 0.0  # + 0.0 turns -0.0 into 0.0
    return network.with_bounds(bounds)


def find_maintenance(network: Network) -> Upkeep | None:
    """The reaction that spends ATP apart from growth: by its name, or as a forced hydrolysis."""
    matrix = network.stoichiometry
    found = []
    for j in np.flatnonzero(np.diff(matrix.indptr) <= 5).tolist():  # ATP, H2O, ADP, Pi, H+
        reaction = network.reactions[j]
        label = f"{reaction} {network.reaction_names.get(reaction, '')}"
        named = bool(MAINTENANCE_NAME.search(label)) and not _WITH_GROWTH.search(label)
        if reaction != network.growth and (named or (network.lower[j] > 0 and _burns(network, j))):
            rank = network.lower[j], named, network.upper[j] > 0
            found.append((rank, Upkeep(reaction, max(float(network.lower[j]), 0.0))))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _burns(network: Network, j: int) -> bool:
    """Whether column j consumes ATP and nothing else but water."""
    rows, values = entries(network.stoichiometry, j)
    consumed = [plain_words(network, i) for i in rows[values < 0]]
    rest = [words for words in consumed if not words & {"h2o", "water"}]
    return len(rest) == 1 and "atp" in rest[0]


def carbon_sources(network: Network, cache: Cache = no_cache) -> tuple[Exchange, ...]:
    """The open organic uptakes, led by the one that gives most carbon to the fastest growth.

    Bounds cannot tell a substrate from a vitamin or a sterol, which are often just as open.
    """
    sources = [e for e in exchanges(network).values() if e.limit and e.organic]
    if len(sources) < 2:
        return tuple(sources)
    carbon = [{r: w * (e.carbons or 1) for r, w in e.uptake.items()} for e in sources]

    def solve() -> Arrays:
        inflow = network.weights(carbon) @ make_cone(network, {}).directions
        program = growth_program(network)
        cost = program.cost + CARBON_PRICE * inflow.maximum(0).sum(axis=0)
        solution = solve_growth(replace(program, cost=cost))
        solved = solution.verdict is Verdict.OPTIMAL
        return {"carbon": inflow @ solution.primal if solved else np.zeros(len(sources))}

    key = f"carbon-{network.checksum}-{CARBON_PRICE}-{carbon}"
    return tuple(sources[k] for k in np.argsort(-cache(key, solve)["carbon"], kind="stable"))


def carbon_uptake(network: Network, cache: Cache = no_cache) -> Flux:
    """The net uptake of the main carbon source."""
    sources = carbon_sources(network, cache)
    if not sources:
        raise EtcflowError("the medium has no organic carbon: open a source, or name the substrate")
    return sources[0].uptake
