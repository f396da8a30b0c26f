"""A study as a stored run fitted it."""

from dataclasses import replace
from pathlib import Path

from catalog.files import read_parquet
from catalog.runs.inputs import require_same_inputs
from catalog.runs.manifest import OBSERVATIONS
from etcmodel.study import Study
from solvers.errors import EtcflowError


def as_fitted(folder: Path, study: Study) -> Study:
    """The study with the standard deviations that the run stored, whatever today's rules give."""
    try:
        stored = read_parquet(folder / OBSERVATIONS)
    except EtcflowError:  # a resumed run writes it again
        return study
    if len(stored) == len(study.observations):
        sd = iter(stored["sd"])
        datasets = [
            replace(d, observations=tuple(replace(o, sd=next(sd)) for o in d.observations))
            for d in study.datasets
        ]
        study = replace(study, datasets=tuple(datasets))
    require_same_inputs(folder, study)
    return study
