"""Features of a model's reaction directions, from its network and from its genes' properties."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from etcmodel.network.exchanges import plain_words
from etcmodel.network.network import entries
from etcmodel.thermal import R
from etcmodel.turnover.examples import FLUX, LEVELS, MASS
from etcmodel.turnover.features.sequences import sequence_properties
from etcmodel.turnover.metabolism import Metabolism
from etcmodel.turnover.rules import genes
from solvers.program import Floats

SOLVENT = {"h", "h+", "proton", "h2o", "water"}
LEAST_FLUX = 1e-12  # mmol/gDW/h; a direction with less has no flux to take the logarithm of
STANDARD_KELVIN = 298.15


def log_flux(flux: pd.Series) -> pd.Series:
    """Rounded, or a tree would tell the equal fluxes of a pathway apart by their last digits."""
    return np.log10(flux.where(flux > LEAST_FLUX)).round(6).rename(FLUX)


def _sides(model: Metabolism) -> dict[str, list[list[int]]]:
    """The rows of each direction's substrates and products, without water and protons."""
    network, sides = model.network, {}
    matrix = network.stoichiometry
    counted = np.array([not plain_words(network, i) & SOLVENT for i in range(matrix.shape[0])])
    for name, _, j, sign in model.directions.itertuples():
        rows, values = entries(matrix, j)
        sides[name] = [rows[counted[rows] & (s * values > 0)].tolist() for s in (-sign, sign)]
    return sides


def network_features(model: Metabolism) -> pd.DataFrame:
    """`generalist` is the most reactions that any of the rule's genes takes part in."""
    rules = {reaction: genes(rule) for reaction, rule in model.isozymes.items()}
    uses = Counter(gene for names in rules.values() for gene in names)
    most = {
        reaction: max(map(uses.__getitem__, names), default=np.nan)
        for reaction, names in rules.items()
    }
    substrates = {name: len(sides[0]) for name, sides in _sides(model).items()}
    columns = {
        "generalist": model.directions["reaction"].map(most),
        "substrates": pd.Series(substrates),
    }
    return pd.DataFrame(columns, dtype=float)


def summarise(model: Metabolism, by_gene: pd.DataFrame) -> pd.DataFrame:
    """From genes to directions: the mean of the genes that have a value, or their commonest level.

    Mass is summed over a complex's subunits, averaged over isozymes, and given as its log10.
    """
    pairs = model.enzymatic["enzyme"].str.split().explode()
    groups = by_gene.reindex(pairs).set_axis(pairs.index).groupby(level=0, sort=False)
    table = groups.mean()
    for name in LEVELS.keys() & set(by_gene):
        table[name] = groups[name].agg(lambda levels: levels.mode().min())
    if "kilodaltons" in by_gene:
        mass = by_gene["kilodaltons"].to_dict()
        totals = {
            reaction: [
                sum(mass.get(gene, np.nan) for gene in isozyme) for isozyme in rule if isozyme
            ]
            for reaction, rule in model.isozymes.items()
        }
        mean = pd.Series(totals).explode().astype(float).groupby(level=0).mean()
        table[MASS] = np.log10(model.enzymatic["reaction"].map(mean))
    return table.drop(columns="kilodaltons", errors="ignore")


def model_features(model: Metabolism, flux: pd.Series) -> pd.DataFrame:
    """All that follows from the model file and its sequences: a row for every direction."""
    by_gene = sequence_properties(model.proteins)
    return network_features(model).join([log_flux(flux), summarise(model, by_gene)])


def concentration_features(model: Metabolism, molar: Mapping[str, float]) -> pd.DataFrame:
    """log10 of the mean concentration of the substrates, and products, that were measured."""
    known = [molar.get(metabolite) for metabolite in model.network.metabolites]

    def mean(rows: list[int]) -> float:
        values = [value for i in rows if (value := known[i])]
        return float(np.log10(np.mean(values))) if values else np.nan

    rows = {name: list(map(mean, sides)) for name, sides in _sides(model).items()}
    return pd.DataFrame.from_dict(rows, "index", float, ["log10_substrate", "log10_product"])


def efficiency(kilojoules_per_mol: Floats) -> Floats:
    """The net share of the forward rate, 1 − exp(ΔG/RT), in the direction that runs downhill."""
    return -np.expm1(-1000 * np.abs(kilojoules_per_mol) / (R * STANDARD_KELVIN))


def ec_class(number: str) -> float:
    """The code of the first EC number's class in a text, or NaN."""
    match = re.search(r"(?<![\d.])([1-7])(?:\.[\d-]|$)", number)
    return int(match[1]) - 1.0 if match else np.nan
