"""Users' tables of turnover numbers: labels to learn from, and vectors to use."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.tables import Column, Table, read_table
from catalog.tables.headers import words
from catalog.tables.table import YES_NO
from catalog.tables.temperatures import celsius, find_temperature
from catalog.tables.units import PER_SECOND
from solvers.errors import EtcflowError
from solvers.program import Floats

REACTION = ("reaction", "reaction id", "rxn", "rxn id", "bigg id", "reaction model name", "id")
GENE = ("gene", "gene id", "locus", "orf", "bnumber", "protein", "uniprot", "accession")
VALUES = {
    "kappmax": ("kappmax", "kmax", "kapp", "kmax per polypeptide chain"),
    "kcat": ("kcat", "in vitro kcat"),
    "": ("turnover", "turnover number", "keff", "value"),
}
MASSES = ("kilodaltons", "kda", "mass kda", "mw kda")
BACKWARD = {
    **dict.fromkeys(("", "forward", "forwards", "fwd", "fw", "f"), False),
    **dict.fromkeys(("backward", "backwards", "reverse", "rev", "bw", "b", "r"), True),
}
KINDS = {name.replace(" ", ""): kind for kind, names in VALUES.items() if kind for name in names}
COUNTS = {
    "subunit": "subunits",
    "subunits": "subunits",
    "complex": "complexes",
    "complexes": "complexes",
}
LOG10_LIMIT = 15
WIDTH_90 = 3.29  # of a 90% interval, in standard deviations


def _meanings(table: Table, known: Mapping[str, object], *names: str) -> list:
    """An absent column is a column of empty cells."""
    column = table.find(*names)
    return column.meanings(known) if column else [known[""]] * len(table.rows)


def positive(column: Column, values: Floats) -> Floats:
    """Zero means unknown, as it does in GECKO's tables."""
    column.refuse(values < 0, "is not a positive number")
    return np.where(values > 0, values, np.nan)


def reaction_ids(table: Table) -> pd.DataFrame:
    names = table.require(*REACTION)
    backward = _meanings(table, BACKWARD, "direction")
    places = [table.where(i) for i in range(len(table.rows))]
    return pd.DataFrame({"reaction": names.cells, "backward": backward, "where": places})


def _within(table: Table, names: tuple[str, ...], low: float, high: float) -> Floats:
    if not (column := table.find(*names)):
        return np.full(len(table.rows), np.nan)
    values = column.numbers()
    column.refuse((values < low) | (values > high), f"is not from {low} to {high}")
    return values


def _per_s(table: Table, names: tuple[str, ...]) -> Floats | None:
    if column := table.find(*names):
        values = column.converted(PER_SECOND)
        column.refuse(values >= 10.0**LOG10_LIMIT, "is too large for a turnover number")
        return positive(column, values)
    if column := table.find(*(f"log10 {name}" for name in names)):
        if column.unit not in ("", "1/s"):
            raise EtcflowError(f"{table.name}: {column.header!r} should be the log10 of 1/s")
        logs = column.numbers()
        column.refuse(abs(logs) >= LOG10_LIMIT, "is not the log10 of a number in 1/s")
        return 10**logs
    return None


def read_turnover(path: str | Path) -> pd.DataFrame:
    """A row a value, in `per_s`. `kind`, `counts` and `celsius` are empty where not stated.

    Values stand in columns named for their kind, or in one column with the kind beside it.
    """
    table = read_table(path, REACTION)
    source, temperature = table.find("source"), find_temperature(table)
    unseen = _per_s(table, ("out of fold",))
    low, high = _per_s(table, ("low",)), _per_s(table, ("high",))
    rows = reaction_ids(table).assign(
        celsius=celsius(temperature) if temperature else np.nan,
        ph=_within(table, ("pH",), 0, 14),
        subunits=_within(table, ("subunits",), 0, 1000),
        kilodaltons=_within(table, MASSES, 0, 5000),
        counts=_meanings(table, {"": ""} | COUNTS, "counts"),
        extrapolated=_meanings(table, {"": False} | YES_NO, "extrapolated"),
        measured=[words(cell) != "predicted" for cell in source.cells] if source else True,
        out_of_fold=np.nan if unseen is None else unseen,
        ln_sd=np.nan if low is None or high is None else np.abs(np.log(high / low)) / WIDTH_90,
    )
    parts: list[pd.DataFrame] = []
    for kind, names in VALUES.items():
        if (values := _per_s(table, names)) is not None and (kind or not parts):
            kinds = kind or _meanings(table, {"": ""} | KINDS, "kind", "target")
            parts.append(rows.assign(kind=kinds, per_s=values))
    if not parts:
        raise table.lacks("kcat", "kappmax", "turnover")
    found = pd.concat(parts, ignore_index=True).dropna(subset="per_s")
    if found.empty:
        raise EtcflowError(f"{table.name} holds no turnover number")
    for place in found.loc[found["reaction"] == "", "where"][:1]:
        raise EtcflowError(f"{place} has a turnover number but no reaction")
    return found.reset_index(drop=True)


def per_chain(table: pd.DataFrame) -> pd.Series:
    """The values in 1/s for one subunit."""
    chains = table["subunits"].where(table["counts"] == "complexes", 1.0)
    for place in table.loc[~(chains > 0), "where"][:1]:
        raise EtcflowError(f"{place} counts complexes: add a column 'subunits' with their size")
    return table["per_s"] / chains
