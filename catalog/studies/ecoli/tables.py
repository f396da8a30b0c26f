"""Published measurements of E. coli, as the tables that a study file takes."""

from pathlib import Path

import pandas as pd

from catalog.study.enzyme_tables import merge_enzyme_tables
from catalog.study.models import load_model

BIOMASS_CARBON = 40.8  # mmol/gDW
# The yields share one calibration of optical density, so a few say as much as all of them.
YIELDS_AT_CELSIUS = (28, 33, 41, 45)
# Each of Gerosa et al.'s carbon sources: its exchange, and its row in their table.
SOURCES = {
    "acetate": ("EX_ac_e", "Ace_Ex"),
    "fructose": ("EX_fru_e", "Fru_Ex"),
    "galactose": ("EX_gal_e", "Gal_Ex"),
    "glucose": ("EX_glc__D_e", "Glc_Ex"),
    "glycerol": ("EX_glyc_e", "Gly_Ex"),
    "gluconate": ("EX_glcn_e", "Gln_Ex"),
    "pyruvate": ("EX_pyr_e", "Pyr_Ex"),
    "succinate": ("EX_succ_e", "Suc_Ex"),
}


def melting(peptides: Path, model: Path) -> pd.DataFrame:
    """Leuenberger et al.'s melting temperatures, merged as `NewStudy --enzymes` merges them."""
    known = merge_enzyme_tables([peptides], load_model(model).enzymes, [])
    return known[["Tm", "T90", "length"]].rename_axis("enzyme").reset_index()


def curve(rates: Path) -> pd.DataFrame:
    """Katipoglu-Yazan et al.'s growth rates, and the glucose uptake that their yields imply."""
    table = pd.read_csv(rates).dropna(subset="rate_per_h")
    uptake = table["rate_per_h"] * BIOMASS_CARBON / (6 * table["yield_CmolX_per_Cmolglc"])
    columns = {
        "temperature (°C)": table["temp_C"],
        "growth (1/h)": table["rate_per_h"],
        "growth sd (1/h)": table["rate_sd_per_h"],
        "glucose (mmol/gDW/h)": uptake.where(table["temp_C"].isin(YIELDS_AT_CELSIUS)),
    }
    return pd.DataFrame(columns)


def media(fluxes: Path) -> pd.DataFrame:
    """Gerosa et al.'s growth, uptake and acetate on eight carbon sources."""
    table = pd.read_csv(fluxes).drop_duplicates("reaction").set_index("reaction")[list(SOURCES)]
    uptake = pd.Series({name: table.at[row, name] for name, (_, row) in SOURCES.items()})
    # The table's glycerol uptake is half of what its own fluxes carry away from the triose.
    uptake["glycerol"] = table.at["TPI", "glycerol"] - table.at["FBA", "glycerol"]
    columns = {
        "carbon source": [exchange for exchange, _ in SOURCES.values()],
        "growth": table.loc["Growth_rate"],
        "substrate uptake": uptake,
        "acetate secretion": (0.0 - table.loc["Ace_Ex"]).drop("acetate"),
        # This strain represses its galactose genes, which no kcat should have to explain.
        "uptake": ["imposed" if name == "galactose" else "predicted" for name in SOURCES],
    }
    return pd.DataFrame(columns, index=list(SOURCES))
