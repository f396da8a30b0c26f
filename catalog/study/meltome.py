"""Melting points from the Meltome atlas (Jarzab et al. 2020), for a new study's prior."""

import re
from collections.abc import Sequence

import pandas as pd

from catalog.sources import data_folder, fetch
from etcmodel.network.network import Enzyme
from solvers.errors import EtcflowError, some

MELTOME = "meltome"  # what a user gives in place of a table of enzymes
FILE = "lysate.csv"
# Tm spreads by 4.5 K within a species, and two assays correlate at about 0.35. One therefore
# predicts the other with an error of 4.5 × √(2 × (1 − 0.35)).
TM_SD = 5.1
ACCESSION = re.compile(r"[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2}")  # UniProt's


def _rows(enzymes: Sequence[Enzyme]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those of the model's enzymes, and all."""
    atlas = pd.read_csv(fetch(MELTOME, FILE))
    return atlas[atlas["accession"].isin([enzyme.id for enzyme in enzymes])], atlas


def meltome_table(enzymes: Sequence[Enzyme]) -> pd.DataFrame:
    """A table of enzymes, as a user might give one."""
    rows, atlas = _rows(enzymes)
    if rows.empty:
        raise EtcflowError(
            f"the Meltome has none of the model's enzymes ({some([e.id for e in enzymes], 3)}). It "
            f"goes by UniProt accession, and covers {some(sorted(atlas['species'].unique()), 13)}"
        )
    columns = {"enzyme": rows["accession"], "Tm (°C)": rows["Tm"], "Tm_sd": TM_SD}
    return pd.DataFrame({**columns, "Tm_measured": "yes"}).reset_index(drop=True)


def offer(lacking: Sequence[Enzyme]) -> list[str]:
    """A note on what the atlas could add for enzymes that lack a Tm. Nothing is downloaded."""
    named = [enzyme for enzyme in lacking if ACCESSION.fullmatch(enzyme.id)]
    how = f"Add {MELTOME} to --enzymes to use them, each with a deviation of {TM_SD} K."
    if not named:
        return []
    if not (data_folder() / MELTOME / FILE).is_file():
        return [f"The Meltome atlas has melting points for 13 species, and may have yours. {how}"]
    count = len(_rows(named)[0])
    return [f"The Meltome has melting points for {count} enzymes that lack one. {how}"] * (
        count > 0
    )
