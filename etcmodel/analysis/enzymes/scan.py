"""One pass of an ensemble over temperature, from which several analyses read their answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import STOPPED
from etcmodel.analysis.cultures import batch_culture, growth_rates
from etcmodel.analysis.datasets import HOTTEST, growth_datasets, measured_media, shows_temperature
from etcmodel.analysis.discrepancy import Corrected, corrected
from etcmodel.analysis.ensemble import Ensemble, spaced
from etcmodel.analysis.enzymes.step_shares import StepShares
from etcmodel.evaluation.culture import Culture, Steady
from etcmodel.evaluation.simulator import Simulator
from etcmodel.evaluation.state import BY_BURDEN
from etcmodel.model_error import ErrorDraws
from etcmodel.network.network import Flux
from etcmodel.study import Condition, Dataset, Study
from etcmodel.thermal import ZERO_CELSIUS
from solvers.problem import GROWTH
from solvers.program import Floats

MOST_GRID_POINTS = 60
FEWEST_STATES, MOST_STATES = 5, 10
FINE = 0.25  # °C, the step around the optimum and the upper limit


class _Member(NamedTuple):
    growth: Floats
    state_growth: Floats
    control: Floats
    use: Floats
    fluxes: Floats
    step_control: Floats
    maintenance_cost: Floats
    curve: tuple[Floats, Floats]  # temperatures and growth, finer at the optimum and upper limit


@dataclass(frozen=True, eq=False)
class GrowthScan:
    """Batch growth on one of a dataset's media. Each array's first axis is the member.

    The whole state is read only at the few temperatures `state_celsius`. A failed solve leaves NaN.
    Only `cardinal` and `corrected` include the model's learned error.
    """

    study: Study
    dataset: Dataset
    medium: str
    is_curve: bool  # If not, the grid is the measured temperatures alone, and `cardinal` is NaN.
    grid: Floats  # °C
    state_celsius: Floats  # °C
    growth: Floats  # (member, grid)
    state_growth: Floats  # (member, state)
    control: Floats  # (member, state, enzyme): −d ln growth / d ln burden; zero without growth
    use: Floats  # (member, state, enzyme), in g/gDW
    fluxes: Floats  # (member, state, flux of `panel_of`)
    cardinal: Floats  # (member, [optimum, peak growth, upper limit])
    corrected: Corrected  # growth on the grid
    step_control: Floats  # (member, state, step of `study.naming`): as `control`, for whole steps
    maintenance_cost: Floats  # (member, state): −d ln growth / d ln maintenance, or any forced flux


def temperature_grid(study: Study) -> Floats:
    """Whole degrees, past the measurements and on to where most enzymes begin to melt."""
    measured = [s.condition.celsius for d in study.datasets for s in d.observations + d.held_out]
    tm, topt, _ = (
        np.median(study.space.traits(study.prior.mean).curves.parameters, axis=0) - ZERO_CELSIUS
    )
    low = np.floor(min(*measured, max(0.0, topt - 20)))
    high = np.ceil(max(max(measured) + 3, tm - 3))
    step = np.ceil((high - low + 1) / MOST_GRID_POINTS)
    return np.arange(low, high + step, step)


def state_temperatures(dataset: Dataset, grid: Floats, medium: str = "") -> Floats:
    """The measured temperatures, thinned if many and filled up from the grid if few."""
    conditions = (seen.condition for seen in dataset.observations + dataset.held_out)
    measured = np.unique([c.celsius for c in conditions if c.medium == medium])
    if len(measured) < FEWEST_STATES:
        measured = np.union1d(measured, grid[spaced(len(grid), FEWEST_STATES + 2)[1:-1]])
    return measured[spaced(len(measured), MOST_STATES)]


def panel_of(study: Study, dataset: Dataset) -> dict[str, Flux]:
    """The panel's fluxes that this dataset's network has, growth apart."""
    network = dataset.network
    reactions = set(network.reactions) - {network.growth}
    return {name: flux for name, flux in study.panel.items() if reactions.issuperset(flux)}


def scan_growth(ensemble: Ensemble) -> list[GrowthScan]:
    """A scan for each medium of each batch dataset, those with a growth curve first."""
    scans = []
    for dataset in growth_datasets(ensemble.study):
        media = list(measured_media(dataset))
        scans += [
            _scan(ensemble, dataset, m) for m in media[: None if dataset.kind == "batch" else 1]
        ]
    return sorted(scans, key=lambda scan: not scan.is_curve)


def _scan(ensemble: Ensemble, dataset: Dataset, medium: str) -> GrowthScan:
    study = ensemble.study
    grid = state_celsius = np.array(measured_media(dataset)[medium])
    if is_curve := shows_temperature(study, dataset, medium):
        grid = temperature_grid(study)
        state_celsius = state_temperatures(dataset, grid, medium)
    read = panel_of(study, dataset), StepShares(study.naming, dataset.network)
    asked = dataset.name, medium, is_curve, grid, state_celsius, *read
    *columns, curves = zip(*ensemble.map(partial(_member, *asked)), strict=True)
    growth, *states = map(np.array, columns)
    cardinal = np.full((len(ensemble), 3), np.nan)
    if is_curve:
        if errors := ensemble.errors.get((dataset.name, GROWTH)):
            pairs = zip(errors, curves, strict=True)
            cardinal = np.array([_corrected_cardinal(e, medium, *curve) for e, curve in pairs])
        else:
            cardinal = np.array([_cardinal(*curve) for curve in curves])
    rows = pd.DataFrame({"dataset": dataset.name, "observable": GROWTH, "temperature": grid})
    state_growth, control, use, fluxes, *costs = states
    arrays = grid, state_celsius, growth, state_growth, control, use, fluxes, cardinal
    with_error = corrected(ensemble, rows.assign(medium=medium), growth)
    return GrowthScan(study, dataset, medium, is_curve, *arrays, with_error, *costs)


def _solve(culture: Culture, particle: Floats, medium: str, celsius: Floats) -> list[Steady]:
    return culture.grow(particle, [Condition(float(t), 0.0, medium) for t in celsius])


def _member(
    dataset: str,
    medium: str,
    is_curve: bool,
    grid: Floats,
    state_celsius: Floats,
    panel: dict[str, Flux],
    steps: StepShares,
    simulator: Simulator,
    particle: Floats,
) -> _Member:
    culture = batch_culture(simulator, dataset)
    celsius = np.union1d(grid, state_celsius)
    solve = partial(_solve, culture, particle, medium)
    results = solve(celsius)
    growth = growth_rates(results)
    positions = np.searchsorted(celsius, state_celsius)
    control, use = np.zeros((2, len(state_celsius), len(simulator.study.enzymes)))
    fluxes = np.zeros((len(state_celsius), len(panel)))
    step_control = np.zeros((len(state_celsius), steps.count))
    cost = np.zeros(len(state_celsius))
    for k, position in enumerate(positions):
        if state := results[position].state:
            control[k, culture.enzymes] = -state.gradient(GROWTH)[BY_BURDEN] / state[GROWTH]
            cost[k] = -state.forced_slope(GROWTH) / state[GROWTH]
            use[k, culture.enzymes] = state.enzyme_use()
            every = state.fluxes()
            fluxes[k] = [culture.network.rate(flux, every) for flux in panel.values()]
            step_control[k] = steps.of(control[k, culture.enzymes], culture.network, every)
        elif np.isnan(growth[position]):
            control[k] = use[k] = fluxes[k] = step_control[k] = cost[k] = np.nan
    curve = _refined(solve, celsius, growth) if is_curve else (celsius, growth)
    on_grid = growth[np.searchsorted(celsius, grid)]
    return _Member(on_grid, growth[positions], control, use, fluxes, step_control, cost, curve)


def _refined(
    solve: Callable[[Floats], list[Steady]], celsius: Floats, growth: Floats
) -> tuple[Floats, Floats]:
    """The curve, carried on until growth stops, and filled in around its peak and its end."""

    def with_more(wanted: Floats) -> tuple[Floats, Floats]:
        if not len(new := np.setdiff1d(wanted, celsius)):
            return celsius, growth
        order = np.argsort(np.append(celsius, new))
        rates = np.append(growth, growth_rates(solve(new)))
        return np.append(celsius, new)[order], rates[order]

    def between(low: int, high: int) -> Floats:
        return np.arange(celsius[max(low, 0)], celsius[min(high, len(celsius) - 1)], FINE)

    while growth[-1] > STOPPED * growth.max() and celsius[-1] < HOTTEST:
        celsius, growth = with_more(celsius[-1] + np.arange(1.0, 5.0))
    if growth.max() > 0:
        best, last = int(growth.argmax()), np.flatnonzero(growth > STOPPED * growth.max())[-1]
        celsius, growth = with_more(np.append(between(best - 1, best + 1), between(last, last + 1)))
    return celsius, growth


def _corrected_cardinal(
    error: ErrorDraws, medium: str, celsius: Floats, growth: Floats
) -> tuple[float, float, float]:
    """`_cardinal` of a curve with the model's error.

    The part of the error that is confined to the heat would add false peaks, so it moves the peak's
    height but no temperature.
    """
    broad, whole = (error.corrected(growth, celsius, (0.0, medium), h)[0] for h in (False, True))
    optimum, _, limit = _cardinal(celsius, broad)
    # The highest point of a rough curve would be too high, so the model says where to look.
    return optimum, float(whole[growth.argmax()]), limit


def _cardinal(celsius: Floats, growth: Floats) -> tuple[float, float, float]:
    """The optimum, its growth rate and the upper limit. One failed solve makes all three NaN."""
    peak = float(growth.max())
    if not peak > 0:
        return np.nan, peak, np.nan
    # A limit on uptake can flatten the peak, and the optimum is then the plateau's middle.
    plateau = celsius[growth >= peak * (1 - 1e-7)]
    return float(plateau[0] + plateau[-1]) / 2, peak, falls_to(STOPPED, celsius, growth)


def falls_to(share: float, celsius: Floats, growth: Floats) -> float:
    """The temperature at which growth finally falls to this share of its peak, or NaN."""
    level = share * growth.max()
    (above,) = np.nonzero(growth > level)
    if not len(above) or above[-1] + 1 == len(growth):
        return np.nan
    ends = [above[-1] + 1, above[-1]]
    return float(np.interp(level, growth[ends], celsius[ends]))
