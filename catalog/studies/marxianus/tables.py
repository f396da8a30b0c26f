"""One strain's growth curve from the compilation of Corkrey et al. 2016."""

from pathlib import Path

import pandas as pd

STRAIN = 801


def growth(curves: Path) -> pd.DataFrame:
    table = pd.read_csv(curves, encoding="latin-1")
    rows = table[table["strain.code"] == STRAIN]
    # The temperatures lie within 0.13 K of whole degrees. Rounding brings replicates together.
    return pd.DataFrame(
        {"temperature (°C)": rows["T.C"].round(), "growth rate (1/min)": rows["rate.per.minute"]}
    )
