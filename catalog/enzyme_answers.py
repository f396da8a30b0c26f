"""A stored run as an ensemble, and the tables of its enzyme analyses."""

from dataclasses import fields

from catalog.analyses import assess, sampled
from catalog.runs.run import Run
from etcmodel.analysis.answers import Answers
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.fit import PARTICLES
from etcmodel.evaluation.evaluator import Evaluator


def ensemble_of(run: Run, evaluator: Evaluator | None = None, members: int = PARTICLES) -> Ensemble:
    """At most `members` of the particles that the run's analyses describe."""
    claims, _ = assess(run)
    origin = claims.posterior, claims.finished, claims.misfits, claims.notices
    return Ensemble(evaluator or run.evaluator(), sampled(run, members), *origin)


def read_answers(run: Run) -> Answers:
    """What AnalyseEnzymes wrote."""
    return Answers(*(run.table(field.name) for field in fields(Answers)))
