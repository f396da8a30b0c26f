"""A run as an ensemble that can be solved."""

from typing import Any

import pandas as pd

from catalog.results.analyses import assess, require_count, sampled
from catalog.runs.base import BaseRun
from etcmodel.analysis.design import design
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.fit import PARTICLES, fit_table, with_held_out
from etcmodel.analysis.rescue import rescue
from etcmodel.evaluation.evaluator import Evaluator
from solvers.errors import EtcflowError


def ensemble_of(
    run: BaseRun, evaluator: Evaluator | None = None, members: int = PARTICLES
) -> Ensemble:
    """At most `members` of the particles that the run's analyses describe."""
    claims, _ = assess(run)
    origin = claims.posterior, claims.finished, claims.misfits, claims.notices
    return Ensemble(evaluator or run.evaluator(), sampled(run, members), *origin)


def prior_ensemble(evaluator: Evaluator, members: int = PARTICLES) -> Ensemble:
    """Seeded draws from the prior of the evaluator's study, for a question that has no fit."""
    require_count(members)
    return Ensemble(evaluator, evaluator.prior.mean).from_prior(members)


def rescued(
    run: BaseRun,
    evaluator: Evaluator,
    *,
    samples: int,
    by: str,
    steps: int,
    hotter: float | None,
    goal: float | None,
    most_changes: int,
    **options: Any,
) -> pd.DataFrame:
    """The table of `design` if there is a goal, and else of `rescue`. Both take `options`.

    `samples` particles choose. As many more test a design, or are drawn from the prior.
    """
    require_count(samples)
    if hotter is None and goal is None:
        ensemble = ensemble_of(run, evaluator, samples)
        return rescue(ensemble, by=by, steps=steps, prior_draws=samples, **options)
    if by != "gene":
        raise EtcflowError(f"a goal is reached by a set of genes, so it takes no by={by!r}")
    options |= {"hotter": hotter or 0.0, "goal": 1.0 if goal is None else goal}
    ensemble = ensemble_of(run, evaluator, 2 * samples)
    return design(ensemble, most_changes=most_changes, **options)


def predicted_measurements(run: BaseRun, **placement: Any) -> pd.DataFrame:
    """The fitted particles' predictions of every measurement, the held-out ones too."""
    study, particles = run.study(), sampled(run, PARTICLES)
    with run.evaluator(study=with_held_out(study), **placement) as evaluator:
        return fit_table(study, particles.index, evaluator.run(particles.to_numpy()))
