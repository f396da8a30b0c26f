"""Which dataset and temperature a question is about, and how noisy that dataset is."""

import numpy as np

from etcmodel.study import Dataset, Study
from solvers.errors import EtcflowError

COLDEST, HOTTEST = -50.0, 150.0  # °C


def growth_datasets(study: Study) -> list[Dataset]:
    """The batch datasets. A study with none is asked how fast it would grow in its first medium."""
    batches = [dataset for dataset in study.datasets if dataset.kind == "batch"]
    return batches or [study.datasets[0]]


def chosen_dataset(study: Study, name: str | None) -> Dataset:
    """The dataset of this name, or by default the first batch one."""
    return study.dataset(name) if name else growth_datasets(study)[0]


def require_celsius(celsius: float) -> float:
    if not COLDEST <= celsius <= HOTTEST:
        raise EtcflowError(
            f"the temperature is {celsius:g}: expected °C, from {COLDEST:g} to {HOTTEST:g}"
        )
    return float(celsius)


def growth_sd(dataset: Dataset) -> float:
    """The noise of one growth measurement, or NaN if the dataset has none."""
    stated = [seen.sd for seen in dataset.observations if seen.observable == "growth"]
    return float(np.median(stated)) if stated else np.nan
