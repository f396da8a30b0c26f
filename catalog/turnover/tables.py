"""Users' tables of turnover numbers: labels to learn from, and vectors to use."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.tables import Column, Table, read_table
from catalog.tables.headers import words
from catalog.tables.temperatures import celsius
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
PER_S = {"": 1.0, "1/s": 1.0, "1/min": 1 / 60, "1/h": 1 / 3600}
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
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
LOG10_LIMIT = 15


def choices(column: Column | None, meanings: Mapping[str, object], size: int) -> list:
    """What each cell means. An absent column is a column of empty cells."""
    found = []
    for i, cell in enumerate(column.cells if column else [""] * size):
        key = words(cell).replace(" ", "") or cell
        if key not in meanings and column:
            expected = ", ".join(list(filter(None, meanings))[:8])
            raise EtcflowError(f"{column.where(i)}: {cell[:40]!r} is none of {expected}")
        found.append(meanings[key])
    return found


def require(column: Column, values: Floats, sound: np.ndarray, expected: str) -> Floats:
    column.refuse(~sound & ~np.isnan(values), f"is not {expected}")
    return values


def reaction_ids(table: Table) -> pd.DataFrame:
    names = table.require(*REACTION)
    backward = choices(table.find("direction"), BACKWARD, len(table.rows))
    places = [table.where(i) for i in range(len(table.rows))]
    return pd.DataFrame({"reaction": names.cells, "backward": backward, "where": places})


def _within(table: Table, names: tuple[str, ...], low: float, high: float) -> Floats:
    if not (column := table.find(*names)):
        return np.full(len(table.rows), np.nan)
    values = column.numbers()
    return require(column, values, (values >= low) & (values <= high), f"from {low} to {high}")


def _per_s(table: Table, names: tuple[str, ...]) -> Floats | None:
    """Zero means unknown, as it does in GECKO's tables."""
    if column := table.find(*names):
        values = column.converted(PER_S)
        sound = (values >= 0) & (values < 10.0**LOG10_LIMIT)
        return np.where(
            require(column, values, sound, "a positive turnover number") > 0, values, np.nan
        )
    if column := table.find(*(f"log10 {name}" for name in names)):
        if column.unit not in ("", "1/s"):
            raise EtcflowError(f"{table.name}: {column.header!r} should be the log10 of 1/s")
        logs = column.numbers()
        return 10 ** require(column, logs, abs(logs) < LOG10_LIMIT, "the log10 of a number in 1/s")
    return None


def read_turnover(path: str | Path) -> pd.DataFrame:
    """A row a value, in `per_s`. `kind`, `counts` and `celsius` are empty where not stated.

    Values stand in columns named for their kind, or in one column with the kind beside it.
    """
    table = read_table(path, REACTION)
    size = len(table.rows)
    source, temperature = table.find("source"), table.find("temperature", "celsius", "temp")
    unseen = _per_s(table, ("out of fold",))
    rows = reaction_ids(table).assign(
        celsius=celsius(temperature) if temperature else np.nan,
        ph=_within(table, ("pH",), 0, 14),
        subunits=_within(table, ("subunits",), 0, 1000),
        kilodaltons=_within(table, MASSES, 0, 5000),
        counts=choices(table.find("counts"), {"": ""} | COUNTS, size),
        extrapolated=choices(table.find("extrapolated"), TRUTH, size),
        measured=[words(cell) != "predicted" for cell in source.cells] if source else True,
        out_of_fold=np.nan if unseen is None else unseen,
    )
    parts: list[pd.DataFrame] = []
    for kind, names in VALUES.items():
        if (values := _per_s(table, names)) is not None and (kind or not parts):
            kinds = kind or choices(table.find("kind", "target"), {"": ""} | KINDS, size)
            parts.append(rows.assign(kind=kinds, per_s=values))
    if not parts:
        raise EtcflowError(
            f"{table.name} has no column 'kcat', 'kappmax' or 'turnover'; it has {table.listing()}"
        )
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
