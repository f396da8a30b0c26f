"""Lahtvee et al.'s temperature series, as the tables that a study file takes."""

from pathlib import Path

import pandas as pd

from catalog.tables.units import MMOL_PER_GRAM

CULTURES = {30: ("REF", "REF"), 33: ("T33", "Temp33"), 36: ("T36", "Temp36"), 38: ("T38", "Temp38")}
# The file's name for each, and the sign that makes uptake of the first two positive.
EXCHANGES = {
    "glucose": ("glucose", -1),
    "oxygen": ("O2", -1),
    "co2": ("CO2", 1),
    "ethanol": ("ethanol", 1),
}


def exchanges(fluxes: Path) -> pd.DataFrame:
    measured = pd.read_csv(fluxes, index_col="name")
    table = pd.DataFrame({"temperature": list(CULTURES)})
    for observable, (name, sign) in EXCHANGES.items():
        row = measured.loc[name]
        table[observable] = [sign * row[f"{label}ave"] for label, _ in CULTURES.values()]
        table[f"{observable} sd"] = [row[f"{label}std"] for label, _ in CULTURES.values()]
    return table


def proteome(workbook: Path) -> pd.DataFrame:
    copies = pd.read_excel(workbook, sheet_name="Lahtvee2017", index_col=0).rename_axis("gene")
    columns = {f"Lahtvee2017_{label}": celsius for celsius, (_, label) in CULTURES.items()}
    amounts = copies[list(columns)].rename(columns=columns) * MMOL_PER_GRAM["copies/pg"]
    return amounts.reset_index().melt(
        "gene", var_name="temperature", value_name="abundance (mmol/gDW)"
    )
