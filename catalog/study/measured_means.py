"""One observation from the replicates of each condition, and an account of how it was made."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from catalog.study.file import DatasetSpec
from catalog.study.measured_values import ABUNDANCE, Value
from catalog.study.protein_names import GENES, IDS, enzyme_index
from catalog.tables import Column, Table
from catalog.tables.units import MMOL_PER_GRAM
from etcmodel.network.network import Enzyme
from etcmodel.noise import Noise, average
from etcmodel.reading import QuantityRead
from etcmodel.study import Condition, Observation
from solvers.errors import EtcflowError, some

_UNITS = {"growth": "1/h", ABUNDANCE: "g/gDW"}


class Entry(NamedTuple):
    condition: Condition
    quantity: str
    observable: str  # the quantity, or the enzyme whose abundance it is
    cell: Value


def abundances(
    table: Table,
    spec: DatasetSpec,
    entries: Sequence[Entry],
    enzymes: Sequence[Enzyme],
    taken: list[Column],
    notes: list[str],
) -> list[Entry]:
    """As log10 of g/gDW. A zero means that the protein was not detected, which bounds nothing."""
    ids = table.require(*[spec.columns["enzyme"]] if "enzyme" in spec.columns else (*IDS, *GENES))
    taken.append(ids)
    index, masses = enzyme_index(enzymes), {e.id: e.kilodaltons for e in enzymes}
    kept, strangers = [], set()
    for entry in entries:
        cell, named = entry.cell, index.get(ids.cells[entry.cell.row].casefold(), [])
        if cell.value < 0 or cell.relation != "=":
            raise EtcflowError(f"{table.where(cell.row)}: an abundance is a number, 0 or more")
        if len(named) != 1:
            strangers.add(ids.cells[cell.row])
        elif cell.value > 0:
            if not (mass := masses[named[0]] if cell.unit in MMOL_PER_GRAM else 1.0):
                raise EtcflowError(f"{ids.where(cell.row)}: the model has no mass, so give g/gDW")
            if (grams := cell.value * mass) >= 1:
                raise EtcflowError(f"{table.where(cell.row)}: {grams:g} g/gDW outweighs the cell")
            cell = cell._replace(value=np.log10(grams), sd=cell.sd / cell.value / np.log(10))
            kept.append(
                entry._replace(
                    observable=named[0], cell=cell._replace(columns=(*cell.columns, ids))
                )
            )
    if not kept:
        raise EtcflowError(f"{table.name} has no abundance of any enzyme in the model's pool")
    if strangers:
        notes.append(
            f"{len(strangers)} proteins that name no one enzyme of the pool were left out."
        )
    return kept


def summarise(
    table: Table, entries: Sequence[Entry], spec: DatasetSpec, notes: list[str]
) -> tuple[list[Observation], list[QuantityRead], tuple[str, ...]]:
    """The observations in the order of their conditions, what was read, and what was averaged."""
    observations, quantities, averaged = [], [], []
    for name in sorted(dict.fromkeys(e.quantity for e in entries), key=lambda n: n != "growth"):
        groups = defaultdict(list)
        for entry in sorted((e for e in entries if e.quantity == name), key=lambda e: e.cell.row):
            groups[entry.condition, entry.observable].append(entry.cell)
        relations = [_relation(table, group) for group in groups.values()]
        cells = [cell for group in groups.values() for cell in group]
        index = np.repeat(np.arange(len(groups)), [len(group) for group in groups.values()])
        values, stated = np.array([(cell.value, cell.sd) for cell in cells]).T
        exact = np.array([cell.relation == "=" for cell in cells])
        # Beside replicates that were measured, one below the limit counts as half of that limit.
        values[~exact & (np.array(relations)[index] == "=")] /= 2
        settings = (spec.sd, spec.relative_sd, spec.min_sd)
        absolute, relative, least = (s.get(name, s.get("", 0.0)) for s in settings)
        noise = Noise(absolute, relative, least, log10=name == ABUNDANCE)
        means, sd, sources = average(index, values, stated, exact, noise)
        if count := sources.count("assumed"):
            notes.append(
                f"The standard deviation of {name} is assumed to be "
                f"{sd[sources.index('assumed')]:.2g} for {count} values that have none; set sd to "
                "state it."
            )
        means = 10**means if noise.log10 else means
        for i, (key, group) in enumerate(groups.items()):
            origin = table.where(group[0].row)
            observations.append(
                Observation(*key, float(means[i]), float(sd[i]), origin, relations[i])
            )
        headers = tuple(dict.fromkeys(column.title for cell in cells for column in cell.columns))
        unit, origins = _UNITS.get(name, "mmol/gDW/h"), " or ".join(dict.fromkeys(sources))
        span = float(means.min()), float(means.max())
        quantities.append(QuantityRead(name, headers, cells[0].unit, unit, *span, origins))
        if several := [group for group in groups.values() if len(group) > 1]:
            rows = some(dict.fromkeys(str(table.rows[cell.row]) for cell in several[0]), 6)
            into = f"{len(several)} mean{'s' * (len(several) > 1)}"
            averaged.append(
                f"{sum(map(len, several))} values of {name} into {into}, the first from "
                f"row{'s' * (',' in rows)} {rows}"
            )
    observations.sort(key=lambda observation: observation.condition)
    return observations, quantities, tuple(averaged)


def _relation(table: Table, replicates: Sequence[Value]) -> Any:
    """Their mean is below a limit if all of them are, and above one if any of them is."""
    relations = {cell.relation for cell in replicates}
    if relations >= {"<", ">"}:
        raise EtcflowError(f"{table.where(replicates[0].row)}: < and > cannot be averaged")
    return ">" if ">" in relations else "<" if relations == {"<"} else "="
