"""Batch growth in a dataset's medium, which is what the enzyme analyses explain."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from etcmodel.evaluation.culture import Culture, Steady
from etcmodel.evaluation.outcomes import Status
from etcmodel.evaluation.simulator import Simulator
from etcmodel.study import Dataset, Study
from solvers.errors import EtcflowError
from solvers.problem import GROWTH
from solvers.program import Floats

COLDEST, HOTTEST = -50.0, 150.0  # °C


def growth_datasets(study: Study) -> list[Dataset]:
    """The batch datasets. A study with none is asked how fast it would grow in its first medium."""
    batches = [dataset for dataset in study.datasets if dataset.kind == "batch"]
    return batches or [study.datasets[0]]


def chosen_dataset(study: Study, name: str | None) -> Dataset:
    return study.dataset(name) if name else growth_datasets(study)[0]


def require_celsius(celsius: float) -> float:
    if not COLDEST <= celsius <= HOTTEST:
        raise EtcflowError(
            f"the temperature is {celsius:g}: expected °C, from {COLDEST:g} to {HOTTEST:g}"
        )
    return float(celsius)


def culture_of(simulator: Simulator, dataset: str) -> Culture:
    return next(culture for culture in simulator.cultures if culture.dataset.name == dataset)


def batch_culture(simulator: Simulator, dataset: str) -> Culture:
    """What gives the highest growth rate in a dataset's medium."""
    culture = culture_of(simulator, dataset)
    return _as_batch(culture) if culture.chemostat else culture


@lru_cache(maxsize=2)
def _as_batch(culture: Culture) -> Culture:
    return Culture(culture.study, replace(culture.dataset, kind="batch"), culture.settings)


def growth_rates(results: Sequence[Steady]) -> Floats:
    """Zero where nothing grows, and NaN where the solver failed."""
    return np.array(
        [
            s.state[GROWTH] if s.state else np.nan if s.status is Status.FAILED else 0.0
            for s in results
        ]
    )


def growth_sd(dataset: Dataset) -> float:
    """The noise of one growth measurement, or NaN if the dataset has none."""
    stated = [seen.sd for seen in dataset.observations if seen.observable == "growth"]
    return float(np.median(stated)) if stated else np.nan
