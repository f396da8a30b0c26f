"""Users' proteomics and fluxes: a row a gene or reaction, and a column a condition."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.tables import Column, Table, read_table
from catalog.tables.headers import words
from catalog.tables.numbers import is_number
from catalog.turnover.features import directions_of, genes_of
from catalog.turnover.tables import GENE, REACTION, reaction_ids, require
from etcmodel.turnover.directions import BACKWARD
from etcmodel.turnover.features.sequences import sequence_properties
from etcmodel.turnover.fluxes.apparent import apparent_rates, flux_states, kappmax_labels
from etcmodel.turnover.fluxes.fit import Measurement
from etcmodel.turnover.metabolism import Metabolism
from solvers.errors import EtcflowError

MMOL = {
    "mmol/gDW": 1.0,
    "mumol/gdw": 1e-3,
    "umol/gdw": 1e-3,
    "nmol/gdw": 1e-6,
    "copies/pg": 1e15 / 6.02214076e23,
}
GRAMS = {"g/gDW": 1.0, "mg/gDW": 1e-3}
FLUXES = {"": 1.0, "mmol/gDW/h": 1.0, "1/h": 1.0}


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
    genes, amounts = genes_of(table, model, notes), {}
    for column in columns:
        values = column.converted(MMOL | GRAMS)
        amount = pd.Series(require(column, values, values >= 0, "an abundance of 0 or more"))[
            genes.index
        ]
        if column.unit in GRAMS:
            masses = genes.map(sequence_properties(model.proteins)["kilodaltons"])
            if masses.isna().all():
                raise EtcflowError(
                    f"{table.name} gives masses, so it takes the proteins' sequences too"
                )
            amount = amount / masses
        amounts[column.name] = amount.groupby(genes).mean()
    return pd.DataFrame(amounts)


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
    ids = reaction_ids(rates)
    keys = directions_of(rates.name, ids, model, notes)
    signs = np.where(keys.str.endswith(BACKWARD), -1.0, 1.0)
    measured = {}
    for name in shared:
        column = flows[name]
        numbers = column.converted(FLUXES) if name == column.name else column.numbers()
        values = pd.Series(numbers)[keys.index]
        # A row typed twice counts once; the columns of a split reaction add up to its net flux.
        rows = (
            ids.loc[keys.index]
            .assign(net=values * signs, base=keys.str.removesuffix(BACKWARD))
            .dropna()
        )
        nets = rows.groupby(["base", "reaction", "backward"])["net"].mean().groupby("base").sum()
        if nets.empty:
            raise EtcflowError(f"{rates.name} has no flux of the model's reactions for {name!r}")
        measured[name] = [Measurement({reaction: 1.0}, value) for reaction, value in nets.items()]
    found = apparent_rates(model, flux_states(model, measured), abundance)
    if found.empty:
        raise EtcflowError(
            f"no protein in {proteins.name} serves exactly one reaction that carries flux:"
            " check that uptake has the sign that the model gives it"
        )
    return kappmax_labels(found)
