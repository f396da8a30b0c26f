"""Predictions for an experiment that was not done, beside those for the one that was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from uuid import UUID, uuid4
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from etcmodel.analysis.claims import MeasuredGrowth
from etcmodel.analysis.cultures import culture_of, growth_rates
from etcmodel.analysis.datasets import (
    chosen_dataset,
    chosen_medium,
    require_celsius,
    shows_temperature,
)
from etcmodel.analysis.discrepancy import corrected
from etcmodel.analysis.ensemble import Ensemble, spaced
from etcmodel.analysis.enzymes.ranking import enzyme_table
from etcmodel.analysis.enzymes.rescue_search import LARGEST_SHIFT
from etcmodel.analysis.enzymes.scan import temperature_grid
from etcmodel.analysis.intervals import prefixed
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.simulator import Simulator
from etcmodel.media import with_needed_byproducts
from etcmodel.network.medium import carbon_uptake, with_knockouts, with_medium
from etcmodel.study import Abundance, Condition, Dataset, Study
from etcmodel.thermal import THERMAL
from solvers.errors import EtcflowError, unknown
from solvers.problem import GROWTH
from solvers.program import Floats

DEFAULT_TEMPERATURES = 25


@dataclass(frozen=True)
class Scenario:
    """Enzymes go by id or gene name. Knock-outs may also be reactions or other genes."""

    medium: Mapping[str, float] = field(default_factory=dict)  # uptake limits, mmol/gDW/h
    knockouts: Sequence[str] = ()
    tm_shifts: Mapping[str, float] = field(default_factory=dict)  # K
    topt_shifts: Mapping[str, float] = field(default_factory=dict)  # K

    def __post_init__(self) -> None:
        if isinstance(self.knockouts, str):
            object.__setattr__(self, "knockouts", [self.knockouts])

    def lines(self) -> list[str]:
        return [
            *(f"{name} uptake at most {limit:g} mmol/gDW/h" for name, limit in self.medium.items()),
            *(f"{name} knocked out" for name in self.knockouts),
            *(f"Tm of {name} {kelvin:+g} K" for name, kelvin in self.tm_shifts.items()),
            *(f"Topt of {name} {kelvin:+g} K" for name, kelvin in self.topt_shifts.items()),
        ]


@dataclass(frozen=True)
class _Sent:
    """A culture on its way to the workers. The copies that arrive with each job are equal."""

    culture: Culture = field(compare=False)
    token: UUID = field(default_factory=uuid4)


# By simulator, since a Dask worker has one for each thread, and threads cannot share a solver.
_kept: WeakKeyDictionary[Simulator, _Sent] = WeakKeyDictionary()


def _first_copy(simulator: Simulator, sent: _Sent) -> Culture:
    """What a culture learns of its bounds costs more than a particle, so a worker keeps it."""
    if _kept.get(simulator) != sent:
        _kept[simulator] = sent
    return _kept[simulator].culture


def what_if(
    ensemble: Ensemble,
    scenario: Scenario,
    celsius: Sequence[float] | float = (),
    dataset: str | None = None,
    on: str | None = None,
) -> pd.DataFrame:
    """A row for each condition and observable, with medians and 90% intervals.

    `before_` is the dataset's own experiment, `after_` is the scenario, and `change_` is their
    difference within each member. The default is the first batch dataset, over the temperature
    grid. Of a dataset's media, `on` names one, and the default is the main one. Without a curve
    there, the default temperatures are those measured.

    A chemostat is run at each of its dilution rates, and washout predicts zeros. The
    dataset's learned discrepancy is carried over to the scenario.
    """
    table, before, after = _simulated(ensemble, scenario, celsius, dataset, on)
    was, now = corrected(ensemble, table, before), corrected(ensemble, table, after)
    change = now._replace(values=now.values - was.values)
    for name, values in (("before", was), ("after", now), ("change", change)):
        table = table.assign(**prefixed(name, values.interval()))
    return _with_counts(ensemble, scenario, table, before, after)


def predict(
    ensemble: Ensemble,
    celsius: Sequence[float] | float = (),
    dataset: str | None = None,
    on: str | None = None,
) -> pd.DataFrame:
    """As `what_if` with nothing changed. `measured_low` to `measured_high` adds the noise."""
    table, values, _ = _simulated(ensemble, Scenario(), celsius, dataset, on)
    seen = ensemble.study.observations
    seen = seen[seen["dataset"] == table["dataset"].iloc[0]]
    here = seen[seen["medium"] == table["medium"].iloc[0]]
    own, overall = (rows.groupby("observable")["sd"].median() for rows in (here, seen))
    noise = own.combine_first(overall)
    found = corrected(ensemble, table, values)
    noisy = found.measured(table["observable"].map(noise).to_numpy(float))
    least = np.where(table["observable"] == GROWTH, 0, -np.inf)
    measured = {end: np.maximum(noisy[end], least) for end in ("low", "high")}
    table = table.assign(**found.interval(), **prefixed("measured", measured))
    return _with_counts(ensemble, Scenario(), table, values, values)


def _simulated(
    ensemble: Ensemble,
    scenario: Scenario,
    celsius: Sequence[float] | float,
    dataset: str | None,
    on: str | None,
) -> tuple[pd.DataFrame, Floats, Floats]:
    """The rows of a table, and the (member, row) values before and after the scenario."""
    study, settings = ensemble.study, ensemble.evaluator.settings
    data = chosen_dataset(study, dataset, on)
    medium, grid = chosen_medium(data, on), temperature_grid(study)
    here = [c for c in data.conditions if c.medium == medium] or data.conditions
    if not shows_temperature(study, data, medium):
        grid = np.unique([condition.celsius for condition in here])
    asked = [require_celsius(t) for t in np.unique(celsius)] or grid[
        spaced(len(grid), DEFAULT_TEMPERATURES)
    ]
    dilutions = sorted({condition.dilution for condition in here})
    conditions = [Condition(float(t), dilution, medium) for dilution in dilutions for t in asked]
    fluxes = (name for name, kind in data.observables.items() if not isinstance(kind, Abundance))
    observables = list(dict.fromkeys([GROWTH, *fluxes]))
    shifts = _shifts(study, scenario)
    solve = partial(_predict, conditions, observables)

    before = after = np.array(ensemble.map(partial(solve, data.name, np.zeros_like(shifts))))
    if scenario.lines():
        culture: _Sent | str = data.name
        if scenario.medium or scenario.knockouts:
            # The medium goes into the network first, or its bounds would undo the scenario's.
            changed = _changed(study, data.in_medium(medium), scenario)
            culture = _Sent(Culture(study, changed, settings))
            solve = partial(_predict, [c._replace(medium="") for c in conditions], observables)
        after = np.array(ensemble.map(partial(solve, culture, shifts)))
    table = pd.DataFrame([c[:2] for c in conditions], columns=["temperature", "dilution"])
    table = table.merge(pd.DataFrame({"observable": observables}), how="cross")
    table.insert(0, "dataset", data.name)
    table.insert(1, "medium", medium)
    return table, before.reshape(len(ensemble), -1), after.reshape(len(ensemble), -1)


def _with_counts(
    ensemble: Ensemble, scenario: Scenario, table: pd.DataFrame, before: Floats, after: Floats
) -> pd.DataFrame:
    growing = (after[:, table["observable"] == GROWTH] > 0).sum(axis=0)
    data = ensemble.study.dataset(table["dataset"].iloc[0])
    table = table.assign(
        growing=growing.repeat(len(table) // len(growing)),
        failed=np.isnan(after - before).sum(axis=0),
        members=len(ensemble),
        extrapolated=MeasuredGrowth(data, table["medium"].iloc[0]).outside(table["temperature"]),
    )
    table.attrs = {"scenario": scenario.lines()}
    return ensemble.claims.applied_to(table)


def _enzymes_called(study: Study, name: str) -> pd.DataFrame:
    """A gene can stand for several enzymes, as where a model lists each complex on its own."""
    named, folded = enzyme_table(study), name.casefold()
    return named[
        (named["enzyme"].str.casefold() == folded) | (named["gene"].str.casefold() == folded)
    ]


def _shifts(study: Study, scenario: Scenario) -> Floats:
    shifts = np.zeros((len(study.enzymes), len(THERMAL)))
    for column, wanted in enumerate((scenario.tm_shifts, scenario.topt_shifts)):
        for name, kelvin in wanted.items():
            found = _enzymes_called(study, name).index
            if not len(found):
                known = enzyme_table(study)[["gene", "enzyme"]].to_numpy().ravel()
                raise EtcflowError(unknown("enzyme", name, dict.fromkeys(known)))
            if not abs(kelvin) <= LARGEST_SHIFT:
                raise EtcflowError(
                    f"the shift of {name!r} is {kelvin:g} K: expected at most ±{LARGEST_SHIFT:g}"
                )
            if shifts[found, column].any():
                raise EtcflowError(f"{name!r} names an enzyme that has a shift already: keep one")
            shifts[found, column] = kelvin
    return shifts


def _changed(study: Study, data: Dataset, scenario: Scenario) -> Dataset:
    network = with_medium(data.network, scenario.medium)
    swapped = data.kind == "chemostat" and scenario.medium
    if swapped and carbon_uptake(network) != carbon_uptake(data.network):
        raise EtcflowError(
            f"the chemostat {data.name!r} is limited by its own carbon source, and this medium has "
            "another: ask about a batch dataset, or add such a chemostat to the study"
        )
    # A culture opens the maintenance reaction to set its flux, which would undo its knock-out.
    maintenance = data.maintenance
    if maintenance:
        network = network.with_bounds({maintenance.reaction: (0.0, np.inf)})
    # Gene names such as ERG1 are the study's; the network has the model file's.
    lost: list[str] = []
    for name in scenario.knockouts:
        enzymes = [] if network.has(name) else list(_enzymes_called(study, name)["enzyme"])
        lost += enzymes or [name]
    network = with_knockouts(network, lost)  # together, since a rule may need only one of them
    closed = maintenance and not network.upper[network.column(maintenance.reaction)]
    still = {r: bounds for r, bounds in data.open_bounds.items() if r not in lost}
    changed = replace(data, network=network, maintenance=None if closed else maintenance)
    return with_needed_byproducts(replace(changed, open_bounds=still), study.cache)


def _predict(
    conditions: Sequence[Condition],
    observables: Sequence[str],
    asked: _Sent | str,
    shifts: Floats,
    simulator: Simulator,
    particle: Floats,
) -> Floats:
    if isinstance(asked, str):
        culture = culture_of(simulator, asked)
    else:
        culture = _first_copy(simulator, asked)
    celsius = np.array([condition.celsius for condition in conditions])
    traits = simulator.study.space.traits(particle, celsius, culture.dataset.name).moved(shifts)
    results = culture.simulate(conditions, *traits.demands(culture.dataset))
    values = np.repeat(growth_rates(results)[:, None], len(observables), axis=1)
    for row, steady in zip(values, results, strict=True):
        if steady.state:
            row[:] = [steady.state[culture.row_name_of[name]] for name in observables]
    return values
