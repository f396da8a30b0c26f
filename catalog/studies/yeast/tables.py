"""Li et al.'s files, as the tables that a study file takes."""

from pathlib import Path

import pandas as pd


def prior(parameters: Path, genes: Path) -> pd.DataFrame:
    table = pd.read_csv(parameters, index_col=0, dtype=str)
    # Names such as ADE5,7 hold a comma, without quotation marks.
    table["gene"] = pd.Series(dict(line.split(",", 1) for line in genes.read_text().splitlines()))
    return table.rename_axis("enzyme").reset_index()


def aerobic(rates: Path) -> pd.DataFrame:
    return _growth(rates, "ae")


def anaerobic(rates: Path) -> pd.DataFrame:
    return _growth(rates, "an")


def _growth(rates: Path, suffix: str) -> pd.DataFrame:
    series = {name: values for name, *values in map(str.split, rates.read_text().splitlines())}
    return pd.DataFrame({"temperature": series[f"Ts_{suffix}"], "growth": series[f"r_{suffix}"]})
