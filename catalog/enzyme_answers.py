"""A run as an ensemble that can be solved."""

from typing import Any

import pandas as pd

from catalog.results.analyses import assess, require_count, sampled
from catalog.runs.base import BaseRun
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.fit import PARTICLES, fit_table, with_held_out
from etcmodel.evaluation.evaluator import Evaluator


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


def predicted_measurements(run: BaseRun, **placement: Any) -> pd.DataFrame:
    """The fitted particles' predictions of every measurement, the held-out ones too."""
    study, particles = run.study(), sampled(run, PARTICLES)
    with run.evaluator(study=with_held_out(study), **placement) as evaluator:
        return fit_table(study, particles.index, evaluator.run(particles.to_numpy()))
