"""Particles in; predictions, statuses and scores out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from etcmodel.evaluation.executors import Workers
from etcmodel.evaluation.outcomes import Answer, Evaluate, Item, Outcomes, Wants
from etcmodel.evaluation.result import Result, prediction_table, score_table
from etcmodel.evaluation.settings import Settings
from etcmodel.evaluation.simulator import Simulator
from etcmodel.particles import particle_array, particle_table
from etcmodel.study import Study
from solvers.program import Floats

if TYPE_CHECKING:
    from reframed import CBModel

MAX_CHUNK = 64  # particles, so that a lost worker loses little
MAX_PART = 16  # items that each take many evaluations


@dataclass(frozen=True, eq=False)
class ParticleBatch:
    start: int
    particles: Floats
    wants: Wants
    targets: Floats | None

    def __repr__(self) -> str:
        return f"particles {self.start} to {self.start + len(self.particles) - 1}"


def _run(simulator: Simulator, chunk: ParticleBatch) -> Outcomes:
    return simulator.run(chunk.particles, chunk.wants, chunk.targets)


def _itself(simulator: Simulator) -> Simulator:
    return simulator


class Evaluator:
    """Predicts and scores particles of your own. A result depends on no other particle.

    Parameters
    ----------
    study
        What to simulate.
    formulation, solver, engine
        How the model is solved (docs/solvers.md).
    processes, cluster
        Where. With workers, close the evaluator after use, or use it in a `with` block.
    **settings
        The other fields of `Settings`, such as `slack`.

    Examples
    --------
    >>> result = etcflow.Evaluator(study).evaluate(study.frame(study.prior.mean))
    >>> result.scores.columns.tolist()
    ['aerobic', 'anaerobic', 'chemostat', 'r2']
    """

    def __init__(
        self,
        study: Study,
        formulation: str = "lexicographic",
        solver: str = "highs",
        engine: str = "reduced",
        processes: int = 1,
        cluster: str | None = None,
        **settings: Any,
    ) -> None:
        self.study, self.prior, self.observations = study, study.prior, study.observations
        self.settings = Settings(formulation, solver, engine, **settings)
        self.simulator = Simulator(study, self.settings)
        self._workers = Workers(partial(_itself, self.simulator), processes, cluster)
        self._cluster = cluster

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._workers.close()

    def map(
        self, function: Callable[[Simulator, Item], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        """Call `function(simulator, item)` in the workers."""
        return self._workers.map(function, items)

    def in_parts(
        self, function: Callable[[Evaluate, Sequence[Item]], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        """Share the items out among the workers, which each call `function(run, part)`."""
        size = min(math.ceil(len(items) / self._workers.size), MAX_PART)
        parts = [items[start : start + size] for start in range(0, len(items), size)]
        return self.map(lambda simulator, part: function(simulator.run, part), parts)

    def to_reframed(
        self, particle: "pd.Series | pd.DataFrame", celsius: float, dataset: str | None = None
    ) -> "CBModel":
        """One particle's full-size ReFramed model at a temperature, for use outside etcflow."""
        from etcmodel.evaluation.reframed_export import to_reframed

        return to_reframed(self.study, particle, celsius, dataset)

    def run(
        self, particles: Floats, wants: Wants = Wants.SCORES, targets: Floats | None = None
    ) -> Outcomes:
        """As `evaluate`, on arrays in the prior's order that are known to be valid."""
        chunks, start, workers = [], 0, self._workers.size
        while start < len(particles):
            # Chunks shrink towards the end, so that the workers finish together. On a cluster,
            # where a job costs milliseconds, they stay few.
            left = len(particles) - (0 if self._cluster else start)
            share = math.ceil(left / (2 * workers)) if workers > 1 else left
            rows = slice(start, start + min(MAX_CHUNK, share))
            chunks.append(
                ParticleBatch(
                    start, particles[rows], wants, None if targets is None else targets[rows]
                )
            )
            start = rows.stop
        if not chunks:
            return self.simulator.run(particles, wants, targets)
        return Outcomes.concatenate(self.map(_run, chunks))

    def evaluate(self, particles: pd.DataFrame | pd.Series, derivatives: bool = False) -> Result:
        """Predict and score a table with a row for each particle and a column a parameter."""
        particles = particle_table(particles)
        wants = Wants.SCORES | Wants.DERIVATIVES if derivatives else Wants.SCORES
        outcomes = self.run(particle_array(particles, self.study.space), wants)
        asked = (self.observations, particles.index)
        predictions = prediction_table(*asked, outcomes.predicted, outcomes.status)
        scores = score_table(*asked, outcomes.scores, outcomes.r2, self.settings.formulation)
        if outcomes.jacobian is None:
            return Result(predictions, scores, outcomes)
        dense = np.empty((len(predictions), len(self.prior.names)))
        for k, matrix in enumerate(outcomes.jacobian):
            matrix.toarray(out=dense[k * matrix.shape[0] :][: matrix.shape[0]])
        dense[predictions["predicted"].isna()] = np.nan
        table = pd.DataFrame(dense, columns=list(self.prior.names), copy=False)
        return Result(predictions, scores, outcomes, table)
