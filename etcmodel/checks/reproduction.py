"""Whether a study still gives the predictions that were once made with it."""

import numpy as np

from etcmodel.evaluation.evaluator import Evaluator
from etcmodel.study import Study
from solvers.program import Floats

TOLERANCE = 1e-3  # of a dataset's largest value; two solvers agree far better than this


def changed_prediction(
    study: Study, particles: Floats, predicted: Floats, formulation: str, slack: float
) -> tuple[str, str] | None:
    """The dataset and the words for the prediction that has moved most, if any has.

    Only what a culture optimises is compared, since other fluxes can differ between equal optima.
    """
    seen = study.observations
    now = Evaluator(study, formulation, slack=slack).run(particles).predicted
    sizes = seen["observed"].abs().where(seen["driver"]).groupby(seen["dataset"]).transform("max")
    scale = np.maximum(np.abs(predicted), sizes.to_numpy()) + 1e-6
    moved = np.nan_to_num(np.abs(now - predicted) / scale) * seen["driver"].to_numpy()
    if not moved.size or moved.max() <= TOLERANCE:
        return None
    particle, at = np.unravel_index(moved.argmax(), moved.shape)
    row = seen.iloc[at]
    return row["dataset"], (
        f"a particle's {row['observable']} at {row['temperature']:g} °C in {row['dataset']} was "
        f"{predicted[particle, at]:.4g}, and is now {now[particle, at]:.4g}"
    )
