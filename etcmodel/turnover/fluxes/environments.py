"""Mean parsimonious flux over random environments (Heckmann et al. 2018, Methods).

One program gives both stages of parsimonious FBA: total flux, less a large reward for growth.
It lives on the reduced network, and an environment changes only bounds, so every solve is warm.

Routes of equal length tie, and which of them a solver takes depends on the order of the model's
rows and columns. So each reaction's flux is weighted by a random factor very near 1, which leaves
one optimum. The weights change from batch to batch, and tied routes come to share the mean flux.
"""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp

from etcmodel.cache import Cache, no_cache
from etcmodel.network.cone import make_cone
from etcmodel.network.exchanges import Exchange, exchanges
from etcmodel.network.network import Enzyme, Network
from etcmodel.network.reduction import reduce_cone
from etcmodel.turnover.directions import direction
from etcmodel.turnover.examples import Mapper
from etcmodel.turnover.fluxes.programs import NO_FLUX
from solvers.backend import Tuning
from solvers.errors import EtcflowError
from solvers.program import Floats, LinearProgram, Verdict
from solvers.solver import Solver

ELEMENTS = ("C", "N", "S", "P")
CARBON_UPTAKE = 60.0  # mmol C/gDW/h, as in 10 of glucose
INORGANIC_UPTAKE = 20.0  # mmol/gDW/h: enough for any growth on that carbon
SUPPLEMENT_UPTAKE = 0.1  # mmol/gDW/h of each organic nutrient that the model cannot do without
LEAST_GROWTH, MOST_GROWTH = 1e-3, 10.0  # 1/h
GROWTH_REWARD = 1e7  # growth misses its maximum by at most total flux / this, and usually by 0
# With a higher objective than this, LEAST_GROWTH would take a total flux of 9,000 mmol/gDW/h.
STARVED = -0.1 * GROWTH_REWARD * LEAST_GROWTH
ENVIRONMENTS = 2000  # by default
BATCH = 100  # environments that share a generator, the weights and a chain of warm starts
TIE_BREAK = 1e-3  # the most by which a weight differs from 1
MAX_DRAWS = 200  # for each environment that grows
TUNING = Tuning("primal", presolve=False, tolerance=1e-8)


def _has(exchange: Exchange, element: str) -> bool:
    return (
        exchange.organic
        if element == "C"
        else bool(re.search(f"{element}(?![a-z])", exchange.formula))
    )


@dataclass(frozen=True, eq=False)
class Environment:
    """An upper bound on the uptake through each of `Sampler.exchanges`."""

    aerobic: bool
    limits: Floats


class EnvironmentSolver:
    """Solves a sampler's program warm, for environments that all have oxygen or all lack it.

    Most environments without oxygen support no growth, and for the same few reasons. The shadow
    prices of one such optimum bound the objective in every other environment (weak duality), so
    they rule out most of the rest without a solve.
    """

    def __init__(self, program: LinearProgram, growth: Floats) -> None:
        self._solver, self._growth = Solver(program, tuning=TUNING), growth
        # The objective, limits and prices of each optimum without growth.
        self._starved: list[tuple[float, Floats, Floats]] = []
        self._cost = program.cost

    def fluxes(self, environment: Environment) -> Floats | None:
        """The reduced network's parsimonious fluxes, or None if nothing grows."""
        limits = np.nan_to_num(environment.limits, posinf=0.0)  # oxygen's limit never changes
        if any(value + prices @ (limits - at) > STARVED for value, at, prices in self._starved):
            return None
        rows = 1 + np.arange(len(limits))
        self._solver.set_row_bounds(rows, np.full(len(rows), -np.inf), environment.limits)
        solution = self._solver.solve()
        if solution.verdict is not Verdict.OPTIMAL:
            return None
        if self._growth @ solution.primal > LEAST_GROWTH:
            return np.where(solution.primal > NO_FLUX, solution.primal, 0.0)
        if solution.duals is not None:
            self._starved.append(
                (float(self._cost @ solution.primal), limits, solution.duals[rows])
            )
        return None


class Sampler:
    """Draws environments for a model, and sums their fluxes.

    A source of an element is an exchange that supports growth in place of the file's own source.
    An element whose source the file's formulas do not show stays as in the file's medium.
    """

    def __init__(self, network: Network, cache: Cache = no_cache, mapper: Mapper = map) -> None:
        known = [e for _, e in sorted(exchanges(network).items()) if len(e.uptake) == 1]
        fed = [e for e in known if e.limit and e.organic]
        if not fed:
            raise EtcflowError(
                "the model's medium has no organic carbon source: open one in the file"
            )
        main = max(fed, key=lambda e: ("glucose" in e.name.lower(), (e.carbons or 0) > 0, e.limit))
        self.exchanges = [
            e
            for e in known
            if e in fed or e.is_oxygen or (e.formula and any(_has(e, x) for x in ELEMENTS))
        ]
        self._main = self.exchanges.index(main)
        self._oxygen = np.array([e.is_oxygen for e in self.exchanges])
        self._carbons = np.array([e.organic * (e.carbons or 6) for e in self.exchanges], float)
        self._supplements = np.zeros(len(self.exchanges))
        self._build(network, cache)
        self._find_sources(np.array([e in fed and e is not main for e in self.exchanges]), mapper)

    def _build(self, network: Network, cache: Cache) -> None:
        free = {r: (-np.inf, np.inf) for e in self.exchanges for r in e.uptake}
        for exchange in self.exchanges:  # secretion stays closed where the file closes it
            ((reaction, weight),) = exchange.uptake.items()
            j = network.column(reaction)
            if (network.upper[j] if weight < 0 else -network.lower[j]) <= 0:
                free[reaction] = (-np.inf, 0.0) if weight < 0 else (0.0, np.inf)
        self.network = network = replace(
            network.with_bounds(free | {network.growth: (0.0, np.inf)}),
            enzymes=tuple(map(Enzyme, network.reactions)),  # so that a burden is a flux's weight
            demand=sp.eye_array(len(network.reactions), format="csr"),
            pooled=np.ones(len(network.reactions), bool),
            caps=np.full(len(network.reactions), np.inf),
        )
        named_fluxes = {"growth": {network.growth: 1.0}} | {
            f"uptake {e.id}": e.uptake for e in self.exchanges
        }
        cone = make_cone(network, named_fluxes)
        self.reduction = reduction = reduce_cone(cone, cache=cache, linear=True)
        # The growth and the total flux that a unit of each reduced column gives.
        self.growth = reduction.constraints[0]
        self.total = reduction.costs(np.ones((1, len(network.reactions))))[0][0]
        balanced = np.zeros(reduction.matrix.shape[0] - len(cone.lower))
        lower, upper = (np.append(side, balanced) for side in (cone.lower, cone.upper))
        upper[0] = MOST_GROWTH
        columns = np.zeros(len(self.growth)), np.full(len(self.growth), np.inf)
        self.program = LinearProgram(
            reduction.matrix, self.total - GROWTH_REWARD * self.growth, *columns, lower, upper
        )

    def _find_sources(self, supplements: np.ndarray, mapper: Mapper) -> None:
        own = {"C": [self._main]}
        for element in ELEMENTS[1:]:
            own[element] = [
                k
                for k, e in enumerate(self.exchanges)
                if e.limit and not e.organic and _has(e, element)
            ]
        if not self._sources(own, ("C", own["C"])):
            self._supplements = SUPPLEMENT_UPTAKE * supplements
            if not self._sources(own, ("C", own["C"])):
                raise EtcflowError(
                    f"the model does not grow on {self.exchanges[self._main].name} and the rest of"
                    " its medium, so it has no flux to learn from: check its bounds and maintenance"
                )
        candidates = {
            element: [k for k, e in enumerate(self.exchanges) if e.formula and _has(e, element)]
            for element, usual in own.items()
            if usual
        }
        found = mapper(partial(self._sources, own), candidates.items())
        self.sources = {e: ks or own[e] for e, ks in zip(candidates, found, strict=True)}

    def _sources(self, own: dict[str, list[int]], job: tuple[str, list[int]]) -> list[int]:
        """The candidates that support growth in place of the `own` sources of an element."""
        element, candidates = job
        solver = EnvironmentSolver(self.program, self.growth)
        rest = [k for other, sources in own.items() if other != element for k in sources]
        return [
            k for k in candidates if solver.fluxes(self._environment([*rest, k], True)) is not None
        ]

    def _environment(self, chosen: list[int], aerobic: bool) -> Environment:
        """The organic sources take equal rates, which together bring in CARBON_UPTAKE."""
        limits = self._supplements.copy()
        chosen = sorted(set(chosen))
        carbons = self._carbons[chosen]
        limits[chosen] = np.where(carbons > 0, CARBON_UPTAKE / carbons.sum(), INORGANIC_UPTAKE)
        limits[self._oxygen] = np.inf if aerobic else 0.0
        return Environment(aerobic, limits)

    @property
    def key(self) -> str:
        """All that the sampled fluxes depend on, for a cache."""
        medium = [array.tolist() for array in (self._carbons, self._oxygen, self._supplements)]
        uptakes = [exchange.uptake for exchange in self.exchanges]
        return repr((self.network.checksum, self.network.reactions, uptakes, self.sources, medium))

    def draw(self, rng: np.random.Generator) -> Environment:
        """Oxygen half of the time, and 1 + Binomial(2, ½) sources of each element."""
        chosen = [
            k
            for sources in self.sources.values()
            for k in rng.choice(sources, min(len(sources), 1 + rng.binomial(2, 0.5)), replace=False)
        ]
        return self._environment(chosen, bool(rng.random() < 0.5))

    def total_flux(self, seed: int, numbers: range) -> Floats:
        """The flux of each of the cone's columns, summed over one batch of environments."""
        # Every other batch reverses the last one's weights, so two tied routes get a batch each.
        pair, second = divmod(numbers.start // BATCH, 2)
        rank = np.argsort(np.argsort(self.network.reactions))
        offsets = np.random.default_rng((seed, 0, pair)).uniform(-1, 1, len(rank))[rank]
        (costs,), (routes,) = self.reduction.costs(1 + (-1) ** second * TIE_BREAK * offsets[None])
        program = replace(self.program, cost=costs - GROWTH_REWARD * self.growth)
        # Respiring and fermenting optima are far apart, so each has a warm solver of its own.
        solvers = [EnvironmentSolver(program, self.growth) for _ in range(2)]
        rng, states = np.random.default_rng((seed, 1, numbers.start)), []
        for _ in range(MAX_DRAWS * len(numbers)):
            environment = self.draw(rng)
            if (fluxes := solvers[environment.aerobic].fluxes(environment)) is not None:
                states.append(fluxes)
            if len(states) == len(numbers):
                return self.reduction.expand(np.sum(states, axis=0), routes)
        raise EtcflowError(f"the model grows in fewer than one in {MAX_DRAWS} random environments")


def _cached_total(sampler: Sampler, seed: int, cache: Cache, numbers: range) -> Floats:
    key = f"environments-{sampler.key}-{seed}-{numbers}"
    return cache(key, lambda: {"total": sampler.total_flux(seed, numbers)})["total"]


def mean_flux(
    sampler: Sampler,
    environments: int = ENVIRONMENTS,
    seed: int = 0,
    mapper: Mapper = map,
    cache: Cache = no_cache,
) -> pd.Series:
    """Each direction's mean flux in mmol/gDW/h, the same for any number of processes."""
    batches = [range(environments)[k : k + BATCH] for k in range(0, environments, BATCH)]
    totals = list(mapper(partial(_cached_total, sampler, seed, cache), batches))
    signs = sampler.reduction.cone.directions
    names = map(direction, np.array(sampler.network.reactions)[signs.indices].tolist(), signs.data)
    return pd.Series(np.sum(totals, axis=0) / environments, list(names))
