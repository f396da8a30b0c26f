"""Find the rows and columns of a model's matrix that stand for protein."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from etcmodel.network.network import NO_LIMIT
from etcmodel.network.readers.raw import RawModel
from solvers.errors import EtcflowError, some, unknown
from solvers.program import Floats

POOL_NAME = re.compile(r"(prot(ein)?|enz(yme)?)[_ ]?pool(_\w)?( ?\[.+\])?", re.IGNORECASE)
SUPPLY_NAME = re.compile(
    r"(?:(?:draw|usage)_prot|ENZYME_DELIVERY|_TG_E[RU])_(.+)|prot_(.+)_exchange"
)
ROW_NAME = re.compile(r"(?:prot|ENZYME)_(.+?)(?: ?\[[\w ]+\])?")


class Pool(NamedTuple):
    row: int
    supply: int  # column
    size: float  # in the file's unit


class ProteinRow(NamedTuple):
    id: str
    row: int
    supply: int  # column
    coefficient: float  # of the supply in the row
    draw: float  # pool units for each unit of the row; 0 outside the pool


def find_pool(raw: RawModel, named: str | None) -> Pool | None:
    if named is not None:
        if named not in raw.metabolites:
            raise EtcflowError(unknown("pool metabolite", named, raw.metabolites))
        return _pool_at(raw, raw.metabolites.index(named))
    supplied = {i: raw.metabolites[i] for i in _supplied_rows(raw)}
    rows = (
        [i for i, name in enumerate(raw.metabolites) if name == "prot_pool"]
        or [i for i, name in supplied.items() if POOL_NAME.fullmatch(name)]
        or [i for i, m in supplied.items() if POOL_NAME.fullmatch(raw.metabolite_names.get(m, ""))]
        or _rows_like_a_pool(raw)
    )
    if len(rows) > 1:
        raise EtcflowError(
            f"any of {some(raw.metabolites[i] for i in rows)} could be the protein pool: call"
            " the right one 'prot_pool', or name it as pool_metabolite in the study file (`pool`"
            " in Python)"
        )
    return _pool_at(raw, rows[0]) if rows else None


def _pool_at(raw: RawModel, i: int) -> Pool:
    columns, values = raw.row(i)
    alone = _exchanges(raw, columns, values)
    if alone.sum() != 1:
        found = some(raw.reactions[j] for j in columns[alone]) or "none"
        raise EtcflowError(
            f"the protein pool {raw.metabolites[i]!r} should have one exchange reaction, whose"
            f" bound is its size: found {found}"
        )
    supply = int(columns[alone][0])
    return Pool(i, supply, raw.most_supplied(supply, values[alone][0]))


def _rows_like_a_pool(raw: RawModel) -> list[int]:
    """Rows that one exchange supplies and on which many reactions spend fractional amounts."""
    payers = {}
    for i in _supplied_rows(raw):
        columns, values = raw.row(i)
        alone = _exchanges(raw, columns, values)
        if alone.sum() != 1 or raw.refunds(columns[~alone], values[~alone]).size:
            continue
        if not _named_protein(raw, i, columns[alone][0]):
            paid = [raw.row(protein.row)[1] for protein in _draws(raw, i)] or [values]
            payers[i] = sum(int(_fractional(costs).sum()) for costs in paid)
    most = max(payers.values(), default=0)
    # A nutrient has a fractional coefficient in the biomass reaction, and seldom in two more.
    return [i for i, count in payers.items() if count >= 3 and count > most / 3]


def find_proteins(raw: RawModel, pool: Pool | None) -> list[ProteinRow]:
    """Rows of single proteins, fed from the pool or by an exchange of their own."""
    proteins = _draws(raw, pool.row) if pool else []
    for i in _supplied_rows(raw):
        if pool and i == pool.row:
            continue
        columns, values = raw.row(i)
        alone = _exchanges(raw, columns, values)
        for j, value in zip(columns[alone], values[alone], strict=True):
            if name := _named_protein(raw, i, j):
                proteins.append(ProteinRow(name, i, j, value, 0.0))
    by_row: dict[int, ProteinRow] = {}
    by_id: dict[str, ProteinRow] = {}
    for protein in proteins:
        for first in by_row.setdefault(protein.row, protein), by_id.setdefault(protein.id, protein):
            if first is not protein:
                raise EtcflowError(
                    f"the protein {first.id!r} is supplied twice, by"
                    f" {raw.reactions[first.supply]!r} and {raw.reactions[protein.supply]!r}:"
                    " keep one of them"
                )
    return sorted(proteins, key=lambda protein: protein.row)


def has_protein_rows(raw: RawModel) -> bool:
    pool = find_pool(raw, None)
    return bool(pool or find_proteins(raw, pool))


def check_other_limits(raw: RawModel, taken: Collection[int], pool: Pool | None) -> list[str]:
    """Refuse a second pool among the rows not `taken` as protein, and note what may be one.

    Left in the matrix it would still limit growth, but its enzymes would never feel temperature.
    """
    doubtful, unsupplied = [], []
    for i in sorted(set(range(len(raw.metabolites))) - set(taken)):
        name, (columns, values) = raw.metabolites[i], raw.row(i)
        if name in raw.formulas and not name.startswith("prot_"):
            continue
        making = (values > 0) | ((raw.upper[columns] <= 0) & (raw.lower[columns] < 0))
        if name.startswith("prot_") and columns.size and not making.any():
            unsupplied.append(name)
        for j in columns[making & (raw.column_sizes[columns] == 2)]:
            source = raw.metabolites[min(set(raw.column(j)[0]) - {i})]
            named = (
                SUPPLY_NAME.fullmatch(raw.reactions[j])
                or name.removeprefix("prot_") in raw.proteins
            )
            if named and (protein := _named_protein(raw, i, j)):
                raise _second_pool(source, f"the protein {protein} is drawn from it")
        if making.sum() != 1 or making.all():
            continue
        supply, users, costs = columns[making][0], columns[~making], values[~making]
        sources = set(raw.column(supply)[0]) - {i}
        limited = raw.most_supplied(supply, values[making][0]) < NO_LIMIT
        if sources and not (pool and sources == {pool.row}):
            continue
        catalysed = [raw.reactions[j] for j in users if raw.reactions[j] in raw.rules]
        if len(catalysed) < len(users) or (costs == -1).any() or not (limited or sources):
            continue
        if re.search("pool|budget", f"{name} {raw.metabolite_names.get(name)}", re.IGNORECASE):
            raise _second_pool(name, f"{some(catalysed, 3)} spend it")
        if _fractional(costs).all():
            doubtful.append(name)
    notes = {
        "These metabolites look like limits on enzymes, but are not named as proteins (prot_ID), so"
        " they stay fixed limits on which temperature does not act": doubtful,
        "Nothing supplies these proteins, so the reactions that need them are blocked": unsupplied,
    }
    return [f"{text}: {some(ids)}." for text, ids in notes.items() if ids]


def _second_pool(name: str, sign: str) -> EtcflowError:
    return EtcflowError(
        f"{name!r} is a second protein pool ({sign}), and only one can be kept: draw those enzymes"
        " from the main pool, or give each a bound of its own"
    )


def _exchanges(raw: RawModel, columns: np.ndarray, values: Floats) -> np.ndarray:
    """Which of a row's columns could be its supply.

    A transport within one compartment cancels out and leaves only its enzyme cost. That column has
    one entry too, but is written to spend the row.
    """
    alone = raw.column_sizes[columns] == 1
    for k in np.flatnonzero(alone & (values < 0)):
        reaction, low, high = (
            raw.reactions[columns[k]],
            raw.lower[columns[k]],
            raw.upper[columns[k]],
        )
        if values[k] == -1:
            spends = high > 0 and (low >= 0 or reaction in raw.rules)
        else:
            spends = high > 0 or low >= 0
        alone[k] = bool(SUPPLY_NAME.fullmatch(reaction)) or not spends
    return alone


def _supplied_rows(raw: RawModel) -> list[int]:
    matrix = raw.stoichiometry
    return np.unique(matrix.indices[matrix.indptr[:-1][raw.column_sizes == 1]]).tolist()


def _draws(raw: RawModel, pool_row: int) -> list[ProteinRow]:
    """Columns that turn the pool into one protein, whichever way their flux is signed."""
    columns, values = raw.row(pool_row)
    named, unnamed = [], []
    for j, taken in zip(columns, values, strict=True):
        if raw.column_sizes[j] != 2:
            continue
        rows, pair = raw.column(j)
        i, given = int(rows[rows != pool_row][0]), float(pair[rows != pool_row][0])
        if given * taken > 0:
            continue
        if name := _named_protein(raw, i, j):
            named.append(ProteinRow(name, i, j, given, float(-taken / given)))
            continue
        users, costs = (part[raw.row(i)[0] != j] for part in raw.row(i))
        share = "pool" in raw.metabolites[i].lower()  # a part of the pool, which is no protein
        if _fractional(costs).all() and not (share or raw.refunds(users, costs).size):
            unnamed.append(ProteinRow(raw.metabolites[i], i, j, given, float(-taken / given)))
    # A costed uptake looks the same, but is rare among the pool's consumers.
    draws = named + unnamed
    return draws if 2 * len(draws) >= len(columns) else named


def _named_protein(raw: RawModel, i: int, supply: int) -> str | None:
    """The accession, if the file's names or its table of proteins say that row i is one."""
    metabolite = raw.metabolites[i]
    row = ROW_NAME.fullmatch(metabolite) or ROW_NAME.fullmatch(
        raw.metabolite_names.get(metabolite, "")
    )
    if POOL_NAME.fullmatch(metabolite):
        return None
    if row and row[1] in raw.proteins:
        return row[1]
    if column := SUPPLY_NAME.fullmatch(raw.reactions[supply]):
        return column[column.lastindex or 0]
    return row[1] if row and raw.column_sizes[supply] == 2 else None


def _fractional(values: Floats) -> np.ndarray:
    return 2 * values != np.round(2 * values)  # halves are common in stoichiometry
