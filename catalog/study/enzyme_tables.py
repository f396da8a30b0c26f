"""Tables with a row for each enzyme: a study's prior, and the measurements that go into it."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.problems import Problems
from catalog.tables import Column, Table, read_table
from catalog.tables.table import YES_NO
from catalog.tables.temperatures import kelvin
from catalog.tables.units import DEGREES, HEAT_CAPACITY
from etcmodel.network.network import Enzyme
from etcmodel.prior_defaults import COLUMNS
from solvers.errors import EtcflowError, some, unknown
from solvers.program import Floats

IDS = ("enzyme", "enzyme id", "uniprot", "uniprot id", "accession", "entry", "protein", "id")
GENES = ("gene", "gene name")
_NAMES = {
    "Tm": ("Tm", "Tm protein", "melting temperature", "melting point"),
    "Topt": ("Topt", "optimal temperature", "optimum temperature"),
    "T90": ("T90", "T 90% unfolded"),
    "dCpt": ("dCpt", "dCp", "ΔCp", "ΔCpt"),
    "length": ("length", "residues", "protein length"),
}
HEADERS = (*IDS, *GENES, *_NAMES["Tm"], *_NAMES["Topt"])
_DEVIATIONS = ("sd", "std", "stdev", "std dev", "standard deviation", "se", "sem", "error")


def as_text(cell: str) -> str:
    """Mark what a spreadsheet would take for a formula. `read_enzyme_table` takes the mark off."""
    return f"'{cell}" if cell.startswith(tuple("=+-@'")) else cell


def enzyme_index(enzymes: Sequence[Enzyme]) -> dict[str, list[str]]:
    """From an id or a gene, in lower case, to the enzymes that it names."""
    by_gene: dict[str, list[str]] = defaultdict(list)
    for gene, name in dict.fromkeys((e.gene.casefold(), e.id) for e in enzymes if e.gene):
        by_gene[gene].append(name)
    return {**by_gene, **{enzyme.id.casefold(): [enzyme.id] for enzyme in enzymes}}


def blank_table(enzymes: Sequence[Enzyme]) -> pd.DataFrame:
    return pd.DataFrame(np.nan, [e.id for e in enzymes], list(COLUMNS)).assign(gene=None)


def merge_enzyme_tables(
    paths: Sequence[Path], enzymes: Sequence[Enzyme], notes: list[str]
) -> pd.DataFrame:
    known = blank_table(enzymes)
    for path in paths:
        table = read_table(path, HEADERS)
        more = read_enzyme_table(table, enzymes, notes, measurements=True)
        # A deviation or a T90 belongs with the value beside it, and is passed over with it.
        for name, *attached in (
            ("Tm", "Tm_sd", "T90", "Tm_measured"),
            ("Topt", "Topt_sd"),
            ("dCpt", "dCpt_sd"),
        ):
            more.loc[known[name].notna() & more[name].notna(), attached] = np.nan
        known = known.where(known.notna(), more)
    return known


def read_enzyme_table(
    table: Table, enzymes: Sequence[Enzyme], notes: list[str], measurements: bool = False
) -> pd.DataFrame:
    """A row for each enzyme, with NaN where the table says nothing. Temperatures are in kelvin.

    A table of `measurements` may cover a whole proteome, with a row for each peptide, and may
    leave °C unstated. A study's prior may not: there, each of these is likelier to be a slip.
    """
    ids = table.find(*IDS, *GENES) or table.columns[0]
    problems, values = Problems(), _read_values(table, measurements, notes)
    index, exact = enzyme_index(enzymes), {enzyme.id for enzyme in enzymes}
    cells = [cell.removeprefix("'") for cell in ids.cells]
    named = [[cell] if cell in exact else index.get(cell.casefold(), []) for cell in cells]
    rows = pd.DataFrame(values).reindex(columns=list(COLUMNS)).assign(enzyme=named)
    genes = table.find(*GENES)
    rows["gene"] = (
        [cell.removeprefix("'") or None for cell in genes.cells]
        if genes and genes is not ids
        else None
    )
    rows = rows.explode("enzyme").dropna(subset="enzyme")
    strangers = {cell: i for i, cell in enumerate(ids.cells) if not named[i]}
    if rows.empty:
        raise EtcflowError(
            f"{table.name}: the column {ids.header!r} names no enzyme of the model. It has "
            f"{some(ids.cells, 3)}; the model has {some([e.id for e in enzymes], 3)}"
        )
    if measurements and strangers:
        notes.append(f"{len(strangers)} proteins of {table.name} are not in the model.")
    elif strangers:
        for cell, i in list(strangers.items())[:10]:
            problems.add(f"{table.where(i)}: {unknown('enzyme', cell, sorted(exact))}")
    _check_repeats(table, rows, measurements, problems)
    problems.raise_any()
    return rows.groupby("enzyme").first().reindex([enzyme.id for enzyme in enzymes])


def _read_values(table: Table, measurements: bool, notes: list[str]) -> dict[str, Floats]:
    problems, values, read = Problems(), {}, []
    for name in COLUMNS:
        with problems.at():
            if column := _find(table, name):
                values[name] = _values(column, name, measurements)
                read.append(column)
    problems.raise_any()
    if not values:
        raise table.lacks(*_NAMES)
    for column in table.columns:
        if column not in read and not set(column.name.split()).isdisjoint(_DEVIATIONS):
            notes.append(
                f"{table.name}: {column.header!r} was not read. A deviation is headed Tm_sd, "
                "Topt_sd or dCpt_sd."
            )
    return values


def _find(table: Table, name: str) -> Column | None:
    if name.endswith("_sd"):
        stems = _NAMES[name.removesuffix("_sd")]
        return table.find(*(f"{stem} {sd}" for stem in stems for sd in _DEVIATIONS))
    return table.find(*_NAMES.get(name, [name]))


def _values(column: Column, name: str, measurements: bool) -> Floats:
    if name == "Tm_measured":
        return np.array(column.meanings({**YES_NO, "": np.nan}), float)
    if name in ("Tm", "Topt", "T90"):
        return kelvin(column, bare_celsius=measurements)
    values = column.converted(HEAT_CAPACITY if name.startswith("dCpt") else DEGREES)
    if name != "dCpt":
        column.refuse(values <= 0, "should be above zero")
    elif not column.unit and (np.abs(values) < 100).any() and not (np.abs(values) >= 100).any():
        column.refuse(np.abs(values) > 0, "looks like kJ/mol/K: give J/mol/K, or state the unit")
    return values


def _check_repeats(table: Table, rows: pd.DataFrame, merge: bool, problems: Problems) -> None:
    repeated = rows[rows.duplicated("enzyme", keep=False)]
    if merge:
        spread = repeated.groupby("enzyme")[list(COLUMNS)].nunique().max(axis=1)
        repeated = repeated[repeated.enzyme.map(spread) > 1]
    for enzyme, group in repeated.groupby("enzyme"):
        numbers = some([str(table.rows[i]) for i in group.index])
        how = " with different values" if merge else ""
        problems.add(f"{table.name}, rows {numbers}: {enzyme} is repeated{how}; keep one row")
