"""Leuenberger et al.'s melting temperatures, merged as `NewStudy --enzymes` merges them."""

from pathlib import Path

import pandas as pd

from catalog.study.enzyme_tables import merge_enzyme_tables
from catalog.study.models import load_model


def melting(peptides: Path, model: Path) -> pd.DataFrame:
    known = merge_enzyme_tables([peptides], load_model(model).enzymes, [])
    return known[["Tm", "T90", "length"]].rename_axis("enzyme").reset_index()
