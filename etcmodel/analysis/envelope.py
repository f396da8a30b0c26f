"""How much of a product one particle can make at a given growth rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from etcmodel.analysis.scenario import EnzymeEdits, SentCulture
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.simulator import Simulator
from etcmodel.evaluation.state import States
from etcmodel.network.exchanges import Exchange
from etcmodel.network.medium import carbon_sources
from etcmodel.network.network import NO_LIMIT
from etcmodel.network.products import secretion, with_outlet
from etcmodel.parameters.traits import Demands
from etcmodel.study import Condition, Dataset, Study
from solvers.errors import EtcflowError, some
from solvers.problem import GROWTH, MAINTENANCE, SUBSTRATE, FluxQuestion, Objective
from solvers.program import Floats
from solvers.units import MIN_GROWTH

PRODUCT = "product"
HELD_SHARE = 0.5  # of the fastest growth, for a product that is not coupled to it
TRACE = 1e-7  # mmol/gDW/h; a smaller rate is rounding
# At the highest growth rate only one state is left, and rounding would often leave none.
FASTEST_SHARE = 1 - 1e-8


@dataclass(frozen=True, eq=False)
class Producer:
    """A batch culture that can secrete a product, with rows for that and for its substrate."""

    sent: SentCulture
    product: Exchange
    substrate: Exchange | None  # the main carbon source
    opened: bool  # The dataset's own cells could not secrete the product freely.

    @classmethod
    def of(cls, study: Study, data: Dataset, name: str, settings: Settings) -> "Producer":
        """`data` has the wanted medium in its network."""
        network, product = with_outlet(data.network, name, data.open_bounds)
        substrate = next(iter(carbon_sources(data.network, study.cache)), None)
        if substrate and substrate.metabolite == product.metabolite:
            raise EtcflowError(f"{name!r} is the carbon source of {data.name}: expected a product")
        rows = {PRODUCT: secretion(product), **({SUBSTRATE: substrate.uptake} if substrate else {})}
        batch = replace(data, kind="batch", network=network, observables={}, media={})
        batch = batch.asking([c._replace(medium="") for c in data.conditions], [GROWTH])
        sent = SentCulture(Culture(study, batch, settings, rows))
        return cls(sent, product, substrate, network is not data.network)

    def require_made(self, rates: Floats, growth: Floats) -> None:
        """Refuse a product that growing cells cannot make, or that nothing limits."""
        name = f"{self.product.common_name} ({self.product.metabolite})"
        source = self.substrate
        if (rates > 0.999 * NO_LIMIT).any():
            raise EtcflowError(
                f"no enzyme or nutrient limits the model's secretion of {name}"
                + (f": set a limit, as with --medium {source.id}=10" if source else "")
            )
        if (growth > 0).any() and not (rates > 0).any() and not np.isnan(rates).any():
            names = self.sent.culture.network.metabolite_names
            twins = [m for m in names if names[m] == names.get(self.product.metabolite)]
            others = [m for m in twins if m != self.product.metabolite]
            raise EtcflowError(
                f"the model has no route that makes {name} on this medium"
                + f". In other compartments it is {some(others)}" * bool(others)
            )


def require_share(growth_share: float) -> None:
    if not 0 <= growth_share <= 1:
        raise EtcflowError(f"the growth share is {growth_share:g}: expected 0 to 1")


def at_growth(culture: Culture, demands: Demands, growth: Floats, most: bool = True) -> States:
    """For each row of burdens, the state with the most or least product at that growth rate."""
    bounds = {GROWTH: (growth, growth)}
    if demands.maintenance is not None:
        bounds[MAINTENANCE] = demands.maintenance, demands.maintenance
    question = FluxQuestion((Objective(culture.row_name_of[PRODUCT], maximise=most),), bounds)
    anywhere = [Condition(0.0)] * len(growth)  # Only their medium counts.
    return culture.ask(question, anywhere, demands.log_burdens, demands.pool, ~np.isnan(growth))


def readings(states: States, name: str) -> Floats:
    """A named flux in each condition: zero where there is no state, and NaN for a failure."""
    values = states[name].copy()
    values[list(states.failures)] = np.nan
    return values


def picked(demands: Demands, rows: NDArray[np.int64]) -> Demands:
    """The demands of these conditions, which may repeat."""
    maintenance = None if demands.maintenance is None else demands.maintenance[rows]
    return Demands(demands.log_burdens[rows], demands.pool, maintenance)


class Envelope(NamedTuple):
    """Arrays of (temperature, share of the fastest growth). Rates are in mmol/gDW/h."""

    growth: Floats
    rate: Floats  # the most, or the least
    uptake: Floats  # of the substrate, in the state with that rate


def envelope(
    sent: SentCulture,
    edits: EnzymeEdits,
    celsius: Floats,
    shares: Sequence[float] | Floats,
    most: bool,
    simulator: Simulator,
    particle: Floats,
) -> Envelope:
    """One side of the production envelope. All is zero where the particle cannot grow."""
    culture = sent.first_copy(simulator)
    demands = edits.demands(simulator.study, culture.dataset, particle, celsius)
    _, grown = culture.solve([Condition(float(t)) for t in celsius], [demands])
    fastest = readings(grown, GROWTH)
    growth = np.outer(fastest, np.minimum(shares, FASTEST_SHARE))
    # The kernel starts from the last answer, so every other temperature is walked backwards.
    places = np.arange(growth.size).reshape(growth.shape)
    places[1::2] = places[1::2, ::-1].copy()
    order = places[fastest >= MIN_GROWTH].ravel()
    held = growth.ravel()[order]
    states = at_growth(culture, picked(demands, order // growth.shape[1]), held, most)
    rate, uptake = 0 * growth, 0 * growth
    # A slower rate may have no state, as where the model forces a flux. That is no product.
    rate.flat[order] = readings(states, culture.row_name_of[PRODUCT])
    if SUBSTRATE in culture.row_name_of:
        uptake.flat[order] = readings(states, culture.row_name_of[SUBSTRATE])
    rate[np.abs(rate) < TRACE] = 0.0
    return Envelope(growth, rate, uptake)
