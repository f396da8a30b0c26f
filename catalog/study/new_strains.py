"""The strains in a new study's table: what tells them apart, and which is the reference."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import NamedTuple

from catalog.study.file import DatasetSpec
from catalog.study.loader import RESERVED
from catalog.study.measured_labels import STRAIN, is_reference
from catalog.study.measurements import COLUMN, labels_under
from catalog.study.new_experiment import NewDataset, growth_columns, read_datasets
from catalog.study.strains import require_few
from catalog.tables import Column, Table
from catalog.tables.headers import fold, split_header
from etcmodel.analysis.datasets import FEWEST_FOR_CURVE
from etcmodel.network.network import Network
from etcmodel.study import Observation
from solvers.errors import EtcflowError, some, unknown

MOST_LETTERS = 32  # of a strain's name in that of its dataset, which heads columns and figures


@dataclass(frozen=True)
class StrainOptions:
    """What the user says of the strains. Without any of it, the table alone decides."""

    names: Sequence[str] = ()  # those to compare, the reference first
    column: str | None = None
    genes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by strain
    knockouts: Mapping[str, Sequence[str]] = field(default_factory=dict)


class NewStrains(NamedTuple):
    datasets: list[NewDataset]
    mutations: dict[str, dict[str, list[str]]]  # the keys of each [strains.NAME], if it has strains


def read_strains(
    table: Table, spec: DatasetSpec, network: Network, options: StrainOptions, notes: list[str]
) -> NewStrains:
    """The table's datasets. Where it has several strains, each has its own."""
    column, found = _labels(table, spec, network, options)
    names = list(dict.fromkeys(_called(name, found) for name in options.names))
    names = names or sorted(found, key=lambda name: not is_reference(name))
    if len(names) < 2:
        if options.names or options.column or options.genes or options.knockouts:
            raise EtcflowError(
                f"{table.name} gives {f'only {names[0]!r}' if names else 'no strains'}, and a "
                "comparison takes two: it needs a column 'strain', or a column of rates for each "
                "strain. To fit one strain of several, use --where"
            )
        return NewStrains(read_datasets(table, spec, network), {})
    require_few(names)
    mutations: dict[str, dict[str, list[str]]] = {name: {} for name in names}
    for key, given in (("genes", options.genes), ("knockouts", options.knockouts)):
        for name, genes in given.items():
            mutations[_called(name, names)].setdefault(key, []).extend(genes)
    if mutations[names[0]].get("genes"):
        raise EtcflowError(
            f"genes are named for {names[0]}, which is the reference that the others differ from. "
            "To choose another, list it first in --strains"
        )
    datasets: list[NewDataset] = []
    for name in names:
        own = spec.model_copy(update={"where": spec.where | {column: name}, "strain": name})
        for dataset in read_datasets(table, own, network):
            datasets.append(replace(dataset, name=_dataset_name(dataset, datasets)))
    if not options.names and column != COLUMN:
        _refuse_misspelt(datasets)
    source = "Its columns are taken for" if column == COLUMN else "The table has"
    notes.append(
        f"{source} {len(names)} strains, so the study compares {some(names[1:])} with {names[0]}."
        + " To choose another reference, list it first in --strains." * (not options.names)
    )
    return NewStrains(datasets, mutations)


def _labels(
    table: Table, spec: DatasetSpec, network: Network, options: StrainOptions
) -> tuple[str, list[str]]:
    """The key of `where` that chooses a strain, and its labels."""
    settled = [table.find(name) for name in (*spec.where, *spec.ignore)]
    likely = [c.header for c in table.columns if _names_strains(c) and c not in settled]
    for column in [options.column] if options.column else likely:
        if len(labels := labels_under(table, spec, column)) > 1 or options.column:
            return column, labels
    if COLUMN in spec.where:
        return COLUMN, []
    return COLUMN, list(options.names) or growth_columns(table, spec, network)


def _names_strains(column: Column) -> bool:
    """In `temperature,WT,mutant`, the last column has a strain's rates, and not its name."""
    rates = any(re.match(r"[<≤]? ?\d*[.,]\d", cell) for cell in column.cells)
    measured = rates or column.above or split_header(column.header)[1]
    return bool(re.fullmatch(STRAIN, column.name)) and not measured


def _refuse_misspelt(datasets: Sequence[NewDataset]) -> None:
    """A strain of one row, whose name is nearly that of a whole curve, is likely a slip."""
    seen: dict[str, list[Observation]] = {}
    for dataset in datasets:
        seen.setdefault(dataset.spec.strain or "", []).extend(dataset.observations)
    rows = {name: len({o.origin for o in own}) for name, own in seen.items()}
    curves = [name for name in rows if rows[name] >= FEWEST_FOR_CURVE]
    for name in (name for name in rows if rows[name] == 1):
        for meant in get_close_matches(name, curves, n=1, cutoff=0.75):
            raise EtcflowError(
                f"{seen[name][0].origin}: the strain {name!r} has only this row: did you mean "
                f"{meant!r}? If it is another strain, list them all in --strains"
            )


def _called(name: str, labels: Sequence[str]) -> str:
    for label in labels:
        if fold(label) == fold(name):
            return label
    raise EtcflowError(unknown("strain", name, labels))


def _dataset_name(dataset: NewDataset, earlier: Sequence[NewDataset]) -> str:
    """The strain's name, as far as a dataset may have it."""
    name = re.sub(r"[^\w.+-]+", "_", dataset.spec.strain or "").strip("_").lstrip(".+-_")
    name = (name[:MOST_LETTERS] or "strain") + "-chemostat" * (dataset.spec.kind == "chemostat")
    while name in (*RESERVED, *(other.name for other in earlier)):
        name += "_"
    return name
