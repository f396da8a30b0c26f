"""Users' tables of features, keyed by reaction, gene or metabolite."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.tables import Column, Table, read_table, units
from catalog.tables.headers import split_header
from catalog.turnover.ecoli import COLUMNS
from catalog.turnover.ids import directions_of, genes_of, matched
from catalog.turnover.tables import GENE, MASSES, REACTION, positive, reaction_ids
from etcmodel.turnover.directions import opposite
from etcmodel.turnover.examples import ASSAY, FEATURES, FLUX, LEVELS, MASS
from etcmodel.turnover.features import concentration_features, ec_class, efficiency, summarise
from etcmodel.turnover.metabolism import Metabolism
from solvers.errors import EtcflowError
from solvers.program import Floats

METABOLITE = ("metabolite", "metabolite id", "bigg metabolite")
DIRECTIONAL = [FLUX, "substrates", "log10_km", "log10_substrate", "log10_product"]
CODES = {
    "site_exposed": {"buried": 0, "exposed": 1, "-": 0, "e": 1},
    "site_structure": {"coil": 0, "helix": 1, "strand": 2, "c": 0, "h": 1, "e": 2},
}
GAPS = dict.fromkeys(("", "na", "nan"), np.nan)
# A column made from a label, such as ln kcat or kcat/Km, would give the answer away.
LABEL_LIKE = re.compile(r"k ?(cat|app|max|eff)|turnover|specific activity|v ?max")
NOT_FEATURES = [
    *(*REACTION, *GENE, *ASSAY, "direction", "key", "genes", "temperature", "celsius", "one temp"),
    *("label", "target", "enzyme", "own", "subunits", "predicted", "out of fold", "low", "high"),
    *("value", "condition", "imputed", "extrapolated", "has flux"),
]


def _molar(table: Table, name: str, used: set[Column]) -> Floats | None:
    if column := table.find(name, f"{name} M"):
        used.add(column)
        bare = {} if table.find(name) else {"": 1.0}
        return positive(column, column.converted(units.MOLAR | bare))
    return None


def _ec_classes(column: Column) -> Floats:
    values = np.array([ec_class(cell) for cell in column.cells])
    numbered = np.array([any(map(str.isdigit, cell)) for cell in column.cells])
    column.refuse(np.isnan(values) & numbered, "is no EC number")
    return values


def _values(table: Table, notes: list[str]) -> pd.DataFrame:
    """Each column under its feature's name, transformed as the published ones are."""
    found, used = {}, set[Column]()

    def take(*names: str) -> Column | None:
        if column := table.find(*names):
            used.add(column)
        return column

    for name in FEATURES:
        published = [old for old, new in COLUMNS.items() if new == name]
        if column := take(name, *published, *(("ec", "ec number") if name == "ec_class" else ())):
            if name == "ec_class":
                found[name] = _ec_classes(column)
            elif name in CODES:
                found[name] = np.array(column.meanings(CODES[name] | GAPS), float)
            else:
                found[name] = column.numbers()
    if column := take("flux"):
        found[FLUX] = np.log10(positive(column, column.converted(units.FLUX)))
    if column := take(*MASSES):
        found["kilodaltons"] = positive(column, column.numbers())
    if column := take("delta g", "dg", "δg"):
        found["efficiency"] = efficiency(column.converted(units.KILOJOULES_PER_MOLE))
    for name in ("km", "substrate", "product"):
        column = table.find(name)
        names_a_compound = name != "km" and column and not split_header(column.header)[1]
        if not names_a_compound and (molar := _molar(table, name, used)) is not None:
            found[f"log10_{name}"] = np.log10(molar)
    used.update(filter(None, map(table.find, NOT_FEATURES)))
    found |= _new_features(table, used, notes)
    if not found:
        raise EtcflowError(f"{table.name} holds no feature; it has {table.listing()}")
    return pd.DataFrame(found)


def _new_features(table: Table, used: set[Column], notes: list[str]) -> dict[str, Floats]:
    found = {}
    for column in (c for c in table.columns if c not in used and c.name):
        if LABEL_LIKE.search(column.name):
            notes.append(f"{table.name}: {column.header!r} is no feature, as it tells the label.")
            continue
        try:
            found[column.name.replace(" ", "_")] = column.numbers()
        except EtcflowError as error:
            notes.append(f"A column that is not all numbers is no feature. {error}.")
    return found


def _merge(values: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    """Repeated rows give their mean, or their first level."""
    groups = values.loc[keys.index].groupby(keys.to_numpy(), sort=False)
    return groups.agg({name: "first" if name in LEVELS else "mean" for name in values})


def read_features(path: Path, model: Metabolism, notes: list[str]) -> pd.DataFrame:
    """A row a direction. What holds for a reaction either way is copied to its other direction."""
    table = read_table(path, [*REACTION, *GENE, *METABOLITE])
    if column := table.find(*METABOLITE):
        molar = _molar(table, "concentration", set())
        if molar is None:
            raise table.lacks("concentration (mM)")
        ids, known = pd.Series(column.cells), model.network.metabolites
        keys = ids[matched(table.name, ids, ids.where(ids.isin(known)), known[0], notes)]
        return concentration_features(
            model, _merge(pd.DataFrame({"c": molar}), keys)["c"].dropna().to_dict()
        )
    if table.find(*GENE) and not table.find(*REACTION):
        return summarise(model, _merge(_values(table, notes), genes_of(table, model, notes)))
    keys = directions_of(table.name, reaction_ids(table), model, notes)
    values = _merge(_values(table, notes), keys)
    if "kilodaltons" in values:
        values[MASS] = np.log10(values.pop("kilodaltons"))
    return values.combine_first(values.drop(columns=DIRECTIONAL, errors="ignore").rename(opposite))


def named_levels(table: pd.DataFrame) -> pd.DataFrame:
    """Categories by name, as a table of features gives them."""
    return table.assign(
        **{n: table[n].map(dict(enumerate(LEVELS[n]))) for n in LEVELS if n in table}
    )


def coded_levels(table: pd.DataFrame) -> pd.DataFrame:
    codes = {n: {level: k for k, level in enumerate(LEVELS[n])} for n in LEVELS if n in table}
    return table.assign(**{n: table[n].map(code).astype(float) for n, code in codes.items()})
