"""From a table of measurements to the observations of each experiment in it.

Every measured cell becomes a line of one data frame, indexed by its row. Labels split that frame
into experiments, and the lines of one condition and observable are then averaged.
"""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from catalog.study.file import DatasetSpec
from catalog.study.measured_columns import MENTIONED, Measured, find_measured, has_column
from catalog.study.measured_labels import filled_down, row_labels, tells_apart
from catalog.study.measured_values import (
    ABUNDANCE,
    DILUTION,
    DOUBLING,
    RATE,
    log_abundances,
    read_values,
    stated_unit,
)
from catalog.study.protein_names import GENES, IDS
from catalog.tables import Column, Table, temperatures, units
from catalog.tables.headers import fold, split_header
from catalog.tables.layout import is_prose
from catalog.tables.numbers import is_number
from etcmodel.network.network import Enzyme
from etcmodel.noise import Noise, average
from etcmodel.reading import QuantityRead, TableReading
from etcmodel.study import Condition, Observation
from solvers.errors import EtcflowError, some, unknown

HEADERS = (*temperatures.NAMES, "T", "°C", "°F", "time")
COLUMN, SECTION = "column", "section"  # labels that stand in a header, or between the rows
_GENE = re.compile(r"(?i)(?<![a-z])[a-z]{3}\d{1,2}(?!\d)")  # In yeast, erg3 is a mutant of ERG3.
_GROUP = ["temperature", "dilution", "medium", "observable"]
_UNITS = {"temperature": "°C", "dilution": "1/h", "growth": "1/h", ABUNDANCE: "g/gDW"}


class Experiment(NamedTuple):
    """One curve of a table. Its `reading.labels` tell it from the others."""

    observations: list[Observation]
    reading: TableReading
    notes: list[str]


def read_experiment(table: Table, spec: DatasetSpec, enzymes: Sequence[Enzyme] = ()) -> Experiment:
    """The table's one experiment. If it has several, the error says how to choose."""
    return read_experiments(table, spec, enzymes, only_one=True)[0]


def read_experiments(
    table: Table, spec: DatasetSpec, enzymes: Sequence[Enzyme] = (), only_one: bool = False
) -> list[Experiment]:
    """Every experiment that `spec.where` leaves, with its replicates averaged."""
    table, notes = _chosen(_with_sections(table), spec), list[str]()
    conditions, axes = _conditions(table, spec)
    read = [column for column, _ in axes.values()]
    values = _values(table, spec, taken := list(read))
    used = np.isin(conditions.index, values.index)
    for name, (column, _) in axes.items():
        column.refuse(used & conditions[name].isna(), f"gives no {name} for the row's measurement")
    if ABUNDANCE in set(values.quantity):
        ids = table.require(*[spec.columns["enzyme"]] if "enzyme" in spec.columns else IDS + GENES)
        values, taken = log_abundances(values, ids, enzymes, notes), [*taken, ids]
    elif blank := some([str(table.rows[i]) for i in np.flatnonzero(~used)]):
        advice = " Write 0 where nothing grew." * ("growth" in set(values.quantity))
        notes.append(f"Rows without a measurement were left out: {blank}.{advice}")
    values = values.join(conditions).sort_index(kind="stable").reset_index(names="row")
    labels = _labels([c for c in table.columns if c not in taken], values, conditions)
    if only_one and not labels.empty:
        raise _several(table, labels)
    experiments = []
    keys = [labels[name].map(fold) for name in labels]
    for _, part in values.groupby(keys or np.zeros(len(values)), sort=False):
        observations, quantities, averaged = summarise(table, part, spec, remarks := list(notes))
        spans = [_account(name, [c], unit, part[name]) for name, (c, unit) in axes.items()]
        shown = set(read).union(*set(part["columns"]))
        unread = [c for c in table.columns if c not in shown and c.header not in spec.where]
        reading = TableReading(
            re.split(r"[/\\]", table.name)[-1],
            (*spans, *quantities),
            spec.where | labels.loc[part.index[0]].to_dict(),
            tuple(averaged),
            tuple(map(_sample, unread)),
            tuple(table.remarks.values()),
        )
        experiments.append(Experiment(observations, reading, remarks))
    return experiments


def labels_under(table: Table, spec: DatasetSpec, name: str) -> list[str]:
    """The labels in one column by which `where` can choose among the rows that it leaves now."""
    table = _chosen(_with_sections(table), spec)
    column, degrees = _labelled(table, name), temperatures.find_temperature(table)
    cells = row_labels(column, temperatures.celsius(degrees) if degrees else None)
    labels: dict[str, str] = {}
    for cell in filter(None, cells):
        first = labels.setdefault(fold(cell), cell)
        if cell != first and _GENE.search(cell):
            raise EtcflowError(
                f"{table.name}: {column.header!r} has both {first!r} and {cell!r}, and a label's "
                "case is not read. Spell one strain in one way, or give two strains other names"
            )
    if len(labels) > 1:
        column.refuse(np.array(cells) == "", "should name the row's strain: label every row")
    return list(labels.values())


def _labels(others: list[Column], values: pd.DataFrame, conditions: pd.DataFrame) -> pd.DataFrame:
    """For each value, whatever tells its experiment from the others."""
    groups, labels = values.groupby(_GROUP).ngroup(), pd.DataFrame(index=values.index)
    for column in others:
        cells = values.row.map(pd.Series(row_labels(column, conditions.temperature.to_numpy())))
        if tells_apart(column, cells, groups, curve=values.quantity[0] != ABUNDANCE):
            name = column.header or "unnamed"
            labels[name] = labels.get(name, "") + cells
    if (values.groupby("quantity").label.nunique() > 1).any():
        labels[COLUMN] = values.label
    return labels


def _several(table: Table, labels: pd.DataFrame) -> EtcflowError:
    name, ignored = labels.columns[0], ", ".join(f'"{n}"' for n in labels if n != COLUMN)
    found = "it has columns for" if name == COLUMN else f"{name!r} has"
    advice = f"add ignore = [{ignored}] (--ignore)" if ignored else "head them Rep 1, Rep 2"
    advice += _densities(table) or (
        ". If they are strains, give each a dataset with the key strain"
        + f' (--strain-column "{name}")' * (name != COLUMN)
    )
    kinds = some(labels[name].replace("", "blanks").unique(), 6)
    return EtcflowError(
        f"{table.name} holds several experiments, and a dataset is one: {found} {kinds}. Choose "
        f"one with {_choice(name, labels[name][0])}. If they are replicates, {advice}"
    )


def _with_sections(table: Table) -> Table:
    """Headings and comments between the rows become a column of labels."""
    lines = zip(table.rows, *(column.cells for column in table.columns), strict=True)
    headings = {n: "".join(line) for n, *line in lines if line[1:] and is_prose(line)}
    remarks = dict(sorted((table.remarks | headings).items()))
    # A comment that starts with a number is a row of data that was switched off.
    starts = [n for n in remarks if n < table.rows[-1] and not re.match(r"#+ *[\d.]+ ", remarks[n])]
    names = ["(top)", *(remarks[n] for n in starts)]
    sections = Column(table, SECTION, tuple(names[bisect(starts, n)] for n in table.rows))
    columns = [*table.columns, *[sections] * (len(set(sections.cells)) > 1)]
    table = table.select([n not in headings for n in table.rows], columns)
    table.remarks = remarks
    return table


def _chosen(table: Table, spec: DatasetSpec) -> Table:
    """The rows that `where` chooses, by a label or its stem, without the columns in `ignore`."""
    for name, wanted in spec.where.items():
        if name != COLUMN or table.find(name):
            column = _labelled(table, name)
            if fold(wanted) not in map(fold, cells := filled_down(column.cells)):
                cells = row_labels(column, temperatures.celsius(_temperature(table, spec)))
            if not (chosen := np.array([fold(cell) == fold(wanted) for cell in cells])).any():
                raise EtcflowError(f"where: {unknown(name, wanted, dict.fromkeys(cells))}")
            unlabelled = np.append(False, chosen[:-1]) & ~chosen & (np.array(cells) == "")
            column.refuse(unlabelled, f"may continue the {wanted!r} above it: label every row")
            table = table.select(chosen.tolist(), table.columns)
    ignored = [_labelled(table, name) for name in spec.ignore]
    return table.select([True] * len(table.rows), [c for c in table.columns if c not in ignored])


def _labelled(table: Table, name: str) -> Column:
    unnamed = (c for c in table.columns if name == "unnamed" and not c.header)
    return next(unnamed, None) or table.require(name)


def temperature_column(table: Table, spec: DatasetSpec) -> Column | None:
    named = spec.columns.get("temperature")
    return table.require(named) if named else temperatures.find_temperature(table)


def dilution_column(table: Table, spec: DatasetSpec) -> Column | None:
    if named := spec.columns.get("dilution"):
        return table.require(named)
    return table.find("dilution", "dilution rate") or table.find_symbol("D", "dilution rate")


def _temperature(table: Table, spec: DatasetSpec) -> Column:
    if not (column := temperature_column(table, spec)):
        raise EtcflowError(f"{table.lacks('temperature')}{_densities(table)}")
    return column


def _conditions(
    table: Table, spec: DatasetSpec
) -> tuple[pd.DataFrame, dict[str, tuple[Column, str]]]:
    """Each row's temperature and dilution rate, and the column and unit that each was read from."""
    column = _temperature(table, spec)
    unit = stated_unit(column, "temperature|temp", units.DEGREES)
    filled = replace(column, cells=tuple(filled_down(column.cells, evenly=True)))
    axes = {"temperature": (column, unit or temperatures.evident_unit(column))}
    conditions = pd.DataFrame({"temperature": temperatures.celsius(filled, unit), "medium": ""})
    conditions["dilution"] = spec.dilution or 0.0
    if spec.kind == "chemostat":
        if dilution := dilution_column(table, spec):
            axes["dilution"] = dilution, stated_unit(dilution, DILUTION, units.PER_HOUR)
            rates = dilution.converted(units.PER_HOUR, axes["dilution"][1])
            dilution.refuse(rates <= 0, "should be a dilution rate above zero")
            differs = np.abs(rates - (spec.dilution or rates)) > 1e-9
            dilution.refuse(differs, f"contradicts dilution = {spec.dilution} in the study file")
            conditions["dilution"] = spec.dilution or rates
        elif not spec.dilution:
            raise EtcflowError("a chemostat needs the key dilution, or a column of that name")
    return conditions, axes


def _values(table: Table, spec: DatasetSpec, taken: list[Column]) -> pd.DataFrame:
    """The cells of every quantity. The columns that are accounted for are added to `taken`."""

    def pattern_of(name: str) -> str:
        parts = re.findall(r"\d+|[^\d ]+", split_header(spec.columns.get(name, name))[0])
        return " ?".join(map(re.escape, parts))

    patterns = {name: pattern_of(name) for name in spec.observables}
    if has_column(table, pattern_of(ABUNDANCE)):
        patterns = {ABUNDANCE: pattern_of(ABUNDANCE)}
    elif spec.kind == "batch" and "growth" in spec.columns:
        patterns["growth"] = pattern_of("growth")
    elif spec.kind == "batch":
        timed = not has_column(table, RATE) and has_column(table, DOUBLING, exactly=False)
        if timed or not patterns or has_column(table, RATE):
            patterns["growth"] = DOUBLING if timed else RATE
    elif not patterns:
        raise EtcflowError("a chemostat needs observables, or a table of abundances")
    for key in ("sd", "relative_sd", "min_sd"):
        for name in getattr(spec, key).keys() - {"", *patterns}:
            raise EtcflowError(f"{key}: {unknown('observable', name, patterns)}")
    frames, conditions, alone = [], list(taken), len(patterns) == 1
    chosen = bool(_chosen_header(table, spec))
    for name, pattern in patterns.items():
        found = find_measured(table, pattern, alone, conditions, chosen)
        found = [m for m in found if alone or m.naming < MENTIONED]
        taken += [c for m in found for c in m.columns + m.deviations]
        frames += [read_values(name, pattern, m) for m in _wanted(table, spec, name, found)]
        if frames[-1].empty:
            raise EtcflowError(f"{table.name} has no value of {name}")
    return pd.concat(frames)


def _chosen_header(table: Table, spec: DatasetSpec) -> str | None:
    """The label that `where` chooses among the headers, unless a column is itself called so."""
    return spec.where[COLUMN] if COLUMN in spec.where and not table.find(COLUMN) else None


def _wanted(table: Table, spec: DatasetSpec, name: str, found: list[Measured]) -> list[Measured]:
    """Columns that are not named as the quantity must be chosen, or be several to choose from."""
    if found and (wanted := _chosen_header(table, spec)) is not None:
        labels = [m.label or m.columns[0].header for m in found]
        if not (found := [m for m in found if fold(m.label) == fold(wanted)]):
            raise EtcflowError(f"where: {unknown(COLUMN, wanted, labels)}")
    elif not found or (found[0].naming >= MENTIONED and (len(found) < 2 or name in spec.columns)):
        header = spec.columns.get(name, name)
        lack = table.lacks(*["growth rate", "doubling time"] if header == "growth" else [header])
        advice = "".join(
            f". If it is {m.label!r}, use {_choice(COLUMN, m.label)}" for m in found[:1]
        )
        raise EtcflowError(f"{lack}{_densities(table) or advice}")
    return found


def summarise(
    table: Table, values: pd.DataFrame, spec: DatasetSpec, notes: list[str]
) -> tuple[list[Observation], list[QuantityRead], list[str]]:
    """The observations in the order of their conditions, what was read, and what was averaged."""
    observations, quantities, averaged, lines = [], [], [], values.to_records(index=False)
    for name in dict.fromkeys(["growth", *spec.observables, *lines.quantity]):
        if not len(cells := lines[lines.quantity == name]):
            continue
        keys: dict[tuple[float, float, str, str], int] = {}
        group = np.array([keys.setdefault(key, len(keys)) for key in cells[_GROUP].tolist()])
        count, firsts = np.bincount(group), cells.row[np.unique(group, return_index=True)[1]]
        # A mean is below a limit if all its replicates are, and above one if any of them is.
        below, above = (np.bincount(group, cells.relation == sign) for sign in "<>")
        relations = np.select([above > 0, below == count], [">", "<"], "=")
        for row in firsts[below * above > 0]:
            raise EtcflowError(f"{table.where(row)}: < and > cannot be averaged")
        # Beside replicates that were measured, one below the limit counts as half of that limit.
        exact = cells.relation == "="
        numbers = cells.value / np.where(~exact & (relations[group] == "="), 2, 1)
        given = [s.get(name, s.get("", 0.0)) for s in (spec.sd, spec.relative_sd, spec.min_sd)]
        noise = Noise(given[0], given[1], given[2], log10=name == ABUNDANCE)
        means, sd, sources = average(group, numbers, cells.sd, exact, noise)
        if assumed := sd[np.array(sources) == "assumed"].tolist():
            notes.append(
                f"The standard deviation of {name} is assumed to be {assumed[0]:.2g} for "
                f"{len(assumed)} values that have none; set sd to state it."
            )
        means = 10**means if noise.log10 else means
        for i, (celsius, dilution, medium, observable) in enumerate(keys):
            mean = float(means[i]), float(sd[i]), table.where(firsts[i]), relations.item(i)
            observations.append(
                Observation(Condition(celsius, dilution, medium), observable, *mean)
            )
        columns = [column for columns in dict.fromkeys(cells["columns"]) for column in columns]
        quantities.append(_account(name, columns, cells.unit[0], means, sources))
        if (several := count[count > 1]).size:
            rows = [str(table.rows[i]) for i in np.unique(cells.row[group == np.argmax(count > 1)])]
            into = f"{several.size} mean{'s' * (several.size > 1)}"
            averaged.append(
                f"{several.sum()} values of {name} into {into}, the first from "
                f"row{'s' * (len(rows) > 1)} {some(rows, 6)}"
            )
    return sorted(observations, key=lambda o: o.condition), quantities, averaged


def _account(
    name: str, columns: list[Column], unit: str, values: np.ndarray, sources: Sequence[str] = ()
) -> QuantityRead:
    headers, sd = (
        tuple(dict.fromkeys(c.title for c in columns)),
        " or ".join(dict.fromkeys(sources)),
    )
    span = float(values.min()), float(values.max())
    return QuantityRead(name, headers, unit, _UNITS.get(name, "mmol/gDW/h"), *span, sd)


def _sample(column: Column) -> str:
    """The header, with the first of the column's words, since they may bear on the numbers."""
    cells = (cell for cell in dict.fromkeys(column.cells) if cell and not is_number(cell))
    texts = [cell[:30] + "…" * (len(cell) > 30) for cell in cells]
    return (column.title or "unnamed") + (f" ({some(texts, 3)})" if texts else "")


def _choice(name: str, label: str) -> str:
    return (
        f'where = {{ "{name}" = "{label}" }} in the study, or --where "{name}={label}" for NewStudy'
    )


def _densities(table: Table) -> str:
    """Advice for a table that may hold raw growth curves."""
    timed = any(
        re.match(r"od ?\d*$|a\d{3}|optical|absorb|time|hours", c.name) for c in table.columns
    )
    return (timed or any(c.header == "t" for c in table.columns)) * (
        ". If these are optical densities over time, take the slope of ln(OD) against hours in "
        "exponential phase, and give the columns 'temperature (°C)' and 'growth rate (1/h)'"
    )
