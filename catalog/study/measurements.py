"""From a table of measurements to the observations of each experiment in it."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from catalog.study.file import DatasetSpec
from catalog.study.measured_columns import Measured, find_measured
from catalog.study.measured_labels import DEVIATION, experiment_labels, filled_down
from catalog.study.measured_means import Entry, abundances, summarise
from catalog.study.measured_units import stated_unit
from catalog.study.measured_values import ABUNDANCE, Value, growth_columns, pattern_of, read_values
from catalog.tables import Column, Table, temperatures, units
from catalog.tables.headers import fold, split_header, words
from catalog.tables.numbers import is_number
from etcmodel.network.network import Enzyme
from etcmodel.reading import QuantityRead, TableReading
from etcmodel.study import Condition, Observation
from solvers.errors import EtcflowError, some, unknown

HEADERS = (*temperatures.NAMES, "T", "°C", "°F", "time")
COLUMN, SECTION = "column", "section"  # labels that stand in a header, or between the rows
_CLOCK = re.compile(r"(elapsed )?time|hours|t")
_DENSITIES = (
    "If these are optical densities over time, take the slope of ln(OD) against hours in "
    "exponential phase, and give the columns 'temperature (°C)' and 'growth rate (1/h)'"
)


class Experiment(NamedTuple):
    """One curve of a table. Its `reading.labels` tell it from the others."""

    observations: list[Observation]
    reading: TableReading
    notes: list[str]


def read_experiment(table: Table, spec: DatasetSpec, enzymes: Sequence[Enzyme] = ()) -> Experiment:
    """The table's one experiment. If it has several, the error says how to choose."""
    first, *others = read_experiments(table, spec, enzymes)
    for name, label in first.reading.labels.items():
        if len(kinds := dict.fromkeys(e.reading.labels[name] for e in [first, *others])) > 1:
            listed = some([kind or "blanks" for kind in kinds], 6)
            found = f"it has columns for {listed}" if name == COLUMN else f"{name!r} has {listed}"
            advice = (
                "If they are replicates, head them Rep 1, Rep 2"
                if name == COLUMN
                else f'If they are replicates, add ignore = ["{name}"] (--ignore)'
            )
            clock = f". {_DENSITIES}" if _CLOCK.fullmatch(split_header(name)[0]) else ""
            raise EtcflowError(
                f"{table.name} holds several experiments, and a dataset is one: {found}. Choose "
                f'one with where = {{ "{name}" = "{label}" }} in the study file, or with '
                f'--where "{name}={label}" for NewStudy. {advice}{clock}'
            )
    return first


def read_experiments(
    table: Table, spec: DatasetSpec, enzymes: Sequence[Enzyme] = ()
) -> list[Experiment]:
    """Every experiment that `spec.where` leaves, with its replicates averaged."""
    table = _prepare(table, spec)
    temperature, dilution = _temperature(table, spec), _dilution(table, spec)
    taken = [column for column in (temperature, dilution) if column]
    values = dict(_values(table, spec, taken, temperature is None))
    for key in ("sd", "relative_sd", "min_sd"):
        for name in getattr(spec, key).keys() - {"", *values}:
            raise EtcflowError(f"{key}: {unknown('observable', name, values)}")
    used = np.isin(range(len(table.rows)), [v.row for group in values.values() for v in group])
    celsius, rates, axes = _conditions(table, temperature, dilution, spec, used)
    notes, entries = [], []
    if not used.all() and ABUNDANCE not in values:
        blank = some([str(table.rows[i]) for i in np.flatnonzero(~used)])
        advice = " Write 0 where nothing grew." if "growth" in values else ""
        notes.append(f"Rows without a measurement were left out: {blank}.{advice}")
    for name, group in values.items():
        if not group:
            raise EtcflowError(f"{table.name} has no value of {name}")
        for v in group:
            degrees = celsius[v.row] if v.celsius is None else v.celsius
            entries.append(Entry(Condition(degrees, rates[v.row]), name, name, v))
    if ABUNDANCE in values:
        entries = abundances(table, spec, entries, enzymes, taken, notes)
    groups = defaultdict(set)
    for entry in entries:
        groups[entry.condition, entry.observable].add(entry.cell.row)
    rows = [sorted(groups[key]) for key in sorted(groups)]
    other = [c for c in table.columns if c not in taken]
    labels = {c: experiment_labels(c, rows, celsius if temperature else ()) for c in other}
    by_row = {c.header or "unnamed": cells for c, cells in labels.items() if cells}
    by_column = any(len({v.label for v in group}) > 1 for group in values.values())
    parts, spelled = defaultdict(list), dict[tuple[str, ...], dict[str, str]]()
    for entry in entries:
        own = {name: cells[entry.cell.row] for name, cells in by_row.items()}
        own |= {COLUMN: entry.cell.label} if by_column else {}
        spelled.setdefault(labelled := tuple(map(fold, own.values())), own)
        parts[labelled].append(entry)
    title, comments, footnotes, _ = table.remarks
    experiments = []
    for labelled, part in parts.items():
        own_notes, read = list(notes), {c for entry in part for c in entry.cell.columns}
        observations, quantities, averaged = summarise(table, part, spec, own_notes)
        skipped = [c for c in table.columns if c not in {*taken[: len(axes)], *read}]
        unread = tuple(_sample(c) for c in skipped if c.header not in spec.where)
        reading = TableReading(
            re.split(r"[/\\](?=[^/\\]*$)", table.name)[-1],
            (*(_spanning(axis, part) for axis in axes), *quantities),
            spec.where | spelled[labelled],
            averaged,
            unread,
            (*title, *comments.values(), *footnotes),
        )
        experiments.append(Experiment(observations, reading, own_notes))
    return experiments


def _sample(column: Column) -> str:
    """The header, with the first of the column's words, since they may bear on the numbers."""
    texts = [cell[:30] for cell in dict.fromkeys(column.cells) if cell and not is_number(cell)]
    return (column.title or "unnamed") + (f" ({some(texts, 3)})" if texts else "")


def _prepare(table: Table, spec: DatasetSpec) -> Table:
    """The rows and columns that the study chooses, with headings between rows as a column."""
    lines = list(zip(*(column.cells for column in table.columns), strict=True))
    lone = {
        n: text
        for n, line in zip(table.rows, lines, strict=True)
        if line.count("") == len(line) - 1 > 0 and not is_number((text := "".join(line)).split()[0])
    }
    comments = {**table.remarks.comments, **lone}
    starts, columns = sorted(comments), list(map(_with_degrees, table.columns))
    if any(start < table.rows[-1] for start in starts):
        # A comment that has cells of its own is a row of data that was switched off.
        starts = [n for n in starts if not re.match(r"#+ *[\d.]+ ", comments[n])]
        names = ["", *(comments[n].lstrip("# ") for n in starts)]
        columns.append(Column(table, SECTION, tuple(names[bisect(starts, n)] for n in table.rows)))
    table = table.select([n not in lone for n in table.rows], columns)
    table.remarks = table.remarks._replace(comments=comments)
    for name, wanted in spec.where.items():
        if name != COLUMN or table.find(name):
            table = table.select(_chosen(table, name, wanted, spec), table.columns)
    ignored = [_labelled(table, name) for name in spec.ignore]
    return table.select([True] * len(table.rows), [c for c in table.columns if c not in ignored])


def _with_degrees(column: Column) -> Column:
    """The header "25" under "Temperature (°C)" is "25 °C"."""
    name, unit = split_header(column.above)
    across = name in temperatures.NAMES and is_number(column.header) and unit in ("", "°C")
    return (
        replace(column, header=column.header.rstrip("°C ") + " °C", above="") if across else column
    )


def _labelled(table: Table, name: str) -> Column:
    unnamed = (c for c in table.columns if name == "unnamed" and not c.header)
    return next(unnamed, None) or table.require(name)


def _chosen(table: Table, name: str, wanted: str, spec: DatasetSpec) -> list[bool]:
    """The rows with this label, or else with a name such as WT_25_1 that has it as its stem."""
    column = _labelled(table, name)
    cells = filled_down(column.cells)
    if fold(wanted) not in map(fold, cells) and (temperature := _temperature(table, spec)):
        celsius = temperatures.celsius(temperature).tolist()
        cells = experiment_labels(column, [range(len(cells))], celsius) or cells
    chosen = np.array([fold(cell) == fold(wanted) for cell in cells])
    if not chosen.any():
        raise EtcflowError(f"where: {unknown(name, wanted, dict.fromkeys(cells))}")
    unlabelled = np.append(False, chosen[:-1]) & ~chosen & (np.array(cells) == "")
    column.refuse(unlabelled, f"may continue the {wanted!r} above it: label every row")
    return chosen.tolist()


def _temperature(table: Table, spec: DatasetSpec) -> Column | None:
    """None where the temperatures stand in the headers."""
    if "temperature" in spec.columns:
        return table.require(spec.columns["temperature"])
    return temperatures.find_temperature(table)


def _dilution(table: Table, spec: DatasetSpec) -> Column | None:
    if spec.kind != "chemostat":
        return None
    if "dilution" in spec.columns:
        return table.require(spec.columns["dilution"])
    return table.find("dilution", "dilution rate") or table.find_symbol("D", "dilution rate")


def _conditions(
    table: Table,
    temperature: Column | None,
    dilution: Column | None,
    spec: DatasetSpec,
    used: np.ndarray,
) -> tuple[list[float], list[float], list[QuantityRead]]:
    """Each row's temperature and dilution rate, and where they were read."""
    degrees, rates = np.zeros(len(used)), np.full(len(used), spec.dilution or 0.0)
    axes = []
    if temperature is not None:
        unit = stated_unit(temperature, "temperature|temp", units.DEGREES)
        filled = replace(temperature, cells=tuple(filled_down(temperature.cells, evenly=True)))
        degrees = temperatures.celsius(filled, unit)
        filled.refuse(np.isnan(degrees) & used, "gives no temperature for the row's measurement")
        unit = unit or temperatures.evident_unit(filled).replace("°C", "")
        axes.append(QuantityRead("temperature", (filled.title,), unit, "°C", 0, 0))
    if dilution is not None:
        unit = stated_unit(dilution, "dilution rate|dilution", units.PER_HOUR)
        stated = dilution.converted(units.PER_HOUR, unit)
        if spec.dilution:
            differs = np.abs(stated - rates) > 1e-9
            dilution.refuse(differs, f"contradicts dilution = {spec.dilution} in the study file")
        else:
            rates = stated
            dilution.refuse(~(rates > 0) & used, "should be a dilution rate above zero")
        axes.append(QuantityRead("dilution", (dilution.title,), unit, "1/h", 0, 0))
    elif spec.kind == "chemostat" and not spec.dilution:
        raise EtcflowError("a chemostat needs the key dilution, or a column of that name")
    return degrees.tolist(), rates.tolist(), axes


def _spanning(axis: QuantityRead, entries: Sequence[Entry]) -> QuantityRead:
    values = [
        e.condition.dilution if axis.name == "dilution" else e.condition.celsius for e in entries
    ]
    return replace(axis, low=min(values), high=max(values))


def _values(
    table: Table, spec: DatasetSpec, taken: list[Column], across: bool
) -> Iterator[tuple[str, list[Value]]]:
    """The values of each quantity. The columns that are accounted for are added to `taken`."""
    names = list(spec.observables)
    if find_measured(table, pattern_of(spec.columns.get(ABUNDANCE, ABUNDANCE)), False, taken)[1]:
        names = [ABUNDANCE]
    elif spec.kind == "batch":
        names.append("growth")
    elif not names:
        raise EtcflowError("a chemostat needs observables, or a table of abundances")
    alone, conditions = len(names) == 1, list(taken)
    for name in names:
        header = spec.columns.get(name, name)
        if name == "growth":
            found, sure, pattern = growth_columns(
                table, spec.columns.get(name), alone, taken, across
            )
        else:
            found, sure = find_measured(table, pattern := pattern_of(header), alone, taken, across)
        if (
            name == "growth"
            and len(found) == 1
            and "growth" in fold(found[0].values[0].column.above)
        ):
            sure = True  # A title such as "Growth in M9" stands over the only columns of numbers.
        if not sure:  # A column whose numbers keep recurring holds a treatment.
            found = [m for m in found if alone and not _has_levels(m.values[0].column)]
        taken += [h.column for m in found for h in (*m.values, *m.deviations)]
        if (wanted := spec.where.get(COLUMN)) is not None and found and not table.find(COLUMN):
            labels = [m.label for m in found]
            if not (found := [m for m in found if fold(m.label) == fold(wanted)]):
                raise EtcflowError(f"where: {unknown(COLUMN, wanted, dict.fromkeys(labels))}")
        elif not sure and (name in spec.columns or len({m.label for m in found}) < 2):
            if name == "growth" and not alone and name not in spec.columns:
                continue
            raise _lacks(table, "temperature" if across else header, found)
        _require_owner(table, conditions, found)
        yield name, [value for m in found for value in read_values(name, pattern, m)]


def _has_levels(column: Column) -> bool:
    return 2 * len(set(column.cells)) <= len(column.cells) or bool(_CLOCK.fullmatch(column.name))


def _lacks(table: Table, name: str, candidates: Sequence[Measured]) -> EtcflowError:
    message = str(table.lacks(*["growth rate", "doubling time"] if name == "growth" else [name]))
    if any(re.match(r"(od|a) ?\d{3}|od\b|optical|absorb|time", c.name) for c in table.columns):
        message += f". {_DENSITIES}"
    elif candidates:
        label = candidates[0].label
        message += (
            f". If {label!r} holds it, head it so, or choose it with "
            f'where = {{ column = "{label}" }} or --where "column={label}"'
        )
    return EtcflowError(message)


def _require_owner(table: Table, conditions: Sequence[Column], found: Sequence[Measured]) -> None:
    """A bare SD that follows no measurement may be the next one's, or the temperature's."""
    for before, column in pairwise([None, *table.columns]):
        bare = column and re.fullmatch(DEVIATION, words(column.header) or column.name)
        if (
            column
            and bare
            and before in (None, *conditions)
            and not any(m.deviations for m in found)
        ):
            place = f"after {before.header!r}" if before else "first"
            owners = [c.name for c in (before, found[0].values[0].column) if c]
            raise EtcflowError(
                f"{table.name}: {column.header!r} stands {place}, so it is not clear whose "
                f"deviation it is. Head it {' or '.join(repr(f'{name} sd') for name in owners)}"
            )
