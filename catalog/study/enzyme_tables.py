"""Tables with a row for each enzyme: a study's prior, and the measurements that go into it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.study.errors import StudyErrors
from catalog.study.measured_columns import (
    MENTIONED,
    NAMED,
    chosen_columns,
    find_measured,
    split_cells,
)
from catalog.study.measured_labels import row_labels, tells_apart
from catalog.study.protein_names import (
    GENES,
    IDS,
    Index,
    enzyme_index,
    name_rows,
    read_proteins,
    with_synonyms,
)
from catalog.tables import Column, Table
from catalog.tables.numbers import is_number
from catalog.tables.table import YES_NO
from catalog.tables.temperatures import kelvin
from catalog.tables.units import DEGREES, HEAT_CAPACITY
from etcmodel.network.network import Enzyme
from etcmodel.network.readers.raw import ec_numbers_in, pathways_in
from etcmodel.prior_defaults import COLUMNS, MEASURED_TM_SD
from solvers.errors import EtcflowError, some, unknown
from solvers.program import Floats

_NAMES = {
    "Tm": ("Tm", "Tm protein", "melting temperature", "melting temp", "melting point", "meltPoint"),
    "Topt": ("Topt", "optimal temperature", "optimum temperature"),
    "T90": ("T90", "T 90% unfolded"),
    "dCpt": ("dCpt", "dCp", "ΔCp", "ΔCpt"),
    "length": ("length", "residues", "protein length"),
}
HEADERS = (*IDS, *GENES, *_NAMES["Tm"], *_NAMES["Topt"])
# What a table may say of an enzyme in words, by the field of `Enzyme`: its header, and its reader.
ANNOTATIONS: dict[str, tuple[str, Callable[[str], tuple[str, ...]]]] = {
    "ec_numbers": ("EC number", lambda cell: ec_numbers_in([cell])),
    "pathways": ("pathway", pathways_in),
}
_DEVIATIONS = ("sd", "std", "stdev", "std dev", "standard deviation", "se", "sem", "error")
_ATTACHED = {"Tm": ["Tm_sd", "T90", "Tm_measured"], "Topt": ["Topt_sd"], "dCpt": ["dCpt_sd"]}
# Columns that describe the protein or its peptides tell no treatments apart.
_OWN = re.compile("gene|protein|entry|accession|sequence|position|peptide")


def as_text(cell: str) -> str:
    """Mark what a spreadsheet would take for a formula. `read_enzyme_table` takes the mark off."""
    return f"'{cell}" if cell.startswith(tuple("=+-@'")) else cell


def blank_table(enzymes: Sequence[Enzyme]) -> pd.DataFrame:
    texts = dict.fromkeys(["gene", *ANNOTATIONS])
    return pd.DataFrame(np.nan, [e.id for e in enzymes], list(COLUMNS)).assign(**texts)


def described(enzymes: Sequence[Enzyme], table: pd.DataFrame) -> tuple[Enzyme, ...]:
    """The enzymes with the symbols, EC numbers and pathways that a table of them gives."""
    given = {"gene": table["gene"].dropna().to_dict()}
    given |= {k: table[k].dropna().map(read).to_dict() for k, (_, read) in ANNOTATIONS.items()}
    return tuple(
        replace(e, **{key: values[e.id] for key, values in given.items() if e.id in values})
        for e in enzymes
    )


def merge_enzyme_tables(
    paths: Sequence[Path | pd.DataFrame],
    enzymes: Sequence[Enzyme],
    notes: list[str],
    symbols: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """What these tables and FASTA files say of each enzyme. The first has priority.

    `symbols` are the model's own for its genes. The files teach each other further names.
    """
    known, tables = blank_table(enzymes), [read_proteins(path, HEADERS) for path in paths]
    index = with_synonyms(enzyme_index(enzymes, symbols), tables)
    for table in tables:
        more = read_enzyme_table(table, enzymes, notes, index)
        # A deviation or a T90 belongs with the value beside it, and is passed over with it.
        for name, attached in _ATTACHED.items():
            more.loc[known[name].notna() & more[name].notna(), attached] = np.nan
        known = known.where(known.notna(), more)
    return known


def read_enzyme_table(
    table: Table,
    enzymes: Sequence[Enzyme],
    notes: list[str],
    synonyms: Index | None = None,
    symbols: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """A row for each enzyme, with NaN where the table says nothing. Temperatures are in kelvin.

    With `synonyms` it is a table of measurements, which may cover a whole proteome, have replicates
    and leave °C unstated. A study's prior may not: there, each of these is likelier to be a slip.
    """
    measurements, exact = synonyms is not None, {enzyme.id for enzyme in enzymes}
    problems, (values, read) = StudyErrors(), _read_values(table, measurements, notes)
    if synonyms is None:
        ids, index = table.find(*IDS, *GENES) or table.columns[0], enzyme_index(enzymes, symbols)
        cells: Sequence[str] = [cell.removeprefix("'") for cell in ids.cells]
        named = [[cell] if cell in exact else index.get(cell.casefold(), []) for cell in cells]
    else:
        ids, named = name_rows(table, synonyms)
    rows = pd.DataFrame(values, range(len(named))).reindex(columns=list(COLUMNS))
    rows["gene"], genes = None, table.find(*GENES)
    if genes and (genes is not ids or measurements):
        # UniProt lists a gene's symbol first, and then its other names.
        names = [c.split()[0] if c and measurements else c for c in genes.cells]
        rows["gene"] = [name.removeprefix("'") or None for name in names]
    for key, (header, parse) in ANNOTATIONS.items():
        cells = column.cells if (column := table.find(header, f"{header}s")) else [""] * len(rows)
        rows[key] = ["; ".join(parse(cell.removeprefix("'"))) or None for cell in cells]
    rows = rows.assign(enzyme=named).explode("enzyme").dropna(subset="enzyme")
    if genes is ids:  # A symbol is kept only where the model has none for it.
        own = {name.casefold() for enzyme in enzymes for name in (enzyme.id, enzyme.gene)}
        rows["gene"] = rows.gene.where([str(gene).casefold() not in own for gene in rows.gene])
    strangers = {cell: i for i, cell in enumerate(ids.cells) if not named[i]}
    if rows.empty:
        raise EtcflowError(
            f"{table.name}: the column {ids.header!r} names no enzyme of the model. It has "
            f"{some(ids.cells, 3)}; the model has {some([e.id for e in enzymes], 3)}. "
            "A UniProt export among the tables can link the two kinds of name"
        )
    if not measurements:
        names = [n for e in enzymes for n in (e.id, e.gene, (symbols or {}).get(e.gene, ""))]
        known = sorted(set(filter(None, names)))
        for cell, i in list(strangers.items())[:10]:
            problems.add(f"{table.where(i)}: {unknown('enzyme', cell, known)}")
        for enzyme, same in rows[rows.enzyme.duplicated(keep=False)].groupby("enzyme"):
            numbers = some([str(table.rows[i]) for i in same.index])
            problems.add(f"{table.name}, rows {numbers}: {enzyme} is repeated; keep one row")
    elif strangers:
        notes.append(f"{len(strangers)} proteins of {table.name} are not in the model.")
    problems.raise_any()
    return _average(table, rows, [ids, *read], notes).reindex([enzyme.id for enzyme in enzymes])


def _average(
    table: Table, rows: pd.DataFrame, read: list[Column], notes: list[str]
) -> pd.DataFrame:
    """One row for each enzyme. Rows that disagree must be replicates."""
    by_enzyme, degrees = rows.groupby("enzyme"), ["Tm", "Topt", "T90"]
    merged, differ = by_enzyme.first(), by_enzyme[degrees].nunique() > 1
    if len(rows := rows[rows.enzyme.isin(differ.index[differ.any(axis=1)])]):
        enzymes = rows.enzyme.reset_index(drop=True)
        for column in (c for c in table.columns if c not in read and not _OWN.search(c.name)):
            labels = pd.Series(row_labels(column))[rows.index].reset_index(drop=True)
            # A large table's numbers that seldom recur come from fitting each melting curve.
            fitted = is_number(labels[0]) and 4 * len(set(column.cells)) > len(table.rows) > 40
            if not fitted and tells_apart(column, labels, enzymes, curve=False):
                raise EtcflowError(
                    f"{table.name} holds several experiments: {column.header!r} has "
                    f"{some(labels.unique(), 4)}. Keep the rows of one, or remove the column if "
                    "they are replicates"
                )
        merged[degrees] = by_enzyme[degrees].mean().where(differ, merged[degrees])
        # Replicates that disagree by more than a measurement's usual error widen the prior.
        error = by_enzyme.Tm.sem()
        merged["Tm_sd"] = merged.Tm_sd.fillna(error.where(error > MEASURED_TM_SD))
        notes.append(f"{table.name}: the replicates of {enzymes.nunique()} enzymes were averaged.")
    return merged


def _read_values(
    table: Table, measurements: bool, notes: list[str]
) -> tuple[dict[str, Floats], list[Column]]:
    problems, values, read = StudyErrors(), {}, []
    for name in COLUMNS:
        with problems.at():
            if column := _find(table, name):
                values[name] = _values(column, name, measurements)
                read.append(column)
    problems.raise_any()
    if measurements and "Tm" not in values and (replicates := _melting_points(table)):
        each = [kelvin(split_cells(column)[0], bare_celsius=True) for column in replicates]
        values["Tm"], read = pd.DataFrame(each).mean().to_numpy(), read + replicates
    if "length" not in values and (column := table.find("sequence", "protein sequence")):
        residues = [re.sub(r"[\s*-]", "", cell) for cell in column.cells]
        lengths = [len(r) if re.fullmatch("[A-Za-z]{3,}", r) else np.nan for r in residues]
        # In a table of peptides, the sequence is not the protein's.
        if measurements and not any("peptide" in c.name for c in table.columns):
            values["length"], read = np.array(lengths), [*read, column]
    words = (*GENES, *(header for header, _ in ANNOTATIONS.values()))
    if not values and not (measurements and table.find(*words) and table.find(*IDS)):
        raise table.lacks(*_NAMES)
    for column in table.columns:
        if column not in read and not set(column.name.split()).isdisjoint(_DEVIATIONS):
            notes.append(
                f"{table.name}: {column.header!r} was not read. A deviation is headed Tm_sd, "
                "Topt_sd or dCpt_sd."
            )
    if measurements and read:
        notes.append(f"{table.name}: read {some(repr(column.title) for column in read)}.")
    return values, read


def _melting_points(table: Table) -> list[Column]:
    """Columns such as "Tm rep 1" and "Tm rep 2", or "mean Tm"."""
    found = find_measured(table, "melt(?:ing)? ?(?:point|temperature)|tm")
    if len(found) > 1 and found[0].naming <= MENTIONED:
        labels = some(measured.label for measured in found)
        raise EtcflowError(f"{table.name} has melting points for {labels}: keep those of one")
    return chosen_columns(found[0])[0] if found and found[0].naming == NAMED else []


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
