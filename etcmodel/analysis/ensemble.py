"""Fitted particles with the evaluator that solves them, and what the enzyme analyses share."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.special import ndtri

from etcmodel.evaluation.culture import Culture, Steady
from etcmodel.evaluation.evaluator import Evaluator
from etcmodel.evaluation.outcomes import Status
from etcmodel.evaluation.simulator import Simulator
from etcmodel.particles import particle_array
from etcmodel.study import Dataset, Study
from solvers.errors import EtcflowError
from solvers.problem import GROWTH
from solvers.program import Floats

Answer = TypeVar("Answer")
CHUNKS = 16
LEVELS = {"low": 0.05, "median": 0.5, "high": 0.95}
TOP = 5
NOISE = ndtri((np.arange(200) + 0.5) / 200)  # a standard normal, without random numbers


@dataclass(frozen=True, eq=False)
class _Members:
    function: Callable[[Simulator, Floats], Any]
    start: int
    particles: Floats

    def __repr__(self) -> str:
        return f"members {self.start} to {self.start + len(self.particles) - 1}"


def _each(simulator: Simulator, members: _Members) -> list[Any]:
    return [members.function(simulator, particle) for particle in members.particles]


class Ensemble:
    """`independent` says that each member was fitted on its own, as gauss-newton's are.

    The particles of the other methods share ancestors, so that their agreement is no evidence.
    """

    def __init__(
        self, evaluator: Evaluator, particles: pd.DataFrame | Floats, independent: bool = False
    ) -> None:
        self.evaluator, self.study, self.independent = evaluator, evaluator.study, independent
        table = particles if isinstance(particles, pd.DataFrame) else self.study.frame(particles)
        self.particles = particle_array(table, self.study.prior)
        if not len(self.particles):
            raise EtcflowError("there are no particles to analyse")

    def __len__(self) -> int:
        return len(self.particles)

    def map(self, function: Callable[[Simulator, Floats], Answer]) -> list[Answer]:
        """Call `function(simulator, particle)` for each member, in the evaluator's workers."""
        size = math.ceil(len(self) / CHUNKS)
        starts = range(0, len(self), size)
        chunks = [_Members(function, k, self.particles[k : k + size]) for k in starts]
        return [answer for part in self.evaluator.map(_each, chunks) for answer in part]

    def thinned(self, count: int) -> "Ensemble":
        """At most `count` members, evenly spaced."""
        return Ensemble(self.evaluator, self.particles[spaced(len(self), count)], self.independent)

    def from_prior(self, count: int, seed: int = 0) -> "Ensemble":
        draws = self.study.prior.draw(np.random.default_rng(seed), count)
        return Ensemble(self.evaluator, draws, independent=True)


def spaced(length: int, count: int) -> list[int]:
    """At most `count` evenly spaced positions, from the first to the last."""
    return [round(k) for k in np.linspace(0, length - 1, min(length, count))]


def interval(values: Floats, sd: Floats | float | None = None) -> dict[str, Floats]:
    """The 5th, 50th and 95th percentile over the first axis, leaving out NaN.

    With `sd`, they are those of a measurement: the values plus normal noise. The (n + 1) rule
    keeps the coverage of a small ensemble, which the usual rule would cut.
    """
    if sd is not None:
        noisy = values[None] + NOISE.reshape(-1, *[1] * values.ndim) * sd
        values = noisy.reshape(-1, *values.shape[1:])
    quantile = np.nanquantile if np.isnan(values).any() else np.quantile
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all NaN gives NaN
        found = quantile(values, list(LEVELS.values()), axis=0, method="weibull")
    return dict(zip(LEVELS, found, strict=True))


def prefixed(prefix: str, columns: dict[str, Floats]) -> dict[str, Floats]:
    return {f"{prefix}_{name}": values for name, values in columns.items()}


def growth_rates(results: Sequence[Steady]) -> Floats:
    """Zero where nothing grows, and NaN where the solver failed."""
    return np.array(
        [
            s.state[GROWTH] if s.state else np.nan if s.status is Status.FAILED else 0.0
            for s in results
        ]
    )


def growth_datasets(study: Study) -> list[Dataset]:
    """The batch datasets. A study with none is asked how fast it would grow in its first medium."""
    batches = [dataset for dataset in study.datasets if dataset.kind == "batch"]
    return batches or [study.datasets[0]]


@lru_cache(maxsize=2)
def _as_batch(culture: Culture) -> Culture:
    return Culture(culture.study, replace(culture.dataset, kind="batch"), culture.settings)


def batch_culture(simulator: Simulator, dataset: str) -> Culture:
    """What gives the highest growth rate in a dataset's medium."""
    culture = next(c for c in simulator.cultures if c.dataset.name == dataset)
    return _as_batch(culture) if culture.chemostat else culture


def growth_sd(dataset: Dataset) -> float:
    """The noise of one growth measurement, or NaN if the dataset has none."""
    stated = [seen.sd for seen in dataset.observations if seen.observable == "growth"]
    return float(np.median(stated)) if stated else np.nan


def enzyme_table(study: Study) -> pd.DataFrame:
    """The enzymes that may be named, indexed by their place in the study: no placeholders."""
    rows = {
        e: (enzyme.id, enzyme.gene or enzyme.id, enzyme.id in study.measured_tm)
        for e, enzyme in enumerate(study.enzymes)
        if not enzyme.placeholder
    }
    table = pd.DataFrame(rows.values(), list(rows), ["enzyme", "gene", "tm_measured"])
    return table.set_axis(table.index.astype(int))


def places(values: Floats, least: float) -> Floats:
    """The place of each value along the last axis, from 1 for the greatest.

    Values equal to 7 digits, as those of twin enzymes are, all take the best of their places.
    Those not above `least` get infinity.
    """
    found = np.full(values.shape, np.inf)
    for index in np.ndindex(values.shape[:-1]):
        row = values[index]
        counted = row > least
        ascending = np.sort(row[counted])
        at_most = np.searchsorted(ascending, row[counted] * (1 + 1e-7), "right")
        found[index][counted] = 1 + len(ascending) - at_most
    return found
