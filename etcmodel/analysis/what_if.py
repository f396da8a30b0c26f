"""Predictions for an experiment that was not done, beside those for the one that was."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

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
from etcmodel.analysis.enzymes.scan import temperature_grid
from etcmodel.analysis.further_fluxes import FurtherFluxes
from etcmodel.analysis.intervals import prefixed
from etcmodel.analysis.scenario import (
    MG_PER_G,
    EnzymeEdits,
    SentCulture,
    changed_dataset,
    enzyme_edits,
)
from etcmodel.analysis.scenario import Scenario as Scenario
from etcmodel.evaluation.culture import Culture
from etcmodel.evaluation.simulator import Simulator
from etcmodel.study import Abundance, Condition
from solvers.problem import GROWTH
from solvers.program import Floats

DEFAULT_TEMPERATURES = 25


def what_if(
    ensemble: Ensemble,
    scenario: Scenario,
    celsius: Sequence[float] | float = (),
    dataset: str | None = None,
    on: str | None = None,
    fluxes: bool = False,
) -> pd.DataFrame:
    """A row for each condition and observable, with medians and 90% intervals.

    `before_` is the dataset's own experiment, `after_` is the scenario, and `change_` is their
    difference within each member. The default is the first batch dataset, over the temperature
    grid. Of a dataset's media, `on` names one, and the default is the main one. Without a curve
    there, the default temperatures are those measured.

    A chemostat is run at each of its dilution rates, and washout predicts zeros. The
    dataset's learned discrepancy is carried over to the scenario.

    `fluxes` adds the study's panel, the main exchanges and the use of the changed enzymes, and a
    column `kind` that tells those from the dataset's own "observable" rows.
    """
    table, before, after = _simulated(ensemble, scenario, celsius, dataset, on, fluxes)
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
    further: bool = False,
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
    # The medium goes into the network first, or its bounds would undo the scenario's.
    edits = enzyme_edits(study, data, scenario)
    changed = changed_dataset(study, data.in_medium(medium), scenario)
    extra = FurtherFluxes.of(study, data, changed, scenario) if further else FurtherFluxes.none()

    reading = _Reading(observables, extra.weights(data.network), extra.enzymes)
    before = after = np.array(
        ensemble.map(partial(_predict, conditions, reading, data.name, EnzymeEdits()))
    )
    if scenario.changes_network:
        sent = SentCulture(Culture(study, changed, settings))
        plain = [condition._replace(medium="") for condition in conditions]
        reading = reading._replace(weights=extra.weights(changed.network))
        after = np.array(ensemble.map(partial(_predict, plain, reading, sent, edits)))
    elif scenario.lines():
        after = np.array(ensemble.map(partial(_predict, conditions, reading, data.name, edits)))
    rows, both = pd.DataFrame({"observable": observables}), np.array([before, after])
    if further:
        own, others = np.split(both, [len(observables)], axis=-1)
        listed, others = extra.worth_showing(others)
        rows = pd.concat([rows.assign(kind="observable"), listed], ignore_index=True)
        both = np.concatenate((own, others), axis=-1)
    table = pd.DataFrame([c[:2] for c in conditions], columns=["temperature", "dilution"])
    table = table.merge(rows, how="cross")
    table.insert(0, "dataset", data.name)
    table.insert(1, "medium", medium)
    return table, *both.reshape(2, len(ensemble), -1)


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


def split_fluxes(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Splits a table of `what_if` with `fluxes` into the observables and the further rows."""
    own = table["kind"] == "observable"
    parts = table[own].drop(columns="kind"), table[~own]
    return parts[0].reset_index(drop=True), parts[1].reset_index(drop=True)


class _Reading(NamedTuple):
    """What is read of each state, in this order."""

    observables: Sequence[str]
    weights: sp.csr_array  # (flux, reaction)
    enzymes: Sequence[str]  # whose use is read, in mg/gDW


def _predict(
    conditions: Sequence[Condition],
    reading: _Reading,
    asked: SentCulture | str,
    edits: EnzymeEdits,
    simulator: Simulator,
    particle: Floats,
) -> Floats:
    culture = (
        culture_of(simulator, asked) if isinstance(asked, str) else asked.first_copy(simulator)
    )
    celsius = [condition.celsius for condition in conditions]
    demands = edits.demands(simulator.study, culture.dataset, particle, celsius)
    results = culture.simulate(conditions, *demands)
    names, weights, enzymes = reading
    place = {enzyme.id: e for e, enzyme in enumerate(culture.network.enzymes)} if enzymes else {}
    width = len(names) + weights.shape[0] + len(enzymes)
    values = np.repeat(growth_rates(results)[:, None], width, axis=1)
    for row, steady in zip(values, results, strict=True):
        if state := steady.state:
            row[:] = [
                *(state[culture.row_name_of[name]] for name in names),
                *(weights @ state.fluxes() if weights.shape[0] else ()),
                *(MG_PER_G * state.enzyme_use()[place[enzyme]] for enzyme in enzymes),
            ]
    return values
