"""What a model file says, in one shape for every format."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp

from etcmodel.network.network import Enzyme, entries
from solvers.errors import EtcflowError, unknown
from solvers.program import Floats

Value = TypeVar("Value")


class Isozyme(NamedTuple):
    """An entry of GECKO 3's `ec` table."""

    reaction: str
    kcat_per_s: float
    subunits: Mapping[str, float]  # accession to copies


class Budget(NamedTuple):
    """ECMpy's constraint, which is not in the matrix."""

    costs: Floats  # g·h/mmol, for each reaction
    least: float
    most: float


class Constraint(NamedTuple):
    """Bounds on a weighted sum of fluxes, stated beside the matrix."""

    name: str
    weights: Mapping[str, float]  # by reaction
    least: float
    most: float


@dataclass(frozen=True, eq=False)
class RawModel:
    reactions: tuple[str, ...]
    metabolites: tuple[str, ...]
    stoichiometry: sp.csc_array
    lower: Floats
    upper: Floats
    objective: Floats  # to be maximised
    reaction_names: Mapping[str, str] = field(default_factory=dict)
    metabolite_names: Mapping[str, str] = field(default_factory=dict)
    formulas: Mapping[str, str] = field(default_factory=dict)
    rules: Mapping[str, str] = field(default_factory=dict)  # reaction to gene rule
    proteins: Mapping[str, Enzyme] = field(default_factory=dict)
    isozymes: tuple[Isozyme, ...] = ()
    labels: Mapping[str, Enzyme] = field(default_factory=dict)  # sMOMENT: reaction to its enzyme
    accessions: Mapping[str, str] = field(default_factory=dict)  # gene to UniProt
    budget: Budget | None = None
    constraints: tuple[Constraint, ...] = ()
    measured: Collection[str] = ()  # proteins for which the file lists a concentration
    genes: Mapping[str, str] = field(default_factory=dict)  # those listed, to their symbols or ""
    subsystems: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by reaction
    ec_numbers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by reaction
    database_ids: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by reaction
    notes: tuple[str, ...] = ()
    # What no solve needs, gathered only for an export: a COBRA document's id, name and
    # compartments, and for each of its sections a map from ids to annotations and the like.
    details: Callable[[], dict[str, Any]] = dict

    def __post_init__(self) -> None:
        require_unique("reaction", self.reactions)
        require_unique("metabolite", self.metabolites)
        self.stoichiometry.sum_duplicates()
        self.stoichiometry.eliminate_zeros()
        cells = self.stoichiometry.tocoo()
        for k in np.flatnonzero(~np.isfinite(cells.data))[:1]:
            raise EtcflowError(
                f"reaction {self.reactions[cells.col[k]]!r} has the coefficient {cells.data[k]}"
                f" for {self.metabolites[cells.row[k]]!r}: expected a finite number (a kcat of 0"
                " or a blank molecular weight may be the cause)"
            )
        sound = (self.lower <= self.upper) & (self.lower < np.inf) & (self.upper > -np.inf)
        for j in np.flatnonzero(~sound)[:1]:
            raise EtcflowError(
                f"reaction {self.reactions[j]!r} has the bounds [{self.lower[j]:g},"
                f" {self.upper[j]:g}]: expected two numbers, the lower one first"
            )

    @cached_property
    def by_row(self) -> sp.csr_array:
        return self.stoichiometry.tocsr()

    @cached_property
    def column_sizes(self) -> np.ndarray:
        return np.diff(self.stoichiometry.indptr)

    def row(self, i: int) -> tuple[np.ndarray, Floats]:
        """The columns in which a metabolite appears, and its coefficients there."""
        return entries(self.by_row, i)

    def column(self, j: int) -> tuple[np.ndarray, Floats]:
        return entries(self.stoichiometry, j)

    def refunds(self, columns: np.ndarray, values: Floats) -> np.ndarray:
        """Those of a row's columns that can run forwards and make it."""
        return columns[(values > 0) & (self.upper[columns] > 0)]

    def most_supplied(self, j: int, coefficient: float) -> float:
        """How much column j can make of a row in which it has this coefficient."""
        return float(max(coefficient * self.lower[j], coefficient * self.upper[j], 0.0))


def matrix_of(
    reactions: Sequence[str], metabolites: Sequence[str], columns: Sequence[Mapping[str, float]]
) -> sp.csc_array:
    index = {name: i for i, name in enumerate(metabolites)}
    for reaction, column in zip(reactions, columns, strict=True):
        for name in column:
            if name not in index:
                raise EtcflowError(f"reaction {reaction!r}: {unknown('metabolite', name, index)}")
    values = np.array([value for column in columns for value in column.values()], dtype=float)
    rows = np.array([index[name] for column in columns for name in column], dtype=np.int32)
    starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    return sp.csc_array((values, rows, starts), shape=(len(metabolites), len(columns)))


def require_unique(kind: str, ids: Iterable[str]) -> None:
    for name, count in Counter(ids).items():
        if count > 1:
            raise EtcflowError(f"the {kind} {name!r} appears {count} times: keep one of them")


def protein_table(enzymes: Iterable[Enzyme]) -> dict[str, Enzyme]:
    """By accession. GECKO repeats one that several genes encode, and those entries are merged."""
    table: dict[str, Enzyme] = {}
    for enzyme in enzymes:
        first = table.setdefault(enzyme.id, enzyme)
        if enzyme.id and first.kilodaltons != enzyme.kilodaltons:
            raise EtcflowError(
                f"the protein {enzyme.id!r} is listed twice, with {first.kilodaltons} and"
                f" {enzyme.kilodaltons} kDa: keep one of them"
            )
        if first.gene != enzyme.gene:
            table[enzyme.id] = replace(first, gene=f"{first.gene}/{enzyme.gene}")
    return table


def positive(number: float) -> float | None:
    """Files write an unknown mass as 0 or NaN."""
    return float(number) if 0 < number < np.inf else None


def filled(ids: Iterable[str], values: Iterable[Value]) -> dict[str, Value]:
    return {name: value for name, value in zip(ids, values, strict=False) if value}


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))


def ec_numbers_in(texts: Iterable[str]) -> tuple[str, ...]:
    """Files separate several EC numbers in many ways, and some put EC before each."""
    return distinct(re.findall(r"(?<![\d.])\d(?:\.(?:n?\d+|-)){3}", " ".join(texts)))


def pathways_in(text: str) -> tuple[str, ...]:
    """From a list as KEGG or UniProt writes it, or with semicolons between the names."""
    if "PATHWAY:" in text:  # Each entry reads "class; pathway; part of it: step 1/5".
        levels = (re.split(r"[:{]", entry)[0].split(";") for entry in text.split("PATHWAY:")[1:])
        return distinct(names[:2][-1].strip(" .") for names in levels)
    if len(parts := re.split(r"\b[a-z]{2,4}(\d{5})\s+", text)) > 1:
        # KEGG's maps from 01100 to 01299 are overviews, such as "Carbon metabolism".
        maps = zip(parts[1::2], parts[2::2], strict=True)
        return distinct(name.strip(" ;") for number, name in maps if not 1100 <= int(number) < 1300)
    return distinct(name.strip(" -") for name in text.split(";"))


def database_ids_in(links: Callable[[str], Iterable[str]]) -> tuple[str, ...]:
    """A reaction's ids in the databases that models share. `links` gives those in one database."""
    databases = "kegg.reaction", "metanetx.reaction", "rhea", "bigg.reaction"
    return distinct(f"{name}:{value}" for name in databases for value in links(name) if value)


def sense_of(direction: str) -> float:
    """The factor that makes an objective with this direction one to maximise."""
    if direction[:3].lower() not in ("max", "min", ""):
        raise EtcflowError(f"the objective's direction is {direction!r:.40}: expected max or min")
    return -1.0 if direction[:3].lower() == "min" else 1.0
