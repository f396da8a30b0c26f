"""The cultures that analyses simulate, and their growth rates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from etcmodel.evaluation.culture import Culture, Steady
from etcmodel.evaluation.simulator import Simulator
from etcmodel.status import Status
from solvers.problem import GROWTH
from solvers.program import Floats


def culture_of(simulator: Simulator, dataset: str) -> Culture:
    """The dataset's own culture, batch or chemostat."""
    return next(culture for culture in simulator.cultures if culture.dataset.name == dataset)


def batch_culture(simulator: Simulator, dataset: str) -> Culture:
    """A batch culture in the dataset's medium, even if the dataset is a chemostat."""
    culture = culture_of(simulator, dataset)
    return _as_batch(culture) if culture.chemostat else culture


@lru_cache(maxsize=2)
def _as_batch(culture: Culture) -> Culture:
    return Culture(culture.study, replace(culture.dataset, kind="batch"), culture.settings)


def growth_rates(results: Sequence[Steady]) -> Floats:
    """Each result's growth rate: zero where nothing grows, and NaN where the solver failed."""
    return np.array(
        [
            s.state[GROWTH] if s.state else np.nan if s.status is Status.FAILED else 0.0
            for s in results
        ]
    )
