"""Users' proteomics and fluxes: a row a gene or reaction, and a column a condition."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.tables import Column, Table, read_table
from catalog.tables.headers import words
from catalog.tables.numbers import is_number
from catalog.tables.units import FLUX_OR_GROWTH, GRAMS_PER_GRAM, MMOL_PER_GRAM
from catalog.turnover.ids import directions_of, genes_of
from catalog.turnover.tables import GENE, REACTION, reaction_ids
from etcmodel.turnover.directions import BACKWARD
from etcmodel.turnover.features.sequences import sequence_properties
from etcmodel.turnover.fluxes.apparent import apparent_rates, flux_states, kappmax_labels
from etcmodel.turnover.fluxes.fit import Measurement
from etcmodel.turnover.metabolism import Metabolism
from solvers.errors import EtcflowError


def _conditions(table: Table, ids: Iterable[str], known: Collection[str] = ()) -> dict[str, Column]:
    """A header that is wholly one of the `known` names, such as "30 °C", states no unit."""
    others = {table.find(name) for name in ids}
    columns = [c for c in table.columns if c not in others and any(map(is_number, c.cells))]
    names = [words(c.header) if words(c.header) in known else c.name for c in columns]
    for name in (name for name in names if names.count(name) > 1):
        raise EtcflowError(f"{table.name} has two columns for the condition {name!r}")
    return dict(zip(names, columns, strict=True))


def _abundance(
    table: Table, columns: Iterable[Column], model: Metabolism, notes: list[str]
) -> pd.DataFrame:
    genes, amounts, masses = genes_of(table, model, notes), {}, None
    for column in columns:
        values = column.converted(MMOL_PER_GRAM | GRAMS_PER_GRAM)
        column.refuse(values < 0, "is a negative abundance")
        amount = pd.Series(values)[genes.index]
        if column.unit in GRAMS_PER_GRAM:
            if masses is None:
                masses = genes.map(sequence_properties(model.proteins)["kilodaltons"])
            if masses.isna().all():
                raise EtcflowError(
                    f"{table.name} gives masses, so it takes the proteins' sequences too"
                )
            amount = amount / masses
        amounts[column.name] = amount.groupby(genes).mean()
    return pd.DataFrame(amounts)


def _net_fluxes(
    table: Table, columns: Mapping[str, Column], model: Metabolism, notes: list[str]
) -> dict[str, list[Measurement]]:
    ids = reaction_ids(table)
    keys = directions_of(table.name, ids, model, notes)
    signs = np.where(keys.str.endswith(BACKWARD), -1.0, 1.0)
    measured = {}
    for name, column in columns.items():
        numbers = column.converted(FLUX_OR_GROWTH) if name == column.name else column.numbers()
        values = pd.Series(numbers)[keys.index]
        # A row typed twice counts once; the columns of a split reaction add up to its net flux.
        rows = (
            ids.loc[keys.index]
            .assign(net=values * signs, base=keys.str.removesuffix(BACKWARD))
            .dropna()
        )
        nets = rows.groupby(["base", "reaction", "backward"])["net"].mean().groupby("base").sum()
        if nets.empty:
            raise EtcflowError(f"{table.name} has no flux of the model's reactions for {name!r}")
        measured[name] = [Measurement({reaction: 1.0}, value) for reaction, value in nets.items()]
    return measured


def read_kappmax(
    proteomics: Path, fluxes: Path, model: Metabolism, notes: list[str]
) -> pd.DataFrame:
    """kapp,max labels, over the conditions that both tables name."""
    # No names are expected, or the header "reaction, 30, 37" would read as a row of values.
    proteins, rates = read_table(proteomics), read_table(fluxes)
    amounts = _conditions(proteins, GENE)
    flows = _conditions(rates, (*REACTION, "direction"), amounts)
    shared = [name for name in amounts if name in flows]
    if not shared:
        raise EtcflowError(
            f"{proteins.name} and {rates.name} share no condition: the first has"
            f" {', '.join(amounts) or 'none'}, and the second {', '.join(flows) or 'none'}"
        )
    if alone := sorted(amounts.keys() ^ flows.keys()):
        notes.append(
            f"Conditions without both proteomics and fluxes are left out: {', '.join(alone)}."
        )
    abundance = _abundance(proteins, (amounts[name] for name in shared), model, notes)
    measured = _net_fluxes(rates, {name: flows[name] for name in shared}, model, notes)
    found = apparent_rates(model, flux_states(model, measured), abundance)
    if found.empty:
        raise EtcflowError(
            f"no protein in {proteins.name} serves exactly one reaction that carries flux:"
            " check that uptake has the sign that the model gives it"
        )
    return kappmax_labels(found)
