"""A run's model, with the kcats of its median or of one member."""

from catalog.enzyme_answers import ensemble_of
from catalog.runs.base import BaseRun
from etcmodel.analysis.ensemble import Ensemble
from etcmodel.analysis.export import FittedModel, fitted_model
from etcmodel.evaluation.evaluator import Evaluator
from solvers.errors import EtcflowError


def exported(
    run: BaseRun,
    evaluator: Evaluator,
    celsius: float | None,
    dataset: str | None,
    on: str | None,
    member: int | None,
) -> tuple[FittedModel, list[str]]:
    """The model, and what limits it and the run. `member` is a row of the run's `particles`."""
    ensemble = whole = ensemble_of(run, evaluator)
    if member is not None:
        if member not in range(count := len(run.particles)):
            raise EtcflowError(f"there is no member {member}: the fit has 0 to {count - 1}")
        ensemble = Ensemble(evaluator, run.particles.iloc[[member]])
    model = fitted_model(ensemble, celsius, dataset, on)
    return model, [*whole.claims.cautions(), *model.cautions]
