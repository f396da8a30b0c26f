"""A run's copy of its prior and observations, which give the stored numbers their names."""

from pathlib import Path

import numpy as np
import pandas as pd

from catalog.files import read_parquet, write_table
from catalog.runs.manifest import OBSERVATIONS, PRIOR
from etcmodel.evaluation.outcomes import Target
from etcmodel.prior import Prior
from etcmodel.study import Study
from solvers.errors import EtcflowError


def _inputs(target: Target | Study) -> dict[str, pd.DataFrame]:
    return {PRIOR: target.prior.table(), OBSERVATIONS: target.observations}


def write_inputs(folder: Path, target: Target) -> None:
    for name, table in _inputs(target).items():
        write_table(folder / name, table)


def require_same_inputs(folder: Path, target: Target | Study) -> None:
    """The files' checksums cannot tell that another version of etcflow reads them differently."""
    for name, now in _inputs(target).items():
        try:
            then = read_parquet(folder / name)
        except EtcflowError:  # a resumed run writes it again
            continue
        if len(then) != len(now) or not all(
            np.allclose(then[column], now[column], rtol=1e-9, atol=0, equal_nan=True)
            if now[column].dtype.kind == "f"
            else then[column].tolist() == now[column].tolist()
            for column in then.columns.intersection(now.columns)
        ):
            raise EtcflowError(
                f"this version of etcflow reads the study's files to other values than those in "
                f"{folder / name}: use the version in its run.json, or start another run"
            )


def read_prior(folder: Path) -> Prior:
    table = read_parquet(folder / PRIOR)
    if "thermal" in table:  # format 1 told what each parameter is only by its name
        parts = table["parameter"].str.rpartition("_")
        lower = np.where(parts[2].isin(["Topt", "saturation"]), 0.0, -np.inf)
        table = table.assign(enzyme=parts[0], kind=parts[2], lower=lower)
    return Prior.from_table(table)
