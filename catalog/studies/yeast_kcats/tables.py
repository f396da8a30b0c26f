"""GECKO's tables of yeast cultures, as the tables that a study file takes."""

from pathlib import Path

import pandas as pd

# The file does not say how its cultures were grown. These of its sources are chemostats.
CHEMOSTATS = {
    "doi:10.1128/AEM.64.11.4226-4233.1998": "van Hoek 1998",
    "doi:10.1016/j.cels.2017.03.003": "Lahtvee 2017",
}
# Pyruvate and ethyl acetate are zero in every aerobic row, so the study keeps them closed.
RATES = ("glucose", "oxygen", "CO2", "ethanol", "acetate", "glycerol")


def cultures(fluxes: Path) -> pd.DataFrame:
    """The aerobic rows, which are all on glucose."""
    table = pd.read_csv(fluxes, sep="\t")
    table = table[table["oxygen (r_1992)"] != 0]
    source = table["source"].str.strip()
    rates = [header for header in table if header.split(" (")[0] in RATES]
    return table[rates].assign(
        growth=table["grRate"],
        mode=source.isin(CHEMOSTATS).map({True: "chemostat", False: "batch"}),
        source=source.replace(CHEMOSTATS),
    )


def sugars(growth: Path) -> pd.DataFrame:
    table = pd.read_csv(growth, sep="\t")
    names = {"Condition": "carbon source", "grRate": "growth", "source": "source"}
    return table[list(names)].rename(columns=names)
