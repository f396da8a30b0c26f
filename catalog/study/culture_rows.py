"""The rows of a table of cultures that belong to a dataset, with the numbers in each."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from catalog.study.culture_columns import GROWTH_OR_DILUTION, MODES, CultureColumns, find_columns
from catalog.study.file import DatasetSpec
from catalog.study.measured_labels import filled_down
from catalog.study.measurements import COLUMN, SECTION, read_experiments, temperature_column
from catalog.tables import Column, Table, units
from catalog.tables.headers import fold, words
from catalog.tables.numbers import GAPS, is_number
from etcmodel.network.network import Network
from etcmodel.reading import TableReading
from etcmodel.study import Observation
from solvers.errors import EtcflowError, some, unknown

MAX_CULTURES = 1000  # rows of one dataset
_UNSTATED = 1e-30  # the deviation by which values without one of their own are known
LINE = "line in the table"  # a label that keeps the reader of measurements from averaging rows


@dataclass(eq=False)
class CultureRow:
    index: int  # in `CultureRows.table`
    cells: dict[str, str]  # by role
    dilution: float  # 1/h; NaN if the row states none
    labels: Mapping[str, str]  # whatever else tells it from other rows
    seen: list[Observation] = field(default_factory=list)  # by header; a missing sd is NaN


@dataclass(frozen=True)
class CultureRows:
    table: Table
    columns: CultureColumns
    rows: list[CultureRow]
    readings: list[TableReading]
    notes: list[str]
    other_kind: int  # the number of rows that are left to a dataset of the other kind


def kinds_of(table: Table, spec: DatasetSpec, network: Network) -> list[str]:
    """Each row's kind of culture. It is the dataset's if the table does not tell, or empty for a
    heading or a row that `where` leaves out."""
    roles = find_columns(table, spec, network).roles
    kinds: list[str] = [spec.kind] * len(table.rows)
    if dilution := roles.get("dilution"):
        rates = dilution.converted(units.PER_HOUR)
        dilution.refuse(rates < 0, "should be a dilution rate above zero")
        kinds = ["chemostat" if rate > 0 else "batch" for rate in rates]
    heading = _headings(table)
    if mode := roles.get("mode"):
        for i, cell in enumerate(filled_down(mode.cells)):
            said = {MODES[word] for word in words(cell).split() if word in MODES}
            if heading[i] or fold(cell) in GAPS:
                continue
            if len(said) != 1 or "fed" in words(cell).split():
                raise EtcflowError(f"{mode.where(i)}: {cell!r} is neither batch nor chemostat")
            if said == {"batch"} and dilution and kinds[i] == "chemostat":
                raise EtcflowError(f"{mode.where(i)}: a batch culture has no dilution rate")
            kinds[i] = said.pop()
    chosen = ~np.array(heading)
    for name, wanted in spec.where.items():
        if name not in (COLUMN, SECTION) or table.find(name):
            cells = filled_down(table.require(name).cells)
            if fold(wanted) not in map(fold, cells):
                raise EtcflowError(f"where: {unknown(name, wanted, dict.fromkeys(cells))}")
            chosen &= [fold(cell) == fold(wanted) for cell in cells]
    return [kind * bool(keep) for kind, keep in zip(kinds, chosen, strict=True)]


def _headings(table: Table) -> list[bool]:
    """The rows that hold one cell of text and nothing else."""
    lines = ([*filter(None, row)] for row in zip(*(c.cells for c in table.columns), strict=True))
    return [len(cells) == 1 and not is_number(cells[0].split()[0]) for cells in lines]


def read_rows(table: Table, spec: DatasetSpec, network: Network) -> CultureRows:
    """Those of the dataset's kind, each with its own measurements."""
    kinds, headings = kinds_of(table, spec, network), _headings(table)
    if not 0 < (count := kinds.count(spec.kind)) <= MAX_CULTURES:
        raise EtcflowError(
            f"{table.name} has {count:,} {spec.kind} cultures: a dataset takes 1 to "
            f"{MAX_CULTURES:,}" + ", of the kind that its key kind names" * (not count)
        )
    found = find_columns(table, spec, network)
    temperature = temperature_column(table, spec)
    # Labels that were typed once over a block of rows must be filled in before rows are taken out.
    # Where a blank has a meaning of its own, only blocks of one size are taken for such.
    evenly = {c: role == "oxygen" for role, c in found.roles.items() if _is_label(role, c)}
    evenly |= {temperature: True} if temperature else {}
    whole = [_filled(c, headings, evenly[c]) if c in evenly else c for c in table.columns]
    keep = [kind == spec.kind or heading for kind, heading in zip(kinds, headings, strict=True)]
    table = table.select(keep, whole)
    left = [name for name in spec.ignore if name == SECTION or table.find(name)]  # not now empty
    spec = spec.model_copy(update={"ignore": left})
    found, headings = find_columns(table, spec, network), _headings(table)
    dilution = found.roles.get("dilution")
    rates = dilution.converted(units.PER_HOUR) if dilution else np.full(len(table.rows), np.nan)
    places = {table.where(i): i for i in range(len(table.rows))}
    rows, readings, notes = dict[tuple[int, str], CultureRow](), [], list[str]()
    for seen, reading, remarks in read_experiments(*_for_reader(table, found, spec, headings)):
        readings.append(reading)
        notes += remarks
        labels = {name: label for name, label in reading.labels.items() if name != LINE}
        # Columns of growth rates may be headed by their carbon sources.
        header = "" if found.roles.keys() & {"carbon", "medium"} else labels.pop(COLUMN, "")
        for o in seen:
            i = places[o.origin]
            cells = {role: _tidy(column.cells[i]) for role, column in found.roles.items()}
            cells |= {"carbon": header} if header else {}
            row = rows.setdefault((i, header), CultureRow(i, cells, float(rates[i]), labels))
            row.seen.append(o if o.sd > 2 * _UNSTATED else replace(o, sd=np.nan))
    ordered = sorted(rows.values(), key=lambda row: row.index)
    for name in ordered[0].labels:
        if name in (COLUMN, SECTION) or re.search(
            r"(?i)strain|genotype|mutant|organism|species", name
        ):
            require_alike(table, ordered, name)
    other_kind = sum(map(bool, kinds)) - count
    return CultureRows(table, found, ordered, readings, list(dict.fromkeys(notes)), other_kind)


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def require_alike(table: Table, rows: Sequence[CultureRow], name: str) -> None:
    """Rows that differ in a label which the model knows nothing of are different experiments."""
    labels = {fold(label := row.labels[name]): (label, row.index) for row in reversed(rows)}
    if len(labels) > 1:
        (label, i), (_, k) = sorted(labels.values(), key=lambda pair: pair[1])[:2]
        listed = some([text or "blanks" for text, _ in reversed(labels.values())], 6)
        raise EtcflowError(
            f"{table.where(k)} differs from row {table.rows[i]} in {name!r} ({listed}), which is "
            f'no part of a medium. Choose one with where = {{ "{name}" = "{label}" }} (--where). '
            f'If it does not matter, add ignore = ["{name}"] (--ignore)'
        )


def _is_label(role: str, column: Column) -> bool:
    numeric = role == "oxygen" and any(map(is_number, column.cells))
    return role not in ("dilution", "uptake") and not numeric


def _filled(column: Column, headings: Sequence[bool], evenly: bool) -> Column:
    cells = iter(
        filled_down([c for c, h in zip(column.cells, headings, strict=True) if not h], evenly)
    )
    both = zip(column.cells, headings, strict=True)
    return replace(column, cells=tuple(cell if heading else next(cells) for cell, heading in both))


def _for_reader(
    table: Table, found: CultureColumns, spec: DatasetSpec, headings: Sequence[bool]
) -> tuple[Table, DatasetSpec]:
    """The table as one of batch cultures in which every row is an experiment of its own."""
    lines = zip(*(column.cells for column in table.columns), strict=True)
    texts = [
        "".join(line) if heading else "" for line, heading in zip(lines, headings, strict=True)
    ]
    marks = tuple(text or f"line #{i}" for i, text in enumerate(texts))
    columns = [
        replace(
            c, cells=tuple("" if text else cell for text, cell in zip(texts, c.cells, strict=True))
        )
        for c in found.rest
    ]
    if not temperature_column(table, spec) and not any("°" in fold(c.header) for c in columns):
        if spec.celsius is None:
            raise EtcflowError(
                f"{table.lacks('temperature')}. If all were grown at one temperature, give it as "
                "celsius in the study file (--celsius)"
            )
        # This notation has no decimal mark, so it agrees with the table's.
        cells = tuple("" if text else f"{spec.celsius * 1e6:.0f}e-6" for text in texts)
        columns.append(Column(table, "temperature (°C)", cells))
    elif spec.celsius is not None:
        raise EtcflowError(f"{table.name} has temperatures of its own: remove celsius")
    headers = {
        role: spec.columns[role]
        for role in ("temperature", "growth", *spec.observables)
        if role in spec.columns
    }
    for column in columns:
        if re.fullmatch(GROWTH_OR_DILUTION, column.name):
            headers.setdefault("growth", column.header)
    plain = DatasetSpec(
        table=spec.table,
        columns=headers,
        where={
            name: v
            for name, v in spec.where.items()
            if name in (COLUMN, SECTION) and not table.find(name)
        },
        ignore=[name for name in spec.ignore if name == SECTION or table.find(name) in found.rest],
        observables={name: {name: 1.0} for name in (*found.rates, *spec.observables)},
        sd={"": _UNSTATED},
    )
    return table.select([True] * len(texts), [*columns, Column(table, LINE, marks)]), plain
