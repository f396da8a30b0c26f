"""A prior for the saturation factor, where the model's pool cannot give the measured growth."""

import math

from etcmodel.checks.trial import Trial
from etcmodel.study import Study

# Enzymes are never all at their best at once, so the pool must exceed what the best would need.
HEADROOM, SPREAD = 1.25, 0.25


def propose_saturation(study: Study, notes: list[str]) -> dict[str, float] | None:
    """Its mean and sd, from the first dataset."""
    if study.datasets[0].network.pool == math.inf:
        return None
    needed = Trial(study, study.datasets[0]).saturation_needed()
    if not 1 / HEADROOM < needed < math.inf:  # the study's check says what else is in the way
        return None
    mean, sd = float(f"{HEADROOM * needed:.3g}"), float(f"{SPREAD * needed:.2g}")
    notes.append(
        f"With every enzyme at its best, the measured growth needs {needed:.3g} times the model's "
        f"protein pool. The study therefore fits a saturation factor, from {mean} ± {sd}."
    )
    return {"mean": mean, "sd": sd}
