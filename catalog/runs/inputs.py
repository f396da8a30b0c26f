"""A run's copy of its prior and observations, which give the stored numbers their meaning."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from catalog.runs.lineage import Lineage, Shape
from catalog.runs.manifest import HELD_OUT, OBSERVATIONS, PRIOR, UNFOLDING
from catalog.runs.writer import snapshot
from catalog.storage.files import read_parquet, write_table
from etcmodel.evaluation.outcomes import Target
from etcmodel.prior import Prior
from etcmodel.study import Study


def write_inputs(folder: Path, target: Target | Study) -> None:
    write_table(folder / PRIOR, target.prior.table())
    write_table(folder / OBSERVATIONS, target.observations)
    if isinstance(target, Study):
        held_out = tuple(replace(d, observations=d.held_out) for d in target.datasets)
        write_table(folder / HELD_OUT, replace(target, datasets=held_out).observations)
        write_table(folder / UNFOLDING, unfolding_table(target))


def unfolding_table(study: Study) -> pd.DataFrame:
    """What fixes each enzyme's unfolding curve besides its Tm."""
    unfolding = study.space.thermal.unfolding
    columns = {
        "enzyme": [enzyme.id for enzyme in study.enzymes],
        "length": unfolding.length,
        "melting_gap": unfolding.melting_gap,
        "reference_tm": np.nan if unfolding.reference_tm is None else unfolding.reference_tm,
    }
    return pd.DataFrame(columns)


def read_prior(folder: Path) -> Prior:
    table = read_parquet(folder / PRIOR)
    if "thermal" in table:  # format 1 told what each parameter is only by its name
        parts = table["parameter"].str.rpartition("_")
        lower = np.where(parts[2].isin(["Topt", "saturation"]), 0.0, -np.inf)
        table = table.assign(enzyme=parts[0], kind=parts[2], lower=lower)
    return Prior.from_table(table)


def read_lineage(folder: Path, sources: Sequence[Path | bytes] | None = None) -> Lineage:
    """The run's particles as far as its checkpoints are sound, or those in these checkpoints."""
    if sources is None:
        found, sources = snapshot(folder)
        if not sources:
            found.require_whole(folder)
    observations = read_parquet(folder / OBSERVATIONS)
    parameters, datasets = len(read_parquet(folder / PRIOR)), observations["dataset"].nunique()
    return Lineage(sources, Shape(parameters, datasets, len(observations)))
