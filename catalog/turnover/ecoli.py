"""The published E. coli model, features, labels and flux measurements."""

import re
from dataclasses import replace
from functools import cache

import pandas as pd

from catalog.sources import fetch
from catalog.turnover.proteins import read_fasta
from etcmodel.network.network import Flux
from etcmodel.network.readers import read_raw
from etcmodel.thermal import ZERO_CELSIUS
from etcmodel.turnover.directions import from_suffix
from etcmodel.turnover.examples import ASSAY, FEATURES, FLUX, LEVELS, MASS, SEQUENCE
from etcmodel.turnover.fluxes.fit import Measurement
from etcmodel.turnover.metabolism import Metabolism, from_raw

FOLDER = "turnover"
GROWTH = "BIOMASS_Ec_iML1515_core_75p37M"  # the paper's; the file's objective is the wild type's
WILD_TYPE = "BIOMASS_Ec_iML1515_WT_75p37M"
CELSIUS = 37.0
COLUMNS = {
    "log10.flux": FLUX,
    "log10.mw": MASS,
    "n_subst": "substrates",
    "disorder_frac": "disorder",
    "n_AS_residues": "site_residues",
    "AS_hydrophobicity": "site_hydropathy",
    "AS_alpha_C_depth": "site_depth",
    "AS_solvent_access": "site_accessibility",
    "AS_exposed": "site_exposed",
    "AS_maj_sec_struct": "site_structure",
    "major_EC_1": "ec_class",
    "log10_Km_m": "log10_km",
    "log10_m_subst_conc": "log10_substrate",
    "log10_m_prod_conc": "log10_product",
    "m_efficiency": "efficiency",
    "pH": "ph",
    "log10.kappmax": "kappmax",
    "log10_kcat": "kcat",
}
PUBLISHED = [name for name in FEATURES if name not in SEQUENCE]
CODES = {"site_exposed": "-e", "site_structure": "CHE", "ec_class": LEVELS["ec_class"]}
# Gerosa et al. 2015 give net uptakes by a label, and other fluxes by ids of their own model.
UPTAKES = {
    "Ace_Ex": "ac",
    "Fru_Ex": "fru",
    "Gal_Ex": "gal",
    "Glc_Ex": "glc__D",
    "Gly_Ex": "glyc",
    "Gln_Ex": "glcn",
    "Pyr_Ex": "pyr",
    "Suc_Ex": "succ",
    "Fum_Ex": "fum",
    "Lac_Ex": "lac__D",
}
RENAMED = {
    "ZWF": {"G6PDH2r": 1},
    "RPI": {"RPI": -1},
    "ACONT": {"ACONTa": 1},
    "ACONT2": {"ACONTb": 1},
    "SUCOAS": {"SUCOAS": -1},
    "SUCDH3": {"SUCDi": 1},
    "MQO": {"MDH2": 1, "MDH3": 1},
    "BIOMASS": {GROWTH: 1},
}


def read_rdata(file: str, name: str) -> pd.DataFrame:
    import rdata

    return rdata.read_rda(fetch(FOLDER, file))[name].rename(columns=str)


@cache
def metabolism() -> Metabolism:
    """iML1515 with its proteins' sequences, growing by the core biomass reaction alone."""
    model = from_raw(read_raw(fetch(FOLDER, "iML1515.json")), GROWTH)
    model = replace(model, network=model.network.with_bounds({WILD_TYPE: (0.0, 0.0)}))
    return model.with_sequences(read_fasta(fetch(FOLDER, "iML1515_GP.faa"), model))


@cache
def _table() -> pd.DataFrame:
    table = read_rdata("ML_features_and_labels.rdata", "glob_feat_kcat_wo_exch").rename(
        columns=COLUMNS
    )
    for name, codes in CODES.items():
        table[name] = table[name].map({code: k for k, code in enumerate(codes)})
    table["inverse_kelvin"] = 1 / (1 / table["one.Temp"] + ZERO_CELSIUS)  # published as 1/°C
    numbers = table[[*PUBLISHED, *ASSAY, "kappmax", "kcat"]].astype("Float64").astype(float)
    return numbers.set_axis(
        pd.Index([from_suffix(name) for name in table["bigg_id"]], name="direction")
    )


def features() -> pd.DataFrame:
    """The published features, a row a direction."""
    table = _table()
    return table.loc[~table.index.duplicated(), PUBLISHED]


def labels() -> pd.DataFrame:
    """A row a measurement: direction, target, label (log10 of 1/s) and the assay's conditions."""
    table = _table()
    in_vivo = table.loc[~table.index.duplicated(), ["kappmax"]].dropna()
    in_vitro = table[["kcat", *ASSAY]].dropna(subset="kcat")
    parts = [
        part.rename(columns={target: "label"}).assign(target=target)
        for target, part in (("kappmax", in_vivo), ("kcat", in_vitro))
    ]
    found = pd.concat(parts).reset_index()
    celsius = (1 / found["inverse_kelvin"] - ZERO_CELSIUS).round(6)
    return found.assign(celsius=celsius.where(found["target"] == "kcat", CELSIUS))


def carbon13_fluxes() -> dict[str, list[Measurement]]:
    """Gerosa et al.'s fluxes on eight carbon sources, in iML1515's reactions."""
    table = pd.read_csv(fetch(FOLDER, "gerosa_fluxes.csv"))
    measured_fluxes: dict[str, tuple[Flux, int]] = {}
    for row, (label, names) in enumerate(table.iloc[:, :2].to_numpy()):
        if label in UPTAKES:
            measured_fluxes[label] = {f"EX_{UPTAKES[label]}_e": -1.0}, row
            continue
        for name in names.split(";"):  # in series; within a name, + is a sum and - a net flux
            terms = re.findall(r"([+-]?)(\w+)", name)
            flux = {
                reaction: weight * (-1.0 if sign == "-" else 1.0)
                for sign, term in terms
                for reaction, weight in RENAMED.get(term, {term: 1}).items()
            }
            measured_fluxes[name] = flux, row
    return {
        source: [Measurement(flux, table[source][row]) for flux, row in measured_fluxes.values()]
        for source in table.columns[2:]
    }
