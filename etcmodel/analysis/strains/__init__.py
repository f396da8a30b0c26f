"""How strains differ from the reference strain, and what explains it."""

from collections.abc import Sequence

import pandas as pd

from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.enzymes.scan import GrowthScan
from etcmodel.analysis.strains.causes import strain_causes
from etcmodel.analysis.strains.differences import strain_differences
from etcmodel.analysis.strains.pairs import strain_pairs
from etcmodel.analysis.strains.shifts import strain_shifts

TABLES = ("strain_differences", "strain_shifts", "strain_causes")


def compare_strains(
    ensemble: Ensemble, scans: Sequence[GrowthScan], cardinal: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The `TABLES`, which have no rows unless a strain shares an experiment with the reference.

    `cardinal` is the table `cardinal_temperatures` of these scans.
    """
    tables = [pd.DataFrame(columns=["strain"])] * len(TABLES)
    if pairs := strain_pairs(ensemble, scans):
        differences = strain_differences(ensemble, pairs)
        differing = set(differences.loc[differences["clear"], "strain"])
        shifts = strain_shifts(pairs, cardinal)
        tables = [differences, shifts, strain_causes(ensemble, pairs, differing)]
    return dict(zip(TABLES, map(ensemble.claims.applied_to, tables), strict=True))
