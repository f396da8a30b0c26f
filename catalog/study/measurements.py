"""From a table of measurements to a dataset's observations."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from catalog.problems import Problems
from catalog.study.enzyme_tables import GENES, IDS, enzyme_index
from catalog.study.file import DatasetSpec
from catalog.study.measured_columns import (
    Series,
    find_measured,
    growth_rates,
    in_units,
    pattern_of,
)
from catalog.study.measured_doubts import (
    CLOCKS,
    densities_over_time,
    require_one_experiment,
    require_replicates,
)
from catalog.tables import Column, Table, temperatures, units
from catalog.tables.headers import fold
from etcmodel.network.network import Enzyme
from etcmodel.noise import assumed_deviation, average, fill_deviations
from etcmodel.study import Condition, Observation
from solvers.errors import EtcflowError, some, unknown

HEADERS = (*temperatures.NAMES, "T", "°C", "time")
ABUNDANCE = "abundance"


class Reading(NamedTuple):
    row: int
    observable: str
    value: float
    sd: float


def holds_abundances(table: Table, spec: DatasetSpec) -> bool:
    return find_measured(table, _abundance_pattern(spec), False) is not None


def _abundance_pattern(spec: DatasetSpec) -> str:
    return pattern_of(spec.columns.get(ABUNDANCE, ABUNDANCE))


def read_observations(
    table: Table, spec: DatasetSpec, enzymes: Sequence[Enzyme], notes: list[str]
) -> list[Observation]:
    """One observation for each condition and observable, in the order of the conditions."""
    table = _one_experiment(table, spec)
    temperature, dilution = _temperature(table, spec), _dilution(table, spec)
    read = [column for column in (temperature, dilution) if column]
    if holds_abundances(table, spec):
        readings, columns = _abundances(table, spec, read, enzymes, notes)
        groups = {ABUNDANCE: readings}
    else:
        series = _series(table, spec, read)
        groups = {name: list(_readings(name, one)) for name, one in series.items()}
        columns = [column for one in series.values() for column in one.columns]
    for key in ("sd", "relative_sd", "min_sd"):
        for name in getattr(spec, key).keys() - {"", *groups}:
            raise EtcflowError(f"{key}: {unknown('observable', name, groups)}")
    used = np.zeros(len(table.rows), bool)
    used[[reading.row for group in groups.values() for reading in group]] = True
    conditions = _conditions(temperature, dilution, spec, used)
    observations = []
    for name, group in groups.items():
        if not group:
            raise EtcflowError(f"{table.name} has no value of {name}")
        replicates = defaultdict(list)
        for reading in group:
            replicates[conditions[reading.row], reading.observable].append(reading)
        rows = [{reading.row for reading in same} for same in replicates.values()]
        require_replicates(table, rows, [*read, *columns])
        observations += _merge(name, replicates, table, spec, notes)
    if not used.all() and ABUNDANCE not in groups:
        blank = some([str(table.rows[i]) for i in np.flatnonzero(~used)])
        advice = " Write 0 where nothing grew." if "growth" in groups else ""
        notes.append(f"Rows without a measurement were left out: {blank}.{advice}")
    return sorted(observations, key=lambda observation: observation.condition)


def _one_experiment(table: Table, spec: DatasetSpec) -> Table:
    for name, value in spec.where.items():
        column = table.require(name)
        chosen = np.array([fold(cell) == fold(value) for cell in column.cells])
        if not chosen.any():
            raise EtcflowError(f"where: {unknown(name, value, dict.fromkeys(column.cells))}")
        # A label that is merged over several rows is saved in the first alone.
        unlabelled = np.append(False, chosen[:-1]) & ~chosen & (np.array(column.cells) == "")
        column.refuse(unlabelled, f"may continue the {value!r} above it: label every row")
        table = table.select(chosen)
    require_one_experiment(table)
    return table


def _temperature(table: Table, spec: DatasetSpec) -> Column:
    clock = [c for c in table.columns if c.name in (*CLOCKS, "t")]
    density = [c for c in table.columns if re.match(r"(od|a) ?\d{3}|od\b|optical|absorb", c.name)]
    timed = any(c.name != "t" or re.search(r"\b(h|min)", c.header) for c in clock)
    if (timed or density) and not spec.observables and not _has_rates(table, spec):
        raise densities_over_time(table)
    if "temperature" in spec.columns:
        return table.require(spec.columns["temperature"])
    if column := temperatures.find_temperature(table):
        return column
    raise table.lacks("temperature")


def _dilution(table: Table, spec: DatasetSpec) -> Column | None:
    if spec.kind != "chemostat":
        return None
    if "dilution" in spec.columns:
        return table.require(spec.columns["dilution"])
    return table.find("dilution", "dilution rate") or table.find_symbol("D", "dilution rate")


def _has_rates(table: Table, spec: DatasetSpec) -> bool:
    rates = growth_rates(table, spec.columns.get("growth"), False)
    return rates is not None or holds_abundances(table, spec)


def _conditions(
    temperature: Column, dilution: Column | None, spec: DatasetSpec, used: np.ndarray
) -> list[Condition]:
    degrees = temperatures.celsius(temperature)
    temperature.refuse(np.isnan(degrees) & used, "gives no temperature for the row's measurement")
    rates = np.full(len(degrees), spec.dilution or 0.0)
    if dilution is not None:
        stated = dilution.converted(units.PER_HOUR)
        if spec.dilution:
            differs = np.abs(stated - rates) > 1e-9
            dilution.refuse(differs, f"contradicts dilution = {spec.dilution} in the study file")
        else:
            rates = stated
            dilution.refuse(~(rates > 0) & used, "should be a dilution rate above zero")
    elif spec.kind == "chemostat" and not spec.dilution:
        raise EtcflowError("a chemostat needs the key dilution, or a column of that name")
    return list(map(Condition, degrees.tolist(), rates.tolist()))


def _series(table: Table, spec: DatasetSpec, conditions: list[Column]) -> dict[str, Series]:
    problems, found = Problems(), {}
    if spec.kind == "batch":
        with problems.at():
            rates = growth_rates(
                table, spec.columns.get("growth"), not spec.observables, conditions
            )
            if rates is not None:
                found["growth"] = rates
            elif not spec.observables or "growth" in spec.columns:
                raise table.lacks(spec.columns.get("growth", "growth rate"), "doubling time")
    elif not spec.observables:
        raise EtcflowError("a chemostat needs observables, or a table of abundances")
    alone = len(found) + len(spec.observables) == 1
    for name in spec.observables:
        with problems.at():
            header = spec.columns.get(name, name)
            measured = find_measured(table, pattern_of(header), alone, conditions)
            if measured is None:
                raise table.lacks(header)
            found[name] = in_units(measured, units.FLUX_OR_GROWTH)
    problems.raise_any()
    return found


def _readings(name: str, series: Series) -> Iterable[Reading]:
    for row, replicate in np.argwhere(~np.isnan(series.values)).tolist():
        yield Reading(row, name, series.values[row, replicate], series.sd[row])


def _abundances(
    table: Table,
    spec: DatasetSpec,
    conditions: list[Column],
    enzymes: Sequence[Enzyme],
    notes: list[str],
) -> tuple[list[Reading], list[Column]]:
    """As log10 of g/gDW. A zero means that the protein was not detected, which bounds nothing."""
    ids = table.require(*[spec.columns["enzyme"]] if "enzyme" in spec.columns else (*IDS, *GENES))
    measured = find_measured(table, _abundance_pattern(spec), True, conditions)
    assert measured is not None
    for column in measured.values:
        column.refuse(column.numbers() < 0, "is a negative abundance")
    molar = measured.unit in units.MMOL_PER_GRAM
    series = in_units(measured, units.MMOL_PER_GRAM if molar else {"": 1.0} | units.GRAMS_PER_GRAM)
    index, masses = enzyme_index(enzymes), {e.id: e.kilodaltons for e in enzymes}
    readings, strangers = [], set()
    for row, _, value, sd in _readings(ABUNDANCE, series):
        named = index.get(ids.cells[row].casefold(), [])
        if len(named) != 1:
            strangers.add(ids.cells[row])
        elif value > 0:
            mass = masses[named[0]] if molar else 1.0
            if not mass:
                raise EtcflowError(f"{ids.where(row)}: the model has no mass for it, so give g/gDW")
            if value * mass >= 1:
                raise EtcflowError(f"{table.where(row)}: {value * mass:g} g/gDW outweighs the cell")
            readings.append(Reading(row, named[0], np.log10(value * mass), sd / value / np.log(10)))
    if not readings:
        raise EtcflowError(f"{table.name} has no abundance of any enzyme in the model's pool")
    if strangers:
        notes.append(
            f"{len(strangers)} proteins that name no one enzyme of the pool were left out."
        )
    return readings, [ids, *series.columns]


def _merge(
    name: str,
    groups: Mapping[tuple[Condition, str], list[Reading]],
    table: Table,
    spec: DatasetSpec,
    notes: list[str],
) -> list[Observation]:
    """Average replicates, and give each mean a deviation."""
    group = np.repeat(np.arange(len(groups)), [len(members) for members in groups.values()])
    values, stated = np.array([r[2:] for members in groups.values() for r in members]).T
    log10 = name == ABUNDANCE
    absolute, relative, least = (
        setting.get(name, setting.get("", 0.0))
        for setting in (spec.sd, spec.relative_sd, spec.min_sd)
    )
    means, sd = average(group, values, stated)
    sd = fill_deviations(means, sd, absolute, relative, least, log10)
    if not sd.all():
        assumed = assumed_deviation(means, log10)
        notes.append(
            f"The standard deviation of {name} is assumed to be {assumed:.2g} for "
            f"{np.sum(sd == 0)} values that have none; set sd to state it."
        )
        sd[sd == 0] = assumed
    if log10:
        means = 10**means
    return [
        Observation(*key, float(mean), float(deviation), table.where(members[0].row))
        for (key, members), mean, deviation in zip(groups.items(), means, sd, strict=True)
    ]
