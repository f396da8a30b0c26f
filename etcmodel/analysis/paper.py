"""The experiments of Pettersen and Almaas 2023 (Sci Rep 13:6079), and what they cost."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from etcmodel.evaluation.evaluator import Evaluator
from etcmodel.inference.choice import METHODS, method_options
from etcmodel.study import Study

SMC, DE = "smc-abc", "crowding-de"
FOUR = (1, 2, 3, 4)
PAPER_EVALUATIONS = 64_128  # in one run of either method
TIMED_PARTICLES = 16
FIXED_BYTES = 1_500_000  # a run's inputs, and the column headers of its tables
CHANGE_BYTES = 10  # to store one value in which a child differs from its parent


@dataclass(frozen=True)
class PaperExperiment:
    """Replicates of one run."""

    name: str
    title: str
    method: str
    seeds: Sequence[int]
    options: Mapping[str, Any] = field(default_factory=dict)  # of the method
    permute_prior: int | None = None
    chemostat: bool = True

    @property
    def runs(self) -> dict[str, int]:
        return {f"{self.name}-seed{seed}": seed for seed in self.seeds}


# No two runs of one ordination share a seed, as the same draws would make them look alike.
PRIORS = (
    PaperExperiment(SMC, "Original prior", SMC, (1, 2)),
    *(
        PaperExperiment(
            f"{SMC}-permuted{k}", f"Permuted prior {k}", SMC, (2 * k + 1, 2 * k + 2), {}, k
        )
        for k in (1, 2, 3)
    ),
)
NO_CHEMOSTAT = PaperExperiment(f"{SMC}-batch", "Without the chemostat", SMC, FOUR, chemostat=False)
SWEEP = {
    (f, cr): PaperExperiment(
        f"{DE}-F{f}-CR{cr}",
        f"F = {f}, CR = {cr}",
        DE,
        (1, 2),
        {"scale_factor": f, "crossover": cr},
        chemostat=False,
    )
    for f in (0.5, 1.0)
    for cr in (0.9, 0.99, 0.999)
}
PREFERRED = SWEEP[0.5, 0.99]
TOYS = (
    PaperExperiment(f"toy-{SMC}", "SMC-ABC", SMC, FOUR),
    PaperExperiment(f"toy-{DE}", "CrowdingDE", DE, FOUR),
)
EXPERIMENTS = (*PRIORS, NO_CHEMOSTAT, *SWEEP.values())

# The runs that share an ordination, and those that share a figure of flux variability.
ORDINATIONS = {
    "priors": [run for experiment in PRIORS for run in experiment.runs],
    "batch": list(NO_CHEMOSTAT.runs),
    "evolution": list(PREFERRED.runs),
}
VARIABILITY = ORDINATIONS | {"priors": ORDINATIONS["priors"][:3]}


def scaled_generations(method: str, scale: float) -> int:
    return max(1, round(scale * METHODS[method].generations))


def seconds_a_particle(evaluator: Evaluator, count: int) -> float:
    """CPU time on draws from the prior, after a first particle has opened the solver."""
    particles = evaluator.prior.draw(np.random.default_rng(0), count)
    evaluator.run(evaluator.prior.mean[None])
    start = time.process_time()
    evaluator.run(particles)
    return (time.process_time() - start) / count


def plan(study: Study, scale: float, sizes: Mapping[str, int], **settings: Any) -> pd.DataFrame:
    """A row for each run on the study, with estimates of its CPU time and its size on disk.

    `sizes` replace the paper's population or children, and `settings` are the Evaluator's.
    """
    batch = [dataset.name for dataset in study.datasets if dataset.kind == "batch"]
    studies = {True: study, False: study.select(batch) if batch else study}
    count = TIMED_PARTICLES if settings["engine"] == "reduced" else 1
    seconds = {k: seconds_a_particle(Evaluator(s, **settings), count) for k, s in studies.items()}
    whole = 8 * len(study.prior.names)
    rows = []
    for experiment in EXPERIMENTS:
        fitted = studies[experiment.chemostat]
        options = method_options(experiment.method, **experiment.options, **sizes)
        generations = scaled_generations(experiment.method, scale)
        first, later = options["population"], generations * options["children"]
        child = whole
        if experiment.method == DE:
            child = min(whole, CHANGE_BYTES / (1 - options["crossover"]))
        else:
            first = max(first, options["children"])
        outcomes = (first + later) * 8 * len(fitted.observations) + FIXED_BYTES
        row = {
            "datasets": ",".join(dataset.name for dataset in fitted.datasets),
            "generations": generations,
            "evaluations": first + later,
            "cpu_seconds": (first + later) * seconds[experiment.chemostat],
            "bytes": int((first + options["population"]) * whole + later * child + outcomes),
        }
        rows += [{"run": run, **row} for run in experiment.runs]
    return pd.DataFrame(rows)


def benchmark(study: Study, particles: int = 10) -> pd.DataFrame:
    """The paper's Table 1, for the two engines here: CPU time to evaluate every dataset."""
    engines = ["reframed", "reduced"]
    seconds = [seconds_a_particle(Evaluator(study, engine=e), particles) for e in engines]
    return pd.DataFrame({"engine": engines, "particles": particles, "cpu_seconds": seconds})
